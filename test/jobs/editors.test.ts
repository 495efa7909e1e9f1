// @module-tag release
import { beforeAll, describe, expect } from 'vitest';
import { install } from '../../scripts/prepare.js';
import { bundled, CODE, expectReplaced, LONG_CODE } from '../support/editors.ts';
import { pageTest as test } from '../support/web.ts';
import { JOBS } from './folders.ts';

beforeAll(() => install(JOBS), 600_000);

const monaco = (options: string) => `import * as monaco from 'monaco-editor';
  const editor = monaco.editor.create(app, { value: 'old text', language: 'python', ${options} });
  window.text = () => editor.getValue();`;

const codeMirror = (inputStyle: string) => `import CodeMirror from 'codemirror5';
  import 'codemirror5/lib/codemirror.css';
  import 'codemirror5/addon/edit/closebrackets';
  import 'codemirror5/mode/javascript/javascript';
  const editor = CodeMirror(app, { value: 'old text', autoCloseBrackets: true, lineNumbers: true, inputStyle: '${inputStyle}' });
  window.text = () => editor.getValue();`;

const CODE_EDITORS = {
  Monaco: monaco(''),
  'Monaco with a textarea': monaco('editContext: false'),
  'CodeMirror 5': codeMirror('textarea'),
  'CodeMirror 5 as on a phone': codeMirror('contenteditable'),
  Ace: `import 'ace-builds/src-noconflict/ace';
    import 'ace-builds/src-noconflict/mode-javascript';
    const editor = ace.edit(app, { value: 'old text', mode: 'ace/mode/javascript', useWorker: false });
    window.text = () => editor.getValue();`,
};

const DOCUMENT_EDITORS = {
  Quill: `import Quill from 'quill';
    import 'quill/dist/quill.core.css';
    const editor = new Quill(app);
    editor.setText('old text');
    window.text = () => editor.getText().slice(0, -1);`,
  ProseMirror: `import { exampleSetup } from 'prosemirror-example-setup';
    import { schema } from 'prosemirror-schema-basic';
    import { EditorState } from 'prosemirror-state';
    import { EditorView } from 'prosemirror-view';
    import 'prosemirror-view/style/prosemirror.css';
    const doc = schema.node('doc', null, schema.node('paragraph', null, schema.text('old text')));
    const view = new EditorView(app, { state: EditorState.create({ doc, plugins: exampleSetup({ schema, menuBar: false }) }) });
    window.text = () => view.state.doc.textBetween(0, view.state.doc.content.size, '\\n', '\\n');`,
  Lexical: `import { registerRichText } from '@lexical/rich-text';
    import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from 'lexical';
    const editor = createEditor();
    app.contentEditable = true;
    editor.setRootElement(app);
    registerRichText(editor);
    editor.update(() => $getRoot().append($createParagraphNode().append($createTextNode('old text'))));
    window.text = () => editor.read(() => $getRoot().getChildren().map((it) => it.getTextContent()).join('\\n'));`,
  Slate: `import { createRoot } from 'react-dom/client';
    import { createEditor, Node } from 'slate';
    import { Editable, Slate, withReact } from 'slate-react';
    const editor = withReact(createEditor());
    createRoot(app).render(<Slate editor={editor} initialValue={[{ children: [{ text: 'old text' }] }]}><Editable placeholder="Write" /></Slate>);
    window.text = () => editor.children.map(Node.string).join('\\n');`,
};

test.for(Object.entries(CODE_EDITORS))('%s takes code exactly', async ([, source], { visit, site }) => {
  await expectReplaced(await visit(await bundled(JOBS, source).on(site)), [CODE, LONG_CODE, '', 'f(']);
});

test.for(Object.entries(DOCUMENT_EDITORS))('%s takes prose exactly', async ([, source], { visit, site }) => {
  const prose = '# Not a heading -- "nor curly"\n\n\n- two  spaces <b>\n  indented';
  await expectReplaced(await visit(await bundled(JOBS, source).on(site)), [prose, '', 'One line']);
});

test.for(Object.entries(CODE_EDITORS))('%s has a double-clicked word replaced', async ([, source], { visit, site }) => {
  const page = await visit(await bundled(JOBS, source).on(site));
  await page.call('web-input', { selector: { role: 'input' }, value: 'return\nsecond' });
  // The caret comes to stand in the very middle of a word of even length.
  await page.call('web-click', { selector: { text: 'return' }, clickCount: 2 });
  await page.call('web-input', { value: 'other' });
  expect(await page.evaluate('text()')).toBe('other\nsecond');
});

test('a Monaco that is read-only is not reported as typed into', async ({ visit, site }) => {
  const page = await visit(await bundled(JOBS, monaco('readOnly: true')).on(site));
  expect(await page.attempt('web-input', { selector: { css: '#app' }, value: 'x' })).toMatchObject({ ok: false });
  expect(await page.evaluate('text()')).toBe('old text');
});

