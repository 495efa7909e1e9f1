import { type JsonObject, pick } from '../../../core/json.ts';
import { SEEN, withSummary } from '../../envelope/fit.ts';
import type { ActionStep } from '../../model/actions.ts';
import { DELIVERY } from '../../model/attempt.ts';
import { mergeChanges } from '../../model/changes.ts';
import type { Observation } from '../../model/provider.ts';
import { timeoutOf } from '../../targets/steps.ts';
import { OBSERVE_MS, type TargetHandle } from '../../targets/target-handle.ts';
import { factsOf, newActionId, performRecorded } from '../screen/actions.ts';
import type { Context } from './shared.ts';

/** An action is begun only if it can have this long, or all the time that it asks for. */
const LEAST_MS = 10_000;

const OUT_OF_TIME = {
  ok: false,
  error: 'deadline_exceeded',
  message: "The call's time ran short, so this action was not begun. Send it and the rest again.",
  ...DELIVERY.untouched,
} as const;

export interface ListOutcome {
  /** One for each action that was tried. Only the last can be a failure. */
  receipts: JsonObject[];
  observations: Observation[];
  typed?: string[];
}

/** Takes the steps in order, up to the first that fails. Each finds and checks its element when its turn comes. */
export async function performAll(
  screen: TargetHandle,
  steps: readonly ActionStep[],
  timeoutMs: number | undefined,
  context: Context,
): Promise<ListOutcome> {
  const { deadline, actionId: callId = newActionId() } = context;
  const outcome: ListOutcome = { receipts: [], observations: [] };
  let hasSent = false;
  for (const [index, step] of steps.entries()) {
    const { action } = step;
    const asked = (action === 'wait' && step.timeoutMs) || timeoutMs;
    const limitMs = asked ?? timeoutOf(action, screen.target.platform);
    const leftMs = deadline.remaining - OBSERVE_MS;
    if (index > 0 && leftMs < (asked ?? LEAST_MS)) {
      outcome.receipts.push({ action, ...OUT_OF_TIME });
      break;
    }
    // A capture that starts at the call's id covers all of the list.
    const actionId = hasSent || action === 'wait' ? `${callId}.${index + 1}` : callId;
    const performed = await performRecorded(
      screen,
      step,
      { actionId },
      Math.min(limitMs, Math.max(1, leftMs)),
      context,
    );
    const { receipt, observation } = performed;
    hasSent ||= action !== 'wait';
    outcome.receipts.push({ action, ...factsOf(performed, actionId) });
    if (observation) outcome.observations.push(observation);
    if (!receipt.ok) break;
    if (step.action === 'inputText') outcome.typed = [...(outcome.typed ?? []), step.value];
  }
  return outcome;
}

/** The result of a whole list of `count` actions. It has `dispatched` if any of them had. */
export function listResult({ target }: TargetHandle, { receipts, observations, typed }: ListOutcome, count: number) {
  const last = receipts.at(-1) ?? {};
  const result = {
    ok: last.ok !== false,
    ...pick(last, ['error', 'message', 'field', 'recoveryHint', 'settled']),
    dispatched: receipts.some(({ dispatched }) => dispatched) || (last.dispatched === null ? null : false),
    ambiguous: last.ambiguous === true,
    actionId: receipts.find(({ actionId }) => actionId)?.actionId,
    target,
    receipts,
    notRun: count - receipts.length,
  };
  const latest = observations.at(-1);
  if (!latest) return result;
  const sinceNavigation = observations.slice(
    Math.max(
      0,
      observations.findLastIndex((it) => it.changes?.navigated),
    ),
  );
  const changes = mergeChanges(sinceNavigation.flatMap((it) => it.changes ?? []));
  return { ...withSummary(result, { ...latest, changes }), [SEEN]: { observations, asChanges: true, typed } };
}
