import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline, MAX_WAIT_MS, now } from '../core/deadline.ts';
import { diskFull, errnoOf, isDiskFull, messageOf, TillerError } from '../core/errors.ts';
import { ifPresent, listFolder, makePrivateFolder, quietly, removeFile } from '../core/files.ts';
import type { JsonObject } from '../core/json.ts';
import { VERSION } from '../core/version.ts';
import { ringDoorbell } from '../core/watch.ts';
import { sendSignal } from '../process/identity.ts';
import { Lock, reachablePid } from '../process/lock.ts';
import { nestedPid } from '../process/namespace.ts';
import { withoutLaterFields, withUpgradeAdvice } from './earlier-runtime.ts';
import { Inbox } from './inbox.ts';
import { findRuntime, isRunning, type RuntimeIdentity, startRuntime, unconfirmedRuntime } from './launch.ts';
import {
  CANCEL,
  MAX_REQUEST_BYTES,
  mailboxPaths,
  NOT_RUN,
  PROGRESS_SUFFIX,
  PROTOCOL,
  protocolMismatch,
  REQUEST_LIFETIME_MS,
  requestFile,
  requestTooLarge,
  STOP,
  unreachable,
} from './protocol.ts';
import type { Request } from './request.ts';
import { DiskReserve } from './reserve.ts';

const CHECK_EVERY_MS = 100;
const REPLY_TIMEOUT_MS = MAX_WAIT_MS + 8000;
const CONFIRM_MS = 3000;
const STOP_MS = { asking: 5000, waiting: 10_000, poll: 10 };
const MAX_SENDS = 3;
const MAY_HAVE_RUN = { may_have_run: true };

export const DESCRIBE = { command: 'runtime.describe' };

type OnProgress = (line: string) => void;

interface Waiting {
  runtime: RuntimeIdentity;
  /** The request's file. */
  path: string;
  /** When it was sent, or last reported on, by a clock that stands still while the machine sleeps. */
  heardAt: number;
  onProgress: OnProgress | undefined;
  /** Undefined says that the request never ran. */
  resolve(reply: string | undefined): void;
  reject(error: unknown): void;
}

/** The calling end of the mailbox. It starts the runtime when there is none. */
export class MailboxClient {
  readonly #paths;
  readonly #reserve: DiskReserve;
  readonly #waiting = new Map<number, Waiting>();
  #sent = 0;
  #runtime: RuntimeIdentity | undefined;
  #connecting: Promise<RuntimeIdentity> | undefined;
  #inbox: Inbox | undefined;
  #checker: NodeJS.Timeout | undefined;

  constructor(
    readonly config: ConfigFolder,
    private readonly runtimeScript: string,
  ) {
    this.#paths = mailboxPaths(config);
    this.#reserve = new DiskReserve(this.#paths);
  }

