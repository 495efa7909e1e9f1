import { Agent, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { Answered, NotSent, unsent } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { shorten } from '../../apps/model/text.ts';
import { Deadline } from '../../core/deadline.ts';
import { messageOf, TillerError } from '../../core/errors.ts';
import { isRecord, parseJson } from '../../core/json.ts';

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const CONNECT_MS = 5000;

/** The server's own error, by its W3C name. */
export class DriverError extends Answered {
  constructor(
    server: string,
    readonly reason: string,
    detail: string,
  ) {
    super('device_refused', `${server} answered "${reason}": ${shorten(detail.split('\n')[0] ?? '', 300)}`, { reason });
  }
}

export const isDriverError = (error: unknown, ...reasons: string[]) =>
  error instanceof DriverError && reasons.includes(error.reason);

/** HTTP and JSON over streams that the caller opens, which is how it goes through adb with no forwarded port. */
export class JsonClient {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 2 });

  constructor(
    /** What the server is called in a message. */
    private readonly name: string,
    connect: (deadline: Deadline) => Promise<Duplex>,
    private readonly base = new URL('http://localhost'),
  ) {
    const open = (_: unknown, done: (error: unknown, stream?: Duplex) => void) =>
      void connect(new Deadline(CONNECT_MS)).then((stream) => done(null, stream), done);
    Object.assign(this.#agent, { createConnection: open });
  }

  /** The whole body of the reply. A failure is `NotSent` only when the request can't have left. */
  async fetch(method: string, path: string, body: object | undefined, deadline: Deadline): Promise<unknown> {
    const { host, pathname } = this.base;
    const payload = body && JSON.stringify(body);
    const outgoing = request({
      agent: this.#agent,
      method,
      path: pathname.replace(/\/$/, '') + path,
      headers: { host, ...(payload && { 'content-type': 'application/json; charset=utf-8' }) },
    });
    const reply = new Promise<{ status: number; text: string }>((resolve, reject) => {
      outgoing.on('error', reject).on('response', (incoming) => {
        const chunks: Buffer[] = [];
        let bytes = 0;
        incoming.on('error', reject).on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          bytes += chunk.length;
          if (bytes > MAX_BODY_BYTES) outgoing.destroy(new Error(`its reply is over ${MAX_BODY_BYTES} bytes`));
        });
        incoming.on('end', () => resolve({ status: incoming.statusCode ?? 0, text: Buffer.concat(chunks).toString() }));
      });
    });
    outgoing.end(payload);
    try {
      const { status, text } = await deadline.race(reply);
      const answer = parseJson(text);
      if (answer !== undefined) return answer;
      throw new TillerError('device_protocol_error', `${this.name} answered HTTP ${status}, and no JSON.`);
    } catch (error) {
      const hasLeft = outgoing.socket !== null;
      outgoing.destroy();
      if (error instanceof TillerError) return hasLeft ? Promise.reject(error) : unsent(error);
      // A kept connection may have died while it was idle.
      if (method === 'GET' && outgoing.reusedSocket) return this.fetch(method, path, body, deadline);
      const Failure = hasLeft ? TillerError : NotSent;
      throw new Failure('device_connection_lost', `The connection to ${this.name} broke (${messageOf(error)}).`);
    }
  }

  /** A WebDriver command: its `value`, and the session that the server names. */
  async command(method: string, path: string, body: object | undefined, deadline: Deadline) {
    const reply = await this.fetch(method, path, body, deadline);
    if (!isRecord(reply) || !('value' in reply))
      throw new TillerError('device_protocol_error', `What answers is not ${this.name}.`);
    const { value } = reply;
    if (isRecord(value) && typeof value.error === 'string') {
      const detail = String(value.message ?? '');
      // A server that gave up waiting doesn't know either what came of it.
      if (method !== 'GET' && (value.error.endsWith('timeout') || /^Timed out/i.test(detail)))
        throw new TillerError('device_timeout', `${this.name} gave up waiting for the device.`);
      throw new DriverError(this.name, value.error, detail);
    }
    const sessionId = (isRecord(value) && value.sessionId) || reply.sessionId;
    return { value, sessionId: typeof sessionId === 'string' ? sessionId : undefined };
  }

  close(): void {
    this.#agent.destroy();
  }
}

export function elementId(value: unknown): string {
  const id = isRecord(value) && (value['element-6066-11e4-a52e-4f735466cecf'] ?? value.ELEMENT);
  if (typeof id === 'string') return encodeURIComponent(id);
  throw notFocused();
}

export const notFocused = () =>
  new TillerError('target_not_focusable', "The field doesn't have the focus, so nothing was typed.");

/** One finger, as W3C actions. */
export function fingerActions(from: Point, to: Point, durationMs: number) {
  const rests = from.x === to.x && from.y === to.y;
  const actions = [
    { type: 'pointerMove', duration: 0, ...from },
    { type: 'pointerDown', button: 0 },
    rests ? { type: 'pause', duration: durationMs } : { type: 'pointerMove', duration: durationMs, ...to },
    { type: 'pointerUp', button: 0 },
  ];
  return { actions: [{ type: 'pointer', id: 'finger', parameters: { pointerType: 'touch' }, actions }] };
}
