import { describe, expect } from 'vitest';
import { releaseIf } from '../support/release.ts';
import { crossSite, table } from '../support/site.ts';
import { pageTest, refsOf, sameTabTest as test, textsOf } from '../support/web.ts';

const UNTOUCHED = { ok: false, dispatched: false, ambiguous: false };
const STALE = { ...UNTOUCHED, error: 'reobserve_required' };

/** Rows that are drawn anew, or whose elements are kept and given other text, as a list keyed by index does. */
const list = (tag: 'li' | 'div', reuse: boolean) => `<ul id="list"></ul><script>
  let names = ['A', 'B', 'C'];
  function draw() {
    if (!${reuse}) list.innerHTML = '';
    while (list.children.length > names.length) list.lastChild.remove();
    names.forEach((name, index) => {
      const row = list.children[index] ?? list.appendChild(document.createElement('${tag}'));
      if (!row.firstChild) row.innerHTML = '<span></span> <button>Delete</button>';
      row.firstChild.textContent = 'Row ' + name;
      row.lastChild.dataset.name = 'delete ' + name;
    });
  }
  draw();
</script>`;

describe('a reference', () => {
  test('lasts through other actions: two fields are filled from one observation', async ({ visit }) => {
    const page =
      await visit(`<form><div><label>Name <input oninput="hint.textContent = this.value.length + ' letters'"></label><small id="hint">Required</small></div>
      <div><label>City <input></label><small>Optional</small></div></form>`);
    const [name, city] = page.summary.nodes.filter(({ role }) => role === 'input').map(({ nodeRef }) => ({ nodeRef }));
    await page.call('web-input', { selector: name, value: 'Ada' });
    await page.call('web-input', { selector: city, value: 'Turin' });
    expect(await page.evaluate("[...document.querySelectorAll('input')].map((field) => field.value)")).toEqual([
      'Ada',
      'Turin',
    ]);
  });

  test('lasts while text beside its element changes', async ({ visit, site }) => {
    const page = await visit(
      '<div><p id="count">0</p><button id="add" onclick="count.textContent++">Add</button></div><div>Footer</div>',
    );
    const [add] = refsOf(page.summary, 'Add');
    for (const _ of [1, 2, 3]) await page.click(add);
    expect(site.reports).toEqual(['add', 'add', 'add']);
  });

  test('dies when its node is replaced by an identical one', async ({ visit, site }) => {
    const page = await visit('<p id="box"><button id="go">Go</button></p>');
    await page.evaluate('box.innerHTML = box.innerHTML; 0');
    expect(await page.click(refsOf(page.summary, 'Go')[0])).toMatchObject(STALE);
    expect(site.reports).toEqual([]);
  });

  test.for([
    ['li', false],
    ['li', true],
    ['div', false],
    ['div', true],
  ] as const)(
    'never comes to delete another row (%s rows, elements reused: %s)',
    async ([tag, reuse], { visit, site }) => {
      const page = await visit(list(tag, reuse));
      const deleteB = refsOf(page.summary, 'Delete')[1];
      await page.evaluate('names.shift(); draw()');
      expect(await page.click(deleteB)).toMatchObject(STALE);
      expect(await page.click({ text: 'Delete', within: { text: 'Row B' } })).toMatchObject({ ok: true });
      expect(site.reports).toEqual(['delete B']);
    },
  );

  test('dies when its button or its dialog comes to say something else', async ({ visit, site }) => {
    const page = await visit(
      '<button id="a">Save</button><div role="dialog"><p id="ask">Delete the draft?</p><button id="b">OK</button></div>',
    );
    await page.evaluate("a.textContent = 'Erase'; ask.textContent = 'Delete the account?'");
    for (const name of ['Save', 'OK']) expect(await page.click(refsOf(page.summary, name)[0])).toMatchObject(STALE);
    expect(site.reports).toEqual([]);
  });

  pageTest("from an old page means nothing on the new one, nor does another tab's", async ({ visit, site }) => {
    const page = await visit('<button id="old">Next</button>');
    const other = await visit('<button id="other">Next</button>');
    const [old] = refsOf(page.summary, 'Next');
    await page.call('web-navigate', { url: site.page('<button id="new">Next</button>') });
    for (const selector of [old, refsOf(other.summary, 'Next')[0], { nodeRef: 'nonsense' }]) {
      expect(await page.click(selector)).toMatchObject(STALE);
    }
    expect(site.reports).toEqual([]);
  });

  test('from web-dom is checked against its page by expectedTarget', async ({ visit, site }) => {
    const page = await visit('<button id="go">Go</button>');
    const { pageRef, dom } = await page.call('web-dom');
    const expectedTarget = { pageRef, element: dom.controls[0] };
    expect(await page.click({ css: '#go' }, { expectedTarget })).toMatchObject({ ok: true });
    await page.call('web-navigate', { history: 'reload' });
    expect(await page.click({ css: '#go' }, { expectedTarget: { pageRef } })).toMatchObject(STALE);
    expect(site.reports).toEqual(['go']);
  });
});

