import type { Attachment } from '../../command/reply.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import type { Failure } from '../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject, pick } from '../../core/json.ts';
import { maskKeys, maskKeysIn } from '../../core/redaction/index.ts';
import { escapedSize } from '../../core/reply-size.ts';

export const DEFAULT_BUDGET = 98_304;

type FailureStage = 'validation' | 'execution' | 'extraction' | 'delivery';

/** Where the original result can be read again, or why it can't. */
export interface ResponseSource {
  responseId: string;
  capturedAtMs: number;
  persisted: boolean;
  ref?: { namespace: 'response'; evidenceId: string; checksum: string; operationId: string };
  reason?: string;
  error?: ErrorCode;
}

/** The reply to every `run`. */
export interface Envelope {
  command: string | null;
  execution: JsonObject;
  control: JsonObject & { source: ResponseSource };
  extraction: JsonObject & { status: 'skipped' | 'succeeded' | 'failed' };
  delivery: { status: string; valueBytes?: number; limitBytes: number; reason?: string; attemptedBytes?: number };
  kind: 'json' | 'text';
  value?: unknown;
  failureStage?: FailureStage;
}

/** The reply of the three tools, and of `--format text`. */
export interface TextReply {
  text: string;
  isError: boolean;
  attachments?: readonly Attachment[];
}

const words = (list: string) => list.split(' ');

const EXECUTION = words(
  'ok error message field details dispatched ambiguous settled executionReceipt executionReceipts exitCode target matched verified inconclusive',
);

const ALWAYS = words('warnings problems foregroundObservations recoveryHint');

const CONTROL = {
  script: words('operationId status pauseReason eventSequence resultRef persisted timedOut waitMs pendingQuestion'),
  intent: words(
    'operationId status revision lastDecisionId eventSequence eventGap droppedEvents evidenceId latestEvidenceIds terminalEvidenceId observationFailure provider observationTarget deadlineMs pendingOperations lastAction timedOut',
  ),
  other: words(
    'cursor nextCursor factCursor hasMore truncated dropped gap updatedAtMs observedAtMs capturedAtMs stream coverage runtimeEpoch targetKey watermarkCursor dialog',
  ),
};

/** A reply's data, or a failure, in the one shape that an envelope and a Script get. Without `ok:false` it has succeeded. */
export function resultOf(command: string, data: JsonObject): JsonObject {
  return data.ok === false
    ? { ok: false, command, dispatched: false, ambiguous: false, ...data }
    : { ok: true, ...data };
}

/** The facts of what was done, which no extraction can hide. */
export function executionOf(value: JsonObject): JsonObject {
  const facts = Object.entries(pick(value, EXECUTION)).filter(([name, fact]) => fact !== null || name === 'dispatched');
  return { ok: null, ...Object.fromEntries(facts) };
}

/** What a caller needs in order to go on, whatever was extracted. */
export function controlOf(command: string | null, value: JsonObject): JsonObject {
  // An install or a permission dialog replies as the Intent that it is.
  const kind = value.command === 'intent' ? 'intent' : command;
  const names = kind === 'script' || kind === 'intent' ? CONTROL[kind] : CONTROL.other;
  const control = pick(value, [...names, ...ALWAYS]);
  if (control.pendingQuestion === null) delete control.pendingQuestion;
  if (isRecord(value.history)) control.history = pick(value.history, words('lastSequence hasMore gap'));
  const { dialog, foreground, warnings, problems } = isRecord(value.summary) ? value.summary : value;
  if (dialog) control.dialog = dialog;
  if (problems) control.problems = problems;
  if (foreground) control.foregroundObservations = [foreground];
  if (warnings) control.warnings ??= warnings;
  return control;
}

export function unsaved(reason: string): ResponseSource {
  return { responseId: crypto.randomUUID(), capturedAtMs: Date.now(), persisted: false, reason };
}

type Draft = Pick<Envelope, 'command' | 'execution' | 'control'> & Partial<Envelope>;

/** Fits a reply into its budget. JSON is never cut: the value goes whole, and after it the control's details. */
export function deliver(
  { command, execution, control, extraction = { status: 'skipped' }, value, failureStage, kind = 'json' }: Draft,
  maxBytes: number,
  replyBytes?: number,
): Envelope {
  const limitBytes = Math.min(maxBytes, replyBytes ?? maxBytes);
  const fits = (reply: Envelope) => bytesOf(reply) <= maxBytes && (!replyBytes || escapedSize(reply) <= replyBytes);
  const head = { command, execution, control, extraction };
  const withheld = (reason: string, attemptedBytes?: number): Envelope => ({
    ...head,
    delivery: { status: control.source.persisted ? 'reference' : 'unavailable', limitBytes, reason, attemptedBytes },
    kind: 'json',
    failureStage: failureStage ?? (extraction.status === 'failed' ? 'extraction' : 'delivery'),
  });
  const whole: Envelope =
    extraction.status === 'failed'
      ? withheld('extraction_failed')
      : {
          ...head,
          delivery: { status: 'inline', valueBytes: bytesOf(value), limitBytes },
          kind: extraction.status === 'skipped' ? kind : 'json',
          value,
          failureStage,
        };
  if (fits(whole)) return whole;
  const attemptedBytes = limitBytes === replyBytes ? escapedSize(whole) : bytesOf(whole);
  const lean = withheld('output_budget_exceeded', attemptedBytes);
  if (extraction.status !== 'failed' && fits(lean)) return lean;
  return {
    ...withheld('control_over_budget', attemptedBytes),
    execution: pick(execution, words('ok dispatched ambiguous settled exitCode error')),
    control: { source: control.source, controlComplete: false },
    extraction: { ...pick(extraction, words('mode language durationMs error')), status: extraction.status },
  };
}

/** The reply for a request that never came to its command, or whose reply was lost. */
export function failureEnvelope(command: unknown, failure: Failure, stage: FailureStage): Envelope {
  // A refusal may quote an argument, and a key that was put in the wrong one must not come back.
  const name = typeof command === 'string' ? maskKeys(command.slice(0, 500)).slice(0, 100) : null;
  const value = {
    dispatched: false,
    ambiguous: false,
    ...maskKeysIn(failure),
    message: maskKeys(failure.message).slice(0, 2000),
    command: name ?? undefined,
  };
  const control = { source: unsaved('not_requested') };
  return deliver({ command: name, execution: executionOf(value), control, value, failureStage: stage }, DEFAULT_BUDGET);
}

export function exitCodeOf({ failureStage }: Envelope): number {
  if (failureStage === undefined) return 0;
  return failureStage === 'validation' || failureStage === 'execution' ? 1 : 2;
}
