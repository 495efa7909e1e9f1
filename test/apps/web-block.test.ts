// A page that the person and an agent use at once.
import { expect } from 'vitest';
import { missing } from '../support/needs.ts';
import type { Site } from '../support/site.ts';
import { Bridge, Page, runtimeTest, textsOf } from '../support/web.ts';
import { Win } from '../support/window.ts';

interface SharedPage {
  /** As an agent reaches it. */
  page: Page;
  /** A window command on its block. */
  person(...words: string[]): Promise<string>;
  title(): Promise<unknown>;
}

const test = runtimeTest.extend<{ $file: { win: Win }; $test: { open(body: string): Promise<SharedPage> } }>({
  win: [
    async ({ box }, use) => {
      const win = new Win(box);
      if (!missing('chromium')) await win.open();
      await use(win);
    },
    { scope: 'file' },
  ],
  open: async ({ win, site, agent }, use) => {
    await use(async (body) => {
      await win.do('tab.new');
      const { block } = await win.do(`page.open:${site.page(body)}`);
      return {
        page: new Page(new Bridge(agent), Object((await win.block(block)).target), Object({})),
        person: (...words) => win.run(...words, '--block', String(block)),
        title: async () => (await win.block(block)).title,
      };
    });
  },
});

const titled = (site: Site, title: string) =>
  site.page(`<script>document.title = '${title}'; report('${title}')</script><p>${title}`);

/** Starts an action that holds the tab's queue until the page calls `finish`, and does not stop the page. */
async function holdQueue(page: Page, site: Site) {
  const script = `new Promise((resolve) => { window.finish = resolve; report('holding'); })`;
  const holding = page.attempt('web-eval', { script, timeoutMs: 30_000 });
  await expect.poll(() => site.reports).toContain('holding');
  return { holding };
}

test("the block's navigation waits for an agent's action, while the person's input and the pictures go on", async ({
  open,
  site,
}) => {
  const { page, person, title } = await open(
    `<body style="height:100vh" onclick="document.title = 'Clicked'" onkeydown="finish('done')"><p>First`,
  );
  await page.call('web-observe');
  const { holding } = await holdQueue(page, site);
  const going = person('do', `page.go:${titled(site, 'Second')}`);
  await person('click', 'page.screen', '20,20');
  await expect.poll(title).toBe('Clicked');
  expect(site.reports).not.toContain('Second');

  await person('key', 'page.screen', 'a');
  const held = await holding;
  expect([held.result, held.changes?.navigated]).toEqual(['done', undefined]);
  await going;
  expect(textsOf((await page.call('web-observe')).summary)).toEqual(['Second']);
});

test("an agent's action waits for the block's navigation, and a long wait of an agent holds nothing up", async ({
  open,
  site,
}) => {
  const { page, person } = await open('<p>First');
  const waiting = page.call('web-wait', { targetText: 'Second', timeoutMs: 30_000 });
  const gate = site.gate('/slow');
  const going = person('do', `page.go:${site.origin}/slow`);
  await gate.asked;
  const url = titled(site, 'Second');
  const leaving = page.call('web-navigate', { url });
  await page.call('web-logs');
  gate.open('Slow');
  await Promise.all([going, leaving, waiting]);
  const { items } = await page.call('web-events', { type: 'navigation' });
  expect(items.slice(-2)).toMatchObject([{ url: `${site.origin}/slow` }, { url }]);
});

test("going elsewhere stops a load that hangs, an agent's or the block's own", async ({ open, site }) => {
  const { page, person, title } = await open('<p>First');
  const [theirs, ours] = [site.gate('/theirs'), site.gate('/ours')];
  const loading = page.attempt('web-navigate', { url: `${site.origin}/theirs` });
  await theirs.asked;
  await person('do', `page.go:${titled(site, 'Second')}`);
  expect(await loading).toMatchObject({ error: 'navigation_failed', ambiguous: false });

  const going = person('do', `page.go:${site.origin}/ours`);
  await ours.asked;
  await person('do', `page.go:${titled(site, 'Third')}`);
  await going;
  await expect.poll(title).toBe('Third');

  const again = site.gate(new URL((await page.call('web-observe')).summary.page.url).pathname);
  const reloading = page.attempt('web-navigate', { history: 'reload' });
  await again.asked;
  await person('do', 'page.back');
  expect(await reloading).toMatchObject({ error: 'navigation_failed', ambiguous: false });
  await expect.poll(title).toBe('Second');
});

test("the person answers the dialog that an agent's action has opened", async ({ open, site }) => {
  const { page, person } = await open(`<button onclick="report(confirm('Sure?'))">Ask</button>`);
  expect((await page.click({ text: 'Ask' })).summary.dialog).toMatchObject({ type: 'confirm' });
  await person('do', 'page.accept');
  expect(site.reports).toContain('true');
});

test('a block says what an agent simulates in it alone, and the person can end that', async ({ open, site, win }) => {
  site.route('/price', (_, response) => response.end('Real'));
  const body = `<script>fetch('/price').then((it) => it.text()).then((text) => { document.title = text })</script>`;
  const [other, { page, person, title }] = [await open(body), await open(body)];
  await page.act({ action: 'mock', url: '/price', body: 'Mocked' });
  await person('do', 'page.reload');
  await expect.poll(title).toBe('Mocked');
  await page.act({ action: 'emulate', offline: true });
  const simulated = async () => (await win.blocks()).flatMap(({ conditions }) => conditions ?? []);
  await expect.poll(simulated).toEqual(['offline, 1 mock']);
  expect(await other.page.evaluate(`fetch('/price').then((it) => it.text())`)).toBe('Real');

  await person('press', 'page.reset');
  await expect.poll(title).toBe('Real');
  expect(await simulated()).toEqual([]);
});

test("the person's click lands where it was aimed on an emulated screen", async ({ open, site }) => {
  const { page, person } = await open(`<meta name="viewport" content="width=device-width">
    <body style="margin:0; height:100vh" onclick="report('at ' + (event.x / event.y).toFixed(0) + ' ' + (event.x > 200))">`);
  await page.act({ action: 'emulate', viewport: { width: 4000, height: 3000 } });
  await expect
    .poll(async () => {
      await person('click', 'page.screen', '100,50');
      return site.reports;
    })
    .toContain('at 2 true');
});
