/** A check, and where it runs. */
export interface Subject {
  check: { command: string; outputMatches?: string | undefined } | { script: Record<string, unknown> };
  /** The real path of the folder that a snapshot's paths are relative to. Without a snapshot, that of the project. */
  root: string;
  /** The real path of the folder that the check runs in. */
  cwd: string;
  env: Readonly<Record<string, string>>;
  /** Files, folders and globs, relative to `cwd`. */
  protect: readonly string[];
}
