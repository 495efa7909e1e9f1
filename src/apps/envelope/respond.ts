import { failureFor, type Reply } from '../../command/reply.ts';
import type { Caller } from '../../core/caller.ts';
import { toFailure } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import type { AppInvocation } from '../commands/table.ts';
import {
  controlOf,
  deliver,
  type Envelope,
  executionOf,
  failureEnvelope,
  type ResponseSource,
  resultOf,
} from './envelope.ts';
import { type PreparedExtraction, prepareExtraction } from './extractor.ts';
import { readRunRequest } from './request.ts';
import type { ResponseSnapshot, Responses, SavedResponse } from './responses.ts';

const ARGUMENT_ERRORS = /^(missing|invalid|unsupported)_argument$/;

/** One `run`: checks all of it, dispatches the command once, and renders the reply. A client has no `responses`. */
export async function respond(
  request: unknown,
  caller: Caller,
  responses: Responses | undefined,
  dispatch: (invocation: AppInvocation) => Promise<Reply>,
): Promise<Envelope> {
  let checked: ReturnType<typeof readRunRequest>;
  let extraction: PreparedExtraction | undefined;
  try {
    checked = readRunRequest(request);
    extraction = checked.extract ? await prepareExtraction(checked.extract, caller) : undefined;
  } catch (error) {
    return failureEnvelope(isRecord(request) ? request.command : null, toFailure(error), 'validation');
  }
  // An agent's reply is masked here already, so no extraction can cut a key into pieces that no mask would know.
  const data = await dispatch(checked.invocation).then(
    (reply) => reply.data,
    (error): JsonObject => failureFor(caller.origin, error),
  );
  return render(data, checked, extraction, responses);
}

async function render(
  data: JsonObject,
  { name, invocation, maxBytes }: ReturnType<typeof readRunRequest>,
  extraction: PreparedExtraction | undefined,
  responses: Responses | undefined,
): Promise<Envelope> {
  // The envelope of `response read` is made from the reply that it has read.
  const saved = name === 'response' ? (data.saved as SavedResponse | undefined) : undefined;
  const snapshot = saved?.snapshot ?? snapshotOf(name, resultOf(name, data), invocation);
  const { kind, value, identity } = snapshot;
  const execution = saved ? { ok: true, dispatched: false, ambiguous: false } : snapshot.execution;
  const origin = saved && { origin: { ...identity, execution: snapshot.execution } };
  const wasRefused = ARGUMENT_ERRORS.test(String(execution.error)) && execution.dispatched === false;
  const failureStage = execution.ok === true ? undefined : wasRefused ? 'validation' : 'execution';
  const envelope = (source: ResponseSource, extracted?: Pick<Envelope, 'extraction' | 'value'>) => {
    const control = { source, ...snapshot.control, ...origin };
    return deliver({ command: name, execution, control, kind, value, failureStage, ...extracted }, maxBytes);
  };
  const { responseId, capturedAtMs } = identity;
  const reason = responses ? 'not_requested' : 'offline';
  const source = saved?.source ?? { responseId, capturedAtMs, persisted: false, reason };
  const save = () => (saved || !responses ? source : responses.save(snapshot));

  if (extraction && !wasRefused) return envelope(save(), await extraction(snapshot));
  const inline = envelope(source);
  return inline.delivery.status === 'inline' ? inline : envelope(save());
}

function snapshotOf(name: string, result: JsonObject, { command, args }: AppInvocation): ResponseSnapshot {
  const isText = result.ok === true && command.givesText?.(args);
  return {
    kind: isText ? 'text' : 'json',
    value: isText ? result.text : result,
    execution: executionOf(result),
    control: controlOf(name, result),
    identity: { command: name, responseId: crypto.randomUUID(), capturedAtMs: Date.now() },
  };
}
