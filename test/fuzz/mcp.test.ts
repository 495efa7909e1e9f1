import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IdScanner } from '../../src/mcp/id-scanner.ts';
import { check, cut, places } from '../support/property.ts';
import { textOf } from './inputs.ts';

test("the scanner finds a message's own id, wherever it stands and however the bytes are cut", () => {
  const text = textOf(...'"\\{}[],:é', 'id', '"id":1,');
  const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }), fc.record({ id: fc.nat() }));
  const fields = fc.dictionary(
    text.filter((key) => key !== 'id'),
    value,
    { maxKeys: 3 },
  );
  const id = fc.option(fc.oneof(fc.integer(), text), { nil: undefined });
  check(
    fc.property(fields, id, fields, fc.nat(1), places, (before, id, after, indent, cuts) => {
      const scanner = new IdScanner();
      const bytes = Buffer.from(JSON.stringify({ ...before, id, ...after }, null, indent));
      for (const piece of cut(bytes, cuts)) scanner.scan(piece);
      expect(scanner.id).toBe(id);
    }),
  );
});
