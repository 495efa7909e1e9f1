import { type Caller, currentEnvironment } from '../../../core/caller.ts';
import { Deadline, MAX_WAIT_MS } from '../../../core/deadline.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { isFault, TillerError, toFailure } from '../../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject, pick } from '../../../core/json.ts';
import { SerialQueue } from '../../../core/serial-queue.ts';
import type { Child } from '../../../process/child.ts';
import { shorten } from '../../model/text.ts';
import { MAX_MESSAGE_LENGTH, printedBy, startRunner } from '../code.ts';
import type { OperationLog } from '../evidence/log.ts';
import { digestOf, sha256 } from '../evidence/record.ts';
import type { OperationServices } from '../operation.ts';
import { type ScriptAccess, ScriptCaller } from './caller.ts';
import { type SavedRestart, ScriptRecord } from './record.ts';
import type { FrozenSpec } from './spec.ts';

const MAX_QUESTION_BYTES = 8 * 1024;
const MAX_CHECKPOINT_BYTES = 1024 * 1024;
const FRAME_SLACK_BYTES = 8 * 1024 * 1024;
const EVENT_BYTES = 2048;

export interface ScriptRunOptions {
  spec: FrozenSpec;
  starter: Caller;
  /** What a restarted Script goes on from. */
  saved?: SavedRestart;
  /** Nobody is there to use the browsers that it leaves open, or to answer a question. */
  unattended?: boolean;
}

type Ending =
  | { status: 'completed'; result: unknown }
  | { status: 'failed' | 'cancelled'; error: ErrorCode | null; message?: string; diagnostic?: unknown };

const failed = (error: ErrorCode, message?: string): Ending => ({ status: 'failed', error, message });

/** A Script whose process is running. */
export class ScriptRun extends ScriptRecord {
  readonly #stopping = new AbortController();
  readonly #lifetime: Deadline;
  readonly #calls: ScriptCaller;
  readonly #child: Child;
  readonly #timer: NodeJS.Timeout;
  readonly #asking = new SerialQueue();
  readonly #answers = new Map<string, unknown>();
  #isPaused = false;
  #progressBytes = 0;
  #ending: Promise<void> | undefined;

