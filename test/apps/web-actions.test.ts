import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { crossSite } from '../support/site.ts';
import { Page, pageTest, sameTabTest as test, textsOf } from '../support/web.ts';

const UNTOUCHED = { ok: false, dispatched: false };
const FIELD = { css: '#f' };

describe('an observation', () => {
  test('gives each thing once, with its state, and leaves out what is hidden, empty or default', async ({ visit }) => {
    const { summary } =
      await visit(`<h1>Account</h1><p><b>2</b> items <a href="/more">more</a></p><img alt="Logo" width="9" height="9">
      <input placeholder="Name" value="Ada"><input type="password" aria-label="Password" value="hunter2"><input type="checkbox" id="c" checked><label for="c">Keep</label>
      <select aria-label="Size"><option>S<option selected>M</select><button disabled>Save</button><i class="icon" style="display:inline-block;width:9px;height:9px;cursor:pointer"></i>
      <p hidden>a</p><p style="visibility:hidden">b</p><p style="opacity:0">c</p><details><summary>More</summary>d</details><div style="height:0;overflow:hidden"><p>e</p></div>`);
    expect(summary.nodes.map(({ nodeRef: _, bounds: __, ...node }) => node)).toEqual([
      { role: 'heading', text: 'Account' },
      { role: 'text', text: '2 items more' },
      { role: 'link', text: 'more', href: '/more' },
      { role: 'image', label: 'Logo' },
      { role: 'input', label: 'Name', value: 'Ada', editable: true },
      { role: 'input', label: 'Password', value: '••••', editable: true },
      { role: 'checkbox', label: 'Keep', checked: true },
      { role: 'text', text: 'Keep' },
      { role: 'combobox', label: 'Size', value: 'M', options: ['S', 'M'] },
      { role: 'button', text: 'Save', enabled: false },
      { role: 'clickable' },
      { role: 'button', text: 'More', expanded: false },
    ]);
    expect(summary.nodes[0]?.bounds).toMatchObject({ left: 8, right: 1272 });
  });

  test('says what appeared, changed and went, off screen too, and not what was merely rebuilt', async ({ visit }) => {
    const page = await visit(
      `<div id="same"><p>Same</p></div><p id="old">Old</p><input type="checkbox" aria-label="Box" onclick="same.innerHTML = same.innerHTML; old.remove(); end.innerHTML = '<p>New</p>'"><div style="height:3000px"></div><div id="end"></div>`,
    );
    expect((await page.click({ role: 'checkbox' })).summary.changes).toMatchObject({
      appeared: [{ text: 'New' }],
      changed: [{ label: 'Box', checked: true, was: { checked: false } }],
      gone: [{ text: 'Old' }],
    });
  });

  test('of a long list sees what happens to its far rows: their text, their state, a class above them, a popup', async ({
    visit,
  }) => {
    const rows = Array.from(
      { length: 300 },
      (_, n) =>
        `<li><input type="checkbox"><span>Row ${n}</span> <b class="tag" style="display:inline-block">new</b></li>`,
    );
    const page = await visit(`<style>.plain .tag { visibility: hidden }</style><ul id="list">${rows.join('')}</ul>`);
    const after = async (script: string) =>
      (await page.call('web-eval', { script: `const last = list.lastChild; ${script}; 0` })).changes;
    expect(await after('')).toEqual({});
    for (const y of [3000, 3100, 0, 99_999, 0]) expect(await after(`scrollTo(0, ${y})`)).toEqual({});
    await after('scrollTo(0, list.children[150].offsetTop)');
    expect(textsOf((await page.call('web-observe')).summary)[0]).toBe('Row 150');
    expect(await after('list.children[20].remove(); scrollTo(0, 0)')).toMatchObject({
      gone: [{ role: 'checkbox' }, { text: 'Row 20' }, { text: 'new' }],
    });
    expect(
      await after("last.children[1].firstChild.data = 'Last'; document.body.append(document.createElement('iframe'))"),
    ).toMatchObject({ changed: [{ text: 'Last' }] });
    expect(await after('last.firstChild.checked = true')).toMatchObject({ changed: [{ checked: true }] });
    expect(await after("list.className = 'plain'")).toMatchObject({ gone: { length: 8 }, unlisted: 291 });
    await after(`last.insertAdjacentHTML('beforeend', '<p style="position:fixed;top:0;right:0">Popup</p>')`);
    expect(textsOf((await page.call('web-observe')).summary)).toContain('Popup');
    expect(textsOf((await page.call('web-scroll', { selector: { text: 'Last' } })).summary)).toContain('Row 298');
  });

  test('of a crowded screen keeps the dialog that lies over it', async ({ visit }) => {
    const crowd = Array.from({ length: 900 }, (_, n) => `<button>${n}</button>`).join('');
    const { summary } = await visit(
      `${crowd}<dialog id="d"><button>Got it</button></dialog><script>d.showModal()</script>`,
    );
    expect(summary).toMatchObject({ truncated: true, nextOffset: expect.any(Number) });
    expect(textsOf(summary)).toContain('Got it');
  });

  test('pages through every node once, frames included', async ({ visit, site }) => {
    const lines = (name: string) => Array.from({ length: 200 }, (_, n) => `${name} ${n}`);
    const body = (name: string) =>
      lines(name)
        .map((line) => `<p>${line}</p>`)
        .join('');
    const page = await visit(`${body('top')}<iframe src="${crossSite(site.page(body('inner')))}"></iframe>`);
    const seen: string[] = [];
    for (let offset: number | undefined = 0; offset !== undefined; offset = page.summary.nextOffset) {
      seen.push(...textsOf((await page.call('web-observe', { offset })).summary));
    }
    expect(seen).toEqual([...lines('top'), ...lines('inner')]);
  });

  test('by web-dom has the text and the controls with their attributes', async ({ visit }) => {
    const page = await visit(
      '<p>Hello</p><form><input id="q" name="query" type="search"><button>Go</button></form><a href="#">Help</a>',
    );
    expect(await page.call('web-dom', { selector: 'form', maxControls: 1 })).toMatchObject({
      pageRef: { sessionId: page.target.sessionId, navigationId: expect.any(String) },
      dom: {
        bodyText: 'Go',
        controlCount: 2,
        controls: [{ tag: 'input', id: 'q', name: 'query', type: 'search', disabled: false }],
      },
      truncated: true,
      nextOffset: 1,
    });
  });
});

