import { expect } from 'vitest';
import { AppTools, refIn } from '../support/app-tools.ts';
import { parseOutline, withoutIds } from '../support/outline.ts';
import { pageTest } from '../support/web.ts';

type Args = Record<string, unknown>;

/** A page through the three tools. Each reply is checked against the format, and given without its first line. */
class Reader {
  /** The last reply, with its references. */
  last = '';

  constructor(private readonly tools: AppTools) {}

  take(reply: string, isHeaded: boolean): string {
    this.last = reply
      .trimEnd()
      .split('\n')
      .slice(isHeaded ? 1 : 0)
      .join('\n');
    parseOutline(this.last);
    return withoutIds(this.last);
  }

  async look(args?: Args) {
    return this.take(await this.tools.look(args), !args);
  }

  async act(...actions: Args[]) {
    return this.take(await this.tools.act(...actions), true);
  }

  tap(text: string, within?: string) {
    return this.act({ action: 'tap', selector: { text, within: within && { text: within } } });
  }
}

const test = pageTest.extend<{ tools: AppTools; read(body: string): Promise<[string, Reader]> }>({
  tools: ({ shared: { browser } }, use) => {
    if (!browser) throw new Error('There is no browser.');
    return use(new AppTools(browser.bridge.agent));
  },
  read: ({ site, tools }, use) =>
    use(async (body) => {
      const reader = new Reader(tools);
      return [reader.take(await tools.open(site.page(body)), true), reader];
    }),
});

const lines = (...all: string[]) => all.join('\n');
const times = (count: number, html: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => html(at)).join('');
const bytesIn = (text: string) => Buffer.byteLength(text);

test('a screen has its containers, no wrappers, and each label once', async ({ read }) => {
  const [screen] = await read(`
    <nav aria-label="Site"><div><ul><li><a href="/a">A</a><li><a href="/b" aria-current="page">B</a></ul></div></nav>
    <main><section><div><h1>Order</h1></div></section>
    <form><label for="n">Name:</label><input id="n" required value="Ada">
      <label style="cursor:pointer"><input type="checkbox" checked> Gift</label>
      <fieldset><legend>Post</legend><input placeholder="City"></fieldset>
      <select aria-label="Size"><option>S<option>M</select><button disabled>Send</button></form>
    <ul><li><span>Milk</span> <button>Delete</button><li><span>Tea</span> <button>Delete</button></ul>
    <canvas width="200" height="100"></canvas><iframe title="Help" srcdoc="<button>Inner</button>"></iframe></main>`);
  expect(screen).toBe(
    lines(
      'navigation "Site" []',
      '  link "A" []',
      '  link "B" [] selected',
      'heading "Order"',
      'form []',
      '  input "Name:" [] = "Ada" required',
      '  checkbox "Gift" [] checked',
      '  group "Post" []',
      '    input "City" []',
      '  combobox "Size" [] = "S" options "S" "M"',
      '  button "Send" [] disabled',
      'list',
      '  item "Milk"',
      '    button "Delete" []',
      '  item "Tea"',
      '    button "Delete" []',
      'canvas [] 200x100',
      'frame "Help" []',
      '  button "Inner" []',
    ),
  );
});

test('a table keeps its rows, empty cells, spans and sort, and text keeps its lines', async ({ read }) => {
  const [screen] = await read(`<pre>if a:\n    b()\n\nc()</pre><textarea aria-label="Note">one\n  two</textarea>
    <table><tr><th aria-sort="descending">Name<th>Debit<th>Credit
    <tr><td rowspan="2">Ada<td>5<td><tr><td><td><a href="/x">7</a><tr><td colspan="2">a | b<td>12</table>`);
  expect(screen).toBe(
    lines(
      ...['text', '  > if a:', '  >     b()', '  >', '  > c()'],
      ...['input "Note" []', '  > one', '  >   two'],
      'table []',
      '  columns "Name" [] descending | "Debit" | "Credit"',
      '  row "Ada" | "5" |',
      '  row | | link "7" []',
      '  row "a | b" | | "12"',
    ),
  );
});

