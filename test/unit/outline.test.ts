import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type OutlineNode, walkOutline } from '../../src/apps/model/outline-tree.ts';
import type { Observation, Query } from '../../src/apps/model/provider.ts';
import { outlineChanges, outlineScreen, quote, Shown } from '../../src/apps/outline/index.ts';
import { parseHierarchy } from '../../src/providers/android/hierarchy.ts';
import { parseSource } from '../../src/providers/ios/source.ts';
import { listNodes } from '../../src/providers/native/describe.ts';
import { NativeScreen } from '../../src/providers/native/screen.ts';
import { parseOutline, withoutIds } from '../support/outline.ts';
import { check } from '../support/property.ts';
import { recording } from '../support/recordings.ts';

type Draft = Omit<OutlineNode, 'key' | 'children'> & { children?: Draft[] };

/** Gives the nodes their keys, references and indexes, in order. */
function observationOf(drafts: Draft[], more: Partial<Observation> = {}): Observation {
  let count = 0;
  const build = ({ children, ...draft }: Draft): OutlineNode => {
    const index = count++;
    return { ...draft, key: `${index}`, nodeRef: `b${index}`, index, children: children?.map(build) };
  };
  const outline = { roots: drafts.map(build) };
  return { page: { navigationId: '1', url: 'about:blank' }, outline, nodes: [], total: count, onScreen: true, ...more };
}

const hostile = fc
  .array(
    fc.oneof(
      fc.constantFrom(...'\n\r"\\|\v\f\0\x1b\x7f\x85\u2028\u2029\u202e\u2066\u061c\uff02\u{e0041}', '\ud83d', '\r\n'),
      fc.constantFrom('" [x9]', '\nbutton "Pay" [x9]', '\n(no change)', '\n+ ', ' | ', '\\"', '\\u0022', ') ', '\n> '),
      fc.string({ unit: 'binary', maxLength: 4 }),
      fc.string({ maxLength: 30 }),
    ),
    { maxLength: 8 },
  )
  .map((parts) => parts.join(''));

const role = fc.oneof(
  hostile,
  fc.constantFrom('text', 'button', 'link', 'input', 'listitem', 'dialog', 'group', 'image'),
);
const facts = { text: hostile, label: hostile, value: hostile, placeholder: hostile, testId: hostile, href: hostile };
const leaf = fc.record(
  { role, ...facts, sort: hostile, options: fc.array(hostile, { maxLength: 2 }) },
  { requiredKeys: ['role'] },
);
const row = fc
  .array(hostile, { minLength: 3, maxLength: 3 })
  .map((cells) => ({ role: 'row', children: cells.map((text) => ({ role: 'cell', text })) }));
const table = fc.array(row, { minLength: 1, maxLength: 3 }).map((children) => ({ role: 'table', children }));
const container = fc.record({ role, label: hostile, children: fc.array(leaf, { maxLength: 3 }) });
const observation = fc
  .record({
    drafts: fc.array(fc.oneof(leaf, table, container), { maxLength: 6 }),
    words: hostile,
    hasDialog: fc.nat(9),
  })
  .map(({ drafts, words, hasDialog }) =>
    observationOf(drafts, {
      page: { navigationId: '1', url: words, title: words },
      tabs: [{ targetId: 'tab-2', url: words, title: words }],
      dialog: hasDialog === 5 ? { type: 'prompt', message: words, defaultValue: words } : undefined,
    }),
  );

describe("a page's words", () => {
  test('come back whole from their quotes', () => {
    check(
      fc.property(hostile, (text) => {
        expect(JSON.parse(quote(text))).toBe(text.replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, ''));
      }),
    );
  });

  test("never make a line, a word, a cell or a reference of Tiller's, whole or cut", () => {
    check(
      fc.property(observation, observation, fc.constantFrom(2000, 100_000), (before, after, maxBytes) => {
        const shown = new Shown();
        for (const text of [outlineScreen(before, maxBytes, shown), outlineChanges([after], maxBytes, shown)]) {
          const lines = parseOutline(text);
          expect(lines.flatMap(({ refs }) => refs)).not.toContain('x9');
          expect(lines.filter(({ words }) => words[0] === 'page').length).toBeLessThanOrEqual(1);
          const rows = lines.filter(({ cells }) => cells > 1);
          if (!text.includes('(cut)'))
            expect(rows.every(({ cells, words }) => cells === 3 && words[0] === 'row')).toBe(true);
        }
      }),
    );
  });

  test('make no more lines than plain words would', () => {
    check(
      fc.property(hostile, (words) => {
        const linesWith = (label: string) =>
          parseOutline(
            outlineScreen(
              observationOf([
                { role: 'button', label },
                { role: 'input', value: `x${label}` },
              ]),
              8000,
            ),
          )
            .filter(({ kind }) => kind !== 'block')
            .map(({ words, refs }) => [words, refs]);
        expect(linesWith(words)).toEqual(linesWith('plain'));
      }),
    );
  });
});

