import type { UiNode } from '../../../apps/model/node.ts';
import { canonicalRole } from '../../../apps/model/selector.ts';
import { collapse, shorten } from '../../../apps/model/text.ts';
import { closest } from './dom.ts';
import { editContextOf, editorText } from './editors.ts';
import { isSecret } from './passwords.ts';
import { drawnText } from './text.ts';

const TAG_ROLES = new Map(
  Object.entries({
    button: 'button summary',
    input: 'textarea',
    heading: 'h1 h2 h3 h4 h5 h6',
    image: 'img svg canvas video',
    frame: 'iframe frame',
    listitem: 'li',
    list: 'ul ol menu',
    row: 'tr',
    cell: 'td',
    table: 'table',
    dialog: 'dialog',
    form: 'form',
    navigation: 'nav',
    main: 'main',
    banner: 'header',
    contentinfo: 'footer',
    complementary: 'aside',
    region: 'section',
    article: 'article',
    group: 'fieldset details',
    status: 'output',
    progressbar: 'progress meter',
  }).flatMap(([role, tags]) => tags.split(' ').map((tag) => [tag, role] as const)),
);

const INPUT_ROLES = new Map([
  ...['button', 'submit', 'reset', 'image', 'file'].map((type) => [type, 'button'] as const),
  ['checkbox', 'checkbox'],
  ['radio', 'radio'],
  ['range', 'slider'],
]);

/** Controls that are named by what is inside them. */
export const NAMED_BY_CONTENT = new Set(
  'button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio'.split(' '),
);

export const CONTROL_ROLES = new Set([...NAMED_BY_CONTENT, 'input', 'combobox', 'slider', 'spinbutton', 'treeitem']);

/** These have a value or a state to report. */
export const STATEFUL_ROLES = new Set([...CONTROL_ROLES, 'clickable', 'menu', 'listbox', 'separator', 'progressbar']);

const TEST_ID_ATTRIBUTES = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];

const MAX_OPTIONS = 12;

/** Empty for an element that is only a box. */
export function roleOf(element: Element): string {
  const tag = element.localName;
  if (element.hasAttributes()) {
    const [declared] = element.getAttribute('role')?.trim().split(' ') ?? [];
    if (declared && declared !== 'presentation' && declared !== 'none') return canonicalRole(declared);
    // Lumino leaves the role off an item that opens a submenu.
    if (tag === 'li' && element.hasAttribute('aria-haspopup') && element.parentElement?.role === 'menu')
      return 'menuitem';
    if (tag === 'a' && element.hasAttribute('href')) return 'link';
    if (isEditingHost(element) || editContextOf(element)) return 'input';
  }
  if (element instanceof HTMLInputElement) return INPUT_ROLES.get(element.type) ?? 'input';
  if (tag === 'th') return headsRow(element) ? 'rowheader' : 'columnheader';
  return tag === 'select' ? 'combobox' : (TAG_ROLES.get(tag) ?? '');
}

function headsRow(header: Element): boolean {
  const scope = header.getAttribute('scope');
  if (scope) return scope.toLowerCase().startsWith('row');
  const row = header.parentElement;
  if (!row || row.parentElement?.localName === 'thead') return false;
  return [...row.children].some(
    (cell) => cell.localName === 'td' && (cell.firstElementChild || cell.textContent?.trim()),
  );
}

export const isControl = (element: Element) => CONTROL_ROLES.has(roleOf(element));

/** It has no control's role, and says in another way that it takes input. */
export function takesInput(element: Element): boolean {
  if (!element.hasAttributes()) return false;
  const tabIndex = element.getAttribute('tabindex');
  return (
    element.hasAttribute('onclick') ||
    element.getAttribute('draggable') === 'true' ||
    (tabIndex !== null && !tabIndex.startsWith('-'))
  );
}

export function isEditingHost(element: Element): element is HTMLElement {
  return element.hasAttribute('contenteditable') && element instanceof HTMLElement && element.isContentEditable;
}

export function isTextField(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  if (element instanceof HTMLInputElement) return !INPUT_ROLES.has(element.type) || element.type === 'range';
  return element instanceof HTMLTextAreaElement;
}

export function isDisabled(element: Element): boolean {
  if (closest(element, (at) => at.matches(':disabled:not(fieldset), [aria-disabled="true"]'))) return true;
  // Bootstrap and others disable a link or a drop-down by a class that keeps the pointer off it.
  return element.closest('[class*=disabled i]') !== null && getComputedStyle(element).pointerEvents === 'none';
}

export function testIdOf(element: Element): string {
  if (!element.hasAttributes()) return '';
  return TEST_ID_ATTRIBUTES.map((name) => element.getAttribute(name)).find(Boolean) ?? '';
}

/** All the text that is drawn inside an element, on one line. */
export function textInside(element: Element): string {
  if (!(element instanceof HTMLInputElement)) return collapse(drawnText(element));
  const isButton = INPUT_ROLES.get(element.type) === 'button' && element.type !== 'file';
  return isButton ? collapse(element.value || (element.type === 'submit' ? 'Submit' : '')) : '';
}

