import type { ServerResponse } from 'node:http';
import { expect } from 'vitest';
import { pageTest as test } from '../support/web.ts';

const SAVE = `<button onclick="setTimeout(() => { throw Error('boom'); }); fetch('/missing', { method: 'POST' })">Save</button><button>Other</button>`;
const SAVE_PROBLEMS = {
  consoleErrors: { count: 1, first: [expect.stringMatching(/^Uncaught Error: boom \(page-\d+:\d+\)$/)] },
  failedRequests: { count: 1, first: ['POST /missing 404'] },
};

test('an action tells once of what was thrown and of the requests that failed', async ({ visit }) => {
  const page = await visit(SAVE);
  expect((await page.click({ text: 'Save' })).problems).toEqual(SAVE_PROBLEMS);
  expect(await page.click({ text: 'Other' })).not.toHaveProperty('problems');

  const intent = await page.intent();
  expect((await intent.act({ action: 'tap', selector: { text: 'Save' } })).problems).toEqual(SAVE_PROBLEMS);

  const args = { ...page.target, selector: { text: 'Save' } };
  const { control } = await page.bridge.envelope('web-click', args, { extract: { mode: 'select', path: '/ok' } });
  expect(control.problems).toEqual(SAVE_PROBLEMS);
});

test('repeats are counted, and only the first few are quoted, shortened and without stacks', async ({ visit }) => {
  const page = await visit(`<button onclick="go()">Go</button><script>function go() {
    for (let n = 0; n < 50; n++) console.error('again', new Error('bad'));
    console.warn('only a warning');
    console.error('long '.repeat(500));
    Promise.reject(new TypeError('nobody caught this'));
    const late = Promise.reject(new Error('caught late'));
    setTimeout(() => { late.catch(() => {}); console.assert(false, 'a fourth'); }, 5);
  }</script>`);
  const first = [
    'again Error: bad (x50)',
    expect.stringMatching(/^(long ){39}long…$/),
    expect.stringMatching(/^Uncaught \(in promise\) TypeError: nobody caught this/),
  ];
  expect((await page.click({ text: 'Go' })).problems).toEqual({ consoleErrors: { count: 53, first } });
});

test('a load has them too, but a missing icon and a cancelled request are none', async ({ visit, site }) => {
  site.gate('/slow');
  site.route('/cut', (request) => request.socket.destroy());
  const html = `<!doctype html><script src="/gone.js"></script><a href="/next">Next</a><script>
    fetch('/cut').catch(() => {});
    const stop = new AbortController();
    fetch('/slow', { signal: stop.signal }).catch(() => {});
    stop.abort();
    document.querySelector('a').onclick = () => void fetch('/slow').catch(() => {});</script>`;
  const url = site.route('/bare', (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
  site.page('<link rel="icon" href="/logo.svg">Done', '/next');
  const page = await visit('');
  expect((await page.call('web-navigate', { url })).problems).toEqual({
    failedRequests: { count: 2, first: ['GET /gone.js 404', 'GET /cut net::ERR_EMPTY_RESPONSE'] },
  });
  expect(await page.click({ text: 'Next' })).not.toHaveProperty('problems');
});

test('those between two actions go to the next look or wait, and a refusal leaves them', async ({ visit, site }) => {
  const connected = new Promise<ServerResponse>((resolve) => site.route('/events', (_, response) => resolve(response)));
  const page = await visit(`<p id="out"></p><script>
    new EventSource('/events').onmessage = ({ data }) => { console.error(data); out.textContent = data; report(data); };</script>`);
  const events = (await connected).writeHead(200, { 'content-type': 'text/event-stream' });
  const only = (text: string) => ({ consoleErrors: { count: 1, first: [text] } });

  events.write('data: first\n\n');
  await expect.poll(() => site.reports).toContain('first');
  expect(await page.click({ text: 'Nothing' })).not.toHaveProperty('problems');
  expect((await page.call('web-observe')).summary.problems).toEqual(only('first'));
  expect((await page.call('web-observe')).summary).not.toHaveProperty('problems');

  const waiting = (await page.intent()).act({ action: 'wait', selector: { text: 'second' } });
  events.write('data: second\n\n');
  expect((await waiting).problems).toEqual(only('second'));
});

test('an action that fails after its input has them, and passwords and keys are masked', async ({ visit }) => {
  const key = ['ghp', 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6'].join('_');
  const page = await visit(`<label>Code <input oninput="this.value = ''; console.error('refused')"></label>
    <label>Password <input id="secret" type="password"></label>
    <button onclick="console.error('x'.repeat(185), secret.value); console.error('${key}'); fetch('/login?p=' + encodeURIComponent(secret.value))">Sign in</button>`);
  expect(await page.attempt('web-input', { selector: { label: 'Code' }, value: '1' })).toMatchObject({
    error: 'input_mismatch',
    problems: { consoleErrors: { first: ['refused'] } },
  });
  await page.call('web-input', { selector: { label: 'Password' }, value: 'correct horse&battery 9' });
  const { problems } = await page.click({ text: 'Sign in' });
  expect(problems.failedRequests.first).toEqual(['GET /login?p=[redacted] 404']);
  expect(problems.consoleErrors.count).toBe(2);
  expect(JSON.stringify(problems)).not.toMatch(/correct|aB3dE6/);
});
