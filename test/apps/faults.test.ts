import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { beforeEach, describe, expect } from 'vitest';
import { browserFlags } from '../../src/browser/launch.ts';
import { locateBrowser } from '../../src/browser/locate.ts';
import { quietly } from '../../src/core/files.ts';
import { identify } from '../../src/process/identity.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import type { Site } from '../support/site.ts';
import { Page, runtimeTest, test, textsOf } from '../support/web.ts';

const PAY = { selector: { text: 'Pay' } };

// Nearly every test here finds a browser's processes.
beforeEach(({ task, skip }) => needs({ task, skip }, 'ps'));
const UNKNOWN = { ok: false, ambiguous: true };

/** A page whose click is under way for as long as the test likes. */
function payment(site: Site) {
  const url = site.page(
    `<button id="pay" onclick="const r = new XMLHttpRequest(); r.open('GET', '/pay', false); r.send()">Pay</button>`,
  );
  return { url, ...site.gate('/pay') };
}

/** The processes of a page's host: itself and its browser. */
async function processesOf(page: Pick<Page, 'call'>) {
  const { hostPid } = await page.call('web-status');
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,pgid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((row) => row.trim().split(/\s+/));
  const group = rows.filter(([, pgid]) => Number(pgid) === hostPid);
  const having = (test: (args: string) => boolean) =>
    group.filter((row) => test(row.join(' '))).map(([pid]) => Number(pid));
  const [browser = 0] = having((args) => args.includes('--remote-debugging-pipe') && !args.includes('--type='));
  expect(browser).toBeGreaterThan(0);
  return {
    host: hostPid as number,
    browser,
    renderers: having((args) => args.includes('--type=renderer')),
    all: having(() => true),
  };
}

const survivors = (pids: number[]) => pids.filter((pid) => identify(pid));

