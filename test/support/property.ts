import fc from 'fast-check';
import { fuzzing, fuzzingOf } from '../fuzz/settings.ts';

export function check<Values extends unknown[]>(property: fc.IProperty<Values>, runs?: number): void {
  fc.assert(property, runs === undefined ? fuzzing : fuzzingOf(runs));
}

export function checkAsync<Values extends unknown[]>(property: fc.IAsyncProperty<Values>, runs: number): Promise<void> {
  return fc.assert(property, fuzzingOf(runs));
}

/** Cuts bytes at arbitrary places, as a pty's reads do. */
export function cut(bytes: Buffer, places: readonly number[]): Buffer[] {
  const edges = [0, ...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
}

export const places = fc.array(fc.nat(), { maxLength: 12 });

/** Output made of the things that terminal programs print, and of broken pieces of them. */
export const terminalOutput = fc
  .array(
    fc.oneof(
      {
        weight: 4,
        arbitrary: fc.constantFrom('\r\n', '\r\n', '\n', '\r', '\b', '\t', ' ', 'é', '日本', '😀', 'e\u0301', '\x07'),
      },
      { weight: 4, arbitrary: fc.string({ maxLength: 12 }) },
      {
        weight: 2,
        arbitrary: fc.constantFrom(
          ...[
            '[31m',
            '[0m',
            '[K',
            '[1K',
            '[2K',
            '[3C',
            '[2D',
            '[5G',
            '[2P',
            '[2@',
            '[3X',
            '[J',
            '[A',
            '[2;3H',
            '[?25l',
          ].map((rest) => `\x1b${rest}`),
          ...[']0;title\x07', ']8;;x\x1b\\', ']133;C\x07', ']133;D\x07', '(B', '', '[', ']'].map(
            (rest) => `\x1b${rest}`,
          ),
        ),
      },
      { weight: 1, arbitrary: fc.uint8Array({ maxLength: 3 }) },
    ),
    { maxLength: 60, size: 'max' },
  )
  .map((parts) => Buffer.concat(parts.map((part) => Buffer.from(part))));