describe('typing', () => {
  const TEXT = `It's "日本語" 🙂 <b>&amp; $(id) \\n`;

  test.for([
    '<input id="f" value="old">',
    '<textarea id="f">old</textarea>',
    '<div id="f" contenteditable>old <b>text</b></div>',
  ])('replaces and clears the text of %s', async (field, { visit }) => {
    const page = await visit(field);
    const held = () => page.evaluate('f.value ?? f.textContent');
    for (const args of [{ value: TEXT }, { value: 'Key+é 1!', keystrokes: true }, { value: '' }, { value: '' }]) {
      await page.call('web-input', { selector: FIELD, ...args });
      expect(await held()).toBe(args.value);
    }
  });

  test('keeps blank lines in an editor', async ({ visit }) => {
    const page = await visit(
      '<div id="f" contenteditable style="white-space:pre-wrap">x</div><div id="g" contenteditable><p>x</p></div>',
    );
    for (const css of ['#f', '#g'])
      expect(await page.call('web-input', { selector: { css }, value: 'a\n\n\nb' })).toMatchObject({
        element: { value: 'a\n\n\nb' },
      });
  });

  test('sets a date, and goes to the field of a label', async ({ visit }) => {
    const page = await visit('<label>Due <input id="f" type="date" onchange="report(this.value)"></label>');
    expect(await page.call('web-input', { selector: { text: 'Due' }, value: '2030-12-31' })).toMatchObject({
      element: { value: '2030-12-31' },
    });
  });

  test.for([
    ['<input id="f" readonly>', 'x', 'target_not_editable'],
    ['<p id="f">Text</p>', 'x', 'target_not_editable'],
    ['<input id="f" disabled>', 'x', 'target_disabled'],
    ['<input id="f" maxlength="2">', 'abc', 'input_refused'],
    ['<input id="f">', 'two\nlines', 'input_refused'],
    ['<input id="f" type="number">', 'twelve', 'input_refused'],
    ['<input id="f" type="date">', '31.12.2030', 'input_refused'],
    ['<input id="f" onfocus="thief.focus()">', 'x', 'target_not_focusable'],
  ])('into %s is refused before anything is typed', async ([field, value, error], { visit, site }) => {
    const page = await visit(`<form oninput="report('typed')">${field}<input id="thief"></form>`);
    expect(await page.attempt('web-input', { selector: FIELD, value })).toMatchObject({ ...UNTOUCHED, error });
    expect(site.reports).toEqual([]);
  });

  test('is read back: a mask is a warning, and other text a failure', async ({ visit }) => {
    const page = await visit(
      `<input id="phone" oninput="value = value.replace(/(\\d{3})(\\d+)/, '($1) $2')"><input id="digits" oninput="value = value.replace(/\\D/g, '')">`,
    );
    expect(await page.attempt('web-input', { selector: { css: '#phone' }, value: '5551234' })).toMatchObject({
      ok: true,
      warnings: [{ code: 'input_reformatted' }],
    });
    expect(await page.attempt('web-input', { selector: { css: '#digits' }, value: '1.50' })).toMatchObject({
      error: 'input_mismatch',
      actual: '150',
      dispatched: true,
      ambiguous: false,
    });
  });

  test('a password appears in no reply', async ({ visit }) => {
    const page = await visit('<input id="f" type="password">');
    expect(JSON.stringify(await page.call('web-input', { selector: FIELD, value: 'hunter2' }))).not.toContain(
      'hunter2',
    );
    expect(await page.evaluate('f.value === "hunter2"')).toBe(true);
  });

  test('keys are real ones: they select, move the focus and send a form', async ({ visit, site }) => {
    const page = await visit(
      `<form onsubmit="report('sent ' + f.value + '|' + g.value); return false"><input id="f" value="old"><input id="g"><input type="submit" id="submit"></form>`,
    );
    await page.call('web-key', { selector: FIELD, key: process.platform === 'darwin' ? 'Meta+a' : 'ctrl+a' });
    for (const key of ['Shift+n', 'Tab', '+', 'Enter']) await page.call('web-key', { key });
    expect(site.reports).toContain('sent N|+');
    expect(await page.attempt('web-key', { key: 'Entre' })).toMatchObject({
      ...UNTOUCHED,
      field: 'key',
      message: expect.stringContaining('Enter'),
    });
  });
});

