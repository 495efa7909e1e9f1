import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { LineDraft } from '../../src/terminal/input/draft.ts';
import { encodeKey } from '../../src/terminal/input/keys.ts';
import { isPlainlyComplete } from '../../src/terminal/shell/syntax.ts';
import { fuzzingOf } from '../fuzz/settings.ts';
import { scratchFolder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';

describe('a key', () => {
  test.each([
    ['ctrl+c', '\x03'],
    ['Ctrl-D', '\x04'],
    ['ctrl+space', '\0'],
    ['Enter', '\r'],
    ['Down', '\x1b[B'],
    ['ArrowUp', '\x1b[A'],
    ['ctrl+shift+Left', '\x1b[1;6D'],
    ['alt+b', '\x1bb'],
    ['shift+Tab', '\x1b[Z'],
    ['PageDown', '\x1b[6~'],
    ['F1', '\x1bOP'],
    ['F12', '\x1b[24~'],
    ['+', '+'],
    ['G', 'G'],
    ['😀', '😀'],
  ])('%s is what xterm sends', (key, bytes) => {
    expect(encodeKey(key, false)).toBe(bytes);
  });

  test("follows a program's cursor mode", () => {
    expect(encodeKey('Down', true)).toBe('\x1bOB');
  });

  test.each(['', 'hello', 'ctrl+', 'ctrl+1', 'constructor'])('%j is refused', (key) => {
    expect(() => encodeKey(key, false)).toThrow(/is not a key/);
  });
});

test.each([
  ['ls -l', 'ls -l'],
  ['ls\rcd', 'cd'],
  ['a😀\x7f', 'a'],
  ['one two\x17', 'one '],
  ['abc\x15', ''],
  ['abc\x03', ''],
  ['\x1b[I\x1b[Ca', 'a'],
  ['\x1b[200~a\rb\x1b[201~', 'a\nb'],
])('the keys %j leave the unsent line %j', (keys, line) => {
  const draft = new LineDraft();
  draft.type(keys, 'person', true);
  expect({ text: draft.text, author: draft.author }).toEqual({ text: line, author: line ? 'person' : undefined });
});

test.for(['bash', 'zsh', 'fish', 'dash'] as const)(
  'any quoted word reaches a program unchanged in %s',
  (shell, context) => {
    needs(context, shell);
    const words = fc.sample(
      fc.string({ unit: fc.constantFrom(...'\'"\\$`!*?~=%#&;|(){}[]<> \n\ta-é') }),
      fuzzingOf(300),
    );
    const HOME = scratchFolder();
    // In a long search, the words are too many for one argument.
    const script = join(HOME, 'words');
    writeFileSync(script, `printf '%s\\0' ${words.map(shellQuote).join(' ')}`);
    const env = { HOME, PATH: process.env.PATH, LANG: 'C.UTF-8' };
    const printed = execFileSync(shell, [script], { encoding: 'utf8', env, maxBuffer: Infinity });
    expect(printed.split('\0').slice(0, -1)).toEqual(words);
  },
);

test('no command that bash finds unfinished passes for plainly complete', () => {
  const token = fc.constantFrom(
    'a',
    ' ',
    ' ',
    '\n',
    "'",
    '"',
    '\\',
    '`',
    '$(',
    ')',
    '${',
    '&&',
    '|',
    '#',
    ' if ',
    '<<',
    ';',
  );
  const commands = fc.sample(fc.array(token, { maxLength: 7 }), fuzzingOf(3000)).map((tokens) => tokens.join(''));
  for (const command of new Set(commands.filter(isPlainlyComplete))) {
    const { stderr } = spawnSync('bash', ['-n'], {
      input: `${command}\n`,
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });
    expect(stderr, JSON.stringify(command)).not.toMatch(/EOF|end.of.file/);
  }
});
