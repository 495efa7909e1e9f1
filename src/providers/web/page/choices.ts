// A list that a page draws itself in place of a `<select>`: where its options are, and which of them it has taken.

import { nameOf } from '../../../apps/model/node.ts';
import { comparable, shorten } from '../../../apps/model/text.ts';
import { TillerError } from '../../../core/errors.ts';
import type { ChoiceApi, ListedOption } from '../choice-api.ts';
import { isConcealed } from './concealed.ts';
import { childrenOf, closest, focusedElement, isInside, isRendered, parentOf, seenRoots } from './dom.ts';
import { isDisabled, isPopup, isTextField, roleOf, textInside } from './facts.ts';
import { field } from './fields.ts';
import { held } from './hold.ts';
import { isSecret } from './passwords.ts';
import { DomScreen } from './screen.ts';

const LISTS = '[role=listbox], [role=menu], [role=tree]';
const FIELDS = 'input:not([type=hidden], [aria-hidden=true]), textarea, [role=combobox]';
/** Semantic UI, react-select and Select2 say only by a class that several can be chosen. */
const MULTIPLE_CLASS = /(^|[\s_-])multi(ple)?($|\s)/;
const OPTION_ROLES = /^(option|menuitem(checkbox|radio)?|treeitem)$/;

/** A choice may be shown beside its text box, by a wrapper so many levels up. */
const MAX_WRAPPERS = 3;
const MAX_NAMES = 12;

interface Choosing {
  chooser: Element;
  /** These were on screen before it was opened, so they are others'. */
  earlier: Element[];
  /** The names of all the options that it has shown. */
  names: Set<string>;
}

let choosing: Choosing | undefined;

const isShown = (element: Element) => !isConcealed(element);

function shownLists(): Element[] {
  return [document, ...seenRoots].flatMap((root) => [...root.querySelectorAll(LISTS)]).filter(isShown);
}

function offersChoice(element: Element): boolean {
  const role = roleOf(element);
  if (role === 'combobox' || role === 'listbox') return true;
  if (role === 'menu' && element.hasAttribute('aria-expanded')) return true;
  return (
    /^(listbox|menu|tree|true)$/.test(element.ariaHasPopup ?? '') || /list|both/.test(element.ariaAutoComplete ?? '')
  );
}

function current(): Choosing {
  if (!choosing) throw new TillerError('reobserve_required', 'The page was replaced while its list was open.');
  return choosing;
}

function descendantsOf(element: Element, stopsAt: (inner: Element) => boolean = () => false): Element[] {
  return childrenOf(element).flatMap((child) => {
    if (child instanceof Text || !isRendered(child)) return [];
    return stopsAt(child) ? [child] : [child, ...descendantsOf(child, stopsAt)];
  });
}

function openLists({ chooser, earlier }: Choosing): Element[] {
  const root = chooser.getRootNode();
  const ids = `${chooser.getAttribute('aria-controls') ?? ''} ${chooser.getAttribute('aria-owns') ?? ''}`.split(/\s+/);
  const named = ids.flatMap((id) => (root instanceof ShadowRoot ? root : document).getElementById(id) ?? []);
  if (named.length > 0) return named.filter(isShown);
  if (roleOf(chooser) === 'listbox' && !chooser.hasAttribute('aria-expanded')) return [chooser];
  const inner = descendantsOf(chooser, isPopup).filter((it) => isPopup(it) && isShown(it));
  return inner.length > 0 ? inner : shownLists().filter((list) => !earlier.includes(list));
}

const isOption = (element: Element) => OPTION_ROLES.test(roleOf(element));

function optionsIn(list: Element): Element[] {
  const all = [list, ...descendantsOf(list)];
  const declared = all.filter(isOption);
  // Some lists give their items no role.
  const options = declared.length > 0 ? declared : all.filter((it) => /^(link|button|listitem)$/.test(roleOf(it)));
  return options.filter(isShown);
}

/** An option may go on with a description, in lines of its own. */
function titleOf(option: Element): string {
  const [first] = option instanceof HTMLElement ? option.innerText.trim().split('\n') : [];
  return first?.trim() || textInside(option) || (option.ariaLabel ?? '');
}

function matching(options: Element[], name: string): Element[] {
  const wanted = comparable(name);
  const tests: ((option: Element) => boolean)[] = [
    (option) => comparable(textInside(option)) === wanted,
    (option) => comparable(titleOf(option)) === wanted,
    (option) => comparable(option.ariaLabel ?? '') === wanted && wanted !== '',
    (option) => (option.getAttribute('data-value') ?? option.getAttribute('value')) === name,
  ];
  for (const test of tests) {
    const found = options.filter(test);
    if (found.length > 0) return found;
  }
  return [];
}

const isChosen = ({ ariaSelected, ariaChecked }: Element) => (ariaChecked ?? ariaSelected) === 'true';
const referenceTo = (element: Element) => new DomScreen({ only: element }).refOf(element);

function listed(option: Element): ListedOption {
  const state = { isChosen: isChosen(option), isDisabled: isDisabled(option) };
  return { nodeRef: referenceTo(option), text: titleOf(option), ...state };
}