test('select takes an option by text or value, and refuses one that is missing or disabled', async ({
  visit,
  site,
}) => {
  const page = await visit(
    `<select id="f" onchange="report(value)"><option value="s">Small<option value="l">Large<option disabled>Huge</select><select id="many" multiple><option>a<option>b<option>c</select>`,
  );
  for (const value of ['Large', 's']) await page.call('web-select', { selector: FIELD, value });
  expect(await page.attempt('web-select', { selector: FIELD, value: 'Tiny' })).toMatchObject({
    ...UNTOUCHED,
    error: 'target_not_found',
    candidates: { length: 3 },
  });
  expect(await page.attempt('web-select', { selector: FIELD, value: 'Huge' })).toMatchObject({
    ...UNTOUCHED,
    error: 'target_disabled',
  });
  expect(site.reports).toEqual(['l', 's']);
  expect(await page.call('web-select', { selector: { css: '#many' }, value: ['a', 'c'] })).toMatchObject({
    selected: ['a', 'c'],
  });
});

pageTest(
  'the mouse hovers, double-clicks, right-clicks, holds keys, and reaches a checkbox through its label',
  async ({ visit, site }) => {
    const page =
      await visit(`<style>li button { display: none } li:hover button { display: inline }</style><li><span>Row</span> <button id="remove">Remove</button></li>
    <p ondblclick="report('double')" oncontextmenu="report('menu'); return false" onclick="event.shiftKey && report('shift')">Text</p>
    <label><input type="checkbox" style="position:absolute;width:0;height:0;margin:0" onchange="report('checked')"> Styled</label>`);
    expect((await page.call('web-hover', { selector: { text: 'Row' } })).summary.changes).toMatchObject({
      appeared: [{ text: 'Remove' }],
    });
    await page.call('web-click', { selector: { text: 'Remove' } });
    for (const args of [{ clickCount: 2 }, { button: 'right' }, { modifiers: ['Shift'] }])
      await page.call('web-click', { selector: { text: 'Text' }, ...args });
    await page.call('web-click', { selector: { role: 'checkbox' } });
    expect(site.reports.filter((what) => what !== 'nothing')).toEqual(['remove', 'double', 'menu', 'shift', 'checked']);
  },
);

