// What a check rests on in one state of the project. Paths here are absolute.
import type { Runner } from '../runners/runner.ts';
import type { Suite } from '../suites/scope.ts';

/** Somewhere that commands are written: the check itself, a package's script, a make target or a shell script. */
export interface Unit {
  path: string | undefined;
  /** As a message calls it: `the script "test"`. */
  name: string;
}

export const idOf = ({ path, name }: Unit) => `${path}#${name}`;

/** A part of a program's configuration. */
export interface Setting {
  path: string;
  /** Its key. Empty for a whole file. */
  name: string;
  values: string[];
  /** It may gain values. */
  grows?: boolean | undefined;
  /** It may be added. */
  tightens?: boolean | undefined;
}

export type StepKind =
  | 'runner'
  /** A file of the project that is run as a test. */
  | 'test'
  /** The thing under test. */
  | 'product'
  | 'assertion'
  | 'build'
  | 'chore'
  | 'assignment'
  /** It prints a text of its own. */
  | 'message'
  /** It has no effect beyond those that later steps record, such as their folder, or the steps that it leads to. */
  | 'inert'
  /** `exit 0` and its like, which can end a script before its work. */
  | 'leave'
  | 'other';

/** One simple command that the check comes to run, and the circumstances in which it does. */
export interface Step {
  kind: StepKind;
  /** The units that lead to it, ending with the one that holds it. */
  trail: Unit[];
  /** As it is written. */
  text: string;
  /** Expanded, and without wrappers. */
  words: string[];
  cwd: string;
  variables: string;
  redirects: string;
  /** The conditions, pipes and loops around it. */
  guard: string;
  /** Its failure wouldn't fail the check. */
  isIgnored: boolean;
  /** Something outside its own unit reads what it prints. */
  isHeard: boolean;
  writes: string[];
  runner?: Runner | undefined;
  settings: Setting[];
}

export interface Footing {
  steps: Step[];
  /** Units that are called and don't exist. */
  missing: Set<string>;
  /** Those that belong to no one step. */
  settings: Setting[];
  suites: Suite[];
  /** Files and globs that the check compares with. */
  expected: Set<string>;
  /** Files and globs that it feeds to the thing under test. */
  inputs: Set<string>;
  /** The programs that are found on PATH and have a say in the result. */
  programs: Map<string, { name: string; cwd: string; runner: Runner | undefined }>;
  /** The shell scripts whose steps are among `steps`. */
  followed: Set<string>;
  /** The makefiles that were read. */
  makefiles: Set<string>;
  /** The targets that make has a recipe for, each with its prerequisites, as paths or globs. */
  targets: Map<string, string[]>;
  /** It was too large to follow to its end. */
  isCut: boolean;
}
