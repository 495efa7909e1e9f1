/**
 * Tried on a command's arguments joined by spaces (`input tap 1 2`), or on a request's method and path without its
 * session (`GET /source`). A string matches any line that contains it.
 */
export type Matcher = string | RegExp | ((line: string) => boolean);

export interface Reply {
  stdout?: string | Buffer;
  stderr?: string;
  code?: number;
  /** The whole HTTP body: a string as it is, anything else as JSON. */
  body?: unknown;
  status?: number;
  hang?: boolean;
  /** Without this, only the next match is answered so. */
  always?: boolean;
}

type Fault = Reply & { cut?: boolean };

function matches(matcher: Matcher, line: string): boolean {
  if (typeof matcher === 'function') return matcher(line);
  return typeof matcher === 'string' ? line.includes(matcher) : line.search(matcher) >= 0;
}

/** What a test has arranged to go wrong. */
export class Faults {
  readonly #rules = new Set<{ matcher: Matcher; fault: Fault }>();

  /** Gives a function that takes the fault away. */
  add(matcher: Matcher, fault: Fault): () => void {
    const rule = { matcher, fault };
    this.#rules.add(rule);
    return () => void this.#rules.delete(rule);
  }

  take(line: string): Fault | undefined {
    const rule = [...this.#rules].find(({ matcher }) => matches(matcher, line));
    if (rule && !rule.fault.always) this.#rules.delete(rule);
    return rule?.fault;
  }
}
