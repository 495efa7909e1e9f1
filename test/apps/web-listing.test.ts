import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, type TestContext } from 'vitest';
import { ROOT } from '../support/sandbox.ts';
import { type Node, type Page, sameTabTest as test } from '../support/web.ts';

const lineOf = ({ role, text, label }: Node) => `${role} ${text ?? label ?? ''}`.trim();
const listed = ({ summary }: Page) => summary.nodes.map(lineOf);
const withRole = ({ summary }: Page, wanted: string) => summary.nodes.filter(({ role }) => role === wanted);

async function clickEach(page: Page, nodes: Node[]): Promise<void> {
  for (const { nodeRef } of nodes) await page.call('web-click', { selector: { nodeRef } });
}

const ICON = 'display:inline-block;width:16px;height:16px;background:#000';
const FOR_READERS = 'position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)';

describe('an icon', () => {
  test('is listed once when it has a listener or a pointer cursor, and takes its click', async ({ visit, site }) => {
    const page = await visit(`<style>i, .icon { ${ICON} }</style>
      <i id="heard" class="fa fa-trash"></i> <i id="pointed" title="Archive" style="cursor:pointer"></i>
      <span id="wrapped" data-tooltip="Pin"><span class="icon" style="cursor:pointer"></span></span>
      <svg id="drawn" data-testid="CloseIcon" width="16" height="16"><rect width="16" height="16"/></svg>
      <span id="sign">×</span> <i class="fa fa-star"></i> <i id="edge" style="cursor:ew-resize"></i>
      <script>
        for (const it of [heard, sign, document.body]) it.addEventListener('click', () => {});
        for (const it of [drawn, edge]) it.addEventListener('pointerdown', () => {});
      </script>`);
    const icons = ['trash', 'Archive', 'Pin', 'close', '×'];
    expect(listed(page)).toEqual(icons.map((name) => `clickable ${name}`));
    await clickEach(page, page.summary.nodes);
    expect(site.reports).toEqual(['heard', 'pointed', 'wrapped', 'drawn', 'sign']);
  });

  test('is missed by a click that is meant for the row around it', async ({ visit, site }) => {
    const page = await visit(`<div id="row" onclick="" style="display:flex;justify-content:center;width:200px">
      <i id="remove" title="Remove" style="${ICON};cursor:pointer"></i></div>`);
    await page.call('web-click', { selector: { css: '#row' } });
    expect(site.reports).toEqual(['row']);
  });

  test('in a custom element is listed as the button that fills it, and both take a click', async ({ visit, site }) => {
    const page = await visit(`<x-button id="host" tabindex="0" aria-label="Refresh" style="display:inline-flex">
      <template shadowrootmode="open"><button aria-label="Refresh"><i style="${ICON}"></i></button></template></x-button>`);
    expect(listed(page)).toEqual(['button Refresh']);
    await clickEach(page, page.summary.nodes);
    await page.call('web-click', { selector: { tag: 'x-button' } });
    expect(site.reports).toEqual(['host', 'host']);
  });
});

describe('a field that the page hides', () => {
  test('shows its state, and is clicked through what is drawn for it', async ({ visit }) => {
    const hidings = ['display:none', FOR_READERS, 'opacity:0;width:0;height:0', 'position:absolute;left:-9999px'];
    const box = (style: string, n: number) =>
      `<p><label><input type="checkbox" style="${style}" ${n % 2 ? '' : 'checked'}><i style="${ICON}"></i> Box ${n}</label>`;
    const page = await visit(`${hidings.map(box).join('')}
      <p><input id="apart" type="checkbox" hidden><label for="apart">Box 4</label>
      <p><span style="display:inline-block;position:relative"><i style="${ICON}"></i>
        <input type="checkbox" aria-label="Box 5" style="position:absolute;inset:0;margin:0;opacity:0"></span>`);
    const states = () => withRole(page, 'checkbox').map(({ label, checked }) => `${label} ${checked}`);
    const named = (all: boolean[]) => all.map((checked, n) => `Box ${n} ${checked}`);
    expect(states()).toEqual(named([true, false, true, false, false, false]));
    expect(withRole(page, 'clickable')).toEqual([]);
    await clickEach(page, withRole(page, 'checkbox'));
    expect(states()).toEqual(named([false, true, false, true, true, true]));
  });

  test('is not listed when nothing is drawn for it', async ({ visit }) => {
    const hidings = [FOR_READERS, 'opacity:0;pointer-events:none', 'width:0;height:0;border:0;padding:0'];
    const page = await visit(`${hidings.map((style) => `<div><input type="date" style="${style}"></div>`).join('')}
      <div style="height:0;overflow:hidden"><input type="date"></div>
      <input type="date" aria-hidden="true" tabindex="-1" style="opacity:0">
      <input type="date" aria-label="Due">`);
    expect(listed(page)).toEqual(['input Due']);
  });

  test('is filled when it is listed', async ({ visit }) => {
    const page = await visit(`<label>Due <input type="date" style="${FOR_READERS}"></label>
      <div style="position:relative;width:120px">Pick a day
        <input type="date" style="position:absolute;inset:0;opacity:0"></div>`);
    for (const { nodeRef } of withRole(page, 'input'))
      await page.act({ action: 'inputText', selector: { nodeRef }, value: '2030-12-31' });
    const values = await page.evaluate('[...document.querySelectorAll("input")].map(({ value }) => value)');
    expect(values).toEqual(['2030-12-31', '2030-12-31']);
  });

  test('takes a choice under each kind of styled select', async ({ visit }) => {
    const list = (style: string) => `<select style="${style}"><option>Free<option>Pro</select>`;
    const page = await visit(`<style>div { position:relative; width:120px; height:24px }</style>
      <div>${list('position:absolute;inset:0;opacity:0')}<span>Free</span></div>
      <div>${list('width:100%')}<span style="position:absolute;inset:0;background:#fff">Free</span></div>
      <div>${list('display:none')}<span>Free</span></div>
      <div>${list(FOR_READERS)}<span>Free</span></div>`);
    for (const { nodeRef } of withRole(page, 'combobox'))
      await page.act({ action: 'select', selector: { nodeRef }, value: 'Pro' });
    const values = await page.evaluate('[...document.querySelectorAll("select")].map(({ value }) => value)');
    expect(values).toEqual(Array(4).fill('Pro'));
  });
});

