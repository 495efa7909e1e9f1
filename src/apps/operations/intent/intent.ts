import { Deadline } from '../../../core/deadline.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { type Failure, isFault, TillerError, toFailure } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { withSummary } from '../../envelope/fit.ts';
import type { ActionStep } from '../../model/actions.ts';
import type { Observation, Query } from '../../model/provider.ts';
import { reobserve } from '../../model/refusals.ts';
import { timeoutOf } from '../../targets/steps.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';
import { handleOf } from '../../targets/targets.ts';
import type { NewRecord, OperationLog } from '../evidence/log.ts';
import type { OperationServices } from '../operation.ts';
import { type Decision, stepOf } from './decision.ts';
import {
  assertObservationTarget,
  captureFor,
  type ObservationTarget,
  observedTarget,
  type Requirement,
} from './observation.ts';
import type { IntentEnding, IntentStatus } from './record.ts';
import { isUntouched, RECEIPT_FACTS, RunningIntent, type Seen } from './running.ts';

const OBSERVE_MS = 10_000;

const ENDINGS: Record<Exclude<Decision['agentDecision'], 'act'>, [IntentEnding, ErrorCode | null]> = {
  complete: ['completed', null],
  fail: ['failed', 'agent_declared_failure'],
  inconclusive: ['inconclusive', 'agent_declared_inconclusive'],
};

/** Watches over an Intent that Tiller itself ends, as for an installation. */
export interface IntentManager {
  /**
   * Ends the Intent if the device shows how the job went, and waits for that until the deadline, if there is one.
   * False means that there is nothing for the agent to do yet.
   */
  review(deadline?: Deadline): Promise<boolean>;
  validate(decision: Decision, step: ActionStep | undefined): void;
}

/** Makes the decisions of an autonomous Intent. It runs until the Intent ends, is paused, or needs someone. */
export interface IntentAgent {
  isRunning: boolean;
  run(intent: Intent): unknown;
}

interface IntentOptions extends ObservationTarget {
  /** Where the relative paths of its decisions start. */
  cwd: string;
  env: Record<string, string>;
  require?: Requirement;
  agent?: IntentAgent;
  /** Its deadline comes from its budget, and not from its timeout. */
  isOnBudget: boolean;
}

/** A live Intent: observe, decide, act, with each decision bound to the observation that it was made on. */
export class Intent extends RunningIntent {
  manager: IntentManager | undefined;
  readonly #stopping = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #view: Required<ObservationTarget>;
  #seen: Seen | undefined;
  #work: Promise<unknown> | undefined;
  #ending: Promise<void> | undefined;
  #pausedFrom: IntentStatus = 'waiting_for_decision';

  constructor(
    private readonly services: OperationServices,
    log: OperationLog,
    readonly options: IntentOptions,
  ) {
    super(log);
    this.#view = { provider: this.start.provider, observationTarget: options.observationTarget ?? null };
    const expire = () =>
      options.isOnBudget ? this.end('intervention_required', 'max_duration') : this.end('timeout', 'deadline_exceeded');
    this.#timer = setTimeout(expire, this.lifetime.remaining);
  }

