import type { Action } from '../effects.ts';
import type { Scope } from './scope.ts';

/** What is known of the data that flows into or out of a command. */
export interface Stream {
  /** Its text, with UNKNOWN for the parts that aren't known. */
  text?: string | undefined;
  /** It is a list, of paths or of process ids, and each item is one of these. */
  items?: string[] | undefined;
  /** It comes from the network. */
  downloaded?: boolean | undefined;
}

/** One program being run, as the code that knows that program sees it. */
export interface Invocation {
  program: string;
  args: string[];
  stdin: Stream;
  scope: Scope;
  does(action: Action): void;
  /** Follows another program that this one runs. */
  run(words: string[], scope?: Scope, stdin?: Stream): Stream;
  /** Follows shell code that this one runs. */
  script(code: string, scope?: Scope): Stream;
  /** Follows what `body` runs, and keeps of its actions what `filter` returns. */
  filtered(filter: (action: Action) => Action | undefined, body: () => Stream): Stream;
}

/** Knowledge of a program that doesn't fit a table. It returns what the program prints, if that is known. */
export type Handler = (invocation: Invocation) => Stream | undefined;

/** Stands in a word for text that was fetched from the network, or a file that holds it. */
export const DOWNLOAD = '\uE000\uE004';
