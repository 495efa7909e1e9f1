import { Terminal } from '@xterm/headless';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJsonc } from '../../src/core/jsonc.ts';
import { setInJsonc } from '../../src/core/jsonc-edit.ts';
import { settingsSections } from '../../src/runtime/settings.ts';
import { Mirror } from '../../src/terminal/output/mirror.ts';
import { actionsWith } from '../../src/window/actions/index.ts';
import { checkAction } from '../../src/window/actions/perform.ts';
import { addressOf } from '../../src/window/model/blocks/page.ts';
import { normalChord } from '../../src/window/protocol/chord.ts';
import {
  arrange,
  blocksOf,
  evenOut,
  insertAfter,
  insertAtLeft,
  keepOnly,
  type Layout,
  resize,
} from '../../src/window/protocol/layout.ts';
import { readAgents, recognise } from '../../src/window/settings/agents.ts';
import { describeSettings } from '../../src/window/settings/describe.ts';
import { defaultKeys } from '../../src/window/settings/keys.ts';
import { isQuiet } from '../../src/window/settings/sections.ts';
import { THEMES } from '../../src/window/settings/themes.ts';
import { LABELS } from '../../src/window/ui/labels.ts';
import { fuzzingOf } from '../fuzz/settings.ts';
import { check } from '../support/property.ts';
import { RELEASE } from '../support/release.ts';

test('after any splits, closes and drags, the blocks tile the tab, with one divider between neighbours', () => {
  const step = fc.tuple(
    fc.constantFrom('row', 'column', 'left', 'close', 'resize', 'even'),
    fc.nat(),
    fc.double({ min: 0, max: 1, noNaN: true }),
  );
  check(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      let layout: Layout = { block: 0 };
      const ids = new Set([0]);
      for (const [index, [kind, pick, share]] of steps.entries()) {
        const chosen: number = blocksOf(layout)[pick % ids.size] ?? 0;
        if (kind === 'resize') layout = resize(layout, chosen, share);
        else if (kind === 'even') layout = evenOut(layout);
        else if (kind === 'close')
          layout =
            keepOnly(layout, (id) => (id === chosen && ids.size > 1 && ids.delete(id) ? undefined : id)) ?? layout;
        else
          layout =
            kind === 'left' ? insertAtLeft(layout, index + 1, 0.2) : insertAfter(layout, chosen, index + 1, kind);
        if (kind === 'left' || kind === 'row' || kind === 'column') ids.add(index + 1);
      }
      const { cells, dividers } = arrange(layout);
      const rects = [...cells.values()];
      expect(new Set(cells.keys())).toEqual(ids);
      expect(rects.reduce((area, { width, height }) => area + width * height, 0)).toBeCloseTo(1, 9);
      expect(
        rects.every(({ x, y, width, height }) => width > 0 && height > 0 && Math.max(x + width, y + height) < 1 + 1e-9),
      ).toBe(true);
      expect(new Set(dividers.map(({ before }) => before)).size).toBe(ids.size - 1);
    }),
  );
});

