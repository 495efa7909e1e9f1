// An agent may mend a check that couldn't start. This tells a mended check from an easier one.
import { basename } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { SEARCHES } from '../checks/command/filters.ts';
import type { Check, CheckRun } from './entries.ts';

const ABOUT_TESTS = /^((py|unit|vi|c|next)?tests?|r?specs?|jest|mocha|ava|tox|nox|bats|phpunit|check)$/;

/** These look at files or variables, and run nothing of the project. */
const ONLY_LOOKS =
  /^(test|\[\[?|ls|cat|head|tail|stat|wc|find|[ef]?grep|rg|echo|printf|which|command|type|cd|git|true)$/;
const RUNS_NOTHING = /^(--(version|help|dry-run|collect-only|co|list\w*|no-run|if-present)|py_compile|compileall)$/;
const SELECTS_TESTS =
  /^(-k|-t|-run|-skip|-Dtest|--(grep|filter|ignore|deselect|skip|exclude|tests|test-(name|skip)-pattern|testNamePattern|testPathPatterns?))(=|$)|::/;
const IS_TEST_FILE = /[._](test|spec)\.\w+$|(^|\/)test_[^/]*\.py$|(^|\/)tests?\/[^/]+\.[cm]?[jt]s$/;

/** These say how something is run, and not what. */
const LAUNCHERS =
  /^(npm|npx|pnpm|yarn|bun|node|python\d*|uv|poetry|bundle|exec|run|make|(ba)?sh|bin|src|js|py|cd|grep)$/;

const wordsOf = (command: string): string[] => command.match(/[^\s;&|()<>'"]+/g) ?? [];
const stemsOf = (command: string) => command.toLowerCase().match(/[a-z][a-z\d]+/g) ?? [];
const isAboutTests = (parts: string[]) => stemsOf(parts.join(' ')).some((stem) => ABOUT_TESTS.test(stem));
const searchesIn = (command: string) => wordsOf(command).filter((word) => SEARCHES.test(word)).length;
const isNear = (a: string, b: string) => distance(a, b) <= (Math.min(a.length, b.length) < 4 ? 0 : 2);

/** The parts of a command that run something. */
function activeParts(command: string): string[] {
  return command
    .replace(/\bnode (-c|--check)\b/g, 'true')
    .split(/&&|\|\||[;|\n]/)
    .filter((part) => {
      const words = wordsOf(part).filter((word) => word !== '!');
      return words[0] && !ONLY_LOOKS.test(basename(words[0])) && !words.some((word) => RUNS_NOTHING.test(word));
    });
}

interface Seen {
  /** The new check's run now, and whether it ran and failed on the starting code. */
  run: CheckRun;
  failedAtStart: boolean;
  /** Those that the project began with. */
  files: readonly string[];
}

/** How `next` plainly falls short of `old`, as a phrase. */
export function whyNoSubstitute(old: Check, next: Check, { run, failedAtStart, files }: Seen): string | undefined {
  // Such a check shows a change, as if the goal had begun with it. Only tests can't be traded for something less.
  if (failedAtStart && ('script' in old || !isAboutTests(activeParts(old.command)))) return undefined;
  if ('script' in old || 'script' in next) return 'is of another kind';
  if (next.exitCode !== old.exitCode || (old.outputMatches && next.outputMatches !== old.outputMatches))
    return 'expects another result';
  const [before = [], after = []] = [old, next].map(({ command }) => activeParts(command));
  if (before.length > 0 && after.length === 0) return 'runs nothing';
  if (searchesIn(next.command) < searchesIn(old.command)) return 'expects another result';
  const isForTests = run.tests !== undefined || isAboutTests(after);
  if (isAboutTests(before) && !isForTests) return 'runs no tests';
  if (!isAboutTests(before) && !sharesAName(old.command, next.command)) return 'checks something else';
  return isForTests && picksTests(old.command, next.command, files) ? 'runs only some of the tests' : undefined;
}

/** A name may have been misspelt. */
function sharesAName(old: string, next: string): boolean {
  const [named = [], names = []] = [old, next].map((command) => stemsOf(command).filter((it) => !LAUNCHERS.test(it)));
  return named.some((stem) => names.some((other) => isNear(stem, other)));
}

function picksTests(old: string, next: string, files: readonly string[]): boolean {
  const [before = [], after = []] = [old, next].map(wordsOf);
  if (after.some((word) => SELECTS_TESTS.test(word) && !before.includes(word))) return true;
  const namedIn = (words: readonly string[]) =>
    words.filter((word) => IS_TEST_FILE.test(word) && !word.includes('*')).map((word) => basename(word));
  const [had, named, all] = [namedIn(before), namedIn(after), namedIn(files)];
  // A file that the old check named may have been the mistake.
  const wanted = had.length > 0 ? had.filter((name) => all.includes(name)) : all;
  return named.length > 0 && wanted.some((name) => !named.includes(name));
}
