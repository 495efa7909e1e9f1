import { isDeepStrictEqual } from 'node:util';
import type { CdpMethod, CdpParams, CdpSession } from '../../../browser/cdp.ts';

/** A command whose effect lasts as long as its session. */
interface Override {
  method: CdpMethod;
  params: unknown[];
}

/** By what each one governs, so that a later one of the same name takes its place. */
export type Overrides = Record<string, Override>;

export function override<Method extends CdpMethod>(method: Method, ...params: CdpParams<Method>): Override {
  return { method, params };
}

/** Sends those that differ from the ones in force. A worker refuses what it has no use for, which does no harm. */
export function sendChanges(session: CdpSession, inForce: Overrides, wanted: Overrides): Promise<unknown> {
  const changed = Object.entries(wanted).filter(([name, it]) => !isDeepStrictEqual(inForce[name], it));
  // `override` has checked each command's parameters.
  return Promise.allSettled(changed.map(([, { method, params }]) => session.send(method, ...(params as []))));
}