describe('on layouts with no element for a row', () => {
  const kick = '<button id="kick">Kick</button>';

  test.for([
    `<div style="display:grid"><span>Ann</span><span>owner</span><span>Bob</span>${kick}</div>`,
    `<dl><dt>Ann<dd>owner<dt>Bob<dd>guest ${kick}</dl>`,
    `<ul><li>Ann<ul><li>Bob ${kick}</ul></ul>`,
    `<section><h3>Ann</h3><p>Owner</p><p>Since May</p><p>Verified</p><h3>Bob</h3>${kick}</section>`,
  ])("within takes no other's button: %s", async (body, { visit, site }) => {
    expect(await (await visit(body)).click({ text: 'Kick', within: { text: 'Ann' } })).toMatchObject({
      ...UNTOUCHED,
      error: 'target_not_found',
    });
    expect(site.reports).toEqual([]);
  });

  test.for([
    [
      `<div><span>Ann</span>${kick}<span id="who">Bob</span>${kick}<span>Cy</span>${kick}</div>`,
      "who.textContent = 'Cy'",
      1,
    ],
    [`<li><img alt="Ann">${kick}<li><img id="who" alt="Bob">${kick}`, "who.alt = 'Cy'", 1],
    [`<div><h2 id="who">Bob</h2><div>${kick}<button>Next</button></div></div>`, "who.textContent = 'Cy'", 0],
  ] as const)('a reference dies with the name beside it: %s', async ([body, script, nth], { visit, site }) => {
    const page = await visit(body);
    await page.evaluate(script);
    expect(await page.click(refsOf(page.summary, 'Kick')[nth])).toMatchObject(STALE);
    expect(site.reports).toEqual([]);
  });
});

