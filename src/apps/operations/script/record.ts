import { z } from 'zod';
import { TillerError } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import type { NewRecord, OperationLog } from '../evidence/log.ts';
import type { EvidenceRecord } from '../evidence/record.ts';

const ENDED = ['completed', 'failed', 'cancelled'];
const RESTARTABLE_ENDS = ['child_crashed', 'runtime_lost'];
const LISTED_PROBLEMS = 10;

export type ScriptStatus =
  | 'running'
  | 'waiting_for_agent'
  | 'pause_requested'
  | 'paused_manual'
  | 'paused_live'
  | 'paused_ambiguous'
  | 'cancelling'
  | 'finishing'
  | 'completed'
  | 'failed'
  | 'cancelled';

const startFacts = z.object({
  name: z.string(),
  hash: z.string(),
  restartPolicy: z.string(),
  runtime: z.string(),
  target: z.unknown(),
});

export interface Paging {
  afterSequence?: number;
  limit?: number;
  eventLimit?: number;
}

const tally = () => ({ passed: 0, failed: 0, inconclusive: 0 });

/** What a Script's records add up to. It is the same for a live one and for one read from disk. */
export class ScriptRecord {
  readonly start: z.output<typeof startFacts>;
  readonly assertions = tally();
  readonly scopes = { code: tally(), device: tally() };
  /** The first assertions that didn't pass. */
  readonly problems: JsonObject[] = [];
  /** Actions that were sent and have no receipt, or an ambiguous one. */
  readonly unknownActionIds = new Set<string>();
  status = 'running';
  ending: JsonObject = {};
  question: { requestId: string; revision: number; request: unknown } | null = null;
  checkpoint: { name: unknown; evidenceId: string; sequence: number; atMs: number } | null = null;
  resultRef: JsonObject | null = null;
  calls = 0;
  completedCalls = 0;
  actions = 0;
  questions = 0;
  restarts = 0;
  #progress: JsonObject = {};
  #currentCall: unknown = null;
  #lastActionAt = 0;
  #waitedMs = 0;
  #waitingSince: number | undefined;

  constructor(
    readonly log: OperationLog,
    records: EvidenceRecord[],
  ) {
    this.start = startFacts.parse(records[0]?.facts);
    for (const record of records) this.#apply(record);
  }

  get hasEnded(): boolean {
    return ENDED.includes(this.status);
  }

