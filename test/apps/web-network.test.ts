import { hash } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { crossSite, type Site } from '../support/site.ts';
import { Bridge, test as ownRuntimeTest, Page, runtimeTest as test, textsOf } from '../support/web.ts';

const ADA = { username: 'ada', password: 'c0rrect h@rse' };
const BASIC = Buffer.from(`${ADA.username}:${ADA.password}`).toString('base64');

function isRightDigest(header: string): boolean {
  const field = (name: string) => new RegExp(`\\b${name}="?([^",]+)`).exec(header)?.[1];
  const md5 = (...parts: unknown[]) => hash('md5', parts.join(':'));
  const [user, request] = [md5(ADA.username, 'Staff', ADA.password), md5('GET', field('uri'))];
  return field('response') === md5(user, 'n1', field('nc'), field('cnonce'), 'auth', request);
}

/** A page that only Ada may see. `hosts` are those that were sent any credentials. */
function guarded(site: Site, scheme: 'Basic' | 'Digest' = 'Basic') {
  const hosts = new Set<unknown>();
  const url = site.route('/staff', ({ headers: { authorization = '', host } }, response) => {
    if (authorization) hosts.add(host);
    const isAda = scheme === 'Basic' ? authorization === `Basic ${BASIC}` : isRightDigest(authorization);
    if (isAda) return response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Welcome</p>');
    const challenge = `${scheme} realm="Staff"${scheme === 'Digest' ? ', nonce="n1", qop="auth"' : ''}`;
    return response.writeHead(401, { 'www-authenticate': challenge }).end();
  });
  return { url, hosts };
}

const wanted = (words: string) =>
  expect.arrayContaining([{ code: 'authentication_required', message: expect.stringContaining(words) }]);

describe('HTTP authentication', () => {
  test.for(['Basic', 'Digest'] as const)('says what %s wants, and takes it', async (scheme, { bridge, site }) => {
    const { url } = guarded(site, scheme);
    const opened = await bridge.call('web-open', { url });
    expect(opened.warnings).toEqual(wanted(`${site.origin} wants credentials (HTTP ${scheme}, realm "Staff")`));
    const page = new Page(bridge, opened.target, opened.summary);
    await page.act({ action: 'authenticate', ...ADA, password: 'wrong-0ne' });
    const refused = await page.call('web-navigate', { history: 'reload' });
    expect(refused.warnings).toEqual(wanted('refused the credentials of ada'));
    await page.act({ action: 'authenticate', ...ADA });
    expect(textsOf((await page.call('web-navigate', { history: 'reload' })).summary)).toEqual(['Welcome']);
    await expect(page.act({ action: 'authenticate', username: 'bob', password: 'x' })).rejects.toThrow(/as ada/);
  });

  test('gives credentials to one origin alone, and shows them nowhere', async ({ bridge, site }) => {
    const { url, hosts } = guarded(site);
    site.route('/away', (_, response) => response.writeHead(302, { location: crossSite(url) }).end());
    const page = await bridge.open(url, { credentials: ADA });
    expect(textsOf(page.summary)).toEqual(['Welcome']);
    await page.evaluate(`console.log(${JSON.stringify(ADA.password)}, '${BASIC}')`);
    const away = await page.call('web-navigate', { url: `${site.origin}/away` });
    expect(away.warnings).toEqual(wanted(`${crossSite(site.origin)} wants credentials`));
    expect([...hosts]).toEqual([new URL(url).host]);
    const shown = JSON.stringify([await page.call('web-network'), await page.call('web-logs')]);
    for (const secret of ['rrect', BASIC.slice(8, 20)]) expect(shown).not.toContain(secret);
  });

  test('takes credentials from the URL, and leaves them out of it', async ({ bridge, site }) => {
    const { url } = guarded(site);
    const page = await bridge.open(url.replace('//', `//ada:${encodeURIComponent(ADA.password)}@`));
    expect(page.summary).toMatchObject({ page: { url }, nodes: [{ text: 'Welcome' }] });
    expect(await page.evaluate(`fetch('/staff').then((it) => it.status)`)).toBe(200);
  });

  test("explains a page's own request that waits for it", async ({ bridge, site }) => {
    guarded(site);
    const page = await bridge.open(
      site.page(
        `<button onclick="fetch('/staff').then((it) => out.textContent = it.status)">Load</button><p id="out"></p>`,
      ),
    );
    const advice = expect.stringContaining('use the action authenticate');
    expect(await page.click({ text: 'Load' })).toMatchObject({ settled: false, warnings: [{ message: advice }] });
    expect(await page.click({ text: 'Load' })).toMatchObject({ ok: false, message: advice });
    await page.call('web-navigate', { history: 'reload' });
    expect((await page.click({ text: 'Load' })).warnings).toEqual(wanted('wants credentials'));
    await page.act({ action: 'authenticate', ...ADA });
    await page.click({ text: 'Load' });
    expect(textsOf(page.summary)).toContain('200');
  });
});

