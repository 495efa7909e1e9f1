import { z } from 'zod';
import { clientId, confirm } from '../../command/fields.ts';
import { TillerError } from '../../core/errors.ts';
import { maskSecrets, secretValuesOf } from '../../core/redaction/index.ts';
import { toolNamed } from '../../terminal/commands/shared.ts';
import { checksContext, prepareAmendment } from '../amend.ts';
import { amendment, evidenceInput, prose } from '../criteria.ts';
import { FINAL_STATUSES } from '../entries.ts';
import { assertCompleted } from '../refusals.ts';
import { goalFields, presentGoal } from '../replies.ts';
import { observeEvidence } from '../work.ts';
import { define, goalId, waitMs } from './shared.ts';

export const update = define({
  name: 'goal.update',
  ...toolNamed('os_goal_update'),
  summary: "Record a goal's evidence and next action, amend it, or end it.",
  details:
    'completed runs every check: all must pass, other criteria need evidence, and changed tests need a reason. ' +
    'On checking:true, wait with os_goal_status.',
  startsProcess: true,
  input: {
    goal_id: goalId,
    evidence: z
      .array(evidenceInput)
      .max(100)
      .optional()
      .describe("criterion counts from 0. Cite this goal's work by id; give exit_code if it was meant to fail."),
    amend: z.array(amendment).max(50).optional().describe('Changes the criterion given, or adds one. Needs reason.'),
    next_action: prose.optional(),
    status: z
      .enum(['active', ...FINAL_STATUSES])
      .optional()
      .describe('Any but active is final. blocked and failed need reason.'),
    reason: prose.optional(),
    wait_ms: waitMs,
    confirm,
    client_id: clientId,
  },
  cli: {
    positionals: ['goal_id'],
    details: 'It waits as long as the checks take, unless --wait-ms is given.',
    shorthands: [
      {
        name: 'criterion',
        argument: 'amend',
        item: { text: '$' },
        description: 'Adds a criterion that takes evidence.',
      },
      {
        name: 'check',
        argument: 'amend',
        item: { text: '$', check: { command: '$' } },
        description: 'Adds a command that must succeed.',
      },
    ],
    examples: [
      `tiller goal update g1 --evidence '{"criterion":1,"note":"Added the entry","command_id":"s1.c4"}'`,
      `tiller goal update g1 --amend '{"criterion":0,"check":{"command":"npm test"}}' --reason 'jest is not on PATH'`,
      'tiller goal update g1 --status completed',
      "tiller goal update g2 --status blocked --reason 'The database is down'",
    ],
  },
  policy: {
    shell: ['amend.check.command'],
    shellRepeats: true,
    stored: ['amend.check.output_matches'],
    reads: ['amend.check.script.sourcePath'],
    shellContext: ({ goal_id, client_id }, { goals, caller }) =>
      checksContext(goals.get(goal_id, client_id), goals, caller),
  },
  async handle(args, { goals, sessions, caller, deadline }) {
    const goal = goals.get(args.goal_id, args.client_id);
    goal.assertActive();
    const { status = 'active', next_action } = args;
    const known = secretValuesOf(goals.privateStore.load(goal.id, caller).env);
    const mask = (text: string) => maskSecrets(text, { known });
    const reason = args.reason && mask(args.reason);
    const amend = (args.amend ?? []).map((given) => ({ ...given, text: given.text && mask(given.text) }));
    if ((status === 'blocked' || status === 'failed') && !reason) {
      throw new TillerError('missing_argument', `A goal that is ${status} needs a reason.`, { field: 'reason' });
    }
    // Nothing is recorded until all of the update is known to be good.
    const amending = amend.length > 0 ? await prepareAmendment(goal, amend, reason, goals, caller) : undefined;
    const count = goal.criteria.length + amend.filter(({ criterion }) => criterion === undefined).length;
    const evidence = (args.evidence ?? []).map((given, index) =>
      observeEvidence(goal, { ...given, note: mask(given.note) }, `evidence.${index}`, {
        sessions,
        apps: goals.apps,
        count,
      }),
    );

    amending?.();
    if (evidence.length > 0 || next_action) {
      goal.record({ type: 'update', at: Date.now(), evidence, nextAction: next_action && mask(next_action) });
    }
    if (status === 'completed') goals.runs.verify(goal, 'completion', caller, reason);
    else if (status !== 'active') goals.finish(goal, status, reason ?? null);
    if (status === 'completed' || amending) await goals.runs.wait(goal, args.wait_ms, deadline);
    if (status !== 'completed') await goals.refreshStale(goal);
    else if (!goal.isChecking) assertCompleted(goal);
    if (goal.end) await goals.ownSessions.closeIdle();
    return goalFields(goal);
  },
  present: presentGoal,
});
