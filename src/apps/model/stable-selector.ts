import { type Criteria, inside, type Selector, select, type Tree } from './selector.ts';

const MAX_NAME_LENGTH = 80;
const ANCHORS_TRIED = 3;
const REPEATED_ROLES = ['button', 'checkbox', 'radio', 'switch', 'clickable'];

/**
 * A selector that finds this element alone, and will again when the screen is next built.
 * `structural` are the platform's own ways to name it, best first, for where no words do.
 */
export function stableSelector<E>(tree: Tree<E>, element: E, structural: readonly Criteria[]): Selector | undefined {
  const names = namesOf(tree, element);
  const role = tree.fact(element, 'role');
  const row = tree.rowOf(element);
  const anchors = (row === undefined ? [] : inside(tree, row).nodes)
    .filter((node) => node !== element)
    .map((node) => tree.text(node))
    .filter((text) => isName(text) && text !== tree.fact(element, 'label'))
    // A row's number changes with its position, and its words don't.
    .sort((a, b) => Number(/\p{L}/u.test(b)) - Number(/\p{L}/u.test(a)))
    .slice(0, ANCHORS_TRIED);
  const inRow = [names[0] ?? [], role ? { role } : [], structural[0] ?? []]
    .flat()
    .flatMap((criteria) => anchors.map((text) => ({ ...criteria, within: { text } })));
  // The only Delete button of today is one of many tomorrow, so a control that sits in a row is named by its row.
  const ownWordsFirst = !REPEATED_ROLES.includes(role);
  return [...(ownWordsFirst ? [...names, ...inRow] : [...inRow, ...names]), ...structural].find((selector) => {
    const { matches } = select(tree, selector);
    return matches.length === 1 && matches[0] === element;
  });
}

function namesOf<E>(tree: Tree<E>, element: E): Criteria[] {
  const role = tree.fact(element, 'role');
  const kind = role && role !== 'text' ? { role } : {};
  const names: [keyof Criteria, string, Criteria][] = [
    ['testId', tree.fact(element, 'testId'), {}],
    ['label', tree.fact(element, 'label'), kind],
    ['text', tree.text(element), kind],
  ];
  return names.filter(([, name]) => isName(name)).map(([key, name, others]) => ({ ...others, [key]: name }));
}

function isName(text: string): boolean {
  return text !== '' && text.length <= MAX_NAME_LENGTH;
}
