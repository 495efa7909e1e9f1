import { childrenOf, isLeaf, OPAQUE_TAGS, parentOf } from './dom.ts';
import { isControl, roleOf } from './facts.ts';

const ITEM_ROLES = new Set(['listitem', 'row', 'article', 'option', 'treeitem']);
const CELL_ROLES = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);
const OUTER_ROLES = new Set(['dialog', 'alertdialog', 'main', 'list', 'table', 'grid', 'navigation']);

const MAX_LEVELS = 10;
const MAX_WORDS = 40;
const CONTROLS = 'a[href], button, input, select, textarea, [role], [onclick]';

/** The pieces of text that say what a part of the page is about. Buttons say only what can be done with it. */
export function wordsIn(element: Element, except?: Element): string[] {
  const words: string[] = [];
  const add = (text: string | null) => text?.trim() && words.push(text.trim());
  const visit = (at: Element) => {
    if (at === except || words.length >= MAX_WORDS || OPAQUE_TAGS.has(at.localName) || roleOf(at) === 'button') return;
    if (isLeaf(at)) add(at.textContent);
    else for (const child of childrenOf(at)) child instanceof Text ? add(child.data) : visit(child);
  };
  visit(element);
  return words;
}

/** The row, list item or card that an element is a part of. */
export function rowOf(element: Element): Element | undefined {
  const control = isControl(element);
  const hasCompany = (at: Element) =>
    wordsIn(at, element).length > 0 ||
    [...at.querySelectorAll(control ? 'input[type=text], input:not([type])' : CONTROLS)].some((it) => it !== element);
  /** Text that sits in no list still belongs with what stands right beside it. */
  let neighbourhood: Element | undefined;
  let mayWiden = !control;
  let at: Element | undefined = element;
  for (let level = 0; at && at !== document.body && level < MAX_LEVELS; level++, at = parentOf(at)) {
    const role = roleOf(at);
    if (OUTER_ROLES.has(role)) break;
    if (ITEM_ROLES.has(role)) return at;
    if (CELL_ROLES.has(role)) continue;
    const twins = twinsOf(at);
    if (!mayWiden && twins.length === 0) continue;
    if (hasCompany(at)) {
      if (twins.some((twin) => at?.className || shapeOf(twin) === shapeOf(at))) return at;
      if (mayWiden) neighbourhood = at;
      mayWiden = false;
    } else if (twins.some((twin) => twin.querySelector(CONTROLS) && wordsIn(twin).length > 0)) {
      // This is a row with nothing but its text, and what lies beside it is another row's.
      return control ? undefined : at;
    }
  }
  return neighbourhood;
}

function twinsOf(element: Element): Element[] {
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  return [before, after, before?.previousElementSibling, after?.nextElementSibling].filter(
    (sibling): sibling is Element =>
      sibling?.localName === element.localName && sibling.classList[0] === element.classList[0],
  );
}

function shapeOf(element: Element | undefined): string {
  return [...(element?.children ?? [])].map(({ localName }) => localName).join();
}
