// Lists whose rows are cases, so that a new row is a new test. A row that is added to any other list changes a test's input.
import type { Language } from './languages/language.ts';
import { bodyOf, declaredBy, isLoop, isSuite, isTest, type Outline } from './outline.ts';
import {
  codeOf,
  isGroup,
  isParens,
  type Node,
  nodesIn,
  type Phrase,
  phrasesIn,
  shapeOf,
  wordsIn,
} from './syntax/nodes.ts';

const FEEDS_TEST = /^(?:each|for|parametrize|expand|\w+Source)$/;
const EXPORTS = /^(?:module\.exports=|export|__all__=)(?:\{\}|\[\])$/;
const CHECKS = /^(?:[\w.]+\.)?\w*(?:assert|expect|check|verify)\w*[(!]/i;

export const isAssertion = (statement: Phrase, language: Language) =>
  language.assertion.test(codeOf(statement)) ||
  (CHECKS.test(codeOf(statement)) && !/^expect\.\w+\(/.test(codeOf(statement)));

/** Whether there is an assertion anywhere in a phrase, as in `run('adds', () => assert(…))`. */
export const holdsAssertion = (phrase: Phrase, language: Language) =>
  phrasesIn(phrase).some((inner) =>
    [inner, inner.slice(inner.findIndex(({ text }) => text === '=>') + 1)].some((part) => isAssertion(part, language)),
  );

/** The parts of a phrase that give a loop or a runner its cases. */
function feedsOf(phrase: Phrase, language: Language): Phrase[] {
  const fed = phrase.flatMap((node, index) =>
    isParens(node) && FEEDS_TEST.test(phrase[index - 1]?.text ?? '') && /^[.@]$/.test(phrase[index - 2]?.text ?? '')
      ? node.items
      : [],
  );
  if (!isLoop(phrase)) return fed;
  const body = bodyOf(phrase);
  // In `for (…) check(…)`, the body has no braces.
  const bare = !body && phrase[0]?.text === 'for' && isParens(phrase[1]) ? [phrase.slice(2)] : [];
  const inner = body?.items ?? bare;
  const checks = (item: Phrase) =>
    holdsAssertion(item, language) || phrasesIn(item).some((part) => isTest(part, language));
  if (!inner.some(checks)) return fed;
  if (phrase[0]?.text !== 'for') return [phrase.slice(0, -1)];
  // C's loops name their table in the body too.
  if (language.name === 'c') return [phrase];
  return [
    isParens(phrase[1]) && (phrase[2] === body || language.name === 'javascript')
      ? (phrase[1]?.items.flat() ?? [])
      : phrase.filter((node) => node !== body),
  ];
}

/** The literal that a phrase ends with, or that `.each` is called on. */
function literalOf(phrase: Phrase): Node | undefined {
  return phrase.findLast((node, index) => {
    const previous = phrase[index - 1];
    const isCall = isParens(node) && (isGroup(previous) || (previous?.kind === 'word' && previous.text !== 'in'));
    return node.kind === 'list' && !isCall;
  });
}

/** Whether a list is only gone through row by row, with nothing asserted afterwards about all the rows together. */
export function isListOfCases(name: string, { statements, language }: Outline): boolean {
  const phrases = statements.flatMap((statement) => phrasesIn(statement));
  const isWhole = (feed: Phrase) => /(?:^|\b(?:of|in) )([\w$]+)(?::|\.forEach)?$/.exec(codeOf(feed))?.[1] === name;
  const loops = phrases.filter((phrase) => feedsOf(phrase, language).some(isWhole));
  const declarations = phrases.filter((phrase) => declaredBy(phrase, language).includes(name));
  const uses = statements.flatMap(wordsIn).filter((word) => word === name).length - declarations.length;
  const asserts = (next: Phrase) =>
    !isTest(next, language) && !isSuite(next, language) && holdsAssertion(next, language);
  const sumsUp = (block: Phrase[]) =>
    block.some((each, at) => loops.includes(each) && block.slice(at + 1).some(asserts));
  const blocks = statements.flatMap(nodesIn).map(({ items }) => items);
  return uses > 0 && uses === loops.length && ![statements, ...blocks].some(sumsUp);
}

export function tablesIn({ statements, language }: Outline): Set<Node | undefined> {
  const phrases = statements.flatMap((statement) => phrasesIn(statement));
  const feeds = phrases.flatMap((phrase) => feedsOf(phrase, language));
  const fedWords = feeds.flatMap(wordsIn);
  const allWords = statements.flatMap(wordsIn);
  const count = (words: string[], name: string) => words.filter((word) => word === name).length;
  const declarations = fedWords.length
    ? phrases.map((phrase) => ({ phrase, name: declaredBy(phrase, language)[0] ?? '' }))
    : [];
  const declaredNames = declarations.map(({ name }) => name);
  const onlyFed = declarations.filter(
    ({ name }) =>
      fedWords.includes(name) && count(allWords, name) === count(fedWords, name) + count(declaredNames, name),
  );
  const exported = statements.filter((statement) => EXPORTS.test(shapeOf(statement)));
  // A script may keep its tests as a list or an object of functions.
  const ofTests = statements.filter(
    (statement) =>
      declaredBy(statement, language).length > 0 &&
      statement.at(-2)?.text === '=' &&
      statement.at(-1)?.items.length &&
      statement.at(-1)?.items.every((row) => holdsAssertion(row, language)),
  );
  return new Set([...ofTests, ...feeds, ...onlyFed.map(({ phrase }) => phrase), ...exported].map(literalOf));
}
