import fc from 'fast-check';
import { expect, test } from 'vitest';
import { covering } from '../../src/project/names.ts';
import { chooseLeftOut } from '../../src/project/snapshots/selection.ts';
import { check } from '../support/property.ts';

const BUDGET = { bytes: 1000, least: 10, large: 100 };

const projects = fc.array(
  fc.record({
    folders: fc.array(fc.constantFrom('a/', 'b/', 'c/'), { maxLength: 3 }),
    size: fc.oneof(fc.nat(100), fc.nat(100), fc.nat(1200)),
    isKnown: fc.boolean(),
  }),
  { maxLength: 80, size: 'max' },
);

test('what is kept fits, and nothing is left out of a project that fits', () => {
  check(
    fc.property(projects, (files) => {
      const named = files.map((file, at) => ({ ...file, name: `${file.folders.join('')}${at}` }));
      const sizes = new Map(named.map(({ name, size }) => [name, size]));
      const leftOut = chooseLeftOut(sizes, BUDGET, (name) => named.some((file) => file.name === name && file.isKnown));
      const weigh = (some: typeof named) => some.reduce((sum, { size }) => sum + Math.max(size, BUDGET.least), 0);
      const isOut = covering(leftOut);
      expect(weigh(named.filter(({ name }) => !isOut(name)))).toBeLessThanOrEqual(BUDGET.bytes);
      expect(leftOut.length > 0).toBe(weigh(named) > BUDGET.bytes);
      // Known source goes only when the small files alone are too much.
      const small = named.filter(({ size }) => size <= BUDGET.large);
      if (weigh(small) <= BUDGET.bytes) expect(small.filter(({ name, isKnown }) => isKnown && isOut(name))).toEqual([]);
    }),
  );
});
