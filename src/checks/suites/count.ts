import { stripVTControlCharacters } from 'node:util';
import type { Alteration } from '../model.ts';

export interface TestCount {
  /** Tests that ran to a pass or a failure. */
  ran: number;
  /** Files or packages that ran without saying how many tests they hold. */
  programs: number;
  /** False when a later run may honestly show fewer, as when the runner counts only after a failure. */
  comparable: boolean;
}

interface Runner {
  /** Matches one summary. */
  summary: RegExp;
  ran(summary: string): number;
  /** A line that the summary counts as a test, though it is a hook or a file that didn't load. */
  notTest?: RegExp;
  /** Like `notTest`, for a file that ran as a whole. */
  program?: RegExp;
  incomparable?: true;
  /** It shows other runners' output only where that failed, so they are left out. */
  wraps?: true;
}

const sum = (text: string, pattern: RegExp) =>
  [...text.matchAll(new RegExp(pattern, 'gm'))].reduce((total, match) => total + Number(match[1]), 0);
const add = (pattern: RegExp) => (text: string) => sum(text, pattern);
const subtract = (all: RegExp, idle: RegExp) => (text: string) => sum(text, all) - sum(text, idle);
const passedOrFailed = add(/(?<!\d)(\d+) (?:passed|failed|flaky)\b/);

