import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { bundled, CODE, expectReplaced, LONG_CODE } from '../support/editors.ts';
import { ROOT } from '../support/sandbox.ts';
import { crossSite } from '../support/site.ts';
import { pageTest as test } from '../support/web.ts';

const UNTOUCHED = { ok: false, dispatched: false };
const FIELD = { css: '#f' };

describe('with no selector', () => {
  test.for([
    '<input id="f" value="ad">',
    '<textarea id="f">ad</textarea>',
    '<input id="f" type="email" value="ad">',
    '<div id="f" contenteditable>ad</div>',
  ])('text is inserted at the caret of %s', async (field, { visit }) => {
    const page = await visit(field);
    for (const key of ['End', 'ArrowLeft']) await page.call('web-key', { selector: FIELD, key });
    expect(await page.call('web-input', { value: 'bc' })).toMatchObject({ element: { value: 'abcd' } });
    expect(await page.evaluate('f.value ?? f.textContent')).toBe('abcd');
  });

  test('nothing is typed unless a field has the focus', async ({ visit }) => {
    const page = await visit(
      '<button onkeydown="report(event.key)">Delete</button><div tabindex="-1"><p>Pane</p><input id="f"></div>',
    );
    const refusal = { ...UNTOUCHED, error: 'target_not_editable' };
    expect(await page.attempt('web-input', { value: 'a b' })).toMatchObject(refusal);
    await page.click({ text: 'Delete' });
    expect(await page.attempt('web-input', { value: 'a b', keystrokes: true })).toMatchObject(refusal);
    await page.click({ text: 'Pane' });
    expect(await page.attempt('web-input', { value: 'a b' })).toMatchObject(refusal);
    await page.click(FIELD);
    expect(await page.attempt('web-input', { value: '' })).toMatchObject({ ...UNTOUCHED, error: 'invalid_argument' });
  });

  test('text that the page refuses is a mismatch, though the field has it already', async ({ visit }) => {
    const page = await visit(
      '<div id="f" contenteditable onbeforeinput="return false">abc</div><script>f.addEventListener("beforeinput", (e) => e.preventDefault())</script>',
    );
    await page.click(FIELD);
    expect(await page.attempt('web-input', { value: 'abc' })).toMatchObject({ error: 'input_mismatch', actual: 'abc' });
  });

  test("a password in another site's frame stays masked", async ({ visit, site }) => {
    const inner = site.page('<input id="f" type="password" aria-label="Password" oninput="console.log(this.value)">');
    const page = await visit(`<iframe src="${crossSite(inner)}"></iframe>`);
    await page.call('web-wait', { selector: FIELD });
    await page.click(FIELD);
    const reply = await page.call('web-input', { value: 'tr0ub4dor&3' });
    const shown = JSON.stringify([reply, await page.call('web-logs')]);
    expect(shown).toContain('[redacted]');
    expect(shown).not.toContain('tr0ub4dor');
  });
});

