import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Transcript } from '../test/jobs/transcript.ts';
import { Site, table } from '../test/support/site.ts';
import { median, ms, type Result, size } from './measure.ts';
import { agentBrowser } from './peers/agent-browser.ts';
import { devtools } from './peers/devtools.ts';
import { playwright } from './peers/playwright.ts';
import { ROOT, type Scratch, TILLER } from './scratch.ts';

const MAX_LINE_BYTES = 300;
const MAX_BYTES = 4000;
const REST_MS = 600;

/** A page, the control that is clicked on it, and how the click shows. */
interface Task {
  url: string;
  /** Run in the page once it has loaded. */
  prepare: string;
  role: 'checkbox' | 'button';
  /** Which of the controls with that role. */
  nth: number;
  /** Text that every other click brings, and the next takes away. */
  sign: RegExp;
}

/** One tool with the task's page open. `click` gives all that a model would then read. */
interface Driver {
  name: string;
  /** Its reply for the page as it opened. */
  screen: string;
  click(): Promise<string>;
}

function nthRef(screen: string, pattern: string, { nth }: Task): string {
  const ref = [...screen.matchAll(new RegExp(pattern, 'g'))][nth]?.[1];
  assert(ref, screen.slice(0, 3000));
  return ref;
}

/** With its evidence written, and its selector kept for export. */
async function tiller(scratch: Scratch, task: Task): Promise<Driver> {
  const client = await scratch.connect(TILLER, 'mcp');
  const call = (name: string, args: Record<string, unknown>) => new Transcript().callTool(client, name, args);
  await call('app_open', { url: task.url });
  await call('app_act', { actions: [{ action: 'evaluate', script: task.prepare }] });
  const screen = await call('app_look', {});
  const pattern = `${task.role}\\b[^[\\n]*\\[(\\w+)\\]`;
  let selector = nthRef(screen, pattern, task);
  return {
    name: 'Tiller',
    screen,
    async click() {
      const reply = await call('app_act', { actions: [{ action: 'tap', selector }] });
      // A control gets a new reference when the text of its row changes.
      selector = new RegExp(`^~.*${pattern}`, 'm').exec(reply)?.[1] ?? selector;
      return reply;
    },
  };
}

async function withAgentBrowser(scratch: Scratch, task: Task): Promise<Driver> {
  const { batch } = await agentBrowser(scratch);
  await batch(['open', task.url], ['eval', task.prepare]);
  const screen = await batch(['snapshot']);
  const ref = nthRef(screen, `- ${task.role}.*ref=(\\w+)`, task);
  return { name: 'agent-browser', screen, click: () => batch(['click', `@${ref}`], ['snapshot']) };
}

async function withPlaywright(scratch: Scratch, task: Task): Promise<Driver> {
  const { call } = await playwright(scratch);
  await call('navigate', { url: task.url });
  await call('evaluate', { function: `() => { ${task.prepare} }` });
  const screen = await call('snapshot', {});
  const target = nthRef(screen, `- ${task.role}.*\\[ref=(\\w+)\\]`, task);
  return {
    name: 'Playwright MCP',
    screen,
    async click() {
      const reply = await call('click', { target });
      // Its reply has the changes if they are few, and otherwise only a link to the new snapshot.
      const file = reply.includes('### Snapshot changes') ? undefined : /\]\((.+\.yml)\)/.exec(reply)?.[1];
      return reply + (file ? readFileSync(resolve(scratch.home, file), 'utf8') : '');
    },
  };
}

async function withDevtools(scratch: Scratch, task: Task): Promise<Driver> {
  const { call } = await devtools(scratch);
  await call('navigate_page', { url: task.url });
  await call('evaluate_script', { function: `() => { ${task.prepare} }` });
  const screen = await call('take_snapshot', {});
  const uid = nthRef(screen, `uid=(\\S+) ${task.role}`, task);
  return { name: 'Chrome DevTools MCP', screen, click: () => call('click', { uid, includeSnapshot: true }) };
}

/** Tiller and Playwright MCP begin a line that has gone with a minus. */
const withoutRemovals = (name: string, reply: string) =>
  name === 'agent-browser' ? reply : reply.replace(name === 'Tiller' ? /^- .*/gm : /^-\s+- .*/gm, '');

/** Takes turns between the tools, and checks that every reply shows its click. The first round isn't counted. */
async function measure(drivers: Driver[], task: Task, rounds: number) {
  const runs = drivers.map((driver) => ({ ...driver, times: [] as number[], bytes: 0 }));
  for (let round = 0; round <= rounds; round++) {
    for (const run of runs) {
      // What one tool still does after its reply must not fall into the next one's time.
      await setTimeout(REST_MS);
      const start = performance.now();
      const reply = await run.click();
      if (round > 0) run.times.push(performance.now() - start);
      run.bytes = Math.max(run.bytes, Buffer.byteLength(reply));
      assert.equal(
        task.sign.test(withoutRemovals(run.name, reply)),
        round % 2 === 0,
        `${run.name} did not show click ${round}:\n${reply.slice(0, 3000)}`,
      );
    }
  }
  return runs.map(({ name, times, bytes, screen }) => ({ name, time: median(times), bytes, screen }));
}

