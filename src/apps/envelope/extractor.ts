// Cuts a reply down to what was asked for. Patterns and code run in a process of their own, which can be killed.
import type { Caller } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { invalidArgument, messageOf, TillerError, toFailure } from '../../core/errors.ts';
import { bytesOf, isRecord, parseJson, sortedJson } from '../../core/json.ts';
import { maskKeysIn } from '../../core/redaction/index.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { askRunner, type RunnerOptions, readCode, SYNTAX_CHECK_MS } from '../operations/code.ts';
import type { Envelope } from './envelope.ts';
import type { ExtractRequest } from './extract-schema.ts';
import { MAX_SNAPSHOT_BYTES, type ResponseSnapshot } from './responses.ts';

const MAX_SOURCE_BYTES = 64 * 1024;
const MAX_VALUE_BYTES = 256 * 1024;
const AT_ONCE = 2;
const QUEUE_MS = 15_000;

/** What a runner's failure is called in an extraction. Any other is `extraction_failed`. */
const RUNNER_FAILURES: Partial<Record<ErrorCode, ErrorCode>> = {
  child_crashed: 'extraction_worker_exited',
  extraction_match_limit: 'extraction_match_limit',
  frame_too_large: 'extraction_output_too_large',
  malformed_frame: 'extraction_malformed_frame',
  runtime_unavailable: 'extraction_runtime_unavailable',
  syntax_error: 'extraction_syntax_error',
  timeout: 'extraction_timeout',
  type_error: 'extraction_type_error',
};

const queue = new SerialQueue(AT_ONCE);

/** An extraction that has been checked, and waits for its input. It never throws. */
export type PreparedExtraction = (snapshot: ResponseSnapshot) => Promise<Pick<Envelope, 'extraction' | 'value'>>;

type Extracted = { value: unknown; total?: number; diagnostics?: string };
type Extractor = (snapshot: ResponseSnapshot) => Promise<Extracted>;

/** Throws whatever can be known to be wrong before the command runs. */
export async function prepareExtraction(extract: ExtractRequest, caller: Caller): Promise<PreparedExtraction> {
  const work = await plan(extract, caller);
  const run: PreparedExtraction = async (snapshot) => {
    const startedAt = Date.now();
    const language = extract.mode === 'script' ? extract.language : undefined;
    const about = () => ({ mode: extract.mode, language, durationMs: Date.now() - startedAt });
    try {
      const { value, ...notes } = await work(snapshot);
      if (bytesOf(value) <= MAX_VALUE_BYTES)
        return { extraction: { status: 'succeeded', ...about(), ...notes }, value };
      const message = `The extracted value is larger than ${MAX_VALUE_BYTES} bytes. Extract less.`;
      throw new TillerError('extraction_output_too_large', message);
    } catch (error) {
      const { ok: _, ...failure } = toFailure(error);
      const message = `${failure.message.replace(/\.?\s*$/, '.')} The command itself is not affected: extract again with response read and control.source.ref, and don't repeat it.`;
      return { extraction: { status: 'failed', ...about(), ...failure, message } };
    }
  };
  // Its input is masked, and its code may still read a key from anywhere.
  return caller.origin === 'agent' ? (snapshot) => run(snapshot).then(maskKeysIn) : run;
}

async function plan(extract: ExtractRequest, caller: Caller): Promise<Extractor> {
  if (extract.mode === 'select') return async ({ value }) => selectPart(value, extract);
  if (extract.mode === 'regex') {
    const { pattern, flags = '', inputPath, timeoutMs } = extract;
    try {
      new RegExp(pattern, flags);
    } catch (error) {
      throw invalidArgument('extract.pattern', `${messageOf(error).slice(0, 300)}.`);
    }
    return async ({ value }) => {
      const text = valueAt(value, inputPath);
      if (typeof text === 'string')
        return inRunner({ language: 'javascript', caller: { cwd: '/' } }, 'regex', { pattern, flags, text }, timeoutMs);
      throw wrongType(`inputPath must lead to a string, and ${JSON.stringify(inputPath)} doesn't.`);
    };
  }
  const rules = { field: 'extract', cwd: caller.cwd, maxBytes: MAX_SOURCE_BYTES };
  const code = readCode(extract, { ...rules, unavailable: 'extraction_source_unavailable' });
  const runner = { language: code.language, caller };
  await inRunner(runner, 'check', { code }, SYNTAX_CHECK_MS);
  return ({ kind, value, execution, control }) => {
    const text = sortedJson({ kind, response: value, execution, control });
    if (Buffer.byteLength(text) > MAX_SNAPSHOT_BYTES)
      throw new TillerError('extraction_input_too_large', `The reply is larger than ${MAX_SNAPSHOT_BYTES} bytes.`);
    return inRunner(runner, 'extract', { code, inputs: parseJson(text) }, extract.timeoutMs);
  };
}

function inRunner(runner: Pick<RunnerOptions, 'language' | 'caller'>, method: string, params: object, ms: number) {
  let hasBegun = false;
  const work = () => {
    hasBegun = true;
    const deadline = new Deadline(ms);
    deadline.step(`running the extractor, whose timeoutMs is ${ms}`);
    return askRunner({ ...runner, maxFrameBytes: MAX_VALUE_BYTES * 8 }, method, params, deadline);
  };
  return queue.run(new Deadline(QUEUE_MS), work).catch((error) => {
    if (!hasBegun)
      throw new TillerError('extraction_busy', `Other extractions kept this one waiting for ${QUEUE_MS / 1000} s.`);
    if (!(error instanceof TillerError)) throw error;
    throw new TillerError(RUNNER_FAILURES[error.code] ?? 'extraction_failed', error.message, error.details);
  });
}

const wrongType = (message: string) => new TillerError('extraction_input_type', message);

function selectPart(root: unknown, { path, offset, limit }: ExtractRequest & { mode: 'select' }): Extracted {
  const value = valueAt(root, path);
  if (offset === undefined && limit === undefined) return { value };
  const items = typeof value === 'string' ? [...value] : value;
  if (!Array.isArray(items))
    throw wrongType(`offset and limit need a list or a string, and ${JSON.stringify(path)} is neither.`);
  const part = items.slice(offset, limit === undefined ? undefined : (offset ?? 0) + limit);
  return { value: typeof value === 'string' ? part.join('') : part, total: items.length };
}

/** The value at a JSON Pointer. A miss says what is there instead. */
export function valueAt(root: unknown, pointer: string): unknown {
  let value = root;
  let reached = '';
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    const holds = Array.isArray(value)
      ? /^(0|[1-9]\d*)$/.test(key) && Number(key) < value.length
      : isRecord(value) && Object.hasOwn(value, key);
    if (!holds) {
      const keys = isRecord(value) ? Object.keys(value).slice(0, 40).join(', ') : 'no parts';
      const there = Array.isArray(value) ? `${value.length} items` : keys;
      const message = `There is nothing at ${pointer}. ${reached || 'The value'} has ${there}.`;
      throw new TillerError('extraction_path_not_found', message);
    }
    value = Reflect.get(Object(value), key);
    reached += `/${step}`;
  }
  return value;
}