describe('a selector', () => {
  test('takes the match in a modal dialog over the inert one behind it, and no closed drawer counts as shown', async ({
    visit,
    site,
  }) => {
    const page =
      await visit(`<button id="behind">Save</button><dialog id="d" aria-label="Edit"><button id="front">Save</button></dialog><script>d.showModal()</script>
      <div style="position:fixed;top:0;right:0;transform:translateX(100%)">Drawer</div>`);
    expect(page.summary.nodes).toMatchObject([
      { text: 'Save', inert: true },
      { role: 'dialog', label: 'Edit' },
      { text: 'Save' },
    ]);
    await page.click({ text: 'Save' });
    expect(site.reports).toEqual(['front']);
    await page.call('web-wait', { targetText: 'Drawer', state: 'gone' });
  });

  test('with two matches touches neither, and each candidate can then be used', async ({ visit, site }) => {
    const page = await visit(list('li', false));
    for (const selector of [{ css: 'button' }, { text: 'Delete' }]) {
      expect(await page.click(selector)).toMatchObject({ ...UNTOUCHED, error: 'target_ambiguous', matchCount: 3 });
    }
    const { candidates } = await page.click({ role: 'button' });
    expect(candidates.map(({ row }: { row: string }) => row)).toEqual(['Row A', 'Row B', 'Row C']);
    await page.click({ nodeRef: candidates[2].nodeRef });
    expect(site.reports).toEqual(['delete C']);
  });

  test('counts matches in frames too', async ({ visit, site }) => {
    const page = await visit(
      `<button>Pay</button><iframe id="card" src="${crossSite(site.page('<button id="inner">Pay</button>'))}"></iframe>`,
    );
    expect(await page.click({ text: 'Pay' })).toMatchObject({ error: 'target_ambiguous', matchCount: 2 });
    await page.click({ text: 'Pay', within: { css: '#card' } });
    expect(site.reports).toEqual(['inner']);
  });

  test.for(['li', 'div'])("within a %s row that has no match takes no other row's", async (tag, { visit, site }) => {
    const page = await visit(
      `<section><${tag}>Row A</${tag}><${tag}>Row B <button id="b">Delete</button></${tag}></section>`,
    );
    expect(await page.click({ text: 'Delete', within: { text: 'Row A' } })).toMatchObject({
      ...UNTOUCHED,
      error: 'target_not_found',
    });
    expect(await page.click({ text: 'Delete', within: { textContains: 'Row' } })).toMatchObject({
      error: 'target_ambiguous',
    });
    expect(site.reports).toEqual([]);
  });

  test('that matches nothing lists what comes nearest, and says when its match is hidden', async ({ visit }) => {
    const page = await visit('<button>Cancel</button><button>Save changes</button><button hidden>Undo</button>');
    const missed = await page.click({ text: 'save change' });
    expect(missed).toMatchObject({ ...UNTOUCHED, error: 'target_not_found' });
    expect(missed.candidates[0]).toMatchObject({ role: 'button', text: 'Save changes' });
    expect((await page.click({ text: 'Undo' })).message).toContain('hidden');
  });

  test('ignores invisible characters and look-alikes, and combines its keys', async ({ visit, site }) => {
    const page =
      await visit(`<button id="wifi">Don’t&nbsp;use Wi‑Fi&#8203;</button><h1>Send</h1><button id="send">Send</button>
      <button id="icon" aria-label="Close"><svg width="9" height="9"></svg></button><a id="test" href="#" data-testid="more">…</a>
      <table><tr><td>Ann</td><td><button id="ann">Edit</button></td></tr><tr><td>Anna</td><td><button id="anna">Edit</button></td></tr></table>`);
    const selectors = [
      { text: "Don't use Wi-Fi" },
      { role: 'button', text: 'Send' },
      { ariaLabel: 'Close' },
      { text: 'Close' },
      { testId: 'more' },
      { text: 'Edit', within: { role: 'row', text: 'Ann' } },
      { tag: 'button', within: { text: 'Anna', ancestor: { tag: 'tr' } } },
    ];
    for (const selector of selectors) await page.call('web-click', { selector });
    expect(site.reports).toEqual(['wifi', 'send', 'icon', 'icon', 'test', 'ann', 'anna']);
  });
});

