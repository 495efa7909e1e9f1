import { describe, expect } from 'vitest';
import { crossSite } from '../support/site.ts';
import { type Page, pageTest as test } from '../support/web.ts';

const UNTOUCHED = { ok: false, dispatched: false };
const BOARD = { css: '#board' };

/** Notes each trusted event with its place on the canvas. */
const canvas = (style: string, types = 'click') => `
  <canvas id="board" width="400" height="300" style="position:absolute;${style}"></canvas>
  <script>
    var seen = [];
    for (const type of '${types}'.split(' '))
      board.addEventListener(type, (e) => e.isTrusted && seen.push([type, e.offsetX, e.offsetY].join(' ').trim()));
  </script>`;

const act = (page: Page, action: object) => page.bridge.attempt('act', { target: page.target, action });

describe('a point', () => {
  test('is of the viewport, or of the selected element', async ({ visit }) => {
    const page = await visit(canvas('left:100px;top:50px'));
    expect(await page.click(undefined, { x: 130, y: 90 })).toMatchObject({ ok: true, hit: 'canvas#board' });
    await page.call('web-click', { selector: BOARD, x: 399, y: 0 });
    expect(await page.evaluate('seen')).toEqual(['click 30 40', 'click 399 0']);
  });

  test('is scrolled into view, though the element is larger than its pane', async ({ visit }) => {
    const pane = `<div style="margin-top:2000px;position:relative;width:90px;height:90px;overflow:auto">${canvas('')}</div>`;
    const page = await visit(pane);
    await page.call('web-click', { selector: BOARD, x: 390, y: 290 });
    expect(await page.evaluate('seen')).toEqual(['click 390 290']);
  });

  test('names the control that it hit, in a frame of another site', async ({ visit, site }) => {
    const inner = site.page('<button id="go" style="position:absolute;left:20px;top:20px"><b>Go on</b></button>');
    const page = await visit(
      `<iframe src="${crossSite(inner)}" style="position:absolute;left:200px;top:100px"></iframe>`,
    );
    await page.call('web-wait', { targetText: 'Go on' });
    const element = { role: 'button', text: 'Go on' };
    expect(await page.click(undefined, { x: 240, y: 132 })).toMatchObject({ ok: true, element });
    expect(await page.click({ css: 'iframe' }, { x: 40, y: 32 })).toMatchObject({ ok: true, element });
    expect(site.reports).toEqual(['go', 'go']);
  });

  test('is refused outside, under a cover, on a disabled button and with half of it given', async ({ visit, site }) => {
    const page = await visit(`${canvas('left:0;top:0')}
      <p style="position:fixed;left:0;top:0;margin:0;width:50px;height:50px">Cookies</p>
      <button disabled style="position:fixed;left:500px;top:0;width:50px;height:50px">Pay</button>`);
    for (const [args, refusal] of [
      [
        { x: 5000, y: 10 },
        { error: 'invalid_argument', field: 'x' },
      ],
      [
        { x: 10, y: -1 },
        { error: 'invalid_argument', field: 'y' },
      ],
      [
        { selector: BOARD, x: 10, y: 300 },
        { error: 'invalid_argument', message: expect.stringContaining('400 by 300') },
      ],
      [
        { selector: BOARD, x: 10, y: 10 },
        { error: 'target_obscured', cover: { text: 'Cookies' } },
      ],
      [{ x: 520, y: 20 }, { error: 'target_disabled' }],
      [{ x: 10 }, { error: 'missing_argument', field: 'y' }],
      [{}, { error: 'missing_argument', field: 'selector' }],
    ])
      expect(await page.attempt('web-click', args)).toMatchObject({ ...UNTOUCHED, ...refusal });
    expect(site.reports).toEqual([]);
  });

  test('is not clicked through a cover that the coming pointer raises', async ({ visit, site }) => {
    const page = await visit(`${canvas('left:0;top:0')}<p id="ad" hidden style="position:fixed;inset:0">Ad</p>
      <script>board.onmousemove = () => { ad.hidden = false }</script>`);
    expect(await page.click(BOARD, { x: 60, y: 60 })).toMatchObject({ ...UNTOUCHED, error: 'target_obscured' });
    expect(site.reports).toEqual([]);
  });

  test('is released on the layer that a chart puts under the pressed pointer', async ({ visit, site }) => {
    const page =
      await visit(`${canvas('left:0;top:0')}<p id="layer" hidden style="position:fixed;inset:0" onmouseup="report('up')"></p>
      <script>board.onmousedown = () => { layer.hidden = false }</script>`);
    expect(await page.click(BOARD, { x: 60, y: 60 })).toMatchObject({ ok: true, warnings: [{ code: 'press_only' }] });
    expect(site.reports).toEqual(['up']);
  });

  test('is double-clicked on a canvas whose box captures the pointer', async ({ visit, site }) => {
    const page = await visit(`<div onpointerdown="this.setPointerCapture(event.pointerId)" ondblclick="report('twice')">
      ${canvas('left:0;top:0')}</div>`);
    await page.call('web-click', { x: 60, y: 60, clickCount: 2 });
    expect(site.reports).toContain('twice');
  });

  test("leaves a canvas its reference, and its map draggable, under a shape's cursor", async ({ visit }) => {
    const page =
      await visit(`<div id="map" tabindex="0" role="application" aria-label="Map" style="height:200px;width:300px">
      ${canvas('left:0;top:0')}</div><script>board.onmousemove = () => { board.style.cursor = 'pointer' }</script>`);
    const nodeRef = page.summary.nodes.at(-1)?.nodeRef;
    for (const x of [50, 60]) await page.call('web-click', { selector: { nodeRef }, x, y: 5 });
    expect(await page.evaluate('seen')).toEqual(['click 50 5', 'click 60 5']);
    expect(await page.attempt('web-drag', { selector: { css: '#map' }, deltaX: 50 })).toMatchObject({ ok: true });
  });

  test('is hovered', async ({ visit }) => {
    const page = await visit(canvas('left:10px;top:10px', 'mousemove click'));
    await page.call('web-hover', { selector: BOARD, x: 7, y: 9 });
    expect(await page.evaluate('seen.at(-1)')).toBe('mousemove 7 9');
  });
});