test('a stretched link takes the clicks on its card, and no other cover does', async ({ visit, site }) => {
  const page = await visit(`<style>
      .card { position:relative; width:200px; height:140px } .card a::after { content:''; position:absolute; inset:0 }
    </style>
    <div class="card"><h3>Lamp</h3><a id="lamp" href="#lamp">Details</a>
      <button id="buy" style="position:relative;z-index:1">Buy</button><button>Buried</button></div>
    <div class="card"><h3>Desk</h3><a id="desk" href="#desk" aria-label="Open the desk"></a></div>
    <div class="card"><h3>Sold</h3><div style="position:absolute;inset:0" id="veil"></div></div>`);
  for (const text of ['Lamp', 'Details', 'Buy', 'Open the desk']) await page.call('web-click', { selector: { text } });
  for (const text of ['Buried', 'Sold'])
    expect(await page.click({ text })).toMatchObject({ error: 'target_obscured', dispatched: false });
  expect(site.reports).toEqual(['lamp', 'lamp', 'buy', 'desk']);
});

test('a list item that takes the focus is something to click', async ({ visit }) => {
  const page = await visit(`<ul role="menu"><li tabindex="0" aria-haspopup="true"><div>Open Recent</div></ul>
    <ul><li tabindex="0">notes.txt<li>Nothing else</ul>`);
  expect(listed(page)).toEqual(['menuitem Open Recent', 'listitem notes.txt', 'listitem Nothing else']);
  expect(withRole(page, 'listitem').map(({ clickable }) => clickable)).toEqual([true, undefined]);
});

test('a control that a class disables is listed and refused as disabled', async ({ visit }) => {
  const page = await visit(`<style>.disabled { pointer-events:none }</style>
    <div><a class="btn disabled" href="#">Fork</a></div><div class="disabled"><a href="#">Next</a></div>
    <div><a class="disabled:opacity-50" href="#">Back</a></div>`);
  expect(withRole(page, 'link').map(({ enabled }) => enabled)).toEqual([false, false, undefined]);
  expect(await page.click({ text: 'Fork' })).toMatchObject({ error: 'target_disabled' });
});

test('a label that is tied to nothing names the field after it, and takes no click for it', async ({ visit }) => {
  const page = await visit(`<p><label>Owner</label><input>
    <div><label>Theme</label><div><input type="hidden"><div role="combobox" tabindex="0">Dark</div></div></div>
    <div><label>Range</label><div><input><input></div></div>
    <div><label>Group</label><input id="tied"><label for="tied">Own</label></div>
    <div><label>Covered</label><div style="position:relative"><input><p style="position:absolute;inset:0;margin:0"></div></div>`);
  const fields = page.summary.nodes.filter(({ role }) => role === 'input' || role === 'combobox');
  expect(fields.map(({ label }) => label)).toEqual(['Owner', 'Theme', undefined, undefined, 'Own', 'Covered']);
  expect(await page.click({ label: 'Covered' })).toMatchObject({ error: 'target_obscured' });
});

describe('the shared case', () => {
  function shared(name: string, skip: TestContext['skip']): string {
    const file = join(ROOT, '../shared/cases/web', name);
    skip(!existsSync(file), `needs ../shared/cases/web/${name}`);
    return readFileSync(file, 'utf8');
  }

  test('icon.html has a header, its icon, a menu and a size', async ({ visit, skip }) => {
    const page = await visit(shared('icon.html', skip));
    expect(listed(page)).toEqual(['columnheader Price', 'clickable', 'menu Create', 'text 30 KiB']);
    await clickEach(page, [...withRole(page, 'columnheader'), ...withRole(page, 'menu')]);
    expect(await page.evaluate('document.title')).not.toBe('filter');
    await clickEach(page, withRole(page, 'clickable'));
    expect(await page.evaluate('document.title')).toBe('filter');
  });

  test('pre-and-table.html has its code and its headers', async ({ visit, skip }) => {
    const page = await visit(shared('pre-and-table.html', skip));
    const headers = ['Name', 'Debit', 'Credit'].map((name) => `columnheader ${name}`);
    expect(listed(page).slice(0, 4)).toEqual(['text if a:\n    b()\nc()', ...headers]);
  });
});