describe('a click', () => {
  const OVERLAY = '<div id="overlay" class="veil" style="position:fixed;inset:0;background:#0008">Please wait</div>';

  test('on a covered button names the overlay, and none is sent', async ({ visit, site }) => {
    const page = await visit(`<button id="buy">Buy</button>${OVERLAY}`);
    const refusal = await page.click(refsOf(page.summary, 'Buy')[0]);
    expect(refusal).toMatchObject({
      ...UNTOUCHED,
      error: 'target_obscured',
      cover: { element: 'div#overlay.veil', text: 'Please wait' },
    });
    expect(refusal.message).toContain('div#overlay');
    expect(site.reports).toEqual([]);
  });

  pageTest('is refused when the cover comes only with the pointer, or lies over its frame', async ({ visit, site }) => {
    const hovering = await visit(
      `<button id="buy" onmouseenter="overlay.hidden = false">Buy</button>${OVERLAY.replace('<div', '<div hidden')}`,
    );
    const framed = await visit(
      `<iframe src="${crossSite(site.page('<button id="buy">Buy</button>'))}"></iframe>${OVERLAY}`,
    );
    for (const page of [hovering, framed])
      expect(await page.click({ text: 'Buy' })).toMatchObject({ ...UNTOUCHED, error: 'target_obscured' });
    expect(site.reports).toEqual([]);
  });

  test('never lands on a neighbour, on a page that swaps its buttons all the time', async ({ visit, site }) => {
    const page = await visit(`<button id="keep">Keep</button><button id="erase">Erase</button>
      <style>button { position: absolute; width: 90px; height: 40px }</style>
      <script>let n = 0; setInterval(() => { n++; keep.style.left = (n % 2) * 100 + 'px'; erase.style.left = 100 - (n % 2) * 100 + 'px'; }, 23)</script>`);
    let succeeded = 0;
    for (let tries = 0; tries < 12; tries++) succeeded += Number((await page.click({ text: 'Keep' })).ok);
    expect(site.reports).toEqual(Array(succeeded).fill('keep'));
  });

  test("on a card misses the card's own button, and finds a partly covered one's clear part", async ({
    visit,
    site,
  }) => {
    const page =
      await visit(`<div id="card" role="link" aria-label="Card" style="display:grid;place-items:center;width:300px;height:90px"><button id="erase">Erase</button></div>
      <div style="position:relative"><button id="wide" style="width:300px">Wide</button><i id="patch" style="position:absolute;inset:0;width:200px"></i></div>`);
    await page.click({ label: 'Card' });
    await page.click({ text: 'Wide' });
    expect(site.reports).toEqual(['card', 'wide']);
  });

  test('scrolls its element out from under a sticky header, also inside a pane', async ({ visit, site }) => {
    const page =
      await visit(`<header id="bar" style="position:fixed;inset:0 0 auto;height:100px;background:#fff;z-index:1"></header><div style="height:2000px"></div>
      <button id="far">Far</button><div style="height:100px;overflow:auto"><p style="height:900px"></p><button id="deep">Deep</button></div><div style="height:2000px"></div>`);
    await page.evaluate('far.scrollIntoView()');
    for (const text of ['Far', 'Deep']) await page.click({ text });
    expect(site.reports).toEqual(['far', 'deep']);
  });

  test('on something disabled is refused', async ({ visit, site }) => {
    const page = await visit(
      '<button disabled>A</button><fieldset disabled><button>B</button></fieldset><div role="button" aria-disabled="true">C</div>',
    );
    for (const text of ['A', 'B', 'C'])
      expect(await page.click({ text })).toMatchObject({ ...UNTOUCHED, error: 'target_disabled' });
    expect(site.reports).toEqual([]);
  });

  test('follows a button that its own press pushes away', async ({ visit, site }) => {
    const page = await visit(
      `<input autofocus onblur="note.hidden = false"><p id="note" hidden style="height:80px">Too short</p><p><button id="send">Send</button></p>`,
    );
    await page.call('web-input', { selector: { role: 'input' }, value: 'x' });
    expect(await page.click({ text: 'Send' })).toMatchObject({ ok: true });
    expect(site.reports).toEqual(['send']);
  });

  test('is no success when the button is replaced under the press, and is one for a menu that opens on it', async ({
    visit,
    site,
  }) => {
    const page =
      await visit(`<p><button id="gone" onmousedown="this.outerHTML = '<button id=other>Other</button>'">Go</button></p>
      <button aria-haspopup="menu" onpointerdown="menu.hidden = false">Open</button><div id="menu" hidden style="position:fixed;inset:0">Menu</div>`);
    expect(await page.click({ text: 'Go' })).toMatchObject({
      ok: false,
      error: 'click_incomplete',
      dispatched: true,
      ambiguous: false,
    });
    expect(textsOf((await page.call('web-click', { selector: { text: 'Open' } })).summary)).toContain('Menu');
    expect(site.reports).toEqual([]);
  });

  test('twice is no success when the first brings a cover, which the second does not reach', async ({
    visit,
    site,
  }) => {
    const page = await visit(
      `<button id="open" onclick="overlay.hidden = false">Open</button>${OVERLAY.replace('<div', '<div hidden')}`,
    );
    expect(await page.click({ text: 'Open' }, { clickCount: 2 })).toMatchObject({
      error: 'click_incomplete',
      dispatched: true,
    });
    expect(site.reports).toEqual(['open']);
  });

  test("works on a page that has replaced the DOM's own functions, under a strict policy", async ({ visit, site }) => {
    const page =
      await visit(`<button id="go">Go</button><script>Element.prototype.getBoundingClientRect = JSON.stringify = Array.prototype.map = document.elementFromPoint = null; window.tiller = 1</script>
      <meta http-equiv="Content-Security-Policy" content="script-src 'none'">`);
    await page.click({ text: 'Go' });
    expect(site.reports).toEqual(['go']);
  });
});

