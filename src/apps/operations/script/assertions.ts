import { isRecord, type JsonObject, pick, sortedJson } from '../../../core/json.ts';
import { shorten } from '../../model/text.ts';
import { sha256 } from '../evidence/record.ts';

const REMEMBERED = 128;

/** A call that has ended, as evidence is made of it. */
interface FinishedCall {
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
  readonly #issued = new Map<string, { text: string; problem?: string; stream?: string; afterActionId: unknown }>();
  /** The cursors that were handed out, with the latest action at that time. */
  readonly #watermarks = new Map<string, string | null>();

  issue({ observationId, command, stream, args, result, afterActionId }: FinishedCall): JsonObject {
    // A wait that ran out has seen the page too, and is what a failed assertion rests on.
    const hasSeen =
      stream !== undefined && (result.ok === true || result.matched === false) && !result.observationFailure;
    const own = isRecord(result.coverage) ? result.coverage : undefined;
    const isCut = result.truncated === true || (isRecord(result.summary) && result.summary.truncated === true);
    const status = !hasSeen ? 'unavailable' : isCut ? 'partial' : 'complete';
    const coverage = own ?? { status, gap: false, committed: hasSeen };
    const { watermarkCursor } = result;
    const evidence = {
      observationId,
      source: { scope: 'device', command, payloadSha256: sha256(JSON.stringify(result)) },
      window: { afterActionId, closedAtMs: Date.now() },
      coverage,
      refs: hasSeen ? [{ stream, observationId }] : [],
      capture: own && pick(result, ['watermarkCursor', 'nextCursor', 'hasMore', 'runtimeEpoch', 'targetKey']),
    };
    let problem: string | undefined;
    if (coverage.status !== 'complete') problem = 'evidence_coverage_incomplete';
    else if (own && stream !== 'state' && !this.#startsBeforeAction(args, afterActionId))
      problem = 'capture_boundary_not_host_observed';
    if (typeof watermarkCursor === 'string' && !this.#watermarks.has(watermarkCursor))
      this.#watermarks.set(watermarkCursor, afterActionId);
    const text = sortedJson(evidence);
    this.#issued.set(observationId, { text, problem, stream: hasSeen ? stream : undefined, afterActionId });
    for (const map of [this.#issued, this.#watermarks]) {
      const [oldest] = map.keys();
      if (oldest !== undefined && map.size > REMEMBERED) map.delete(oldest);
    }
    return evidence;
  }

  judge({ name = 'assertion', condition, scope = 'device', evidence, requiredEvidence }: JsonObject) {
    const reason = this.#whyInconclusive(condition, scope, evidence ?? undefined, requiredEvidence);
    const verdict = reason ? 'inconclusive' : condition ? 'passed' : 'failed';
    return { verdict, name: shorten(String(name), 300), scope, reason };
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
    if (issued.stream === undefined) return 'device_evidence_refs_empty';
    return streams.every((stream) => String(stream) === issued.stream) ? undefined : 'required_evidence_missing';
  }

  /** A capture speaks for an action only if it is known to begin where the action did, or at a mark from before it. */
  #startsBeforeAction({ factCursor, cursor = factCursor, afterActionId }: JsonObject, latest: string | null): boolean {
    if (latest === null || (afterActionId === latest && cursor === undefined)) return true;
    return typeof cursor === 'string' && this.#watermarks.has(cursor) && this.#watermarks.get(cursor) !== latest;
  }
}

/** The actions of a call of `act`, which takes one or a list. */
export const actionsIn = (args: unknown): JsonObject[] =>
  isRecord(args) ? [args.actions ?? args.action].flat().filter(isRecord) : [];

/** The verdict of each comparison with a baseline in a call. One that was refused or not reached has not passed. */
export function comparisonsIn(args: unknown, result: unknown) {
  const whole = isRecord(result) ? result : {};
  const outcomes: unknown[] = Array.isArray(whole.receipts) ? whole.receipts : [whole];
  return actionsIn(args).flatMap(({ action, baseline }, index) => {
    if (action !== 'expectScreenshot') return [];
    const given = outcomes[index];
    const outcome = isRecord(given) ? given : {};
    const verdict = outcome.matched === true ? 'passed' : outcome.matched === false ? 'failed' : 'inconclusive';
    const reason = verdict === 'passed' ? undefined : shorten(String(outcome.message ?? whole.message), 600);
    return { verdict, name: shorten(`The screen looks like ${baseline}`, 300), scope: 'device', reason, outcome };
  });
}
