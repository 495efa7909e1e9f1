// Chooses how a field takes its text, and how that text is read back.

import { disabled, reobserve } from '../../../apps/model/refusals.ts';
import type { FieldReading, TypingMethod } from '../input-api.ts';
import type { PageResult } from '../page-api.ts';
import { copyAll, pasteInto, selectAll } from './clipboard.ts';
import { isConcealed } from './concealed.ts';
import { focusedElement, isInside } from './dom.ts';
import { type Editor, editorInputIn, editorOf } from './editors.ts';
import { contentOf, isControl, isDisabled, isEditingHost, isTextField, roleOf } from './facts.ts';
import { announce, field, refuse, takeFocus, takesPassword } from './fields.ts';
import { typedInto } from './fingerprint.ts';
import { held } from './hold.ts';
import { markSecret } from './passwords.ts';
import { type Segments, segmentsFor } from './segments.ts';
import { showsText } from './terminal.ts';

/** These are set through a picker, and take no typing. */
const PICKED_TYPES = /^(date|time|datetime-local|month|week|color|range)$/;

const FIELDS =
  'input:not([type=hidden], [aria-hidden=true]), textarea:not([aria-hidden=true]), [contenteditable], [role=slider]';

type Mode = 'replace' | 'insert';

interface Typing {
  method: TypingMethod;
  boxes?: HTMLElement[];
  read(): FieldReading;
}

let typing: Typing | undefined;

export function prepareTyping(value: string, mode: Mode): PageResult<'prepareTyping'> {
  const chosen = field();
  // A pane that has the focus doesn't stand for a field inside it.
  if (mode === 'insert' && !isControl(chosen) && !editorOf(chosen)) throw takesNoText(chosen, mode);
  const segments = segmentsFor(chosen, value);
  if (typeof segments === 'string') throw refuse('input_refused', `${segments} Nothing was typed.`);
  const element = segments?.boxes[0] ?? fieldIn(chosen);
  held().field = element;
  if (isDisabled(element)) throw disabled(held().summary);
  const editor = editorOf(element);
  if (element.ariaReadOnly === 'true' || (isTextField(element) && element.readOnly))
    throw refuse('target_not_editable', 'is read-only.');
  if (segments) typing = inSegments(segments, value);
  else if (editor?.holds === 'terminal') typing = inTerminal(editor, value);
  else if (editor) typing = inEditor(editor, value, mode);
  else if (isTextField(element)) typing = inTextField(element, value, mode);
  else if (isEditingHost(element)) typing = inEditingHost(element, value, mode);
  else if (roleOf(element) === 'slider') typing = onSlider(element, value);
  else throw takesNoText(element, mode);
  typedInto.add(element);
  const secret = (typing.boxes ?? [element]).some(takesPassword);
  // Often only the first box of a code says what it is.
  if (secret) typing.boxes?.forEach(markSecret);
  return { ...typing.method, secret };
}

/** Frameworks often put the id or the label on a wrapper. */
function fieldIn(element: Element): Element {
  if (isControl(element) || editorOf(element)) return element;
  const fields = [...element.querySelectorAll(FIELDS)].filter((it) => it.checkVisibility());
  const input = editorInputIn(element);
  const editor = input && editorOf(input);
  if (editor) return fields.every((it) => isInside(it, editor.root) || !isTextEntry(it)) ? editor.input : element;
  const [only, another] = fields;
  const isWrapper = only && !another && element !== document.body && roleOf(only) !== 'button';
  return isWrapper ? only : element;
}

const isTextEntry = (it: Element) => (isTextField(it) || isEditingHost(it)) && !isConcealed(it);

function takesNoText(element: Element, mode: Mode): Error {
  const other = mode === 'insert' ? 'Tap a field first, or give a selector.' : 'Select the field itself.';
  const advice = element.localName === 'select' ? 'Use select.' : other;
  return refuse('target_not_editable', `${mode === 'insert' ? 'has the focus, and ' : ''}takes no text. ${advice}`);
}

function inTextField(element: HTMLInputElement | HTMLTextAreaElement, value: string, mode: Mode): Typing {
  const isPicked = PICKED_TYPES.test(element.type);
  const inserts = mode === 'insert' && !isPicked;
  const { value: before, selectionStart: start, selectionEnd: end } = element;
  // An email or a number field doesn't say where its caret is.
  const expected = inserts && start !== null ? before.slice(0, start) + value + before.slice(end ?? start) : value;
  checkTakes(element, value, expected);
  takeFocus(element);
  if (!inserts) element.select();
  const readInserted = insertionReader(element, value);
  const read = (): FieldReading => {
    if (inserts && start === null) return readInserted();
    const { value: actual, selectionStart, selectionEnd } = element;
    // An autocomplete may offer the rest of a word as selected text.
    const isOffered = selectionStart === expected.length && selectionEnd === actual.length && expected !== '';
    if (isOffered && actual.toLowerCase().startsWith(expected.toLowerCase())) return { actual, expected: actual };
    const isRelay = element instanceof HTMLTextAreaElement && actual !== expected && !isSeen(element);
    return {
      actual,
      expected,
      doubt: isRelay ? 'the field is hidden, and passes its text on to the page.' : undefined,
    };
  };
  if (isPicked) return { method: { by: 'assigning', isRange: element.type === 'range' }, read };
  return { method: { by: 'typing', isEmpty: before === '' }, read };
}