test.for([
  ["mask: '(000) 000-0000'", '5551234567', '(555) 123-4567'],
  ["mask: '(000) 000-0000', lazy: false", '5551234567', '(555) 123-4567'],
  ["mask: '00/00/0000', lazy: false, overwrite: true", '12312030', '12/31/2030'],
  ["mask: Number, thousandsSeparator: ',', radix: '.'", '1234567.5', '1,234,567.5'],
])(
  'a field with the IMask { %s } is filled, and says what it dropped',
  async ([options, value, shown], { visit, site }) => {
    const source = `import IMask from 'imask'; f.value = '11'; window.mask = IMask(f, { ${options} });`;
    const page = await visit(`<input id="f">${await bundled(JOBS, source).on(site)}`);
    const selector = { css: '#f' };
    for (const keystrokes of [false, true]) {
      const { element, warnings = [] } = await page.call('web-input', { selector, value, keystrokes });
      expect([element.value, await page.evaluate('mask.value')]).toEqual([shown, shown]);
      expect(warnings).toMatchObject(value === shown ? [] : [{ code: 'input_reformatted' }]);
      expect(await page.attempt('web-input', { selector, value: '12x', keystrokes })).toMatchObject({
        error: 'input_mismatch',
      });
    }
  },
);

test("a mask that takes a number's prefix for one of its digits is found out", async ({ visit, site }) => {
  const source = `import IMask from 'imask'; IMask(f, { mask: '+1 000 000 0000', lazy: false });`;
  const page = await visit(`<input id="f" value="11">${await bundled(JOBS, source).on(site)}`);
  expect(
    await page.attempt('web-input', { selector: { css: '#f' }, value: '+1 555 123 4567', keystrokes: true }),
  ).toMatchObject({
    error: 'input_mismatch',
    actual: '+1 155 512 3456',
  });
});

describe('MUI', () => {
  const form = bundled(
    JOBS,
    `import { Autocomplete, Slider, Switch, TextField } from '@mui/material';
    import { DatePicker, LocalizationProvider, TimeField } from '@mui/x-date-pickers';
    import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
    import { createRoot } from 'react-dom/client';
    window.state = {};
    createRoot(app).render(<LocalizationProvider dateAdapter={AdapterDayjs}><div style={{ padding: 40 }}>
      <Slider data-testid="volume" aria-label="Volume" step={5} onChangeCommitted={(_, value) => { state.volume = value }} />
      <Slider aria-label="Size" step={null} defaultValue={0} marks={[0, 10, 40, 100].map((value) => ({ value }))} onChange={(_, value) => { state.size = value }} />
      <Switch slotProps={{ input: { 'aria-label': 'Public' } }} onChange={(_, value) => { state.public = value }} />
      <DatePicker label="Due" onChange={(date) => { state.due = date?.format('YYYY-MM-DD') ?? null }} />
      <TimeField label="At" onChange={(time) => { state.at = time?.format('HH:mm') }} />
      <Autocomplete options={['France', 'Germany']} onChange={(_, value) => { state.country = value }}
        renderInput={(params) => <TextField {...params} label="Country" />} />
    </div></LocalizationProvider>);`,
  );

  test('sliders, a switch and an autocomplete are set', async ({ visit, site }) => {
    const page = await visit(await form.on(site));
    await page.call('web-input', { selector: { label: 'Volume' }, value: '70' });
    await page.call('web-input', { selector: { testId: 'volume' }, value: '35' });
    expect(await page.attempt('web-input', { selector: { label: 'Volume' }, value: '33' })).toMatchObject({
      error: 'input_refused',
    });
    await page.call('web-input', { selector: { label: 'Size' }, value: '40' });
    await page.bridge.call('act', { target: page.target, action: { action: 'check', selector: { label: 'Public' } } });
    await page.call('web-input', { selector: { role: 'combobox' }, value: 'Ger' });
    await page.call('web-click', { selector: { role: 'option', text: 'Germany' } });
    expect(await page.evaluate('state')).toEqual({ volume: 35, size: 40, public: true, country: 'Germany' });
  });

  test('a date is typed whole, in part or as ISO, and cleared', async ({ visit, site }) => {
    const page = await visit(await form.on(site));
    for (const [selector, value, due] of [
      [{ css: '[role=group]:has([aria-label=Year])' }, '12/31/2030', '2030-12-31'],
      [{ label: 'Month' }, '2031-02-03', '2031-02-03'],
      [{ label: 'Day' }, '14', '2031-02-14'],
      [{ label: 'Month' }, '03152027', '2027-03-15'],
      [{ label: 'Year' }, '2028', '2028-03-15'],
      [{ text: 'Due' }, '', null],
    ]) {
      await page.call('web-input', { selector, value });
      expect(await page.evaluate('state.due')).toBe(due);
    }
    await page.click({ label: 'Hours' });
    await page.call('web-input', { value: '0815am' });
    expect(await page.evaluate('state.at')).toBe('08:15');
    await page.call('web-input', { selector: { label: 'Hours' }, value: '09:30 PM' });
    expect(await page.evaluate('state.at')).toBe('21:30');
    expect(await page.attempt('web-input', { selector: { label: 'Month' }, value: '13/45/2030' })).toMatchObject({
      error: 'input_mismatch',
    });
  });
});

test('Leaflet zooms with the wheel, and pans by just the distance of a drag', async ({ visit, site }) => {
  const source = `import L from 'leaflet';
    import 'leaflet/dist/leaflet.css';
    window.map = L.map(app, { zoomAnimation: false }).setView([0, 0], 5);`;
  const page = await visit(await bundled(JOBS, source).on(site));
  await page.call('web-drag', { selector: { css: '#app' }, x: 300, y: 100, deltaX: 200, deltaY: 50 });
  expect(await page.evaluate('map.latLngToContainerPoint([0, 0]).subtract(map.getSize().divideBy(2)).round()')).toEqual(
    { x: 200, y: 50 },
  );
  await page.call('web-scroll', { selector: { css: '#app' }, deltaY: -120 });
  await expect.poll(() => page.evaluate('map.getZoom()')).toBeGreaterThan(5);
});