describe('frames and shadow roots', () => {
  test('are observed and clicked: same origin, another site, sandboxed, nested and far down', async ({
    visit,
    site,
  }) => {
    const button = (name: string) => site.page(`<button id="${name}">${name}</button>`);
    const page =
      await visit(`<iframe src="${button('same')}"></iframe><iframe style="border:9px solid;padding:7px;transform:scale(.7)" src="${crossSite(button('cross'))}"></iframe>
      <iframe sandbox="allow-scripts" src="${button('sandboxed')}"></iframe>
      <iframe height="220" src="${crossSite(site.page(`<p>Outer</p><iframe src="${button('nested')}"></iframe>`))}"></iframe>
      <div style="height:3000px"></div><iframe src="${crossSite(button('far'))}"></iframe>`);
    const names = ['same', 'cross', 'sandboxed', 'nested'];
    const refs = names.map((name) => refsOf(page.summary, name)[0]);
    for (const selector of [...refs, { text: 'far' }, refs[1]]) await page.call('web-click', { selector });
    expect(site.reports).toEqual([...names, 'far', 'cross']);
  });

  test('a frame in which no script may run is used all the same', async ({ visit, site }) => {
    const page = await visit(
      `<iframe sandbox src="${site.page('<label><input type="checkbox"> Agree</label>')}"></iframe>`,
    );
    const { summary } = await page.call('web-click', { selector: { role: 'checkbox' } });
    expect(summary.nodes).toContainEqual(expect.objectContaining({ label: 'Agree', checked: true }));
  });

  test('open, closed, declarative and slotted shadow content is observed and clicked', async ({ visit, site }) => {
    const page = await visit(`<div id="a"></div><div id="b"></div><x-card><b>slotted</b></x-card>
      <div><template shadowrootmode="closed"><button onclick="report('in declared')">declared</button></template></div>
      <script>
        const inner = (name, content = name) => '<button onclick="report(\\'in ' + name + '\\')">' + content + '</button>';
        a.attachShadow({ mode: 'open' }).innerHTML = inner('open');
        b.attachShadow({ mode: 'closed' }).innerHTML = inner('closed');
        customElements.define('x-card', class extends HTMLElement {
          constructor() { super(); this.attachShadow({ mode: 'closed' }).innerHTML = inner('slotted', '<slot></slot>'); }
        });
      </script>`);
    const names = ['open', 'closed', 'slotted', 'declared'];
    expect(textsOf(page.summary)).toEqual(names);
    for (const text of names) await page.call('web-click', { selector: { role: 'button', text } });
    expect(site.reports.filter((what) => what.startsWith('in '))).toEqual(names.map((name) => `in ${name}`));
  });
});

