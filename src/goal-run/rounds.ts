// The loop of a run: the agent's turn, the checks, and back again.
import { TillerError } from '../core/errors.ts';
import type { Goal } from '../goals/goal.ts';
import { MAX_IDLE_RETURNS, Progress } from '../goals/progress.ts';
import { assertFinishedChecks } from '../goals/refusals.ts';
import { obstaclesOf } from '../goals/reminders.ts';
import { type Captured, isCapture } from '../goals/trees/records.ts';
import type { HeadlessAgent } from './agent.ts';
import type { Feed } from './feed.ts';
import { firstPrompt, nothingDonePrompt, returnPrompt } from './prompts.ts';
import type { RunCall } from './request.ts';

/** An agent whose goal has ended under it may finish its sentence. */
const LAST_WORDS_MS = 30_000;

/** Waits for the goal's checks, however long they take. */
export async function awaitChecks(goal: Goal, { goals, deadline }: RunCall): Promise<void> {
  await goals.runs.wait(goal, deadline.remaining, deadline);
  deadline.throwIfCancelled();
}

export function assertChecksStart({ checks }: Goal): void {
  const { spec, baseline } = checks.find((check) => check.baseline?.cannotStart) ?? {};
  if (!spec || !baseline || 'script' in spec) return;
  const lines = [
    `\`${spec.command}\` ${baseline.problem}, so the agent was not started.`,
    baseline.output.trim(),
    'If the agent is to make what the check runs, put `test -e FILE &&` before it.',
  ];
  throw new TillerError('check_cannot_start', lines.filter(Boolean).join('\n'), { field: 'checks' });
}

/** Checks that passed before would call this verified. */
function isNothingDone({ checks, start: { tree } }: Goal, files: Captured | undefined): boolean {
  const isSame = isCapture(tree) && isCapture(files) && tree.tree === files.tree;
  return isSame && checks.every(({ baseline }) => baseline?.problem === null);
}

function mustStop({ end, start }: Goal): boolean {
  if (!end) return false;
  return end.status === 'cancelled' || Date.now() >= Math.min(start.deadlineAt, end.at + LAST_WORDS_MS);
}

/** Resolves when the goal has ended. */
export async function playRounds(goal: Goal, agent: HeadlessAgent, maxRounds: number, feed: Feed, call: RunCall) {
  const { goals, caller } = call;
  const { name } = agent.profile;
  const progress = new Progress();
  let prompt = firstPrompt(goal);
  for (let round = 1; !goal.end; round++) {
    feed.say(`Round ${round} of at most ${maxRounds}: ${name} ${round === 1 ? 'is at work' : 'is sent back'}.`);
    feed.rounds = round;
    await agent.takeTurn(prompt, call, feed.quote, () => mustStop(goal));
    await awaitChecks(goal, call);
    const { root } = goal.start;
    const files = root && !goal.end ? await goals.trees.capture(root, `Round ${round} of goal ${goal.id}`) : undefined;
    if (goal.end) return;

    if (isNothingDone(goal, files)) {
      feed.say('No file has changed.');
      prompt = nothingDonePrompt(goal);
    } else {
      feed.say('Running the checks.');
      goals.runs.verify(goal, 'completion', caller);
      await awaitChecks(goal, call);
      if (goal.end) return;
      assertFinishedChecks(goal);
      feed.quote(obstaclesOf(goal, 0).join('\n'));
      prompt = returnPrompt(goal);
    }
    if (!progress.isWorthAnotherReturn(goal, files))
      goals.finish(goal, 'blocked', `${MAX_IDLE_RETURNS} returns brought no progress`);
    else if (round === maxRounds) goals.finish(goal, 'blocked', 'max_rounds');
  }
}
