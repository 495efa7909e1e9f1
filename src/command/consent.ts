import { TillerError } from '../core/errors.ts';
import type { Call } from './call.ts';

const COSTS = {
  destructive: 'destroys data or work',
  network: "changes the machine's network set-up",
  install: 'installs or removes software',
  kill: "ends processes that aren't this session's",
  close_session: 'ends a live session and its processes',
  publish: 'sends work off this machine',
};

export type RiskKind = keyof typeof COSTS;

/** Something that an agent may do only with the person's consent. */
export interface Risk {
  kind: RiskKind;
  /** The command, or the part of it that does this. */
  what: string;
  /** What it would cost, as a sentence's first half, where `what` and its kind don't say enough. */
  cost?: string | undefined;
}

export function requireConsent({ caller, confirmed }: Pick<Call, 'caller' | 'confirmed'>, risk: Risk): void {
  if (caller.origin === 'person' || confirmed) return;
  const { kind, what, cost = `\`${what}\` ${COSTS[kind]}` } = risk;
  const message = `${cost}, so nothing was done. Ask the person, and if they agree, repeat the call with confirm:true.`;
  throw new TillerError('confirmation_required', message, { kind, what });
}
