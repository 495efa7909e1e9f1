import { existsSync, lstatSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { errnoOf, isDiskFull, TillerError, toFailure } from '../core/errors.ts';
import {
  listFolder,
  makeIgnoredFolder,
  makePrivateFolder,
  PRIVATE_FILE,
  PROCESS_TAG,
  quietly,
  removeFile,
  replaceFile,
} from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import { VERSION } from '../core/version.ts';
import { ringDoorbell, watchFolder } from '../core/watch.ts';
import { ownIdentity } from '../process/identity.ts';
import { Lock } from '../process/lock.ts';
import { hasGone, processOf, UNREAD_REPLY_MS } from './inbox.ts';
import { runtimeId } from './launch.ts';
import {
  CANCEL,
  type MailboxPaths,
  mailboxPaths,
  NOT_RUN,
  PROGRESS_SUFFIX,
  PROTOCOL,
  parseRequestFile,
  requestFile,
  STOP,
} from './protocol.ts';
import { type Request, readRequest } from './request.ts';
import { DiskReserve } from './reserve.ts';

/** Resolves with the reply, and never rejects. A request that was written by hand has no `senderPid`, and gets no reports. */
export type RequestHandler = (
  request: Request,
  signal: AbortSignal,
  senderPid: number | undefined,
  report: (line: string) => void,
) => Promise<object>;

/** The runtime's end of the mailbox: it takes each request once, in its sender's order, and writes the reply. */
export class MailboxServer {
  readonly #id = runtimeId(ownIdentity());
  readonly #running = new Map<string, { cancel: AbortController; replied: Promise<void> }>();
  readonly #reserve: DiskReserve;
  #handler: RequestHandler | undefined;
  #stopWatching: (() => void) | undefined;

  private constructor(
    private readonly paths: MailboxPaths,
    private readonly lock: Lock,
    private readonly logger: Logger,
    /** Requests that were lying here before this runtime existed. */
    private readonly leftovers: Set<string>,
  ) {
    this.#reserve = new DiskReserve(paths);
    this.#reserve.refill();
  }

  /** Undefined when another runtime has this config folder. */
  static claim(config: ConfigFolder, logger: Logger): MailboxServer | undefined {
    const paths = mailboxPaths(config);
    makeIgnoredFolder(config.mailbox);
    for (const folder of [paths.requests, paths.replies, paths.drafts]) makePrivateFolder(folder);
    const leftovers = new Set(listFolder(paths.requests));
    const lock = Lock.acquire(paths.runtimeLock, { protocol: PROTOCOL, version: VERSION });
    return lock && new MailboxServer(paths, lock, logger, leftovers);
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  /** False once the config folder was deleted or taken over, when no client can reach this runtime any more. */
  get reachable(): boolean {
    return this.lock.held;
  }

  serve(handler: RequestHandler): void {
    this.#handler = handler;
    this.#stopWatching = watchFolder(this.paths.requests, (files) => this.#scan(files));
    this.#scan();
  }

  /** Called about once a second. Finds what the watch missed, and clears up after clients that have gone. */
  sweep(): void {
    this.lock.renew();
    this.#reserve.refill();
    this.#scan();
    for (const [file, { cancel }] of this.#running) {
      const sender = parseRequestFile(file)?.sender;
      if (sender && hasGone(this.paths, sender)) cancel.abort();
    }
    for (const folder of [this.paths.replies, this.paths.drafts]) {
      for (const name of listFolder(folder)) {
        if (!this.#isAbandoned(folder, name)) continue;
        quietly(() => this.#reserve.removeFolder(join(folder, name), true));
        rmSync(join(folder, name), { recursive: true, force: true });
      }
    }
  }

  /** Takes no more requests. Those left lying are sent again by their clients, to the next runtime. */
  stopTaking(): void {
    this.#handler = undefined;
    this.#stopWatching?.();
  }

  async close(reason: TillerError): Promise<void> {
    this.stopTaking();
    const running = [...this.#running.values()];
    for (const { cancel } of running) cancel.abort(reason);
    await Promise.all(running.map(({ replied }) => replied));
    this.lock.release();
  }

  #scan(files = listFolder(this.paths.requests)): void {
    for (const file of files.sort()) {
      if (file.endsWith('.json') && !file.startsWith('.')) this.#takeInOrder(file);
    }
  }

  /** A listing has no order, and can even miss a file that was renamed in before one that it shows. */
  #takeInOrder(file: string): void {
    const name = parseRequestFile(file);
    // Taking a request removes its file, which the watch reports too.
    if (name && this.#running.has(file)) return;
    const files = [file];
    for (let number = (name?.number ?? 0) - 1; name && number > 0; number--) {
      const earlier = requestFile(name.sender, number);
      if (!existsSync(join(this.paths.requests, earlier))) break;
      files.push(earlier);
    }
    for (const next of files.reverse()) {
      try {
        this.#take(next);
      } catch (error) {
        this.logger.error(`taking the request ${next}`, error);
      }
    }
  }

  #take(file: string): void {
    const handler = this.#handler;
    const path = join(this.paths.requests, file);
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!handler || !stat || stat.isDirectory()) return;
    const request = readRequest(path);
    // Removing the file is the claim. A client that withdraws its request races for the same removal.
    if (request === 'unfinished' || !removeFile(path)) return;
    const leftover = this.leftovers.delete(file);
    const sender = parseRequestFile(file)?.sender;

    if (request instanceof TillerError) {
      this.logger.info(`refused the request ${file}: ${request.code}`);
      this.#reply(file, toFailure(request));
    } else if (request.runtime === undefined ? leftover : request.runtime !== this.#id) {
      const message = 'The request was left for an earlier runtime, and did not run. Send it again.';
      this.#reply(file, toFailure(new TillerError(NOT_RUN, message)));
    } else if (request.command === CANCEL) {
      const number = request.args?.number;
      if (sender && typeof number === 'number') this.#running.get(requestFile(sender, number))?.cancel.abort();
    } else if (request.command === STOP && sender) {
      this.#reply(file, { ok: true });
      process.kill(process.pid, 'SIGTERM');
    } else {
      if (sender && request.process) request.process = processOf(this.paths, sender, request.process);
      const cancel = new AbortController();
      const report = (line: string) => request.waitMs !== undefined && this.#report(file, line);
      const replied = handler(request, cancel.signal, sender ? Number.parseInt(sender, 10) : undefined, report).then(
        (reply) => {
          this.#running.delete(file);
          this.#reply(file, reply);
        },
      );
      this.#running.set(file, { cancel, replied });
    }
  }

  #reply(file: string, reply: object): void {
    const name = parseRequestFile(file);
    const path = name ? join(this.paths.replies, name.sender, `${name.number}.json`) : join(this.paths.replies, file);
    try {
      try {
        this.#reserve.write(path, JSON.stringify(reply), PROCESS_TAG);
      } catch (error) {
        if (!isDiskFull(errnoOf(error))) throw error;
        // An empty file needs no space, and tells the client why there is no reply.
        writeFileSync(path, '', { mode: PRIVATE_FILE });
      }
      ringDoorbell(dirname(path));
    } catch (error) {
      if (errnoOf(error) !== 'ENOENT') this.logger.error(`replying to ${file}`, error);
    }
  }

  /** On a full disk even an empty report shows that the runtime is alive. The reserve is kept for replies. */
  #report(file: string, line: string): void {
    const name = parseRequestFile(file);
    if (!name) return;
    const path = join(this.paths.replies, name.sender, `${name.number}${PROGRESS_SUFFIX}`);
    try {
      replaceFile(path, line, join(this.paths.drafts, PROCESS_TAG));
    } catch {
      quietly(() => writeFileSync(path, '', { mode: PRIVATE_FILE }));
    }
  }

  #isAbandoned(folder: string, name: string): boolean {
    if (name.startsWith('.')) return false;
    if (!name.endsWith('.json') && /^\d+-/.test(name)) return hasGone(this.paths, name);
    const stat = lstatSync(join(folder, name), { throwIfNoEntry: false });
    return stat !== undefined && Date.now() - stat.mtimeMs > UNREAD_REPLY_MS;
  }
}