  /** The rest of its life, cut short by its end. */
  get lifetime(): Deadline {
    return new Deadline(this.start.deadlineMs - Date.now(), this.#stopping.signal);
  }

  get isEnding(): boolean {
    return this.#ending !== undefined;
  }

  excludesOthers(): boolean {
    return this.manager !== undefined;
  }

  override write(type: string, entry: NewRecord<IntentStatus>) {
    // A step that is being waited out may still report, and no longer decides the status.
    return super.write(type, this.isEnding && entry.kind ? { ...entry, status: undefined } : entry);
  }

  override reply(since?: number, more?: JsonObject): JsonObject {
    const reply = super.reply(since, more);
    if (!this.#seen) return reply;
    const { screen, observation, capture } = this.#seen;
    const heading = this.heading(this.state.revision, screen);
    return { ...withSummary({ ...reply, summary: undefined }, observation, heading), capture };
  }

  /** Gives the failure, if the observation fails. */
  async observe(request: ObservationTarget & Query & { basedOnRevision?: number }): Promise<Failure | undefined> {
    const { find, offset, basedOnRevision = this.state.revision, provider = this.#view.provider } = request;
    this.#assertStatus(['created', 'waiting_for_decision', 'waiting_for_observation'], 'operation_busy');
    this.#assertRevision(basedOnRevision);
    const isSwitch = provider !== this.#view.provider;
    const { observationTarget = isSwitch ? null : this.#view.observationTarget } = request;
    assertObservationTarget(this.start.target.platform, { provider, observationTarget });
    if (this.manager && isSwitch) {
      const message = `This Intent reads the screen with ${this.#view.provider} alone.`;
      throw new TillerError('managed_intent_provider_fixed', message);
    }
    const query = { find, offset, changes: this.lastRevision > 0 && find === undefined && offset === undefined };
    const read = (screen: TargetHandle) => screen.observe(query, this.lifetime.within(screen.readMs(OBSERVE_MS)));
    return this.#exclusively(() => this.#observeWith({ provider, observationTarget }, read));
  }

  /** Checks a decision against the Intent as it stands, and gives its step. Nothing is spent by a refusal. */
  validate(decision: Decision, expected: IntentStatus): ActionStep | undefined {
    const { deadlineMs, target } = this.start;
    if (Date.now() >= deadlineMs) throw new TillerError('deadline_exceeded', 'The Intent has run out of time.');
    this.#assertStatus([expected], 'not_waiting_for_decision');
    this.#assertRevision(decision.basedOnRevision);
    const step = stepOf(decision, { platform: target.platform, provider: this.state.provider, cwd: this.options.cwd });
    this.manager?.validate(decision, step);
    if (!this.decisionIds.has(decision.decisionId)) return step;
    const message = `The decisionId ${decision.decisionId} has been used, and nothing was done again. lastAction says what came of the latest action.`;
    throw new TillerError('duplicate_decision', message, { field: 'decision.decisionId' });
  }

  /** Carries out a validated decision, and gives what the reply has to say of it. */
  execute({ decisionId, agentDecision, reason }: Decision, step: ActionStep | undefined): Promise<JsonObject> {
    const facts = { decisionId, agentDecision, reason };
    const deciding = this.#exclusively(async () => {
      if (step) return this.#act(facts, step);
      this.write('terminal_decision', { kind: 'decision', facts, status: 'finishing' });
      // Once it is on record, no cancel or timeout overtakes it.
      if (agentDecision !== 'act') void this.end(...ENDINGS[agentDecision]);
      if (this.#seen) await this.screenshots.now(this.#seen.screen, this.state.revision);
      return {};
    });
    return step ? deciding : deciding.finally(() => this.#ending);
  }

  /** Waits until an autonomous Intent has ended or needs someone, and any Intent until its action is over. */
  async untilIdle(deadline: Deadline): Promise<JsonObject> {
    if (this.manager) return { timedOut: !(await this.manager.review(deadline)) };
    const isWaiting = () => !this.options.agent?.isRunning && !this.isEnding && this.status.startsWith('waiting');
    const isIdle = () => this.hasEnded || this.status === 'paused' || isWaiting();
    const timedOut = !(await deadline.until(this.changed.subscribe, isIdle));
    if (this.state.error !== 'agent_adapter_failed') return { timedOut };
    const failure = this.log.records.findLast(({ type }) => type === 'agent_adapter_failed');
    return { timedOut, message: `The agent module failed: ${failure?.facts.message}` };
  }

  pause(): void {
    if (this.status === 'paused') return;
    this.#assertStatus(['waiting_for_decision', 'waiting_for_observation', 'autonomous_deciding'], 'operation_busy');
    this.#pausedFrom = this.status === 'waiting_for_observation' ? this.status : 'waiting_for_decision';
    this.write('paused', { status: 'paused' });
  }

  resume(): void {
    if (this.status === 'paused') this.write('resumed', { status: this.#pausedFrom });
    this.options.agent?.run(this);
  }

  cancel(error: ErrorCode | null = null): Promise<void> {
    return this.end('cancelled', error);
  }

  /** Waits for the receipt of an action under way, and undoes nothing. A caller's `reason` is shown as the error. */
  end(status: IntentEnding, error: ErrorCode | null, reason?: string): Promise<void> {
    this.#ending ??= Promise.resolve().then(async () => {
      clearTimeout(this.#timer);
      this.#stopping.abort(new TillerError('operation_stopped', `The Intent ended as ${status}.`));
      try {
        if (this.#work && this.status !== 'finishing') this.write('stop_requested', { status: 'cancelling' });
        await this.#work?.catch(() => {});
        this.screenshots.discardPending();
        if (this.log.video) await this.log.video.save({ isLast: true });
        this.write('terminal', { status, facts: { error: reason ?? error } });
      } catch (failure) {
        this.status = 'blocked_evidence_store';
        this.state.error = toFailure(failure).error;
        this.changed.fire();
      }
    });
    return this.#ending;
  }

  /** If a record can't be stored, the next step doesn't happen. */
  async #exclusively<T>(work: () => Promise<T>): Promise<T> {
    this.screenshots.discardPending();
    const running = work();
    this.#work = running;
    try {
      return await running;
    } catch (error) {
      if (isFault(error)) this.services.logger.error(`intent ${this.id}`, error);
      this.#work = undefined;
      await this.end('blocked_evidence_store', toFailure(error).error);
      throw error;
    } finally {
      this.#work = undefined;
      this.changed.fire();
    }
  }

  async #act(decision: Omit<Decision, 'basedOnRevision'>, step: ActionStep): Promise<JsonObject> {
    if (!this.#seen) throw new Error('A decision was taken with no observation.');
    const { screen, observation: before } = this.#seen;
    const { target } = screen;
    const actionId = `${this.id}:${decision.decisionId}`;
    this.recordDispatch(decision, step, { actionId, target }, 'decision_committed');
    const request = { actionId, navigationId: before.page.navigationId, forReplay: true };
    const limitMs = (step.action === 'wait' && step.timeoutMs) || timeoutOf(step.action, target.platform);
    const { receipt, observation, observationFailure } = await screen.perform(step, request, limitMs, this.lifetime);

    const touched = receipt.ambiguous ? 'waiting_for_observation' : 'observing';
    this.recordReceipt(step, receipt, { actionId, target }, isUntouched(receipt) ? 'waiting_for_decision' : touched);
    if (!isUntouched(receipt) && !receipt.ambiguous) {
      // A tab that closes itself has done its job, and the Intent goes back to the one that it began in.
      const hasClosed = !observation && !observationFailure;
      await this.#observeWith(hasClosed ? { ...this.#view, observationTarget: null } : this.#view, async (next) => {
        if (observationFailure) throw new TillerError(observationFailure.error, observationFailure.message);
        return observation ?? next.observe({ changes: true }, this.lifetime.within(OBSERVE_MS));
      });
    }
    if (receipt.ok) return { ...pick(receipt, RECEIPT_FACTS), ...receipt.result };
    return { ...receipt, secret: undefined, steps: undefined };
  }

  /** A switch of provider or tab takes effect only if its observation succeeds. */
  async #observeWith(view: Required<ObservationTarget>, read: (screen: TargetHandle) => Promise<Observation>) {
    const revision = this.lastRevision + 1;
    const entry = { kind: 'observation', revision } as const;
    if (!this.isEnding) this.status = 'observing';
    let seen: Seen;
    try {
      const { env, require } = this.options;
      const client = { env, operator: this.isEnding ? undefined : this };
      const screen = handleOf(this.services, observedTarget(this.start.target, view), client);
      await this.log.video?.follow(screen.target);
      seen = { screen, observation: await read(screen) };
      const deadline = this.lifetime.within(screen.readMs(OBSERVE_MS));
      if (require) seen.capture = await captureFor(screen, require, this.lastActionAtMs, deadline);
    } catch (error) {
      const { steps: _, ...response } = toFailure(error);
      this.write('observation_failed', { ...entry, status: 'waiting_for_observation', facts: { ...view, response } });
      return response;
    }
    this.recordObservation(seen, view, 'waiting_for_decision');
    [this.#seen, this.#view] = [seen, view];
    await this.screenshots[revision === 1 ? 'now' : 'afterStep'](seen.screen, revision);
    return undefined;
  }

  #assertStatus(allowed: IntentStatus[], code: ErrorCode): void {
    const { status } = this;
    if (!this.isEnding && !this.#work && allowed.some((it) => it === status)) return;
    const advice = { paused: 'Resume it first.', waiting_for_observation: 'Observe first.' }[status];
    const message = `The Intent is ${status}, and nothing was done. ${advice ?? 'Its status says when that has changed.'}`;
    throw new TillerError(code, message);
  }

  #assertRevision(given: number): void {
    const { revision } = this.state;
    if (given !== revision) throw reobserve(`That is based on revision ${given}, and the Intent is at ${revision}.`);
  }
}