describe('an editor', () => {
  const codeMirror = (extensions = '') =>
    bundled(
      ROOT,
      `import { autocompletion, closeBrackets } from '@codemirror/autocomplete';
      import { defaultKeymap } from '@codemirror/commands';
      import { javascript } from '@codemirror/lang-javascript';
      import { indentOnInput } from '@codemirror/language';
      import { EditorState } from '@codemirror/state';
      import { EditorView, keymap, lineNumbers } from '@codemirror/view';
      const helpers = [autocompletion(), closeBrackets(), indentOnInput(), javascript(), keymap.of(defaultKeymap), lineNumbers()];
      const view = new EditorView({ doc: 'old text', parent: app, extensions: [${extensions}] });
      window.text = () => view.state.doc.toString();`,
    );

  test.for(['helpers', ''])('CodeMirror 6 takes code exactly, with [%s]', async (extensions, { visit, site }) => {
    await expectReplaced(await visit(await codeMirror(extensions).on(site)), [CODE, LONG_CODE, '', '(']);
  });

  test('that changes a line which it does not draw is found out', async ({ visit, site }) => {
    const filter = "EditorView.clipboardInputFilter.of((text) => text.replace('line300 ', 'line300'))";
    const page = await visit(await codeMirror(`helpers, ${filter}`).on(site));
    expect(await page.attempt('web-input', { selector: { css: '.cm-editor' }, value: LONG_CODE })).toMatchObject({
      error: 'input_mismatch',
      message: expect.stringContaining('line 301'),
    });
  });

  test('keeps its text when the label of a field in its panel is selected', async ({ visit, site }) => {
    const page = await visit(await codeMirror().on(site));
    await page.evaluate(`app.firstChild.insertAdjacentHTML('beforeend', '<label>Go to line <input id="f"></label>')`);
    await page.call('web-input', { selector: { css: 'label' }, value: '7' });
    expect(await page.evaluate('[text(), f.value]')).toEqual(['old text', '7']);
  });

  test('keeps its text when a form that has other fields too is selected', async ({ visit, site }) => {
    const page = await visit(`<form><input aria-label="Title">${await codeMirror().on(site)}</form>`);
    expect(await page.attempt('web-input', { selector: { css: 'form' }, value: 'x' })).toMatchObject({
      ...UNTOUCHED,
      error: 'target_not_editable',
    });
  });

  test('that is read-only is refused', async ({ visit, site }) => {
    const page = await visit(await codeMirror('EditorState.readOnly.of(true)').on(site));
    expect(await page.attempt('web-input', { selector: { role: 'input' }, value: 'x' })).toMatchObject({
      ...UNTOUCHED,
      error: 'target_not_editable',
    });
  });

  test('of an unknown kind is typed into through its EditContext', async ({ visit }) => {
    const page =
      await visit(`<div><div id="f" role="textbox" tabindex="0" style="position:absolute;width:0;height:9px"></div><p id="shown">Empty</p></div>
      <script>f.editContext = new EditContext(); f.editContext.ontextupdate = () => { shown.textContent = f.editContext.text }</script>`);
    for (const value of ['first', 'second']) await page.call('web-input', { selector: { role: 'input' }, value });
    await page.call('web-input', { value: '!' });
    expect(await page.evaluate('shown.textContent')).toBe('second!');
  });
});

test.for([false, true])(
  'a terminal is typed into, with screenReaderMode %s',
  async (screenReaderMode, { visit, site }) => {
    const style = readFileSync(join(ROOT, 'node_modules/@xterm/xterm/css/xterm.css'), 'utf8');
    const source = `import { Terminal } from '@xterm/xterm';
    window.terminal = new Terminal({ screenReaderMode: ${screenReaderMode} });
    terminal.open(app);
    window.sent = '';
    terminal.onData((data) => { sent += data });`;
    const page = await visit(`<style>${style}</style>${await bundled(ROOT, source).on(site)}`);
    const reply = await page.call('web-input', {
      selector: { role: 'input' },
      value: 'echo "Héllo 日本 🙂" | wc -c\n',
    });
    expect(reply.warnings).toBeUndefined();
    await page.call('web-input', { value: 'ls\t' });
    expect(await page.evaluate('sent')).toBe('echo "Héllo 日本 🙂" | wc -c\rls\t');

    await page.evaluate('terminal.write("[sudo] password for ada: ")');
    await page.call('web-wait', { targetText: 'password for ada' });
    await page.call('web-input', { value: 'c0rrect-h0rse\n' });
    expect(await page.evaluate('sent')).toContain('[redacted]');
  },
);

test.for([
  ['', ''],
  ['with the mouse followed', '\x1b[?1000h'],
])('a terminal on a canvas tells a password from a command %s', async ([, modes], { visit, site }) => {
  const style = readFileSync(join(ROOT, 'node_modules/@xterm/xterm/css/xterm.css'), 'utf8');
  const source = `import { Terminal } from '@xterm/xterm';
    import { WebglAddon } from '@xterm/addon-webgl';
    window.terminal = new Terminal({ rows: 5, cols: 20 });
    terminal.open(app);
    terminal.loadAddon(new WebglAddon());
    window.sent = [];
    terminal.onData((data) => sent.push(data));`;
  const page = await visit(`<style>${style}</style>${await bundled(ROOT, source).on(site)}`);
  const show = (text: string) => page.evaluate(`new Promise((done) => terminal.write(${JSON.stringify(text)}, done))`);
  await show(`${modes}${'Password:\r\n'.repeat(9)}$ `);
  const command = await page.call('web-input', { selector: { role: 'input' }, value: 'su\n' });
  expect([command.secret, command.warnings[0].code]).toEqual([undefined, 'input_unverified']);

  await show('su\r\n[sudo] password for ada: ');
  expect(await page.call('web-input', { value: 'on-a-c4nvas\n' })).toMatchObject({ secret: true });
  expect(await page.call('web-key', { key: 'x' })).toMatchObject({ secret: true });
  expect(await page.evaluate('sent')).toEqual(['s', 'u', '\r', '[redacted]', '\r', 'x']);
  expect(await page.evaluate('terminal.hasSelection()')).toBe(false);
});

