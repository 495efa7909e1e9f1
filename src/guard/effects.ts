import type { RiskKind } from '../command/consent.ts';

/** Stands in a word for text that only running the command would tell. */
export const UNKNOWN = '\uE000';

/** Stands in a path for any number of folders, as `find` goes through. */
export const ANY_DEPTH = '\uE001';

/** Stands for the id of one of the shell's own processes: `$!`, `$$`, or a job. */
export const OWN_PID = '\uE002';

/** A path is absolute, may hold wildcards, and starts with UNKNOWN when it can't be worked out. */
export type EffectDetail =
  /**
   * `content` is the text known to go in. `entry` means the name itself, and not what a link there points to.
   * `wipes` is for a program that is used to overwrite data wholesale.
   */
  | { type: 'write'; path: string; content?: string | undefined; entry?: boolean; wipes?: boolean }
  /** `recoverable` is for a deletion that can lose nothing, such as of an empty folder. */
  | { type: 'delete'; path: string; recoverable?: boolean }
  /** A git command that throws work away, in the repository at `path`. */
  | { type: 'discard'; path: string }
  | { type: 'worktree'; path: string }
  | { type: 'signal'; pid: string }
  | { type: 'risk'; kind: RiskKind }
  /** A shell that goes on to read its commands from the keyboard. */
  | { type: 'open-shell' }
  | { type: 'guard-change' };

/** Something that a command would do, and the part of the command that does it. */
export type Effect = EffectDetail & { what: string };

export function readable(text: string): string {
  return text
    .replace(/\uE000[\uE004\uE005]?/g, '…')
    .replaceAll(ANY_DEPTH, '**')
    .replaceAll(OWN_PID, '<pid>');
}
