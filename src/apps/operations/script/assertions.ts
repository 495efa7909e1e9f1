import { isRecord, type JsonObject, sortedJson } from '../../../core/json.ts';
import { shorten } from '../../model/text.ts';
import { sha256 } from '../evidence/record.ts';

const REMEMBERED = 128;

export interface Verdict {
  verdict: 'passed' | 'failed' | 'inconclusive';
  name: string;
  scope: unknown;
  reason?: string;
}

/** A call that has ended, as evidence is made of it. */
export interface FinishedCall {
  observationId: string;
  command: string;
  /** What it is evidence of. Without one, of nothing. */
  stream: string | undefined;
  args: JsonObject;
  result: JsonObject;
  /** The latest action when it began, which for an action is itself. */
  afterActionId: string | null;
}

/** Issues a Script's evidence, and judges its assertions by it. A Script can't make up, alter or reuse evidence. */
export class AssertionChecker {
  /** The latest action that reached, or may have reached, the app. */
  latestActionId: string | null = null;
  readonly #issued = new Map<
    string,
    { text: string; problem: string | undefined; streams: string[]; afterActionId: string | null }
  >();
  /** The cursors that were handed out, with the latest action at that time. */
  readonly #watermarks = new Map<string, string | null>();

  issue({ observationId, command, stream, args, result, afterActionId }: FinishedCall): JsonObject {
    // A wait that ran out has seen the page too, and is what a failed assertion rests on.
    const hasSeen =
      stream !== undefined && (result.ok === true || result.matched === false) && !result.observationFailure;
    const own = isRecord(result.coverage) ? result.coverage : undefined;
    const isCut = result.truncated === true || (isRecord(result.summary) && result.summary.truncated === true);
    const coverage = own ?? {
      status: !hasSeen ? 'unavailable' : isCut ? 'partial' : 'complete',
      gap: false,
      committed: hasSeen,
    };
    const { watermarkCursor, nextCursor, hasMore, runtimeEpoch, targetKey } = result;
    const evidence = {
      observationId,
      source: { scope: 'device', command, payloadSha256: sha256(JSON.stringify(result)) },
      window: { afterActionId, closedAtMs: Date.now() },
      coverage,
      refs: hasSeen ? [{ stream, observationId }] : [],
      capture: own && { watermarkCursor, nextCursor, hasMore, runtimeEpoch, targetKey },
    };
    const problem =
      coverage.status !== 'complete'
        ? 'evidence_coverage_incomplete'
        : own && stream !== 'state' && !this.#startsBeforeAction(args, afterActionId)
          ? 'capture_boundary_not_host_observed'
          : undefined;
    if (typeof watermarkCursor === 'string' && !this.#watermarks.has(watermarkCursor))
      this.#watermarks.set(watermarkCursor, afterActionId);
    this.#issued.set(observationId, {
      text: sortedJson(evidence),
      problem,
      streams: hasSeen ? [stream] : [],
      afterActionId,
    });
    for (const map of [this.#issued, this.#watermarks]) {
      const [oldest] = map.keys();
      if (oldest !== undefined && map.size > REMEMBERED) map.delete(oldest);
    }
    return evidence;
  }

  judge(assertion: unknown): Verdict {
    const {
      name = 'assertion',
      condition,
      scope = 'device',
      evidence,
      requiredEvidence,
    } = isRecord(assertion) ? assertion : ({} as JsonObject);
    const reason = this.#whyInconclusive(condition, scope, evidence ?? undefined, requiredEvidence);
    return {
      verdict: reason ? 'inconclusive' : condition ? 'passed' : 'failed',
      name: shorten(String(name), 300),
      scope,
      reason,
    };
  }

  #whyInconclusive(condition: unknown, scope: unknown, evidence: unknown, required: unknown): string | undefined {
    if (typeof condition !== 'boolean') return 'assertion_condition_not_boolean';
    const streams: unknown[] = [required ?? []].flat();
    if (scope === 'code')
      return evidence === undefined && streams.length === 0 ? undefined : 'code_assertion_cannot_claim_device_evidence';
    if (scope !== 'device') return 'assertion_scope_invalid';
    const issued = isRecord(evidence) ? this.#issued.get(String(evidence.observationId)) : undefined;
    if (!issued || issued.text !== sortedJson(evidence)) return 'evidence_not_host_issued';
    if (issued.afterActionId !== this.latestActionId) return 'evidence_action_window_stale';
    if (issued.problem) return issued.problem;
    if (issued.streams.length === 0) return 'device_evidence_refs_empty';
    return streams.every((stream) => issued.streams.includes(String(stream))) ? undefined : 'required_evidence_missing';
  }

  /** A capture speaks for an action only if it is known to begin where the action did, or at a mark from before it. */
  #startsBeforeAction({ factCursor, cursor = factCursor, afterActionId }: JsonObject, latest: string | null): boolean {
    if (latest === null || (afterActionId === latest && cursor === undefined)) return true;
    return typeof cursor === 'string' && this.#watermarks.has(cursor) && this.#watermarks.get(cursor) !== latest;
  }
}
