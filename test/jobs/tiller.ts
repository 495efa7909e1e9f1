import type { Client } from '@modelcontextprotocol/client';
import type { Reading, Step, Tool } from './agent.ts';
import { Transcript } from './transcript.ts';

function actionOf(step: Exclude<Step, { do: 'open' }>): object {
  const selector = 'on' in step ? step.on.ref : undefined;
  switch (step.do) {
    case 'click':
      return { action: 'tap', selector };
    case 'doubleClick':
      return { action: 'tap', selector, clickCount: 2 };
    case 'check':
      return { action: 'check', selector };
    case 'fill':
    case 'date':
    case 'slide':
    case 'code':
      return { action: 'inputText', selector, value: step.text };
    case 'choose':
      return { action: 'select', selector, value: step.text };
    case 'type':
      return { action: 'inputText', value: step.text };
    case 'press':
      return { action: 'pressKey', key: step.key };
    case 'clickAt':
      return { action: 'tap', ...step.at };
    case 'drag':
      return { action: 'drag', ...step.from, deltaX: step.to.x - step.from.x, deltaY: step.to.y - step.from.y };
  }
}

const waiting = ({ wait }: Reading) => (wait ? [{ action: 'wait', targetText: wait, timeoutMs: 30_000 }] : []);

export function tiller(client: Client): Tool {
  const transcript = new Transcript();
  const call = (name: string, args: Record<string, unknown>) => transcript.callTool(client, name, args);
  const look = ({ wait, find = wait, picture }: Reading) => call('app_look', picture ? { screenshot: true } : { find });
  return {
    transcript,
    split: (reply) =>
      reply
        .replace(/^- .*/gm, '')
        .split(/\n|(?<=\[[a-z]+\d+\])/)
        .map((text) => ({ text, ref: /\[([a-z]+\d+)\]$/.exec(text)?.[1] })),
    async turn(steps, reading) {
      const [first] = steps;
      if (first?.do === 'open') await call('app_open', { url: first.url, waitFor: reading.wait });
      const actions = steps.flatMap((step) => (step.do === 'open' ? [] : actionOf(step)));
      if (actions.length)
        await call('app_act', { actions: [...actions, ...waiting(reading)], screenshot: reading.picture || undefined });
    },
    lookAgain: look,
  };
}