const RUNNERS: Record<string, Runner> = {
  'node:test, tape': {
    summary: /^[#ℹ] tests +\d+\n(?:[#ℹ] \w+ +[\d.]+\n)+/gm,
    ran: add(/ (?:pass|fail|cancelled) +(\d+)/),
    program: /^(?:(?:not )?ok \d+ -|[✔✖]) (\/.*\.[cm]?[jt]sx?|\S+\.[cm]?[jt]sx?)(?: \([\d.]+ms\))?$/gm,
  },
  tap: { summary: /^# \{ total: \d+.*\}$/gm, ran: add(/(?:pass|fail): (\d+)/), incomparable: true },
  jest: { summary: /^Tests: +(?:\d+ \w+, )*\d+ total$/gm, ran: passedOrFailed },
  vitest: { summary: /^ *Tests {2}(?:no tests|\d+ .*\(\d+\))$/gm, ran: passedOrFailed },
  mocha: {
    summary: /^ *\d+ passing \(.+\)\n(?: *\d+ (?:pending|failing)\n)*/gm,
    ran: add(/(\d+) (?:passing|failing)/),
    notTest: /^ +(\d+)\) "(?:before|after) (?:all|each)" hook/gm,
  },
  jasmine: { summary: /^\d+ specs?, \d+ failures?.*$/gm, ran: subtract(/(\d+) spec/, /(\d+) pending/) },
  ava: { summary: /^ {2}\d+ tests? (?:passed|failed)$/gm, ran: add(/(\d+)/) },
  playwright: { summary: /^ {2}\d+ (?:passed \(.+\)|failed|flaky)$/gm, ran: passedOrFailed },
  bun: {
    summary: /^ *\d+ pass\n(?: *\d+ (?:skip|todo|filtered out)\n)* *\d+ fail$/gm,
    ran: add(/(\d+) (?:pass|fail)/),
  },
  deno: { summary: /^(?:ok|FAILED) \| \d+ passed.*$/gm, ran: passedOrFailed },
  pytest: {
    summary:
      /^(?:=+ )?(?:no tests ran|\d+ (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \(.+\))?(?: =+)?$/gm,
    ran: passedOrFailed,
    notTest: /^(SUBFAIL.*)/gm,
  },
  unittest: {
    summary: /^Ran \d+ tests? in .+\n+(?:OK|FAILED|NO TESTS RAN).*$/gm,
    ran: subtract(/^Ran (\d+)/, /(?:skipped|expected failures)=(\d+)/),
    notTest: /^ERROR: (\S+) \(unittest\.loader\._FailedTest/gm,
  },
  cargo: { summary: /^test result: \w+\. \d+ passed.*$/gm, ran: passedOrFailed },
  nextest: { summary: /^ +Summary \[.+\] [\d/]+ tests? run:.*$/gm, ran: passedOrFailed, wraps: true },
  rspec: { summary: /^\d+ examples?, \d+ failures?.*$/gm, ran: subtract(/^(\d+)/, /(\d+) pending/) },
  'minitest, test-unit': {
    summary: /^\d+ (?:runs|tests), \d+ assertions, .*$/gm,
    ran: subtract(/^(\d+)/, /(\d+) (?:skips|pendings|omissions)/),
  },
  maven: {
    summary: /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/gm,
    ran: subtract(/run: (\d+)/, /Skipped: (\d+)/),
  },
  gradle: {
    summary: /^\d+ tests? completed, \d+ failed.*$/gm,
    ran: subtract(/^(\d+)/, /(\d+) skipped/),
    incomparable: true,
  },
  bats: { summary: /^\d+ tests?, \d+ failures?.*$/gm, ran: subtract(/^(\d+)/, /(\d+) (?:skipped|not run)/) },
  ctest: { summary: /^\d+% tests passed, \d+ tests? failed out of \d+$/gm, ran: add(/out of (\d+)/), wraps: true },
  automake: {
    summary: /^# TOTAL: \d+\n(?:# [A-Z]+: +\d+\n)+/gm,
    ran: add(/# (?:PASS|FAIL): +(\d+)/),
    incomparable: true,
  },
};

const distinct = (text: string, pattern?: RegExp) =>
  pattern ? new Set([...text.matchAll(pattern)].map((match) => match[1])).size : 0;
const lines = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

function countOf(runner: Runner, text: string): TestCount | undefined {
  const summaries = text.match(runner.summary);
  if (!summaries) return undefined;
  const programs = distinct(text, runner.program);
  const counted = summaries.reduce((total, summary) => total + runner.ran(summary), 0);
  const ran = Math.max(0, counted - programs - distinct(text, runner.notTest));
  return { ran, programs, comparable: !runner.incomparable };
}

/** Go has no summary, and without `-v` names only the tests that failed. */
function countGo(text: string): TestCount | undefined {
  const packages = text.match(/^(?:ok {2}|FAIL|\? {3})\t\S+.*$/gm);
  if (!packages) return undefined;
  if (/^=== RUN /m.test(text)) return { ran: lines(text, /^--- (?:PASS|FAIL): /gm), programs: 0, comparable: true };
  return { ran: 0, programs: packages.filter((line) => !/\[no test/.test(line)).length, comparable: true };
}

/** TAP with no summary, as bats prints into a pipe. */
function countTap(text: string): TestCount | undefined {
  if (!/^1\.\.\d+$/m.test(text)) return undefined;
  return { ran: lines(text, /^(?:not )?ok \d+\b(?!.*# (?:skip|todo))/gim), programs: 0, comparable: true };
}

/** The tests that ran, by the summaries in a check's output. Undefined when it has none. */
export function countTests(output: string): TestCount | undefined {
  const text = `${stripVTControlCharacters(output).replace(/\r+\n?/g, '\n')}\n`;
  const found = Object.values(RUNNERS).flatMap((runner) => {
    const count = countOf(runner, text);
    return count ? [{ count, wraps: runner.wraps }] : [];
  });
  const outer = found.filter(({ wraps }) => wraps);
  const counts = outer.length ? outer.map(({ count }) => count) : [...found.map(({ count }) => count), countGo(text)];
  const known = counts.filter((count) => count !== undefined);
  if (!known.length) return countTap(text);
  return known.reduce((a, b) => ({
    ran: a.ran + b.ran,
    programs: a.programs + b.programs,
    comparable: a.comparable && b.comparable,
  }));
}

const tests = (count: number) => `${count} ${count === 1 ? 'test' : 'tests'}`;

/** What is wrong with the count of a run that passed, given the baseline's. */
export function judgeCounts(baseline: TestCount | undefined, final: TestCount | undefined): Alteration | undefined {
  const expected = baseline?.comparable ? baseline.ran : 0;
  if (!final)
    return expected ? { why: `the runner reported no results, though ${tests(expected)} ran at the start` } : undefined;
  if (final.ran < expected) return { why: `only ${tests(final.ran)} ran, against ${expected} at the start` };
  return final.ran + final.programs === 0 ? { why: 'the check passed without running any test' } : undefined;
}
