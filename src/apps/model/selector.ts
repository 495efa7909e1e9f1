import { comparable } from './text.ts';

/** Every key that is given must hold. Each platform's own names for these are mapped to them at the edge. */
export interface Criteria {
  text?: string;
  textContains?: string;
  role?: string;
  label?: string;
  placeholder?: string;
  testId?: string;
  /** The kind of element in the platform's terms: an HTML tag, a view's class. */
  tag?: string;
  className?: string;
  css?: string;
  nodeRef?: string;
}

export interface Selector extends Criteria {
  within?: Criteria & { ancestor?: Criteria & { parent?: Criteria } };
}

export type Fact = 'role' | 'label' | 'placeholder' | 'testId';

/** A screen, as the selector engine sees it. `E` is whatever the platform's elements are. */
export interface Tree<E> {
  /** What an observation lists, in document order. */
  readonly nodes: readonly E[];
  /** Pieces of a node's text that are elements of their own, such as a word in bold. */
  readonly parts: readonly E[];
  /** All of those, and their containers. */
  readonly elements: readonly E[];
  parent(element: E): E | undefined;
  isShown(element: E): boolean;
  /** A node's own text. For any other element, all the text inside it. */
  text(element: E): string;
  fact(element: E, name: Fact): string;
  /** For a platform that has a longer form of an id too. */
  hasTestId?(element: E, id: string): boolean;
  /** Tests the keys that only the platform can judge. */
  is(element: E, key: 'tag' | 'className' | 'css' | 'nodeRef', value: string): boolean;
  /** The row, item or card that the element is a part of. */
  rowOf(element: E): E | undefined;
}

export interface SelectorMatch<E> {
  matches: E[];
  /** What `within` named. Without exactly one, nothing is searched. */
  scopes?: E[];
}

const ROLE_ALIASES: Record<string, string> = { textbox: 'input', searchbox: 'input', img: 'image' };

export const canonicalRole = (role: string) => (Object.hasOwn(ROLE_ALIASES, role) && ROLE_ALIASES[role]) || role;

/** A piece of text has nothing inside it. As a scope it stands for its row, and never for anything wider. */
export const isTextOnly = (scope: Selector) =>
  Object.keys(scope).every((key) => key === 'text' || key === 'textContains');

/** Everything that a selector matches. Acting needs exactly one. */
export function select<E>(tree: Tree<E>, { within, ...criteria }: Selector): SelectorMatch<E> {
  if (!within) return { matches: match(tree, criteria) };
  const { ancestor, ...anchor } = within;
  const anchors = match(tree, anchor);
  const isText = isTextOnly(anchor);
  const scopeOf = (element: E) =>
    ancestor ? ancestorOf(tree, element, ancestor) : isText ? (tree.rowOf(element) ?? element) : element;
  const scopes = [...new Set(anchors.flatMap((element) => scopeOf(element) ?? []))];
  const [scope] = scopes;
  if (scope === undefined || scopes.length > 1) return { scopes, matches: [] };
  const matches = match(tree, criteria, inside(tree, scope));
  return { scopes, matches: isText && !ancestor ? matches.filter((it) => !isInSubItem(tree, scope, it)) : matches };
}

/** In a tree or a thread, the items inside an item are rows of their own. A bare list of buttons is not. */
function isInSubItem<E>(tree: Tree<E>, item: E, element: E): boolean {
  const role = tree.fact(item, 'role');
  const chain = lineage(tree, element);
  const hasOwnWords = (at: E) => inside(tree, at).nodes.some((node) => node !== element && tree.text(node) !== '');
  const between = chain.slice(1, chain.indexOf(item));
  return role !== '' && between.some((at) => tree.fact(at, 'role') === role && hasOwnWords(at));
}

type Region<E> = Pick<Tree<E>, 'nodes' | 'parts' | 'elements'>;

/** An element and all that is in it, which in document order is one run of the list. */
export function inside<E>(tree: Tree<E>, outer: E): Region<E> {
  const held = new Set<E>();
  for (const element of tree.elements.slice(tree.elements.indexOf(outer))) {
    if (!contains(tree, outer, element)) break;
    held.add(element);
  }
  const isHeld = (element: E) => held.has(element);
  return { elements: [...held], nodes: tree.nodes.filter(isHeld), parts: tree.parts.filter(isHeld) };
}

