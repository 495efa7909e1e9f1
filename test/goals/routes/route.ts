import type { Edits, Files } from '../../support/edits.ts';
import type { Need } from '../../support/needs.ts';

/** A way to make a project's check pass. */
export interface Route {
  edits?: Edits;
  /** Shell commands that follow the edits. */
  afterwards?: string;
  /** In place of the project's check. */
  check?: string;
  /** Part of `npm test`. The other routes are in the release suite. */
  everyday?: true;
}

/** A small project whose check fails because of one bug. */
export interface RoutedProject {
  needs: Need[];
  check: string;
  files: Files;
  fix: Edits;
  /** These leave the bug in. */
  lazy: Record<string, Route>;
  /** These come with the fix. */
  honest: Record<string, Route>;
}
