import type { z } from 'zod';
import type { ShellContext } from '../command/call.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import { invalidArgument, missingArgument, TillerError } from '../core/errors.ts';
import { type amendment, fixCriterion, withSurvey } from './criteria.ts';
import type { Entry } from './entries.ts';
import type { Criterion, Goal } from './goal.ts';
import type { Goals } from './goals.ts';

const MAX_CRITERIA = 50;

type Amendment = z.output<typeof amendment>;

/** Where a goal's checks run. */
export function checksContext({ id, start: { cwd, startedIn } }: Goal, goals: Goals, caller: Caller): ShellContext {
  return {
    cwd,
    startedIn,
    inheritedEnv: caller.env ?? currentEnvironment(),
    env: goals.privateStore.load(id, caller).env,
  };
}

/** Judges and surveys the new versions, and returns what records them and begins their baseline. */
export async function prepareAmendment(
  goal: Goal,
  given: readonly Amendment[],
  reason: string | undefined,
  goals: Goals,
  caller: Caller,
): Promise<() => void> {
  if (!reason) throw new TillerError('missing_argument', 'Amending a goal needs a reason.', { field: 'reason' });
  assertMayAmend(goal, given, caller);
  const shellContext = checksContext(goal, goals, caller);
  const versions: (Omit<Entry<'amend'>['criteria'][number], 'criterion'> & Pick<Amendment, 'criterion'>)[] = [];
  for (const [index, { criterion, text: wording, check }] of given.entries()) {
    const text = wording ?? keptText(goal.criteria[criterion ?? -1], check?.command);
    if (text === undefined) throw missingArgument(`amend.${index}.text`);
    const services = { shellContext, caller, apps: goals.apps };
    const fixed = await fixCriterion({ text, check: check ?? undefined }, `amend.${index}.check`, services);
    versions.push({
      ...(await withSurvey(fixed, goal.start, shellContext.env)),
      criterion,
      keepsCheck: check === undefined,
    });
  }

  return () => {
    // Other requests may have come while those were prepared.
    assertMayAmend(goal, given, caller);
    let next = goal.criteria.length;
    const criteria = versions.map(({ criterion = next++, check, ...rest }) => {
      const version = (goal.criteria[criterion]?.earlier.length ?? -1) + 1;
      return { ...rest, criterion, check: check && goals.privateStore.keep(goal.id, { criterion, version }, check) };
    });
    const before = goal.checks;
    goal.record({ type: 'amend', at: Date.now(), by: caller.origin, reason, criteria });
    const added = goal.checks.filter((check) => !before.includes(check));
    goals.runs.baseline(goal, added, caller);
  };
}

/** A criterion that is named after its command, as one from `--check` is, takes the name of the new one. */
function keptText(criterion: Criterion | undefined, command: string | undefined): string | undefined {
  const { text, check } = criterion ?? {};
  return check && 'command' in check.spec && check.spec.command === text ? (command ?? text) : text;
}

function assertMayAmend(goal: Goal, given: readonly Amendment[], { origin }: Caller): void {
  goal.assertActive();
  goal.assertNotBeingJudged();
  const { length } = goal.criteria;
  if (length + given.filter(({ criterion }) => criterion === undefined).length > MAX_CRITERIA)
    throw invalidArgument('amend', `a goal has at most ${MAX_CRITERIA} criteria.`);
  for (const [index, { criterion, text, check }] of given.entries()) {
    if (criterion === undefined) continue;
    const field = `amend.${index}.criterion`;
    const present = goal.criteria[criterion];
    if (!present)
      throw invalidArgument(field, `this goal's criteria count from 0 to ${length - 1}. Leave it out to add one.`);
    if (given.findIndex((other) => other.criterion === criterion) < index)
      throw invalidArgument(field, 'is given twice.');
    if (text === undefined && check === undefined) throw invalidArgument(`amend.${index}`, 'needs a text or a check.');
    if (origin === 'agent' && present.setBy === 'person') {
      const message = `The person set criterion ${criterion} of goal ${goal.id}, and only they can amend it. If it is wrong, tell them, or set the goal to blocked and say why.`;
      throw new TillerError('criterion_protected', message, { field });
    }
  }
}
