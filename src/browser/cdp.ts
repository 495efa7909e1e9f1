import { EventEmitter, once } from 'node:events';
import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.js';
import { TillerError } from '../core/errors.ts';

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

export type CdpMethod = keyof Commands;
export type CdpParams<Method extends CdpMethod> = Commands[Method]['paramsType'];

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
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

/** The DevTools protocol, for the browser itself or for one of its targets. */
export class CdpSession {
  readonly #events = new EventEmitter();
  readonly #waiting = new Map<number, { method: string; resolve(result: never): void; reject(error: Error): void }>();
  #ended: TillerError | undefined;
  /** Resolves when its target has gone. */
  readonly ended = once(this.#events, 'ended');

  constructor(private readonly post: (method: string, params: unknown) => number) {}

  send<Method extends CdpMethod>(method: Method, ...[params]: CdpParams<Method>) {
    return new Promise<Commands[Method]['returnType']>((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      this.#waiting.set(this.post(method, params), { method, resolve, reject });
    });
  }

  /** For a command whose failure changes nothing: its target may have gone, or be too old to know it. */
  tell<Method extends CdpMethod>(method: Method, ...params: CdpParams<Method>): void {
    this.send(method, ...params).catch(() => {});
  }

  on<Name extends keyof Events>(name: Name, listener: (...params: Events[Name]) => void): () => void {
    const untyped = listener as (...params: unknown[]) => void;
    this.#events.on(name, untyped);
    return () => this.#events.off(name, untyped);
  }

  receive({ id = 0, method, params, result, error }: Message): void {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (method) this.#events.emit(method, params);
    else if (error) waiting?.reject(new ProtocolError(waiting.method, error.message));
    else waiting?.resolve(result as never);
  }

  end(reason: TillerError): void {
    this.#ended ??= reason;
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
    this.#events.emit('ended');
  }
}

export class CdpConnection {
  readonly #sessions = new Map<string | undefined, CdpSession>();
  readonly browser = this.session(undefined);
  readonly closed: Promise<void>;
  #sent = 0;

  /** Whoever makes it carries whole messages: from `post` to the browser, and from there to `receive`. */
  constructor(
    private readonly post: (message: string) => void,
    ended: Promise<unknown>,
  ) {
    this.closed = ended.then(() => {
      const lost = new TillerError('browser_lost', 'The browser crashed or was closed. Open another with web-open.');
      for (const session of this.#sessions.values()) session.end(lost);
    });
  }

  receive(text: string): void {
    const message: Message = JSON.parse(text);
    this.#sessions.get(message.sessionId)?.receive(message);
  }

  /** Attaches to the page that the browser was started on, and leaves the discovery of targets on. */
  async attachToFirstPage(): Promise<{ targetId: string; sessionId: string }> {
    const { browser } = this;
    const found = new Promise<string>((resolve) =>
      browser.on('Target.targetCreated', ({ targetInfo: { type, targetId } }) => type === 'page' && resolve(targetId)),
    );
    await browser.send('Target.setDiscoverTargets', { discover: true });
    const targetId = await Promise.race([found, this.closed.then(() => '')]);
    return { targetId, ...(await browser.send('Target.attachToTarget', { targetId, flatten: true })) };
  }

  /** The session of a target that has just been attached. */
  session(sessionId: string | undefined): CdpSession {
    const session = new CdpSession((method, params) => {
      this.post(JSON.stringify({ id: ++this.#sent, sessionId, method, params }));
      return this.#sent;
    });
    const children = new Set<string>();
    const drop = (child: string) => {
      this.#sessions.get(child)?.end(new TillerError('target_closed', 'The tab or frame was closed.'));
      this.#sessions.delete(child);
      children.delete(child);
    };
    session.on('Target.attachedToTarget', ({ sessionId: child }) => children.add(child));
    session.on('Target.detachedFromTarget', ({ sessionId: child }) => drop(child));
    // A tab's frames and workers go with it, and the browser says nothing of them.
    void session.ended.then(() => children.forEach(drop));
    this.#sessions.set(sessionId, session);
    return session;
  }
}
