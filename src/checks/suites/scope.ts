export type LanguageName = 'javascript' | 'python' | 'go' | 'rust' | 'ruby' | 'jvm' | 'c' | 'shell';

/** Tests that a check's command reaches. */
export interface Suite {
  /** Absent when the runner is unknown, so that any language's tests may run. */
  language?: LanguageName | undefined;
  /** A folder, a file or a glob, relative to the project's root, which is ''. */
  path: string;
  /** What `path` matches is a test whatever its name. Otherwise the runner finds tests there by convention. */
  named?: boolean | undefined;
  /** The runner also runs the examples in Python's docstrings. */
  doctests?: boolean | undefined;
}

export type Scope = readonly Suite[];

const isGlob = (path: string) => /[*?{]/.test(path);

const GLOB_PARTS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

function globSource(glob: string): string {
  return glob.replace(/\*\*\/?|\{[^{}]*\}|[^\w/]/g, (part) => {
    if (part.length > 1 && part.startsWith('{')) return `(?:${part.slice(1, -1).split(',').map(globSource).join('|')})`;
    return GLOB_PARTS[part] ?? `\\${part}`;
  });
}

/** Whether a path is, or is under, what a folder, a file or a glob names. */
export const matchesGlob = (glob: string, path: string): boolean =>
  glob === '' || new RegExp(`^${globSource(glob.replace(/\/$/, ''))}(?:/|$)`).test(path);

/** The part of a suite's path that has no wildcard. */
export const baseOf = ({ path }: Suite): string => (isGlob(path) ? path.replace(/\/?[^/]*[*?{].*/, '') : path);