describe('an action returns when its effects have settled', () => {
  test('after a slow request, and the one that this starts', async ({ visit, site }) => {
    site.route('/slow', (_, response) => setTimeout(() => response.end('result'), 300));
    const page = await visit(
      `<button onclick="out.textContent = 'loading'; fetch('/slow').then(() => fetch('/slow')).then((r) => r.text()).then((t) => out.textContent = t)">Load</button><p id="out">idle</p>`,
    );
    const { settled, summary } = await page.click({ text: 'Load' });
    expect(settled).toBe(true);
    expect(summary.changes).toMatchObject({ changed: [{ text: 'result', was: { text: 'idle' } }] });
  });

  test('after a request whose answer nobody reads', async ({ visit, site }) => {
    site.route('/ping', (_, response) => response.writeHead(200, { 'cache-control': 'no-store' }).end());
    const page = await visit(`<button onclick="fetch('/ping', { method: 'POST' })">Ping</button>`);
    expect(await page.click({ text: 'Ping' })).toMatchObject({ ok: true, settled: true });
  });

  pageTest('or says that they have not, when a request never ends', async ({ visit, site }) => {
    site.gate('/forever');
    const page = await visit(`<button onclick="fetch('/forever')">Hang</button><button>Next</button>`);
    expect(await page.click({ text: 'Hang' })).toMatchObject({
      ok: true,
      settled: false,
      warnings: [{ message: expect.stringContaining('/forever') }],
    });
    expect(await page.click({ text: 'Next' })).toMatchObject({ settled: true });
  });

  test('after a slow navigation, and after a drawer has slid in', async ({ visit, site }) => {
    const drawer = `<button onclick="drawer.style.left = 0">Menu</button><nav id="drawer" style="position:fixed;top:50px;left:-900px;transition:left .3s">Drawer</nav>`;
    site.route('/next', (_, response) =>
      setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end(drawer), 300),
    );
    const page = await visit('<form action="/next"><button>Send</button></form>');
    expect((await page.click({ text: 'Send' })).summary).toMatchObject({
      changes: { navigated: true },
      nodes: [{ text: 'Menu' }],
    });
    expect(textsOf((await page.call('web-click', { selector: { text: 'Menu' } })).summary)).toEqual(['Menu', 'Drawer']);
  });
});

test('an action waits for a backdrop to fade and its dialog to follow, also in a shadow root', async ({ visit }) => {
  const page = await visit(`<x-modal></x-modal><button onclick="show()">Launch</button><script>
    const root = document.querySelector('x-modal').attachShadow({ mode: 'open' });
    root.innerHTML = '<div style="position:fixed;inset:50% 0 0"></div><p hidden>Welcome</p>';
    const show = () => root.firstChild.animate({ opacity: [0, 1] }, 300).finished.then(() => root.lastChild.hidden = false);</script>`);
  expect(textsOf((await page.click({ text: 'Launch' })).summary)).toContain('Welcome');
});

