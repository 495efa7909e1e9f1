import { isTestPath } from '../../checks/suites/conventions.ts';
import { secretValuesOf } from '../../core/redaction/index.ts';
import type { CheckResult, Entry } from '../entries.ts';
import { isPass, type TrackedCheck } from '../goal.ts';
import { isCapture } from '../trees/records.ts';
import { type Look, lookAtProject } from './alterations.ts';
import type { RunContext } from './context.ts';
import { editsIn, MAX_WRITTEN } from './own-output.ts';
import { runCommand, trueCheck } from './run-check.ts';
import { type Request, Trial } from './trial.ts';

/** The run on the starting code gives way this long before the goal's deadline, which would cost the verdict. */
const DEADLINE_MARGIN_MS = 10_000;

/** Runs every check, and judges what has become of the files that each rests on. */
export async function verify(request: Request, context: RunContext): Promise<Entry<'checked'>> {
  const { criteria } = context.goal;
  const trials = criteria.flatMap((each) => (each.check ? new Trial(each, each.check, request, context) : []));
  const first = await lookAtProject(context);
  await Promise.all(trials.map((trial) => trial.judge(first)));
  const ran = [];
  for (const trial of trials) ran.push({ trial, run: await trial.run(first) });

  const { last, touched, written, wasEdited } = await lookAgain(first, context);
  const results = await Promise.all(ran.map(({ trial, run }) => trial.conclude(run, first, last, touched)));
  if (results.every(isPass)) {
    for (const result of results) {
      const { check } = criteria[result.criterion] ?? {};
      result.withoutChange = first.since
        ? first.since.results.find(({ criterion }) => criterion === result.criterion)?.withoutChange
        : check && (await tryWithoutChange(check, result.addedTests ?? [], first, context));
    }
  }
  const diff = last.since ? last.since.diff : await diffOf(last, results, context);
  // After an edit during the run, the files that were checked are no longer those that are there.
  const { tree } = wasEdited ? first : last;
  return { type: 'checked', at: Date.now(), by: request.by, results, tree, diff, wasEdited, written };
}

/** A verdict stands without its diff, should the snapshots fail meanwhile. */
async function diffOf({ comparison }: Look, results: readonly CheckResult[], { trees, env }: RunContext) {
  if (!comparison) return undefined;
  const altered = results.flatMap(({ changed }) => changed.flatMap(({ path }) => path ?? []));
  const added = results.flatMap(({ addedTests = [] }) => addedTests);
  return trees.describe(comparison, [...altered, ...added], secretValuesOf(env)).catch(() => undefined);
}

/** What happened to the files during the run. `touched` leaves out those that the checks are known to write. */
async function lookAgain(first: Look, context: RunContext) {
  const { goal, trees } = context;
  const all = isCapture(first.tree) && goal.checks.length > 0 ? await trees.touchedSince(first.tree) : [];
  const touched = all.filter((path) => !goal.writtenByChecks.has(path));
  const last = all.length > 0 ? await lookAtProject(context) : first;
  if (last === first || !isCapture(first.tree) || !isCapture(last.tree)) return { last, touched, written: [] };
  const during = await trees.compare(first.tree, last.tree);
  const edits = new Set(await editsIn(during, first.tree.at, context));
  const written = during.files.flatMap(({ path }) => (edits.has(path) || isTestPath(path) ? [] : path));
  return { last, touched, written: written.slice(0, MAX_WRITTEN), wasEdited: edits.size > 0 || undefined };
}

/** A check that passed before the work shows the work only if its new tests fail without it. */
async function tryWithoutChange(check: TrackedCheck, tests: string[], { comparison }: Look, context: RunContext) {
  const { goal, trees, env } = context;
  const spec = trueCheck(check, context);
  const hadFailed = check.baseline?.problem && !check.baseline.disturbed;
  if (!comparison || !spec || 'script' in spec || hadFailed || tests.length === 0) return undefined;
  const left = Math.max(0, goal.start.deadlineAt - Date.now() - DEADLINE_MARGIN_MS);
  const signal = goal.end ? context.signal : AbortSignal.any([context.signal, AbortSignal.timeout(left)]);
  const { criterion } = check;
  return trees
    .withoutChange(comparison, {
      criterion,
      tests,
      command: spec.command,
      cwd: goal.start.cwd,
      env,
      signal,
      run: (place) =>
        runCommand({ ...spec, command: place.command }, place.cwd, { ...context, env: place.env, signal }),
    })
    .catch(() => {
      context.signal.throwIfAborted();
      return { criterion, fails: null, why: "The goal's time ran out.", tests, output: '' };
    });
}
