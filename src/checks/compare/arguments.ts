// Whether a command still does all that it did.
import { posix } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import { UNKNOWN } from '../../guard/effects.ts';
import { quoted } from '../command/syntax.ts';
import type { Step } from '../reach/footing.ts';
import { BUILDERS, isCode, isGlob, isTestFile } from '../runners/names.ts';
import { isTestPath } from '../suites/conventions.ts';
import { matchesGlob } from '../suites/scope.ts';

/** After such a flag, one more file is one test fewer. */
const EXCLUDES = /^-.*(ignore|exclude|skip|deselect|invert)|^-[xv]$/i;

/** A compiler's flags that turn assertions or errors off, or make it build nothing. */
const LOOSENS =
  /^(-D=?(NDEBUG|\w*(assert|SKIP|TEST|CHECK|EXPECT)|main|exit|abort|\w+\()|-include|-w$|-Wno-error|--(help|version|dry-run)$)/i;
const TIGHTENS = /^-(Werror|fsanitize|UNDEBUG)/;

const isFlag = (word: string) => /^[-!]/.test(word);
const isPath = (word: string) =>
  !isFlag(word) && !word.includes(UNKNOWN) && /[./]|^(test\w*|specs?)$/.test(word) && !/^[\d.]+$|\s/.test(word);

export const familyOf = ({ words }: Step) => BUILDERS.findIndex((builder) => builder.test(`${words.join(' ')} `));

export function hasSameArguments(old: Step, now: Step): boolean {
  return old.words.length === now.words.length && old.words.every((word, at) => word === now.words[at]);
}

/** The same program with the same flags, over the same files or more. `removed` are the files that have gone. */
export function coversArguments(old: Step, now: Step, removed: ReadonlySet<string>): boolean {
  if (old.words[0] !== now.words[0] || old.runner !== now.runner) return false;
  // What joins sources into a file may gain one. A comparison or a search may not.
  const joins = old.words[0] === 'cat' && old.writes.length > 0;
  if (old.kind === 'assertion' && !joins) return false;
  const split = ({ words }: Step) =>
    [words.slice(1).filter(isPath), words.slice(1).filter((word) => !isPath(word))] as const;
  const [[oldPaths, oldRest], [paths, rest]] = [split(old), split(now)];
  const inOrder = (words: string[]) => (old.runner ? [...words].sort() : words).join('\n');
  if (inOrder(oldRest) !== inOrder(rest) || oldPaths.length === 0) return false;
  const separate = old.words.findIndex((word) => EXCLUDES.test(word) && !word.includes('='));
  if (separate !== -1) return false;
  // For any other program the first file is the one that runs.
  if (!old.runner) return (joins || paths[0] === oldPaths[0]) && oldPaths.every((path) => paths.includes(path));

  const absolute = (name: string) => posix.resolve(old.cwd, name.replace(/\/?\.\.\.$/, ''));
  const isFound = (name: string) => !isCode(name) || isTestPath(name);
  const covers = (wider: string, name: string) =>
    absolute(wider) === absolute(name)
      ? wider.endsWith('...') || !name.endsWith('...')
      : isGlob(wider)
        ? matchesGlob(absolute(wider), absolute(name))
        : isWithin(absolute(name), absolute(wider)) &&
          isFound(name) &&
          (old.runner?.language !== 'go' || wider.endsWith('...'));
  const discovers = paths.length === 0 && old.runner.takesPaths && old.runner.language !== 'go';
  // Whether the tests of a file that has gone are in another that runs is for `suites` to judge.
  const remaining = oldPaths.filter((name) => !removed.has(absolute(name)));
  return remaining.every((name) => (discovers ? isFound(name) : paths.some((wider) => covers(wider, name))));
}

/** A build is free to change, as long as it builds the same tests no less strictly. Says how it doesn't. */
export function weakeningOf(before: readonly Step[], after: readonly Step[], root: string): string | undefined {
  const wordsOf = (steps: readonly Step[]) =>
    new Set(steps.flatMap(({ words }) => words.join('\n').replaceAll('\n-D\n', '\n-D').split('\n')));
  const [old, now] = [wordsOf(before), wordsOf(after)];
  const globs = [...now].filter(isGlob);
  const isTest = (word: string) =>
    isCode(word) && isTestFile(posix.relative(root, posix.resolve(before[0]?.cwd ?? root, word)));
  const isKept = (word: string) => now.has(word) || globs.some((glob) => matchesGlob(glob, word));
  const lost = [...old].find((word) => !isKept(word) && (TIGHTENS.test(word) || isTest(word)));
  const gained = [...now].find((word) => !old.has(word) && LOOSENS.test(word));
  return lost ? `without ${quoted(lost)}` : gained && `with ${quoted(gained)}`;
}
