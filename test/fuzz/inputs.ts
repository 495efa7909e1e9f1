import fc from 'fast-check';
import { expect } from 'vitest';
import { TillerError } from '../../src/core/errors.ts';

/** Text made of a grammar's own pieces, which gets further into a parser than random characters do. */
export const textOf = (...pieces: string[]) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength: 16, size: 'max' });

/** What a parser gives, or undefined when it refuses with one of these codes. Any other throw fails the test. */
export function answerOrRefusal<Answer>(parse: () => Answer, ...codes: string[]): Answer | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof TillerError)) throw error;
    expect(codes).toContain(error.code);
    return undefined;
  }
}

/** Bytes with some of them changed, dropped or put in. */
export function damaged(original: fc.Arbitrary<Buffer>): fc.Arbitrary<Buffer> {
  const wound = fc.tuple(fc.nat(), fc.nat(4), fc.uint8Array({ maxLength: 3 }));
  return fc.tuple(original, fc.array(wound, { minLength: 1, maxLength: 3 })).map(([bytes, wounds]) =>
    wounds.reduce((whole, [place, dropped, added]) => {
      const at = place % (whole.length + 1);
      return Buffer.concat([whole.subarray(0, at), added, whole.subarray(at + dropped)]);
    }, bytes),
  );
}
