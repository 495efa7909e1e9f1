import { expect } from 'vitest';
import { AppTools } from '../support/app-tools.ts';
import { act, readPicture, stripeColour, stripes } from '../support/pictures.ts';
import { RELEASE } from '../support/release.ts';
import { crossSite } from '../support/site.ts';
import { type Page, pageTest as test } from '../support/web.ts';

const FLAT = '<style>html,body{margin:0;height:100%}</style>';

async function shoot(page: Page, args: object = { fullPage: true }) {
  const { path, note } = await page.call('web-screenshot', { ...args, timeoutMs: 30_000 });
  return { ...readPicture(path), note };
}

/** Looks at the first and the last row of each stripe, so that a seam or a shift of one pixel shows. */
function expectStripes({ colourAt }: ReturnType<typeof readPicture>, count: number, x: number, top = 0) {
  const seen = Array.from({ length: count }, (_, n) => [0, 99].map((y) => colourAt(x, top + n * 100 + y)));
  expect(seen).toEqual(seen.map((_, n) => [stripeColour(n), stripeColour(n)]));
}

test('a page taller than the browser can draw comes whole, and is left as it was', async ({ visit }) => {
  const page = await visit(`${FLAT}<input style="position:absolute;left:400px">${stripes(200)}`);
  await act(page, { action: 'emulate', viewport: { width: 600, height: 500 } });
  await page.evaluate(`document.querySelector('input').focus(); scrollTo(0, 777)`);
  const picture = await shoot(page);
  expect(picture).toMatchObject({ width: 600, height: 20_000, note: undefined });
  expectStripes(picture, 200, 10);
  const state = '[scrollY, innerWidth, innerHeight, document.activeElement.localName]';
  expect(await page.evaluate(state)).toEqual([777, 600, 500, 'input']);
  await act(page, { action: 'emulate', viewport: null });
});

test('a pane is unrolled between its header and footer, with what floats over it shown once', async ({ visit }) => {
  const page =
    await visit(`${FLAT}<div style="display:grid;height:100%;grid-template:50px minmax(0,1fr) 30px/200px 1fr">
    <header style="grid-column:span 2;background:#aa0000"></header><nav style="background:#00aa00">Menu</nav>
    <main style="overflow:auto;scroll-behavior:smooth;scroll-snap-type:y mandatory">
      <div style="position:sticky;top:0;height:40px;background:#ffff00;scroll-snap-align:start"></div>${stripes(20)}
      <style>main div{scroll-snap-align:start}</style></main>
    <footer style="grid-column:span 2;background:#0000aa"></footer></div>
    <button style="position:fixed;right:0;bottom:40px;width:50px;height:50px;border:0;background:#00ffff"></button>`);
  const state = `[document.querySelector('main').scrollTop, document.body.outerHTML, document.getAnimations().length]`;
  await page.evaluate(`document.querySelector('main').scrollTo({ top: 340, behavior: 'instant' })`);
  const before = await page.evaluate(state);
  const picture = await shoot(page);
  expect(picture).toMatchObject({ width: 1280, height: 2120, note: undefined });
  expectStripes(picture, 20, 500, 90);
  expectStripes(picture, 19, 1260, 90);
  const places = [
    [500, 10],
    [500, 60],
    [20, 1500],
    [500, 2110],
    [1260, 2050],
  ] as const;
  expect(places.map(([x, y]) => picture.colourAt(x, y))).toEqual(['aa0000', 'ffff00', '00aa00', '0000aa', '00ffff']);
  expect(await page.evaluate(state)).toEqual(before);
});

test('a list that draws only its visible rows, a reversed one and a frame come whole', async ({ visit, site }) => {
  const virtual =
    await visit(`${FLAT}<div id="list" style="height:100%;overflow:auto"><div id="rows" style="height:2000px;position:relative"></div></div>
    <script>(list.onscroll = () => { const first = Math.floor(list.scrollTop / 100);
      rows.innerHTML = Array.from({ length: Math.min(9, 20 - first) }, (_, n) => '<div style="position:absolute;width:100%;height:100px;top:' + (first + n) * 100 + 'px;background:#' + (0x204000 + (first + n) * 7).toString(16) + '"></div>').join('') })()</script>`);
  expectStripes(await shoot(virtual), 20, 10);
  const reversed = `<div style="height:100%;overflow:auto;display:flex;flex-direction:column-reverse"><div>${stripes(15)}</div></div>`;
  expectStripes(await shoot(await visit(FLAT + reversed)), 15, 10);
  const inner = crossSite(site.page(FLAT + stripes(15)));
  const framed = await visit(
    `${FLAT}<iframe src="${inner}" style="display:block;border:0;margin-top:0;width:100%;height:100%"></iframe>`,
  );
  expectStripes(await shoot(framed), 15, 10);
});

