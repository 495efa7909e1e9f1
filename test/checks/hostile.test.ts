// Files that no parser was meant for.
import { expect, test } from 'vitest';
import { withinTime } from '../../src/core/time-limit.ts';
import { judge } from './reach-cases.ts';

const SIZE = 600;
const repeated = (piece: string) => piece.repeat(SIZE / piece.length);
const PIECES = [
  '\0\uFFFD',
  '(',
  '{',
  '[',
  '$(',
  '`${',
  '"',
  '/*',
  'a',
  ' ',
  'a.',
  'a ',
  '@a ',
  'x=1,',
  'if(a)',
  'f();\n',
  '<<A\n',
  '<a>',
  '{a,b}',
  '\\\n',
];
const PLACES: [command: string, path: string][] = [
  ['node --test', 'a.test.js'],
  ['node --test', 'a.js'],
  ['pytest', 'test_a.py'],
  ['pytest', 'a.py'],
  ['pytest', 'pyproject.toml'],
  ['go test', 'a_test.go'],
  ['cargo test', 'src/lib.rs'],
  ['rspec', 'spec/a_spec.rb'],
  ['mvn test', 'src/test/java/ATest.java'],
  ['mvn test', 'pom.xml'],
  ['cc test.c', 'test.c'],
  ['npm test', 'package.json'],
  ['mocha', '.mocharc.yml'],
  ['jest', 'jest.config.js'],
  ['make test', 'Makefile'],
  ['sh test.sh', 'test.sh'],
];

test.for(PLACES)('%s copes with any %s', async ([command, path]) => {
  for (const piece of PIECES) {
    const text = `${repeated(piece)} test`;
    expect(await judge(command, { [path]: text }, { [path]: `x\n${text}x` })).toHaveProperty('alterations');
  }
});

test.for([
  ['npm test', 'package.json', '{ "scripts": { "test": "jest" } }', '['],
  ['sh test.sh', 'test.sh', 'pytest', '( '],
] as const)('%s is altered by a %s that nests too deeply to read', async ([command, path, text, opening]) => {
  const { alterations } = await judge(command, { [path]: text }, { [path]: opening.repeat(50_000) });
  expect(alterations).toContainEqual(expect.objectContaining({ path }));
});

test('work that would never end is cut off', () => {
  const backtrack = () => /^(?=a)(a+)+\1$/.test(`${'a'.repeat(64)}!`);
  expect(() => withinTime(1, backtrack, () => new Error('too slow'))).toThrow('too slow');
});
