import type { Caller } from '../../../core/caller.ts';
import { Deadline, MAX_WAIT_MS } from '../../../core/deadline.ts';
import { Emitter } from '../../../core/emitter.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { isFault, TillerError, toFailure } from '../../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject, pick, sortedJson } from '../../../core/json.ts';
import type { Logger } from '../../../core/logger.ts';
import { SerialQueue } from '../../../core/serial-queue.ts';
import type { Child } from '../../../process/child.ts';
import { shorten } from '../../model/text.ts';
import type { DeviceOwner } from '../../targets/ownership.ts';
import type { Targets } from '../../targets/targets.ts';
import { MAX_MESSAGE_LENGTH, printedBy, startRunner } from '../code/runner.ts';
import type { NewRecord, OperationLog } from '../evidence/log.ts';
import { type EvidenceRecord, sha256 } from '../evidence/record.ts';
import { ScriptCaller } from './caller.ts';
import type { FindCommand } from './calls.ts';
import { ScriptRecord, type ScriptStatus } from './record.ts';
import type { FrozenSpec } from './spec.ts';

const MAX_QUESTION_BYTES = 8 * 1024;
const MAX_CHECKPOINT_BYTES = 1024 * 1024;
const FRAME_SLACK_BYTES = 8 * 1024 * 1024;
const EVENT_BYTES = 2048;

export type ScriptServices = Targets & { findCommand: FindCommand; logger: Logger };

export interface ScriptRunOptions {
  spec: FrozenSpec;
  caller: Caller;
  /** Who started it. */
  starter: Caller;
  /** The state that a restarted Script goes on from. */
  checkpoint?: unknown;
  /** Keeps what a restart needs. */
  saveCheckpoint(state: unknown): void;
  /** Nobody is there to use the browsers that it leaves open, or to answer a question. */
  unattended?: boolean;
}

type Ending =
  | { status: 'completed'; result: unknown }
  | { status: 'failed' | 'cancelled'; error: ErrorCode | null; message?: string; diagnostic?: unknown };