test('controls that hide their input behind a drawing, or their name under their field, can be used', async ({
  visit,
  site,
}) => {
  const page =
    await visit(`<x-check>Agree</x-check><script>document.querySelector('x-check').attachShadow({ mode: 'open' }).innerHTML =
      '<label><input type="checkbox" style="position:absolute;opacity:0;pointer-events:none"><span><slot></slot></span></label>'</script>
    <span style="display:block;position:relative;width:20px;height:20px"><input type="range" aria-label="Volume" style="position:absolute;clip:rect(0 0 0 0);width:100%" onchange="report(value)"></span>
    <div style="position:relative"><span style="position:absolute">Choose…</span><input id="f" style="position:relative;background:none"></div>`);
  expect((await page.call('web-click', { selector: { text: 'Agree' } })).summary.changes).toMatchObject({
    changed: [{ role: 'checkbox', checked: true }],
  });
  await page.call('web-key', { selector: { label: 'Volume' }, key: 'ArrowRight' });
  await page.call('web-click', { selector: { text: 'Choose…' } });
  expect(site.reports.slice(-2)).toEqual(['51', 'f']);
});

test('a change of order, progress and a bad field are observed, and a password stays hidden when it is shown', async ({
  visit,
}) => {
  const page = await visit(
    `<p id="a">A</p><p>B</p><button onclick="this.before(a); f.type = 'text'">Move</button><progress value="3" max="10"></progress><input id="f" type="password" value="hunter2" required aria-invalid="true">`,
  );
  const { summary } = await page.click({ text: 'Move' });
  expect(summary.changes).toEqual({ reordered: true });
  expect(summary.nodes.slice(-2)).toMatchObject([
    { value: '3 of 10' },
    { value: '••••', required: true, invalid: true },
  ]);
});

test("drag works with the browser's drag and drop, and with plain mouse events", async ({ visit, site }) => {
  const page = await visit(`<p draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</p>
    <p style="margin-top:200px" ondragover="return false" ondrop="report('dropped ' + event.dataTransfer.getData('text')); return false">Bin</p>
    <input id="f" type="range" value="50" style="width:200px" onchange="report(value > 90 ? 'high' : value)">`);
  await page.call('web-drag', { selector: { text: 'Card' }, to: { text: 'Bin' } });
  await page.call('web-drag', { selector: FIELD, deltaX: 99 });
  expect(site.reports.slice(0, 2)).toEqual(['dropped card', 'high']);
  expect(await page.attempt('web-drag', { selector: { text: 'Card' }, to: { text: 'Nowhere' } })).toMatchObject({
    ...UNTOUCHED,
    error: 'target_not_found',
  });
});

