import { join } from 'node:path';
import { z } from 'zod';
import { TillerError } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { JsonStore } from '../../../core/json-store.ts';
import type { EvidenceRecord } from '../evidence/record.ts';
import { Operation } from '../operation.ts';

const LISTED_PROBLEMS = 10;

type ScriptStatus =
  | 'running'
  | 'waiting_for_agent'
  | 'pause_requested'
  | `paused_${'manual' | 'live' | 'ambiguous'}`
  | 'cancelling'
  | 'finishing'
  | 'completed'
  | 'failed'
  | 'cancelled';

const startFacts = z.object({ name: z.string(), hash: z.string(), restartPolicy: z.string() });

/** The spec is as its hash was taken, with any field that reading it would drop. */
const restartSchema = z.object({ spec: z.record(z.string(), z.unknown()), state: z.unknown() });

export type SavedRestart = z.output<typeof restartSchema>;

const tally = () => ({ passed: 0, failed: 0, inconclusive: 0 });

/** A Script as its log has it: all there is of one that has ended. */
export class ScriptRecord extends Operation<ScriptStatus> {
  readonly start = startFacts.parse(this.log.first.facts);
  /** It has the inputs and the state unredacted, and so exists only while a restart is possible. */
  readonly restartFile = new JsonStore(join(this.log.folder, 'restart.json'), restartSchema);
  readonly assertions = tally();
  ending: JsonObject = {};
  question: { requestId: string; revision: number; request: unknown } | null = null;
  checkpoint: { name: unknown; evidenceId: string; sequence: number; atMs: number } | null = null;
  resultRef: JsonObject | null = null;
  calls = 0;
  actions = 0;
  questions = 0;
  readonly #progress = { stage: null, message: null, currentCall: null as unknown, completedCalls: 0 };
  readonly #scopes = { code: tally(), device: tally() };
  /** The first assertions that didn't pass. */
  readonly #problems: JsonObject[] = [];
  /** Actions that were sent and have no receipt, or an ambiguous one. */
  readonly #unknownActionIds = new Set<string>();
  #wasRestarted = false;
  #lastActionAt = 0;
  #waitedMs = 0;
  #waitingSince: number | undefined;

  get hasEnded(): boolean {
    return ['completed', 'failed', 'cancelled'].includes(this.status);
  }

  /** It is paused, or has asked a question. */
  get isWaiting(): boolean {
    return this.status === 'waiting_for_agent' || this.status.startsWith('paused');
  }

