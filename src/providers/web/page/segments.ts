// Fields that are a row of boxes: a date with a box for each part, or a code with one for each character.

import { closest } from './dom.ts';
import { isTextField } from './facts.ts';

export interface Segments {
  boxes: HTMLElement[];
  /** What goes into each. */
  pieces: string[];
  /** What the boxes show together. */
  text(): string;
  isFilled(): boolean;
}

const DATE_PART = '[role=spinbutton]:not(input)';
const CODE_HINT = /one-time-code|\botp\b|\bpin\b|digit|character/i;
const MIN_CODE_BOXES = 3;
const MAX_CODE_BOX_WIDTH = 100;

/** A string says why the value doesn't fit the boxes. */
export function segmentsFor(element: Element, value: string): Segments | string | undefined {
  return dateParts(element, value) ?? codeBoxes(element, value);
}

function dateParts(element: Element, value: string): Segments | string | undefined {
  const isPart = element.matches(DATE_PART);
  // The form's own input is hidden beside the parts.
  if (isTextField(element) && element.getAttribute('aria-hidden') !== 'true') return undefined;
  const group = isPart || isTextField(element) ? element.closest('[role=group]') : element;
  const all = [...(group?.querySelectorAll<HTMLElement>(DATE_PART) ?? [])];
  if (all.length < 2) return undefined;
  const given = partsOf(value, all);
  const boxes = isPart && given.length === 1 ? all.filter((box) => box === element) : all;
  const text = () =>
    (boxes.length > 1 ? group : element)?.textContent?.replace(/[\u200b-\u200f\u2066-\u2069]/g, '') ?? '';
  if (value !== '' && given.length !== boxes.length) {
    const names = all.map((box) => box.getAttribute('aria-label')?.replace(/[,\s]+$/, '') ?? box.textContent);
    return `has ${all.length} parts (${names.join(', ')}). Give them all, in that order.`;
  }
  const pieces =
    value === '' ? boxes.map(() => '') : /^\d{4}-\d\d-\d\d/.test(value) ? inShownOrder(given, boxes) : given;
  const holds = (box: HTMLElement, piece: string) => {
    const shown = box.textContent?.replace(/[^\p{L}\d]/gu, '').toLowerCase() ?? '';
    if (piece === '') return !/\d/.test(shown);
    if (!/^\d/.test(piece))
      return shown !== '' && (shown.startsWith(piece.toLowerCase()) || piece.toLowerCase().startsWith(shown));
    // A month may be shown by its name.
    return Number(/^\d+$/.test(shown) ? shown : (box.getAttribute('aria-valuenow') ?? Number.NaN)) === Number(piece);
  };
  return { boxes, pieces, text, isFilled: () => boxes.every((box, index) => holds(box, pieces[index] ?? '')) };
}

/** A person may leave the separators out, as in 12312030, since the caret moves on from a box that is full. */
function partsOf(value: string, boxes: HTMLElement[]): string[] {
  const parts = value.replace(/(?<=\d)T(?=\d)/, ' ').match(/\d+|\p{L}+/gu) ?? [];
  if (parts.length >= boxes.length) return parts;
  const widths = boxes.map((box) => Math.max(2, box.getAttribute('aria-valuemax')?.length ?? 0));
  const pattern = new RegExp(`^${widths.map((width) => `(\\d{${width}}|(?<!\\p{L})\\p{L}+)`).join(' ?')}$`, 'u');
  return pattern.exec(parts.join(' '))?.slice(1) ?? parts;
}

/** An ISO date is the same in every locale. The boxes are told apart by how high they count. */
function inShownOrder([year = '', month = '', day = '', ...time]: string[], boxes: HTMLElement[]): string[] {
  const date = boxes.slice(0, 3).map((box) => {
    const most = Number(box.getAttribute('aria-valuemax'));
    return most > 31 ? year : most > 13 ? day : month;
  });
  return [...date, ...time];
}

/** A field for a whole PIN is small too, and has the same words in its name. */
const isSquarish = ({ offsetWidth, offsetHeight }: HTMLElement) => offsetWidth <= offsetHeight * 2;

function codeBoxes(element: Element, value: string): Segments | string | undefined {
  const inputsIn = (at: Element) => [...at.querySelectorAll('input')].filter((it) => it.offsetWidth > 1);
  const isBox = (input: HTMLInputElement) =>
    isTextField(input) &&
    input.offsetWidth <= MAX_CODE_BOX_WIDTH &&
    (input.maxLength === 1 || (isSquarish(input) && CODE_HINT.test(`${input.autocomplete} ${input.ariaLabel}`)));
  const isInput = element instanceof HTMLInputElement;
  if (isInput && (!isBox(element) || [...value].length <= 1)) return undefined;
  const row = isInput ? closest(element, (at) => inputsIn(at).length >= MIN_CODE_BOXES) : element;
  const all = row ? inputsIn(row) : [];
  const rest = all.slice(isInput ? all.indexOf(element) : 0);
  const end = rest.findIndex((input) => !isBox(input));
  const boxes = end < 0 ? rest : rest.slice(0, end);
  if (boxes.length < (isInput ? 2 : Math.max(MIN_CODE_BOXES, all.length))) return undefined;
  const characters = [...value];
  if (characters.length > boxes.length) return `has room for ${boxes.length} characters, one in each box.`;
  const text = () => boxes.map((box) => box.value).join('');
  return { boxes, pieces: boxes.map((_, index) => characters[index] ?? ''), text, isFilled: () => text() === value };
}
