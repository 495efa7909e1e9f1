// @module-tag release

import xterm from '@xterm/headless/lib-headless/xterm-headless.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineDraft } from '../../src/terminal/input/draft.ts';
import { readRaw } from '../../src/terminal/output/raw-page.ts';
import { Scanner } from '../../src/terminal/output/scanner.ts';
import { withoutQueries } from '../../src/terminal/output/sequence.ts';
import { readTail, readText } from '../../src/terminal/output/text-page.ts';
import { type Mark, parseMark } from '../../src/terminal/shell/marks.ts';
import { joined, pages, request, text } from '../support/pages.ts';
import { check, checkAsync, cut, places } from '../support/property.ts';
import { answerOrRefusal, textOf } from './inputs.ts';

const SECRET = 'secret';
const MARK = `\x1b]6973;${SECRET};`;

/** Unlike what programs print, this is mostly the insides of sequences, in any order, and bytes that are no UTF-8. */
const noise = fc
  .array(
    fc.oneof(
      fc.constantFrom('\x1b', '\x1b[', '\x1b]', '\x1bP', '\x1b\\', '\x07', '\x18', '\r', '\n', '\b', '\t', '\0'),
      fc.constantFrom(...'?;>$ 16cnmhlqHKJCDGPX@Z', '999999999999', '1049', '2004', '133;D', '11;?', '[c', '[6n'),
      fc.constantFrom(
        '\x1b[c',
        '\x1b[6n',
        '\x1b]11;?\x07',
        '\x1bc',
        '\x1b[?1049h',
        'é',
        '日',
        '😀',
        '\u0301',
        '\u200d',
      ),
      fc.uint8Array({ maxLength: 4 }),
    ),
    { maxLength: 50, size: 'max' },
  )
  .map((parts) => Buffer.concat(parts.map((part) => Buffer.from(part))));

function scan(chunks: readonly Buffer[]) {
  const output: Buffer[] = [];
  const heard: { what: 'mark' | 'query' | 'command'; payload?: string }[] = [];
  const scanner = new Scanner(SECRET, {
    output: (bytes) => output.push(Buffer.from(bytes)),
    mark: (payload) => heard.push({ what: 'mark', payload }),
    query: () => heard.push({ what: 'query' }),
    command: (payload) => heard.push({ what: 'command', payload }),
  });
  for (const chunk of chunks) scanner.scan(chunk);
  scanner.end();
  const marks = heard.flatMap(({ what, payload = '' }) => (what === 'mark' ? [parseMark(payload)] : []));
  return { output: Buffer.concat(output), heard, marks, modes: scanner.modes.replay() };
}

describe('marks', () => {
  const words = fc.string({ unit: fc.constantFrom(...'/;a 0é日\\\t') });
  const code = fc.nat(255);
  const written = fc.oneof(
    words.map((cwd): [string, Mark] => [`A;${cwd}`, { kind: 'prompt', cwd }]),
    code.map((code): [string, Mark] => [`B;${code}`, { kind: 'input', code }]),
    words.map((text): [string, Mark] => [`C;${text}`, { kind: 'start', text: text || undefined }]),
    fc.constant<[string, Mark]>(['R', { kind: 'run' }]),
    fc.tuple(code, words).map(([code, cwd]): [string, Mark] => [`D;${code};${cwd}`, { kind: 'end', code, cwd }]),
  );

  test('are read as written whatever noise lies between, and the noise is kept whole', () => {
    check(
      fc.property(fc.array(fc.tuple(noise, written), { maxLength: 5 }), places, (parts, cuts) => {
        const stream = parts.flatMap(([before, [payload]]) => [before, Buffer.from(`${MARK}${payload}\x07`)]);
        const { output, marks } = scan(cut(Buffer.concat(stream), cuts));
        expect(marks).toEqual(parts.map(([, [, mark]]) => mark));
        expect(output).toEqual(Buffer.concat(parts.map(([before]) => before)));
      }),
    );
  });

  test('that noise breaks into keep their secret, and give only whole exit codes', () => {
    check(
      fc.property(fc.array(fc.tuple(fc.constantFrom('', 'B;', 'D;', 'D;1'), noise)), places, (parts, cuts) => {
        const stream = parts.flatMap(([start, rest]) => [Buffer.from(MARK + start), rest]);
        const { output, marks } = scan(cut(Buffer.concat(stream), cuts));
        expect(output.toString()).not.toContain(SECRET);
        for (const mark of marks) if (mark?.kind === 'end') expect(Number.isInteger(mark.code)).toBe(true);
      }),
    );
  });
});

