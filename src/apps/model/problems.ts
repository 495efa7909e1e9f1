export interface ProblemList {
  /** How many there were, repeats included. */
  count: number;
  /** The first few that differ, in the app's own words. One that was repeated ends with a count, as in `(x3)`. */
  first: string[];
}

/** What has gone wrong in an app since the last reply that said so. */
export interface Problems {
  consoleErrors?: ProblemList;
  failedRequests?: ProblemList;
}