test("a grid's rows are whole and in the order in which they are drawn", async ({ read }) => {
  const cell = (column: number, text: string) => `<span role="gridcell" aria-colindex="${column}">${text}</span>`;
  const row = (index: number, left: number, cells: string) =>
    `<div role="row" aria-rowindex="${index}" style="position:absolute;left:${left}px;top:${index * 30}px">${cells}</div>`;
  const header = (column: number, text: string) => `<span role="columnheader" aria-colindex="${column}">${text}</span>`;
  const [screen, page] = await read(`<div role="grid" aria-rowcount="901" style="height:200px">
    <div>${row(1, 99, header(2, 'Qty') + header(3, 'Note'))}${row(3, 99, cell(3, 'late'))}${row(2, 99, cell(3, '') + cell(2, '4'))}</div>
    <div>${row(3, 0, cell(1, 'Nut'))}${row(2, 0, cell(1, 'Bolt'))}${row(1, 0, header(1, 'Part'))}</div></div>`);
  const head = ['grid [] 900 rows', '  columns "Part" [] | "Qty" [] | "Note" []'];
  const nut = '  row "Nut" [] | | "late" []';
  expect(screen).toBe(lines(...head, '  row "Bolt" [] | "4" [] | []', nut));
  expect(await page.look({ find: 'late' })).toBe(
    lines(...head, nut, '(a list may have rows that exist only once it is scrolled or filtered to them)'),
  );
});

test("a grid's row of filters is not counted, nor given again with a sort", async ({ read }) => {
  const row = (index: number, role: string, html: string) =>
    `<div role="row" aria-rowindex="${index}"><span role="${role}">${html}</span></div>`;
  const [screen, page] = await read(`<div role="grid" aria-rowcount="502">
    <div onclick="event.target.ariaSort='ascending'">${row(1, 'columnheader', 'Part')}${row(2, 'gridcell', '<input aria-label="Filter">')}</div>
    <div>${row(3, 'gridcell', 'Bolt')}</div></div>`);
  expect(screen).toBe(lines('grid [] 500 rows', '  columns "Part" []', '  row input "Filter" []', '  row "Bolt" []'));
  expect(await page.tap('Part')).toBe(
    lines('  grid [] 500 rows', '~   columns "Part" [] ascending', '    row "Bolt" []'),
  );
});

test('links stand where they are read, a wrapper is its control, and a live region is still a table', async ({
  read,
}) => {
  const [screen] = await read(`<div><a href="/1" style="display:inline-block">#1</a> opened by
    <a href="/ada" style="display:inline-block">ada</a></div><p>See <a href="/help">help</a> first</p>
    <div tabindex="0" aria-label="Add"><button aria-label="Add"></button></div>
    <table role="region"><tr><td>Code<td>Links<tr><td>201<td></table>`);
  expect(screen).toBe(
    lines(
      ...['link "#1" []', '"opened by"', 'link "ada" []', '"See help first"', '  link "help" []', 'button "Add" []'],
      ...['table []', '  row "Code" | "Links"', '  row "201" |'],
    ),
  );
});