  constructor(
    private readonly services: OperationServices & ScriptAccess,
    log: OperationLog,
    private readonly options: ScriptRunOptions,
  ) {
    super(log);
    const { spec, starter, saved } = options;
    const { code, inputs, target, policy, pythonPath, cwd } = spec;
    if (saved) this.replay(log.read());
    // What a Script does in terminals and the window counts as an agent's doing, whoever started it.
    const env = { ...(starter.env ?? currentEnvironment()), TILLER_CONFIG: services.config.path };
    const caller = { origin: 'agent', cwd, env, process: starter.process } as const;
    this.#lifetime = new Deadline(policy.timeoutMs, this.#stopping.signal);
    this.#calls = new ScriptCaller(services, this, spec, { caller, starter }, options.unattended);
    this.#child = startRunner({
      language: code.language,
      caller,
      pythonPath,
      maxFrameBytes: policy.maxOutputBytes + FRAME_SLACK_BYTES,
      serve: (method, params) => this.#serve(method, isRecord(params) ? params : {}),
    });
    const timeout = failed('timeout', `It ran out of its ${policy.timeoutMs} ms (policy.timeoutMs).`);
    this.#timer = setTimeout(() => this.#end(timeout), policy.timeoutMs);
    this.#child.channel.call('script', { code, inputs, target, checkpoint: saved?.state }).then(
      (result) => this.#end({ status: 'completed', result }),
      (error) => this.#end({ ...toFailure(error), status: 'failed' }),
    );
  }

  /** While it is paused or has asked a question, whoever steers it may use the device. */
  excludesOthers(): boolean {
    return this.status === 'running';
  }

  /** It stops at its next use of `ctx`. An action under way is not cut off. */
  pause(): void {
    if (this.#isPaused || this.#ending) return;
    this.#isPaused = true;
    if (this.#calls.isActing) this.write('pause_requested', { status: 'pause_requested' });
    else this.write('paused', { status: 'paused_manual' });
  }

  async resume(): Promise<void> {
    if (this.#calls.wasAmbiguous) {
      await this.#end(failed('ambiguous'));
      const message = "An action's outcome is unknown, so the Script can't go on. Observe, and start another.";
      throw new TillerError('ambiguous', message);
    }
    if (!this.#isPaused || this.#ending) return;
    this.#isPaused = false;
    this.write('resumed', { status: this.question ? 'waiting_for_agent' : 'running' });
  }

  override cancel(error: ErrorCode | null = null): Promise<void> {
    return this.#end({ status: 'cancelled', error });
  }

  /** Takes the answer to its open question. */
  answer(requestId: string, decision: unknown): void {
    const facts = { requestId, decisionSha256: digestOf(decision) };
    const status = this.#isPaused ? undefined : 'running';
    this.#answers.set(requestId, decision);
    this.write('agent_decision', { kind: 'decision', status, facts, payload: decision });
  }

  async #serve(method: string, params: JsonObject): Promise<unknown> {
    try {
      const pauseReason = this.#isPaused ? 'manual' : null;
      await this.#lifetime.until(this.changed.subscribe, () => !this.#isPaused);
      if (this.#ending || this.#isPaused) throw new TillerError('operation_stopped', 'The Script is ending.');
      if (method === 'call') return await this.#call(params);
      if (method === 'assert') return await this.#assert(isRecord(params.assertion) ? params.assertion : {});
      if (method === 'progress') return this.#progress(params.event);
      if (method === 'checkpoint') return this.#checkpoint(String(params.name), params.state);
      if (method === 'askAgent') return await this.#asking.run(this.#lifetime, () => this.#ask(params.request ?? null));
      return { status: this.status, pauseReason, checkpoint: this.checkpoint };
    } catch (error) {
      if (isFault(error)) this.services.logger.error(`script ${this.id}`, error);
      // A Script that caught this would go on with no record of what it does.
      const isUnrecorded = !(error instanceof TillerError) || error.code === 'evidence_limit';
      if (isUnrecorded) void this.#end({ ...toFailure(error), status: 'failed' });
      throw error;
    }
  }

  async #call(request: JsonObject): Promise<JsonObject> {
    const reply = await this.#calls.call(request, this.#lifetime.within(MAX_WAIT_MS));
    if (this.status === 'pause_requested' && !this.#calls.isActing)
      this.write('paused', { status: this.#calls.wasAmbiguous ? 'paused_ambiguous' : 'paused_live' });
    return reply;
  }

  async #assert(assertion: JsonObject): Promise<object> {
    const outcome = this.#calls.assertions.judge(assertion);
    const { evidence, predicateSummary } = assertion;
    const facts = {
      ...outcome,
      scope: shorten(String(outcome.scope), 20),
      observationId: isRecord(evidence) ? shorten(String(evidence.observationId), 200) : undefined,
      predicateSummary: typeof predicateSummary === 'string' ? shorten(predicateSummary, 500) : undefined,
    };
    this.write(`assertion_${outcome.verdict}`, { kind: 'assertion', facts });
    if (outcome.verdict === 'failed' && outcome.scope === 'device') await this.#calls.takeScreenshot('now');
    return outcome;
  }

  #progress(given: unknown): object {
    const event = isRecord(given) ? given : { message: given };
    const { maxProgressBytes: max } = this.options.spec.policy;
    this.#progressBytes += bytesOf(event);
    if (this.#progressBytes > max)
      throw new TillerError('progress_too_large', `Its progress events pass ${max} bytes (policy.maxProgressBytes).`);
    const facts = pick(event, ['stage', 'message']);
    for (const [name, text] of Object.entries(facts)) facts[name] = shorten(String(text), 500);
    this.write('progress', bytesOf(event) <= EVENT_BYTES ? { facts: { ...facts, event } } : { facts, payload: event });
    return { ok: true };
  }

  #checkpoint(name: string, state: unknown): object {
    if (bytesOf(state) > MAX_CHECKPOINT_BYTES)
      throw new TillerError('checkpoint_too_large', `A checkpoint holds at most ${MAX_CHECKPOINT_BYTES} bytes.`);
    const { spec, saved } = this.options;
    if (spec.policy.restartPolicy === 'checkpoint') this.restartFile.write({ spec: saved?.spec ?? spec, state });
    const { evidenceId } = this.write('checkpoint', { facts: { name: shorten(name, 200) }, payload: state });
    return { ok: true, committed: true, persisted: true, evidenceId };
  }

  async #ask(request: unknown): Promise<unknown> {
    if (this.options.unattended) throw new TillerError('nobody_to_ask', "A goal's check can't ask a question.");
    if (bytesOf(request) > MAX_QUESTION_BYTES)
      throw new TillerError('question_too_large', `A question is at most ${MAX_QUESTION_BYTES} bytes.`);
    const revision = this.questions + 1;
    const requestId = `ask-${revision}`;
    const status = this.#isPaused ? undefined : 'waiting_for_agent';
    this.write('agent_question_created', { status, facts: { requestId, revision }, payload: request });
    // The record is redacted, and whoever answers needs the question as it was asked.
    this.question = { requestId, revision, request };
    const isAnswered = () => this.#answers.has(requestId) && !this.#isPaused;
    if (!(await this.#lifetime.until(this.changed.subscribe, isAnswered))) throw this.#lifetime.timeout();
    return this.#answers.get(requestId);
  }

  /** Stops the process, waits for the receipts of what it had sent, and undoes nothing. */
  #end(given: Ending): Promise<void> {
    this.#ending ??= Promise.resolve().then(async () => {
      clearTimeout(this.#timer);
      try {
        await this.#shutDown(given);
        this.#conclude(this.#overruled(given) ?? given);
      } catch (error) {
        this.status = 'failed';
        this.ending = pick(toFailure(error), ['error', 'message']);
        this.changed.fire();
      }
    });
    return this.#ending;
  }

  async #shutDown({ status }: Ending): Promise<void> {
    const calls = this.#calls;
    if (status !== 'completed') this.#stopping.abort(new TillerError('operation_stopped', `The Script is ${status}.`));
    const killed = this.#child.kill();
    if (status === 'cancelled') this.write('cancel_requested', { status: 'cancelling' });
    else this.status = 'finishing';
    await Promise.allSettled([killed, ...calls.running.keys()]);
    this.#stopping.abort();
    if (status !== 'cancelled' && !calls.wasAmbiguous) await calls.takeScreenshot('now');
    calls.screenshots.discardPending();
    await this.log.video?.save({ isLast: true });
    // The ids of a browser that it opened reach anyone only through its result, or through a checkpoint.
    const mayBeUsed = status === 'completed' || (this.checkpoint && this.start.restartPolicy === 'checkpoint');
    if (mayBeUsed && !this.options.unattended) return;
    const { browsers } = this.services;
    const opened = browsers.live.filter(({ sessionId }) => calls.opened.includes(sessionId));
    await Promise.all(opened.map((session) => browsers.close(session)));
  }

  /** The failure that counts in place of how the code itself ended. */
  #overruled(ending: Ending): Ending | undefined {
    const { maxOutputBytes } = this.options.spec.policy;
    if (this.#calls.wasAmbiguous && ending.status !== 'cancelled')
      return failed('ambiguous', "An action's outcome is unknown. It was not repeated; observe the app.");
    if (ending.status !== 'completed' || bytesOf(ending.result) <= maxOutputBytes) return undefined;
    return failed('output_too_large', `Its result is larger than ${maxOutputBytes} bytes (policy.maxOutputBytes).`);
  }

  #conclude(ending: Ending): void {
    const output = printedBy(this.#child);
    if (ending.status === 'completed') {
      const payload = this.log.redacted(ending.result ?? null);
      const [original, text] = [JSON.stringify(ending.result ?? null), JSON.stringify(payload)];
      const representation = text === original ? 'original-json' : 'redacted-json';
      const facts = { bytes: bytesOf(payload), sha256: sha256(text), originalSha256: sha256(original), representation };
      this.write('result', { kind: 'result', facts, payload, isRedacted: true });
      this.write('script_completed', { status: 'completed', payload: output && { output } });
      return;
    }
    const { status, error, message, diagnostic } = ending;
    const payload = output || diagnostic ? { ...Object(diagnostic), output } : undefined;
    // A throw's own message is shown as its error.
    const facts = error === 'threw' ? { error: shorten(message ?? '', MAX_MESSAGE_LENGTH) } : { error, message };
    this.write(`script_${status}`, { status, facts, payload });
  }
}
