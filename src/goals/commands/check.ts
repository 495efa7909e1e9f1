import { z } from 'zod';
import { clientId } from '../../command/fields.ts';
import { invalidArgument } from '../../core/errors.ts';
import { checksContext } from '../amend.ts';
import type { Goal } from '../goal.ts';
import { checksPassed } from '../proof.ts';
import { assertCompleted, assertFinishedChecks } from '../refusals.ts';
import { goalFields, presentGoal, presentStart } from '../replies.ts';
import { define, goalId, waitMs } from './shared.ts';

function checkFields(goal: Goal) {
  if (!goal.isChecking) assertFinishedChecks(goal);
  return { ...goalFields(goal), passed: goal.isChecking ? undefined : checksPassed(goal) };
}

export const check = define({
  name: 'goal.check',
  summary: "Run a goal's checks again now, and record the verdict. The goal's status doesn't change.",
  startsProcess: true,
  input: { goal_id: goalId, wait_ms: waitMs, client_id: clientId },
  cli: {
    positionals: ['goal_id'],
    details:
      'Exits with 0 when every check passes and no alteration lacks a reason, and otherwise with 1. The checks of a ' +
      'goal that has ended run with your variables. It waits as long as they take, unless --wait-ms is given.',
    examples: ['tiller goal check g1'],
  },
  policy: {},
  async handle({ goal_id, wait_ms, client_id }, context) {
    const { goals, caller, guard, deadline } = context;
    const goal = goals.get(goal_id, client_id);
    const specs = goal.checks.map(({ spec }) => spec);
    if (specs.length === 0) throw invalidArgument('goal_id', `goal ${goal.id} has no checks.`);
    if (goal.end && specs.some(({ masked }) => masked))
      throw invalidArgument('goal_id', `a check of goal ${goal.id} held a secret, which went when the goal ended.`);
    // With other variables than those that it was judged with, a command may write elsewhere.
    if (goal.end && caller.origin === 'agent') {
      const commands = specs.flatMap((spec) => ('command' in spec ? spec.command : []));
      await guard.judgeShell({ commands }, checksContext(goal, goals, caller), { ...context, autonomous: true });
    }
    goals.runs.verify(goal, 'check', caller);
    await goals.runs.wait(goal, wait_ms, deadline);
    return checkFields(goal);
  },
  present: presentGoal,
});

/** How the command line waits for checks that outlast one request. */
export const verdict = define({
  name: 'goal.verdict',
  summary: "Wait for a goal's running checks, and reply as the command that began them would have.",
  effect: 'reads',
  input: {
    goal_id: goalId,
    of: z.enum(['start', 'amendment', 'check', 'completion']),
    wait_ms: waitMs,
    client_id: clientId,
  },
  policy: {},
  async handle({ goal_id, of, wait_ms, client_id }, { goals, deadline }) {
    const goal = goals.get(goal_id, client_id);
    await goals.runs.wait(goal, wait_ms, deadline);
    if (of === 'check') return checkFields(goal);
    if (of === 'completion' && !goal.isChecking) assertCompleted(goal);
    return { ...goalFields(goal), cwd: of === 'start' ? goal.start.cwd : undefined };
  },
  present: (reply) => ('cwd' in reply && reply.cwd ? presentStart(reply) : presentGoal(reply)),
});
