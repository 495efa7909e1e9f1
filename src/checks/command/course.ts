import type { SyntaxNode, WordPart } from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';

/** Some exit code other than 0. */
export const FAILURE = -1;

/** One way through a command, as far as it has been followed. */
export interface Course {
  status: number;
  /** With UNKNOWN for what real programs print. */
  printed: string;
  variables: Readonly<Record<string, string>>;
  leaves?: 'shell' | 'function' | 'loop' | 'round' | undefined;
  stopsOnError?: boolean | undefined;
  stopsOnUnset?: boolean | undefined;
  failsWithPipe?: boolean | undefined;
  exitsZeroOnError?: boolean | undefined;
  /** The code that runs when the shell exits. */
  trap?: string | undefined;
  /** The part that gave the status. */
  by?: string | undefined;
  /** A real program that failed on the way. */
  failed?: string | undefined;
}

/** Where a part of a command runs, and how the parts inside it are followed. */
export interface Shell {
  code: string;
  depth: number;
  functions: Map<string, { body: SyntaxNode; code: string }>;
  work: { nodes: number };
  /** `cd` and the activation of an environment are taken to succeed. */
  trustsSetUp: boolean;
  /** It is in a condition, where `set -e` doesn't apply. */
  isTested?: boolean;
  input?: string | undefined;
  walk(node: SyntaxNode, course: Course, shell: Shell): Course[];
  script(code: string, course: Course, shell: Shell): Course[];
  subshell(course: Course, shell: Shell, body: (inner: Course) => Course[]): Course[];
}

/** Thrown for what can't be followed with certainty. Such a command is taken to be able to fail. */
export class TooHard extends Error {}

export const ended = (course: Course, status: number, by: string): Course => ({ ...course, status, by });

export function printing(course: Course, text: string): Course {
  return { ...course, printed: (course.printed + text).replaceAll(UNKNOWN + UNKNOWN, UNKNOWN) };
}

/** A real program, which may pass or fail. */
export function either(course: Course, text: string, prints = UNKNOWN): Course[] {
  const after = printing(course, prints);
  return [ended(after, 0, text), { ...ended(after, FAILURE, text), failed: text }];
}

/** Gives the value of `$name` and `$?` where it is known. */
export function valueIn({ variables, status, stopsOnUnset }: Course) {
  return (part: WordPart): string => {
    if (/^\$\{\w+:?[?=]|^\$\(\(.*(=|\+\+|--|\/)/.test(part.text)) throw new TooHard();
    const name = /^\$\{?(\w+|\?)\}?$/.exec(part.text)?.[1] ?? '';
    if (name === '?') return status === FAILURE ? UNKNOWN : String(status);
    if (Object.hasOwn(variables, name)) return variables[name] ?? UNKNOWN;
    if (stopsOnUnset && part.text.includes('$')) throw new TooHard();
    return UNKNOWN;
  };
}