describe('the network stream', () => {
  async function socketServer(): Promise<string> {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    onTestFinished(() => {
      for (const client of server.clients) client.terminate();
      server.close();
    });
    server.on('connection', (socket) => socket.on('message', (data, binary) => socket.send(data, { binary })));
    await once(server, 'listening');
    return `ws://127.0.0.1:${(server.address() as AddressInfo).port}/live`;
  }

  const converse = (url: string, messages: string) => `new Promise((resolve) => {
    const [socket, messages] = [new WebSocket('${url}'), ${messages}];
    socket.onopen = socket.onmessage = () => messages.length ? socket.send(messages.shift()) : socket.close();
    socket.onclose = () => resolve();
  })`;

  test('has the messages of WebSockets and event streams, masked and cut', async ({ bridge, site }) => {
    const url = await socketServer();
    site.route('/feed', (_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('event: tick\ndata: 1\n\n'),
    );
    const page = await bridge.open(site.page(''));
    await page.evaluate(
      converse(`${url}?access_token=abc123`, `['{"password":"hunter2"}', 'word '.repeat(20), new Uint8Array(7)]`),
    );
    const { items, nextCursor } = await page.call('web-network', { type: 'WebSocket', bodyMaxBytes: 30 });
    expect(items).toMatchObject([
      { event: 'open', statusCode: 101, url: `${url}?access_token=[redacted]` },
      { event: 'sent', requestBody: '{"password":"[redacted]"}' },
      { event: 'received', responseBody: '{"password":"[redacted]"}' },
      { event: 'sent', bodyTruncated: true },
      { event: 'received', bodyTruncated: true },
      { event: 'sent', binaryBytes: 7 },
      { event: 'received', binaryBytes: 7 },
      { event: 'close' },
    ]);
    await page.evaluate(converse(`${site.origin.replace('http', 'ws')}/none`, '[]'));
    await page.evaluate(`new Promise((resolve) => new EventSource('/feed').addEventListener('tick', () => resolve()))`);
    expect((await page.call('web-network', { factCursor: nextCursor })).items).toMatchObject([
      { event: 'error', error: expect.stringContaining('404') },
      { event: 'close' },
      { type: 'EventSource', url: `${site.origin}/feed`, eventName: 'tick', responseBody: '1' },
    ]);
  });

  test('keeps its requests however much a socket says', async ({ bridge, site }) => {
    const [url, home] = [await socketServer(), site.page('')];
    const page = await bridge.open(home);
    await page.call('web-eval', { script: converse(url, `Array(80).fill('word '.repeat(13000))`), timeoutMs: 30_000 });
    expect(await page.call('web-network', { urlFilter: home })).toMatchObject({ items: [{ url: home }], gap: false });
    expect(await page.call('web-network', { urlFilter: url, limit: 1 })).toMatchObject({ gap: true });
  });
});

ownRuntimeTest('a named profile keeps its session cookies, and none of its tabs', async ({ bridge, site, box }) => {
  const url = site.route('/count', ({ headers: { cookie = 'n=0' } }, response) => {
    const count = Number(cookie.slice(2)) + 1;
    response
      .writeHead(200, { 'set-cookie': `n=${count}; HttpOnly`, 'cache-control': 'no-store' })
      .end(`Visit ${count}`);
  });
  const first = await bridge.open(url, { profile: 'work' });
  await first.call('web-tabs', { operation: 'open', url });
  await first.call('web-close');
  const second = await bridge.open(url, { profile: 'work' });
  expect(textsOf(second.summary)).toEqual(['Visit 3']);
  expect((await second.call('web-tabs', { operation: 'list' })).tabs).toHaveLength(1);
  await box.run('runtime', 'stop');
  const later = new Bridge(await box.agent());
  const third = await later.open(url, { profile: 'work' });
  expect(textsOf(third.summary)).toEqual(['Visit 4']);
  const { hostPid } = await third.call('web-status');
  process.kill(hostPid, 'SIGKILL');
  await expect.poll(async () => (await later.call('web-sessions')).sessions).toEqual([]);
  expect(textsOf((await later.open(url, { profile: 'work' })).summary)).toEqual(['Visit 5']);
});