describe('the wheel', () => {
  test('reaches a page that zooms with it, at its point and with its keys', async ({ visit, site }) => {
    const page = await visit(`${canvas('left:0;top:0')}<p style="height:3000px"></p><script>
      board.onwheel = (e) => { e.preventDefault(); report([e.isTrusted, e.offsetX, e.offsetY, e.deltaY, e.ctrlKey]) }</script>`);
    const reply = await page.call('web-scroll', {
      selector: BOARD,
      x: 30,
      y: 40,
      deltaY: -120,
      modifiers: ['Control'],
    });
    expect(reply.warnings).toBeUndefined();
    expect(await page.call('web-scroll', { deltaY: 100 })).toMatchObject({ scrolledY: 100 });
    expect(site.reports).toEqual(['true,30,40,-120,true']);
  });

  test('scrolls the pane that is named, and not one inside it', async ({ visit }) => {
    const page = await visit(`<div id="outer" style="height:200px;overflow:auto"><p>First</p>
      <div id="inner" style="height:120px;margin:0 60px;overflow:auto"><p style="height:900px">Inner</p></div><p style="height:900px"></p></div>`);
    expect(await page.call('web-scroll', { selector: { css: '#outer' }, deltaY: 300 })).toMatchObject({
      scrolledY: 300,
    });
    // By now the row is out of sight.
    await page.call('web-scroll', { selector: { text: 'First' }, deltaY: 100 });
    expect(await page.evaluate('[outer.scrollTop, inner.scrollTop]')).toEqual([400, 0]);
    expect(await page.call('web-scroll', { x: 30, y: 30, deltaX: 50 })).toMatchObject({
      warnings: [{ code: 'scroll_boundary' }],
    });
  });

  test('leaves the number in a focused field alone', async ({ visit }) => {
    const page = await visit(
      '<input id="f" type="number" value="5" autofocus onwheel=""><p style="height:3000px"></p>',
    );
    await page.call('web-scroll', { selector: { css: '#f' }, deltaY: 100 });
    expect(await page.evaluate('[f.value, scrollY]')).toEqual(['5', 100]);
  });
});

describe('a drag', () => {
  test('goes from a point to a point, in steps', async ({ visit }) => {
    const page = await visit(canvas('left:100px;top:50px', 'mousedown mousemove mouseup'));
    for (const args of [
      { selector: BOARD, x: 10, y: 20, to: BOARD, toX: 310, toY: 220 },
      { x: 110, y: 70, toX: 410, toY: 270 },
      { x: 110, y: 70, deltaX: 300, deltaY: 200 },
    ]) {
      await page.call('web-drag', args);
      const seen: string[] = await page.evaluate('seen.splice(0)');
      expect(seen.filter((event) => !event.startsWith('mousemove'))).toEqual(['mousedown 10 20', 'mouseup 310 220']);
      expect(seen.length).toBeGreaterThan(20);
    }
  });

  test('with nowhere to end is not begun', async ({ visit }) => {
    const page = await visit(canvas('left:0;top:0', 'mousedown'));
    for (const goal of [
      { toX: 9000, toY: 5 },
      { to: BOARD, toX: 5, toY: 900 },
    ])
      expect(await page.attempt('web-drag', { x: 5, y: 5, ...goal })).toMatchObject({
        ...UNTOUCHED,
        error: 'invalid_argument',
      });
    expect(await page.evaluate('seen')).toEqual([]);
  });
});

