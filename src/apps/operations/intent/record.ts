import { z } from 'zod';
import { type JsonObject, pick } from '../../../core/json.ts';
import { storedTarget } from '../../model/target.ts';
import type { NewRecord } from '../evidence/log.ts';
import type { EvidenceRecord } from '../evidence/record.ts';
import { Operation } from '../operation.ts';

const SHOWN_EVENTS = 8;

const ENDED = [
  'completed',
  'failed',
  'inconclusive',
  'cancelled',
  'timeout',
  'intervention_required',
  'blocked_evidence_store',
  'interrupted',
] as const;

export type IntentEnding = (typeof ENDED)[number];

export type IntentStatus =
  | IntentEnding
  | 'created'
  | 'recording'
  | 'observing'
  | 'waiting_for_decision'
  | 'waiting_for_observation'
  | 'decision_committed'
  | 'autonomous_deciding'
  | 'paused'
  | 'cancelling'
  | 'finishing';

const startFacts = z.object({
  goal: z.string(),
  target: storedTarget,
  provider: z.string(),
  mode: z.string(),
  /** The full Intent that has the earlier part of the same work. */
  continues: z.string().optional(),
  /** A passive Intent has none. */
  deadlineMs: z.number().default(Number.MAX_SAFE_INTEGER),
});

/** An Intent as its log has it: all there is of one that has ended. */
export class IntentRecord extends Operation<IntentStatus> {
  readonly start = startFacts.parse(this.log.first.facts);
  /** Every reply shows these. An install or a permission dialog adds its progress. */
  readonly state: JsonObject & { revision: number; provider: string; agentCalls: number; actionSteps: number } = {
    revision: 0,
    error: null,
    lastDecisionId: null,
    provider: this.start.provider,
    observationTarget: null,
    observationFailure: null,
    evidenceId: null,
    agentCalls: 0,
    actionSteps: 0,
    terminalEvidenceId: null,
    lastAction: null,
  };
  summary: unknown = null;
  /** A failed observation uses up a number too. */
  protected lastRevision = 0;
  /** When the latest action began. Before the first, all that the app has said is news. */
  protected lastActionAtMs = 0;
  protected readonly decisionIds = new Set<unknown>();
  /** The actions that were sent, and have no receipt. */
  readonly #unmatched = new Set<string>();

  get hasEnded(): boolean {
    return ENDED.some((status) => status === this.status);
  }

  override write(type: string, entry: NewRecord<IntentStatus>): EvidenceRecord {
    return super.write(type, { revision: this.state.revision, ...entry });
  }

  /** The reply of every operation. Its events are those after `since`, which is where the call began. */
  reply(since = this.log.sequence, more: JsonObject = {}): JsonObject {
    const { log, start, status } = this;
    const wasInterrupted = status === 'interrupted';
    const events = log.records.slice(Math.max(since, log.sequence - SHOWN_EVENTS));
    return {
      ok: true,
      command: 'intent',
      operationId: this.id,
      status,
      ...this.state,
      mode: start.mode,
      eventSequence: log.sequence,
      events: events.map(({ sequence, type }) => ({ sequence, type })),
      eventGap: false,
      droppedEvents: 0,
      latestEvidenceIds: log.records.slice(-1).map(({ evidenceId }) => evidenceId),
      timings: { elapsedMs: this.elapsedMs },
      deadlineMs: log.first.facts.deadlineMs,
      pendingOperations: wasInterrupted ? 0 : this.#unmatched.size,
      recording: log.recordingDir && { directory: log.recordingDir },
      recordings: log.recordings,
      ...(this.isFromEarlierRuntime && { live: false, recovered: true, restartPolicy: 'none' }),
      ...(wasInterrupted && { ambiguous: this.#unmatched.size > 0, unmatchedActionIds: [...this.#unmatched] }),
      ...more,
      summary: this.summary,
    };
  }

  protected apply({ kind, type, revision, facts, payload, actionId = '', evidenceId, committedAtMs }: EvidenceRecord) {
    const { state } = this;
    this.lastRevision = Math.max(this.lastRevision, revision);
    if (type === 'observation_failed') {
      state.observationFailure = { ...facts, revision, evidenceId };
    } else if (kind === 'observation') {
      Object.assign(state, pick(facts, ['provider', 'observationTarget']));
    } else if (kind === 'summary') {
      this.summary = payload;
      Object.assign(state, { revision, evidenceId, observationFailure: null, error: null });
    } else if (kind === 'decision') {
      this.decisionIds.add(facts.decisionId);
      state.lastDecisionId = facts.decisionId;
    } else if (kind === 'dispatch-marker') {
      this.#unmatched.add(actionId);
      this.lastActionAtMs = committedAtMs;
      state.actionSteps++;
    } else if (kind === 'action-receipt') {
      this.#unmatched.delete(actionId);
      const { ok, error = null, dispatched, ambiguous, warnings } = facts;
      const mechanicalStatus = ok ? 'ok' : 'failed';
      state.lastAction = { actionId, receiptId: evidenceId, mechanicalStatus, error, dispatched, ambiguous, warnings };
    } else if (type === 'errand_progress') {
      Object.assign(state, facts);
    } else if (type === 'agent_called') {
      state.agentCalls++;
    } else if (type === 'agent_adapter_failed') {
      state.error = type;
    } else if (type === 'terminal') {
      Object.assign(state, { error: facts.error ?? null, terminalEvidenceId: evidenceId });
    }
  }
}
