import { linkSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ProcessIdentity } from '../core/caller.ts';
import { errnoOf } from '../core/errors.ts';
import { draftOf, PRIVATE_FILE, PROCESS_TAG, quietly, readText, removeFile } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { isAlive, ownIdentity } from './identity.ts';
import { holdFifo, isFifoHeld } from './liveness-fifo.ts';
import { isSeenAlive, nestedPid, ownScope } from './namespace.ts';

/** Where neither the pid nor the FIFO can tell, a holder counts as live for this long after it renewed its lock. */
const LEASE_MS = 30_000;
const RENEW_EVERY_MS = 5000;

/** `remoteHost` names the machine of a holder that isn't on this one. */
export type Holder = ProcessIdentity & { remoteHost?: string } & Record<string, unknown>;

const hostname = () => process.getBuiltinModule('node:os').hostname();

/** The live process that holds a lock, if there is one. */
export function lockHolder(path: string): Holder | undefined {
  return liveHolder(path, readText(path));
}

/** The pid by which this process can signal a holder, if there is one. */
export function reachablePid(holder: ProcessIdentity): number | undefined {
  return holder.fifo === undefined ? holder.pid : nestedPid(holder);
}

/** What a lock's text says, whether or not its holder lives. */
export function parseLock(content: string | undefined): Holder | undefined {
  const value = parseJson(content ?? '');
  if (!isRecord(value)) return undefined;
  const { pid, started } = value;
  if (typeof pid !== 'number' || pid <= 0 || typeof started !== 'string') return undefined;
  return { ...value, pid, started, fifo: undefined, remoteHost: undefined };
}

const fifoOf = (path: string, tag: string) => join(dirname(path), basename(`.${basename(path)}.${tag}.fifo`));

function liveHolder(path: string, content: string | undefined): Holder | undefined {
  const holder = parseLock(content);
  if (!holder) return undefined;
  if (typeof holder.tag !== 'string') return isAlive(holder) ? holder : undefined;
  const seen = isSeenAlive(holder);
  if (seen) return holder;

  // A FIFO in a folder that two machines share tells each only of its own processes.
  const isRemote = (holder.boot === undefined || holder.boot !== ownScope().boot) && holder.host !== hostname();
  const fifo = fifoOf(path, holder.tag);
  const isHeld = seen ?? isFifoHeld(fifo);
  if (isHeld) return { ...holder, fifo };
  if (isHeld === false && !isRemote) return undefined;
  const renewedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - renewedAt) > LEASE_MS) return undefined;
  // That time is another holder's if the lock has just been taken over.
  const latest = readText(path);
  if (latest !== content) return liveHolder(path, latest);
  return { ...holder, fifo, remoteHost: isRemote ? String(holder.host) : undefined };
}

let taken = 0;

/** A file made by `link()`, so it appears whole and for one process only. A dead holder's lock is taken over. */
export class Lock {
  #renewedAt = Date.now();

  private constructor(
    private readonly path: string,
    private readonly content: string,
    private readonly releaseFifo: () => void,
  ) {}

  /** Undefined when a live process holds it. */
  static acquire(path: string, facts: object = {}): Lock | undefined {
    for (;;) {
      const found = readText(path);
      if (found === undefined) {
        const lock = Lock.#create(path, facts);
        if (lock) return lock;
        continue;
      }
      if (liveHolder(path, found)) return undefined;
      // Only one process may clear a stale lock, or a slow one would clear the winner's fresh lock.
      const clearing = Lock.acquire(`${path}.clearing`);
      if (!clearing) return undefined;
      if (readText(path) === found) Lock.remove(path);
      clearing.release();
    }
  }

  /** Takes a lock away, whoever holds it. */
  static remove(path: string): void {
    const tag = parseLock(readText(path))?.tag;
    removeFile(path);
    if (typeof tag === 'string') removeFile(fifoOf(path, tag));
  }

  static #create(path: string, facts: object): Lock | undefined {
    const tag = `${PROCESS_TAG}-${++taken}`;
    const content = JSON.stringify({ ...ownIdentity(), ...ownScope(), host: hostname(), tag, ...facts });
    const releaseFifo = holdFifo(fifoOf(path, tag));
    const draft = draftOf(path);
    try {
      writeFileSync(draft, content, { mode: PRIVATE_FILE });
      linkSync(draft, path);
      return new Lock(path, content, releaseFifo);
    } catch (error) {
      releaseFifo();
      if (errnoOf(error) === 'EEXIST') return undefined;
      throw error;
    } finally {
      removeFile(draft);
    }
  }

  get held(): boolean {
    return readText(this.path) === this.content;
  }

  /** A holder that keeps the lock for long calls this about once a second. */
  renew(): void {
    const now = new Date();
    if (Math.abs(now.getTime() - this.#renewedAt) < RENEW_EVERY_MS) return;
    this.#renewedAt = now.getTime();
    quietly(() => utimesSync(this.path, now, now));
  }

  release(): void {
    if (this.held) removeFile(this.path);
    this.releaseFifo();
  }
}
