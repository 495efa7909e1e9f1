import { hasCode } from '../../core/errors.ts';
import { UNKNOWN } from '../../guard/effects.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { Pattern } from '../../terminal/pattern.ts';
import type { Course } from './course.ts';
import { looksLikeTestRun } from './filters.ts';
import { outcomesOf } from './outcomes.ts';
import { innermost, quoted } from './syntax.ts';

export interface JudgedCommand {
  command: string;
  exitCode: number;
  outputMatches?: string | undefined;
}

/** Outputs that have nothing in common. A pattern that matches them all, and no output too, matches anything. */
const PROBES = ['x', 'Q', '0', '7 failed', '✖ not ok\n', 'Error: é\n  at a.js:1\n'];

/** Why a check would pass whatever the project holds, and how to mend it. Undefined when it can fail, or might. */
export function whyCannotFail(check: JudgedCommand): string | undefined {
  const passesAlways = (trustsSetUp: boolean) => {
    const ends = outcomesOf(check.command, { trustsSetUp });
    return ends?.every((end) => end.status === check.exitCode && surelyMatches(check.outputMatches, end))
      ? ends
      : undefined;
  };
  // `cd build && echo ok` checks the folder. In `cd app && (npm test || true)` the folder is beside the point.
  const trusting = passesAlways(true);
  const hiding = trusting?.find(({ failed }) => failed !== undefined);
  const end = hiding ?? passesAlways(false)?.[0];
  if (!end) return undefined;

  const pattern = check.outputMatches === undefined ? '' : `, and its output always matches /${check.outputMatches}/`;
  if (end.failed === undefined)
    return `${quoted(check.command)} exits ${check.exitCode} whatever the project holds${pattern}. Use a command that fails until the work is done, such as the project's tests.`;
  const failed = quoted(end.failed);
  const [cause, mend] = blame(end.by ?? '', failed);
  return `It exits ${check.exitCode} even when ${failed} fails, because ${cause}${pattern}. ${mend}`;
}

function blame(part: string, failed: string): [cause: string, mend: string] {
  if (part === '&') return ['`&` leaves it in the background', 'Remove the `&`.'];
  if (part === 'if') return ['an `if` without `else` succeeds', `Use ${failed} alone, or add \`else exit 1\`.`];
  return [
    `${quoted(part)} decides the exit code`,
    `Remove that part, or let it run only after ${failed} succeeds, with \`&&\`.`,
  ];
}

function surelyMatches(source: string | undefined, { printed, failed }: Course): boolean {
  if (source === undefined) return true;
  const pattern = new Pattern(source, 'output_matches');
  try {
    if (!printed.includes(UNKNOWN)) return pattern.test(printed);
    // Such a pattern can be undone by more output.
    if (/\(\?<?!|\[\^/.test(source)) return false;
    if (
      printed
        .split(UNKNOWN)
        .some((known) => known && PROBES.every((probe) => pattern.test(`${probe}\n${known}${probe}`)))
    )
      return true;
    // A test runner always prints something.
    const isNeverSilent = failed === undefined ? /\S/.test(printed) : looksLikeTestRun(innermost(listOf(failed)));
    return PROBES.every((probe) => pattern.test(probe)) && (isNeverSilent || pattern.test(''));
  } catch (error) {
    if (hasCode(error, 'pattern_too_slow')) return false;
    throw error;
  }
}
