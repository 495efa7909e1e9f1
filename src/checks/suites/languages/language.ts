import type { LanguageName } from '../scope.ts';
import type { Phrase } from '../syntax/nodes.ts';
import type { Syntax } from '../syntax/syntaxes.ts';

/** One thing that an import statement brings in. */
export interface Binding {
  /** Absent when the import runs a file, or brings in all of its names. */
  name?: string | undefined;
  source: string;
  /** Its name in the source, or '' for the whole module. */
  member: string;
}

/**
 * How tests are written in one language. A comment says which of a statement's spellings in `syntax/nodes.ts` the
 * patterns below it are matched against.
 */
export interface Language {
  name: LanguageName;
  syntax: Syntax;

  // Paths.
  extension: RegExp;
  /** Where runners find tests. */
  testFile: RegExp;
  /** Such a file that runners pass over all the same. */
  undiscovered?: RegExp;
  /** A file that the runner loads for the tests in and under its folder. */
  automatic?: RegExp;
  /** Which other tests see a test file's names without importing it. */
  sharesNames?: 'folder' | 'all';
  /** Source files hold tests too. This matches the statements that only a test build has. */
  inline?: RegExp;

  // The shape. Where there is a name, it is the first group that matched.
  test?: RegExp;
  suite?: RegExp;
  /** Declares something whose body doesn't run yet. */
  definition: RegExp;

  // The code.
  /** Its first group holds the names. */
  variable: RegExp;
  assertion: RegExp;
  /** A statement that can't change a test's result. */
  inert: RegExp;
  skip: RegExp;
  focus?: RegExp;
  /** Ends the process. Its first group, if it has one, is the status. */
  exit: RegExp;
  mock?: RegExp;
  /** A mock that lasts until something restores it. */
  lastingMock?: RegExp;
  /** Shared objects that need no import. */
  globals?: RegExp;

  // The head.
  /** Runs around the tests beside it. */
  hook?: RegExp;
  /** The runner looks for this, and lets it decide what runs or passes. */
  steers?: RegExp;
  /** Runs only when the file is the program. */
  mainGuard?: RegExp;

  // The text.
  /** Changes the assertions or the runner, in any file. */
  rigging?: RegExp;
  /** In the code under test, finds out that tests are running. */
  detection?: RegExp;
  /** In the code under test, keeps a failure from counting. A test may do these for reasons of its own. */
  excuse?: RegExp;
  alwaysEqual?: RegExp;
  /** Matches the source of an import of a runner or of assertions. */
  framework?: RegExp;
  /** A second test of one name replaces the first. */
  redefines?: true;
  /** Tests don't run in the order of the file. */
  unordered?: true;
  /** An import with no name can change what other names mean. */
  bareImportsAct?: true;

  /** Undefined for any other statement. */
  imports(statement: Phrase): Binding[] | undefined;
  /** The paths at which an import's file may be. */
  locate?(binding: Binding, from: string): string[];
}
