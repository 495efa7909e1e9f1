import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { act, readPicture, stripes } from '../support/pictures.ts';
import { type Page, pageTest } from '../support/web.ts';

const test = pageTest.extend<{ baseline: string }>({
  baseline: async ({ shared }, use) => use(join(shared.box.home, 'baselines', `${crypto.randomUUID()}.png`)),
});

const CART = `<div id="cart" style="font:13px sans-serif;will-change:transform"><h1>Cart</h1>
  <p id="total">Total: 38.00 for the blue case</p><button style="background:#1976d2;border:0;border-radius:9px">Pay</button></div>`;

async function saved(page: Page, baseline: string, subject: object = {}) {
  expect(await act(page, { action: 'saveBaseline', outFile: baseline, ...subject })).toMatchObject({ ok: true });
  return (options: object = {}) => act(page, { action: 'expectScreenshot', baseline, ...subject, ...options });
}

test('a changed word, digit or shade fails, with where it is and its pictures', async ({ visit, baseline }) => {
  const page = await visit(CART);
  const compare = await saved(page, baseline, { selector: { css: '#cart' } });
  expect(await compare()).toMatchObject({ ok: true, matched: true, diffPixels: 0 });
  const changes = [
    `total.textContent = 'Total: 33.00 for the blue case'`,
    `total.textContent = 'Total: 38,00 for the blue case'`,
    `total.style.color = '#444'`,
    `document.querySelector('button').style.background = '#1565c0'`,
  ];
  for (const change of changes) {
    await page.evaluate(`window.before ??= cart.innerHTML; cart.innerHTML = before; ${change}`);
    expect(await compare(), change).toMatchObject({ error: 'screenshot_mismatch', dispatched: false });
  }
  const { regions, diffPixels, diff, actual } = await compare();
  const [{ left, right, top, bottom }] = regions;
  expect(right - left).toBeLessThan(60);
  expect(readPicture(diff).colourAt(left + 2, (top + bottom) >> 1)).toBe('ff0000');
  expect(readPicture(actual).colourAt(left + 2, (top + bottom) >> 1)).toBe('1565c0');
  expect(await compare({ maxDiffPixels: diffPixels })).toMatchObject({ ok: true });
  expect(await compare({ threshold: 0.1 })).toMatchObject({ ok: true });
});

test('edges that are only smoothed differently pass', async ({ visit, baseline }) => {
  const page = await visit(`<canvas id="art" width="400" height="100"></canvas><script>
    function draw(shift) { const pen = art.getContext('2d'); pen.reset(); pen.translate(shift, 0); pen.font = '14px sans-serif';
      pen.fillText('Total: 38.00 for the blue case', 10, 20); pen.arc(50, 60, 20, 0, 7); pen.stroke(); }
    draw(0)</script>`);
  const compare = await saved(page, baseline);
  const drawn = await page.evaluate('art.toDataURL()');
  expect(await page.evaluate('draw(0.3); art.toDataURL()')).not.toBe(drawn);
  expect(await compare()).toMatchObject({ ok: true });
});

test('a caret, animations and masked parts make no difference, and the page goes on', async ({ visit, baseline }) => {
  const page = await visit(`<style>@keyframes spin { to { rotate: 1turn } }</style><input autofocus>
    <p id="spinner" style="width:99px;animation:spin 1.3s linear infinite">Loading</p>
    <p style="width:99px;animation:spin 600s linear">Slow</p>
    <svg><circle r="9" cy="20"><animate attributeName="cx" to="99" dur="1s" repeatCount="indefinite"/></circle></svg>
    <p><time></time></p>${stripes(9)}<p><time></time></p>
    <script>setInterval(() => { for (const it of document.querySelectorAll('time')) it.textContent = '1'.repeat(1 + Math.random() * 9) + Math.random() }, 20)</script>`);
  const compare = await saved(page, baseline, { fullPage: true, mask: [{ css: 'time' }] });
  for (let run = 0; run < 3; run++) expect(await compare()).toMatchObject({ ok: true, diffPixels: 0 });
  expect(await page.evaluate('document.getAnimations().map((it) => it.playbackRate)')).toEqual([1, 1]);
  expect(await compare({ mask: undefined })).toMatchObject({ error: 'screenshot_mismatch' });
});

test('a missing, broken or smaller baseline fails, and is left as it is', async ({ visit, baseline }) => {
  const page = await visit(CART);
  const compare = (subject = {}) => act(page, { action: 'expectScreenshot', baseline, ...subject });
  expect(await compare()).toMatchObject({ ok: false, error: 'baseline_missing' });
  expect(existsSync(baseline)).toBe(false);
  await saved(page, baseline, { selector: { text: 'Pay' } });
  expect((await compare({ maxDiffPixels: 1e6 })).message).toContain('The picture is 1280x720, and the baseline');
  writeFileSync(baseline, 'no picture');
  expect((await compare()).message).toContain("can't be read as a PNG");
  expect(readFileSync(baseline, 'utf8')).toBe('no picture');
});

test('in a Script it is an assertion, in either language, with its pictures as evidence', async ({
  visit,
  baseline,
}) => {
  const page = await visit(CART);
  await saved(page, baseline);
  const call = `ctx.call("act", ${JSON.stringify({ action: { action: 'expectScreenshot', baseline } })})`;
  const run = (source: string, language: string) => page.bridge.script(source, { language, target: page.target });
  const passed = await run(`exports.main = async (ctx) => { await ${call} }`, 'javascript');
  expect(passed.rollingSummary.assertions).toMatchObject({ passed: 1, failed: 0 });
  await page.evaluate(`total.textContent = 'Free'`);
  const { operationId, rollingSummary } = await run(`def main(ctx):\n    ${call}`, 'python');
  expect(rollingSummary.assertions).toMatchObject({ passed: 0, failed: 1 });
  const request = { operation: 'export', namespace: 'script', operationId, outputDir: `${baseline}-evidence` };
  const report = readFileSync((await page.bridge.call('evidence', request)).reportPath, 'utf8');
  expect(report).toMatch(/The differences, in red<\/p><img/);
});

test("an Intent's export compares where the Intent saved, by stable selectors", async ({ visit, baseline }) => {
  const page = await visit(CART);
  const intent = await page.intent();
  const { nodeRef } = intent.last.summary.nodes.find(({ text }: { text?: string }) => text === 'Pay');
  await intent.act({ action: 'saveBaseline', outFile: baseline, mask: [{ nodeRef }] });
  await intent.act({ action: 'printPdf', outFile: `${baseline}.pdf` });
  const { script } = await intent.send('export');
  expect(script.source).not.toMatch(/saveBaseline|nodeRef/);
  const replay = await page.bridge.call('script', { operation: 'start', script, waitMs: 45_000 });
  expect(replay).toMatchObject({ status: 'completed', rollingSummary: { assertions: { passed: 1, failed: 0 } } });
});
