import { isFault, TillerError, toTillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { parseArguments } from './arguments.ts';
import type { Call } from './call.ts';
import type { Command } from './command.ts';
import { applyPolicy } from './policy.ts';
import { presentFields } from './present.ts';
import { maskReply, type Reply } from './reply.ts';

/** A command with arguments that have been checked. Nothing has been done yet. */
export interface Invocation<Services> {
  command: Command<Services>;
  args: JsonObject;
}

/** What a new request brings. One that comes of another, as an action of `tiller do`, brings that one's whole call. */
export type Incoming = Omit<Call, 'tool' | 'confirmed'> & Partial<Pick<Call, 'tool' | 'confirmed'>>;

export function parse<Services>(command: Command<Services>, given: unknown): Invocation<Services> {
  return { command, args: parseArguments(command.input, given) };
}

/**
 * Applies the policy, runs the handler and masks the reply. Every command, app command and action passes through here,
 * whichever front sent it. `unmasked` is for a Script's code, whose own result is masked when an agent reads it.
 */
export async function dispatch<Services>(
  { command, args }: Invocation<Services>,
  incoming: Incoming & NoInfer<Services>,
  { unmasked = false } = {},
): Promise<Reply> {
  const { name, policy, handle, present = presentFields, attachments } = command;
  try {
    if (incoming.caller.origin === 'agent') refuseAny(command.personsArguments, args);
    const goalId = typeof args.goal_id === 'string' ? args.goal_id : incoming.goalId;
    const confirmed = incoming.confirmed || args.confirm === true;
    const autonomous = policy.isAutonomous?.(args) || (goalId !== undefined && incoming.guard.isAutonomous(goalId));
    const context = { ...incoming, tool: incoming.tool ?? command.tool?.name ?? name, confirmed, autonomous, goalId };
    const judging = applyPolicy(policy, args, context);
    // With nothing to judge there is no waiting, which keeps a sender's requests in their order.
    if (judging) await judging;
    const data = (await handle(args, context)) ?? {};
    const reply = { data: { ...data }, attachments: attachments?.(data) ?? [], present: () => present(data) };
    return incoming.caller.origin === 'agent' && !unmasked ? maskReply(reply, policy.maskedFields) : reply;
  } catch (error) {
    if (!isFault(error)) throw error;
    incoming.logger.error(`${name} failed`, error);
    throw toTillerError(error);
  }
}

function refuseAny(names: readonly string[] = [], args: JsonObject): void {
  const field = names.find((name) => args[name] !== undefined);
  if (field === undefined) return;
  const message = `Only the person can give ${field}, and this call is an agent's. Nothing was done. Leave it out, and they are asked when it comes to that.`;
  throw new TillerError('guard_refused', message, { kind: 'outside', what: field, field });
}
