import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/client';
import { locateBrowser } from '../src/browser/locate.ts';
import { Site, table } from '../test/support/site.ts';
import { median, ms, type Result } from './measure.ts';
import { ROOT, type Scratch, TILLER } from './scratch.ts';

const PEERS = join(ROOT, 'bench/node_modules');
const MAX_REPLY_BYTES = 12_000;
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
  click(): Promise<string>;
}

async function textOf(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const { content, isError } = await client.callTool({ name, arguments: args }, { timeout: 120_000 });
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
  assert(!isError, text);
  return text;
}

/** An Intent's decisions, with its evidence written and its selector kept for export. Each clicks a reference. */
async function tiller(scratch: Scratch, task: Task): Promise<Driver> {
  const client = await scratch.connect(TILLER, 'mcp');
  const run = (command: string, args: object) => textOf(client, 'run', { command, arguments: args, extract: null });
  const { target } = JSON.parse(await run('web-open', { url: task.url, headless: true })).value;
  await run('web-eval', { ...target, script: task.prepare });
  let reply = await run('intent', { operation: 'start', goal: 'Measure', target, timeoutMs: 3_600_000 });
  return {
    name: 'Tiller',
    async click() {
      const { operationId, revision, summary } = JSON.parse(reply).value;
      const { nodeRef } = summary.nodes.filter(({ role }: { role: string }) => role === task.role)[task.nth];
      const decision = {
        decisionId: `d${revision}`,
        basedOnRevision: revision,
        agentDecision: 'act',
        action: { action: 'tap', selector: { nodeRef } },
      };
      reply = await run('intent', { operation: 'decide', operationId, decision });
      return reply;
    },
  };
}

const nthRef = (snapshot: string, pattern: RegExp, nth: number) => [...snapshot.matchAll(pattern)][nth]?.[1];

async function playwright(scratch: Scratch, task: Task, browser: string): Promise<Driver> {
  const flags = [
    '--headless',
    '--isolated',
    '--executable-path',
    browser,
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const client = await scratch.connect(join(PEERS, '@playwright/mcp/cli.js'), ...flags);
  await textOf(client, 'browser_navigate', { url: task.url });
  await textOf(client, 'browser_evaluate', { function: `() => { ${task.prepare} }` });
  let snapshot = await textOf(client, 'browser_snapshot', {});
  return {
    name: 'Playwright MCP',
    async click() {
      const target = nthRef(snapshot, new RegExp(`- ${task.role}.*\\[ref=(\\w+)\\]`, 'g'), task.nth);
      const reply = await textOf(client, 'browser_click', { element: task.role, target });
      // Its reply links to a file with the new snapshot.
      const file = /\]\((.+\.yml)\)/.exec(reply)?.[1];
      snapshot = reply + (file ? readFileSync(resolve(scratch.home, file), 'utf8') : '');
      return snapshot;
    },
  };
}

async function devtools(scratch: Scratch, task: Task, browser: string): Promise<Driver> {
  const { bin } = JSON.parse(readFileSync(join(PEERS, 'chrome-devtools-mcp/package.json'), 'utf8'));
  const flags = [
    '--headless',
    '--isolated',
    '--executablePath',
    browser,
    '--no-usage-statistics',
    '--no-performance-crux',
    '--viewport',
    '1280x720',
  ];
  const asRoot = process.getuid?.() === 0 ? ['--chromeArg=--no-sandbox'] : [];
  const client = await scratch.connect(
    join(PEERS, 'chrome-devtools-mcp', bin['chrome-devtools-mcp']),
    ...flags,
    ...asRoot,
  );
  const page = { pageId: 1 };
  await textOf(client, 'navigate_page', { ...page, url: task.url });
  await textOf(client, 'evaluate_script', { ...page, function: `() => { ${task.prepare} }` });
  let snapshot = await textOf(client, 'take_snapshot', page);
  return {
    name: 'Chrome DevTools MCP',
    async click() {
      const uid = nthRef(snapshot, new RegExp(`uid=(\\S+) ${task.role}`, 'g'), task.nth);
      snapshot = await textOf(client, 'click', { ...page, uid, includeSnapshot: true });
      return snapshot;
    },
  };
}

/** Takes turns between the tools, and checks that every reply shows its click. The first round isn't counted. */
async function measure(drivers: Driver[], task: Task, rounds: number) {
  const runs = drivers.map(({ name, click }) => ({ name, click, times: [] as number[], bytes: 0 }));
  for (let round = 0; round <= rounds; round++) {
    for (const run of runs) {
      // What one tool still does after its reply must not fall into the next one's time.
      await setTimeout(REST_MS);
      const start = performance.now();
      const reply = await run.click();
      if (round > 0) run.times.push(performance.now() - start);
      run.bytes = Math.max(run.bytes, Buffer.byteLength(reply));
      const screen = run.name === 'Tiller' ? JSON.stringify(JSON.parse(reply).value.summary.nodes) : reply;
      assert.equal(
        task.sign.test(screen),
        round % 2 === 0,
        `${run.name} did not show click ${round}:\n${reply.slice(0, 3000)}`,
      );
    }
  }
  return runs.map(({ name, times, bytes }) => ({ name, time: median(times), bytes }));
}

const kilobytes = (bytes: number) => `${(bytes / 1000).toFixed(bytes < 100_000 ? 1 : 0)} KB`;

async function besidePeers(
  scratch: Scratch,
  work: string,
  task: Task,
  rounds: number,
  factor: number,
): Promise<Result> {
  const browser = locateBrowser(undefined, scratch.env);
  const drivers = [
    await tiller(scratch, task),
    await playwright(scratch, task, browser),
    await devtools(scratch, task, browser),
  ];
  const [ours, ...peers] = await measure(drivers, task, rounds);
  assert(ours);
  const ratio = Math.min(...peers.map(({ time }) => time)) / ours.time;
  return {
    work,
    tiller: `${ms(ours.time)}, ${kilobytes(ours.bytes)}`,
    beside: peers.map(({ name, time, bytes }) => `${name}, ${ms(time)}, ${kilobytes(bytes)}`).join('; '),
    outcome: `${ratio.toFixed(2)}x faster`,
    target: `${factor}x faster, 12 KB`,
    met: ratio >= factor && ours.bytes <= MAX_REPLY_BYTES,
  };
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
  return [await besidePeers(scratch, 'TodoMVC: click and fresh observation', task, 20, 3)];
}

export async function tableClick(scratch: Scratch): Promise<Result[]> {
  return [
    await besidePeers(scratch, 'The same on a table of 2,000 rows', tableTask(await siteFor(scratch), 2000), 7, 10),
  ];
}

export async function tableGrowth(scratch: Scratch): Promise<Result[]> {
  const site = await siteFor(scratch);
  const [small, large] = [tableTask(site, 2000), tableTask(site, 20_000)];
  const [base, grown] = await measure([await tiller(scratch, small), await tiller(scratch, large)], small, 7);
  assert(base && grown);
  const ratio = grown.time / base.time;
  return [
    {
      work: 'The same on 20,000 rows',
      tiller: `${ms(grown.time)}, ${kilobytes(grown.bytes)}`,
      beside: `Tiller on 2,000 rows, ${ms(base.time)}`,
      outcome: `${ratio.toFixed(2)}x its time`,
      target: 'at most 10x',
      met: ratio <= 10 && grown.bytes <= MAX_REPLY_BYTES,
    },
  ];
}