describe('a dialog', () => {
  pageTest.for(["report(confirm('Sure?'))", "setTimeout(() => report(confirm('Sure?')), 0)"])(
    'is reported by the click, blocks no call, and can be accepted: %s',
    async (handler, { visit, site }) => {
      const page = await visit(`<button id="ask" onclick="${handler}">Ask</button>`);
      const dialog = { type: 'confirm', message: 'Sure?' };
      expect(await page.click({ text: 'Ask' })).toMatchObject({ ok: true, summary: { dialog } });
      expect(await page.call('web-observe')).toMatchObject({ summary: { dialog } });
      for (const command of ['web-logs', 'web-network', 'web-status']) await page.call(command);
      expect(await page.click({ text: 'Ask' })).toMatchObject({ ...UNTOUCHED, error: 'dialog_open' });
      expect((await page.call('web-dialog', { accept: true })).summary.dialog).toBeUndefined();
      expect(site.reports).toEqual(['ask', 'true']);
      expect(await page.attempt('web-dialog', { accept: true })).toMatchObject({
        ...UNTOUCHED,
        error: 'dialog_not_found',
      });
    },
  );

  pageTest('takes a value, may follow another, and may open while the page loads', async ({ visit, site }) => {
    const page = await visit("<script>report(prompt('Name?', 'nobody')); alert('Thanks')</script><p>Loaded</p>");
    expect(page.summary.dialog).toEqual({ type: 'prompt', message: 'Name?', defaultValue: 'nobody' });
    expect((await page.call('web-dialog', { accept: true, value: 'Ada' })).summary.dialog).toMatchObject({
      type: 'alert',
    });
    expect(textsOf((await page.call('web-dialog', { accept: false })).summary)).toEqual(['Loaded']);
    expect(site.reports).toEqual(['Ada']);
  });

  pageTest('stays open when there is no page to go to, since that refusal touches nothing', async ({ visit, site }) => {
    const page = await visit("<script>report(confirm('Sure?'))</script>");
    const refused = await page.attempt('web-navigate', { history: 'forward' });
    expect(refused).toMatchObject({ error: 'history_boundary', dispatched: false });
    await page.call('web-dialog', { accept: true });
    await expect.poll(() => site.reports).toEqual(['true']);
  });

  pageTest('that asks before leaving keeps the page or lets it go', async ({ visit, site }) => {
    const page = await visit(
      `<a href="${site.page('<p>Next</p>')}">Leave</a><script>onbeforeunload = (event) => event.preventDefault()</script>`,
    );
    for (const [accept, text] of [
      [false, 'Leave'],
      [true, 'Next'],
    ]) {
      expect((await page.click({ text: 'Leave' })).summary.dialog).toMatchObject({ type: 'beforeunload' });
      expect(textsOf((await page.call('web-dialog', { accept })).summary)).toEqual([text]);
    }
  });
});

for (const rows of [500, 5000])
  test(
    `a table of ${rows} rows gives bounded replies that say how to reach its last row`,
    releaseIf(rows > 500),
    async ({ visit, site }) => {
      const page = await visit(table(rows));
      const sizeOf = async (command: string, args: object) => {
        const envelope = await page.bridge.envelope(command, { ...page.target, ...args });
        expect(Buffer.byteLength(JSON.stringify(envelope))).toBeLessThanOrEqual(12_000);
        return envelope.value.summary;
      };
      const first = await sizeOf('web-observe', {});
      expect(first.omitted + first.nodes.length).toBe(rows * 5);
      expect(first.hint).toMatch(/find.*offset/);
      expect((await sizeOf('web-observe', { offset: first.nextOffset })).nodes[0].nodeRef).not.toBe(
        first.nodes[0].nodeRef,
      );
      expect(textsOf(await sizeOf('web-observe', { offset: rows * 5 - 5 }))).toEqual([
        `Item ${rows}`,
        `SKU-${rows * 7}`,
        `${(rows * 37) % 1000} units`,
        'idle',
        'Select',
      ]);

      const found = await sizeOf('web-observe', { find: `item ${rows}` });
      expect(found).toMatchObject({
        omitted: 0,
        nodes: [{ text: `Item ${rows}`, offscreen: true }, { text: 'Select' }],
      });
      const after = await sizeOf('web-click', { selector: { nodeRef: found.nodes[1].nodeRef } });
      expect(after.changes).toEqual({ changed: [expect.objectContaining({ text: 'picked', was: { text: 'idle' } })] });
      await sizeOf('web-click', { selector: { text: 'Select', within: { text: `Item ${rows / 2}` } } });
      expect(site.reports).toEqual([`row ${rows}`, `row ${rows / 2}`]);
    },
  );
