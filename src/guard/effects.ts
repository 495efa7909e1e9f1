import { posix } from 'node:path';
import type { RiskKind } from '../command/consent.ts';

/** Stands in a word for text that only running the command would tell. */
export const UNKNOWN = '\uE000';

/** Stands in a path for any number of folders, as `find` goes through. */
export const ANY_DEPTH = '\uE001';

/** Stands for the id of one of the shell's own processes: `$!`, `$$`, or a job. */
export const OWN_PID = '\uE002';

export interface Write {
  type: 'write';
  path: string;
  /** The text known to go in. */
  content?: string | undefined;
  /** It writes the name itself, and not what a link there points to. */
  entry?: boolean | undefined;
  /**
   * What is lost if the path exists:
   * - `file`: it is replaced, by a command that is mostly used to make new files.
   * - `content`: it is emptied or overwritten, which is the command's purpose.
   * - `data`: records in it are deleted.
   * - `access`: it can no longer be used.
   */
  destroys?: 'file' | 'content' | 'data' | 'access' | undefined;
  /** Why that is, where the command seems to mean something else. */
  cost?: string | undefined;
  /** What is copied to the path, or into it if it is a folder. */
  sources?: string[] | undefined;
  /** The sources are gone afterwards. */
  moves?: boolean | undefined;
  /** The archive that is unpacked into the path. */
  archive?: string | undefined;
  /** The files that the text comes from. */
  inputs?: string[] | undefined;
  /** The text is written out in the command: as a here-document, or as words such as those of `echo`. */
  givenAs?: 'document' | 'words' | undefined;
}

/** A git command that throws work away, in the repository at `path`. */
export interface Discard {
  type: 'discard';
  path: string;
  /** What it loses lies past the working files, and so in no snapshot. */
  reach?: 'history' | 'remote' | undefined;
  cost?: string | undefined;
  /**
   * With a `reach`, it only deletes these branches, which loses nothing if their commits are kept elsewhere. Without,
   * it only switches to this one, if there is such a branch.
   */
  branches?: string[] | undefined;
}

/** A path is absolute, may hold wildcards, and starts with UNKNOWN when it can't be worked out. */
export type EffectDetail =
  | Write
  | Discard
  /** `recoverable` is for a deletion that can lose nothing, such as of an empty folder. */
  | { type: 'delete'; path: string; recoverable?: boolean }
  | { type: 'worktree'; path: string }
  | { type: 'signal'; pid: string }
  | { type: 'risk'; kind: RiskKind; cost?: string | undefined; isUnsaved?: boolean }
  /** A shell that goes on to read its commands from the keyboard. */
  | { type: 'open-shell' }
  | { type: 'guard-change' }
  /** It would answer or lift a question that is the person's. */
  | { type: 'approval' }
  /** A program's name and its expanded arguments, joined by spaces. Reported only on request. */
  | { type: 'run'; line: string };

/** Something that a command would do. */
export type Effect = EffectDetail & {
  /** The part of the command that does it, as it was written. */
  what: string;
  /** The lines, as in `run`, of the wrappers around the program that does it, and last its own. */
  by?: readonly string[] | undefined;
  /** It is part of a job that the shell doesn't wait for. */
  inBackground?: boolean;
};

/** Whether an effect is past undoing, whichever files it finds. */
export const isBeyondUndo = (effect: EffectDetail) =>
  effect.type === 'approval' ||
  (effect.type === 'delete' && /^\/.*\/\.git\/?$/.test(effect.path)) ||
  (effect.type === 'risk' && effect.kind === 'irreversible') ||
  (effect.type === 'discard' && effect.reach !== undefined);

/** The fields of a write that empties its file first, and puts in what a program prints. */
export function overwriting(
  path: string,
  inputs: string[] = [],
  { text, isDocument }: { text?: string | undefined; isDocument?: boolean } = {},
): Partial<Omit<Write, 'type' | 'path'>> {
  const givenAs = isDocument ? 'document' : text && !text.includes(UNKNOWN) ? 'words' : undefined;
  const isOwnInput = inputs.some((input) => posix.normalize(input) === posix.normalize(path));
  const cost = `empties ${posix.basename(path)} before reading it, so what it holds is lost`;
  return { destroys: 'file', inputs, givenAs, ...(isOwnInput && { cost }) };
}

export function readable(text: string): string {
  return text
    .replace(/\uE000[\uE004\uE005]?/g, '…')
    .replaceAll(ANY_DEPTH, '**')
    .replaceAll(OWN_PID, '<pid>');
}