function contains<E>(tree: Tree<E>, outer: E, element: E): boolean {
  for (let at: E | undefined = element; at !== undefined; at = tree.parent(at)) if (at === outer) return true;
  return false;
}

function match<E>(tree: Tree<E>, criteria: Criteria, { nodes, parts, elements }: Region<E> = tree): E[] {
  const { text, textContains, ...others } = criteria;
  const fits = fitting(tree, others);
  const reads = reading(text, textContains);
  if (!reads) return elements.filter((element) => fits(element) && tree.isShown(element));

  const byText = [...nodes, ...parts].filter((node) => reads(tree.text(node)) && tree.isShown(node));
  const holders = new Set(byText.flatMap((node) => lineage(tree, node)));
  const found =
    Object.keys(others).length === 0
      ? byText
      : elements.filter(
          (element) => fits(element) && (holders.has(element) || reads(tree.text(element))) && tree.isShown(element),
        );
  if (found.length > 0) return innermost(tree, found);
  // An icon button has no text, and people call it by its label.
  return nodes.filter((node) => fits(node) && reads(tree.fact(node, 'label')) && tree.isShown(node));
}

function reading(text: string | undefined, part: string | undefined): ((shown: string) => boolean) | undefined {
  if (text === undefined && part === undefined) return undefined;
  const [whole, piece] = [text && comparable(text), comparable(part ?? '')];
  // A piece that shows as nothing would be a part of every text.
  if (part !== undefined && piece === '') return () => false;
  return (shown) => {
    const plain = comparable(shown);
    return plain !== '' && (whole === undefined || plain === whole) && plain.includes(piece);
  };
}

function fitting<E>(tree: Tree<E>, criteria: Criteria): (element: E) => boolean {
  const tests: ((element: E) => boolean)[] = [];
  const { role, label } = criteria;
  if (role !== undefined) tests.push((element) => tree.fact(element, 'role') === canonicalRole(role));
  for (const key of ['nodeRef', 'tag', 'className', 'css'] as const) {
    const value = criteria[key];
    if (value !== undefined) tests.push((element) => tree.is(element, key, value));
  }
  for (const key of ['testId', 'placeholder'] as const) {
    const value = criteria[key] && comparable(criteria[key]);
    if (value === undefined) continue;
    const isLongForm = (element: E) => key === 'testId' && tree.hasTestId?.(element, value) === true;
    tests.push((element) => value !== '' && (comparable(tree.fact(element, key)) === value || isLongForm(element)));
  }
  if (label !== undefined) {
    const wanted = comparable(label);
    // With a role, the name of a button is its text too.
    const nameOf = (element: E) => tree.fact(element, 'label') || (role === undefined ? '' : tree.text(element));
    tests.push((element) => wanted !== '' && comparable(nameOf(element)) === wanted);
  }
  return (element) => tests.every((test) => test(element));
}

function ancestorOf<E>(tree: Tree<E>, element: E, wanted: Criteria & { parent?: Criteria }): E | undefined {
  const passes = ({ text, textContains, ...others }: Criteria, at: E | undefined) =>
    at !== undefined && fitting(tree, others)(at) && (reading(text, textContains)?.(tree.text(at)) ?? true);
  const { parent, ...own } = wanted;
  return lineage(tree, element)
    .slice(1)
    .find((at) => passes(own, at) && (!parent || passes(parent, tree.parent(at))));
}

function lineage<E>(tree: Tree<E>, element: E): E[] {
  const chain: E[] = [];
  for (let at: E | undefined = element; at !== undefined; at = tree.parent(at)) chain.push(at);
  return chain;
}

/** The containers of a match hold its text too, and are not further matches. */
function innermost<E>(tree: Tree<E>, found: E[]): E[] {
  if (found.length === 1) return found;
  const outer = new Set(found.flatMap((element) => lineage(tree, element).slice(1)));
  return found.filter((element) => !outer.has(element));
}