test('on an emulated phone, a tap and a drag are touches', async ({ bridge, site }) => {
  const page = await bridge.open(
    site.page(`<meta name="viewport" content="width=device-width"><button id="go" onpointerdown="report(event.pointerType)">Go</button>
      <button ontouchend="event.preventDefault(); report('own')">Own</button>${canvas('left:0;top:100px;touch-action:none', 'touchstart touchend pointerup')}`),
  );
  await act(page, { action: 'emulate', device: 'Pixel 7' });
  await page.call('web-click', { selector: { text: 'Go' } });
  await page.call('web-click', { selector: { text: 'Own' } });
  expect(site.reports).toEqual(['touch', 'go', 'own']);
  await page.call('web-drag', { selector: BOARD, x: 10, y: 10, deltaX: 100 });
  expect(await page.evaluate('seen')).toEqual(['touchstart', 'pointerup 110 10', 'touchend']);
});

describe('check and uncheck', () => {
  const TOGGLE = "this.ariaChecked = this.ariaChecked !== 'true'";

  test.for([
    '<label><input id="f" type="checkbox">Agree</label>',
    '<label><input id="f" type="checkbox" style="position:absolute;opacity:0;width:0;height:0"><span>Agree</span></label>',
    '<input id="f" type="checkbox" hidden><label for="f">Agree</label>',
    `<div id="f" role="switch" aria-checked="false" onclick="${TOGGLE}">Agree</div>`,
  ])('click only when they must: %s', async (body, { visit }) => {
    const page = await visit(body);
    for (const [action, dispatched] of [
      ['uncheck', false],
      ['check', true],
      ['check', false],
      ['uncheck', true],
    ]) {
      expect(await act(page, { action, selector: { text: 'Agree' } })).toMatchObject({ ok: true, dispatched });
      expect(await page.evaluate("f.checked ?? f.ariaChecked === 'true'")).toBe(action === 'check');
    }
  });

  test('clear a mixed box, which a click first checks', async ({ visit }) => {
    const page = await visit(`<div id="f" role="checkbox" aria-checked="mixed" onclick="${TOGGLE}">All</div>`);
    expect(await act(page, { action: 'uncheck', selector: { text: 'All' } })).toMatchObject({
      element: { checked: false },
    });
    expect(await page.evaluate('f.ariaChecked')).toBe('false');
  });

  test.for([
    '<label><input type="checkbox" onclick="return false">Locked</label>',
    `<label><input type="checkbox" onchange="fetch('/save').then(() => this.checked = false)">Locked</label>`,
    '<form onchange="this.innerHTML += \'\'"><label><input type="checkbox">Locked</label></form>',
  ])('fail when the page undoes them: %s', async (body, { visit }) => {
    const page = await visit(body);
    const nodeRef = page.summary.nodes.find(({ role }) => role === 'checkbox')?.nodeRef;
    expect(await act(page, { action: 'check', selector: { nodeRef } })).toMatchObject({
      error: 'input_mismatch',
      actual: false,
      dispatched: true,
      ambiguous: false,
    });
  });

  test('do not take the next row for a box that has left', async ({ visit }) => {
    const row = (name: string) =>
      `<li><input type="checkbox" onchange="this.parentNode.remove()"><span>${name}</span></li>`;
    const page = await visit(`<ul>${row('Milk')}${row('Eggs')}</ul>`);
    const nodeRef = page.summary.nodes.find(({ role }) => role === 'checkbox')?.nodeRef;
    expect(await act(page, { action: 'check', selector: { nodeRef } })).toMatchObject({
      ok: true,
      warnings: [{ code: 'input_unverified' }],
    });
  });

  test('refuse a button, and to uncheck a radio button', async ({ visit, site }) => {
    const page = await visit('<button>Delete</button><label><input type="radio" checked>Free</label>');
    for (const text of ['Delete', 'Free'])
      expect(await act(page, { action: 'uncheck', selector: { text } })).toMatchObject({
        ...UNTOUCHED,
        error: 'input_refused',
      });
    expect(site.reports).toEqual([]);
  });
});

test('an exported Script replays points, the wheel, checks and typing at the focus', async ({
  visit,
  bridge,
  site,
}) => {
  const page = await visit(`<label><input type="checkbox" onchange="report('checked')">Agree</label>
    <input aria-label="Note" oninput="report(this.value)">${canvas('left:0;top:100px')}<script>
    for (const type of ['mouseup', 'wheel']) board.addEventListener(type, (e) => report([type, e.offsetX, e.offsetY]))</script>`);
  const nodeRef = page.summary.nodes.at(-1)?.nodeRef;
  const intent = await page.intent();
  for (const action of [
    { action: 'tap', selector: { nodeRef }, x: 5, y: 6 },
    { action: 'drag', x: 10, y: 110, toX: 50, toY: 150 },
    { action: 'scrollBy', x: 20, y: 120, deltaY: 10 },
    { action: 'check', selector: { label: 'Agree' } },
    { action: 'pressKey', key: 'Tab' },
    { action: 'inputText', value: 'Hello' },
  ])
    await intent.act(action);
  const recorded = site.reports.splice(0);
  expect(recorded).toEqual(expect.arrayContaining(['mouseup,5,6', 'mouseup,50,50', 'wheel,20,20', 'checked', 'Hello']));
  const { source } = await intent.send('export');
  expect(await bridge.script(source)).toMatchObject({ status: 'completed' });
  expect(site.reports).toEqual(recorded);
});
