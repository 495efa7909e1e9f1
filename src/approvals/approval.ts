import { z } from 'zod';
import { RISK_KINDS } from '../command/consent.ts';

/** How long a yes lasts: for one run of the command, for the rest of its goal, or for good in its project. */
export const SCOPES = ['once', 'goal', 'project'] as const;

export type Scope = (typeof SCOPES)[number];

const kind = z.enum(RISK_KINDS);

export const approvalSchema = z.object({
  id: z.string(),
  at: z.number(),
  /** The same for the same command with the same risks in the same place. */
  digest: z.string(),
  command: z.string(),
  cwd: z.string(),
  project: z.string(),
  /** Those of the gravest risk. */
  kind,
  what: z.string(),
  cost: z.string(),
  risks: z.array(z.object({ kind, what: z.string(), paths: z.array(z.string()) })),
  goalId: z.string().optional(),
  /** The block of the window, and the chat, that the agent works in. */
  block: z.int().optional(),
  conversation: z.string().optional(),
  /** It was put where the person can answer, so the agent's `confirm` can't stand in for an answer any more. */
  wasShown: z.boolean(),
  answer: z
    .object({
      at: z.number(),
      approved: z.boolean(),
      scope: z.enum(SCOPES),
      /** What the person added for the agent. */
      words: z.string().optional(),
      /** The one run that a yes allowed has happened. */
      isSpent: z.boolean().optional(),
      /** The person has prompted the agent since their no, and may have changed their mind. */
      mayAskAgain: z.boolean().optional(),
    })
    .optional(),
});

/** A request for the person's consent, and their answer once there is one. */
export type Approval = z.output<typeof approvalSchema>;

export interface Answer {
  approved: boolean;
  scope?: Scope | undefined;
  words?: string | undefined;
}

export const scopesOf = ({ goalId }: Approval): Scope[] => SCOPES.filter((scope) => scope !== 'goal' || goalId);

export const statusOf = ({ answer }: Approval) => (!answer ? 'pending' : answer.approved ? 'approved' : 'refused');

/** An approval as a reply or an event has it. */
export function approvalFields(approval: Approval) {
  const { id, command, cwd, kind, what, cost, goalId, answer } = approval;
  return {
    approval_id: id,
    status: statusOf(approval),
    command,
    cwd,
    kind,
    what,
    cost,
    goal_id: goalId,
    approved_by: answer?.approved ? 'person' : undefined,
    for: answer?.approved ? answer.scope : undefined,
    reason: answer?.words,
  };
}
