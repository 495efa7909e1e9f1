import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessIdentity } from '../core/caller.ts';
import { errnoOf, isDiskFull } from '../core/errors.ts';
import { makePrivateFolder, quietly } from '../core/files.ts';
import { watchFolder } from '../core/watch.ts';
import { pidExists } from '../process/identity.ts';
import { holdFifo, isFifoHeld } from '../process/liveness-fifo.ts';
import type { MailboxPaths } from './protocol.ts';
import { DiskReserve } from './reserve.ts';

/** Stands in a sender's name for a pid that the runtime couldn't check. The inbox then holds a FIFO. */
const NO_PID = 0;

/** How long a reply waits for a reader of whom nothing can be known. */
export const UNREAD_REPLY_MS = 10 * 60_000;

const fifoIn = (inbox: string) => join(inbox, '.alive.fifo');

/** A client's folder for replies. Its name, which is also the sender's, tells the runtime how to see that the client lives. */
export class Inbox {
  readonly sender: string;
  readonly path: string;
  readonly #reserve: DiskReserve;
  readonly #releaseFifo: (() => void) | undefined;
  readonly #stopWatching: () => void;
  #isBorrowed = false;

  constructor(
    paths: MailboxPaths,
    readonly sharesPids: boolean,
    onFiles: (files: string[]) => void,
  ) {
    this.sender = `${sharesPids ? process.pid : NO_PID}-${Math.random().toString(36).slice(2, 10)}`;
    this.path = join(paths.replies, this.sender);
    this.#reserve = new DiskReserve(paths);
    try {
      makePrivateFolder(this.path);
    } catch (error) {
      this.#isBorrowed = isDiskFull(errnoOf(error)) && this.#reserve.lendFolder(this.path);
      if (!this.#isBorrowed) throw error;
    }
    this.#releaseFifo = sharesPids ? undefined : holdFifo(fifoIn(this.path));
    this.#stopWatching = watchFolder(this.path, onFiles);
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  close(): void {
    this.#stopWatching();
    this.#releaseFifo?.();
    // The runtime clears away whatever is left.
    quietly(() => this.#reserve.removeFolder(this.path, this.#isBorrowed));
  }
}

/** Whether a client has gone, as the runtime sees it. */
export function hasGone(paths: MailboxPaths, sender: string): boolean {
  const pid = Number.parseInt(sender, 10);
  if (pid !== NO_PID) return !pidExists(pid);
  const inbox = join(paths.replies, sender);
  const isHeld = isFifoHeld(fifoIn(inbox));
  if (isHeld !== undefined) return !isHeld;
  return Date.now() - (lstatSync(inbox, { throwIfNoEntry: false })?.ctimeMs ?? 0) > UNREAD_REPLY_MS;
}

/** A caller's `process` as it is in the runtime's namespace. Two sandboxes may well have the same pid and start time. */
export function processOf(paths: MailboxPaths, sender: string, claimed: ProcessIdentity): ProcessIdentity {
  if (Number.parseInt(sender, 10) !== NO_PID) return claimed;
  return { pid: claimed.pid, started: `${claimed.started} ${sender}`, fifo: fifoIn(join(paths.replies, sender)) };
}
