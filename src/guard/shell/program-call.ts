import type { EffectDetail } from '../effects.ts';
import type { ShellScope } from './scope.ts';

/** What is known of the data that flows into or out of a command. */
export interface PipeData {
  /** Its text, with UNKNOWN for the parts that aren't known. */
  text?: string | undefined;
  /** It is a here-document. */
  isDocument?: boolean;
  /** It is a list, of paths or of process ids, and each item is one of these. */
  items?: string[] | undefined;
  /** The files that it may have been read from. */
  inputs?: string[] | undefined;
  /** It comes from the network. */
  downloaded?: boolean | undefined;
  /** It is the whole command's own input, which the caller can type into later. */
  typed?: boolean | undefined;
}

export const SILENT: PipeData = { text: '' };

/** One program being run, as the code that knows that program sees it. */
export interface ProgramCall {
  /** As it was written, perhaps with a path. */
  name: string;
  program: string;
  args: string[];
  stdin: PipeData;
  scope: ShellScope;
  report(effect: EffectDetail): void;
  /** Follows another program that this one runs. */
  run(words: string[], scope?: ShellScope, stdin?: PipeData): PipeData;
  /** Follows shell code that this one runs. `skipsBranches` leaves out what is under an `if` or a `case`. */
  script(code: string, scope?: ShellScope, options?: { skipsBranches: boolean }): PipeData;
  /** Of what `body` follows, keeps the effects that pass, as this program's own. */
  keeping(passes: (effect: EffectDetail) => boolean, body: () => void): void;
}

/** Knowledge of a program that doesn't fit a table. It returns what the program prints, if that is known. */
export type ProgramHandler = (call: ProgramCall) => PipeData | undefined;

/** Stands in a word for text that was fetched from the network, or a file that holds it. */
export const DOWNLOAD = '\uE000\uE004';