describe('in the middle of a click', () => {
  for (const victim of ['browser', 'host'] as const)
    runtimeTest(
      `a killed ${victim} makes it ambiguous, and costs no terminal`,
      releaseIf(victim === 'host'),
      async ({ bridge, agent, site }) => {
        const session = await agent.open();
        const { url, asked } = payment(site);
        const page = await bridge.open(url);
        const processes = await processesOf(page);
        const intent = await page.intent();
        const deciding = intent.attempt({ action: 'tap', ...PAY });
        await asked;
        process.kill(processes[victim], 'SIGKILL');
        expect(await deciding).toMatchObject({
          ...UNKNOWN,
          error: 'browser_lost',
          status: 'waiting_for_observation',
          lastAction: { ambiguous: true },
        });
        await expect.poll(() => page.attempt('web-status')).toMatchObject({ status: 'closed', reason: 'browser_lost' });
        expect(await intent.send('observe')).toMatchObject({
          ok: false,
          error: 'browser_lost',
          status: 'waiting_for_observation',
        });
        expect(await page.attempt('web-click', PAY)).toMatchObject({ error: 'browser_lost', dispatched: false });
        await expect.poll(() => survivors(processes.all)).toEqual([]);
        expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
        expect(site.reports).toEqual(['pay']);
      },
    );

  runtimeTest('a killed host makes it ambiguous, and ends a Script', async ({ bridge, site }) => {
    const { url, asked } = payment(site);
    const page = await bridge.open(url);
    const { host } = await processesOf(page);
    const source = `module.exports = async (ctx) => { for (const n of [1, 2]) await ctx.call('web-click', { selector: { text: 'Pay' } }); }`;
    const running = bridge.script(source, { target: page.target });
    await asked;
    process.kill(host, 'SIGKILL');
    expect(await running).toMatchObject({ status: 'failed', error: 'ambiguous', unknownActionIds: { length: 1 } });
  });

  runtimeTest(
    'a page that hangs makes it ambiguous; the Intent goes on once observed, and a Script does not',
    RELEASE,
    async ({ bridge, site }) => {
      const { url, open } = payment(site);
      const page = await bridge.open(url);
      const intent = await page.intent();
      expect(await intent.attempt({ action: 'tap', ...PAY })).toMatchObject({
        ...UNKNOWN,
        dispatched: true,
        status: 'waiting_for_observation',
      });
      expect(await intent.attempt({ action: 'tap', ...PAY })).toMatchObject({ error: 'not_waiting_for_decision' });
      open();
      expect(await intent.send('observe')).toMatchObject({ ok: true, status: 'waiting_for_decision' });

      const source = `module.exports = async (ctx) => { for (const n of [1, 2]) await ctx.call('web-click', { selector: { text: 'Pay' }, timeoutMs: 4000 }); }`;
      const script = await bridge.script(source, { target: page.target });
      expect(script).toMatchObject({ status: 'failed', error: 'ambiguous', unknownActionIds: { length: 1 } });
      open();
      await page.call('web-observe');
      expect(site.reports).toEqual(['pay', 'pay']);
    },
  );

  test('a runtime that is killed leaves every operation saying what is known, and no process', async ({
    bridge,
    site,
    box,
  }) => {
    const { url, asked } = payment(site);
    const page = await bridge.open(url);
    const { all } = await processesOf(page);
    const [acting, idle] = [await page.intent(), await page.intent()];
    const done = await bridge.script('module.exports = () => 42');
    const source = `module.exports = async (ctx) => { if (ctx.resume()) return ctx.resume(); await ctx.checkpoint('half', process.pid); for (;;); }`;
    const looping = await bridge.script(source, { policy: { restartPolicy: 'checkpoint' } }, { waitMs: undefined });
    const script = (operation: string, { operationId }: { operationId: string }, args = {}) =>
      bridge.attempt('script', { operation, operationId, ...args });
    await script('wait', looping, { afterSequence: 1 });
    const deciding = acting.attempt({ action: 'tap', ...PAY });
    await asked;
    await box.killRuntime();

    expect(await deciding).toMatchObject({ ...UNKNOWN, error: 'runtime_lost', dispatched: null });
    const recovered = { status: 'interrupted', error: 'runtime_restarted', live: false, recovered: true };
    expect(await acting.send('status')).toMatchObject({
      ...recovered,
      ambiguous: true,
      unmatchedActionIds: [`${acting.id}:d1`],
    });
    expect(await idle.send('status')).toMatchObject({
      ...recovered,
      ambiguous: false,
      summary: { nodes: [{ text: 'Pay' }] },
    });
    expect(await script('result', done)).toMatchObject({ result: 42 });
    expect(await script('status', looping)).toMatchObject({ status: 'failed', error: 'runtime_lost', resumable: true });
    const { result: loopingPid } = await script('resume', looping, { waitMs: 30_000 });
    expect(await page.attempt('web-click', PAY)).toMatchObject({ error: 'session_not_found', dispatched: false });
    const archive = await bridge.call('evidence', {
      operation: 'export',
      namespace: 'intent',
      operationId: acting.id,
      outputDir: 'cut',
    });
    expect(archive.coverage).toMatchObject({ referenceClosure: 'partial' });
    await expect.poll(() => survivors([...all, loopingPid])).toEqual([]);
    await expect.poll(() => readdirSync(box.path('config/data/browsers'))).toEqual([]);
    expect(site.reports).toEqual(['pay']);
  });
});

runtimeTest(
  'a stopped browser refuses without dispatching, nothing arrives late, and web-close ends it',
  RELEASE,
  async ({ bridge, site }) => {
    const page = await bridge.open(site.page('<button id="pay">Pay</button>'));
    const { browser, all } = await processesOf(page);
    process.kill(browser, 'SIGSTOP');
    expect(await page.attempt('web-click', { ...PAY, timeoutMs: 500 })).toMatchObject({
      error: 'page_unresponsive',
      dispatched: false,
      ambiguous: false,
    });
    process.kill(browser, 'SIGCONT');
    await page.call('web-observe');
    expect(site.reports).toEqual([]);
    process.kill(browser, 'SIGSTOP');
    await page.call('web-close');
    await expect.poll(() => survivors(all)).toEqual([]);
  },
);

runtimeTest('open waits for a browser that is slow to answer, and keeps it', RELEASE, async ({ bridge, site }) => {
  const url = site.page('<h1>Shop</h1>');
  const { target } = await bridge.call('open', { url });
  const { browser } = await processesOf(bridge);
  process.kill(browser, 'SIGSTOP');
  const opening = bridge.call('open', { url });
  await new Promise((resolve) => setTimeout(resolve, 6000));
  process.kill(browser, 'SIGCONT');
  expect((await opening).target).toEqual(target);
});

