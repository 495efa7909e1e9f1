import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Job, type Tool, work } from '../test/jobs/agent.ts';
import type { App } from '../test/jobs/apps/app.ts';
import { ALL_JOBS } from '../test/jobs/jobs.ts';
import { tiller } from '../test/jobs/tiller.ts';
import { type Result, size } from './measure.ts';
import { agentBrowser } from './peers/agent-browser.ts';
import { devtools } from './peers/devtools.ts';
import { playwright } from './peers/playwright.ts';
import { ROOT, Scratch, TILLER } from './scratch.ts';

const TRANSCRIPTS = join(ROOT, 'bench/.build/transcripts');

/** An app may store its state a little after it has shown it. */
const STORING_MS = 5000;

/** After this, an app that has loaded has stopped changing its screen. */
const REST_MS = 2000;

type Start = (scratch: Scratch) => Promise<Tool>;

const startTiller = async (scratch: Scratch) => tiller(await scratch.connect(TILLER, 'mcp'));

/** A peer that can be used in two ways is run in both, and gets the better of each figure. */
const TOOLS = {
  Tiller: [startTiller],
  'agent-browser': [agentBrowser, (scratch) => agentBrowser(scratch, ['--delta'])],
  'Playwright MCP': [playwright, (scratch) => playwright(scratch, ['--snapshot-mode=none'])],
  'Chrome DevTools MCP': [devtools],
} satisfies Record<string, Start[]>;

type Name = keyof typeof TOOLS;

const NAMES = Object.keys(TOOLS) as Name[];

interface Cost {
  calls: number;
  sent: number;
  read: number;
  ms: number;
}

/** A tool that didn't finish has no cost. */
type Costs = Partial<Record<Name, Cost>>;

function combine(costs: Cost[], how: (figures: number[]) => number): Cost {
  const of = (key: keyof Cost) => how(costs.map((cost) => cost[key]));
  return { calls: of('calls'), sent: of('sent'), read: of('read'), ms: of('ms') };
}

const sum = (figures: number[]) => figures.reduce((total, figure) => total + figure, 0);

async function withApp<T>(job: Job, use: (app: App, scratch: Scratch) => Promise<T>): Promise<T> {
  const scratch = new Scratch();
  try {
    const app = await job.start(mkdtempSync(join(scratch.home, 'app-')));
    scratch.afterwards(app.stop);
    return await use(app, scratch);
  } finally {
    await scratch.dispose();
  }
}

async function expectState(app: App, job: Job): Promise<void> {
  const end = Date.now() + STORING_MS;
  while (!isDeepStrictEqual(await app.state(), job.state) && Date.now() < end) await setTimeout(100);
  assert.deepEqual(await app.state(), job.state);
}

function attempt(job: Job, start: Start, label: string): Promise<Cost | undefined> {
  return withApp(job, async (app, scratch) => {
    const tool = await start(scratch);
    const failure = await work(job, app.url, tool)
      .then(() => expectState(app, job))
      .catch((error) => `Not finished: ${error}`);
    writeFileSync(join(TRANSCRIPTS, `${job.name}, ${label}.txt`), `${tool.transcript}\n${failure ?? 'Finished.'}\n`);
    return failure ? undefined : tool.transcript;
  });
}

async function costsOf(job: Job): Promise<Costs> {
  const costs: Costs = {};
  for (const name of NAMES) {
    const finished: Cost[] = [];
    for (const [index, start] of TOOLS[name].entries()) {
      const cost = await attempt(job, start, `${name} ${index + 1}`);
      if (cost) finished.push(cost);
    }
    if (finished.length) costs[name] = combine(finished, (figures) => Math.min(...figures));
  }
  return costs;
}

const cell = (cost: Cost | undefined) =>
  cost
    ? `${cost.calls} calls, ${size(cost.sent)} + ${size(cost.read)}, ${(cost.ms / 1000).toFixed(1)} s`
    : 'not finished';

/** Each peer is compared on the jobs that it finished. */
function resultOf(work: string, jobs: Costs[]): Result {
  const total = (name: Name, among = jobs) =>
    combine(
      among.flatMap((costs) => costs[name] ?? []),
      sum,
    );
  const doneBy = (name: Name) => jobs.filter((costs) => costs[name]);
  function summary(name: Name): string {
    const { length } = doneBy(name);
    return `${cell(length ? total(name) : undefined)}${length && length < jobs.length ? ` for ${length} jobs` : ''}`;
  }
  const share = (peer: Name, key: keyof Cost) => total('Tiller', doneBy(peer))[key] / total(peer)[key];
  const peers = NAMES.slice(1);
  const calls = Math.max(...peers.map((peer) => share(peer, 'calls') || 0));
  const times = (ratio: number) => (ratio ? `${ratio.toFixed(2)}x` : 'no figure for');
  const [ofAgentBrowser, ofPlaywright] = [share('agent-browser', 'read'), share('Playwright MCP', 'read')];
  return {
    work,
    tiller: summary('Tiller'),
    beside: peers.map((name) => `${name}, ${summary(name)}`).join('; '),
    outcome: `${calls === 1 ? 'a tie in' : calls < 1 ? 'fewest' : 'more'} calls, ${times(ofAgentBrowser)} agent-browser's bytes, ${times(ofPlaywright)} Playwright MCP's`,
    target: 'no more calls, at most 1x and 0.5x',
    met: doneBy('Tiller').length === jobs.length && calls <= 1 && ofAgentBrowser <= 1 && ofPlaywright <= 0.5,
  };
}

export async function wholeJobs(): Promise<Result[]> {
  mkdirSync(TRANSCRIPTS, { recursive: true });
  const all: Costs[] = [];
  const results: Result[] = [];
  for (const job of Object.values(ALL_JOBS)) {
    const costs = await costsOf(job);
    all.push(costs);
    results.push({ ...resultOf(`A job on ${job.name}`, [costs]), target: 'reported', met: undefined });
  }
  return [...results, resultOf('All the jobs', all)];
}

function firstScreen(job: Job): Promise<Result> {
  return withApp(job, async ({ url }, scratch) => {
    const client = await scratch.connect(TILLER, 'mcp');
    const [ours, theirs] = [tiller(client), await agentBrowser(scratch)];
    const opening = { ...job, turns: [] };
    await work(opening, url, ours);
    await setTimeout(REST_MS);
    const outline = Buffer.byteLength(await ours.transcript.callTool(client, 'app_look', {}));
    // JupyterLab moves a second window to another workspace.
    await ours.transcript.callTool(client, 'app_act', { actions: [{ action: 'close' }] });
    await work(opening, url, theirs);
    await setTimeout(REST_MS);
    const snapshot = async (...flags: string[]) => Buffer.byteLength(await theirs.batch(['snapshot', ...flags]));
    const [whole, controls] = [await snapshot(), await snapshot('-i')];
    return {
      work: `The first screen of ${job.name}`,
      tiller: size(outline),
      beside: `agent-browser, ${size(whole)}; its controls alone, ${size(controls)}`,
      outcome: `${(outline / whole).toFixed(2)}x its bytes`,
      target: 'at most 1x',
      met: outline <= whole,
    };
  });
}

export async function firstScreens(): Promise<Result[]> {
  const results: Result[] = [];
  for (const job of Object.values(ALL_JOBS)) results.push(await firstScreen(job));
  return results;
}
