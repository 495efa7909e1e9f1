import { join } from 'node:path';
import { type Reading, type Step, splitLines, type Tool } from '../../test/jobs/agent.ts';
import { Transcript } from '../../test/jobs/transcript.ts';
import type { Scratch } from '../scratch.ts';
import { browserOf, PEERS } from './setting.ts';

type Call = [tool: string, args: Record<string, unknown>];

function selectorIn(line: string): string | undefined {
  const [, role, name] = /- (button|textbox|combobox|spinbutton|slider|radio|switch|checkbox) (".*?")/.exec(line) ?? [];
  return role && `role=${role}[name=${name}]`;
}

/** A control that has no reference, such as a disabled button, is named by a selector. */
const split = (reply: string) =>
  splitLines(/\[ref=(\w+)\]/)(reply.replace(/^-\s+- .*/gm, '')).map(({ text, ref }) => ({
    text,
    ref: ref ?? selectorIn(text),
  }));

/** A modal list ends the references behind it, and selectors save another snapshot. */
function outlivingLists(steps: Step[], { exchanges }: Transcript): Step[] {
  const lines = exchanges.flatMap(({ reply }) => split(reply));
  const list = steps.findIndex((step) => step.do === 'choose');
  return steps.map((step, index) => {
    if (list < 0 || index <= list || !('on' in step)) return step;
    const line = lines.findLast(({ ref }) => ref === step.on.ref);
    return { ...step, on: { ...step.on, ref: selectorIn(line?.text ?? '') ?? step.on.ref } };
  });
}

async function connect(scratch: Scratch, ...flags: string[]) {
  const client = await scratch.connect(
    join(PEERS, '@playwright/mcp/cli.js'),
    ...['--headless', '--isolated', '--executable-path', browserOf(scratch), '--viewport-size=1280x720'],
    ...flags,
  );
  const transcript = new Transcript();
  const call = (...[name, args]: Call) => transcript.callTool(client, `browser_${name}`, args);
  return { transcript, call };
}

function callsOf(step: Step): Call[] {
  const target = 'on' in step ? step.on.ref : undefined;
  const filling = (type: string, value: string): Call[] => [
    ['fill_form', { fields: [{ target, name: type, type, value }] }],
  ];
  switch (step.do) {
    case 'open':
      return [['navigate', { url: step.url }]];
    case 'click':
      return [['click', { target }]];
    case 'doubleClick':
      return [['click', { target, doubleClick: true }]];
    case 'check':
      return filling(step.role, 'true');
    case 'fill':
      return filling('textbox', step.text);
    case 'slide':
      return filling('slider', step.text);
    case 'date':
      return [['type', { target, text: step.text.replaceAll('/', ''), slowly: true }]];
    case 'choose':
      return [
        ['click', { target }],
        ['click', { target: `role=option[name="${step.text}"]` }],
      ];
    case 'code':
      return [step.script ? ['evaluate', { function: `() => ${step.script}` }] : ['type', { target, text: step.text }]];
    case 'type':
      return [['type', { target: ':focus', text: step.text, slowly: true }]];
    case 'press':
      return [['press_key', { key: step.key }]];
    case 'clickAt':
      return [['mouse_click_xy', { ...step.at }]];
    case 'drag':
      return [['mouse_drag_xy', { startX: step.from.x, startY: step.from.y, endX: step.to.x, endY: step.to.y }]];
  }
}

/** Neighbouring fields go in one call. */
export function withFormsJoined(calls: Call[], key: string): Call[] {
  const joined: Call[] = [];
  for (const [name, args] of calls) {
    const fields = joined.at(-1)?.[1][key];
    if (name === 'fill_form' && Array.isArray(fields)) fields.push(...[args[key]].flat());
    else joined.push([name, args]);
  }
  return joined;
}

export async function playwright(scratch: Scratch, flags: string[] = []) {
  const { transcript, call } = await connect(scratch, '--caps=vision', '--codegen=none', ...flags);
  function look({ find, picture }: Reading) {
    if (picture) return call('take_screenshot', {});
    return find ? call('find', { text: find }) : call('snapshot', {});
  }
  const tool: Tool = {
    transcript,
    split,
    async turn(steps, reading) {
      const { wait, controls, text, picture } = reading;
      const { calls, exchanges } = transcript;
      const hasShown = (words: string) => exchanges.slice(calls).some(({ reply }) => reply.includes(words));
      for (const it of withFormsJoined(outlivingLists(steps, transcript).flatMap(callsOf), 'fields')) await call(...it);
      // A reply has the page's changes if they are few. A wait is a call of its own, so it comes only when needed.
      const mustLook = () =>
        picture || ((controls || text) && !exchanges.at(-1)?.reply.includes('### Snapshot changes'));
      if (mustLook()) await look(reading);
      if (!wait || hasShown('\nFound ') || (hasShown(wait) && !hasShown('No matches found'))) return;
      await call('wait_for', { text: wait, time: 30 });
      if (mustLook()) await look(reading);
    },
    lookAgain: look,
  };
  return { ...tool, call };
}
