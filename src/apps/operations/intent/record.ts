import type { JsonObject } from '../../../core/json.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import type { NewRecord, OperationLog } from '../evidence/log.ts';
import type { EvidenceRecord } from '../evidence/record.ts';
import { IntentState, type IntentStatus } from './state.ts';

/** An Intent as its log has it: all there is of one that has ended. */
export class IntentRecord {
  readonly state: IntentState;

  constructor(
    readonly log: OperationLog,
    [first, ...rest]: EvidenceRecord[],
  ) {
    if (!first) throw new Error(`The intent ${log.id} has no start.`);
    this.state = new IntentState(first);
    for (const record of rest) this.state.apply(record);
  }

  /** An entry takes effect only once it is on disk. */
  write(entry: NewRecord & { status?: IntentStatus }): EvidenceRecord {
    const record = this.log.append({ revision: this.state.revision, ...entry });
    this.state.apply(record);
    return record;
  }

  /** The reply of every operation. Its events are those after `since`, which is where the call began. */
  snapshot(since = this.log.sequence): JsonObject {
    const { log, state } = this;
    const { start, status, unmatchedActionIds } = state;
    const wasInterrupted = status === 'interrupted';
    const events = log.records
      .slice(Math.max(since, log.sequence - 8))
      .map(({ sequence, type }) => ({ sequence, type }));
    return {
      ok: true,
      command: 'intent',
      operationId: log.id,
      status,
      revision: state.revision,
      error: state.error,
      mode: start.mode,
      lastDecisionId: state.lastDecisionId,
      eventSequence: log.sequence,
      events,
      eventGap: false,
      droppedEvents: 0,
      provider: state.provider,
      observationTarget: state.observationTarget,
      observationFailure: state.observationFailure,
      evidenceId: state.evidenceId,
      latestEvidenceIds: log.records.slice(-1).map(({ evidenceId }) => evidenceId),
      timings: {
        elapsedMs: (state.hasEnded ? (log.records.at(-1)?.committedAtMs ?? 0) : Date.now()) - state.startedAtMs,
      },
      agentCalls: state.agentCalls,
      actionSteps: state.actionSteps,
      deadlineMs: start.deadlineMs,
      pendingOperations: wasInterrupted ? 0 : unmatchedActionIds.size,
      terminalEvidenceId: state.terminalEvidenceId,
      lastAction: state.lastAction,
      ...state.managed,
      recording: log.recordingDir && { directory: log.recordingDir },
      ...(start.runtime !== THIS_RUNTIME && { live: false, recovered: true, restartPolicy: 'none' }),
      ...(wasInterrupted && { ambiguous: unmatchedActionIds.size > 0, unmatchedActionIds: [...unmatchedActionIds] }),
    };
  }

  /** The snapshot with the last observation, and whatever this call has to add. */
  reply(since?: number, more: JsonObject = {}): JsonObject {
    return { ...this.snapshot(since), ...more, summary: this.state.summary };
  }
}
