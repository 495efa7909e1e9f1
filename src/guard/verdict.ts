import type { Risk } from '../command/consent.ts';
import { findRisks } from './confirmation.ts';
import type { Effect } from './effects.ts';
import { findRefusal, type Refusal } from './fence.ts';
import type { FenceContext } from './path-classifier.ts';

export interface GuardContext extends FenceContext {
  /** The client can type into a running command without the guard's knowing. */
  missesTyping?: boolean;
  /** The processes that the caller may end without asking. */
  ownPids?: (() => Promise<number[]>) | undefined;
}

/** A risk, and the setting or rule that makes it one. Without `rule`, it comes of what the guard knows of programs. */
export type RuledRisk = Risk & { rule?: string };

/** With a refusal there are no risks, since nobody will be asked. */
export interface Verdict {
  refusal?: Refusal;
  risks: RuledRisk[];
}

/** What the rules say of some effects. The runtime, the hook and `guard check` all go by this. It changes nothing. */
export async function verdictOn(effects: readonly Effect[], context: GuardContext): Promise<Verdict> {
  if (effects.length === 0) return { risks: [] };
  const refusal = await findRefusal(effects, context, context.missesTyping);
  if (refusal) return { refusal, risks: [] };
  return { risks: await findRisks(effects, context, context.ownPids) };
}
