// What open, look and act have in common.
import type { Call } from '../../../command/call.ts';
import { commandsOf } from '../../../command/command.ts';
import type { JsonObject } from '../../../core/json.ts';
import { withSummary } from '../../envelope/fit.ts';
import type { Query } from '../../model/provider.ts';
import type { CurrentTargets } from '../../operations/current-target.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';
import type { AppFacts } from '../define.ts';
import type { ScreenServices } from '../screen/address.ts';

const READ_MS = 10_000;

type Services = ScreenServices & { currentTargets: CurrentTargets };

export type Context = Call & Services;

export const define = commandsOf<Services, AppFacts>();

/** A device's host is started on first use, and finds the adb server by the caller's environment. */
export const GENERAL = { platform: 'multi', findsTarget: true, startsProcess: true } as const;

/** Runs after the caller's earlier calls. */
export const inTurn = <T>({ current, deadline }: Context, work: () => Promise<T>) =>
  current ? current.queue.run(deadline, work) : work();

/** Observes, and puts that on the caller's record. */
export async function lookAt(screen: TargetHandle, query: Query, { current, deadline }: Context): Promise<JsonObject> {
  const observation = await screen.observe(query, deadline.within(screen.readMs(READ_MS)));
  current?.intentOn(screen.target)?.saw(screen, observation);
  return withSummary({ ok: true, target: screen.target }, observation);
}