test('an action whose record cannot be stored is not taken', async ({ bridge, site, box, task, skip }) => {
  needs({ task, skip }, 'linux');
  const intent = await (await bridge.open(site.page('<button id="pay">Pay</button>'))).intent();
  const records = box.path(`config/data/operations/intent@${intent.id}/records.jsonl`);
  rmSync(records);
  symlinkSync('/dev/full', records);
  expect(await intent.attempt({ action: 'tap', ...PAY })).toMatchObject({
    error: 'disk_full',
    dispatched: false,
    status: 'blocked_evidence_store',
  });
  expect(site.reports).toEqual([]);
});

runtimeTest('a host that hangs is ended, so that it cannot act later', async ({ bridge, site }) => {
  const page = await bridge.open(site.page('<button id="pay">Pay</button>'));
  const { host, all } = await processesOf(page);
  process.kill(host, 'SIGSTOP');
  expect(await page.attempt('web-click', { ...PAY, timeoutMs: 200 })).toMatchObject({
    ...UNKNOWN,
    error: 'host_unresponsive',
    dispatched: null,
  });
  await expect.poll(() => survivors(all)).toEqual([]);
  expect(site.reports).toEqual([]);
});

runtimeTest("a reload is the way out of a page's endless script and of its crash", async ({ bridge, site }) => {
  const page = await bridge.open(site.page('<button id="pay" onclick="for (;;);">Pay</button>'));
  const reload = async () => textsOf((await page.call('web-navigate', { history: 'reload' })).summary);
  // On a busy machine the time can run out before the press, which touches nothing.
  await expect
    .poll(() => page.attempt('web-click', { ...PAY, timeoutMs: 1000 }))
    .toMatchObject({ ...UNKNOWN, error: 'page_unresponsive' });
  expect(await reload()).toEqual(['Pay']);
  for (const pid of (await processesOf(page)).renderers) process.kill(pid, 'SIGKILL');
  await expect.poll(() => page.attempt('web-observe')).toMatchObject({ error: 'page_crashed' });
  expect(await reload()).toEqual(['Pay']);
  expect(site.reports).toEqual(['pay']);
});

test('a runtime that is stopped cancels its operations and ends its browsers', async ({ bridge, site, box }) => {
  const page = await bridge.open(site.page('<p>Hello</p>'));
  const { all } = await processesOf(page);
  const intent = await page.intent();
  const { operationId } = await bridge.script('module.exports = (ctx) => ctx.askAgent("Well?")');
  await box.run('runtime', 'stop');
  await expect.poll(() => survivors(all)).toEqual([]);
  expect(await intent.send('status')).toMatchObject({ status: 'cancelled', error: 'runtime_stopped' });
  expect(await bridge.call('script', { operation: 'status', operationId })).toMatchObject({
    status: 'cancelled',
    pendingQuestion: null,
  });
});

