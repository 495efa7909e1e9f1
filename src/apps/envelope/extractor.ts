import type { Caller } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { invalidArgument, messageOf, TillerError, toFailure } from '../../core/errors.ts';
import { bytesOf, parseJson, sortedJson } from '../../core/json.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { askRunner, SYNTAX_CHECK_MS } from '../operations/code/runner.ts';
import { type CodeLanguage, readCode } from '../operations/code/source.ts';
import type { Extraction } from './envelope.ts';
import type { Extract } from './extract-schema.ts';
import { valueAt } from './pointer.ts';
import { MAX_SNAPSHOT_BYTES, type ResponseSnapshot } from './responses.ts';

const MAX_SOURCE_BYTES = 64 * 1024;
const MAX_VALUE_BYTES = 256 * 1024;
const AT_ONCE = 2;
const QUEUE_MS = 15_000;

const RENAMED: Record<string, string> = {
  child_crashed: 'worker_exited',
  frame_too_large: 'output_too_large',
  threw: 'failed',
  unsupported_entrypoint: 'failed',
};

/** An extraction that has been checked, and waits for its input. */
export interface PreparedExtraction {
  run(snapshot: ResponseSnapshot): Promise<{ extraction: Extraction; value?: unknown }>;
}

type Extracted = { value: unknown; total?: number; diagnostics?: string };

/** Cuts a reply down to what was asked for. Patterns and code run in a process of their own, which can be killed. */
export class Extractor {
  readonly #queue = new SerialQueue(AT_ONCE);

  /** Throws whatever can be known to be wrong before the command runs. */
  async prepare(extract: Extract, caller: Caller): Promise<PreparedExtraction> {
    const work = await this.#plan(extract, caller).catch((error) => {
      throw error instanceof TillerError && !error.code.endsWith('_argument') ? asExtractionError(error) : error;
    });
    const about = { mode: extract.mode, language: extract.mode === 'script' ? extract.language : undefined };
    return {
      async run(snapshot) {
        const startedAt = Date.now();
        try {
          const { value, ...notes } = await work(snapshot);
          if (bytesOf(value) > MAX_VALUE_BYTES) {
            throw new TillerError(
              'output_too_large',
              `The extracted value is larger than ${MAX_VALUE_BYTES} bytes. Extract less.`,
            );
          }
          return { extraction: { status: 'succeeded', ...about, durationMs: Date.now() - startedAt, ...notes }, value };
        } catch (error) {
          const { ok: _, ...failure } = toFailure(error instanceof TillerError ? asExtractionError(error) : error);
          const message = `${failure.message.replace(/\.?\s*$/, '.')} The command itself is not affected: extract again with response read and control.source.ref, and don't repeat it.`;
          return {
            extraction: { status: 'failed', ...about, durationMs: Date.now() - startedAt, ...failure, message },
          };
        }
      },
    };
  }

  async #plan(extract: Extract, caller: Caller): Promise<(snapshot: ResponseSnapshot) => Promise<Extracted>> {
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
        if (typeof text !== 'string')
          throw new TillerError(
            'input_type',
            `inputPath must lead to a string, and ${JSON.stringify(inputPath)} doesn't.`,
          );
        return this.#inChild('javascript', { cwd: '/' }, 'regex', { pattern, flags, text }, timeoutMs);
      };
    }
    const code = readCode(extract, {
      field: 'extract',
      cwd: caller.cwd,
      maxBytes: MAX_SOURCE_BYTES,
      unavailable: 'source_unavailable',
    });
    await this.#inChild(code.language, caller, 'check', { code }, SYNTAX_CHECK_MS);
    return ({ kind, value, execution, control }) => {
      const text = sortedJson({ kind, response: value, execution, control });
      if (Buffer.byteLength(text) > MAX_SNAPSHOT_BYTES)
        throw new TillerError('input_too_large', `The reply is larger than ${MAX_SNAPSHOT_BYTES} bytes.`);
      return this.#inChild(code.language, caller, 'extract', { code, inputs: parseJson(text) }, extract.timeoutMs);
    };
  }

  async #inChild(
    language: CodeLanguage,
    caller: Pick<Caller, 'cwd' | 'env'>,
    method: string,
    params: object,
    timeoutMs: number,
  ): Promise<Extracted> {
    let hasBegun = false;
    const work = async () => {
      hasBegun = true;
      const deadline = new Deadline(timeoutMs);
      deadline.step(`running the extractor, whose timeoutMs is ${timeoutMs}`);
      return askRunner({ language, caller, maxFrameBytes: MAX_VALUE_BYTES * 8 }, method, params, deadline);
    };
    return this.#queue.run(new Deadline(QUEUE_MS), work).catch((error) => {
      throw hasBegun
        ? error
        : new TillerError('busy', `Other extractions kept this one waiting for ${QUEUE_MS / 1000} s.`);
    });
  }
}

function asExtractionError({ code, message, details }: TillerError): TillerError {
  return TillerError.from({ error: `extraction_${RENAMED[code] ?? code}`, message, ...details });
}

function selectPart(root: unknown, { path, offset, limit }: Extract & { mode: 'select' }): Extracted {
  const value = valueAt(root, path);
  if (offset === undefined && limit === undefined) return { value };
  const items = typeof value === 'string' ? [...value] : value;
  if (!Array.isArray(items))
    throw new TillerError(
      'input_type',
      `offset and limit need a list or a string, and ${JSON.stringify(path)} is neither.`,
    );
  const part = items.slice(offset, limit === undefined ? undefined : (offset ?? 0) + limit);
  return { value: typeof value === 'string' ? part.join('') : part, total: items.length };
}
