import { linkSync, writeFileSync } from 'node:fs';
import type { ProcessIdentity } from '../core/caller.ts';
import { errnoOf } from '../core/errors.ts';
import { PRIVATE_FILE, readText, removeFile } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { isAlive, ownIdentity } from './identity.ts';

export type Holder = ProcessIdentity & Record<string, unknown>;

/** The live process that holds a lock, if there is one. */
export function lockHolder(path: string): Holder | undefined {
  return liveHolder(readText(path));
}

function liveHolder(content: string | undefined): Holder | undefined {
  const value = parseJson(content ?? '');
  if (!isRecord(value)) return undefined;
  const { pid, started } = value;
  if (typeof pid !== 'number' || pid <= 0 || typeof started !== 'string') return undefined;
  return isAlive({ pid, started }) ? { ...value, pid, started } : undefined;
}

/** A file made by `link()`, so it appears whole and for one process only. A dead holder's lock is taken over. */
export class Lock {
  private constructor(
    private readonly path: string,
    private readonly content: string,
  ) {}

  /** Undefined when a live process holds it. */
  static acquire(path: string, facts: object = {}): Lock | undefined {
    const content = JSON.stringify({ ...ownIdentity(), ...facts });
    while (!create(path, content)) {
      const found = readText(path);
      if (found === undefined) continue;
      if (liveHolder(found)) return undefined;
      // Only one process may clear a stale lock, or a slow one would clear the winner's fresh lock.
      const clearing = Lock.acquire(`${path}.clearing`);
      if (!clearing) return undefined;
      if (readText(path) === found) removeFile(path);
      clearing.release();
    }
    return new Lock(path, content);
  }

  get held(): boolean {
    return readText(this.path) === this.content;
  }

  release(): void {
    if (this.held) removeFile(this.path);
  }
}

function create(path: string, content: string): boolean {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    // A leftover draft may be a second name of a lock, and writing into it would change that lock.
    removeFile(draft);
    writeFileSync(draft, content, { mode: PRIVATE_FILE });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (errnoOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    removeFile(draft);
  }
}
