import { existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { MAX_WAIT_MS } from '../core/deadline.ts';
import { diskFull, errnoOf, isDiskFull, messageOf, TillerError } from '../core/errors.ts';
import { listFolder, PRIVATE_FOLDER, readText, removeFile, replaceFile } from '../core/files.ts';
import { VERSION } from '../core/version.ts';
import { ringDoorbell, watchFolder } from '../core/watch.ts';
import { isAlive } from '../process/identity.ts';
import { findRuntime, type RuntimeIdentity, startRuntime } from './launch.ts';
import {
  CANCEL,
  MAX_REQUEST_BYTES,
  MailboxPaths,
  NOT_RUN,
  PROTOCOL,
  protocolMismatch,
  REQUEST_LIFETIME_MS,
  type Request,
  requestFile,
  requestTooLarge,
} from './protocol.ts';

const CHECK_EVERY_MS = 100;
const REPLY_TIMEOUT_MS = MAX_WAIT_MS + 8000;
const MAX_SENDS = 3;
const MAY_HAVE_RUN = { may_have_run: true };

interface Waiting {
  runtime: RuntimeIdentity;
  sentAt: number;
  /** Undefined says that the request never ran. */
  resolve(reply: string | undefined): void;
  reject(error: unknown): void;
}

/** The calling end of the mailbox. It starts the runtime when there is none. */
export class MailboxClient {
  readonly #paths: MailboxPaths;
  readonly #sender = `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
  readonly #inbox: string;
  readonly #waiting = new Map<number, Waiting>();
  #sent = 0;
  #runtime: RuntimeIdentity | undefined;
  #connecting: Promise<RuntimeIdentity> | undefined;
  #stopWatching: (() => void) | undefined;
  #checker: NodeJS.Timeout | undefined;

  constructor(
    readonly config: ConfigFolder,
    private readonly runtimeScript: string,
  ) {
    this.#paths = new MailboxPaths(config);
    this.#inbox = join(this.#paths.replies, this.#sender);
  }

  /** Resolves with the reply's JSON text. Rejects when the mailbox or the runtime itself fails. */
  async call(request: Request, signal?: AbortSignal): Promise<string> {
    for (let sends = 0; sends < MAX_SENDS; sends++) {
      const reply = await this.#exchange(await this.connect(), request, signal);
      if (reply !== undefined) return reply;
    }
    throw new TillerError('runtime_lost', 'The runtime keeps stopping before it takes the request. See `tiller log`.');
  }

  /** Calls made while the runtime starts share one promise, which keeps them in order. */
  connect(): Promise<RuntimeIdentity> {
    this.#connecting ??= this.#findOrStart().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  close(): void {
    for (const number of this.#waiting.keys()) this.#cancel(number);
    this.#stopWatching?.();
    this.#stopWatching = undefined;
    try {
      for (const file of listFolder(this.#inbox)) removeFile(join(this.#inbox, file));
      rmdirSync(this.#inbox);
    } catch {
      // The runtime clears away the folders of clients that have gone.
    }
  }

  async #findOrStart(): Promise<RuntimeIdentity> {
    if (this.#runtime && isAlive(this.#runtime) && existsSync(this.#inbox)) return this.#runtime;
    this.#runtime = undefined;
    let runtime: RuntimeIdentity;
    try {
      this.#openInbox();
      runtime = findRuntime(this.config) ?? (await startRuntime(this.config, this.runtimeScript));
    } catch (error) {
      throw this.#unwritable(error);
    }
    if (runtime.protocol !== PROTOCOL) {
      const { pid, protocol, version } = runtime;
      const theirs = { pid, protocol, version };
      throw protocolMismatch({ protocol: PROTOCOL, version: VERSION }, theirs);
    }
    this.#runtime = runtime;
    return runtime;
  }

  #openInbox(): void {
    for (const folder of [this.#paths.requests, this.#paths.drafts, this.#inbox]) {
      mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    }
    this.#stopWatching?.();
    this.#stopWatching = watchFolder(this.#inbox, (files) => this.#collect(files));
  }

  #exchange(runtime: RuntimeIdentity, request: Request, signal?: AbortSignal): Promise<string | undefined> {
    if (signal?.aborted) throw cancelled();
    const number = this.#post(runtime, request);
    const onAbort = () => this.#cancel(number);
    signal?.addEventListener('abort', onAbort);
    return new Promise<string | undefined>((resolve, reject) => {
      this.#waiting.set(number, { runtime, sentAt: Date.now(), resolve, reject });
      this.#checker ??= setInterval(() => this.#check(), CHECK_EVERY_MS);
    }).finally(() => signal?.removeEventListener('abort', onAbort));
  }

  #post(runtime: RuntimeIdentity, request: Request): number {
    const envelope = { protocol: PROTOCOL, runtime: runtime.id, expires_at: Date.now() + REQUEST_LIFETIME_MS };
    const body = JSON.stringify({ ...envelope, ...request });
    const bytes = Buffer.byteLength(body);
    if (bytes > MAX_REQUEST_BYTES) throw requestTooLarge(bytes);
    const number = ++this.#sent;
    try {
      replaceFile(this.#requestPath(number), body, this.#paths.draft('request'));
    } catch (error) {
      throw this.#unwritable(error);
    }
    ringDoorbell(this.#paths.requests);
    return number;
  }

  #collect(files: readonly string[]): void {
    for (const file of files) {
      const number = Number.parseInt(file, 10);
      const path = join(this.#inbox, file);
      const reply = number > 0 && existsSync(path) ? readText(path) : undefined;
      if (reply === undefined) continue;
      const waiting = this.#take(number);
      removeFile(path);
      if (reply === '')
        waiting?.reject(diskFull('for the reply, though the request itself may have run', MAY_HAVE_RUN));
      else waiting?.resolve(reply.startsWith(`{"ok":false,"error":"${NOT_RUN}"`) ? undefined : reply);
    }
  }

  /** The safety net under the watch, and the lookout for a runtime that died or hangs. */
  #check(): void {
    const runtimes = new Set([...this.#waiting.values()].map(({ runtime }) => runtime));
    const dead = [...runtimes].filter((runtime) => !isAlive(runtime));
    this.#collect(listFolder(this.#inbox));
    for (const [number, { runtime, sentAt }] of this.#waiting) {
      const age = Date.now() - sentAt;
      const withdraw = () => removeFile(this.#requestPath(number));
      if (dead.includes(runtime)) {
        if (withdraw()) this.#take(number)?.resolve(undefined);
        else this.#take(number)?.reject(runtimeLost());
      } else if (age > REQUEST_LIFETIME_MS && withdraw()) {
        this.#take(number)?.reject(unresponsive(runtime, 'did not take the request, so it never ran'));
      } else if (age > REQUEST_LIFETIME_MS + REPLY_TIMEOUT_MS) {
        this.#take(number)?.reject(unresponsive(runtime, 'took the request and never replied', MAY_HAVE_RUN));
      }
    }
  }

  #cancel(number: number): void {
    const waiting = this.#take(number);
    if (!waiting) return;
    waiting.reject(cancelled());
    try {
      if (!removeFile(this.#requestPath(number))) this.#post(waiting.runtime, { command: CANCEL, args: { number } });
    } catch {
      // The wait then ends at its own deadline.
    }
  }

  #take(number: number): Waiting | undefined {
    const waiting = this.#waiting.get(number);
    this.#waiting.delete(number);
    if (this.#waiting.size === 0) {
      clearInterval(this.#checker);
      this.#checker = undefined;
    }
    return waiting;
  }

  #requestPath(number: number): string {
    return join(this.#paths.requests, requestFile({ sender: this.#sender, number }));
  }

  #unwritable(error: unknown): unknown {
    const errno = errnoOf(error);
    if (errno === undefined) return error;
    if (isDiskFull(errno)) return diskFull(`that holds ${this.config.path}`);
    return new TillerError(
      'mailbox_unwritable',
      `Can't write to Tiller's config folder ${this.config.path} (${messageOf(error)}). In an agent's sandbox, use ` +
        'the MCP tools (os_run and the others) instead. Otherwise fix the folder, or choose another with --config.',
    );
  }
}

function cancelled(): TillerError {
  return new TillerError('cancelled', 'The request was cancelled.');
}

function runtimeLost(): TillerError {
  return new TillerError(
    'runtime_lost',
    'The runtime died during this request, which may or may not have run. Its shells are gone and their output is ' +
      'kept. The next call starts a new runtime.',
    MAY_HAVE_RUN,
  );
}

function unresponsive({ pid }: RuntimeIdentity, what: string, details = {}): TillerError {
  const message = `The runtime (pid ${pid}) ${what}. If it stays silent, run \`tiller runtime stop --force\`.`;
  return new TillerError('runtime_unresponsive', message, details);
}
