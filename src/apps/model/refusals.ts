import { distance } from 'fastest-levenshtein';
import { TillerError } from '../../core/errors.ts';
import { type NodeSummary, nameOf } from './node.ts';
import { type Criteria, canonicalRole, type Selector, type Tree } from './selector.ts';
import { searchable, shorten } from './text.ts';

export const MAX_CANDIDATES = 6;

/** Typos are looked for among this many nodes, so that a huge page fails quickly. */
const MAX_COMPARED = 5000;

/** The nodes that a selector which matched nothing may have meant, likeliest first. */
export function nearMisses<E>(tree: Tree<E>, criteria: Criteria, isControl: (node: E) => boolean): E[] {
  const { text, textContains, label, placeholder, testId, role } = criteria;
  const wanted = searchable(text ?? textContains ?? label ?? placeholder ?? testId ?? '');
  const likeness = (name: string, index: number) => {
    const shown = searchable(name);
    if (!shown || !wanted) return 0;
    if (shown.includes(wanted)) return 1 + wanted.length / shown.length;
    const longest = Math.max(shown.length, wanted.length);
    return index > MAX_COMPARED || longest > 100 ? 0 : Math.max(0, 1 - (2 * distance(shown, wanted)) / longest);
  };
  const score = (node: E, index: number) =>
    Math.max(...[tree.text(node), tree.fact(node, 'label'), tree.fact(node, 'testId')].map((n) => likeness(n, index))) +
    (role !== undefined && tree.fact(node, 'role') === canonicalRole(role) ? 0.3 : 0) +
    (isControl(node) ? 0.01 : 0);
  const ranked = tree.nodes
    .map((node, index) => ({ node, score: score(node, index) }))
    .filter((entry) => entry.score > 0)
    .sort((a, b) => b.score - a.score);
  return ranked
    .slice(0, MAX_CANDIDATES * 10)
    .map(({ node }) => node)
    .filter((node) => tree.isShown(node))
    .slice(0, MAX_CANDIDATES);
}

export const SCROLL_BOUNDARY = {
  code: 'scroll_boundary',
  message: 'Nothing moved: it is at its end, or does not scroll that way.',
};

export const showSelector = (selector: Selector) => shorten(JSON.stringify(selector), 200);

export function notFound(selector: Selector, candidates: NodeSummary[], why = ''): TillerError {
  const next = candidates.length > 0 ? 'candidates lists what comes nearest.' : 'Observe again, or wait for it.';
  return new TillerError('target_not_found', `Nothing matches ${showSelector(selector)}. ${why}${next}`, {
    candidates,
  });
}

export function ambiguousTarget(what: string, matchCount: number, candidates: NodeSummary[]): TillerError {
  const message = `${matchCount} elements match ${what}, and none was touched. Use a candidate's nodeRef, or narrow it with role or within.`;
  return new TillerError('target_ambiguous', message, { matchCount, candidates: candidates.slice(0, MAX_CANDIDATES) });
}

export function obscured(target: NodeSummary, cover: NodeSummary & { element: string }): TillerError {
  const name =
    cover.text || cover.label ? `${cover.element} (${JSON.stringify(cover.label ?? cover.text)})` : cover.element;
  const message = `The ${nameOf(target)} is covered by ${name}, and nothing was clicked. Dismiss the cover, wait for it to go, or select it if it is what you mean.`;
  return new TillerError('target_obscured', message, { cover });
}

export function disabled(target: NodeSummary): TillerError {
  return new TillerError('target_disabled', `The ${nameOf(target)} is disabled, and nothing was touched.`);
}

export function reobserve(why: string): TillerError {
  const message = `${why} Nothing was touched. Observe again, and select from what is there now.`;
  return new TillerError('reobserve_required', message);
}