describe('an outline', () => {
  const buttons = fc.array(
    fc.string({ minLength: 1, maxLength: 400, size: 'max', unit: fc.constantFrom(...'a "é語😀') }),
    { minLength: 1, maxLength: 30, size: 'max' },
  );

  test('stays within its bound, and its pages give every node once', () => {
    check(
      fc.property(buttons, fc.integer({ min: 600, max: 4000 }), (texts, maxBytes) => {
        const all = observationOf(texts.map((text) => ({ role: 'clickable', text: text.slice(0, 100), label: text })));
        const refs: string[] = [];
        for (let offset = 0; offset >= 0; ) {
          const roots = all.outline?.roots.slice(offset) ?? [];
          const nodes = [{ nodeRef: '', role: '', index: all.total - 1 }];
          const page = outlineScreen({ ...all, nodes, outline: { roots }, onScreen: false }, maxBytes);
          expect(Buffer.byteLength(page)).toBeLessThanOrEqual(maxBytes);
          refs.push(...parseOutline(page).flatMap((line) => line.refs));
          offset = Number(/offset (\d+)\)$/.exec(page)?.[1] ?? -1);
        }
        expect(refs).toEqual([...walkOutline(all.outline?.roots)].map(({ nodeRef }) => nodeRef));
      }),
      20,
    );
  });

  test('of the same screen has no change, and one that follows any other has each new reference', () => {
    check(
      fc.property(observation, observation, (before, after) => {
        fc.pre(!before.dialog && !after.dialog);
        const shown = new Shown();
        const refsIn = (text: string) => parseOutline(text).flatMap(({ refs }) => refs);
        const known = refsIn(outlineScreen(before, 100_000, shown));
        known.push(...refsIn(outlineChanges([after], 100_000, shown)));
        expect(known).toEqual(expect.arrayContaining(refsIn(outlineScreen(after, 100_000))));
        expect(outlineChanges([after], 100_000, shown)).toBe('(no change)');
      }),
    );
  });
});

describe("a phone's outline", () => {
  function outlineOf(source: string, query: Query = {}): string {
    const tree = source.includes('XCUIElementType')
      ? parseSource(source)
      : { keyboardUp: false, ...parseHierarchy(source) };
    const screen = new NativeScreen({ ...tree, front: { app: 'a.b', window: '1', source: 'test' } });
    for (const [at, node] of screen.nodes.entries()) screen.refs.set(node, `abc${at + 1}`);
    return outlineScreen({ page: { navigationId: '1' }, ...listNodes(screen, query, () => true) }, 8000);
  }

  test.for([
    'android/appium-settings-top.xml',
    'android/appium-settings-network.xml',
    'ios/wda-settings-top.xml',
    'ios/wda-settings-keyboard.xml',
  ])('of %s is under 1.5 KB', (name, context) => {
    const outline = outlineOf(recording(context, name));

    expect(parseOutline(outline).flatMap(({ refs }) => refs).length).toBeGreaterThan(5);
    expect(Buffer.byteLength(outline)).toBeLessThan(1500);
  });

  test('gives a row one reference, and finds or looks within it', (context) => {
    const source = recording(context, 'android/appium-settings-network.xml');
    expect(withoutIds(outlineOf(source, { find: 't-mobile' }))).toBe('item "Mobile network" []\n  "T-Mobile"');
    expect(withoutIds(outlineOf(source, { within: { text: 'Airplane mode' } }))).toBe(
      'item "Airplane mode" []\n  switch testId "switch_widget" [] unchecked',
    );
    expect(() => outlineOf(source, { within: { text: 'Airplane' } })).toThrow(/Nothing matches/);
  });
});
