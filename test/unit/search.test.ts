import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MASK } from '../../src/core/redaction/index.ts';
import { renderLine } from '../../src/terminal/output/line.ts';
import type { Cursor } from '../../src/terminal/output/page.ts';
import { type Range, Scan } from '../../src/terminal/output/scan.ts';
import { type Found, search } from '../../src/terminal/output/search.ts';
import { foldedTail, lastLines, lastRuns } from '../../src/terminal/output/tail.ts';
import { readText } from '../../src/terminal/output/text-page.ts';
import { Pattern } from '../../src/terminal/pattern.ts';
import { COLS, joined, pages, range, text } from '../support/pages.ts';
import { check, checkAsync, terminalOutput } from '../support/property.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { numbers } from '../support/text.ts';

const textOf = (all: Range, cursor: Cursor = all.cursor) =>
  joined(pages(readText, { ...all, cursor, maxBytes: 2 ** 22 }));
const linesOf = (whole: string) => (whole === '' ? [] : whole.replace(/\n$/, '').split('\n'));

/** Every match, from searches that each have room for `count`. */
async function searchAll(all: Range, source: string, { context = 0, count = Infinity, blockBytes = 120_000 } = {}) {
  const found: Found[] = [];
  for (let cursor: Cursor | undefined = all.cursor; cursor; ) {
    const scan = new Scan({ ...all, cursor }, blockBytes);
    scan.line = await Scan.linesBefore(all, cursor);
    let taken = 0;
    const page = await search(scan, new Pattern(source, 'search'), {
      context,
      fits: () => ++taken <= count,
      stop: () => false,
    });
    found.push(...page.matches);
    cursor = page.hasMore ? page.next : undefined;
  }
  return found;
}

const words = fc.constantFrom('a', 'b', 'ab', 'B', '1', '12', ' ', 'é', '日', '{', '[', '*', 'key', 'hidden]');
const lines = fc
  .array(
    fc.oneof(
      { weight: 5, arbitrary: words },
      { weight: 3, arbitrary: fc.constantFrom('\r\n', '\r\n', '\n', '\r\r\n') },
      fc.constantFrom('\x1b[31m', '\x1b[m', '\x1b[K', '\x1b(B', '\r', '\b', '\t', ` ${FAKE_KEY} `, '\x1b]133;D\x07'),
    ),
    { maxLength: 80, size: 'max' },
  )
  .map((parts) => Buffer.from(parts.join('')));
const output = fc.oneof(lines, lines, terminalOutput);

const { pattern } = fc.letrec<{ pattern: string; part: string }>((tie) => ({
  part: fc
    .tuple(
      fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(
          ...'aab1 é日.{',
          '\\d',
          '\\w',
          '\\s',
          '[a-b]',
          '[^a]',
          '\\[',
          '\\]',
          'key',
          'den',
          'Zq7',
          '\\x61',
        ),
        fc.constantFrom('a', 'b', '1', '2'),
        fc.tuple(fc.constantFrom('(', '(?:', '(?=', '(?!'), tie('pattern')).map(([open, inner]) => `${open}${inner})`),
      ),
      fc.constantFrom('', '', '', '', '', '?', '*', '+', '{2}', '{1,2}', '{0,1}', '+?'),
    )
    .map((parts) => parts.join('')),
  pattern: fc
    .array(
      fc.tuple(
        fc.constantFrom('', '', '^'),
        fc.array(tie('part'), { minLength: 1, maxLength: 3 }),
        fc.constantFrom('', '', '$'),
      ),
      { minLength: 1, maxLength: 2 },
    )
    .map((branches) => branches.map((branch) => branch.flat().join('')).join('|')),
}));