interface Target {
  /** How many times faster than the fastest peer. */
  factor: number;
  /** The same among the MCP servers alone. */
  mcpFactor?: number;
  maxBytes: number;
}

async function besidePeers(
  scratch: Scratch,
  work: string,
  task: Task,
  rounds: number,
  { factor, mcpFactor, maxBytes }: Target,
) {
  const drivers: Driver[] = [];
  for (const start of [tiller, withAgentBrowser, withPlaywright, withDevtools])
    drivers.push(await start(scratch, task));
  const [ours, ...peers] = await measure(drivers, task, rounds);
  assert(ours);
  const ratio = Math.min(...peers.map(({ time }) => time)) / ours.time;
  const mcpRatio = Math.min(...peers.filter(({ name }) => name.endsWith('MCP')).map(({ time }) => time)) / ours.time;
  const click: Result = {
    work,
    tiller: `${ms(ours.time)}, ${size(ours.bytes)}`,
    beside: peers.map(({ name, time, bytes }) => `${name}, ${ms(time)}, ${size(bytes)}`).join('; '),
    outcome: `${ratio.toFixed(2)}x faster`,
    target: `${factor === 1 ? 'no slower' : `${factor}x faster`}, ${mcpFactor ? `${mcpFactor}x faster than the MCP servers, ` : ''}under ${size(maxBytes)}`,
    met: ratio >= factor && mcpRatio >= (mcpFactor ?? 0) && ours.bytes < maxBytes,
  };
  const bytes = Buffer.byteLength(ours.screen);
  const screen: Result = {
    work: 'The screen of that page',
    tiller: size(bytes),
    beside: peers.map(({ name, screen }) => `${name}, ${size(Buffer.byteLength(screen))}`).join('; '),
    outcome: '',
    target: `under ${size(MAX_BYTES)}`,
    met: bytes < MAX_BYTES,
  };
  return { click, screen };
}

async function siteFor(scratch: Scratch): Promise<Site> {
  const site = await Site.start(join(ROOT, 'node_modules/todomvc/examples'));
  scratch.afterwards(() => site.close());
  return site;
}

function tableTask(site: Site, rows: number): Task {
  const html = `<!doctype html><title>Stock</title>${table(rows)}`;
  const url = site.route(`/table-${rows}`, (_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(html),
  );
  return { url, prepare: '0', role: 'button', nth: 2, sign: /picked/ };
}

export async function lineClick(scratch: Scratch): Promise<Result[]> {
  const task = tableTask(await siteFor(scratch), 5);
  const work = 'A click that changes one line, in a table of 5 rows';
  return [(await besidePeers(scratch, work, task, 20, { factor: 1, maxBytes: MAX_LINE_BYTES })).click];
}

export async function todoClick(scratch: Scratch): Promise<Result[]> {
  const prepare = `for (const n of [1, 2, 3, 4, 5]) {
    const field = document.querySelector('#new-todo');
    field.value = 'Task ' + n;
    field.dispatchEvent(new Event('change'));
  }`;
  const task: Task = {
    url: (await siteFor(scratch)).todomvc('vanillajs'),
    prepare,
    role: 'checkbox',
    nth: 2,
    sign: /Clear completed/,
  };
  const work = 'A click on a checkbox of TodoMVC';
  return [(await besidePeers(scratch, work, task, 20, { factor: 1, mcpFactor: 3, maxBytes: MAX_BYTES })).click];
}

export async function tableClick(scratch: Scratch): Promise<Result[]> {
  const task = tableTask(await siteFor(scratch), 2000);
  const work = 'A click in a table of 2,000 rows';
  const { click, screen } = await besidePeers(scratch, work, task, 7, { factor: 10, maxBytes: MAX_BYTES });
  return [click, screen];
}

export async function tableGrowth(scratch: Scratch): Promise<Result[]> {
  const site = await siteFor(scratch);
  const [small, large] = [tableTask(site, 2000), tableTask(site, 20_000)];
  const [base, grown] = await measure([await tiller(scratch, small), await tiller(scratch, large)], small, 7);
  assert(base && grown);
  const ratio = grown.time / base.time;
  return [
    {
      work: 'A click in a table of 20,000 rows',
      tiller: `${ms(grown.time)}, ${size(grown.bytes)}`,
      beside: `Tiller on 2,000 rows, ${ms(base.time)}`,
      outcome: `${ratio.toFixed(2)}x its time`,
      target: 'at most 10x',
      met: ratio <= 10 && grown.bytes < MAX_BYTES,
    },
  ];
}