/** The text box that narrows the list, which has the focus once the list is open. */
function searchBoxOf(chooser: Element, lists: Element[]): HTMLInputElement | HTMLTextAreaElement | undefined {
  const box = focusedElement();
  if (!box || !isTextField(box) || box.readOnly || isSecret(box)) return undefined;
  const controls = box.getAttribute('aria-controls');
  const isOurs = isInside(box, chooser) || lists.some((list) => isInside(box, list) || list.id === controls);
  return isOurs ? box : undefined;
}

/** The pieces of text that an element shows, but for those of its list. */
function piecesOf(element: Element, except?: Element): string[] {
  if (element === except) return [];
  if (isTextField(element)) return isSecret(element) || element.ariaHidden === 'true' ? [] : [element.value];
  return childrenOf(element).flatMap((child) => {
    if (child instanceof Text) return child.data;
    const isList = child.localName === 'select' || child.matches(LISTS) || isOption(child);
    return isRendered(child) && !isList && (isTextField(child) || !isPopup(child)) ? piecesOf(child, except) : [];
  });
}

/** The widest wrapper that holds no other field. */
function frameOf(chooser: Element): Element {
  let frame = chooser;
  for (let level = 0; level < MAX_WRAPPERS; level++) {
    const wrapper = parentOf(frame);
    if (!wrapper || wrapper === document.body) break;
    if ([...wrapper.querySelectorAll(FIELDS)].some((other) => !isInside(other, chooser))) break;
    frame = wrapper;
  }
  return frame;
}

function takesSeveral(chooser: Element, lists: Element[]): boolean {
  if ([chooser, ...lists].some((it) => it.ariaMultiSelectable === 'true')) return true;
  const frame = frameOf(chooser);
  const isMarked = (at: Element) => MULTIPLE_CLASS.test(at.getAttribute('class') ?? '');
  return isMarked(closest(chooser, (at) => isMarked(at) || at === frame) ?? frame);
}

function tokensOf({ chooser, names }: Choosing, lists: Element[], wanted: string[]): string[] {
  const hiddenToo = lists.flatMap((list) => [...list.querySelectorAll('[role=option]')].map(titleOf));
  const known = new Set([...names, ...[...hiddenToo, ...wanted].map(comparable)]);
  const pieces = piecesOf(frameOf(chooser), chooser instanceof HTMLInputElement ? chooser : undefined);
  return pieces.map((piece) => piece.trim()).filter((piece) => piece && known.has(comparable(piece)));
}

export const choices: ChoiceApi = {
  beginChoice() {
    const element = field();
    if (element instanceof HTMLSelectElement) return 'native';
    const chooser = closest(element, (at) => offersChoice(at) || (at !== element && roleOf(at) !== ''));
    if (!chooser || !offersChoice(chooser)) {
      const advice = element.matches('input[list]') ? 'Use inputText.' : 'Tap it open, and then tap the option.';
      throw new TillerError('target_not_selectable', `The ${nameOf(held().summary)} declares no list. ${advice}`);
    }
    choosing = { chooser, earlier: chooser.ariaExpanded === 'true' ? [] : shownLists(), names: new Set() };
    return 'drawn';
  },

  chooserRef: () => referenceTo(current().chooser),

  readList(names) {
    const { chooser, names: known } = current();
    const lists = chooser.ariaExpanded === 'false' && !chooser.matches(':focus-within') ? [] : openLists(current());
    const options = lists.flatMap(optionsIn);
    const texts = options.map(titleOf);
    for (const text of texts) known.add(comparable(text));
    const found = names.map((name) => matching(options, name));
    const isMultiple = takesSeveral(chooser, lists);
    const box = searchBoxOf(chooser, lists);
    return {
      isOpen: lists.length > 0,
      dropsDown: !lists.includes(chooser),
      isMultiple,
      matches: found.map((some) => some.slice(0, MAX_NAMES).map(listed)),
      unwanted: isMultiple ? options.filter((it) => isChosen(it) && !found.flat().includes(it)).map(listed) : [],
      tokens: isMultiple ? tokensOf(current(), lists, names) : [],
      names: texts.slice(0, MAX_NAMES).map((text) => shorten(text, 60)),
      searchBox: box && { nodeRef: referenceTo(box), value: box.value },
    };
  },

  readChoice(texts) {
    const { chooser, names } = current();
    if (!chooser.isConnected) return { verdict: 'unknown', shown: '' };
    const marked = chooser.ariaExpanded === null && roleOf(chooser) === 'listbox';
    const own = marked ? optionsIn(chooser).filter(isChosen).map(titleOf) : piecesOf(chooser);
    const shown = own
      .join(marked ? ', ' : ' ')
      .replace(/[\s\u200b]+/g, ' ')
      .trim();
    const shows = (pieces: string[]) => {
      const said = [shown, ...pieces, ...pieces.flatMap((piece) => piece.split(', '))].map(comparable);
      return texts.every((text) => said.includes(comparable(text)));
    };
    if (texts.length > 0 ? shows(own) : shown === '') return { verdict: 'taken', shown };
    if (names.has(comparable(shown))) return { verdict: 'other', shown };
    return { verdict: !marked && shows(piecesOf(frameOf(chooser))) ? 'taken' : 'unknown', shown };
  },
};
