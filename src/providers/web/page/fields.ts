import { nameOf } from '../../../apps/model/node.ts';
import { ambiguousTarget, disabled } from '../../../apps/model/refusals.ts';
import { comparable } from '../../../apps/model/text.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { TillerError } from '../../../core/errors.ts';
import type { PageResult } from '../page-api.ts';
import { closest, cssName, focusedElement, isInside } from './dom.ts';
import { contentOf, isDisabled, isEditingHost, isTextField, optionsOf } from './facts.ts';
import { typedInto } from './fingerprint.ts';
import { held } from './hold.ts';
import { isSecret } from './passwords.ts';

/** These are set through a picker, and take no typing. */
const PICKED_TYPES = /^(date|time|datetime-local|month|week|color|range)$/;

/** The held element, or the control of a held label. */
export function field(): Element {
  const { element } = held();
  return (element instanceof HTMLLabelElement ? element.control : closest(element, isEditingHost)) ?? element;
}

function refuse(code: ErrorCode, problem: string): Error {
  return new TillerError(code, `The ${nameOf(held().summary)} ${problem}`);
}

export function focus(value?: string): PageResult<'focus'> {
  const element = field();
  if (isDisabled(element)) throw disabled(held().summary);
  if (value !== undefined) checkTakes(element, value);
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus();
  const focused = focusedElement();
  if (!focused || !isInside(focused, element)) {
    const where = focused && focused !== document.body ? `, which stays with ${cssName(focused)}` : '';
    throw refuse('target_not_focusable', `does not take the keyboard${where}. Nothing was typed.`);
  }
  const picked = element instanceof HTMLInputElement && PICKED_TYPES.test(element.type);
  if (value !== undefined) {
    typedInto.add(element);
    if (isTextField(element)) element.select();
    else getSelection()?.selectAllChildren(element);
  }
  return { secret: isSecret(element), picked, isEmpty: contentOf(element) === '' };
}

export function assign(value: string): void {
  const element = field();
  if (isTextField(element)) element.value = value;
  announce(element);
}

function checkTakes(element: Element, value: string): void {
  if (isEditingHost(element)) return;
  if (!isTextField(element)) {
    const advice = element.localName === 'select' ? 'Use select.' : 'Select the field itself.';
    throw refuse('target_not_editable', `takes no text. ${advice}`);
  }
  if (element.readOnly) throw refuse('target_not_editable', 'is read-only.');
  if (element.maxLength >= 0 && value.length > element.maxLength) {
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

function announce(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

export const value = () => contentOf(field());

export function choose(wanted: string[], mode: 'check' | 'apply'): string[] {
  const list = field();
  if (!(list instanceof HTMLSelectElement)) {
    throw refuse('target_not_selectable', 'is no <select>. Tap it open, and then tap the option.');
  }
  if (wanted.length !== 1 && !list.multiple) throw refuse('input_refused', 'takes exactly one option.');
  const options = wanted.map((name) => {
    const byText = [...list.options].filter(({ label }) => comparable(label) === comparable(name));
    const found = byText.length > 0 ? byText : [...list.options].filter((option) => option.value === name);
    const [option] = found;
    if (!option) {
      const candidates = optionsOf(list).map((text) => ({ role: 'option', text }));
      throw new TillerError('target_not_found', `The list has no option ${JSON.stringify(name)}.`, { candidates });
    }
    const summaries = found.map(({ label, value }) => ({ role: 'option', text: label, value }));
    if (found.length > 1) throw ambiguousTarget(`the option ${JSON.stringify(name)}`, found.length, summaries);
    if (option.matches(':disabled')) throw disabled({ role: 'option', text: option.label });
    return option;
  });
  if (mode === 'check') return [];
  list.focus();
  for (const option of list.options) option.selected = options.includes(option);
  const values = chosen();
  announce(list);
  return values;
}

export function chosen(): string[] {
  const list = field();
  return list instanceof HTMLSelectElement ? [...list.selectedOptions].map((option) => option.value) : [];
}

export function takesFiles(count: number): boolean {
  const input = field();
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') return false;
  if (isDisabled(input)) throw disabled(held().summary);
  if (count > 1 && !input.multiple) throw refuse('input_refused', 'takes one file.');
  return true;
}
