import type { ServerResponse } from 'node:http';
import { describe, expect } from 'vitest';
import { RELEASE } from '../support/release.ts';
import type { Site } from '../support/site.ts';
import { type Page, sameTabTest as test, textsOf } from '../support/web.ts';

const HELPERS = `<script>
  const done = () => out.textContent = 'after';
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));</script>`;

const pageWith = (handler: string, more = '') =>
  `${HELPERS}<button onclick="${handler}">Go</button><button>Other</button><p id="out">before</p>${more}`;

async function outcomeOf(page: Page, text = 'Go') {
  const { settled, warnings, summary } = await page.call('web-click', { selector: { text } });
  return {
    settled,
    warning: warnings?.[0]?.message,
    shows: textsOf(summary).find((it) => /^(before|after)$/.test(it)),
  };
}

const script = (site: Site, path: string, source: string) =>
  site.route(path, (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(source));

const slides = (tag: string) =>
  `<${tag} id="box" style="position:absolute;width:50px;height:50px;transition:transform .25s" ontransitionend="done()"></${tag}>`;
const SLIDE = "requestAnimationFrame(() => box.style.transform = 'translateX(200px)')";

describe('an action waits for', () => {
  test.for([
    ['a transition on a canvas', SLIDE, slides('canvas')],
    ['a transition on an empty element', SLIDE, slides('div')],
    [
      'drawing',
      'const end = performance.now() + 250; const draw = () => performance.now() < end ? requestAnimationFrame(draw) : done(); draw()',
    ],
    ['a timer', 'setTimeout(done, 400)'],
    ['a chain of timers', '(async () => { for (let n = 0; n < 3; n++) await sleep(60); done(); })()'],
    ['a short interval', 'let n = 0; const id = setInterval(() => { if (++n === 4) done(clearInterval(id)); }, 50)'],
    [
      'a timer that fetches, and the timer after that',
      "setTimeout(() => fetch('/slow').then(() => setTimeout(done, 150)), 150)",
    ],
  ])('%s', async ([, handler = '', more], { visit, site }) => {
    site.route('/slow', (_, response) => setTimeout(() => response.end('late'), 150));
    expect(await outcomeOf(await visit(pageWith(handler, more)))).toEqual({ settled: true, shows: 'after' });
  });

  test('a debounce, each time, beside a clock', async ({ visit }) => {
    const page = await visit(`<input aria-label="Search"><p id="out"></p><script>
      const field = document.querySelector('input');
      const { port1, port2 } = new MessageChannel();
      let timer;
      field.oninput = () => port1.postMessage(0);
      port2.onmessage = () => { clearTimeout(timer); timer = setTimeout(() => out.textContent = 'found ' + field.value, 200); };
      setInterval(() => setTimeout(() => {}, 200), 50);</script>`);
    for (const value of ['a', 'b', 'c', 'd']) {
      const { settled, summary } = await page.call('web-input', { selector: { label: 'Search' }, value });
      expect([settled, ...textsOf(summary)]).toEqual([true, `found ${value}`]);
    }
  });

  test(
    'an app that fetches one script after another for longer than an action gets',
    RELEASE,
    async ({ visit, site }) => {
      site.route('/part.js', (_, response) =>
        setTimeout(() => response.writeHead(200, { 'content-type': 'text/javascript' }).end(), 900),
      );
      const page = await visit('');
      const start = "(async () => { for (let n = 0; n < 5; n++) await import('/part.js?' + n); done(); })()";
      const url = site.page(pageWith('', `<script>${start}</script>`));
      const { settled, summary } = await page.call('web-navigate', { url });
      expect([settled, textsOf(summary).at(-1)]).toEqual([true, 'after']);
    },
  );

  test('an app that shows nothing until its slow settings have come', RELEASE, async ({ visit, site }) => {
    site.route('/settings', (_, response) => setTimeout(() => response.end('after'), 4000));
    const page = await visit('');
    const start = "fetch('/settings').then(async (response) => out.textContent = await response.text())";
    const url = site.page(`<p id="out"></p><script>${start}</script>`);
    const { settled, summary } = await page.call('web-navigate', { url });
    expect([settled, ...textsOf(summary)]).toEqual([true, 'after']);
  });

  test('an app that restores its state through the same debounce three times', async ({ visit, site }) => {
    site.route('/state', (_, response) => response.end('0'));
    const start =
      "fetch('/state').then(async (it) => { await it.text(); for (let n = 0; n < 3; n++) await sleep(300); done(); })";
    expect(textsOf((await visit(pageWith('', `<script>${start}</script>`))).summary)).toContain('after');
  });

  test('a short timer of a load, and of a route that it goes back to', async ({ visit }) => {
    const page = await visit(`<a href="#next">Next</a><p id="out"></p><script>
      (onhashchange = () => setTimeout(() => out.textContent = location.hash || 'home', 300))();</script>`);
    expect(textsOf(page.summary)).toContain('home');
    expect(textsOf((await page.click({ text: 'Next' })).summary)).toContain('#next');
    expect(textsOf((await page.call('web-navigate', { history: 'back' })).summary)).toContain('home');
  });
});

describe('an action says that it has not settled', () => {
  test.for([
    ['a slow animation', 'out.animate({ opacity: [1, 0.5] }, 60000)', /^An animation has \d+\.\d s to go/],
    ['drawing that never ends', 'const draw = () => requestAnimationFrame(draw); draw()', /^Drawing is still going on/],
    ['a loop of timers', '(async () => { for (;;) await sleep(150); })()', /^A repeating timer is still going on/],
  ] as const)('after %s, which the next action ignores', async ([, handler, warning], { visit }) => {
    const page = await visit(pageWith(handler));
    expect(await outcomeOf(page)).toMatchObject({ settled: false, warning: expect.stringMatching(warning) });
    expect(await outcomeOf(page, 'Other')).toMatchObject({ settled: true });
  });

  test('while a timer is due that is too long to wait for', async ({ visit }) => {
    const { settled, shows } = await outcomeOf(await visit(pageWith('setTimeout(done, 2900)')));
    // On a very slow machine the timer has run by then.
    expect([settled, shows]).not.toEqual([true, 'before']);
  });
});

// Each of these goes on for ever, so an action that waited for it would not have settled.
describe('neither a load nor a click waits for', () => {
  const stream = (response: ServerResponse, type: string) => {
    response.writeHead(200, { 'content-type': type }).write('data: 0\n\n');
    const beat = setInterval(() => response.write('data: 0\n\n'), 50);
    response.on('close', () => clearInterval(beat));
  };
  let polls = 0;
  const serve = (site: Site) => {
    site.gate('/never');
    script(site, '/worker.js', 'onconnect = () => {}; setInterval(() => {}, 50);');
    script(site, '/importing.js', "importScripts('/worker.js')");
    script(site, '/worklet.js', '');
    site.route('/events', (_, response) => stream(response, 'text/event-stream'));
    site.route('/poll', (_, response) => {
      polls++;
      setTimeout(() => response.end('0'), 150);
    });
  };
  const link = (rel: string) =>
    `document.head.append(Object.assign(document.createElement('link'), { rel: '${rel}', as: 'script', href: '/never?' + Math.random() }))`;

  test.for([
    ['a shared worker', "new SharedWorker('/worker.js', String(Math.random()))"],
    ['a dedicated worker', "new Worker('/importing.js'); new Worker('/worker.js', { type: 'module' })"],
    ['a service worker', "navigator.serviceWorker.register('/importing.js', { scope: '/elsewhere/' })"],
    ['worklets', "CSS.paintWorklet.addModule('/worklet.js'); new AudioContext().audioWorklet.addModule('/worklet.js')"],
    ['an event source', "new EventSource('/events')"],
    ['a beacon', "navigator.sendBeacon('/never')"],
    ['a prefetch', link('prefetch')],
    ['media', "new Audio('/never').load()"],
    ['a long poll that says what it is', "fetch('/never?transport=polling').catch(() => {})"],
    [
      'a time limit, a clock and a cleared timer',
      'setTimeout(() => {}, 30000); setInterval(() => {}, 1000); clearTimeout(setTimeout(done, 2000))',
    ],
  ])('%s', async ([, code = ''], { visit, site }) => {
    serve(site);
    const page = await visit('');
    const loaded = await page.call('web-navigate', { url: site.page(pageWith(code, `<script>${code}</script>`)) });
    expect(loaded).toMatchObject({ settled: true });
    expect(loaded).not.toHaveProperty('problems');
    expect(await outcomeOf(page)).toEqual({ settled: true, shows: 'before' });
  });

  test.for([
    [
      'loops',
      `setInterval(() => document.title = Date.now(), 20); (function draw() { requestAnimationFrame(draw); })();
      (async () => { for (;;) await sleep(30); })(); out.animate({ rotate: ['0deg', '1deg'] }, { duration: 300, iterations: Infinity })`,
    ],
    ['a stream', "fetch('/events').then((response) => response.body.pipeTo(new WritableStream())).catch(() => {})"],
    [
      'polls that overlap',
      "setInterval(() => fetch('/poll?at=' + Date.now()).then((response) => response.text()), 100)",
    ],
    ['a poll that renews itself', "(async () => { for (;;) await (await fetch('/poll')).text(); })()"],
  ])('%s that the page runs by itself', async ([, code], { visit, site }) => {
    serve(site);
    const page = await visit('');
    const url = site.page(pageWith('setTimeout(done, 300)', `<script>${code}</script>`));
    expect(await page.call('web-navigate', { url })).toMatchObject({ settled: true });
    // A poll is known as the page's own once it has been seen between two actions.
    const before = polls;
    if (code?.includes('/poll')) await expect.poll(() => polls).toBeGreaterThan(before + 2);
    expect(await outcomeOf(page)).toEqual({ settled: true, shows: 'after' });
  });

  test('a quick timer that only keeps watch, as a focus trap does', async ({ visit }) => {
    const page = await visit(pageWith('setInterval(() => document.activeElement, 50)'));
    expect(await outcomeOf(page)).toEqual({ settled: true, shows: 'before' });
  });

  test('a ripple and the timer that removes it', async ({ visit }) => {
    const ripple = `const wave = this.appendChild(document.createElement('span')); wave.animate({ opacity: [1, 0] }, 2900); setTimeout(() => wave.remove(), 2900)`;
    expect(await outcomeOf(await visit(pageWith(ripple)))).toEqual({ settled: true, shows: 'before' });
  });

  test('a long poll that the click has had answered', RELEASE, async ({ visit, site }) => {
    const gate = site.gate('/updates');
    site.route('/send', (_, response) => {
      gate.open('1');
      setTimeout(() => response.end(), 200);
    });
    const listen =
      "<script>(async () => { for (let n = 0; ; n++) done(await (await fetch('/updates?since=' + n)).text()); })()</script>";
    const page = await visit(pageWith("fetch('/send')", listen));
    expect(await outcomeOf(page)).toEqual({ settled: true, shows: 'after' });
  });
});

test("a page's timers behave as they do with nobody watching", async ({ visit }) => {
  const page = await visit('');
  const seen = await page.evaluate(`
    const order = [];
    const refusal = (call) => { try { call(); } catch ({ name }) { return name; } };
    const thrown = new Promise((resolve) => addEventListener('error', ({ error, lineno }) => resolve([error.message, lineno > 1])));
    const first = setTimeout(function (...args) { order.push([this === window, ...args]); }, 0, 1, 2);
    const second = setTimeout(() => order.push('cleared'));
    clearInterval(second);
    setTimeout('document.title = "from text"');
    setTimeout(() => { throw new Error('mine'); }, { valueOf: () => order.push('converted') * 0 });
    cancelAnimationFrame(requestAnimationFrame(() => order.push('cancelled')));
    const frameTime = await new Promise(requestAnimationFrame);
    return {
      thrown: await thrown, order, ids: second - first, title: document.title, frameTime: typeof frameTime,
      refusals: [() => setTimeout(), () => setTimeout.call({}, () => {}), () => new setTimeout(() => {}), () => requestAnimationFrame(1)].map(refusal),
      looks: [setTimeout.name, setTimeout.length, /native code/.test(setTimeout), 'prototype' in setTimeout],
      globals: Object.getOwnPropertyNames(window).filter((name) => /tiller|ledger/i.test(name)),
    };`);
  expect(seen).toEqual({
    ...{ thrown: ['mine', true], order: ['converted', [true, 1, 2]], ids: 1, title: 'from text', frameTime: 'number' },
    ...{ refusals: Array(4).fill('TypeError'), looks: ['setTimeout', 1, true, false], globals: [] },
  });
});
