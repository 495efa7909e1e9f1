import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { type Point, type Reading, type Step, splitLines, type Tool } from '../../test/jobs/agent.ts';
import { Transcript } from '../../test/jobs/transcript.ts';
import type { Scratch } from '../scratch.ts';
import { browserOf, PEERS } from './setting.ts';

/** A global install links to the native program, and so does without the start of Node. */
const PROGRAM = join(PEERS, `agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);

const move = ({ x, y }: Point) => ['mouse', 'move', `${x}`, `${y}`];

/** With --delta, the new lines are strings in JSON. */
const split = (reply: string) => splitLines(/\bref=(e\d+)/)(reply.replaceAll('\\"', '"'));

function commandsOf(step: Step): string[][] {
  const on = 'on' in step ? `@${step.on.ref}` : '';
  switch (step.do) {
    case 'open':
      return [['open', step.url]];
    case 'click':
    case 'check':
      return [[step.do, on]];
    case 'doubleClick':
      return [['dblclick', on]];
    case 'fill':
      return [['fill', on, step.text]];
    case 'slide':
      // With fill it reports success, and leaves the slider in the middle.
      return step.keys.map((key) => ['press', key]);
    case 'date':
      return [
        ['click', on],
        ['keyboard', 'type', step.text.replaceAll('/', '')],
      ];
    case 'choose':
      // A click can miss while the list opens, and is refused as covered while it closes.
      return [
        ['click', on],
        ['wait', '400'],
        ['find', 'role', 'option', 'click', '--name', step.text],
        ['wait', '--fn', '!document.querySelector("[role=option]")'],
      ];
    case 'code':
      // Both fill and inserttext let the editor indent the lines again.
      return [
        ['focus', on],
        ['press', 'Control+a'],
        ['clipboard', 'write', step.text],
        ['clipboard', 'paste'],
      ];
    case 'type':
      return [['keyboard', 'type', step.text]];
    case 'press':
      return [['press', step.key]];
    case 'clickAt':
      return [move(step.at), ['mouse', 'down'], ['mouse', 'up']];
    case 'drag':
      return [move(step.from), ['mouse', 'down'], [...move(step.to), '--steps', '5'], ['mouse', 'up']];
  }
}

export async function agentBrowser(scratch: Scratch, flags: string[] = []) {
  // Its install script would do this.
  chmodSync(PROGRAM, 0o755);
  const env = {
    ...scratch.env,
    AGENT_BROWSER_EXECUTABLE_PATH: browserOf(scratch),
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
  };
  function run(...args: string[]) {
    const child = spawn(PROGRAM, args, { cwd: scratch.home, env });
    return { child, done: Promise.all([readAll(child.stdout), readAll(child.stderr), once(child, 'exit')]) };
  }
  scratch.afterwards(() => run('close').done);

  const transcript = new Transcript();
  async function batch(...commands: string[][]): Promise<string> {
    const start = performance.now();
    const { child, done } = run('batch', '--bail');
    child.stdin.end(JSON.stringify(commands));
    const [output, errors, [code]] = await done;
    const request = `agent-browser batch --bail ${commands.map((it) => JSON.stringify(it.join(' '))).join(' ')}`;
    return transcript.add({ request, reply: output + errors, ms: performance.now() - start }, code !== 0);
  }
  async function turn(steps: Step[], { wait, controls, text, picture }: Reading) {
    const file = join(scratch.home, 'screen.png');
    await batch(
      ...steps.flatMap(commandsOf),
      ...(wait ? [['wait', '--text', wait]] : steps[0]?.do === 'open' ? [] : [['wait', '--load', 'networkidle']]),
      ...(controls ? [['snapshot', '-i', ...flags]] : []),
      ...(text ? [['get', 'text', 'body']] : []),
      ...(picture ? [['screenshot', file]] : []),
    );
    if (picture) transcript.add({ request: `read ${file}`, reply: '', picture: readFileSync(file), ms: 0 });
  }
  const tool: Tool = { transcript, split, turn, lookAgain: (reading) => turn([], reading) };
  return { ...tool, batch };
}
