import { expect } from 'vitest';
import { type Page, sameTabTest as test } from '../support/web.ts';

const OPTIONS = `<li role="option" data-value="f">Free<li role="option">Team<br><small>For five people</small>
  <li role="option">Team Plus<li role="option" aria-disabled="true">Legacy<li role="option">Twin<li role="option">Twin`;

/** A combobox in a dialog that Escape closes. `choose` is what a click on `option` does. */
const dropDown = (choose = 'box.textContent = option.firstChild.data.trim(); show(false)', list = '') => `
  <dialog id="frame"><div id="box" role="combobox" aria-label="Plan" aria-controls="list" aria-expanded="false" tabindex="0">Free</div>
  <ul id="list" role="listbox" aria-label="Plan" hidden ${list}>${OPTIONS}</ul></dialog>
  <script>
    frame.showModal();
    const show = (is) => { list.hidden = !is; box.ariaExpanded = is; };
    box.onclick = () => show(list.hidden);
    list.onmousedown = (event) => event.preventDefault();
    list.onclick = ({ target }) => { const option = target.closest('li'); ${choose} };
    box.onkeydown = (event) => { if (event.key === 'Escape' && !list.hidden) { event.preventDefault(); show(false); } };
  </script>`;

const select = (page: Page, value: string | string[], selector: object = { label: 'Plan' }) =>
  page.attempt('web-select', { selector, value });

const STATE = '[box.textContent, box.ariaExpanded, frame.open]';

test('an option is chosen by its text, its first line or its value', async ({ visit }) => {
  const page = await visit(dropDown());
  for (const [value, shown] of Object.entries({ 'Team Plus': 'Team Plus', Team: 'Team', f: 'Free' })) {
    const reply = await select(page, value);
    expect(reply).toMatchObject({ ok: true, selected: [shown], element: { role: 'combobox' } });
    expect(reply.warnings).toBeUndefined();
    expect(await page.evaluate(STATE)).toEqual([shown, 'false', true]);
  }
  await page.click({ role: 'combobox' });
  expect(await select(page, 'Team', { role: 'combobox' })).toMatchObject({ ok: true });
  expect(await page.evaluate(STATE)).toEqual(['Team', 'false', true]);
});

test('an option that cannot be chosen leaves the list closed and as it was', async ({ visit }) => {
  const page = await visit(dropDown());
  const missing = await select(page, 'Gold');
  expect(missing).toMatchObject({ error: 'target_not_found', dispatched: true, ambiguous: false });
  expect(missing.candidates).toContainEqual({ role: 'option', text: 'Team Plus' });
  expect(await select(page, 'Legacy')).toMatchObject({ error: 'target_disabled' });
  expect(await select(page, 'Twin')).toMatchObject({ error: 'target_ambiguous' });
  expect(await select(page, ['Free', 'Team'])).toMatchObject({ error: 'input_refused' });
  expect(await page.evaluate(STATE)).toEqual(['Free', 'false', true]);
});

test('a choice that the page does not show is no plain success', async ({ visit }) => {
  const refused = await select(await visit(dropDown('box.textContent = "Team Plus"; show(false)')), 'Team');
  expect(refused).toMatchObject({ error: 'input_mismatch', actual: ['Team Plus'] });
  const unclear = await select(await visit(dropDown('box.textContent = "$5"; show(false)')), 'Team');
  expect(unclear).toMatchObject({ ok: true, warnings: [{ code: 'input_unverified' }] });
});

test('a list of several ends with just the options that were named', async ({ visit }) => {
  const toggle = 'option.ariaSelected = option.ariaSelected !== "true"; box.textContent = "Some"';
  const page = await visit(dropDown(toggle, 'aria-multiselectable="true"'));
  const marked = '[...list.querySelectorAll("[aria-selected=true]")].map((it) => it.firstChild.data.trim())';
  for (const names of [['Free', 'Team'], ['Team', 'Team Plus'], []]) {
    const reply = await select(page, names);
    expect(reply).toMatchObject({ ok: true, selected: names });
    expect(reply.warnings).toBeUndefined();
    expect(await page.evaluate(marked)).toEqual(names);
  }
  expect(await page.evaluate(STATE)).toEqual(['Some', 'false', true]);
});

test('options that leave the list as tokens are added to, and one that stays is reported', async ({ visit }) => {
  const page = await visit(`<div class="ui multiple dropdown"><span id="tokens"></span>
    <input role="combobox" aria-label="Plan" aria-controls="menu" onfocus="menu.hidden = false">
    <ul id="menu" role="listbox" hidden onmousedown="return false"
      onclick="event.target.hidden = true; tokens.innerHTML += '<a>' + event.target.textContent + '</a>'">${OPTIONS}</ul></div>`);
  expect(await select(page, ['Free'])).toMatchObject({ ok: true, selected: ['Free'] });
  expect(await select(page, ['Free', 'Team Plus'])).toMatchObject({ ok: true, selected: ['Free', 'Team Plus'] });
  expect(await select(page, ['Free'])).toMatchObject({ error: 'input_mismatch', actual: ['Free', 'Team Plus'] });
});

test('a list that a server fills is searched, and a search that fails is taken back', async ({ visit, site }) => {
  site.route('/cities', ({ url = '' }, response) =>
    response.end(url.includes('Oslo') ? '<li role="option">Oslo<li role="option">Oslo Airport' : ''),
  );
  const page = await visit(`<input id="box" role="combobox" aria-label="City" value="Bern">
    <ul role="listbox"><li role="option" id="stranger">Oslo</ul><ul id="list" role="listbox"></ul>
    <script>
      let timer;
      const search = async () => { list.innerHTML = await (await fetch('/cities?' + box.value)).text(); };
      box.oninput = () => { clearTimeout(timer); timer = setTimeout(search, 200); };
      list.onclick = ({ target }) => { box.value = target.textContent; list.innerHTML = ''; };
    </script>`);
  expect(await select(page, 'Atlantis', { label: 'City' })).toMatchObject({ error: 'target_not_found' });
  expect(await page.evaluate('box.value')).toBe('Bern');
  expect(await select(page, 'Oslo', { label: 'City' })).toMatchObject({ ok: true, selected: ['Oslo'] });
  expect(site.reports).toEqual(['box', 'box', 'list']);
});

test('a list that is always open is only clicked, and what has no list is not touched', async ({ visit, site }) => {
  const page = await visit(`<button id="go">Go</button>
    <ul id="list" role="listbox" aria-label="Plan" tabindex="0" onclick="event.target.ariaSelected = true">${OPTIONS}</ul>`);
  expect(await select(page, 'Go', { text: 'Go' })).toMatchObject({ error: 'target_not_selectable', dispatched: false });
  const reply = await select(page, 'Team Plus');
  expect(reply).toMatchObject({ ok: true, selected: ['Team Plus'] });
  expect(reply.warnings).toBeUndefined();
  expect(site.reports).toEqual(['list']);
});

test('a choice may load another page or raise a dialog', async ({ visit, site }) => {
  const next = site.page('<h1>Billing</h1>');
  const left = await select(await visit(dropDown(`location = '${next}'`)), 'Team');
  expect(left).toMatchObject({ ok: true, summary: { page: { url: next } } });
  const page = await visit(dropDown('confirm("Sure?")'));
  expect(await select(page, 'Team')).toMatchObject({ ok: true, summary: { dialog: { message: 'Sure?' } } });
  await page.call('web-dialog', { accept: false });
});