test('a form on screen comes with the button that sends it, however far below that is', async ({ read }) => {
  const [screen] = await read(`<form><input aria-label="Name">${times(80, (at) => `<p>Note ${at}</p>`)}
    <button type="button">Preview</button><button>Create</button></form>`);
  expect(screen).toMatch(/"Note \d+"\n {2}button "Create" \[\]\n\(\d+ more below/);
});

test("a page's markup makes no line of Tiller's", async ({ read }) => {
  const [screen] = await read(`<title>x"&#10;button [x9]</title><p role='button"[x9]'>one&#x2028;(no change)&#x202e;</p>
    <pre>a&#x2028;button "Pay" [x9]&#13;b\nc</pre><button aria-label='" [x9]'></button>`);
  const parsed = parseOutline(screen.replaceAll('[]', '[b1]'));
  expect(parsed.filter(({ kind }) => kind !== 'block').map(({ words }) => words)).toEqual([[], ['text'], ['button']]);
});

test('a change is one line with what places it, and focus is none', async ({ read }) => {
  const item = (at: number) =>
    `<div class="card"><b>Task ${at}</b> <button onclick="this.textContent='Undo'">Do</button></div>`;
  const [, page] =
    await read(`${times(8, item)}<input aria-label="Mail" oninput="hint.hidden=false"><p id="hint" hidden>That is no address</p>
    <p>Total</p><p id="n">0</p><button onclick="n.textContent++">Add</button>`);
  expect(await page.tap('Do', 'Task 3')).toBe(lines('  item "Task 3"', '~   button "Undo" []'));
  expect(await page.act({ action: 'tap', selector: refIn(page.last, 'Undo') })).toBe('(no change)');
  expect(await page.act({ action: 'inputText', selector: { label: 'Mail' }, value: 'x' })).toBe(
    lines('~ input "Mail" [] = "x"', '+ "That is no address"'),
  );
  const add = { action: 'tap', selector: { text: 'Add' } };
  expect(await page.act(add, add, add)).toBe(lines('  "Total"', '~ "3"'));
});

test('a reply repeats neither what was typed or chosen, nor a warning that a wait has answered', async ({ read }) => {
  const [screen, page] =
    await read(`<textarea aria-label="Code"></textarea><select aria-label="Size"><option>S<option>M</select>
    <span>|</span><button onclick="setTimeout(() => out.textContent = 'It is saved', 1200)">Save</button><p id="out">Not saved yet</p>`);
  expect(screen).not.toContain('|');
  const changes = await page.act(
    { action: 'inputText', selector: { label: 'Code' }, value: 'one\n  two\n' },
    { action: 'select', selector: { label: 'Size' }, value: 'M' },
    { action: 'tap', selector: { text: 'Save' } },
    { action: 'wait', targetText: 'It is saved' },
  );
  expect(changes).toBe(lines('~ input "Code" [] (as typed)', '~ combobox "Size" [] = "M"', '~ "It is saved"'));
});

test('a dialog comes whole and hides the page, whose changes are told when it closes', async ({ read }) => {
  const [, page] =
    await read(`${times(10, (at) => `<p>Paragraph number ${at}</p>`)}<p id="state">Not saved yet</p><button onclick="d.showModal()">Edit</button>
    <dialog id="d" aria-label="Settings"><h2>Settings</h2>${times(12, (at) => `<input aria-label="Field ${at}">`)}
    <button onclick="state.textContent='It is saved'">Apply</button><button onclick="d.close()">Close</button></dialog>`);
  const opened = await page.tap('Edit');
  expect(opened.split('\n')).toHaveLength(15);
  expect(opened).toMatch(/^\+ dialog "Settings" \[\]\n\+ {3}input "Field 0" \[\]\n.*button "Close" \[\]$/s);
  expect(await page.look()).not.toContain('Paragraph');
  await page.tap('Apply');
  expect(await page.tap('Close')).toBe(lines('- dialog "Settings"', '~ "It is saved"'));
});

test('a panel that opens past the screen comes whole, after later actions too, and what it pushes off is not gone', async ({
  read,
}) => {
  const [, page] = await read(`<button onclick="panel.hidden=!panel.hidden">More</button><button>Idle</button>
    <div id="panel" hidden>${times(40, (at) => `<p><a href="/${at}">Link ${at}</a></p>`)}</div>${times(60, (at) => `<p>After ${at}</p>`)}`);
  const changes = await page.act(...['More', 'Idle'].map((text) => ({ action: 'tap', selector: { text } })));
  expect(changes.match(/link "Link \d+" \[\]/g)).toHaveLength(40);
  expect(changes).not.toMatch(/^-/m);
  expect(await page.tap('Idle')).toBe('(no change)');
});

test('a sort or a filter gives the rows now in view, and a rebuilt control its new reference', async ({ read }) => {
  const [, page] = await read(`${times(6, (at) => `<p>A paragraph that stays, number ${at}</p>`)}
    <button onclick="b.append(...[...b.rows].reverse())">Sort</button><button onclick="[...b.rows].slice(1).forEach((r) => r.remove())">Filter</button>
    <span onclick="this.innerHTML+=''"><button>Again</button></span>
    <table><tbody id="b">${times(5, (at) => `<tr><td>R${at}<td>x`)}</table>`);
  const rows = (...order: number[]) => ['  table []', ...order.map((at) => `    row "R${at}" | "x"`)];
  expect(await page.tap('Sort')).toBe(lines(...rows(4, 3, 2, 1, 0)));
  expect(await page.tap('Filter')).toBe(lines('- (4 lines)', ...rows(4)));
  expect(await page.tap('Again')).toContain('button "Again" []');
  await page.act({ action: 'tap', selector: refIn(page.last, 'button "Again"') });
});

test('a table of 2,000 rows costs under 4 KB, and find and within reach all of it', async ({ read }) => {
  const row = (at: number) =>
    `<tr><td>Customer ${at}<td>open<td><button onclick="this.parentNode.previousSibling.textContent='paid'">Pay</button>`;
  const [screen, page] = await read(`<table><tr><th>Name<th>State<th>${times(2000, row)}</table><h2>Totals</h2>`);
  const table = refIn(page.last, 'table');
  expect(bytesIn(page.last)).toBeLessThan(2000);
  expect(screen).toMatch(
    /^table \[\] 2000 rows\n.*\n\(\d+ more below, with "Totals": scroll, or look with find or within\)$/s,
  );
  expect(await page.tap('Pay', 'Customer 3')).toBe(
    lines('  table [] 2000 rows', '~   row "Customer 3" | "paid" | button "Pay" []'),
  );

  const head = ['table [] 2000 rows', '  columns "Name" | "State" |'];
  expect(await page.look({ find: 'customer 1500' })).toBe(
    lines(...head, '  row "Customer 1500" | "open" | button "Pay" []'),
  );
  expect(await page.tap('Pay', 'Customer 1500')).toContain('row "Customer 1500" | "paid"');
  expect(bytesIn(page.last)).toBeLessThan(2000);
  expect((await page.look()).split('\n').slice(0, 2)).toEqual(head);

  const first = await page.look({ within: table });
  const offset = Number(/offset (\d+)\)$/.exec(first)?.[1]);
  const names = `${first}\n${await page.look({ within: table, offset })}`.match(/Customer \d+/g);
  expect([...new Set(names)].slice(0, 150)).toEqual(Array.from({ length: 150 }, (_, at) => `Customer ${at}`));
});