const isSeen = (element: HTMLElement) =>
  !element.isConnected || (element.offsetWidth > 1 && getComputedStyle(element).opacity !== '0');

function checkTakes(element: HTMLInputElement | HTMLTextAreaElement, value: string, whole: string): void {
  if (element.maxLength >= 0 && whole.length > element.maxLength) {
    throw refuse('input_refused', `takes at most ${element.maxLength} characters. Nothing was typed.`);
  }
  if (!(element instanceof HTMLInputElement)) return;
  if (/[\r\n]/.test(value))
    throw refuse('input_refused', 'holds one line. Type it without the line break, then press Enter.');
  if (PICKED_TYPES.test(element.type) || element.type === 'number') {
    const trial = document.createElement('input');
    for (const name of ['type', 'min', 'max', 'step']) trial.setAttribute(name, element.getAttribute(name) ?? '');
    trial.value = value;
    if (trial.value === value.toLowerCase() || trial.value === value) return;
    const advice =
      element.type === 'range' ? `The nearest is ${trial.value}.` : 'Write it like 12.5, 2030-12-31, 23:59 or #ff8800.';
    throw refuse('input_refused', `is of type ${element.type}, and can't hold that value. ${advice}`);
  }
}

function inEditingHost(element: HTMLElement, value: string, mode: Mode): Typing {
  takeFocus(element);
  if (mode === 'replace') getSelection()?.selectAllChildren(element);
  const read = () => ({ actual: contentOf(element), expected: value });
  const method = { by: 'typing', isEmpty: contentOf(element) === '' } as const;
  return { method, read: mode === 'insert' ? insertionReader(element, value) : read };
}

function inEditor(editor: Editor, value: string, mode: Mode): Typing {
  const { input, holds } = editor;
  if (input.contentEditable === 'false') throw refuse('target_not_editable', 'is read-only.');
  takeFocus(input);
  const method = { by: 'pasting', isEmpty: contentOf(input) === '' } as const;
  if (mode === 'insert') return { method, read: insertionReader(input, value, holds === 'code') };
  selectAll(editor);
  const read = (): FieldReading => {
    const actual = holds === 'code' && input.isConnected ? copyAll(editor) : contentOf(input);
    if (actual !== undefined) return { actual, expected: value };
    return { actual: contentOf(input), expected: value, doubt: 'the editor does not give out its text.' };
  };
  return { method, read };
}

/** For a field whose caret can't be told: it must have changed, and hold the text. */
function insertionReader(element: Element, value: string, drawsOnlySome = false): Typing['read'] {
  const before = contentOf(element);
  const wasSelected = String(getSelection()) === value;
  // An editor draws a tab as spaces, and a long line as several.
  const squeeze = (text: string) => text.replace(/\s/g, '');
  return () => {
    const actual = contentOf(element);
    const hasChanged = actual !== before;
    if ((hasChanged || wasSelected) && squeeze(actual).includes(squeeze(value))) return { actual, expected: actual };
    const doubt = drawsOnlySome && hasChanged ? 'the lines that the editor draws hold only part of it.' : undefined;
    return { actual, expected: before + value, doubt };
  };
}

function inTerminal(terminal: Editor, value: string): Typing {
  takeFocus(terminal.input);
  // What comes of the keys is up to the program that reads them.
  return { method: { by: 'terminal', hasText: showsText(terminal) }, read: () => ({ actual: value, expected: value }) };
}

function inSegments({ boxes, pieces, text, isFilled }: Segments, value: string): Typing {
  const read = () => ({ actual: text(), expected: isFilled() ? text() : value });
  for (const box of boxes) typedInto.add(box);
  return { method: { by: 'segments', pieces }, boxes, read };
}

function onSlider(slider: Element, value: string): Typing {
  const [least, most] = [slider.ariaValueMin ?? '-Infinity', slider.ariaValueMax ?? 'Infinity'];
  const wanted = value.trim() === '' ? Number.NaN : Number(value);
  if (!(wanted >= Number(least) && wanted <= Number(most)))
    throw refuse('input_refused', `takes a number from ${least} to ${most}. Nothing was touched.`);
  if (Number.isNaN(sliderValue())) throw refuse('target_not_editable', 'does not say its value. Drag it instead.');
  takeFocus(slider);
  return { method: { by: 'sliding' }, read: () => ({ actual: String(sliderValue()), expected: String(wanted) }) };
}

/** Steps of a tenth add up to such numbers as 0.30000000000000004. */
export const sliderValue = () => Number(Number(field().ariaValueNow ?? Number.NaN).toPrecision(12));

export function focusSegment(index: number): void {
  const box = typing?.boxes?.[index];
  if (!box?.isConnected) throw reobserve('The field was replaced.');
  held().field = box;
  takeFocus(box);
  if (isTextField(box)) box.select();
}

export function assign(value: string): void {
  const element = field();
  if (isTextField(element)) element.value = value;
  announce(element);
}

export function paste(value: string): boolean {
  const [editor, focused] = [editorOf(field()), focusedElement()];
  return editor !== undefined && focused !== undefined && isInside(focused, editor.input) && pasteInto(editor, value);
}

export function readTyped(): FieldReading {
  if (!typing) throw reobserve('The page was replaced.');
  return typing.read();
}