  /** Why it can't be started again from its checkpoint. Undefined when it can. */
  get whyNotResumable(): TillerError | undefined {
    const refuse = (why: string) =>
      new TillerError('not_resumable', `The Script can't be resumed: ${why}. Nothing was run.`);
    if (this.start.restartPolicy !== 'checkpoint') return refuse('its policy.restartPolicy is not "checkpoint"');
    if (!RESTARTABLE_ENDS.includes(String(this.ending.error))) return refuse(`it is ${this.status}, and did not crash`);
    if (!this.checkpoint) return refuse('it saved no checkpoint');
    if (this.unknownActionIds.size === 0 && this.#lastActionAt < this.checkpoint.sequence) return undefined;
    return new TillerError(
      'ambiguous',
      'The Script acted after its last checkpoint, and resuming would do that again. Nothing was run. Observe, and start another from where the app is.',
    );
  }

  write(entry: NewRecord & { status?: ScriptStatus }, options?: { verbatim: boolean }): EvidenceRecord {
    const record = this.log.append(entry, options);
    this.#apply(record);
    return record;
  }

  /** The stored result. It outlives the runtime. */
  result(): unknown {
    if (!this.hasEnded)
      throw new TillerError('result_not_ready', `The Script is ${this.status}. Wait for it.`, { status: this.status });
    const record = this.log.read().findLast(({ kind }) => kind === 'result');
    if (record && this.status === 'completed') return record.payload;
    throw new TillerError(
      'result_unavailable',
      `The Script is ${this.status}${this.ending.error ? ` (${this.ending.error})` : ''}, and returned nothing.`,
      { status: this.status },
    );
  }

  snapshot({ afterSequence, limit, eventLimit }: Paging): JsonObject {
    const { log, status, question } = this;
    const events = log.events(afterSequence ?? log.sequence, eventLimit ?? limit);
    const elapsedMs =
      (this.hasEnded ? (log.records.at(-1)?.committedAtMs ?? 0) : Date.now()) - (log.records[0]?.committedAtMs ?? 0);
    const decisionWaitMs = this.#waitedMs + (this.#waitingSince === undefined ? 0 : Date.now() - this.#waitingSince);
    const restored = this.restarts > 0 || this.start.runtime !== THIS_RUNTIME;
    const isResumable = this.hasEnded && !this.whyNotResumable;
    return {
      ok: true,
      command: 'script',
      operationId: log.id,
      status,
      pauseReason: status.startsWith('pause') ? (status === 'paused_ambiguous' ? 'ambiguous' : 'manual') : null,
      pendingQuestion: question,
      error: null,
      ...pick(this.ending, ['error', 'message', 'diagnostics']),
      hash: this.start.hash,
      resultRef: this.resultRef,
      // Passed back as afterSequence, it misses nothing even when this page was cut.
      eventSequence: Math.min(events.lastSequence, log.sequence),
      events: events.items,
      hasMoreEvents: events.hasMore || undefined,
      rollingSummary: {
        operationId: log.id,
        status,
        stage: null,
        message: null,
        ...this.#progress,
        currentCall: this.#currentCall,
        completedCalls: this.completedCalls,
        assertions: this.assertions,
        assertionScopes: this.scopes,
        unpassedAssertions: this.problems.length > 0 ? this.problems : undefined,
        lastCheckpoint: this.checkpoint,
        elapsedMs,
        activeMs: elapsedMs - decisionWaitMs,
        decisionWaitMs,
        latestEvidenceRefs: log.records.slice(-3).map(({ evidenceId }) => evidenceId),
        agentRequest: question?.requestId ?? null,
      },
      recording: log.recordingDir && { directory: log.recordingDir },
      unknownActionIds: this.hasEnded && this.unknownActionIds.size > 0 ? [...this.unknownActionIds] : undefined,
      ...((restored || RESTARTABLE_ENDS.includes(String(this.ending.error))) && {
        restored,
        resumable: isResumable,
        resumeMode: isResumable ? 'checkpoint' : 'none',
      }),
    };
  }

  #apply(record: EvidenceRecord): void {
    const { kind, type, status, facts, payload, actionId = '', evidenceId, sequence, committedAtMs: atMs } = record;
    this.status = status ?? this.status;
    const isWaiting = this.status === 'waiting_for_agent' || this.status.startsWith('paused');
    if (!isWaiting && this.#waitingSince !== undefined) this.#waitedMs += atMs - this.#waitingSince;
    this.#waitingSince = isWaiting ? (this.#waitingSince ?? atMs) : undefined;

    if (type === 'call_started') {
      this.calls++;
      this.#currentCall = pick(facts, ['callId', 'command']);
    } else if (type === 'call_completed' || type === 'call_failed') {
      this.completedCalls++;
      this.#currentCall = null;
    } else if (type === 'progress') {
      Object.assign(this.#progress, pick(facts, ['stage', 'message']));
    } else if (type === 'checkpoint') {
      this.checkpoint = { name: facts.name, evidenceId, sequence, atMs };
    } else if (type === 'agent_question_created') {
      this.question = { requestId: String(facts.requestId), revision: ++this.questions, request: payload };
    } else if (type === 'agent_decision') {
      this.question = null;
    } else if (type === 'script_restarted') {
      this.ending = {};
      this.restarts++;
    }

    if (kind === 'dispatch-marker') {
      this.actions++;
      this.unknownActionIds.add(actionId);
    } else if (kind === 'action-receipt') {
      if (!facts.ambiguous) this.unknownActionIds.delete(actionId);
      if (facts.dispatched !== false) this.#lastActionAt = sequence;
    } else if (kind === 'assertion') {
      const verdict = z.enum(['passed', 'failed', 'inconclusive']).parse(facts.verdict);
      this.assertions[verdict]++;
      this.scopes[facts.scope === 'code' ? 'code' : 'device'][verdict]++;
      if (verdict !== 'passed' && this.problems.length < LISTED_PROBLEMS)
        this.problems.push(pick(facts, ['name', 'verdict', 'reason']));
    } else if (kind === 'result') {
      this.resultRef = { evidenceId, ...facts };
    }
    if (status && this.hasEnded)
      [this.ending, this.question, this.#currentCall] = [{ ...facts, diagnostics: payload }, null, null];
  }
}
