import { type JsonObject, pick } from '../../../core/json.ts';
import type { ActionStep } from '../../model/actions.ts';
import type { Observation } from '../../model/provider.ts';
import { summarise } from '../../model/summary.ts';
import type { Target } from '../../model/target.ts';
import type { Receipt, TargetHandle } from '../../targets/target-handle.ts';
import { ScreenshotRecorder } from '../evidence/screenshot-recorder.ts';
import { type Decision, secretOf } from './decision.ts';
import { replayOf } from './export.ts';
import type { ObservationTarget } from './observation.ts';
import { IntentRecord, type IntentStatus } from './record.ts';

const STORED_SUMMARY_BYTES = 9000;

export const RECEIPT_FACTS = ['dispatched', 'ambiguous', 'settled', 'element', 'warnings', 'problems'];

export type Seen = { screen: TargetHandle; observation: Observation; capture?: JsonObject };

/** How an Intent puts its steps on record, whoever takes them. Without a `status`, its status stays as it is. */
export abstract class RunningIntent extends IntentRecord {
  protected readonly screenshots = new ScreenshotRecorder(this.log);

  protected recordDispatch(
    decision: Pick<Decision, 'decisionId' | 'agentDecision' | 'reason'>,
    step: ActionStep,
    { actionId, target }: { actionId: string; target: Target },
    status?: IntentStatus,
  ): void {
    // Until the receipt says what kind of field it went into, typed text may be a password.
    const secret = secretOf(step);
    const action = secret ? { ...step, [secret.field]: undefined } : step;
    this.write('decision_committed', { kind: 'decision', status, facts: { ...decision, action } });
    this.write('action_dispatching', { kind: 'dispatch-marker', actionId, facts: { action: step.action, target } });
  }

  protected recordReceipt(
    step: ActionStep,
    receipt: Receipt,
    { actionId, target }: { actionId: string; target: Target },
    status?: IntentStatus,
  ): void {
    const secret = receipt.secret ? secretOf(step) : undefined;
    if (secret && secret.field !== 'key') this.log.conceal(secret.value);
    this.write(receipt.ok ? 'action_completed' : 'action_failed', {
      kind: 'action-receipt',
      status,
      actionId,
      facts: pick(receipt, ['ok', 'error', 'message', ...RECEIPT_FACTS]),
      payload: isUntouched(receipt)
        ? pick(receipt, ['candidates', 'cover'])
        : replayOf(step, receipt, target, this.start.target),
    });
    if (!receipt.ok) this.log.attachComparison(receipt);
  }

  /** Gives the revision that it has made. */
  protected recordObservation(
    { screen, observation, capture }: Seen,
    view: Required<ObservationTarget>,
    status?: IntentStatus,
  ): number {
    const revision = this.lastRevision + 1;
    const { page, activity, total } = observation;
    const facts = { ...view, url: page.url, title: page.title ?? activity, nodeCount: total };
    this.write('observing', { kind: 'observation', revision, facts, payload: capture });
    const payload = { ...this.heading(revision, screen), ...summarise(observation, STORED_SUMMARY_BYTES) };
    this.write('waiting_for_decision', { kind: 'summary', status, revision, payload });
    return revision;
  }

  protected heading(revision: number, { target }: TargetHandle): JsonObject {
    const { provider } = this.state;
    const app = target.platform === 'web' ? undefined : { ...pick(target, ['packageName', 'bundleId']), provider };
    return { ok: true, provider, rawTreeId: `${this.id}:${revision}`, executionTarget: app };
  }
}

export const isUntouched = (receipt: Receipt) => !receipt.ok && receipt.dispatched === false;
