import { expect } from 'vitest';
import { AppTools } from '../support/app-tools.ts';
import { crossSite } from '../support/site.ts';
import { runtimeTest as test } from '../support/web.ts';

const get = (url: string, options = {}) =>
  `fetch('${url}', ${JSON.stringify(options)}).then(async (it) => it.status + ' ' + (await it.text()), () => 'failed')`;

test('the latest rule wins, for its method and its times, and the capture says so', async ({ bridge, site }) => {
  const reached: unknown[] = [];
  site.route('/cart', ({ method }, response) => {
    reached.push(method);
    response.end('real');
  });
  const page = await bridge.open(site.page(''));
  await page.act({ action: 'block', url: '/cart', method: 'POST' });
  await page.act({ action: 'mock', url: '/cart', method: 'post', status: 599, json: { full: true }, times: 1 });
  const answers = [];
  for (const method of ['GET', 'POST', 'POST']) answers.push(await page.evaluate(get('/cart', { method })));
  expect(answers).toEqual(['200 real', '599 {"full":true}', 'failed']);
  expect(reached).toEqual(['GET']);
  const { items } = await page.call('web-network', { urlFilter: '/cart' });
  expect(items).toMatchObject([{ statusCode: 200 }, { statusCode: 599, mocked: true }, { blocked: true }]);
  await page.act({ action: 'unmock', url: '/cart' });
  expect(await page.evaluate(get('/cart', { method: 'POST' }))).toBe('200 real');
});

test("a mock of another origin answers the preflight, and comes from a file's bytes", async ({ bridge, site, box }) => {
  const url = `${crossSite(site.origin)}/api/me`;
  const page = await bridge.open(site.page(''), { mock: [{ url, file: box.write('me.json', '{"name":"Zoë"}') }] });
  const options = { method: 'PUT', headers: { 'x-team': 'a' }, credentials: 'include' };
  expect(await page.evaluate(get(url, options))).toBe('200 {"name":"Zoë"}');
});

test("an action waits for a mock's delay, and names a request that a rule blocked", async ({ bridge, site }) => {
  const tools = new AppTools(bridge.agent);
  const url = site.page(`<p id="out"></p><button onclick="const began = performance.now();
    fetch('/slow').then(() => { out.textContent = performance.now() - began >= 300 ? 'Late' : 'Early' })">Load</button>`);
  await tools.open({ url, mock: [{ url: '/slow', delayMs: 300 }] });
  const load = { action: 'tap', selector: { text: 'Load' } };
  expect(await tools.act(load)).toContain('"Late"');
  expect(await tools.act({ action: 'block', url: '/slow' }, load)).toContain('GET /slow blocked by your rule');
});

test('a bad rule is refused by its field, and adds nothing', async ({ bridge, site }) => {
  const tools = new AppTools(bridge.agent);
  await tools.open(site.page('<p>Here'));
  for (const [fields, words] of [
    [{ url: 'api/users' }, 'must be a path'],
    [{ body: 'a', json: 1 }, 'only one of body, json and file'],
    [{ file: 'missing.json' }, 'is not a file'],
    [{ headers: { a: 'b\nc: d' } }, 'must be one line'],
  ] as const) {
    const { text } = await tools.attempt('act', { actions: [{ action: 'mock', url: '/a', ...fields }] });
    expect(text).toContain(words);
  }
  expect(await tools.look()).not.toContain('conditions');
});
