import { WebSocket } from 'ws';
import { z } from 'zod';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { isRecord, parseJson } from '../../core/json.ts';

export const METHOD_NOT_FOUND = -32601;
export const SERVICE_DISAPPEARED = 112;

/** How long a VM gets to take the last calls, before the connection is cut. */
const GOODBYE_MS = 500;

const eventSchema = z.looseObject({
  kind: z.string(),
  timestamp: z.number().optional(),
  isolate: z.object({ id: z.string() }).optional(),
});

export type VmEvent = z.infer<typeof eventSchema>;

const messageSchema = z.union([
  z.object({ method: z.literal('streamNotify'), params: z.object({ streamId: z.string(), event: eventSchema }) }),
  z.object({
    id: z.coerce.number(),
    result: z.unknown().optional(),
    error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).optional(),
  }),
]);

type Params = Record<string, string | number | boolean | string[]>;

interface Call {
  method: string;
  params: Params;
  resolve(result: unknown): void;
  reject(error: TillerError): void;
}

/** JSON-RPC with a Dart VM. */
export class VmService {
  readonly #calls = new Map<number, Call>();
  readonly #listeners = new Map<string, (event: VmEvent) => void>();
  #lastId = 0;

  constructor(private readonly socket: WebSocket) {
    socket.on('message', (data) => this.#receive(parseJson(data.toString())));
    socket.on('close', () => this.#abandon(() => true, disconnected()));
  }

  get isClosed(): boolean {
    return this.socket.readyState !== WebSocket.OPEN;
  }

  close(): void {
    this.#abandon(() => true, disconnected());
    this.socket.close();
    setTimeout(() => this.socket.terminate(), GOODBYE_MS).unref();
  }

  async call<T>(method: string, params: Params, schema: z.ZodType<T>, deadline: Deadline): Promise<T> {
    deadline.throwIfCancelled();
    if (this.isClosed) throw disconnected();
    deadline.step(`waiting for the app to answer ${method}, which it can't in the background or at a breakpoint`);
    const id = ++this.#lastId;
    const answer = new Promise((resolve, reject) => this.#calls.set(id, { method, params, resolve, reject }));
    this.socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }));
    const result = schema.safeParse(await deadline.race(answer).finally(() => this.#calls.delete(id)));
    if (result.success) return result.data;
    const message = `The app's answer to ${method} has a shape that Tiller doesn't know. Check that the URL is a Flutter app's, or update Tiller.`;
    throw new TillerError('vm_service_error', message);
  }

  /** Waits for the events so far, which arrive before the answer to any later call. */
  catchUp(deadline: Deadline): Promise<unknown> {
    return this.call('getVersion', {}, z.unknown(), deadline);
  }

  /** A call whose answer nobody waits for. */
  tell(method: string, params: Params): void {
    if (!this.isClosed) this.socket.send(JSON.stringify({ jsonrpc: '2.0', id: ++this.#lastId, method, params }));
  }

  async listen(streamId: string, listener: (event: VmEvent) => void, deadline: Deadline): Promise<void> {
    this.#listeners.set(streamId, listener);
    await this.call('streamListen', { streamId }, z.unknown(), deadline);
  }

  #receive(data: unknown): void {
    const message = messageSchema.safeParse(data).data;
    if (!message) return;
    if ('params' in message) {
      const { streamId, event } = message.params;
      // An extension whose isolate ends never answers.
      if (event.kind === 'IsolateExit')
        this.#abandon(({ method, params }) => /^ext\./.test(method) && params.isolateId === event.isolate?.id, gone());
      this.#listeners.get(streamId)?.(event);
      return;
    }
    const { id, result, error } = message;
    const call = this.#calls.get(id);
    if (!call) return;
    if (error) {
      const details = isRecord(error.data) ? error.data.details : undefined;
      const reason = shorten([error.message, details].filter((part) => part).join(': '), 1000);
      const text = `The app answered ${call.method} with an error (${reason}). Its logs may say more.`;
      call.reject(new TillerError('vm_service_error', text, { rpcCode: error.code, reason }));
    } else if (isRecord(result) && result.type === 'Sentinel') call.reject(gone());
    else call.resolve(result);
  }

  #abandon(isLost: (call: Call) => boolean, error: TillerError): void {
    for (const call of this.#calls.values()) if (isLost(call)) call.reject(error);
  }
}

export const isGone = (error: unknown) => hasCode(error, 'isolate_gone');

export const rpcCodeOf = (error: unknown) => (error instanceof TillerError ? error.details.rpcCode : undefined);

export function disconnected(): TillerError {
  const message = "The connection to the app's Dart VM has closed. Start the app if it has ended, and connect again.";
  return new TillerError('vm_service_closed', message);
}

function gone(): TillerError {
  return new TillerError('isolate_gone', 'The app restarted during the call. Try again.');
}
