import { childrenOf, closest, isLeaf, OPAQUE_TAGS, parentOf } from './dom.ts';
import { isControl, roleOf } from './facts.ts';

const ITEM_ROLES = new Set(['listitem', 'row', 'article', 'option', 'treeitem']);
const CELL_ROLES = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);
const OUTER_ROLES = new Set(['dialog', 'alertdialog', 'main', 'list', 'table', 'grid', 'navigation', 'tablist']);

const MAX_LEVELS = 10;
const MAX_WORDS = 40;

/** Two boxes that look alike and hold more than this are sections of the page, and not rows. */
const MAX_ROW_WORDS = 25;
const MAX_CELLS = 12;
const CONTROLS = 'a[href], button, input, select, textarea, [role], [onclick]';

/** The pieces of text that say what a part of the page is about. Buttons say only what can be done with it. */
export function wordsIn(node: Element | Text, except?: Element): string[] {
  const words: string[] = [];
  const add = (text: string | null) => text?.trim() && words.push(text.trim());
  const visit = (at: Element | Text) => {
    if (at instanceof Text) return void add(at.data);
    if (at === except || words.length >= MAX_WORDS || OPAQUE_TAGS.has(at.localName) || roleOf(at) === 'button') return;
    if (at.localName === 'img') add(at.getAttribute('alt') || at.getAttribute('src'));
    else if (isLeaf(at)) add(at.textContent);
    else childrenOf(at).forEach(visit);
  };
  visit(node);
  return words;
}

/** The row, list item or card that an element is a part of. */
export function rowOf(element: Element): Element | undefined {
  const control = isControl(element);
  const hasCompany = (at: Element) =>
    wordsIn(at, element).length > 0 ||
    [...at.querySelectorAll(control ? 'input[type=text], input:not([type])' : CONTROLS)].some((it) => it !== element);
  // A title speaks only for what comes before the next.
  const isTitle = /^(h[1-6]|dt)$/.test(element.localName);
  const hasOtherTitle = (at: Element) => isTitle && at.getElementsByTagName(element.localName).length > 1;
  /** Text that sits in no list still belongs with what stands right beside it. */
  let neighbourhood: Element | undefined;
  let mayWiden = !control;
  let at: Element | undefined = element;
  for (let level = 0; at && at !== document.body && level < MAX_LEVELS; level++, at = parentOf(at)) {
    const role = roleOf(at);
    if (OUTER_ROLES.has(role) || hasOtherTitle(at)) break;
    if (ITEM_ROLES.has(role)) return at;
    if (CELL_ROLES.has(role)) continue;
    const twins = twinsOf(at);
    if (!mayWiden && twins.length === 0) continue;
    if (hasCompany(at)) {
      if (twins.length > 0 && wordsIn(at).length <= MAX_ROW_WORDS && twins.some((twin) => at && isBuiltAlike(at, twin)))
        return at;
      if (mayWiden) neighbourhood = at;
      mayWiden = false;
    } else if (twins.length > 0) {
      // Its look-alikes may be cells of its row or rows of their own, and what stands beside them may be theirs.
      mayWiden = false;
    }
  }
  return neighbourhood;
}

/**
 * In a grid, rows have no element: cells and buttons simply follow each other. These are the nodes between a control and
 * its look-alikes on either side, one half of which is its row.
 */
export function cellsAround(control: Element): (Element | Text)[] {
  const cell = closest(control, (at) => !at.parentElement || wordsIn(at.parentElement, control).length > 0);
  const isTwin = (node: Node) => node.nodeName === cell?.nodeName && node.textContent === cell.textContent;
  let hasTwin = false;
  const run = (step: (node: ChildNode) => ChildNode | null) => {
    const nodes: (Element | Text)[] = [];
    for (let node = cell && step(cell); node && nodes.length < MAX_CELLS; node = step(node)) {
      hasTwin ||= isTwin(node);
      if (isTwin(node)) break;
      if (node instanceof Element || (node instanceof Text && node.data.trim())) nodes.push(node);
    }
    return nodes;
  };
  const cells = [...run((node) => node.previousSibling), ...run((node) => node.nextSibling)];
  return hasTwin && cell?.textContent?.trim() ? cells : [];
}

function twinsOf(element: Element): Element[] {
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  return [before, after, before?.previousElementSibling, after?.nextElementSibling].filter(
    (sibling): sibling is Element =>
      sibling?.localName === element.localName && sibling.classList[0] === element.classList[0],
  );
}

/** Rows of one class may differ by a badge or a button. */
function isBuiltAlike(a: Element, b: Element): boolean {
  const [one = [], other = []] = [a, b].map((it) => [...it.children].map(({ localName }) => localName));
  const [small = 0, large = 0] = [a, b].map((it) => it.getElementsByTagName('*').length).sort((x, y) => x - y);
  if (large > small * 2 + 3) return false;
  if (one.join() === other.join()) return true;
  return a.className !== '' && one[0] === other[0] && Math.abs(one.length - other.length) <= 2;
}
