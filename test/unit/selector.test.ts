import fc from 'fast-check';
import { expect, test } from 'vitest';
import { select, type Tree } from '../../src/apps/model/selector.ts';
import { stableSelector } from '../../src/apps/model/stable-selector.ts';
import { comparable } from '../../src/apps/model/text.ts';
import { check } from '../support/property.ts';

interface View {
  role: string;
  text: string;
  parent?: View;
  shown: boolean;
}

/** A screen that is no web page: rows of views, as a phone's would be. */
function screenOf(rows: Omit<View, 'parent'>[][]): Tree<View> {
  const root: View = { role: 'list', text: '', shown: true };
  const elements = [
    root,
    ...rows.flatMap((cells) => {
      const row: View = { role: 'row', text: cells.map(({ text }) => text).join(' '), parent: root, shown: true };
      return [row, ...cells.map((cell) => ({ ...cell, parent: row }))];
    }),
  ];
  return {
    elements,
    nodes: elements.filter(({ parent }) => parent?.role === 'row'),
    parts: [],
    parent: ({ parent }) => parent,
    isShown: ({ shown }) => shown,
    text: ({ text }) => text,
    fact: ({ role }, name) => (name === 'role' ? role : ''),
    is: (view, key, value) => key === 'css' && value === `${elements.indexOf(view)}`,
    rowOf: ({ parent }) => parent,
  };
}

const word = fc.constantFrom('Edit', 'Delete', 'Ann', 'Anna', 'Bob', '7');
const role = fc.constantFrom('button', 'text');
const screens = fc
  .array(fc.array(fc.record({ role, text: word, shown: fc.boolean() }), { minLength: 1, maxLength: 4 }), {
    maxLength: 6,
  })
  .map(screenOf);

test('a selector matches all that is shown and fits, and nothing else', () => {
  check(
    fc.property(screens, word, role, (tree, text, role) => {
      const fitting = tree.nodes.filter((view) => view.shown && view.text === text);
      expect(select(tree, { text }).matches).toEqual(fitting);
      expect(select(tree, { text, role }).matches).toEqual(fitting.filter((view) => view.role === role));
    }),
  );
});

test('within never reaches beyond the one row that has its text', () => {
  check(
    fc.property(screens, word, word, (tree, text, anchor) => {
      const rows = new Set(tree.nodes.filter((view) => view.shown && view.text === anchor).map(({ parent }) => parent));
      const inRow = tree.nodes.filter(
        (view) => rows.size === 1 && rows.has(view.parent) && view.shown && view.text === text,
      );
      expect(select(tree, { text, within: { text: anchor } }).matches).toEqual(inRow);
    }),
  );
});

test('a stable selector finds its own element alone', () => {
  check(
    fc.property(screens, (tree) => {
      for (const view of tree.nodes.filter(({ shown }) => shown)) {
        const selector = stableSelector(tree, view, [{ css: `${tree.elements.indexOf(view)}` }]);
        expect(select(tree, selector ?? {}).matches.map((match) => match === view)).toEqual([true]);
      }
    }),
  );
});

test("a row's button is named by its row's words, even while it is the only one", () => {
  const tree = screenOf([
    [
      { role: 'text', text: '1', shown: true },
      { role: 'text', text: 'Ann', shown: true },
      { role: 'button', text: 'Delete', shown: true },
    ],
  ]);
  expect(tree.nodes.slice(2).map((button) => stableSelector(tree, button, []))).toEqual([
    { role: 'button', text: 'Delete', within: { text: 'Ann' } },
  ]);
});

test('text compares the same with invisible characters, other spaces and either form of an accent', () => {
  const noise = fc.constantFrom('', '\u200b', '\u00ad', '\ufeff', '\u200e');
  const space = fc.constantFrom(' ', '\u00a0', '\n  ', '\u202f', '\u3000');
  check(
    fc.property(fc.array(fc.tuple(fc.constantFrom('Café', 'it', '日本'), noise, space)), (words) => {
      const written = words.map(([text, invisible, gap]) => invisible + text.normalize('NFD') + gap).join('');
      expect(comparable(written)).toBe(words.map(([text]) => text).join(' '));
    }),
  );
});