test('a plain field that draws dots takes a password', async ({ visit }) => {
  const page = await visit('<input id="f" style="-webkit-text-security:disc">');
  expect(await page.call('web-input', { selector: FIELD, value: 'd0tted-only' })).toMatchObject({ secret: true });
});

test('small fields for whole PINs are no boxes of one code', async ({ visit }) => {
  const page = await visit(['Old', 'New', 'Same'].map((it) => `<input size="6" aria-label="${it} PIN">`).join(''));
  await page.call('web-input', { selector: { label: 'Old PIN' }, value: '471' });
  expect(await page.evaluate('[...document.querySelectorAll("input")].map((it) => it.value)')).toEqual(['471', '', '']);
});

describe('a slider', () => {
  const slider = (keys: string, next = 'now + by') => `
    <div id="f" role="slider" tabindex="0" aria-valuemin="0" aria-valuemax="5000" aria-valuenow="20" style="height:20px"></div>
    <script>f.onkeydown = (e) => {
      const [now, by] = [Number(f.ariaValueNow), (${keys})[e.key] ?? 0];
      f.ariaValueNow = Math.max(0, Math.min(5000, ${next}));
    }</script>`;

  test.for([
    [slider('{ ArrowUp: 1, ArrowDown: -1, PageUp: 100, PageDown: -100 }'), '4321'],
    [slider('{ ArrowRight: -0.1, ArrowLeft: 0.1 }'), '18.7'],
    [slider('{ ArrowUp: 2, ArrowDown: 0.5 }', 'now * (by || 1)'), '640'],
  ])('is moved to its value with its keys (%#)', async ([body = '', value], { visit }) => {
    const page = await visit(body);
    expect(await page.call('web-input', { selector: FIELD, value })).toMatchObject({ element: { value } });
    expect(await page.evaluate('Number(f.ariaValueNow)')).toBeCloseTo(Number(value));
  });

  test('says so when it has no such value', async ({ visit }) => {
    const page = await visit(slider('{ ArrowUp: 10, ArrowDown: -10 }'));
    for (const value of ['5001', 'high', ''])
      expect(await page.attempt('web-input', { selector: FIELD, value })).toMatchObject({
        ...UNTOUCHED,
        error: 'input_refused',
      });
    expect(await page.attempt('web-input', { selector: FIELD, value: '73' })).toMatchObject({
      error: 'input_mismatch',
      actual: '70',
    });
  });
});

test.for(['', 'this.nextElementSibling?.focus()'])(
  'a code is spread over its boxes, with oninput="%s"',
  async (oninput, { visit }) => {
    const box = `<input maxlength="1" size="1" value="0" oninput="${oninput}">`;
    const page = await visit(`<div id="f">${box.repeat(4)}</div><input aria-label="Name">`);
    const held = () => page.evaluate('[...document.querySelectorAll("input")].map((it) => it.value)');
    await page.call('web-input', { selector: { css: '#f > :first-child' }, value: '4711' });
    expect(await held()).toEqual(['4', '7', '1', '1', '']);
    await page.call('web-input', { selector: FIELD, value: '98' });
    expect(await held()).toEqual(['9', '8', '', '', '']);
    expect(await page.attempt('web-input', { selector: FIELD, value: '12345' })).toMatchObject({
      ...UNTOUCHED,
      error: 'input_refused',
    });
  },
);

test('the rest of a word that an autocomplete offers is no mismatch', async ({ visit }) => {
  const page = await visit(`<input id="f" oninput="this.value = 'Germany'; this.setSelectionRange(3, 7)">`);
  expect(await page.call('web-input', { selector: FIELD, value: 'ger' })).toMatchObject({
    element: { value: 'Germany' },
  });
  expect(await page.attempt('web-input', { selector: FIELD, value: 'fra' })).toMatchObject({ error: 'input_mismatch' });
});

test('all the boxes of a one-time code are masked, though only the first says what it is', async ({ visit }) => {
  const page = await visit(
    `<input id="f" maxlength="1" size="1" autocomplete="one-time-code">${'<input maxlength="1" size="1">'.repeat(3)}`,
  );
  const { summary } = await page.call('web-input', { selector: FIELD, value: 'WXYZ' });
  expect(summary.nodes.map(({ value }: { value: string }) => value)).toEqual(Array(4).fill('••••'));
});
