// Removes the differences that a formatter makes.
import { isGroup, isParens, type Node, type Phrase, textOf, unquoted } from './nodes.ts';
import type { Syntax } from './syntaxes.ts';

const BEFORE_EXPRESSION = /^(?:[=:,]|=>|assert|return|if|elif|while|in|import)$/;
const KEYWORD = /^(?:assert|return|if|elif|while|in|not|and|or|import|is|yield)$/;
const COMMA: Node = { kind: 'mark', text: ',', items: [] };

/** Whether the parentheses at `index` change nothing: they hold a whole expression, or an arrow's one parameter. */
function isRedundant(phrase: Phrase, index: number, syntax: Syntax): boolean {
  const [previous, node, next] = [phrase[index - 1], phrase[index], phrase[index + 1]];
  const [only, ...others] = node?.items ?? [];
  if (!isParens(node) || !only || others.length || only.at(-1) === COMMA) return false;
  if (next?.text === '=>') return only.length === 1 && only[0]?.kind === 'word';
  const isPython = syntax.ends === 'indent';
  const begins =
    !previous ||
    (BEFORE_EXPRESSION.test(previous.text) && (isPython || !/^(?:if|while|assert|import)$/.test(previous.text)));
  return begins && (!next || next.text === ',' || (isPython && next.text === ':'));
}

function tidyPhrase(phrase: Phrase, within: Node, syntax: Syntax): Phrase {
  const nodes = phrase.map((node, index) => {
    if (!isGroup(node)) return node;
    // Python's `(x,)` is a tuple, and so is always true.
    const previous = phrase[index - 1];
    const isCall =
      isGroup(previous) || (previous?.kind === 'word' && !KEYWORD.test(previous.text)) || previous?.text === 'import';
    const isTuple =
      syntax.ends === 'indent' && isParens(node) && !isCall && node.items.length === 2 && !node.items[1]?.length;
    const group = tidy(node, syntax);
    // How much `unittest.main` prints.
    if (previous?.text === 'main') group.items = group.items.filter((item) => !/^verbosity=\d$/.test(textOf(item)));
    if (isTuple) group.items[0]?.push(COMMA);
    return group;
  });
  if (nodes.at(-1)?.text === ',' && syntax.ends === 'semicolon') nodes.pop();
  if (!syntax.eitherQuote) return nodes;

  const [key, colon] = nodes;
  if (
    syntax.templates &&
    within.text === '{' &&
    key?.kind === 'string' &&
    colon?.text === ':' &&
    /^"\w+"$/.test(key.text)
  )
    nodes[0] = { ...key, kind: 'word', text: unquoted(key.text) };
  const arrow = nodes.findIndex((node, index) => node.text === '->' && nodes[index + 1]?.text === 'None');
  if (arrow >= 0) nodes.splice(arrow, 2);
  return nodes.flatMap((node, index) => {
    if (syntax.templates && /^\d+\.\d+$/.test(node.text)) return { ...node, text: String(Number(node.text)) };
    return isRedundant(nodes, index, syntax) ? (node.items[0] ?? []) : node;
  });
}

/** A docstring, or `'use strict'`. */
const isRemark = ([first, ...rest]: Phrase, syntax: Syntax) =>
  first?.kind === 'string' && !rest.length && (syntax.ends === 'indent' || first.text === '"use strict"');

export function tidy(group: Node, syntax: Syntax): Node {
  const items =
    group.kind === 'block' ? group.items.filter((item) => item.length && !isRemark(item, syntax)) : group.items;
  const kept = items.at(-1)?.length === 0 ? items.slice(0, -1) : items;
  return { ...group, items: kept.map((item) => tidyPhrase(item, group, syntax)) };
}
