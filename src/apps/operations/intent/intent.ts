import { Deadline } from '../../../core/deadline.ts';
import { Emitter } from '../../../core/emitter.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { type Failure, isFault, TillerError, toFailure } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import type { Logger } from '../../../core/logger.ts';
import { withSummary } from '../../envelope/fit.ts';
import type { ActionStep } from '../../model/actions.ts';
import type { Observation, Query } from '../../model/provider.ts';
import { reobserve } from '../../model/refusals.ts';
import { summarise } from '../../model/summary.ts';
import { isCharacter } from '../../model/text.ts';
import type { DeviceOwner } from '../../targets/ownership.ts';
import { timeoutOf } from '../../targets/steps.ts';
import type { Receipt, TargetHandle } from '../../targets/target-handle.ts';
import { handleOf, type Targets } from '../../targets/targets.ts';
import type { NewRecord, OperationLog } from '../evidence/log.ts';
import type { EvidenceRecord } from '../evidence/record.ts';
import { ScreenshotRecorder } from '../evidence/screenshot-recorder.ts';
import { captureFor, type Requirement } from './captures.ts';
import { type Decision, stepOf } from './decision.ts';
import { assertObservationTarget, type ObservationTarget, observedTarget } from './observation-target.ts';
import { IntentRecord } from './record.ts';
import { replayOf } from './replay.ts';
import type { IntentEnding, IntentStatus } from './state.ts';

const OBSERVE_TIMEOUT_MS = 10_000;
const STORED_SUMMARY_BYTES = 9000;

const ENDINGS = {
  complete: ['completed', null],
  fail: ['failed', 'agent_declared_failure'],
  inconclusive: ['inconclusive', 'agent_declared_inconclusive'],
} as const;

/** Watches over an Intent that Tiller itself ends, as for an installation. */
export interface IntentManager {
  /**
   * Ends the Intent if the device shows how the job went, and waits for that until the deadline, if there is one.
   * False means that there is nothing for the agent to do yet.
   */
  review(deadline?: Deadline): Promise<boolean>;
  validate(decision: Decision, step: ActionStep | undefined): void;
}

/** A live Intent: observe, decide, act, with each decision bound to the observation that it was made on. */
export class Intent extends IntentRecord implements DeviceOwner {
  readonly changed = new Emitter();
  /** What the latest observation was of, and what it showed. */
  seen: { screen: TargetHandle; observation: Observation; capture?: JsonObject } | undefined;
  managed: IntentManager | undefined;
  readonly #stopping = new AbortController();
  readonly #screenshots: ScreenshotRecorder;
  readonly #timer: NodeJS.Timeout;
  #view: Required<ObservationTarget>;
  #work: Promise<unknown> | undefined;
  #ending: Promise<void> | undefined;
  #pausedFrom: IntentStatus = 'waiting_for_decision';