  /** Resolves with the reply's JSON text. Rejects when the mailbox or the runtime itself fails. */
  async call(request: Request, signal?: AbortSignal, onProgress?: OnProgress): Promise<string> {
    for (let sends = 0; sends < MAX_SENDS; sends++) {
      const runtime = await this.connect();
      // Only a request that may start a process has an environment.
      if (request.env && runtime.fifo !== undefined && nestedPid(runtime) !== undefined) {
        await this.#retireSandboxed(runtime);
        continue;
      }
      let reply = await this.#send(runtime, request, signal, onProgress);
      const plainer = withoutLaterFields(request, reply);
      if (plainer) reply = await this.#send(runtime, plainer, signal);
      if (reply !== undefined) return runtime.isEarlier ? withUpgradeAdvice(reply) : reply;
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
    this.#inbox?.close();
    this.#inbox = undefined;
  }

  /** Stops a runtime by a signal, which works on a hung one and on one of any release, or else by a request. */
  async stop(runtime: RuntimeIdentity, force: boolean): Promise<void> {
    const pid = reachablePid(runtime);
    if (pid !== undefined) sendSignal(pid, force ? 'SIGKILL' : 'SIGTERM');
    // A runtime that has lost its lock stops by itself.
    else if (force && runtime.unconfirmed) Lock.remove(this.#paths.runtimeLock);
    else await this.#askToStop(runtime);

    const deadline = new Deadline(STOP_MS.waiting);
    while (isRunning(this.config, runtime) && !deadline.expired) await deadline.sleep(STOP_MS.poll);
    if (!isRunning(this.config, runtime)) return;
    throw new TillerError('runtime_unresponsive', 'The runtime did not stop. `tiller runtime stop --force` kills it.');
  }

  async #askToStop(runtime: RuntimeIdentity): Promise<void> {
    const reply = await unlessSilent(STOP_MS.asking, (signal) => this.#send(runtime, { command: STOP }, signal));
    if (reply === undefined || reply?.startsWith('{"ok":true')) return;
    const ifGone = runtime.unconfirmed ? ' If it is gone, as after a container restarted, add --force here.' : '';
    const why = 'It is outside this sandbox, and did not take the request.';
    throw unreachable(`${why} Run \`tiller runtime stop\` there.${ifGone}`);
  }

  /** Sends a request once, to this runtime and no other. Undefined says that it never ran. */
  async #send(
    runtime: RuntimeIdentity,
    request: Request,
    signal?: AbortSignal,
    onProgress?: OnProgress,
  ): Promise<string | undefined> {
    if (signal?.aborted) throw cancelled();
    const { number, path } = this.#post(runtime, request);
    const onAbort = () => this.#cancel(number);
    signal?.addEventListener('abort', onAbort);
    return new Promise<string | undefined>((resolve, reject) => {
      this.#waiting.set(number, { runtime, path, heardAt: now(), onProgress, resolve, reject });
      this.#checker ??= setInterval(() => this.#check(), CHECK_EVERY_MS);
      this.#checker.ref();
    }).finally(() => signal?.removeEventListener('abort', onAbort));
  }

  async #findOrStart(): Promise<RuntimeIdentity> {
    if (this.#runtime && isRunning(this.config, this.#runtime) && this.#inbox?.exists) return this.#runtime;
    this.#runtime = undefined;
    let runtime: RuntimeIdentity;
    try {
      runtime = findRuntime(this.config) ?? (await this.#confirmOrStart());
      this.#inboxFor(runtime);
    } catch (error) {
      throw this.#unwritable(error);
    }
    const { pid, protocol, version } = runtime;
    const theirs = { pid, protocol, version };
    if (protocol !== PROTOCOL) throw protocolMismatch({ protocol: PROTOCOL, version: VERSION }, theirs);
    this.#runtime = runtime;
    return runtime;
  }

  async #confirmOrStart(): Promise<RuntimeIdentity> {
    const runtime = unconfirmedRuntime(this.config);
    if (runtime && (await this.#describe(runtime))) return runtime;
    makePrivateFolder(this.#paths.requests);
    return startRuntime(this.config, this.runtimeScript);
  }

  /** Undefined when it doesn't answer. */
  async #describe(runtime: RuntimeIdentity): Promise<JsonObject | undefined> {
    const reply = await unlessSilent(CONFIRM_MS, (signal) => this.#send(runtime, DESCRIBE, signal));
    return reply ? JSON.parse(reply) : undefined;
  }

  /** What a runtime inside a sandbox starts would be confined, and would die with the sandbox. So it makes way if it can. */
  async #retireSandboxed(runtime: RuntimeIdentity): Promise<void> {
    const holdings = await this.#describe(runtime);
    if (!holdings && !isRunning(this.config, runtime)) return;
    if (holdings && !['sessions', 'windows', 'browsers', 'devices', 'operations'].some((kind) => holdings[kind]))
      return this.stop(runtime, false);
    throw new TillerError(
      'runtime_sandboxed',
      'The runtime was started inside a sandbox or a container and is in use there, so nothing was started: it would ' +
        'run in there too. Try again when that has ended, or run `tiller runtime stop`, which ends its sessions.',
    );
  }

  #inboxFor({ fifo, remoteHost }: RuntimeIdentity): Inbox {
    if (remoteHost !== undefined)
      throw unreachable(`It runs on ${remoteHost}, which shares this config folder. Choose another with --config.`);
    const sharesPids = fifo === undefined;
    if (this.#inbox?.sharesPids === sharesPids && this.#inbox.exists) return this.#inbox;
    this.#inbox?.close();
    for (const folder of [this.#paths.requests, this.#paths.drafts]) makePrivateFolder(folder);
    this.#inbox = new Inbox(this.#paths, sharesPids, (files) => this.#collect(files));
    return this.#inbox;
  }

  #post(runtime: RuntimeIdentity, request: Request): { number: number; path: string } {
    const envelope = { protocol: PROTOCOL, runtime: runtime.id, expires_at: Date.now() + REQUEST_LIFETIME_MS };
    const body = JSON.stringify({ ...envelope, ...request });
    const bytes = Buffer.byteLength(body);
    if (bytes > MAX_REQUEST_BYTES) throw requestTooLarge(bytes);
    const number = ++this.#sent;
    try {
      const { sender } = (runtime === this.#runtime && this.#inbox) || this.#inboxFor(runtime);
      const path = join(this.#paths.requests, requestFile(sender, number));
      this.#reserve.write(path, body, sender);
      ringDoorbell(this.#paths.requests);
      return { number, path };
    } catch (error) {
      throw this.#unwritable(error);
    }
  }

  #collect(files?: readonly string[]): void {
    if (!this.#inbox) return;
    for (const file of files ?? listFolder(this.#inbox.path)) {
      const number = /^\d+\.\w+$/.test(file) ? Number.parseInt(file, 10) : 0;
      const path = join(this.#inbox.path, file);
      const reply = number > 0 && existsSync(path) ? ifPresent(() => readFileSync(path, 'utf8').trimEnd()) : undefined;
      if (reply === undefined) continue;
      removeFile(path);
      if (file.endsWith(PROGRESS_SUFFIX)) {
        this.#noteProgress(number, reply);
        continue;
      }
      const waiting = this.#take(number);
      if (reply === '')
        waiting?.reject(diskFull('for the reply, though the request itself may have run', MAY_HAVE_RUN));
      else waiting?.resolve(reply.startsWith(`{"ok":false,"error":"${NOT_RUN}"`) ? undefined : reply);
    }
  }

  #noteProgress(number: number, line: string): void {
    const waiting = this.#waiting.get(number);
    if (!waiting) return;
    waiting.heardAt = now();
    waiting.onProgress?.(line);
  }

  /** Finds the replies that the watch missed, and gives up on a runtime that has died or hangs. */
  #check(): void {
    if (this.#waiting.size === 0) {
      clearInterval(this.#checker);
      this.#checker = undefined;
      return;
    }
    const runtimes = new Set([...this.#waiting.values()].map(({ runtime }) => runtime));
    const dead = [...runtimes].filter((runtime) => !isRunning(this.config, runtime));
    this.#collect();
    for (const [number, { runtime, path, heardAt }] of this.#waiting) {
      const age = now() - heardAt;
      const withdraw = () => removeFile(path);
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
    // If this fails, the runtime's wait ends at its own deadline.
    quietly(() => {
      if (!removeFile(waiting.path) && isRunning(this.config, waiting.runtime))
        this.#post(waiting.runtime, { command: CANCEL, args: { number } });
    });
  }

  #take(number: number): Waiting | undefined {
    const waiting = this.#waiting.get(number);
    this.#waiting.delete(number);
    // It runs on until its next turn, since the next call often comes sooner.
    if (this.#waiting.size === 0) this.#checker?.unref();
    return waiting;
  }

  #unwritable(error: unknown): unknown {
    const errno = errnoOf(error);
    if (errno === undefined) return error;
    if (isDiskFull(errno)) return diskFull(`that holds ${this.config.path}`);
    const running = quietly(() => findRuntime(this.config)) ? "The runtime is running, and can't be reached. " : '';
    return new TillerError(
      'mailbox_unwritable',
      `${running}Can't write to Tiller's config folder ${this.config.path} (${messageOf(error)}). In an agent's sandbox, use ` +
        'the MCP tools (os_run and the others) instead. Otherwise fix the folder, or choose another with --config.',
    );
  }
}

/** Null when there is no answer in time, and the request is then withdrawn. */
export function unlessSilent<Answer>(
  ms: number,
  ask: (signal: AbortSignal) => Promise<Answer>,
): Promise<Answer | null> {
  const signal = AbortSignal.timeout(ms);
  return ask(signal).catch((error) => (signal.aborted ? null : Promise.reject(error)));
}

const cancelled = () => new TillerError('cancelled', 'The request was cancelled.');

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