describe('a browser', () => {
  test("outlives its client, is listed, holds the runtime, and has no session's terminal or TCP port open", async ({
    bridge,
    agent,
    site,
    box,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'linux', 'lsof');
    box.settings({ runtime: { idleSeconds: 1 } });
    const session = await agent.open();
    const page = await bridge.open(site.page('<p>Hello</p>'));
    const { all } = await processesOf(page);
    const files = all.flatMap((pid) =>
      (quietly(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
        quietly(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
      ),
    );
    expect(files.filter((file) => file?.includes('ptmx'))).toEqual([]);
    expect(
      quietly(() => execFileSync('lsof', ['-a', '-p', all.join(), '-iTCP', '-sTCP:LISTEN'], { encoding: 'utf8' })),
    ).toBeUndefined();
    await session.close();
    await agent.close();
    await expect.poll(() => identify(agent.pid)).toBeUndefined();

    const { uptime_seconds: before } = await box.json('runtime', 'status');
    await expect.poll(async () => (await box.json('runtime', 'status')).uptime_seconds).toBeGreaterThan(before + 2);
    expect((await box.json('app', 'devices')).value.devices).toMatchObject([
      { title: 'Test page', target: page.target },
    ]);
    await box.run('app', 'web-close', '--session-id', `${page.target.sessionId}`);
    await expect.poll(() => box.runtimePid).toBeUndefined();
    expect(survivors(all)).toEqual([]);
  });

  runtimeTest('keeps a login under a profile, and nothing without one', async ({ bridge, site }) => {
    const url = site.page(
      "<script>document.write(document.cookie || 'nobody'); document.cookie = 'user=ada; max-age=999'</script>",
    );
    const first = await bridge.open(url, { profile: 'work', viewport: { width: 400, height: 300 } });
    expect(first.summary.page).toMatchObject({ viewport: { width: 400, height: 300 } });
    expect(await bridge.attempt('web-open', { url, profile: 'work' })).toMatchObject({
      error: 'profile_in_use',
      sessionId: first.target.sessionId,
    });
    await first.call('web-close');
    expect(textsOf((await bridge.open(url, { profile: 'work' })).summary)).toEqual(['user=ada']);
    expect(textsOf((await bridge.open(url)).summary)).toEqual(['nobody']);
  });

  test('leaves nothing in the home folder, with the config folder in its usual place', async ({ site, box }) => {
    box.config = box.path('.config/tiller');
    const before = readdirSync(box.path('.cache'));
    const { sessionId } = (await box.json('app', 'web-open', '--url', site.page('<p>Hello</p>'))).value;
    await box.run('app', 'web-close', '--session-id', sessionId);
    expect([readdirSync(box.path('.cache')), readdirSync(box.path('.config'))]).toEqual([before, ['tiller']]);
  });

  test('that is missing, does not start or cannot load its page says so, and leaves nothing', async ({
    bridge,
    site,
    box,
  }) => {
    const url = site.route('/broken', (request) => request.socket.destroy());
    expect(await bridge.attempt('web-open', { url })).toMatchObject({ error: 'navigation_failed' });
    box.settings({ browser: { path: '/no/such/browser' } });
    expect(await bridge.attempt('web-open', { url })).toMatchObject({
      error: 'browser_not_found',
      message: expect.stringContaining('browser.path'),
    });
    box.settings({ browser: { path: box.write('fake', '#!/bin/sh\necho "cannot load libnss" >&2; exit 1', 0o755) } });
    expect(await bridge.attempt('web-open', { url })).toMatchObject({
      error: 'browser_start_failed',
      message: expect.stringContaining('libnss'),
    });
    expect((await bridge.call('web-sessions')).sessions).toEqual([]);
    expect(readdirSync(box.path('config/data/browsers'))).toEqual([]);
  });

  runtimeTest('that someone else started is joined, driven and let go', async ({ bridge, site, box }) => {
    const url = site.page(
      '<div id="host"></div><script>host.attachShadow({ mode: "closed" }).innerHTML = "<button>Pay</button>"; report("loaded")</script>',
    );
    const options = {
      program: locateBrowser(undefined, box.env),
      profile: box.path('theirs'),
      headless: true,
      args: ['--remote-debugging-port=0', url],
    };
    const theirs = spawn(options.program, browserFlags(options, process.getuid?.() === 0).slice(1), {
      env: box.env,
      stdio: 'ignore',
    });
    const exited = once(theirs, 'exit');
    try {
      await expect.poll(() => site.reports.length > 0 && existsSync(box.path('theirs/DevToolsActivePort'))).toBe(true);
      const cdpUrl = `http://127.0.0.1:${box.read('theirs/DevToolsActivePort').split('\n')[0]}`;
      const { target, summary } = await bridge.call('web-connect', { cdpUrl });
      const page = new Page(bridge, target, summary);
      await page.call('web-click', PAY);
      await page.call('web-close');
      expect(site.reports).toEqual(['loaded', 'host']);
      expect(textsOf((await bridge.call('web-connect', { cdpUrl })).summary)).toEqual(['Pay']);
      expect(await bridge.attempt('web-connect', { cdpUrl: site.origin })).toMatchObject({
        error: 'browser_unreachable',
      });
    } finally {
      theirs.kill();
      await exited;
    }
  });
});
