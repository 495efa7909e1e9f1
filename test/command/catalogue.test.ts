import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { OVERVIEW, TOPICS } from '../../src/cli/topics.ts';
import { type CommandFamily, readCatalogue } from '../../src/command/catalogue.ts';
import { CommandLine } from '../../src/command/command-line.ts';
import { DIST, FIXTURES } from '../support/sandbox.ts';

test('every public command, tool, argument and action is still there', () => {
  const rows = readFileSync(join(FIXTURES, 'public-names.txt'), 'utf8').match(/^\w.*/gm) ?? [];
  const lost = rows.flatMap((row) => {
    const [family, names = '', ...args] = row.split(' ');
    const [name, tool] = names.split('=');
    const entries = readCatalogue(DIST, family as CommandFamily).filter(
      (entry) => [entry.name, entry.group?.name].includes(name) && entry.tool?.name === tool,
    );
    const missing = args.filter((arg) => !entries.some(({ input }) => arg in input.properties));
    return entries.length === 0 ? names : missing.map((arg) => `${name} ${arg}`);
  });
  expect(rows.length).toBeGreaterThan(300);
  expect(lost).toEqual([]);
});

test('any word is a value, and a help topic ignores the words after it', () => {
  const read = (...words: string[]) =>
    new CommandLine(readCatalogue(DIST, 'commands'), () => readCatalogue(DIST, 'apps')).parse(words);
  expect(read('app', 'input-text', '--text', 'constructor').args).toEqual({ text: 'constructor' });
  expect(read('help', 'window', 'open')).toMatchObject({ path: '', options: { topic: 'window' } });
});

test('the overview fits one screen, and every command is under one topic', () => {
  const lines = OVERVIEW.trimEnd().split('\n');
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter(({ length }) => length > 80)).toEqual([]);
  for (const topic of Object.keys(TOPICS)) expect(OVERVIEW).toContain(topic);
  const firstWords = readCatalogue(DIST, 'commands').flatMap(({ name, cli }) => (cli ? name.replace(/\..*/, '') : []));
  const listed = Object.values(TOPICS).flatMap(({ words }) => words.split(' '));
  expect(listed.sort()).toEqual([...new Set(firstWords)].sort());
  for (const word of OVERVIEW.match(/(?<=^ {2}tiller )\w+/gm) ?? []) expect(firstWords).toContain(word);
});

test('the command line bundles no large library, since it must start nearly as fast as Node', () => {
  const libraries = readFileSync(join(DIST, 'tiller.cjs'), 'utf8').match(/(?<=^\/\/ .*node_modules\/)[^/]+/gm);
  expect([...new Set(libraries)]).toEqual(['fastest-levenshtein']);
});