test('a wide page and a wide pane come whole', async ({ visit }) => {
  const wide = '<div style="width:3000px;height:900px;border-right:10px solid #aa0000;background:#00aa00"></div>';
  for (const body of [wide, `<div style="height:100%;overflow:auto">${wide}</div>`]) {
    const { width, height, colourAt } = await shoot(await visit(FLAT + body));
    expect([width, height, colourAt(2999, 899), colourAt(3000, 899)]).toEqual([3010, 900, '00aa00', 'aa0000']);
  }
});

test('a small pane is named, and comes whole by its selector, as does an element that it cuts off', async ({
  visit,
}) => {
  const page = await visit(
    `${FLAT}<div id="log" style="width:200px;height:150px;overflow:auto"><p>Log</p><div id="all">${stripes(5)}</div></div>`,
  );
  expect((await shoot(page)).note).toMatch(/hide \d+ px of height in "div#log"/);
  const pane = await shoot(page, { selector: { css: '#log' }, fullPage: true });
  expectStripes(pane, 5, 10, pane.height - 500);
  const element = await shoot(page, { selector: { css: '#all' } });
  expect(element).toMatchObject({ width: 200, height: 500 });
  expectStripes(element, 5, 10);
  expect(await page.evaluate('log.scrollTop')).toBe(0);
});

test('a page beyond the limit says what is missing', RELEASE, async ({ visit }) => {
  const page = await visit(`${FLAT}<div style="height:90000px"></div>`);
  await act(page, { action: 'emulate', viewport: { width: 200, height: 500 } });
  const { height, note } = await shoot(page);
  expect(note).toContain(`Of 200x90000 CSS px, all below y=${height} is missing`);
  await act(page, { action: 'emulate', viewport: null });
});

test("a model's picture is in CSS pixels and within its limits, and a file's in the device's", async ({ visit }) => {
  const page = await visit(`<meta name="viewport" content="width=device-width">${FLAT}${stripes(20)}`);
  await act(page, { action: 'emulate', device: 'iPhone 15' });
  const look = async (args: object) => (await page.bridge.call('look', { target: page.target, ...args })).screenshot;
  const screen = readPicture((await look({ screenshot: true })).path);
  expect(screen).toMatchObject({ width: 393, height: 852 });
  expectStripes(screen, 8, 10);
  expectStripes(readPicture((await look({ fullPage: true })).path), 20, 10);
  expect(await shoot(page)).toMatchObject({ width: 1179, height: 6000 });
  await page.evaluate(`document.body.style.height = '30000px'`);
  const long = await look({ fullPage: true });
  expect(long.note).toMatch(/scaled to 50%.*6 parts.*all below y=24000 is missing/);
  expect(await page.evaluate('[innerWidth, devicePixelRatio]')).toEqual([393, 3]);
  await act(page, { action: 'emulate', device: null });
});

test('a long page reaches a model as images of at most 2,000 px, with nothing between them', async ({ visit }) => {
  const page = await visit(FLAT + stripes(45));
  const target = `${page.target.sessionId}/${page.target.targetId}`;
  const { text, images } = await new AppTools(page.bridge.agent).attempt('look', { target, fullPage: true });
  expect(text).toMatch(/^screenshot 1280x4500 .*\n.*3 parts, 1500 px apart/);
  const parts = images.map(({ data }) => readPicture(Buffer.from(data, 'base64')));
  expect(parts).toMatchObject(Array(3).fill({ width: 1280, height: 1500 }));
  const colourAt = (x: number, y: number) => parts[Math.floor(y / 1500)]?.colourAt(x, y % 1500) ?? '';
  expectStripes({ width: 1280, height: 4500, colourAt }, 45, 10);
});
