import type { Deadline } from '../../../core/deadline.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { toFailure } from '../../../core/errors.ts';
import { pick } from '../../../core/json.ts';
import { type ActionStep, setsCondition } from '../../model/actions.ts';
import { DELIVERY } from '../../model/attempt.ts';
import type { ActRequest, Observation } from '../../model/provider.ts';
import { providerOf } from '../../model/target.ts';
import type { PerformedAction, TargetHandle } from '../../targets/target-handle.ts';
import { launchReplay } from './export.ts';
import type { IntentEnding } from './record.ts';
import { RunningIntent } from './running.ts';

/**
 * An Intent that takes no decisions, and records what one caller does to one browser or app. It has no time limit and
 * holds no device, so nobody has to remember to end it.
 */
export class PassiveIntent extends RunningIntent {
  /** The origin of the page that it began with. */
  origin: string | undefined;
  /** Something is emulated or mocked, so that a later page can't be replayed without the earlier actions. */
  hasConditions = false;
  /** It has ended for want of room, while the work went on. */
  isFull = false;

  /** Whether a page of this origin may rest on what was recorded. */
  leadsTo(origin: string): boolean {
    return this.origin === origin || this.hasConditions;
  }

  /** As the screen's own `perform`. An action whose record can't be stored is not sent. */
  async perform(
    screen: TargetHandle,
    step: ActionStep,
    request: Omit<ActRequest, 'action'>,
    timeoutMs: number,
    deadline: Deadline,
  ): Promise<PerformedAction> {
    const sent = { actionId: request.actionId, target: screen.target };
    this.screenshots.discardPending();
    await this.log.video?.follow(screen.target);
    try {
      this.recordDispatch({ decisionId: request.actionId, agentDecision: 'act' }, step, sent);
    } catch (error) {
      this.end('blocked_evidence_store');
      return { receipt: { ...DELIVERY.untouched, ...toFailure(error) } };
    }
    const performed = await screen.perform(step, { ...request, forReplay: true }, timeoutMs, deadline);
    const { receipt, observation } = performed;
    const problem = this.#store(() => {
      this.recordReceipt(step, receipt, sent);
      // The record begins with the page that is opened, and not with what the tab showed while it was prepared.
      const prepares = this.lastRevision === 0 && setsCondition(step.action);
      if (observation && !prepares) this.saw(screen, observation);
      else if (observation) this.hasConditions = Boolean(observation.page.conditions);
    });
    if (!receipt.ok) return performed;
    const warnings = problem ? [...(receipt.warnings ?? []), problem] : receipt.warnings;
    return { ...performed, receipt: { ...receipt, stable: undefined, warnings } };
  }

  launched({ target }: TargetHandle, actionId: string): void {
    const facts = { ok: true, ...DELIVERY.taken };
    this.#store(() => {
      this.write('action_dispatching', { kind: 'dispatch-marker', actionId, facts: { action: 'launch', target } });
      this.write('action_completed', { kind: 'action-receipt', actionId, facts, payload: launchReplay(target) });
    });
  }

  saw(screen: TargetHandle, observation: Observation): void {
    const { target } = screen;
    this.hasConditions = Boolean(observation.page.conditions);
    const observationTarget = pick(target, ['targetId', 'packageName', 'bundleId']);
    this.#store(() => {
      const revision = this.recordObservation(
        { screen, observation },
        { provider: providerOf(target), observationTarget },
      );
      void this.screenshots.afterStep(screen, revision);
    });
  }

  keepPicture(path: string): void {
    this.#store(() => this.log.attach(path, { revision: this.state.revision }, { keepOriginal: true }));
  }

  /** Takes the picture of where it ends. */
  async finish(screen: TargetHandle): Promise<void> {
    if (!this.hasEnded) await this.screenshots.now(screen, this.state.revision);
    await this.log.video?.save({ isLast: true });
    this.end();
  }

  /** One that is nearly full makes way for the next. */
  endIfFull(): void {
    if (this.hasEnded || !this.log.isHalfFull) return;
    this.isFull = true;
    this.end();
  }

  end(status: IntentEnding = 'completed', error: ErrorCode | null = null): void {
    if (this.hasEnded) return;
    this.screenshots.discardPending();
    void this.log.video?.save({ isLast: true });
    try {
      this.write('terminal', { status, facts: { error, full: this.isFull || undefined } });
    } catch {
      this.status = 'blocked_evidence_store';
      this.changed.fire();
    }
  }

  /** What has been done must be reported, even when it can't be stored. Gives the warning, if so. */
  #store(write: () => void) {
    if (this.hasEnded) return undefined;
    try {
      return void write();
    } catch (error) {
      this.end('blocked_evidence_store');
      return { code: 'not_recorded', message: `${this.id} has ended without this action. ${toFailure(error).message}` };
    }
  }
}