test('setting a key in any file changes that key alone, and only adds bytes when the key is new', () => {
  const gap = fc.constantFrom('', ' ', '\n', '\r\n\t', ' /* }, é */ ', ' // "a": 1,\n');
  const name = fc.constantFrom('a', 'b', 'ключ');
  const { object } = fc.letrec<{ object: string; value: string }>((tie) => ({
    value: fc.oneof({ maxDepth: 2 }, fc.constantFrom('1', '"x // y"', '[1, {}]', 'null'), tie('object')),
    object: fc
      .tuple(fc.array(fc.tuple(gap, name, tie('value'), gap), { maxLength: 3 }), fc.boolean(), gap)
      .map(
        ([fields, comma, end]) =>
          `{${fields.map(([before, key, value, after]) => `${before}"${key}":${value}${after}`).join(',')}${comma && fields.length > 0 ? ',' : ''}${end}}`,
      ),
  }));
  const encodings = fc.constantFrom(
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\uFEFF${text}`),
    (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  );
  const withKey = (root: unknown, [key = '', ...rest]: string[], value: unknown): unknown => {
    const fields = typeof root === 'object' && !Array.isArray(root) ? Object(root) : {};
    return { ...fields, [key]: rest.length > 0 ? withKey(fields[key], rest, value) : value };
  };
  const file = fc
    .tuple(gap, fc.oneof({ weight: 9, arbitrary: object }, fc.constant('')), gap)
    .map((parts) => parts.join(''));
  check(
    fc.property(
      file,
      encodings,
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.constantFrom<unknown>(true, '語\n"', { c: [1] }),
      (text, encode, path, value) => {
        const before = encode(text);
        const { root } = parseJsonc(before);
        const after = setInJsonc(before, path, value);
        const { root: changed, mistake } = parseJsonc(after);
        expect([changed, mistake]).toEqual([withKey(root, path, value), undefined]);
        if (!((path[0] ?? '') in root))
          expect(after.reduce((kept, byte) => kept + Number(byte === before[kept]), 0)).toBe(before.length);
      },
    ),
    1000,
  );
});

async function checkMirror(runs: number): Promise<void> {
  const HISTORY = 20;
  const make = () => new Terminal({ cols: 40, rows: 5, scrollback: HISTORY, allowProposedApi: true });
  const write = (terminal: Terminal, bytes: Buffer) => new Promise<void>((resolve) => terminal.write(bytes, resolve));
  const linesOf = ({ buffer: { active } }: Terminal) =>
    Array.from({ length: active.length }, (_, row) => active.getLine(row)?.translateToString(true));
  const burst = fc.record({
    lines: fc.constantFrom(0, 1, 7, 9000, 20_000),
    cols: fc.constantFrom(40, 40, 30),
    looks: fc.boolean(),
  });
  for (const bursts of fc.sample(fc.array(burst, { minLength: 1, maxLength: 5 }), fuzzingOf(runs))) {
    const [whole, mirrored] = [make(), make()];
    const sizes = [{ position: 0, cols: 40, rows: 5 }];
    let bytes = Buffer.alloc(0);
    let answers = '';
    mirrored.onData((answer) => {
      answers += answer;
    });
    const log = { start: 0, end: 0, read: (from: number, to: number) => bytes.subarray(from, to) };
    const mirror = new Mirror({ log, sizes, fullScreen: false, modes: () => '', snapshot: () => Promise.reject() });
    for (const [index, { lines, cols, looks }] of bursts.entries()) {
      const output = Buffer.from(
        Array.from({ length: lines }, (_, line) => `\x1b[31m${index}\x1b[0m 語 \x1b[6n${line}\r\n`).join(''),
      );
      sizes.push({ position: bytes.length, cols, rows: 5 });
      bytes = Buffer.concat([bytes, output]);
      log.end = bytes.length;
      whole.resize(cols, 5);
      await write(whole, output);
      while ((looks || index === bursts.length - 1) && !mirror.isCurrent) {
        const piece = await mirror.next(() => HISTORY);
        mirrored.resize(piece.cols, piece.rows);
        await write(mirrored, piece.bytes);
      }
    }
    expect([linesOf(mirrored), mirrored.cols, answers]).toEqual([linesOf(whole), whole.cols, '']);
  }
}

describe('a mirror that falls behind at any points ends with the screen and history of one that saw every byte', () => {
  test('after a few floods', () => checkMirror(4));
  test('after many', RELEASE, () => checkMirror(20));
});

describe.each(Object.entries(THEMES))('the %s theme', (base, { colors, ansi }) => {
  const luminance = (hex: string) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
      const level = Number.parseInt(hex.slice(1 + index * 2, 3 + index * 2), 16) / 255;
      return sum + weight * (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
    }, 0.05);
  const contrast = (a: string, b: string) => Math.max(luminance(a) / luminance(b), luminance(b) / luminance(a));

  test('gives all text a contrast of at least 4.5', () => {
    const { text, muted, accent, good, warn, bad, chrome, surface, raised } = colors;
    const pairs = [text, muted, accent, good, warn, bad].flatMap((ink) =>
      [chrome, surface, raised].map((ground) => [ink, ground]),
    );
    // Black on dark and white on light are grounds for other colours.
    const inks = ansi.filter((_, index) => !(base === 'dark' ? [0] : [7, 15]).includes(index));
    expect(
      [...pairs, ...inks.map((ink) => [ink, surface])].filter(([ink = '', ground = '']) => contrast(ink, ground) < 4.5),
    ).toEqual([]);
  });
});

test('every action that is offered, and every setting, has a label', () => {
  const offered = actionsWith(new Map()).flatMap(({ name, isListed }) =>
    !isListed || name === 'view.open' ? [] : name,
  );
  const settings = describeSettings(settingsSections).flatMap(([key]) => [
    `setting.${key}`,
    `section.${key.split('.')[0]}`,
  ]);
  expect([...offered, ...settings].filter((key) => !(key in LABELS))).toEqual([]);
});

test.each(['linux', 'darwin'])("the default keys of %s are real, and leave the shell's alone", (platform) => {
  for (const [chord, action] of Object.entries(defaultKeys(platform))) {
    expect([normalChord(chord), checkAction(action, new Map())]).toEqual([chord, undefined]);
    expect(chord).not.toMatch(/^(ctrl\+|alt\+|shift\+)?([a-z[\]\\/]|enter|escape|up|down|left|right)$|^shift\+tab$/);
  }
});

test.each([
  ['3000', 'http://localhost:3000/'],
  [':8080/a?b', 'http://localhost:8080/a?b'],
  ['localhost:3000', 'http://localhost:3000/'],
  ['10.0.0.2/x', 'http://10.0.0.2/x'],
  ['example.com', 'https://example.com/'],
])('the address %s is %s', (typed, url) => expect(addressOf(typed)).toBe(url));

test.each([
  ['claude --continue', 'claude'],
  ['node --no-warnings /usr/lib/node_modules/@openai/codex/bin/codex.js', 'codex'],
  ['vim claude', undefined],
  ['node server.js claude', undefined],
])('`%s` is the agent %s', (line, id) => {
  expect(recognise(readAgents({}, []).values(), [{ name: 'main', args: line.split(' ') }])?.id).toBe(id);
});

test('quiet hours may cross midnight', () => {
  const at = (hour: number) => isQuiet({ enabled: true, from: '22:00', to: '08:00' }, new Date(2030, 0, 1, hour));
  expect([21, 22, 3, 8].map(at)).toEqual([false, true, true, false]);
});
