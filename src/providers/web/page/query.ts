// Which of a document's nodes a query covers.
import type { Query } from '../../../apps/model/provider.ts';
import { inside, isTextOnly, select } from '../../../apps/model/selector.ts';
import { searchable } from '../../../apps/model/text.ts';
import { closest, parentOf } from './dom.ts';
import { CONTROL_ROLES, stateOf } from './facts.ts';
import type { DomScreen } from './screen.ts';

/** With more matches than this, their rows aren't looked up. */
const MAX_MATCHES_WITH_ROWS = 260;

/** The parts of the page that a query is confined to, if it is. `held` is what its `within` matched. */
export function scopesOf(
  screen: DomScreen,
  { within, controls }: Query,
  held: Element | undefined,
): Element[] | undefined {
  if (within && held) return [(isTextOnly(within) && screen.rowOf(held)) || held];
  if (!controls?.root) return undefined;
  const matches = new Set(select(screen, controls.root).matches);
  return [...matches].filter((match) => !closest(parentOf(match), (at) => matches.has(at)));
}

export function coveredBy(screen: DomScreen, { find, controls }: Query, scopes: Element[] | undefined): Element[] {
  const roleOf = (node: Element) => screen.fact(node, 'role');
  const roots = new Set(scopes);
  const [only] = scopes?.length === 1 ? scopes : [];
  let all = screen.nodes;
  if (only) all = [...inside(screen, only).nodes];
  else if (scopes) all = all.filter((node) => closest(node, (at) => roots.has(at)));
  const nodes = controls ? all.filter((node) => CONTROL_ROLES.has(roleOf(node)) || roleOf(node) === 'clickable') : all;

  const wanted = searchable(find ?? '');
  if (!wanted) return nodes;
  const wordsOf = (node: Element) => [
    screen.text(node),
    screen.fact(node, 'label'),
    screen.fact(node, 'testId'),
    CONTROL_ROLES.has(roleOf(node)) ? (stateOf(node).value ?? '') : '',
  ];
  const found = all.filter((node) => wordsOf(node).some((text) => searchable(text).includes(wanted)));
  // What one looks for is usually the name of a row, and what one wants is the row's controls.
  const rows = new Set(found.length > MAX_MATCHES_WITH_ROWS ? [] : found.flatMap((node) => screen.rowOf(node) ?? []));
  const hits = new Set(found);
  const isBeside = (node: Element) =>
    rows.size > 0 && CONTROL_ROLES.has(roleOf(node)) && closest(node, (at) => rows.has(at));
  return nodes.filter((node) => hits.has(node) || isBeside(node));
}
