import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { type Criteria, type Fact, type Selector, select, type Tree } from '../../src/apps/model/selector.ts';
import { selector as selectorSchema } from '../../src/apps/model/selector-schema.ts';
import { stableSelector } from '../../src/apps/model/stable-selector.ts';
import { comparable, shorten } from '../../src/apps/model/text.ts';
import { parseArguments } from '../../src/command/arguments.ts';
import { check } from '../support/property.ts';
import { answerOrRefusal, textOf } from './inputs.ts';

interface Element extends Record<Fact, string> {
  text: string;
  shown: boolean;
  /** How many levels it lies above the place just inside the element before it. */
  rise: number;
}

/** Elements nested to any depth, each known by its place in document order. Those with no children are the nodes. */
function treeOf(all: Element[]): Tree<number> {
  const parents: (number | undefined)[] = [];
  const lineage = (at: number | undefined): number[] => (at === undefined ? [] : [at, ...lineage(parents[at])]);
  for (const [at, { rise }] of all.entries()) parents.push(at === 0 ? undefined : (lineage(at - 1)[rise] ?? 0));
  const elements = [...all.keys()];
  const nodes = elements.filter((at) => !parents.includes(at));
  return {
    elements,
    nodes,
    parts: [],
    parent: (at) => parents[at],
    isShown: (at) => lineage(at).every((above) => all[above]?.shown),
    text: (at) => nodes.flatMap((node) => (lineage(node).includes(at) && all[node]?.text) || []).join(' '),
    fact: (at, name) => all[at]?.[name] ?? '',
    is: (at, key, value) => key === 'css' && value === `${at}`,
    rowOf: (at) => lineage(parents[at]).find((above) => all[above]?.role === 'row'),
  };
}

const word = fc.constantFrom('Edit', 'Ann', 'Anna', 'Ann\u00a0Lee', '7', '\u200b');
const sometimes = fc.oneof(fc.constant(''), word);
const role = fc.constantFrom('button', 'text', 'row');
const shown = fc.nat(9).map((tenth) => tenth < 9);
const element = fc.record({
  role,
  text: sometimes,
  label: sometimes,
  placeholder: sometimes,
  testId: sometimes,
  shown,
  rise: fc.nat(2),
});
const trees = fc.array(element, { minLength: 1, maxLength: 25, size: 'max' }).map(treeOf);

const criteria: fc.Arbitrary<Criteria> = fc.oneof(
  fc.record({ text: word, role }, { requiredKeys: ['text'] }),
  fc.record({ textContains: word, testId: word }, { requiredKeys: ['textContains'] }),
  fc.record({ role, label: word }, { requiredKeys: ['role'] }),
  fc.record({ css: fc.nat(8).map(String) }),
);
const within = fc
  .tuple(criteria, fc.option(criteria))
  .map(([own, ancestor]) => (ancestor ? { ...own, ancestor } : own));
const selectors: fc.Arbitrary<Selector> = fc
  .tuple(criteria, fc.option(within, { freq: 2 }))
  .map(([own, within]) => (within ? { ...own, within } : own));

const isIn = (tree: Tree<number>, outer: number, at: number | undefined): boolean =>
  at !== undefined && (at === outer || isIn(tree, outer, tree.parent(at)));

test('every match is shown, is listed once, fits each key, and lies in the one scope', () => {
  check(
    fc.property(trees, selectors, (tree, selector) => {
      const { matches, scopes = [0] } = select(tree, selector);
      const { text, textContains, role, testId, css } = selector;
      expect(new Set(matches).size).toBe(matches.length);
      for (const at of matches) {
        expect(tree.isShown(at)).toBe(true);
        expect(scopes.map((scope) => isIn(tree, scope, at))).toEqual([true]);
        if (role) expect(tree.fact(at, 'role')).toBe(role);
        if (testId) expect(tree.fact(at, 'testId')).toBe(testId);
        if (css) expect(`${at}`).toBe(css);
        const names = [tree.fact(at, 'label'), ...tree.elements.filter((it) => isIn(tree, at, it)).map(tree.text)];
        if (text) expect(names.map(comparable)).toContain(comparable(text));
        if (textContains) expect(names.map(comparable).join('\n')).toContain(comparable(textContains));
      }
    }),
    1000,
  );
});

test('a text matches every node that shows it, so that a second one is never overlooked', () => {
  check(
    fc.property(trees, word.filter(comparable), (tree, text) => {
      const showing = tree.nodes.filter((at) => tree.isShown(at) && comparable(tree.text(at)) === comparable(text));
      if (showing.length > 0) expect(select(tree, { text }).matches).toEqual(showing);
    }),
  );
});

test('a text that shows as nothing matches nothing', () => {
  const blank = textOf('\u200b', ' ', '\u00ad', '\n').filter(Boolean);
  const key = fc.constantFrom('text', 'textContains', 'label', 'placeholder', 'testId');
  check(
    fc.property(trees, key, blank, (tree, key, text) => {
      expect(select(tree, { [key]: text }).matches).toEqual([]);
    }),
  );
});

test('a stable selector passes the schema, and finds its own element alone', () => {
  check(
    fc.property(trees, (tree) => {
      for (const at of tree.elements.filter(tree.isShown)) {
        const stable = selectorSchema.parse(stableSelector(tree, at, [{ css: `${at}` }]));
        expect(select(tree, stable).matches).toEqual([at]);
      }
    }),
    100,
  );
});

test('any JSON is refused by name, or is a selector that the engine takes and that parses to itself', () => {
  const key = fc.constantFrom(
    ...'text role label ariaLabel nodeRef elementId tag within ancestor parent txet'.split(' '),
  );
  const { given } = fc.letrec((tie) => ({
    given: fc.dictionary(key, fc.oneof({ maxDepth: 4 }, word, word, tie('given'), fc.jsonValue({ maxDepth: 1 })), {
      maxKeys: 2,
    }),
  }));
  const input = z.strictObject({ selector: selectorSchema });
  const refusals = ['invalid_argument', 'unsupported_argument', 'missing_argument'];
  check(
    fc.property(trees, given, (tree, selector) => {
      const parsed = answerOrRefusal(() => parseArguments(input, { selector }), ...refusals);
      if (!parsed) return;
      expect(parseArguments(input, parsed)).toEqual(parsed);
      expect(select(tree, parsed.selector).matches.every(tree.isShown)).toBe(true);
    }),
    1000,
  );
});

test('text that was made comparable stays as it is, and text that was shortened has whole characters', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), textOf(...'e\u0301\u200b\u00a0 \u2019\u2000\ufe0f😀'));
  check(
    fc.property(text, fc.integer({ min: 1, max: 10 }), (text, length) => {
      expect(comparable(comparable(text))).toBe(comparable(text));
      const short = shorten(text, length);
      expect(short.length).toBeLessThanOrEqual(length);
      expect(Buffer.from(short).toString()).toBe(short);
    }),
  );
});
