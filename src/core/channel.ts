import type { Duplex } from 'node:stream';
import type { ErrorCode } from './error-codes.ts';
import { TillerError, toFailure } from './errors.ts';
import { isRecord, type JsonObject, parseJson } from './json.ts';

const LF = 0x0a;

export type Serve = (method: string, params: unknown) => unknown;

/**
 * Calls in both directions between two processes, as lines of JSON: `{id, method, params}` is answered by
 * `{id, result}` or `{id, failure}`.
 */
export class Channel {
  readonly #waiting = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  #sent = 0;
  #ended: TillerError | undefined;
  #partial: Buffer[] = [];
  #partialBytes = 0;

  constructor(
    private readonly stream: Duplex,
    private readonly serve: Serve,
    private readonly options: { maxFrameBytes: number; onFault?(error: TillerError): void },
  ) {
    // Whoever owns the process sees it end, and says why with `end`.
    stream.on('data', (bytes: Buffer) => this.#take(bytes)).on('error', () => {});
  }

  get hasEnded(): boolean {
    return this.#ended !== undefined;
  }

  call(method: string, params?: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const id = ++this.#sent;
      this.#send({ id, method, params });
      this.#waiting.set(id, { resolve, reject });
    });
  }

  /** Fails the calls that are waiting, and all later ones. */
  end(reason: TillerError): void {
    this.#ended ??= reason;
    for (const { reject } of this.#waiting.values()) reject(this.#ended);
    this.#waiting.clear();
  }

  #send(frame: object): void {
    const line = `${JSON.stringify(frame)}\n`;
    if (!this.#ended && this.stream.writable) this.stream.write(line);
  }

  #take(bytes: Buffer): void {
    for (let start = 0; start < bytes.length && !this.#ended; ) {
      const end = bytes.indexOf(LF, start);
      const piece = bytes.subarray(start, end < 0 ? bytes.length : end);
      this.#partial.push(piece);
      this.#partialBytes += piece.length;
      if (this.#partialBytes > this.options.maxFrameBytes) {
        this.#fault('frame_too_large', `A message was larger than ${this.options.maxFrameBytes} bytes.`);
      } else if (end >= 0) {
        const line = Buffer.concat(this.#partial).toString();
        [this.#partial, this.#partialBytes] = [[], 0];
        this.#receive(parseJson(line));
      }
      start += piece.length + 1;
    }
  }

  #receive(frame: unknown): void {
    const { id, method, params, result, failure }: JsonObject = isRecord(frame) ? frame : {};
    const isBadFailure =
      isRecord(failure) && (typeof failure.error !== 'string' || typeof failure.message !== 'string');
    if (typeof id !== 'number' || isBadFailure) {
      this.#fault('malformed_frame', 'Something other than a message was written to the channel on descriptor 3.');
    } else if (typeof method === 'string') {
      void this.#answer(id, method, params);
    } else {
      if (isRecord(failure)) this.#waiting.get(id)?.reject(TillerError.from(failure));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    }
  }

  async #answer(id: number, method: string, params: unknown): Promise<void> {
    try {
      this.#send({ id, result: await this.serve(method, params) });
    } catch (error) {
      this.#send({ id, failure: toFailure(error) });
    }
  }

  #fault(code: ErrorCode, message: string): void {
    const error = new TillerError(code, message);
    this.end(error);
    this.options.onFault?.(error);
  }
}
