import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.js';
import { TillerError } from '../core/errors.ts';

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

/** Carries whole messages to a browser and back. */
export interface Transport {
  send(message: string): void;
  onMessage?(message: string): void;
  onClose?(): void;
}

/** The browser refused a command. */
export class ProtocolError extends TillerError {
  constructor(method: string, message: string) {
    super('browser_refused', `The browser refused ${method}: ${message}`);
  }
}

interface Message {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: never;
  result?: never;
  error?: { message: string };
}

/** The DevTools protocol, for the browser itself or for one of its targets. */
export class CdpSession {
  readonly #listeners = new Map<string, Set<(params: never) => void>>();
  readonly #waiting = new Map<number, { method: string; resolve(result: never): void; reject(error: Error): void }>();
  #ended: TillerError | undefined;

  constructor(private readonly post: (method: string, params: unknown) => number) {}

  send<Method extends keyof Commands>(
    method: Method,
    ...[params]: Commands[Method]['paramsType']
  ): Promise<Commands[Method]['returnType']> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      this.#waiting.set(this.post(method, params), { method, resolve, reject });
    });
  }

  /** For a command whose failure changes nothing: its target may have gone, or be too old to know it. */
  tell<Method extends keyof Commands>(method: Method, ...params: Commands[Method]['paramsType']): void {
    this.send(method, ...params).catch(() => {});
  }

  on<Name extends keyof Events>(name: Name, listener: (...params: Events[Name]) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Set();
    const untyped = listener as unknown as (params: never) => void;
    this.#listeners.set(name, listeners.add(untyped));
    return () => listeners.delete(untyped);
  }

  receive({ id, method = '', params, result, error }: Message): void {
    if (id === undefined) {
      for (const listener of this.#listeners.get(method) ?? []) listener(params as never);
      return;
    }
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) waiting?.reject(new ProtocolError(waiting.method, error.message));
    else waiting?.resolve(result as never);
  }

  end(reason: TillerError): void {
    this.#ended ??= reason;
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }
}

export class CdpConnection {
  readonly browser: CdpSession;
  readonly closed: Promise<void>;
  readonly #sessions = new Map<string | undefined, CdpSession>();
  #sent = 0;

  constructor(private readonly transport: Transport) {
    this.browser = this.session(undefined);
    transport.onMessage = (text) => {
      const message: Message = JSON.parse(text);
      this.#sessions.get(message.sessionId)?.receive(message);
    };
    this.closed = new Promise((resolve) => {
      transport.onClose = () => {
        const lost = new TillerError('browser_lost', 'The browser crashed or was closed. Open another with web-open.');
        for (const session of this.#sessions.values()) session.end(lost);
        resolve();
      };
    });
  }

  /** The session of a target that has just been attached. */
  session(sessionId: string | undefined): CdpSession {
    const session = new CdpSession((method, params) => {
      this.transport.send(JSON.stringify({ id: ++this.#sent, sessionId, method, params }));
      return this.#sent;
    });
    session.on('Target.detachedFromTarget', ({ sessionId: child }) => {
      this.#sessions.get(child)?.end(new TillerError('target_closed', 'The tab or frame was closed.'));
      this.#sessions.delete(child);
    });
    this.#sessions.set(sessionId, session);
    return session;
  }
}