/** The accessible name, short of the element's own text. `labels` are the label elements that point to it. */
export function labelOf(element: Element, labels: readonly Element[], hasText: boolean): string {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const root = element.getRootNode();
  const named = root instanceof Document || root instanceof ShadowRoot ? ids.map((id) => root.getElementById(id)) : [];
  const picture = () =>
    hasText || !(isControl(element) || element.localName === 'svg') ? '' : pictureLabelOf(element);
  return collapse(
    named.flatMap((it) => (it ? textInside(it) : [])).join(' ') ||
      element.getAttribute('aria-label') ||
      labels.map(textInside).join(' ') ||
      element.getAttribute('alt') ||
      picture() ||
      (hasText ? '' : element.getAttribute('title') || element.getAttribute('placeholder')) ||
      '',
  );
}

export function pictureLabelOf(element: Element): string {
  const inner = element.querySelector('[alt]:not([alt=""]), [aria-label], title');
  return (inner && (inner.getAttribute('alt') || inner.getAttribute('aria-label') || inner.textContent)) ?? '';
}

/** The list that hangs from a drop-down while it is open. */
export function isPopup(element: Element): boolean {
  if (/^(listbox|menu|option|menuitem)/.test(roleOf(element))) return true;
  return (
    element.firstElementChild !== null && getComputedStyle(element).position === 'absolute' && isBelowOrAbove(element)
  );
}

function isBelowOrAbove(element: Element): boolean {
  const [box, outer] = [element, element.parentElement].map((it) => it?.getBoundingClientRect());
  return box !== undefined && outer !== undefined && (box.bottom > outer.bottom + 8 || box.top < outer.top - 8);
}

/** What a drop-down shows whether or not it is open. */
export const faceOf = (element: Element) => collapse(drawnText(element, isPopup));

export function contentOf(element: Element): string {
  const drawn = editorText(element);
  if (drawn !== undefined) return drawn;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(', ');
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(', ');
  if (isTextField(element)) return element.value;
  if (isEditingHost(element)) return linesOf(element);
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return `${element.value} of ${element.max}`;
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? '';
}

/** Editors give each line a block, and an empty line a break so that the caret has something to stand on. */
function linesOf(editor: HTMLElement): string {
  const isBlock = (node: Node | null) => node instanceof HTMLElement && /^(p|div)$/.test(node.localName);
  const parts = [...editor.childNodes].filter((node) => !(node instanceof Text) || !/^\s*\n\s*$/.test(node.data));
  if (!parts.some(isBlock)) return editor.innerText.replace(/\n$/, '');
  const texts = parts.map((node, index) => {
    const text = node instanceof HTMLElement ? node.innerText.replace(/\n$/, '') : node.textContent;
    return index > 0 && (isBlock(node) || isBlock(parts[index - 1] ?? null)) ? `\n${text}` : text;
  });
  return texts.join('');
}

/** What a control holds and how it stands. */
export function stateOf(element: Element): Partial<UiNode> {
  const state: Partial<UiNode> = {};
  if (element.localName === 'button' && !element.hasAttributes()) return state;
  const value = contentOf(element);
  const secret = isSecret(element);
  if (value) state.value = secret ? '••••' : value;
  const checked = element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed');
  const toggle = toggleOf(element, checked === null);
  if (toggle) {
    state.checked = toggle.indeterminate ? 'mixed' : toggle.checked;
  } else if (checked) {
    state.checked = checked === 'mixed' ? checked : checked === 'true';
  }
  const expanded = element.getAttribute('aria-expanded');
  if (expanded) state.expanded = expanded === 'true';
  else if (element.localName === 'summary') state.expanded = element.parentElement?.hasAttribute('open');
  const current = element.getAttribute('aria-current') ?? 'false';
  if (element.getAttribute('aria-selected') === 'true' || current !== 'false') state.selected = true;
  if (element.matches('[aria-invalid="true"], :user-invalid')) state.invalid = true;
  if (element.matches(':required, [aria-required="true"]')) state.required = true;
  if (element.matches(':disabled, [aria-disabled="true"]')) state.enabled = false;
  return state;
}

/** The input that holds a checkbox's state: the element itself, or one in a drawing that declares no state of its own. */
function toggleOf(element: Element, mayBeInside: boolean): HTMLInputElement | undefined {
  const toggles = 'input[type=checkbox], input[type=radio]';
  if (element instanceof HTMLInputElement) return element.matches(toggles) ? element : undefined;
  const isDrawing = mayBeInside && /^(checkbox|radio|switch|menuitem(checkbox|radio))$/.test(element.role ?? '');
  return (isDrawing && element.querySelector<HTMLInputElement>(toggles)) || undefined;
}

export function optionsOf(select: HTMLSelectElement): string[] {
  const listed = [...select.options].slice(0, MAX_OPTIONS).map(({ label }) => shorten(label, 40));
  return select.length > MAX_OPTIONS ? [...listed, `… ${select.length - MAX_OPTIONS} more`] : listed;
}
