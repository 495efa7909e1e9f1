import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { renderLine } from '../../src/terminal/output/line.ts';
import type { Cursor } from '../../src/terminal/output/page.ts';
import { readRaw } from '../../src/terminal/output/raw-page.ts';
import { readTail, readText } from '../../src/terminal/output/text-page.ts';
import { COLS, joined, pages, request, START, text } from '../support/pages.ts';
import { check, cut, places, terminalOutput } from '../support/property.ts';
import { RELEASE } from '../support/release.ts';

describe('text', () => {
  test.each([
    ['colours', '\x1b[1;31mred\x1b[0m\r\n', 'red\n'],
    ['a title and a link', '\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\r\n', 'link\n'],
    ['a progress bar', ' 1%\r50%\r100%\r\n', '100%\n'],
    ['a frame that erases the last', 'a long frame\r\x1b[Kshort\r\n', 'short\n'],
    ['a spinner', '-\b\\\b|\bdone\r\n', 'done\n'],
    ['rows with CR line ends', 'name,total\rAda,120\rBo,7\r', 'name,total\nAda,120\nBo,7'],
    ['such rows that grow again', 'a,1\rbbb,22\rc,3\rc,4444444\r\n', 'a,1\nbbb,22\nc,3\nc,4444444\n'],
    ['a bar that a shorter word ends', 'got 1%\rgot 50%\rgot 100%\rdone\r\n', 'got 100%\ndone\n'],
    ['coloured frames', '\x1b[1mlong one\x1b[0m\r\x1b[1mb\x1b[0mye\r\n', 'long one\nbye\n'],
    ['frames after a move to the left edge', 'loading\x1b[1Gok\x1b[9Dx\r\n', 'loading\nok\nx\n'],
    ['a frame after backspaces', 'wait\b\b\b\bok\r\n', 'wait\nok\n'],
    ['wide frames', '日本語\rabc\r\n', '日本語\nabc\n'],
    ['a frame that erases what it leaves', 'a long frame\rshort\x1b[K\r\n', 'short\n'],
    ['a frame that blanks rub out', 'working\r       \rok\r\n', 'ok     \n'],
    ['a prompt that is printed again', '>>> abc\r>>> \r\n', '>>> abc\n'],
    ["a shell's line being edited", '$\x1b]133;B\x07ls -l\r$ca\r\n', '$ca -l\n'],
    ['a doubled return', 'a\r\r\nb\r\r\n', 'a\nb\n'],
    ['tabs and trailing spaces', 'a\tb  \r\n\x1b[1ma\tb  \r\n', 'a\tb  \na\tb  \n'],
    ['wide characters under a redraw', '日本語\r\x1b[2Cxy\r\n', '日xy語\n'],
    ['half a wide character erased', '日本\b\x1b[K\r\n', '日\n'],
    ['text at several rows', '\x1b[1;1Hone\x1b[2;1Htwo', 'one\ntwo'],
    ['a string that never ends', '\x1b]0;oops\r\nnext\r\n', '\nnext\n'],
    ['a byte that is not UTF-8', Buffer.from('ok\r\na\xffb\r\nc\r\n', 'latin1'), 'ok\na\uFFFDb\nc\n'],
  ])('of %s', (_, written, expected) => {
    expect(text(written)).toBe(expected);
  });

  test('of a bar that was redrawn for megabytes is its last frame', RELEASE, () => {
    const frames = Array.from({ length: 300_000 }, (_, frame) => `\rframe ${frame}`).join('');
    expect(text(`${frames}\r\n`)).toBe('frame 299999\n');
  });

  test('of frames holds only lines that were printed, and every row of a table once one leaves remains', () => {
    const row = fc.stringMatching(/^[a-z日]{1,6},\d{1,4}$/);
    check(
      fc.property(fc.array(row, { minLength: 1 }), (rows) => {
        const lines = text(rows.join('\r')).split('\n');
        expect([rows, rows.slice(-1)]).toContainEqual(lines);
      }),
    );
  });

  test('of megabytes of rows with CR line ends loses none', RELEASE, () => {
    const rows = ['name,total amount', ...Array.from({ length: 120_000 }, (_, row) => `r${100_000 + row},1`)];
    expect(text(`${rows.join('\r')}\r\n`, { maxBytes: 50_000 }) === `${rows.join('\n')}\n`).toBe(true);
  });

  test('from the middle of a line leaves out what came before, unless that is redrawn', () => {
    const from = { cursor: { seq: 2, offset: 0 } };
    expect(text('$ ls\r\x1b[2C\x1b[34mls\r\n', from)).toBe('ls\n');
    expect(text('1%\r99%\r\n', from)).toBe('99%\n');
  });

  test('has a tail that starts at a line', () => {
    expect(readTail(request('first\r\nsecond\r\nthird\r\n', { maxBytes: 10 }))).toBe('third\n');
    expect(readTail(request('one long line', { maxBytes: 4 }))).toBe('line');
  });
});