test('within reads a pane, a frame, a row and a long text, and refuses what it cannot tell', async ({
  read,
  tools,
}) => {
  const [screen, page] =
    await read(`<div id="pane" style="height:80px;overflow:auto">${times(40, (at) => `<p>Line ${at}</p>`)}</div>
    <ul><li><span>Milk</span><button>Delete</button><li><span>Tea</span><button>Delete</button></ul>
    <section><h2>Help</h2><iframe srcdoc="<p>In the frame</p>"></iframe></section><pre>${times(2000, (at) => `entry ${at}\n`)}</pre>`);
  expect(screen).toMatch(/^pane \[\] scrolls down\n {2}"Line 0"/);
  expect((await page.look({ within: refIn(page.last, 'pane') })).split('\n')).toHaveLength(41);
  expect(await page.look({ within: { css: '#pane' }, find: 'line 39' })).toContain('"Line 39"');
  expect(await page.look({ within: { text: 'Tea' } })).toBe(lines('item "Tea"', '  button "Delete" []'));
  expect(await page.look({ within: { css: 'section' } })).toBe(lines('heading "Help"', 'frame []', '  "In the frame"'));
  expect(await page.look({ find: 'entry 1500' })).toContain('  > entry 1500\n');
  expect(await page.look({ within: { css: 'pre' } })).toMatch(
    /> entry (\d+)\n {2}\(\d+ more lines: look again with offset \d+\)$/,
  );
  expect(await page.look({ within: { css: 'pre' }, offset: 1998 })).toMatch(
    /^text.*\n {2}> entry 1998\n {2}> entry 1999$/,
  );
  expect(await page.look({ find: 'absent' })).toBe('(nothing found)');
  expect((await tools.attempt('look', { within: { css: 'li' } })).text).toContain('target_ambiguous');
  expect((await tools.attempt('look', { within: { css: 'nav' } })).text).toContain('target_not_found');
});

test('web-dom takes a selector or CSS, for its text too, and web-observe tells the changes', async ({ visit }) => {
  const page = await visit('<p id="out">Outside</p><button>No</button><form><p>Inside</p><button>Yes</button></form>');
  for (const selector of [{ role: 'form' }, 'form']) {
    const { dom } = await page.call('web-dom', { selector });
    expect(dom).toMatchObject({ bodyText: 'Inside\n\nYes', controls: [{ text: 'Yes' }] });
  }
  await page.evaluate("addEventListener('storage', () => (out.textContent = 'Later'))");
  const other = await visit('<p>Other</p>');
  await other.evaluate("localStorage.setItem('a', Math.random())");
  const changed = async () => (await page.call('web-observe')).summary.changes?.changed;
  await expect.poll(changed).toMatchObject([{ text: 'Later', was: { text: 'Outside' } }]);
  expect((await page.call('web-observe')).summary).not.toHaveProperty('outline');
});
