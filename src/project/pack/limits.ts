import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';

/** A project is read twice and compressed in one call, so on a busy machine its time can run out below these. */
export const MAX_ENTRIES = 20_000;
export const MAX_MEGABYTES = 256;

export function tooLarge(root: string, what: string): TillerError {
  return new TillerError(
    'project_too_large',
    `${root} holds more than ${what} to pack. Name a smaller folder, or have git ignore the bulk.`,
  );
}

export function checkTime(deadline: Deadline): void {
  deadline.throwIfCancelled();
  if (deadline.expired) throw deadline.timeout();
}