describe('noise', () => {
  const pageSize = fc.integer({ min: 1, max: 40 });

  test('means the same to the scanner however the reads fall', () => {
    check(fc.property(noise, places, (bytes, cuts) => void expect(scan(cut(bytes, cuts))).toEqual(scan([bytes]))));
  });

  test('holds no query for a second terminal to answer', () => {
    check(
      fc.property(noise, (bytes) => {
        expect(scan([withoutQueries(bytes)]).heard).not.toContainEqual({ what: 'query' });
      }),
      1000,
    );
  });

  test('reads as the same text in pages of any size, with no control character, and ends in its tail', () => {
    check(
      fc.property(noise, pageSize, (bytes, maxBytes) => {
        const whole = text(bytes);
        expect(text(bytes, { maxBytes })).toBe(whole);
        expect(whole).not.toMatch(/[\0-\x08\x0b-\x1f\x7f]/);
        expect(whole.endsWith(readTail(request(bytes, { maxBytes })))).toBe(true);
      }),
    );
  });

  test('reads raw as it was written, in pages of any size', () => {
    check(
      fc.property(noise, pageSize, (bytes, maxBytes) => {
        expect(joined(pages(readRaw, request(bytes, { maxBytes })))).toBe(bytes.toString());
      }),
    );
  });

  test('is read to its end from any cursor, or the cursor is refused', () => {
    check(
      fc.property(noise, fc.nat(), fc.nat(3), fc.constantFrom(readText, readRaw), (bytes, at, offset, read) => {
        const cursor = { seq: at % (bytes.length + 1), offset };
        const all = answerOrRefusal(() => pages(read, request(bytes, { cursor, maxBytes: 7 })), 'invalid_cursor');
        if (all) expect(all.at(-1)?.next).toEqual({ seq: bytes.length, offset: 0 });
      }),
    );
  });
});

describe('a line is what xterm.js shows', () => {
  const sequence = (actions: string) =>
    fc
      .tuple(fc.constantFrom('', '0', '1', '2', '5'), fc.constantFrom(...actions))
      .map((parts) => `\x1b[${parts.join('')}`);
  const moves = fc.oneof(fc.constantFrom('\r', '\b', '\x1b[1m', '\x1b]0;title\x07'), sequence('CDG`'));
  const erasing = fc.oneof(sequence('XP@'), fc.constantFrom('\x1b[K', '\x1b[1K', '\x1b[2K', '\x1b[J'));

  test.each([
    ['as it is moved over and edited', fc.oneof(fc.constantFrom('a', 'bc', 'd e'), moves, erasing)],
    ['with wide and accented characters', fc.oneof(fc.constantFrom('a', '日', '本語', 'e\u0301'), moves, erasing)],
  ])('%s', async (_, stroke) => {
    const terminal = new xterm.Terminal({ cols: 200, rows: 1, allowProposedApi: true });
    await checkAsync(
      fc.asyncProperty(fc.array(stroke, { maxLength: 20, size: 'max' }), async (strokes) => {
        await new Promise<void>((resolve) => terminal.write(`\x1bc${strokes.join('')}`, resolve));
        const shown = terminal.buffer.active.getLine(0)?.translateToString().trimEnd();
        expect(text(`\x1b]133;B\x07${strokes.join('')}`, { cols: 200 }).trimEnd()).toBe(shown);
        // Away from a prompt the same holds, unless a frame left remains and so became a line of its own.
        const output = text(strokes.join(''), { cols: 200 });
        if (!output.includes('\n')) expect(output.trimEnd()).toBe(shown);
      }),
      300,
    );
  });
});

test('the guard is shown just the lines that any keys then enter', () => {
  const keys = textOf(...'a \r\n\x03\x15\x17\x7f\t\x1b😀', '\x1b[200~', '\x1b[201~', '\x1b[A', '\x1b[', 'rm ');
  check(
    fc.property(fc.array(keys, { maxLength: 5 }), (inputs) => {
      const draft = new LineDraft();
      for (const input of inputs) {
        const foreseen = draft.preview(input);
        expect({ lines: draft.type(input, 'agent', true), unsent: draft.text }).toEqual(foreseen);
      }
    }),
  );
});
