import type { CommandRecord } from '../history.ts';
import type { CommandTracker } from '../tracker.ts';
import type { Opener } from './openers.ts';

export type Family = 'bash' | 'zsh' | 'fish' | 'sh';

/** A shell that has been recognised at its prompt. */
export interface FoundShell extends Opener {
  /** The local process that it lasts no longer than: itself, or its ssh. Undefined when that is on another machine. */
  process?: { pid: number; args: readonly string[] };
  /** It has a terminal of its own, so the system can't say what its jobs are doing. */
  isRelayed: boolean;
}

/** A shell that was opened inside a session's shell, and has been given the hooks that print marks. */
export interface InnerShell extends FoundShell {
  /** The labels from the outermost inner shell to this one. */
  where: string;
  family: Family;
  home: string;
  tracker: CommandTracker;
  /** The command that opened it, which runs until it ends. */
  opener: CommandRecord | undefined;
  /** Each command brings a new secret, since `script` and the like record the marks, and a command may print those. */
  secret: string;
  nextSecret?: string;
  /** An agent has opened it or given it a command, and so may mean its next one for it too. */
  isUsedByAgent: boolean;
}

/** A shell that commands may be meant for. `opener` is the command that leads to it. */
export interface ExpectedShell {
  where: string;
  host?: string;
  opener?: string;
}
