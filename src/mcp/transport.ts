import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  STDIO_DEFAULT_MAX_BUFFER_SIZE,
  type Transport,
} from '@modelcontextprotocol/server';
import { quietly } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { requestTooLarge } from '../mailbox/protocol.ts';
import { asId, IdScanner, type RequestId } from './id-scanner.ts';

const LF = 0x0a;

/**
 * MCP over standard input and output, a message a line. The library's own transport closes at a line that is too
 * long and passes over one that is malformed, so that the client waits for ever. This one answers both, and goes on.
 */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  #pieces: Buffer[] = [];
  #bytes = 0;
  /** Takes the rest of a line that is over the limit. */
  #overflow: IdScanner | undefined;
  #closed = false;

  async start(): Promise<void> {
    const close = () => void this.close();
    process.stdin.on('data', (chunk: Buffer) => this.#read(chunk));
    process.stdin.on('end', close).on('close', close).on('error', close);
    process.stdout.on('error', close);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const line = JSON.stringify(message);
    const bytes = Buffer.byteLength(line);
    if (bytes < STDIO_DEFAULT_MAX_BUFFER_SIZE) return this.#write(line);
    // The client would close the connection.
    const text = `The call ran, and its reply is ${bytes} bytes, which is more than a client takes. Ask for less.`;
    if ('id' in message) this.#refuse(message.id, ProtocolErrorCode.InternalError, text, 'reply_too_large');
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    process.stdin.destroy();
    this.onclose?.();
  }

  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const feed = chunk.indexOf(LF, start);
      const piece = chunk.subarray(start, feed === -1 ? undefined : feed);
      this.#pieces.push(piece);
      this.#bytes += piece.length;
      if (this.#bytes > STDIO_DEFAULT_MAX_BUFFER_SIZE) this.#overflow = this.#scanPieces();
      if (feed === -1) return;
      this.#endLine();
      [this.#pieces, this.#bytes, this.#overflow] = [[], 0, undefined];
      start = feed + 1;
    }
  }

  #scanPieces(): IdScanner {
    const scanner = this.#overflow ?? new IdScanner();
    for (const piece of this.#pieces.splice(0)) scanner.scan(piece);
    return scanner;
  }

  #endLine(): void {
    if (this.#overflow) {
      const { message, code } = requestTooLarge(this.#bytes);
      this.#refuse(this.#overflow.id, ProtocolErrorCode.InvalidRequest, message, code);
      return;
    }
    const line = Buffer.concat(this.#pieces).toString().trim();
    const value = parseJson(line);
    const message = quietly(() => parseJSONRPCMessage(value));
    if (message) this.onmessage?.(message);
    else if (value !== undefined) this.#refuseInvalid(value);
    else if (line)
      this.#refuse(this.#scanPieces().id, ProtocolErrorCode.ParseError, 'The message is not one line of JSON.');
  }

  #refuseInvalid(value: unknown): void {
    const isBatch = Array.isArray(value) && value.length > 0;
    const text = isBatch
      ? 'Batches are not served. Send each request on a line of its own.'
      : 'The message is not a JSON-RPC request: it takes jsonrpc "2.0", a string or integer id, a method, and an object as params.';
    const ids = (isBatch ? value : [value]).flatMap((it: unknown) =>
      // To answer a reply could set two programs answering each other for ever.
      isRecord(it) && ('result' in it || 'error' in it) ? [] : [asId(isRecord(it) && it.id)],
    );
    for (const id of new Set(ids)) this.#refuse(id, ProtocolErrorCode.InvalidRequest, text);
  }

  #refuse(id: RequestId | undefined, code: number, message: string, error = 'bad_request'): void {
    this.#write(JSON.stringify({ jsonrpc: '2.0', id: id ?? null, error: { code, message, data: { error } } }));
  }

  #write(line: string): void {
    if (!this.#closed) process.stdout.write(`${line}\n`);
  }
}
