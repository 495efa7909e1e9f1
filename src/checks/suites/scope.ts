export type LanguageName = 'javascript' | 'python' | 'go' | 'rust' | 'ruby' | 'jvm' | 'c' | 'shell';

/** Tests that a check's command reaches. */
export interface Suite {
  /** Absent when the runner is unknown, so that any language's tests may run. */
  language?: LanguageName | undefined;
  /** A folder, a file or a glob, relative to the project's root, which is ''. */
  path: string;
  /** What `path` matches is a test whatever its name. Otherwise the runner finds tests there by convention. */
  named?: boolean | undefined;
}

export type Scope = readonly Suite[];