/** A Script whose process is running. */
export class ScriptRun extends ScriptRecord implements DeviceOwner {
  readonly changed = new Emitter();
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
    private readonly services: ScriptServices,
    log: OperationLog,
    records: EvidenceRecord[],
    private readonly options: ScriptRunOptions,
  ) {
    super(log, records);
    const { spec, caller, starter, checkpoint } = options;
    const { code, inputs, target, policy, pythonPath } = spec;
    this.#lifetime = new Deadline(policy.timeoutMs, this.#stopping.signal);
    this.#calls = new ScriptCaller(services, this, spec, caller, starter);
    this.#child = startRunner({
      language: code.language,
      caller,
      pythonPath,
      maxFrameBytes: policy.maxOutputBytes + FRAME_SLACK_BYTES,
      serve: (method, params) => this.#serve(method, isRecord(params) ? params : {}),
    });
    const message = `It ran out of its ${policy.timeoutMs} ms (policy.timeoutMs).`;
    this.#timer = setTimeout(() => void this.#end({ status: 'failed', error: 'timeout', message }), policy.timeoutMs);
    this.#child.channel.call('script', { code, inputs, target, checkpoint }).then(
      (result) => this.#end({ status: 'completed', result }),
      (error) => this.#end(failureOf(error)),
    );
  }

  override write(entry: NewRecord & { status?: ScriptStatus }, options?: { verbatim: boolean }): EvidenceRecord {
    const record = super.write(entry, options);
    this.changed.fire();
    return record;
  }

  get id(): string {
    return this.log.id;
  }

  /** While it is paused or has asked a question, whoever steers it may use the device. */
  excludesOthers(): boolean {
    return this.status === 'running';
  }

  /** It stops at its next use of `ctx`. An action under way is not cut off. */
  pause(): void {
    if (this.#isPaused || this.#ending) return;
    this.#isPaused = true;
    const isActing = this.#calls.isActing;
    this.write({
      kind: 'checkpoint',
      type: isActing ? 'pause_requested' : 'paused',
      status: isActing ? 'pause_requested' : 'paused_manual',
    });
  }

  async resume(): Promise<void> {
    if (this.#calls.wasAmbiguous) {
      await this.#end({ status: 'failed', error: 'ambiguous' });
      throw new TillerError(
        'ambiguous',
        "An action's outcome is unknown, so the Script can't go on. Observe, and start another.",
      );
    }
    if (!this.#isPaused || this.#ending) return;
    this.#isPaused = false;
    this.write({ kind: 'checkpoint', type: 'resumed', status: this.question ? 'waiting_for_agent' : 'running' });
  }

  cancel(error: ErrorCode | null = null): Promise<void> {
    return this.#end({ status: 'cancelled', error });
  }

  /** Takes the answer to its open question. */
  answer(requestId: string, decision: unknown): void {
    const facts = { requestId, decisionSha256: sha256(sortedJson(decision)) };
    this.#answers.set(requestId, decision);
    this.write({
      kind: 'decision',
      type: 'agent_decision',
      status: this.#isPaused ? undefined : 'running',
      facts,
      payload: decision,
    });
  }

  async #serve(method: string, params: JsonObject): Promise<unknown> {
    try {
      const pauseReason = this.#isPaused ? 'manual' : null;
      await this.#lifetime.until(this.changed.subscribe, () => !this.#isPaused);
      if (this.#ending || this.#isPaused) throw new TillerError('operation_stopped', 'The Script is ending.');
      if (method === 'call') return await this.#call(params);
      if (method === 'assert') return await this.#assert(params.assertion);
      if (method === 'progress') return this.#progress(params.event);
      if (method === 'checkpoint') return this.#checkpoint(String(params.name), params.state);
      if (method === 'askAgent') return await this.#asking.run(this.#lifetime, () => this.#ask(params.request ?? null));
      return { status: this.status, pauseReason, checkpoint: this.checkpoint };
    } catch (error) {
      if (isFault(error)) this.services.logger.error(`script ${this.log.id}`, error);
      // A Script that caught this would go on with no record of what it does.
      if (!(error instanceof TillerError) || error.code === 'evidence_limit') void this.#end(failureOf(error));
      throw error;
    }
  }

  async #call(request: JsonObject): Promise<JsonObject> {
    const reply = await this.#calls.call(request, this.#lifetime.within(MAX_WAIT_MS));
    if (this.status === 'pause_requested' && !this.#calls.isActing) {
      this.write({
        kind: 'checkpoint',
        type: 'paused',
        status: this.#calls.wasAmbiguous ? 'paused_ambiguous' : 'paused_live',
      });
    }
    return reply;
  }

  async #assert(assertion: unknown): Promise<object> {
    const verdict = this.#calls.assertions.judge(assertion);
    const given = isRecord(assertion) ? assertion : {};
    const about = {
      observationId: isRecord(given.evidence) ? shorten(String(given.evidence.observationId), 200) : undefined,
      predicateSummary: typeof given.predicateSummary === 'string' ? shorten(given.predicateSummary, 500) : undefined,
    };
    this.write({
      kind: 'assertion',
      type: `assertion_${verdict.verdict}`,
      facts: { ...verdict, scope: shorten(String(verdict.scope), 20), ...about },
    });
    if (verdict.verdict === 'failed' && verdict.scope === 'device') await this.#calls.takeScreenshot('now');
    return verdict;
  }

  #progress(given: unknown): object {
    const event = isRecord(given) ? given : { message: given };
    const { maxProgressBytes } = this.options.spec.policy;
    this.#progressBytes += bytesOf(event);
    if (this.#progressBytes > maxProgressBytes) {
      throw new TillerError(
        'progress_too_large',
        `Its progress events pass ${maxProgressBytes} bytes (policy.maxProgressBytes).`,
      );
    }
    const words = Object.entries(pick(event, ['stage', 'message'])).map(([name, text]) => [
      name,
      shorten(String(text), 500),
    ]);
    const isSmall = bytesOf(event) <= EVENT_BYTES;
    this.write({
      kind: 'checkpoint',
      type: 'progress',
      facts: { ...Object.fromEntries(words), ...(isSmall && { event }) },
      payload: isSmall ? undefined : event,
    });
    return { ok: true };
  }

  #checkpoint(name: string, state: unknown): object {
    if (bytesOf(state) > MAX_CHECKPOINT_BYTES)
      throw new TillerError('checkpoint_too_large', `A checkpoint holds at most ${MAX_CHECKPOINT_BYTES} bytes.`);
    this.options.saveCheckpoint(state);
    const { evidenceId } = this.write({
      kind: 'checkpoint',
      type: 'checkpoint',
      facts: { name: shorten(name, 200) },
      payload: state,
    });
    return { ok: true, committed: true, persisted: true, evidenceId };
  }

  async #ask(request: unknown): Promise<unknown> {
    if (this.options.unattended) throw new TillerError('nobody_to_ask', "A goal's check can't ask a question.");
    if (bytesOf(request) > MAX_QUESTION_BYTES)
      throw new TillerError('question_too_large', `A question is at most ${MAX_QUESTION_BYTES} bytes.`);
    const requestId = `ask-${this.questions + 1}`;
    this.write({
      kind: 'checkpoint',
      type: 'agent_question_created',
      status: this.#isPaused ? undefined : 'waiting_for_agent',
      facts: { requestId, revision: this.questions + 1 },
      payload: request,
    });
    // The record is redacted, and whoever answers needs the question as it was asked.
    this.question &&= { ...this.question, request };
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
        this.#conclude(given);
      } catch (error) {
        const { error: code, message } = toFailure(error);
        Object.assign(this, { status: 'failed', ending: { error: code, message } });
        this.changed.fire();
      }
    });
    return this.#ending;
  }

  async #shutDown({ status }: Ending): Promise<void> {
    const calls = this.#calls;
    if (status !== 'completed') this.#stopping.abort(new TillerError('operation_stopped', `The Script is ${status}.`));
    const killed = this.#child.kill();
    if (status === 'cancelled') this.write({ kind: 'checkpoint', type: 'cancel_requested', status: 'cancelling' });
    else this.status = 'finishing';
    await Promise.allSettled([killed, ...calls.running.keys()]);
    this.#stopping.abort();
    if (status !== 'cancelled' && !calls.wasAmbiguous) await calls.takeScreenshot('now');
    calls.screenshots.discardPending();
    // The ids of a browser that it opened reach anyone only through its result, or through a checkpoint.
    const mayBeUsed = status === 'completed' || (this.checkpoint && this.start.restartPolicy === 'checkpoint');
    if (mayBeUsed && !this.options.unattended) return;
    const { browsers } = this.services;
    await Promise.all(
      browsers.live
        .filter(({ sessionId }) => calls.opened.includes(sessionId))
        .map((session) => browsers.close(session)),
    );
  }

  #conclude(given: Ending): void {
    const { maxOutputBytes } = this.options.spec.policy;
    let ending = given;
    if (ending.status === 'completed' && bytesOf(ending.result) > maxOutputBytes) {
      ending = {
        status: 'failed',
        error: 'output_too_large',
        message: `Its result is larger than ${maxOutputBytes} bytes (policy.maxOutputBytes).`,
      };
    }
    if (this.#calls.wasAmbiguous && ending.status !== 'cancelled') {
      ending = {
        status: 'failed',
        error: 'ambiguous',
        message: "An action's outcome is unknown. It was not repeated; observe the app.",
      };
    }
    const output = printedBy(this.#child);
    if (ending.status === 'completed') {
      const [original, stored] = [JSON.stringify(ending.result ?? null), this.log.redacted(ending.result ?? null)];
      const text = JSON.stringify(stored);
      const representation = text === original ? 'original-json' : 'redacted-json';
      const facts = {
        bytes: Buffer.byteLength(text),
        sha256: sha256(text),
        originalSha256: sha256(original),
        representation,
      };
      this.write({ kind: 'result', type: 'result', facts, payload: stored }, { verbatim: true });
      this.write({ kind: 'checkpoint', type: 'script_completed', status: 'completed', payload: output && { output } });
      return;
    }
    const { status, error, message, diagnostic } = ending;
    const payload = output || diagnostic ? { ...Object(diagnostic), output } : undefined;
    // A throw's own message is shown as its error.
    const facts = error === 'threw' ? { error: shorten(message ?? '', MAX_MESSAGE_LENGTH) } : { error, message };
    this.write({ kind: 'checkpoint', type: `script_${status}`, status, facts, payload });
  }
}

function failureOf(thrown: unknown): Ending {
  const { error, message, diagnostic } = toFailure(thrown);
  return { status: 'failed', error, message, diagnostic };
}
