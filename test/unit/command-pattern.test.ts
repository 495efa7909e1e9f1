import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesCommand } from '../../src/core/command-pattern.ts';
import { check } from '../support/property.ts';

test.for([
  ['npm publish', 'npm  publish --tag next', true],
  ['npm publish', 'npm publisher', false],
  ['npm publish', 'npm', false],
  ['git push * staging', 'git push --force origin staging', true],
  ['git push * staging', 'git push --force origin staging-two', false],
  ['dropdb test_*', 'dropdb shop', false],
] as const)('%s against %s', ([pattern, command, matches]) => {
  expect(matchesCommand(pattern, command)).toBe(matches);
});

test('a pattern means what the same regular expression does', () => {
  const wordsOf = (...units: string[]) =>
    fc.array(fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 3 }), {
      minLength: 1,
      maxLength: 4,
    });
  check(
    fc.property(wordsOf('a', 'b', '*'), wordsOf('a', 'b'), (pattern, command) => {
      const expression = new RegExp(`^${pattern.join(' ').replaceAll('*', '.*')}( |$)`);
      expect(matchesCommand(pattern.join(' '), command.join(' '))).toBe(expression.test(command.join(' ')));
    }),
  );
});
