import { z } from 'zod';
import { pick } from '../../../core/json.ts';
import { storedTarget } from '../../model/target.ts';
import type { EvidenceRecord } from '../evidence/record.ts';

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
  deadlineMs: z.number(),
  /** Tells an Intent of this runtime from one of an earlier. */
  runtime: z.string(),
});

export type IntentStart = z.output<typeof startFacts>;

/** What an Intent's records add up to. It is the same for a live one and for one read from disk. */
export class IntentState {
  readonly start: IntentStart;
  readonly startedAtMs: number;
  readonly decisionIds = new Set<string>();
  /** Sent, with no receipt. */
  readonly unmatchedActionIds = new Set<string>();
  status = 'created';
  revision = 0;
  /** A failed observation uses up a number too. */
  lastRevision = 0;
  error: unknown = null;
  provider: string;
  observationTarget: unknown = null;
  observationFailure: object | null = null;
  lastDecisionId: unknown = null;
  lastAction: Record<string, unknown> | null = null;
  evidenceId: string | null = null;
  terminalEvidenceId: string | null = null;
  summary: unknown = null;
  /** What an install or a permission dialog adds to the snapshot. */
  managed: object = {};
  agentCalls = 0;
  actionSteps = 0;
  /** When the latest action began. Before the first, all that the app has said is news. */
  windowStartMs = 0;

  constructor(first: EvidenceRecord) {
    this.start = startFacts.parse(first.facts);
    this.startedAtMs = first.committedAtMs;
    this.provider = this.start.provider;
  }

  get hasEnded(): boolean {
    return ENDED.some((status) => status === this.status);
  }

  apply(record: EvidenceRecord): void {
    const { kind, type, status, revision, facts, payload, actionId = '', evidenceId, committedAtMs } = record;
    this.status = status ?? this.status;
    this.lastRevision = Math.max(this.lastRevision, revision);
    if (type === 'observation_failed') {
      this.observationFailure = { ...pick(facts, ['provider', 'observationTarget', 'response']), revision, evidenceId };
    } else if (kind === 'observation') {
      Object.assign(this, pick(facts, ['provider', 'observationTarget']));
    } else if (kind === 'summary') {
      Object.assign(this, { revision, evidenceId, summary: payload, observationFailure: null, error: null });
    } else if (kind === 'decision') {
      this.decisionIds.add(String(facts.decisionId));
      this.lastDecisionId = facts.decisionId;
    } else if (kind === 'dispatch-marker') {
      this.unmatchedActionIds.add(actionId);
      this.actionSteps++;
      this.windowStartMs = committedAtMs;
    } else if (kind === 'action-receipt') {
      this.unmatchedActionIds.delete(actionId);
      const outcome = { mechanicalStatus: facts.ok ? 'ok' : 'failed', error: facts.error ?? null };
      this.lastAction = {
        actionId,
        receiptId: evidenceId,
        ...outcome,
        ...pick(facts, ['dispatched', 'ambiguous', 'warnings']),
      };
    } else if (type === 'errand_progress') {
      this.managed = facts;
    } else if (type === 'agent_called') {
      this.agentCalls++;
    } else if (type === 'agent_adapter_failed') {
      this.error = type;
    } else if (type === 'terminal') {
      [this.error, this.terminalEvidenceId] = [facts.error ?? null, evidenceId];
    }
  }
}
