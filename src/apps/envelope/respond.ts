import type { Caller } from '../../core/caller.ts';
import { toFailure } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { maskKeysIn } from '../../core/redaction/index.ts';
import {
  controlOf,
  deliver,
  type Envelope,
  type EnvelopeDraft,
  executionOf,
  failureEnvelope,
  type Source,
  unsaved,
} from './envelope.ts';
import type { Extractor, PreparedExtraction } from './extractor.ts';
import { type Invocation, readRunRequest } from './request.ts';
import { type ResponseSnapshot, type Responses, SavedResponse } from './responses.ts';
import { resultOf } from './result.ts';

const ARGUMENT_ERRORS = /^(missing|invalid|unsupported)_argument$/;

export interface Means {
  caller: Caller;
  extractor: Extractor;
  /** Absent in a client, which saves nothing. */
  responses?: Responses;
  execute(invocation: Invocation): Promise<JsonObject>;
}

/** One `run`, from the request to its envelope: check all, do the command once, then extract and fit. */
export async function respond(request: unknown, means: Means): Promise<Envelope> {
  let checked: ReturnType<typeof readRunRequest>;
  let extraction: PreparedExtraction | undefined;
  try {
    checked = readRunRequest(request);
    extraction = checked.extract ? await means.extractor.prepare(checked.extract, means.caller) : undefined;
  } catch (error) {
    return failureEnvelope(isRecord(request) ? request.command : null, toFailure(error), 'validation');
  }
  const { invocation, maxBytes } = checked;
  const command = invocation.command.name;
  const result = await resultOf(command, means.execute(invocation));
  const saved = result instanceof SavedResponse ? result : undefined;
  const isText = result.ok === true && invocation.operation.givesText?.(invocation.args);
  const snapshot: ResponseSnapshot = saved?.snapshot ?? {
    kind: isText ? 'text' : 'json',
    value: isText ? result.text : result,
    execution: executionOf(result),
    control: controlOf(command, result),
    identity: { command, responseId: crypto.randomUUID(), capturedAtMs: Date.now() },
  };
  const execution = saved ? { ok: true, dispatched: false, ambiguous: false } : snapshot.execution;
  const origin = saved && { origin: { ...snapshot.identity, execution: snapshot.execution } };
  const wasRefused = ARGUMENT_ERRORS.test(String(execution.error)) && execution.dispatched === false;
  const draft = (source: Source): EnvelopeDraft => ({
    command,
    execution,
    control: { source, ...snapshot.control, ...origin },
    extraction: { status: 'skipped' },
    kind: snapshot.kind,
    value: snapshot.value,
    failureStage: execution.ok === true ? undefined : wasRefused ? 'validation' : 'execution',
  });
  // An extraction could cut a key into pieces that no later masking would know.
  const masked = () => (means.caller.origin === 'agent' ? maskKeysIn(snapshot) : snapshot);
  const save = (shown = masked()) => saved?.source ?? means.responses?.save(shown) ?? unsaved('offline');

  if (extraction && !wasRefused) {
    const shown = masked();
    return deliver({ ...draft(save(shown)), ...(await extraction.run(shown)) }, maxBytes);
  }
  const { responseId, capturedAtMs } = snapshot.identity;
  const reason = means.responses ? 'not_requested' : 'offline';
  const inline = deliver(draft(saved?.source ?? { responseId, capturedAtMs, persisted: false, reason }), maxBytes);
  return inline.delivery.status === 'inline' ? inline : deliver(draft(save()), maxBytes);
}
