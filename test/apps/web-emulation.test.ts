import { describe, expect } from 'vitest';
import { AppTools } from '../support/app-tools.ts';
import { crossSite, type Site } from '../support/site.ts';
import { runtimeTest } from '../support/web.ts';

const test = runtimeTest.extend<{ tools: AppTools }>({
  tools: async ({ bridge }, use) => use(new AppTools(bridge.agent)),
});

const script = (site: Site, path: string, source: string) =>
  site.route(path, (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(source));

/** A page that has a cross-site frame and a worker of each kind. `ask(expression)` gives the value in each of them. */
function everywhere(site: Site): string {
  const answer = `async ({ data, ports: [port] }) => port.postMessage(await eval(data))`;
  script(site, '/worker.js', `onmessage = ${answer}`);
  script(site, '/shared.js', `onconnect = ({ ports: [port] }) => { port.onmessage = ${answer} }`);
  const frame = crossSite(site.page(`<script>onmessage = ${answer}</script>`));
  return site.page(`<meta name="viewport" content="width=device-width"><iframe src="${frame}"></iframe><script>
    const loaded = new Promise((resolve) => addEventListener('load', resolve));
    const [worker, shared] = [new Worker('/worker.js'), new SharedWorker('/shared.js').port];
    navigator.serviceWorker.register('/worker.js');
    const put = (to, data) => new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => resolve(data);
      to.postMessage(data, { targetOrigin: '*', transfer: [port2] });
    });
    async function ask(expression) {
      const [{ active }] = await Promise.all([navigator.serviceWorker.ready, loaded]);
      const answers = { page: await eval(expression) };
      for (const [name, to] of Object.entries({ frame: frames[0], worker, shared, service: active }))
        answers[name] = await put(to, expression);
      return answers;
    }
  </script>`);
}

const ask = (expression: string) => `ask(${JSON.stringify(expression)})`;
const inAll = (value: unknown) => ({ page: value, frame: value, worker: value, shared: value, service: value });
const FETCH = `fetch('/data').then((it) => it.text(), () => 'failed')`;

describe('in frames and workers', () => {
  test('a locale and a time zone hold from the start, after a change and after a reload', async ({ bridge, site }) => {
    site.route('/data', ({ headers }, response) => response.end(headers['accept-language']?.slice(0, 5)));
    const page = await bridge.open(everywhere(site), { locale: 'de-DE', timeZone: 'Asia/Tokyo' });
    const facts = ask(`${FETCH}.then((sent) =>
      [sent, navigator.language, (1234.5).toLocaleString(), new Date(0).getHours()].join(' '))`);
    expect.soft(await page.evaluate(facts)).toEqual(inAll('de-DE de-DE 1.234,5 9'));
    await page.act({ action: 'emulate', locale: 'en-gb', timeZone: 'Europe/Athens' });
    expect.soft(await page.evaluate(facts)).toEqual(inAll('en-GB en-GB 1,234.5 2'));
    await page.call('web-navigate', { history: 'reload' });
    expect.soft(await page.evaluate(facts)).toEqual(inAll('en-GB en-GB 1,234.5 2'));
  });

  test('nothing gets through while offline', async ({ bridge, site }) => {
    site.route('/data', (_, response) => response.end('real'));
    const page = await bridge.open(everywhere(site));
    expect(await page.evaluate(ask(FETCH))).toEqual(inAll('real'));
    await page.act({ action: 'emulate', offline: true });
    expect.soft(await page.evaluate(ask(FETCH))).toEqual(inAll('failed'));
    expect.soft(await page.evaluate(ask('navigator.onLine'))).toEqual(inAll(false));
    await page.act({ action: 'emulate', offline: false });
    expect.soft(await page.evaluate(ask(FETCH))).toEqual(inAll('real'));
    expect.soft(await page.evaluate(ask('navigator.onLine'))).toEqual(inAll(true));
  });

  test('rules apply to those that already run, and to those that start later', async ({ bridge, site }) => {
    site.route('/data', (_, response) => response.end('real'));
    const url = everywhere(site);
    const page = await bridge.open(url);
    expect(await page.evaluate(ask(FETCH))).toEqual(inAll('real'));
    const reply = await page.act({ action: 'mock', url: '/data', body: 'mocked' });
    // Whether Chromium connects a shared worker directly depends on how soon its script arrives.
    expect.soft(JSON.stringify(reply)).toContain('worker_not_covered');
    expect.soft(await page.evaluate(ask(FETCH))).toEqual({ ...inAll('mocked'), shared: expect.any(String) });
    await page.act({ action: 'block', url: '/data' });
    await page.call('web-navigate', { history: 'reload' });
    expect.soft(await page.evaluate(ask(FETCH))).toEqual(inAll('failed'));
    await page.act({ action: 'unmock' });
    expect.soft(await page.evaluate(ask(FETCH))).toEqual(inAll('real'));
    const other = await bridge.open(url, { mock: [{ url: '/data', body: 'early' }] });
    expect.soft(await other.evaluate(ask(FETCH))).toEqual(inAll('early'));
  });

  test('a device and dark mode hold', async ({ bridge, site }) => {
    site.route('/data', ({ headers }, response) => response.end(headers['user-agent']));
    const page = await bridge.open(everywhere(site), { device: 'iPhone 15', colorScheme: 'dark' });
    expect.soft(await page.evaluate(ask(FETCH))).toEqual(inAll(expect.stringContaining('iPhone')));
    // Chromium overrides neither this in shared and service workers, nor the pixel ratio in a cross-site frame.
    const named = await page.evaluate(ask(`navigator.userAgent.includes('iPhone')`));
    expect.soft(named).toMatchObject({ page: true, frame: true, worker: true });
    const looks = ask(
      `[self.matchMedia?.('(prefers-color-scheme: dark)').matches, self.devicePixelRatio, navigator.maxTouchPoints]`,
    );
    expect.soft(await page.evaluate(looks)).toMatchObject({ page: [true, 3, 5], frame: [true, expect.any(Number), 5] });
  });
});

const FACTS = `<meta name="viewport" content="width=device-width"><p id="out"></p><script>
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const show = () => out.textContent = [innerWidth + 'x' + innerHeight, dark.matches ? 'dark' : 'light', navigator.language, navigator.onLine].join(' ');
  show();
  onresize = onoffline = ononline = dark.onchange = show;
</script>`;

test('a reply shows what a change of conditions did, and null undoes it', async ({ tools, site }) => {
  const emulate = (fields: object) => tools.act({ action: 'emulate', ...fields });
  expect(await tools.open(site.page(FACTS))).toContain('"1280x720 light en-US true"');
  const changed = await emulate({ viewport: { width: 500, height: 400 }, colorScheme: 'dark', offline: true });
  expect.soft(changed).toContain('"500x400 dark en-US false"');
  expect.soft(changed).toContain('(conditions: "500x400, dark, offline")');
  expect.soft(await emulate({ device: 'pixel 7', offline: false })).toContain('"412x915 dark en-US true"');
  const undone = await emulate({ device: null, colorScheme: null });
  expect.soft(undone).toContain('"1280x720 light en-US true"');
  expect.soft(undone).toContain('(no conditions)');
});

test('a new tab has the conditions from its first request', async ({ tools, site }) => {
  const agents: unknown[] = [];
  site.route('/next', ({ headers }, response) => {
    agents.push(`${headers['accept-language']} ${headers['user-agent']}`);
    response.writeHead(200, { 'content-type': 'text/html' }).end(FACTS);
  });
  const url = site.page(
    `<a href="/next" target="_blank">Link</a> <button onclick="window.open('/next')">Popup</button>`,
  );
  await tools.open({ url, emulate: { device: 'iPhone SE', colorScheme: 'dark', locale: 'fr-FR' } });
  for (const [text, tab] of [
    ['Link', 'tab-2'],
    ['Popup', 'tab-3'],
  ]) {
    await tools.act({ action: 'tap', selector: { text } });
    expect.soft(await tools.look({ target: tab })).toContain('"375x667 dark fr-FR true"');
    await tools.look({ target: 'main' });
  }
  expect(agents).toEqual(Array(2).fill(expect.stringMatching(/^fr-FR.*iPhone/)));
});

test('a page that is wider than the phone takes taps and typing at its far end', async ({ tools, site }) => {
  const url = site.page(`<meta name="viewport" content="width=device-width, initial-scale=1">
    <div style="width:1500px; height:2000px"></div><p style="margin-left:1300px"><input aria-label="Name"><button id="far">Far</button>`);
  await tools.open({ url, device: 'Pixel 7' });
  await tools.act(
    { action: 'tap', selector: { text: 'Far' } },
    { action: 'inputText', selector: { label: 'Name' }, value: 'Ada' },
  );
  await tools.open(site.page('<p style="margin:1500px 0 0 800px"><button id="zoomed">Zoomed out</button>'));
  await tools.act({ action: 'tap', selector: { text: 'Zoomed out' } });
  expect(site.reports).toEqual(expect.arrayContaining(['far', 'zoomed']));
});

test('a load while offline says why it failed', async ({ tools, site }) => {
  const url = site.page('<p>Here');
  expect((await tools.attempt('open', { url, emulate: { offline: true } })).text).toContain('offline:false');
  expect(await tools.act({ action: 'emulate', offline: false }, { action: 'navigate', url })).toContain('"Here"');
});

test('bad conditions are refused by name', async ({ tools, site }) => {
  const url = site.page('<p>Here');
  await tools.open(url);
  for (const [fields, words] of [
    [{}, 'at least one of'],
    [{ device: 'Nokia' }, 'iPhone 15'],
    [{ locale: 'de_DE' }, 'such as de-DE'],
    [{ timeZone: 'Mars/Olympus' }, 'such as Asia/Tokyo'],
    [{ viewport: { width: 5, height: 500 } }, 'viewport.width'],
    [{ colorScheme: 'black' }, 'dark'],
  ] as const) {
    const { text } = await tools.attempt('act', { actions: [{ action: 'emulate', ...fields }] });
    expect.soft(text).toMatch(/^refused/);
    expect.soft(text).toContain(words);
    if (Object.keys(fields).length)
      expect.soft((await tools.attempt('open', { url, emulate: fields, fresh: true })).text).toContain(words);
  }
  expect(await tools.look()).not.toContain('conditions');
});