  constructor(
    private readonly services: Targets & { logger: Logger },
    log: OperationLog,
    first: EvidenceRecord,
    private readonly options: {
      cwd: string;
      env: Record<string, string>;
      require?: Requirement;
      isOnBudget: boolean;
    } & ObservationTarget,
  ) {
    super(log, [first]);
    this.#view = { provider: this.state.provider, observationTarget: options.observationTarget ?? null };
    this.#screenshots = new ScreenshotRecorder(log);
    this.#timer = setTimeout(
      () =>
        void (options.isOnBudget
          ? this.end('intervention_required', 'max_duration')
          : this.end('timeout', 'deadline_exceeded')),
      this.state.start.deadlineMs - Date.now(),
    );
  }

  get id(): string {
    return this.log.id;
  }

  /** Where the relative paths of its decisions start. */
  get folder(): string {
    return this.options.cwd;
  }

  excludesOthers(): boolean {
    return this.managed !== undefined;
  }

  #screenOf(view: ObservationTarget): TargetHandle {
    const { target } = this.state.start;
    const client = { env: this.options.env, operator: this.isEnding ? undefined : this };
    return handleOf(this.services, observedTarget(target, view), client);
  }

  get isEnding(): boolean {
    return this.#ending !== undefined;
  }

  /** The rest of its life, cut short by its end. */
  get lifetime(): Deadline {
    return new Deadline(this.state.start.deadlineMs - Date.now(), this.#stopping.signal);
  }

  override write(entry: NewRecord & { status?: IntentStatus }): EvidenceRecord {
    // Work that is being waited out may still report, and no longer decides the status.
    const status = this.isEnding && entry.kind !== 'checkpoint' ? undefined : entry.status;
    const record = super.write({ ...entry, status });
    this.changed.fire();
    return record;
  }

  override reply(since?: number, more: JsonObject = {}): JsonObject {
    if (!this.seen) return super.reply(since, more);
    const { observation, capture } = this.seen;
    return { ...withSummary('intent', { ...this.snapshot(since), ...more }, observation, this.#heading()), capture };
  }

  /** Gives the failure, if the observation fails. */
  async observe({
    find,
    offset,
    basedOnRevision,
    ...wanted
  }: ObservationTarget & Query & { basedOnRevision?: number }): Promise<Failure | undefined> {
    this.#assertStatus(['created', 'waiting_for_decision', 'waiting_for_observation'], 'operation_busy');
    if (basedOnRevision !== undefined) this.#assertRevision(basedOnRevision);
    const { provider = this.#view.provider } = wanted;
    const { observationTarget = provider === this.#view.provider ? this.#view.observationTarget : null } = wanted;
    assertObservationTarget(this.state.start.target.platform, { provider, observationTarget });
    if (this.managed && provider !== this.#view.provider)
      throw new TillerError(
        'managed_intent_provider_fixed',
        `This Intent reads the screen with ${this.#view.provider} alone.`,
      );
    const isFirst = this.state.lastRevision === 0;
    return this.#exclusively(async () => {
      const failure = await this.#observeWith({ provider, observationTarget }, (screen) =>
        screen.observe(
          { find, offset, changes: !isFirst && find === undefined && offset === undefined },
          this.lifetime.within(screen.readMs(OBSERVE_TIMEOUT_MS)),
        ),
      );
      if (this.seen && !failure)
        await this.#screenshots[isFirst ? 'now' : 'afterStep'](this.seen.screen, this.state.revision);
      return failure;
    });
  }

  /** Checks a decision against the Intent as it stands, and gives its step. Nothing is spent by a refusal. */
  validate(decision: Decision, expected: IntentStatus): ActionStep | undefined {
    if (Date.now() >= this.state.start.deadlineMs)
      throw new TillerError('deadline_exceeded', 'The Intent has run out of time.');
    this.#assertStatus([expected], 'not_waiting_for_decision');
    this.#assertRevision(decision.basedOnRevision);
    const { platform } = this.state.start.target;
    const step = stepOf(decision, { platform, provider: this.state.provider, cwd: this.options.cwd });
    this.managed?.validate(decision, step);
    if (this.state.decisionIds.has(decision.decisionId)) {
      const message = `The decisionId ${decision.decisionId} has been used, and nothing was done again. lastAction says what came of the latest action.`;
      throw new TillerError('duplicate_decision', message, { field: 'decision.decisionId' });
    }
    return step;
  }

  /** Carries out a vetted decision, and gives what the reply has to say of it. */
  async execute({ decisionId, agentDecision, reason }: Decision, step: ActionStep | undefined): Promise<JsonObject> {
    // Until the receipt says what kind of field it went into, typed text may be a password.
    const isTyping = step?.action === 'inputText' || (step?.action === 'pressKey' && isCharacter(step.key));
    const action = isTyping ? { ...step, value: undefined, key: undefined } : step;
    const facts = { decisionId, agentDecision, reason, action };
    const deciding = this.#exclusively(async () => {
      if (step) {
        this.write({ kind: 'decision', type: 'decision_committed', status: 'decision_committed', facts });
        return this.#act(step, `${this.log.id}:${decisionId}`);
      }
      this.write({ kind: 'decision', type: 'terminal_decision', status: 'finishing', facts });
      // Once it is on record, no cancel or timeout overtakes it.
      if (agentDecision !== 'act') void this.end(ENDINGS[agentDecision][0], ENDINGS[agentDecision][1]);
      if (this.seen) await this.#screenshots.now(this.seen.screen, this.state.revision);
      return {};
    });
    return step ? deciding : deciding.finally(() => this.#ending);
  }

  pause(): void {
    if (this.state.status === 'paused') return;
    this.#assertStatus(['waiting_for_decision', 'waiting_for_observation', 'autonomous_deciding'], 'operation_busy');
    this.#pausedFrom =
      this.state.status === 'waiting_for_observation' ? 'waiting_for_observation' : 'waiting_for_decision';
    this.write({ kind: 'checkpoint', type: 'paused', status: 'paused' });
  }

  resume(): void {
    if (this.state.status === 'paused') this.write({ kind: 'checkpoint', type: 'resumed', status: this.#pausedFrom });
  }

  cancel(error: ErrorCode | null = null): Promise<void> {
    return this.end('cancelled', error);
  }

  /** Waits for an action that is under way, so that its receipt is on record, and undoes nothing. A caller's `reason` is shown as the error. */
  end(status: IntentEnding, error: ErrorCode | null, reason?: string): Promise<void> {
    this.#ending ??= Promise.resolve().then(async () => {
      clearTimeout(this.#timer);
      this.#stopping.abort(new TillerError('operation_stopped', `The Intent ended as ${status}.`));
      try {
        if (this.#work && this.state.status !== 'finishing')
          this.write({ kind: 'checkpoint', type: 'stop_requested', status: 'cancelling' });
        await this.#work?.catch(() => {});
        this.#screenshots.discardPending();
        this.write({ kind: 'checkpoint', type: 'terminal', status, facts: { error: reason ?? error } });
      } catch (failure) {
        Object.assign(this.state, { status: 'blocked_evidence_store', error: toFailure(failure).error });
        this.changed.fire();
      }
    });
    return this.#ending;
  }

  /** If a record can't be stored, the next step doesn't happen. */
  async #exclusively<T>(work: () => Promise<T>): Promise<T> {
    this.#screenshots.discardPending();
    const running = work();
    this.#work = running;
    try {
      return await running;
    } catch (error) {
      if (isFault(error)) this.services.logger.error(`intent ${this.log.id}`, error);
      this.#work = undefined;
      await this.end('blocked_evidence_store', toFailure(error).error);
      throw error;
    } finally {
      this.#work = undefined;
      this.changed.fire();
    }
  }

  async #act(step: ActionStep, actionId: string): Promise<JsonObject> {
    const { screen, observation: before } = this.seen ?? {};
    if (!screen || !before) throw new Error('A decision was taken with no observation.');
    this.write({
      kind: 'dispatch-marker',
      type: 'action_dispatching',
      actionId,
      facts: { action: step.action, target: screen.target },
    });
    const request = { actionId, navigationId: before.page.navigationId, forReplay: true };
    const limitMs = (step.action === 'wait' && step.timeoutMs) || timeoutOf(step.action, screen.target.platform);
    const { receipt, observation, observationFailure } = await screen.perform(step, request, limitMs, this.lifetime);

    if (receipt.secret && step.action === 'inputText') this.log.conceal(step.value);
    const isUntouched = !receipt.ok && receipt.dispatched === false;
    this.write({
      kind: 'action-receipt',
      type: receipt.ok ? 'action_completed' : 'action_failed',
      status: isUntouched ? 'waiting_for_decision' : receipt.ambiguous ? 'waiting_for_observation' : 'observing',
      actionId,
      facts: pick(receipt, ['ok', 'error', 'message', 'dispatched', 'ambiguous', 'settled', 'element', 'warnings']),
      payload: isUntouched
        ? pick(receipt, ['candidates', 'cover'])
        : replayOf(step, receipt, screen.target, this.state.start.target),
    });
    if (!isUntouched && !receipt.ambiguous) {
      // A tab that closes itself has done its job, and the Intent goes back to the one that it began in.
      const hasClosed = !observation && !observationFailure;
      const view = hasClosed ? { ...this.#view, observationTarget: null } : this.#view;
      const failure = await this.#observeWith(view, async (next) => {
        if (observationFailure) throw new TillerError(observationFailure.error, observationFailure.message);
        return observation ?? next.observe({ changes: true }, this.lifetime.within(OBSERVE_TIMEOUT_MS));
      });
      if (this.seen && !failure) await this.#screenshots.afterStep(this.seen.screen, this.state.revision);
    }
    return outcomeOf(receipt);
  }

  /** A switch of provider or tab takes effect only if its observation succeeds. */
  async #observeWith(
    view: Required<ObservationTarget>,
    read: (screen: TargetHandle) => Promise<Observation>,
  ): Promise<Failure | undefined> {
    const revision = this.state.lastRevision + 1;
    this.state.status = this.isEnding ? this.state.status : 'observing';
    let seen: NonNullable<Intent['seen']>;
    try {
      const screen = this.#screenOf(view);
      const observation = await read(screen);
      const { require } = this.options;
      seen = {
        screen,
        observation,
        capture:
          require &&
          (await captureFor(screen, require, this.state, this.lifetime.within(screen.readMs(OBSERVE_TIMEOUT_MS)))),
      };
    } catch (error) {
      const { steps: _, ...response } = toFailure(error);
      this.write({
        kind: 'observation',
        type: 'observation_failed',
        status: 'waiting_for_observation',
        revision,
        facts: { ...view, response },
      });
      return response;
    }
    const { page, activity, total } = seen.observation;
    this.write({
      kind: 'observation',
      type: 'observing',
      revision,
      facts: { ...view, url: page.url, title: page.title ?? activity, nodeCount: total },
      payload: seen.capture,
    });
    const payload = { ...this.#heading(revision, seen.screen), ...summarise(seen.observation, STORED_SUMMARY_BYTES) };
    this.write({ kind: 'summary', type: 'waiting_for_decision', status: 'waiting_for_decision', revision, payload });
    [this.seen, this.#view] = [seen, view];
    return undefined;
  }

  #heading(revision = this.state.revision, screen = this.seen?.screen): JsonObject {
    const { provider } = this.state;
    const app =
      screen && screen.target.platform !== 'web' ? pick(screen.target, ['packageName', 'bundleId']) : undefined;
    return {
      ok: true,
      provider,
      rawTreeId: `${this.log.id}:${revision}`,
      executionTarget: app && { ...app, provider },
    };
  }

  #assertStatus(allowed: IntentStatus[], code: ErrorCode): void {
    const { status } = this.state;
    if (!this.isEnding && !this.#work && allowed.some((it) => it === status)) return;
    const advice: Record<string, string> = { paused: 'Resume it first.', waiting_for_observation: 'Observe first.' };
    throw new TillerError(
      code,
      `The Intent is ${status}, and nothing was done. ${advice[status] ?? 'Its status says when that has changed.'}`,
    );
  }

  #assertRevision(revision: number): void {
    const current = this.state.revision;
    if (revision !== current)
      throw reobserve(`That is based on revision ${revision}, and the Intent is at ${current}.`);
  }
}

function outcomeOf(receipt: Receipt): JsonObject {
  if (!receipt.ok) return { ...receipt, secret: undefined, steps: undefined };
  return { ...pick(receipt, ['dispatched', 'ambiguous', 'settled', 'element', 'warnings']), ...receipt.result };
}
