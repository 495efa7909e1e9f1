import { isTestPath } from '../../checks/suites/conventions.ts';
import { judgeCounts } from '../../checks/suites/count.ts';
import type { Origin } from '../../core/caller.ts';
import { maskSecrets, secretValuesOf } from '../../core/redaction/index.ts';
import type { Change, CheckResult, CheckRun, Entry } from '../entries.ts';
import type { Criterion, TrackedCheck } from '../goal.ts';
import { firstOfItsKind, ranAndFailed, replacedChecks, shortNameOf } from '../replacement.ts';
import { whyNoSubstitute } from '../substitute.ts';
import { isCapture } from '../trees/records.ts';
import { alterationsOf, changeOf, type Look, lookAtProject, swapsOf } from './alterations.ts';
import type { RunContext } from './context.ts';
import { editsIn, MAX_WRITTEN, wasWrittenAfter } from './own-output.ts';
import { runCheck, runCommand, trueCheck } from './run-check.ts';

/** Who asked for the checks and when, and the reason for whatever had been altered by then. */
export interface Request {
  by: Origin;
  at: number;
  reason?: string | undefined;
}

/** The trial on the starting code gives way this long before the goal's deadline, which would cost the verdict. */
const DEADLINE_MARGIN_MS = 10_000;

const AFTER_THE_END = "it passed only after the goal had ended, and with an agent's variables";

/** Runs every check, and judges what has become of the files that each rests on. */
export async function verify(request: Request, context: RunContext): Promise<Entry<'checked'>> {
  const { goal, trees, env } = context;
  const first = await lookAtProject(context);
  const trials = [];
  for (const criterion of goal.criteria) {
    const { check } = criterion;
    if (!check) continue;
    // A check that an agent put aside still shows what the agent may have wanted hidden.
    const replaced = replacedChecks(criterion).filter((each) => !ranAndFailed(each.check));
    const judged = [firstOfItsKind(criterion, check), ...replaced.map((each) => each.check)];
    const found = await Promise.all(judged.map((each) => alterationsOf(each, first, context)));
    trials.push({ criterion, check, judged, found });
  }
  const isEarly = ({ path }: Change) =>
    !path || !goal.start.root || !wasWrittenAfter(goal.start.root, path, request.at);
  const explained = new Set(
    trials.flatMap(({ found }) => found.flatMap(({ changes }) => changes.filter(isEarly).map(({ digest }) => digest))),
  );

  const ran = [];
  for (const trial of trials) {
    const run = await runCheck(trial.check, context);
    const ofRun = run.problem ? [] : await doubtsAbout(run, trial, first, request, context);
    for (const { digest } of ofRun) explained.add(digest);
    ran.push({ ...trial, run, ofRun });
  }

  const { last, touched, written, wasEdited } = await lookAgain(first, context);
  const results: CheckResult[] = [];
  for (const { check, judged, found, run, ofRun } of ran) {
    const changes = found.flatMap((each) => each.changes);
    for (const each of judged) {
      if (last !== first || !first.comparison) changes.push(...(await alterationsOf(each, last, context)).changes);
      changes.push(...(await swapsOf(each, first, touched, context)));
    }
    const distinct = [...new Map([...changes, ...ofRun].map((change) => [change.digest, change])).values()];
    for (const { digest } of check.result?.changed ?? []) explained.add(digest);
    const changed = distinct.map((change) => {
      const given = explained.has(change.digest) ? request.reason : undefined;
      return {
        ...change,
        why: maskSecrets(change.why),
        reason: change.reason ?? given ?? goal.reasons.get(change.digest ?? ''),
      };
    });
    results.push({ ...run, changed, addedTests: found[0]?.addedTests });
  }

  const { comparison } = last;
  const isAccepted = results.every(({ problem, changed }) => !problem && changed.every(({ reason }) => reason));
  for (const [index, { check }] of isAccepted ? ran.entries() : []) {
    const result = results[index];
    if (result) result.withoutChange = await tryWithoutChange(check, result.addedTests ?? [], first, context);
  }
  const shown = results.flatMap(({ changed }) => changed.flatMap(({ path }) => path ?? []));
  const added = results.flatMap(({ addedTests = [] }) => addedTests);
  const diff =
    comparison && (await trees.describe(comparison, [...shown, ...added], secretValuesOf(env)).catch(() => undefined));
  // After an edit during the run, the files that were checked are no longer those that are there.
  const { tree } = wasEdited ? first : last;
  return { type: 'checked', at: Date.now(), by: request.by, results, tree, diff, wasEdited, written };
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

/** What speaks against a run that passed, other than the files. */
async function doubtsAbout(
  run: CheckRun,
  { criterion, check }: { criterion: Criterion; check: TrackedCheck },
  { comparison }: Look,
  request: Request,
  context: RunContext,
): Promise<Change[]> {
  const { baseline, version } = firstOfItsKind(criterion, check);
  // An amended check may have counted tests that were only the agent's own drafts.
  const fewer = judgeCounts(version > 0 && baseline?.disturbed ? undefined : baseline?.tests, run.tests);
  const doubts = fewer ? [changeOf(fewer)] : [];

  const hadPassed = check.result?.problem === null && !check.result.changed.some(({ why }) => why === AFTER_THE_END);
  if (context.goal.end && request.by === 'agent' && !hadPassed) doubts.push(changeOf({ why: AFTER_THE_END }));

  for (const { check: old, reason } of replacedChecks(criterion)) {
    if (ranAndFailed(old)) continue;
    const { problem, cannotStart } = await runCheck(old, context);
    const name = shortNameOf(old.spec);
    if (!problem) continue;
    if (!cannotStart || (old.baseline && !old.baseline.cannotStart)) {
      doubts.push(changeOf({ why: `${name} was replaced, and now fails` }));
      continue;
    }
    const why = whyNoSubstitute(old.spec, check.spec, run, (await comparison?.before.list('')) ?? []);
    if (why) doubts.push({ ...changeOf({ why: `${name} was replaced by one that ${why}` }), reason });
  }
  return doubts;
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
      ...{ criterion, tests, command: spec.command, cwd: goal.start.cwd, env, signal },
      run: (place) =>
        runCommand({ ...spec, command: place.command }, place.cwd, { ...context, env: place.env, signal }),
    })
    .catch(() => {
      context.signal.throwIfAborted();
      return { criterion, fails: null, why: "The goal's time ran out.", tests, output: '' };
    });
}