  get #hasCrashed(): boolean {
    return this.ending.error === 'child_crashed' || this.ending.error === 'runtime_lost';
  }

  /** Why it can't be started again from its checkpoint. Undefined when it can. */
  get whyNotResumable(): TillerError | undefined {
    const refuse = (why: string) =>
      new TillerError('not_resumable', `The Script can't be resumed: ${why}. Nothing was run.`);
    if (this.start.restartPolicy !== 'checkpoint') return refuse('its policy.restartPolicy is not "checkpoint"');
    if (!this.#hasCrashed) return refuse(`it is ${this.status}, and did not crash`);
    if (!this.checkpoint) return refuse('it saved no checkpoint');
    if (this.#unknownActionIds.size === 0 && this.#lastActionAt < this.checkpoint.sequence) return undefined;
    const message =
      'The Script acted after its last checkpoint, and resuming would do that again. Nothing was run. Observe, and start another from where the app is.';
    return new TillerError('ambiguous', message);
  }

  removeUnusableRestart(): void {
    if (this.whyNotResumable) this.restartFile.remove();
  }

  /** Cancelling one that has crashed gives up its restart. */
  async cancel(): Promise<void> {
    if (this.whyNotResumable) return;
    this.write('script_cancelled', { status: 'cancelled', facts: { error: null } });
    this.restartFile.remove();
  }

  /** The stored result. It outlives the runtime. */
  result(): unknown {
    const { status, ending } = this;
    if (!this.hasEnded) throw new TillerError('result_not_ready', `The Script is ${status}. Wait for it.`, { status });
    const record = this.log.read().findLast(({ kind }) => kind === 'result');
    if (record && status === 'completed') return record.payload;
    const message = `The Script is ${status}${ending.error ? ` (${ending.error})` : ''}, and returned nothing.`;
    throw new TillerError('result_unavailable', message, { status });
  }

  snapshot(afterSequence: number, eventLimit: number | undefined, room?: number): JsonObject {
    const { id: operationId, log, status, question, elapsedMs } = this;
    const events = log.events(afterSequence, eventLimit, room);
    const decisionWaitMs = this.#waitedMs + (this.#waitingSince === undefined ? 0 : Date.now() - this.#waitingSince);
    const restored = this.#wasRestarted || this.isFromEarlierRuntime;
    const resumable = this.hasEnded && !this.whyNotResumable;
    return {
      ok: true,
      command: 'script',
      operationId,
      status,
      pauseReason: status.startsWith('pause') ? (status === 'paused_ambiguous' ? 'ambiguous' : 'manual') : null,
      pendingQuestion: question,
      error: null,
      ...pick(this.ending, ['error', 'message', 'diagnostics']),
      hash: this.start.hash,
      resultRef: this.resultRef,
      recordings: log.recordings,
      // Passed back as afterSequence, it misses nothing even when this page was cut.
      eventSequence: Math.min(events.lastSequence, log.sequence),
      events: events.items,
      hasMoreEvents: events.hasMore || undefined,
      rollingSummary: {
        operationId,
        status,
        ...this.#progress,
        assertions: this.assertions,
        assertionScopes: this.#scopes,
        unpassedAssertions: this.#problems.length > 0 ? this.#problems : undefined,
        lastCheckpoint: this.checkpoint,
        elapsedMs,
        activeMs: elapsedMs - decisionWaitMs,
        decisionWaitMs,
        latestEvidenceRefs: log.records.slice(-3).map(({ evidenceId }) => evidenceId),
        agentRequest: question?.requestId ?? null,
      },
      recording: log.recordingDir && { directory: log.recordingDir },
      unknownActionIds: this.hasEnded && this.#unknownActionIds.size > 0 ? [...this.#unknownActionIds] : undefined,
      ...((restored || this.#hasCrashed) && { restored, resumable, resumeMode: resumable ? 'checkpoint' : 'none' }),
    };
  }

  protected apply(record: EvidenceRecord): void {
    const { kind, type, status, facts, payload, actionId = '', evidenceId, sequence, committedAtMs: atMs } = record;
    if (!this.isWaiting && this.#waitingSince !== undefined) this.#waitedMs += atMs - this.#waitingSince;
    this.#waitingSince = this.isWaiting ? (this.#waitingSince ?? atMs) : undefined;
    const progress = this.#progress;
    if (type === 'call_started') {
      this.calls++;
      progress.currentCall = pick(facts, ['callId', 'command']);
      if (actionId) {
        this.actions++;
        this.#unknownActionIds.add(actionId);
      }
    } else if (kind === 'action-receipt') {
      if (!facts.ambiguous) this.#unknownActionIds.delete(actionId);
      if (facts.dispatched !== false) this.#lastActionAt = sequence;
    } else if (kind === 'observation') {
      progress.completedCalls++;
      progress.currentCall = null;
    } else if (type === 'progress') {
      Object.assign(progress, pick(facts, ['stage', 'message']));
    } else if (type === 'checkpoint') {
      this.checkpoint = { name: facts.name, evidenceId, sequence, atMs };
    } else if (type === 'agent_question_created') {
      this.question = { requestId: String(facts.requestId), revision: ++this.questions, request: payload };
    } else if (type === 'agent_decision') {
      this.question = null;
    } else if (type === 'script_restarted') {
      this.ending = {};
      this.#wasRestarted = true;
    } else if (kind === 'assertion') {
      const verdict = z.enum(['passed', 'failed', 'inconclusive']).parse(facts.verdict);
      this.assertions[verdict]++;
      this.#scopes[facts.scope === 'code' ? 'code' : 'device'][verdict]++;
      if (verdict !== 'passed' && this.#problems.length < LISTED_PROBLEMS)
        this.#problems.push(pick(facts, ['name', 'verdict', 'reason']));
    } else if (kind === 'result') {
      this.resultRef = { evidenceId, ...facts };
    } else if (status && this.hasEnded) {
      this.ending = { ...facts, diagnostics: payload };
      this.question = progress.currentCall = null;
    }
  }
}
