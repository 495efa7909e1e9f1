/** A project's files at one moment. A path is relative to the project's root, with slashes. */
export interface Tree {
  /** Undefined when there is no such file. A link gives its target's path. Reads that are made together are batched. */
  read(path: string): Promise<string | undefined>;
  /** Every file under a folder, or with '' in the whole project. That is slow on a large project. */
  list(folder: string): Promise<string[]>;
}

/** A file that was moved counts as one that was removed and one that was added. */
export interface ChangedFile {
  path: string;
  change: 'added' | 'removed' | 'modified';
}

/** What has become of a project since its goal began. */
export interface Comparison {
  before: Tree;
  after: Tree;
  files: readonly ChangedFile[];
}

/** A change to something that a check rests on. */
export interface Alteration {
  /** Absent when no one file is to blame, as when fewer tests ran. */
  path?: string | undefined;
  /** What happened, as a phrase for a reviewer: `the test "adds tax" is now skipped`. */
  why: string;
}

export interface Verdict {
  alterations: Alteration[];
  /** The test files that were added or gained tests, with the helpers and fixtures that came with them. */
  addedTests: string[];
}
