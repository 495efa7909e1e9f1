import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Reading, referenceTo, type Step, splitLines, type Tool } from '../../test/jobs/agent.ts';
import { Transcript } from '../../test/jobs/transcript.ts';
import type { Scratch } from '../scratch.ts';
import { withFormsJoined } from './playwright.ts';
import { browserOf, PEERS } from './setting.ts';

type Call = [tool: string, args: Record<string, unknown>];

/** The other actions can give a snapshot with their reply. */
const WITHOUT_SNAPSHOT = ['navigate_page', 'type_text', 'evaluate_script'];

function callsOf(step: Exclude<Step, { do: 'choose' }>, uid?: string): Call[] {
  switch (step.do) {
    case 'open':
      return [['navigate_page', { url: step.url }]];
    case 'click':
      return [['click', { uid }]];
    case 'doubleClick':
      return [['click', { uid, dblClick: true }]];
    case 'check':
      return [['fill_form', { elements: [{ uid, value: 'true' }] }]];
    case 'fill':
      return [['fill_form', { elements: [{ uid, value: step.text }] }]];
    case 'code':
      return step.script
        ? [['evaluate_script', { function: `() => ${step.script}` }]]
        : callsOf({ ...step, do: 'fill' }, uid);
    case 'date':
      return [
        ['click', { uid }],
        ['type_text', { text: step.text.replaceAll('/', '') }],
      ];
    case 'type':
      return [['type_text', { text: step.text }]];
    case 'press':
      return [['press_key', { key: step.key }]];
    case 'clickAt':
      return [['click_at', { ...step.at }]];
    case 'slide':
    case 'drag':
      return step.keys.map((key) => ['press_key', { key }]);
  }
}

export async function devtools(scratch: Scratch) {
  const folder = join(PEERS, 'chrome-devtools-mcp');
  const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const client = await scratch.connect(
    join(folder, bin['chrome-devtools-mcp']),
    ...['--headless', '--isolated', '--executablePath', browserOf(scratch), '--viewport', '1280x720'],
    ...['--no-usage-statistics', '--no-performance-crux', '--experimentalVision'],
  );
  const transcript = new Transcript();
  const call = (...[name, args]: Call) => transcript.callTool(client, name, { pageId: 1, ...args });
  function look({ wait, picture }: Reading) {
    if (picture) return call('take_screenshot', {});
    return wait ? call('wait_for', { text: [wait], timeout: 30_000 }) : call('take_snapshot', {});
  }
  async function turn(steps: Step[], reading: Reading) {
    let calls: Call[] = [];
    async function send(includeSnapshot: boolean) {
      const joined = withFormsJoined(calls, 'elements');
      calls = [];
      for (const [index, [name, args]] of joined.entries())
        await call(name, includeSnapshot && index === joined.length - 1 ? { ...args, includeSnapshot } : args);
    }
    for (const step of steps) {
      // It has no selectors, and a uid lasts only while each snapshot has it.
      const uid = 'on' in step ? referenceTo(step.on.sought, tool) : undefined;
      if (step.do !== 'choose') {
        calls.push(...callsOf(step, uid));
        continue;
      }
      calls.push(['click', { uid }]);
      await send(true);
      calls.push(['click', { uid: referenceTo(new RegExp(`option "${step.text}"`), tool) }]);
      await send(true);
    }
    const { wait, picture, controls, text } = reading;
    const rides = !picture && Boolean(controls || text) && !WITHOUT_SNAPSHOT.includes(calls.at(-1)?.[0] ?? '');
    await send(rides);
    const lacksWords = wait && !transcript.exchanges.at(-1)?.reply.includes(wait);
    if (lacksWords || (!rides && (picture || controls || text))) await look(reading);
  }
  const tool: Tool = { transcript, split: splitLines(/\buid=(\S+)/), turn, lookAgain: look };
  return { ...tool, call };
}
