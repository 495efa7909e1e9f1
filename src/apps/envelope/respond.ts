import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { failureFor, type Reply } from '../../command/reply.ts';
import type { Caller } from '../../core/caller.ts';
import { invalidArgument, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import {
  type AppCommand,
  type AppInvocation,
  chooseOperation,
  findCommands,
  parseAppCommand,
} from '../commands/table.ts';
import {
  controlOf,
  DEFAULT_BUDGET,
  deliver,
  type Envelope,
  executionOf,
  failureEnvelope,
  resultOf,
  type TextReply,
} from './envelope.ts';
import { extract, output } from './extract-schema.ts';
import { type PreparedExtraction, prepareExtraction } from './extractor.ts';
import type { ResponseSnapshot, Responses, SavedResponse } from './responses.ts';
import { textOf } from './text.ts';

const ARGUMENT_ERRORS = /^(missing|invalid|unsupported)_argument$/;

const runRequest = z.object({
  extract,
  output: output.optional(),
  command: z.string(),
  arguments: z.record(z.string(), z.unknown()).default({}),
  client_id: z.string().min(1).max(200).optional(),
});

function readFields(request: unknown) {
  if (isRecord(request)) {
    const field = Object.keys(request).find((name) => !Object.hasOwn(runRequest.shape, name));
    if (field !== undefined) {
      const message = `There is no argument named ${field}. run takes command, arguments, extract and output; the command's own go inside arguments.`;
      throw new TillerError('unsupported_argument', message, { field });
    }
    if (request.extract === undefined) {
      const missing = missingArgument('extract');
      throw missing.with({}, `${missing.message} Pass null for the whole result.`);
    }
  }
  return parseArguments(runRequest, request);
}

/** Adds what a request may leave to its caller's current target. */
type Complete = (command: AppCommand, args: JsonObject) => Promise<JsonObject>;

export async function readRunRequest(request: unknown, complete: Complete = async (_, args) => args) {
  const { extract, output, command: name, arguments: given } = readFields(request);
  const args = await complete(chooseOperation(findCommands(name), given.operation), given);
  return { name, invocation: parseAppCommand(name, args), extract, maxBytes: output?.maxBytes ?? DEFAULT_BUDGET };
}

/** One request whose reply is plain text. */
export async function respondInText(
  request: unknown,
  caller: Caller,
  dispatch: (invocation: AppInvocation) => Promise<Reply>,
  complete?: Complete,
): Promise<TextReply> {
  try {
    const { invocation, extract } = await readRunRequest(request, complete);
    if (extract) throw invalidArgument('extract', 'works on JSON, and does not go with text.');
    const { data, attachments, present } = await dispatch(invocation);
    return { text: present().text, isError: data.ok === false, attachments };
  } catch (error) {
    return { text: textOf(failureFor(caller.origin, error)), isError: true };
  }
}

/** One `run`: checks all of it, dispatches the command once, and renders the reply. A client has no `responses`. */
export async function respond(
  request: unknown,
  caller: Caller,
  responses: Responses | undefined,
  dispatch: (invocation: AppInvocation) => Promise<Reply>,
  complete?: Complete,
): Promise<Envelope> {
  let checked: Awaited<ReturnType<typeof readRunRequest>>;
  let extraction: PreparedExtraction | undefined;
  try {
    checked = await readRunRequest(request, complete);
    extraction = checked.extract ? await prepareExtraction(checked.extract, caller) : undefined;
  } catch (error) {
    return failureEnvelope(isRecord(request) ? request.command : null, toFailure(error), 'validation');
  }
  const { name, invocation, maxBytes } = checked;
  // An agent's reply is masked here already, so no extraction can cut a key into pieces that no mask would know.
  const data = await dispatch(invocation).then(
    (reply) => reply.data,
    (error): JsonObject => failureFor(caller.origin, error),
  );

  // The envelope of `response read` is made from the reply that it has read.
  const saved = name === 'response' ? (data.saved as SavedResponse | undefined) : undefined;
  const snapshot = saved?.snapshot ?? snapshotOf(name, resultOf(name, data), invocation);
  const { kind, value, identity } = snapshot;
  const execution = saved ? { ok: true, dispatched: false, ambiguous: false } : snapshot.execution;
  const origin = saved && { origin: { ...identity, execution: snapshot.execution } };
  const wasRefused = ARGUMENT_ERRORS.test(String(execution.error)) && execution.dispatched === false;
  const failureStage = execution.ok === true ? undefined : wasRefused ? 'validation' : 'execution';
  const envelope = (source: SavedResponse['source'], extracted?: Pick<Envelope, 'extraction' | 'value'>) => {
    const control = { source, ...snapshot.control, ...origin };
    const draft = { command: name, execution, control, kind, value, failureStage, ...extracted } as const;
    return deliver(draft, maxBytes, caller.replyBytes);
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