describe('a search', () => {
  test('gives what a search of the whole text gives, in any pages, and each cursor leads to its line', async () => {
    const sizes = fc.record({
      context: fc.nat(1),
      count: fc.constantFrom(1, 3, Infinity),
      blockBytes: fc.constantFrom(1, 7, 40, 9999),
    });
    await checkAsync(
      fc.asyncProperty(output, pattern, fc.boolean(), sizes, async (bytes, source, anyCase, options) => {
        const all = range(bytes);
        const whole = linesOf(textOf(all));
        const regex = new RegExp(source, anyCase ? 'im' : 'm');
        const found = await searchAll(all, anyCase ? `(?i)${source}` : source, options);
        const expected = whole.flatMap((line, index) => (regex.test(line) ? [index + 1] : []));
        expect(found.map(({ line }) => line)).toEqual(expected);
        for (const { line, text, cursor, before, after } of found) {
          expect(linesOf(textOf(all, cursor))).toEqual(whole.slice(line - 1));
          if (whole.some(({ length }) => length > 400)) continue;
          expect([...before, text, ...after]).toEqual(whole.slice(line - 1 - before.length, line + after.length));
        }
      }),
      200,
    );
  });

  test('rules out no text that matches', () => {
    check(
      fc.property(fc.array(words, { maxLength: 8 }), pattern, (parts, source) => {
        const line = parts.join('');
        fc.pre(new RegExp(source).test(line));
        expect(new Pattern(source, 'search').sieve()(Buffer.from(`${line}\n`))).toBe(true);
      }),
      1000,
    );
  });

  test.for(['(ERROR|FATAL).*timeout', 'took \\d{4,}ms', '(?i)warn', '^12$', 'ошибка'])(
    'rules out text by %s',
    (source) => {
      expect(new Pattern(source, 'search').sieve()(Buffer.from('ERROR 12 took 120ms\n'))).toBe(false);
    },
  );

  test('gives each line of context once, also across blocks', async () => {
    const found = await searchAll(range(numbers(40)), '^(10|12|17|40)$', { context: 3, blockBytes: 12 });
    expect(found.map(({ before, text, after }) => `${before}<${text}>${after}`)).toEqual([
      '7,8,9<10>11',
      '<12>13,14,15',
      '16<17>18,19,20',
      '37,38,39<40>',
    ]);
  });

  test('finds the mask, and nothing of a key', async () => {
    const all = range(`${numbers(50)}TOKEN=${FAKE_KEY.replace('api', '\x1b[1mapi')}\r\n${numbers(50)}`);
    for (const probe of ['Zq7', 'TOKEN=s', 'TOKEN=.{20}', '\\*'])
      expect(await searchAll(all, probe, { blockBytes: 100 })).toEqual([]);
    for (const source of ['key hidden', 'TOKEN=\\[', 'Zq7|hidden', 'TOKEN=.{12}$'])
      expect(await searchAll(all, source, { blockBytes: 100 })).toMatchObject([{ line: 51, text: `TOKEN=${MASK}` }]);
  });

  test('runs no slow pattern on the strength of a guess at a key', async () => {
    const all = range(`${'a'.repeat(40)}\n${FAKE_KEY}\n${numbers(100)}`);
    const slow = (guess: string) => searchAll(all, `(?=a)(a+)+\\s${guess}`, { blockBytes: 200 });
    expect(await slow(FAKE_KEY.slice(0, 16))).toEqual([]);
    await expect(slow('aaaa')).rejects.toMatchObject({ code: 'pattern_too_slow' });
  });

  test('refuses a pattern that is slow on each of many lines, and takes one that only starts with .*', async () => {
    await expect(searchAll(range(`${'a'.repeat(25)}!\n`.repeat(5000)), '^(?=a)(a+)+\\s')).rejects.toMatchObject({
      code: 'pattern_too_slow',
    });
    expect(await searchAll(range(`end ${'ab '.repeat(20_000)}\n`.repeat(40)), '.*end(?= b)')).toEqual([]);
  });

  test('takes a line of megabytes as one line', async () => {
    const all = range(`first\n${'ab '.repeat(400_000)}needle${' ab'.repeat(400_000)} needle.\nlast\n`);
    expect(await searchAll(all, '^[b ]|[ab ]$')).toEqual([]);
    expect(await searchAll(all, 'needle|last', { count: 1 })).toMatchObject([
      { line: 2, text: expect.stringMatching(/^….{100,400}needle.{100,400}…$/), cursor: { seq: 6, offset: 0 } },
      { line: 3, text: 'last' },
    ]);
  });
});

test('the fast path gives the text that the renderer gives', () => {
  check(
    fc.property(output, (bytes) => {
      let rendered = '';
      for (let from = 0, context = 0; from < bytes.length; ) {
        const line = renderLine(bytes, { context, from, cols: COLS, final: true });
        rendered += line.text;
        from = line.end;
        if (bytes[from - 1] === 0x0a) context = from;
      }
      expect(text(bytes)).toBe(rendered);
    }),
    1000,
  );
});

describe('a tail', () => {
  test('is the end of the whole text', async () => {
    await checkAsync(
      fc.asyncProperty(
        output,
        fc.constantFrom(1, 1, 900),
        fc.integer({ min: 1, max: 9000 }),
        fc.boolean(),
        async (bytes, times, most, final) => {
          const all = range(Buffer.concat(Array(times).fill(bytes)), { final });
          const count = times === 1 ? (most % 9) + 1 : most;
          const last = pages(readText, { ...all, maxBytes: 2 ** 22 }).at(-1);
          const output = (textOf(all).match(/[^\n]*\n|[^\n]+/g) ?? []).slice(-count).join('');
          expect(await lastLines(all, count, 2 ** 22)).toEqual({ ...last, output });
        },
      ),
      40,
    );
  });

  test('keeps the last lines when not all fit', async () => {
    expect(await lastLines(range(numbers(100)), 50, 8)).toMatchObject({ output: '99\n100\n', truncated: true });
  });

  test('folds a long run of identical lines, and counts it', async () => {
    const runs = await lastRuns(range(`start\n${'again\r\n'.repeat(50_000)}end\nend\n$ `, { final: false }), 100);
    expect(foldedTail(runs, 100).text).toBe('start\nagain\n[repeated 49999 more times]\nend\nend\n$ ');
  });
});