test('files go up through a hidden input or the button that opens it, and come down', async ({
  visit,
  site,
  shared: { box },
}) => {
  site.route('/report.csv', (_, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename="../report.csv"' }).end('a,b'),
  );
  const page = await visit(
    `<input id="f" type="file" hidden onchange="files[0].text().then((text) => out.textContent = files[0].name + ' ' + text)"><button onclick="f.click()">Attach</button><p id="out"></p><a href="/report.csv">Export</a>`,
  );
  for (const [selector, name] of [
    [FIELD, 'one.txt'],
    [{ text: 'Attach' }, 'two é.txt'],
  ]) {
    box.write(`${name}`, 'content');
    await page.call('web-upload', { selector, files: [name] });
    await page.call('web-wait', { targetText: `${name} content` });
  }
  expect(await page.attempt('web-upload', { selector: FIELD, files: ['absent.txt'] })).toMatchObject({
    ...UNTOUCHED,
    field: 'files.0',
  });

  const kept = await page.call('web-download', { selector: { text: 'Export' } });
  expect(kept.path).toContain(box.config);
  expect(readFileSync(kept.path, 'utf8')).toBe('a,b');
  await page.call('web-download', { selector: { text: 'Export' }, outFile: 'saved.csv' });
  expect(box.read('saved.csv')).toBe('a,b');
  expect(await page.attempt('web-download', { selector: { text: 'Export' }, outFile: 'saved.csv' })).toMatchObject({
    ...UNTOUCHED,
    error: 'output_exists',
  });
});

test('scrolling moves the page or a pane, and says when nothing moved', async ({ visit }) => {
  const page = await visit(
    '<div style="height:100px;overflow:auto"><p id="f" style="height:900px">Pane</p></div><p style="margin-top:3000px">End</p>',
  );
  expect(await page.call('web-scroll', { deltaY: -50 })).toMatchObject({
    scrolledY: 0,
    warnings: [{ code: 'scroll_boundary' }],
  });
  expect(await page.call('web-scroll', { selector: FIELD, deltaY: 200 })).toMatchObject({
    scrolledY: 200,
    summary: { page: { viewport: { scrollY: 0 } } },
  });
  expect(textsOf((await page.call('web-scroll', { selector: { text: 'End' } })).summary)).toEqual(['End']);
});

test('a wait ends when its condition holds, and on timeout says what it waited for', async ({ visit, site }) => {
  const gate = site.gate('/data');
  const page = await visit(
    `<p id="spinner">Loading</p><button id="f" disabled>Go</button><script>function load() { fetch('/data').then(() => { spinner.remove(); f.disabled = false; location.hash = 'ready'; }) }</script>`,
  );
  expect(await page.attempt('web-wait', { selector: FIELD, state: 'enabled', timeoutMs: 50 })).toMatchObject({
    error: 'deadline_exceeded',
    matched: false,
    message: expect.stringContaining('enabled'),
  });
  const waits = [
    { targetText: 'Loading', state: 'gone' },
    { selector: FIELD, state: 'enabled' },
    { urlContains: '#ready' },
  ].map((condition) => page.call('web-wait', { ...condition, timeoutMs: 30_000 }));
  const loading = page.evaluate('load()');
  await gate.asked;
  gate.open();
  await loading;
  expect(await Promise.all(waits)).toMatchObject([{ matched: true }, { matched: true }, { matched: true }]);
});

pageTest(
  'navigation goes back, forward and round, and tells an error page from a dead server',
  async ({ visit, site }) => {
    const page = await visit('<p>First</p>');
    const go = async (args: object) => textsOf((await page.call('web-navigate', { ...args })).summary);
    expect(await go({ url: crossSite(site.page('<p>Second</p>')) })).toEqual(['Second']);
    expect([await go({ history: 'back' }), await go({ history: 'forward' }), await go({ history: 'reload' })]).toEqual([
      ['First'],
      ['Second'],
      ['Second'],
    ]);
    expect(await page.attempt('web-navigate', { history: 'forward' })).toMatchObject({
      ...UNTOUCHED,
      error: 'history_boundary',
    });
    expect(await page.call('web-navigate', { url: `${site.origin}/missing` })).toMatchObject({
      statusCode: 404,
      warnings: [{ code: 'http_error' }],
    });
    const empty = site.route('/empty', (_, response) => response.writeHead(204).end());
    expect((await page.attempt('web-navigate', { url: empty })).message).toContain('no content');
    const broken = site.route('/broken', (request) => request.socket.destroy());
    expect(await page.attempt('web-navigate', { url: broken })).toMatchObject({
      error: 'navigation_failed',
      dispatched: true,
      ambiguous: false,
    });
    expect(await page.attempt('web-navigate', { url: 'javascript:alert(1)' })).toMatchObject({
      ...UNTOUCHED,
      field: 'url',
    });
  },
);

pageTest(
  'a tab that a page opens is named, can be used behind the first, and may close itself',
  async ({ visit, site }) => {
    const page = await visit(
      `<a target="_blank" rel="opener" href="${site.page('<script>console.log("early")</script><button id="done" onclick="window.close()">Done</button>')}">Open</a>`,
    );
    const { openedTabs } = await page.click({ text: 'Open' });
    expect(openedTabs).toHaveLength(1);
    const popup = new Page(page.bridge, { ...page.target, targetId: openedTabs[0] }, page.summary);
    await popup.call('web-wait', { targetText: 'Done' });
    expect((await popup.call('web-logs')).items).toMatchObject([{ text: 'early' }]);
    await page.call('web-tabs', { operation: 'show' });
    expect(await popup.call('web-screenshot')).toMatchObject({ width: 1280 });
    expect(await popup.click({ text: 'Done' })).toMatchObject({ ok: true });
    await expect.poll(async () => (await popup.attempt('web-observe')).error).toBe('tab_not_found');
    expect(site.reports).toContain('done');
  },
);

test('evaluation takes an expression, statements, a function or a body, and survives a throw and an endless loop', async ({
  visit,
}) => {
  const page = await visit('<script>var own = 41</script>');
  const scripts = [
    'own + 1',
    'const n = own; n + 1',
    'const n = own; n + 1',
    'async () => own + 1',
    'await 0; return own + 1',
    'await Promise.resolve(42)',
  ];
  for (const script of scripts) expect(await page.evaluate(script)).toBe(42);
  expect(await page.evaluate('({ a: [1, null] })')).toEqual({ a: [1, null] });
  expect(await page.attempt('web-eval', { script: 'missing()' })).toMatchObject({
    error: 'evaluation_failed',
    dispatched: true,
    message: expect.stringContaining('missing is not defined'),
  });
  expect(await page.attempt('web-eval', { script: '(' })).toMatchObject({ ...UNTOUCHED, field: 'script' });
  expect(await page.attempt('web-eval', { script: 'for (;;);', timeoutMs: 1000 })).toMatchObject({
    ok: false,
    dispatched: true,
  });
  expect(await page.evaluate('own')).toBe(41);
});

test('a screenshot is a PNG of the window, the page or one element', async ({ visit, shared: { box } }) => {
  const page = await visit(
    '<style>body { margin: 0 }</style><div style="height:1950px"></div><div id="f" style="width:120px;height:50px;background:red">x</div>',
  );
  expect(await page.call('web-screenshot', { outFile: 'window.png' })).toMatchObject({
    path: box.path('window.png'),
    width: 1280,
    height: 720,
  });
  expect(readFileSync(box.path('window.png')).toString('latin1', 1, 4)).toBe('PNG');
  expect(await page.call('web-screenshot', { fullPage: true })).toMatchObject({ height: 2000 });
  expect(await page.call('web-screenshot', { selector: FIELD })).toMatchObject({ width: 120, height: 50 });
});

describe('captures', () => {
  pageTest(
    "have the console and uncaught errors, another site's frame included, and a cursor that misses nothing",
    async ({ visit, site }) => {
      const page = await visit(
        `<iframe src="${crossSite(site.page('<script>console.warn("framed")</script>'))}"></iframe><button onclick="console.log('%s items', 3, { a: 'b' }); missing()">Go</button>`,
      );
      const before = await page.call('web-logs');
      expect(before.items).toMatchObject([{ level: 'warn', text: 'framed' }]);
      const { actionId } = await page.click({ text: 'Go' });
      const first = await page.call('web-logs', { factCursor: before.watermarkCursor, limit: 1 });
      expect(first).toMatchObject({
        items: [{ text: '3 items {a: "b"}', actionId }],
        hasMore: true,
        coverage: { status: 'partial' },
      });
      expect(await page.call('web-logs', { factCursor: first.nextCursor })).toMatchObject({
        items: [{ source: 'exception', level: 'error', text: expect.stringContaining('missing is not defined') }],
        coverage: { status: 'complete', gap: false },
      });
      expect(await page.attempt('web-network', { factCursor: first.nextCursor })).toMatchObject({
        field: 'factCursor',
      });
    },
  );

  pageTest('say when a flood has pushed items out', async ({ visit }) => {
    const page = await visit('<p>Quiet</p>');
    const { watermarkCursor } = await page.call('web-logs');
    await page.evaluate('for (let n = 0; n < 5100; n++) console.log(n)');
    expect(await page.call('web-logs', { factCursor: watermarkCursor, grep: '5099' })).toMatchObject({
      gap: true,
      items: [{ text: '5099' }],
      coverage: { status: 'partial' },
    });
  });

  pageTest('have requests with their bodies, and hide credentials', async ({ visit, site }) => {
    site.route('/api', (_, response) =>
      response.writeHead(201, { 'content-type': 'application/json' }).end('{"id":7}'),
    );
    site.route('/moved', (_, response) => response.writeHead(307, { location: '/api' }).end());
    const page = await visit(
      `<button onclick="fetch('/moved', { method: 'POST', body: 'name=Ada', headers: { authorization: 'Bearer abc' } }).then((r) => r.json())">Go</button>`,
    );
    const { actionId } = await page.click({ text: 'Go' });
    expect((await page.call('web-network', { afterActionId: actionId, method: 'POST' })).items).toMatchObject([
      { statusCode: 307, requestHeaders: { authorization: '[redacted]' } },
      {
        url: `${site.origin}/api`,
        statusCode: 201,
        requestBody: 'name=Ada',
        responseBody: '{"id":7}',
      },
    ]);
    expect((await page.call('web-network', { statusCode: 201, bodyMaxBytes: 3 })).items).toMatchObject([
      { responseBody: '{"i', bodyTruncated: true },
    ]);
  });

  pageTest('have storage and cookies, which can be set and cleared, and the events of the tab', async ({ visit }) => {
    const page = await visit("<script>localStorage.theme = 'dark'; document.cookie = 'seen=1'</script>");
    await page.call('web-storage', { operation: 'set', area: 'session', key: 'step', value: '2' });
    await page.call('web-storage', { operation: 'set', area: 'cookie', key: 'user', value: 'ada' });
    await page.call('web-storage', { operation: 'remove', area: 'cookie', key: 'seen' });
    expect((await page.call('web-state')).items).toMatchObject([
      { area: 'cookie', key: 'user', value: 'ada' },
      { area: 'local', key: 'theme', value: 'dark' },
      { area: 'session', key: 'step', value: '2' },
    ]);
    await page.call('web-storage', { operation: 'clear' });
    expect((await page.call('web-state')).items).toEqual([]);
    expect((await page.call('web-events')).items).toMatchObject([
      { type: 'navigation', url: Object(page.summary.page).url },
    ]);
  });
});
