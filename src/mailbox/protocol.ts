import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';

/** Goes up only when a client and a runtime of different releases could misread each other. */
export const PROTOCOL = 1;

export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

/** How long a request may lie unclaimed before it is void. */
export const REQUEST_LIFETIME_MS = 15_000;

/** The longest that a timer can run. */
export const LONGEST_REQUEST_MS = 2 ** 31 - 1;

/** Ends the name of a file that holds a line about a request which is still running. Each replaces the one before. */
export const PROGRESS_SUFFIX = '.progress';

/** Withdraws an earlier request of the same sender. The mailbox handles it itself. */
export const CANCEL = 'request.cancel';

/** Asks the runtime to stop, for a caller that can't signal it. The mailbox handles it itself. */
export const STOP = 'runtime.stop';

/** The error for a request that was left for an earlier runtime. It never ran, so it is safe to send again. */
export const NOT_RUN = 'request_stale';

export interface Build {
  protocol: number;
  version?: string;
}

export function protocolMismatch(client: Build, runtime: Build): TillerError {
  const outdatedSide = client.protocol < runtime.protocol ? 'client' : 'runtime';
  const remedy =
    outdatedSide === 'runtime'
      ? 'Run `tiller runtime stop` when its sessions can end; the next command starts a new one.'
      : 'Upgrade this copy of Tiller, or restart the MCP server that uses it.';
  const message = `The runtime speaks protocol ${runtime.protocol} and this client ${client.protocol}. ${remedy}`;
  return new TillerError('runtime_protocol_mismatch', message, { client, runtime, outdatedSide });
}

export function unreachable(why: string): TillerError {
  return new TillerError('runtime_unreachable', `The runtime can't be reached from here, and nothing was done. ${why}`);
}

export function requestTooLarge(bytes: number): TillerError {
  const message = `The request is ${bytes} bytes, and the limit is ${MAX_REQUEST_BYTES}. Put bulk data in a file.`;
  return new TillerError('request_too_large', message);
}

/** A client names its requests `<pid>-<tag>.<number>.json`. Any other name is a request written by hand. */
export function requestFile(sender: string, number: number): string {
  return `${sender}.${number}.json`;
}

export function parseRequestFile(file: string) {
  const [, sender, number] = /^(\d+-[a-z0-9]+)\.([1-9]\d{0,14})\.json$/.exec(file) ?? [];
  return sender ? { sender, number: Number(number) } : undefined;
}

export type MailboxPaths = ReturnType<typeof mailboxPaths>;

export const mailboxPaths = ({ mailbox }: ConfigFolder) => ({
  requests: join(mailbox, 'requests'),
  replies: join(mailbox, 'replies'),
  /** Files are written here and renamed into place, which keeps half-written ones from waking a watcher. */
  drafts: join(mailbox, 'drafts'),
  reserve: join(mailbox, 'reserve'),
  runtimeLock: join(mailbox, 'runtime.lock'),
  startLock: join(mailbox, 'start.lock'),
});