describe('pages', () => {
  const pageSize = fc.integer({ min: 1, max: 40 });

  test('of any size join to the text that rendering every line gives', () => {
    check(
      fc.property(terminalOutput, pageSize, (bytes, maxBytes) => {
        let expected = '';
        for (let from = 0; from < bytes.length; ) {
          const line = renderLine(bytes, { context: from, from, cols: COLS, final: true });
          expected += line.text;
          from = line.end;
        }
        const all = pages(readText, request(bytes, { maxBytes }));
        expect(joined(all)).toBe(expected);
        expect(expected).not.toMatch(/[\x1b\r]/);
        for (const { output } of all) expect(Buffer.byteLength(output)).toBeLessThanOrEqual(Math.max(maxBytes, 4));
      }),
    );
  });

  test.each([
    ['text', readText],
    ['raw', readRaw],
  ])('of %s that are read while output arrives join to the same as one read at the end', (_, read) => {
    check(
      fc.property(terminalOutput, places, pageSize, (bytes, cuts, maxBytes) => {
        let cursor: Cursor = START;
        let [seen, end] = ['', 0];
        const chunks = cut(bytes, cuts);
        for (const [index, chunk] of chunks.entries()) {
          end += chunk.length;
          const all = pages(
            read,
            request(bytes.subarray(0, end), { cursor, maxBytes, final: index === chunks.length - 1 }),
          );
          seen += joined(all);
          cursor = all.at(-1)?.next ?? cursor;
        }
        expect(seen).toBe(read(request(bytes)).output);
      }),
    );
  });

  test('of a very long line join whole, finished or not, plain or coloured', RELEASE, () => {
    check(
      fc.property(
        fc.constantFrom('x', '€', '😀a', '\x1b[31mé'),
        fc.integer({ min: 9000, max: 90_000 }),
        (unit, maxBytes) => {
          const line = unit.repeat(100_000);
          const expected = line.replaceAll('\x1b[31m', '');
          expect(text(`${line}\r\n`, { maxBytes }) === `${expected}\n`).toBe(true);
          const unfinished = pages(readText, request(line, { final: false }));
          expect(joined(unfinished) + unfinished.at(-1)?.partial === expected).toBe(true);
        },
      ),
      8,
    );
  });

  test('hold back half a character and half a sequence', () => {
    expect(readText(request(Buffer.from('a\r\nb日').subarray(0, -1), { final: false }))).toMatchObject({
      output: 'a\n',
      partial: 'b',
    });
    expect(readText(request('b\x1b[3', { final: false }))).toMatchObject({ output: '', partial: 'b', next: START });
  });

  test('refuse an offset that no reply gave', () => {
    for (const offset of [1, 4, 99])
      expect(() => readText(request('日\r\n', { cursor: { seq: 0, offset } }))).toThrow(/since_offset/);
  });
});
