import type { NodeSummary, UiNode } from '../../../apps/model/node.ts';
import { shorten } from '../../../apps/model/text.ts';
import { takesClick } from './clickable.ts';
import { focusedElement } from './dom.ts';
import { editContextOf } from './editors.ts';
import { CONTROL_ROLES, isDisabled, isEditingHost, isTextField, optionsOf, STATEFUL_ROLES, stateOf } from './facts.ts';
import { isInert } from './modal.ts';
import { rowOf, wordsIn } from './rows.ts';
import type { DomScreen } from './screen.ts';

export const SUMMARY_LENGTH = 60;

/** An element as an observation shows it, with its text cut to `length`. */
export function describe(screen: DomScreen, element: Element, length: number): UiNode {
  const role = screen.fact(element, 'role') || 'text';
  const node: UiNode = { nodeRef: screen.refOf(element), role };
  const isControl = CONTROL_ROLES.has(role);
  const { value = '', ...state } = STATEFUL_ROLES.has(role) ? stateOf(element) : {};
  const text = screen.text(element);
  const label = screen.fact(element, 'label');
  const placeholder = screen.fact(element, 'placeholder');
  const words = {
    text,
    label: label === text ? '' : label,
    value,
    placeholder: placeholder === label ? '' : placeholder,
    testId: screen.fact(element, 'testId'),
    href: role === 'link' ? shorten(element.getAttribute('href') ?? '', 100) : '',
  };
  for (const [key, word] of Object.entries(words)) if (word) Object.assign(node, { [key]: shorten(word, length) });
  Object.assign(node, state);
  if (element instanceof HTMLSelectElement) node.options = optionsOf(element);
  if (isControl && isDisabled(element)) node.enabled = false;
  if ((isTextField(element) && !element.readOnly) || isEditingHost(element) || editContextOf(element))
    node.editable = true;
  if (isControl && isInert(element)) node.inert = true;
  if (isControl && element === focusedElement()) node.focused = true;
  if (!isControl && role !== 'clickable' && takesClick(element)) node.clickable = true;
  return node;
}

export function summaryOf(screen: DomScreen, element: Element): NodeSummary {
  const { options, href, editable, focused, ...node } = describe(screen, element, SUMMARY_LENGTH);
  const row = rowOf(element);
  const words = row ? wordsIn(row, element).join(' ') : '';
  return words ? { ...node, row: shorten(words, SUMMARY_LENGTH) } : node;
}

/** The attributes that a control has in `web-dom`. */
export function attributesOf(element: Element): Record<string, string> {
  const names = { id: 'id', name: 'name', type: 'type', ariaLabel: 'aria-label' };
  const given = Object.entries(names).map(([key, name]) => [key, shorten(element.getAttribute(name) ?? '', 100)]);
  return { tag: element.localName, ...Object.fromEntries(given.filter(([, value]) => value)) };
}
