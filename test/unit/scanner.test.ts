import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scanner } from '../../src/terminal/output/scanner.ts';
import { withoutQueries } from '../../src/terminal/output/sequence.ts';
import { check, cut, places, terminalOutput } from '../support/property.ts';

const mark = (payload: string, secret = 'secret') => Buffer.from(`\x1b]6973;${secret};${payload}\x07`);

function scan(chunks: readonly (Buffer | string)[]) {
  const output: Buffer[] = [];
  const marks: { payload: string; at: number }[] = [];
  let queries = 0;
  const scanner = new Scanner('secret', {
    output: (bytes) => output.push(Buffer.from(bytes)),
    mark: (payload) => marks.push({ payload, at: Buffer.concat(output).length }),
    query: () => queries++,
  });
  for (const chunk of chunks) scanner.scan(Buffer.from(chunk));
  scanner.end();
  return { output: Buffer.concat(output), marks, queries, modes: scanner.modes };
}

test('marks are found at their place and every other byte passes, however the reads fall', () => {
  check(
    fc.property(fc.array(terminalOutput, { minLength: 1, maxLength: 4 }), places, (parts, cuts) => {
      const stream = Buffer.concat(parts.flatMap((part, index) => [part, mark(`D;${index};/é`)]));
      const { output, marks } = scan(cut(stream, cuts));
      expect(output).toEqual(Buffer.concat(parts));
      expect(marks).toEqual(
        parts.map((_, index) => ({ payload: `D;${index};/é`, at: Buffer.concat(parts.slice(0, index + 1)).length })),
      );
    }),
  );
});

test('a mark without the secret is plain output', () => {
  const fake = mark('D;0;/', 'guess');
  expect(scan([fake])).toMatchObject({ output: fake, marks: [] });
});

test('a mark is found after a string that is too long to hold, at any cut', () => {
  const long = Buffer.from(`\x1b]52;c;${'A'.repeat(100_000)}`);
  const stream = Buffer.concat([long, mark('R')]);
  for (let place = long.length - 1; place < stream.length; place++) {
    expect(scan(cut(stream, [place])).marks).toEqual([{ payload: 'R', at: long.length }]);
  }
});

test('modes follow the last change', () => {
  expect(scan(['\x1b[?1049;1h\x1b[?20', '04h']).modes).toMatchObject({
    fullScreen: true,
    applicationKeys: true,
    bracketedPaste: true,
  });
  expect(scan(['\x1b[?47h\x1b[?1049l']).modes.fullScreen).toBe(false);
  expect(scan(['\x1b[?1049h\x1bc']).modes.fullScreen).toBe(false);
});

test('queries are noticed, and kept from a second terminal', () => {
  const queries = [
    '[c',
    '[>0c',
    '[6n',
    '[?2026$p',
    '[>q',
    '[?u',
    '[18t',
    ']11;?\x07',
    ']52;c;?\x1b\\',
    'P+q544e\x1b\\',
  ];
  const stream = queries.map((query) => `a\x1b${query}\x1b[1m`).join('');
  expect(scan([stream]).queries).toBe(queries.length);
  expect(withoutQueries(Buffer.from(stream)).toString()).toBe('a\x1b[1m'.repeat(queries.length));
});
