import { nameOf } from '../../../apps/model/node.ts';
import { ambiguousTarget, disabled } from '../../../apps/model/refusals.ts';
import { comparable } from '../../../apps/model/text.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { TillerError } from '../../../core/errors.ts';
import { notCheckable } from '../../read-back.ts';
import type { PageResult } from '../page-api.ts';
import { closest, cssName, focusedElement, isInside, rootOf } from './dom.ts';
import { editorOf } from './editors.ts';
import { isControl, isDisabled, isEditingHost, optionsOf, roleOf, stateOf, textInside } from './facts.ts';
import { held } from './hold.ts';
import { isSecretOrDotted } from './passwords.ts';
import { asksForPassword } from './terminal.ts';

/** What takes the input for the held element: itself, the control of a label, or the input of an editor. */
export function field(): Element {
  const { element, field } = held();
  return field ?? (element instanceof HTMLLabelElement ? element.control : closest(element, isEditingHost)) ?? element;
}

export function refuse(code: ErrorCode, problem: string): Error {
  return new TillerError(code, `The ${nameOf(held().summary)} ${problem}`);
}

export function focus(): PageResult<'focus'> {
  const element = field();
  if (isDisabled(element)) throw disabled(held().summary);
  takeFocus(element);
  return { secret: takesPassword(element) };
}

/** Whether what is typed here now is a password. */
export function takesPassword(element: Element): boolean {
  const editor = editorOf(element);
  return editor?.holds === 'terminal' ? asksForPassword(editor) : isSecretOrDotted(element);
}

export const isInPassword = () => takesPassword(focusedElement() ?? document.documentElement);

export function takeFocus(element: Element): void {
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus();
  const focused = focusedElement();
  if (focused && isInside(focused, element)) return;
  const where = focused && focused !== document.body ? `, which stays with ${cssName(focused)}` : '';
  throw refuse('target_not_focusable', `does not take the keyboard${where}. Nothing was typed.`);
}

export function announce(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

const TOGGLES = 'input:is([type=checkbox], [type=radio]), [aria-checked]';

export function toggleState(): PageResult<'toggleState'> {
  const { element, summary } = held();
  const around = closest(element, (at) => isControl(at) || at instanceof HTMLLabelElement);
  // A row has words of its own, and a click on it is not one on its checkbox.
  const wrapped = (rootOf(element) ?? (textInside(element) === '' ? element : undefined))?.querySelectorAll(TOGGLES);
  const control = around instanceof HTMLLabelElement ? around.control : around;
  for (const toggle of [element, control, wrapped?.length === 1 ? wrapped[0] : undefined]) {
    const checked = toggle ? stateOf(toggle).checked : undefined;
    if (toggle && checked !== undefined)
      return { checked, isRadio: roleOf(toggle).endsWith('radio'), isGone: !toggle.isConnected };
  }
  if (!element.isConnected) return { checked: false, isRadio: false, isGone: true };
  throw notCheckable(nameOf(summary));
}

export function choose(wanted: string[], mode: 'check' | 'apply'): string[] {
  const list = field();
  if (!(list instanceof HTMLSelectElement)) throw refuse('target_not_selectable', 'is no <select>.');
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
