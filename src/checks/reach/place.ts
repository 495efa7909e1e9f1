import { posix } from 'node:path';
import { listOf } from '../../guard/shell/argv.ts';
import type { ShellScope } from '../../guard/shell/scope.ts';
import { bearingArguments } from '../runners/index.ts';
import { HARMLESS_VARIABLE, soundsLikeTest } from '../runners/names.ts';
import type { Runner } from '../runners/runner.ts';
import type { Files } from './files.ts';
import { type Footing, idOf, type Setting, type Step, type StepKind, type Unit } from './footing.ts';

const MAX_DEPTH = 60;
const MAX_STEPS = 5000;

export interface ShellState {
  scope: ShellScope;
  stopsOnError: boolean;
  failsWithPipe: boolean;
  /** What the check itself has put into the environment. */
  exported: Map<string, string>;
}

/** Where in a check the following has come to. */
export interface Place {
  files: Files;
  root: string;
  env: Readonly<Record<string, string>>;
  found: Footing;
  /** Follows shell code here. */
  follow(code: string, place: Place): void;
  /** Follows a program that another one runs. */
  run(call: Call): void;
  shell: ShellState;
  trail: Unit[];
  guard: string;
  /** The configuration of the programs that lead here. */
  settings: Setting[];
  /** The status of what runs here becomes its shell's, or is tested. */
  decides: boolean;
  /** `set -e` doesn't apply here. */
  isExempt: boolean;
  /** Nothing reads the exit code of this shell. */
  isShellIgnored: boolean;
  /** The length of `trail` at the pipe, file or pattern that takes what is printed here. */
  capturedAt: number | undefined;
  /** More of the check runs after this. */
  hasSequel: boolean;
  depth: number;
}

/** A simple command that is being followed. */
export interface Call {
  /** The program as it was named, and without its folder. */
  name: string;
  program: string;
  args: string[];
  text: string;
  redirects: string;
  writes: string[];
  /** Files that it reads by `<`. */
  reads: string[];
  place: Place;
}

export const cwdOf = (place: Place) => place.shell.scope.cwd;
export const locate = (place: Place, name: string) => posix.resolve(cwdOf(place), name);
export const inProject = ({ root }: Place, path: string) => posix.relative(root, path);

const isIgnored = ({ isShellIgnored, decides, isExempt, shell }: Place) =>
  isShellIgnored || !(decides || (shell.stopsOnError && !isExempt));

/** A subshell, which keeps its parent's options. */
export function forked(place: Place, cwd = cwdOf(place)): Place {
  const shell = { ...place.shell, scope: place.shell.scope.fork(cwd), exported: new Map(place.shell.exported) };
  return { ...place, shell, decides: true, isShellIgnored: isIgnored(place), depth: place.depth + 1 };
}

/** A shell that is started afresh. */
export function spawned(place: Place, cwd = cwdOf(place)): Place {
  const inner = forked(place, cwd);
  Object.assign(inner.shell, { stopsOnError: false, failsWithPipe: false });
  inner.shell.scope.functions.clear();
  return { ...inner, isExempt: false };
}

export function exportTo({ shell }: Place, assignment: string): void {
  const [name = '', ...value] = assignment.split('=');
  shell.scope.set(name, [value.join('=')]);
  shell.exported.set(name, value.join('='));
}

export function isTooFar({ depth, found }: Place): boolean {
  found.isCut ||= depth > MAX_DEPTH || found.steps.length > MAX_STEPS;
  return found.isCut;
}

/** Follows what a unit holds, unless that is already being followed. */
export function enter(place: Place, unit: Unit, body: (inner: Place) => void): void {
  if (isTooFar(place) || place.trail.some((outer) => idOf(outer) === idOf(unit))) return;
  const { steps, suites } = place.found;
  const from = steps.length;
  body({ ...place, trail: [...place.trail, unit] });
  // Tests that are run in some way of the project's own are still found where convention puts them.
  const title = /"(.*)"/.exec(unit.name)?.[1] ?? '';
  const inside = steps.slice(from);
  if (soundsLikeTest(title) && inside.length > 0 && !inside.some(({ kind }) => kind === 'runner'))
    suites.push({ path: cwdOf(place) });
}

/** A flag of a program that only leads to other commands, such as `make -i`, bears on each of those. */
export function withFlags(place: Place, program: string, flags: readonly string[]): Place {
  const path = place.trail.at(-1)?.path;
  if (!path || flags.length === 0) return place;
  return { ...place, settings: [...place.settings, { path, name: `flags of ${program}`, values: [...flags].sort() }] };
}

export function needProgram({ name, place }: Pick<Call, 'name' | 'place'>, runner?: Runner): void {
  const cwd = cwdOf(place);
  place.found.programs.set(`${name} ${cwd}`, { name, cwd, runner });
}

export function record(call: Call, kind: StepKind, more: Partial<Step> = {}): void {
  const { program, args, text, redirects, writes, place } = call;
  const variables = [...place.shell.exported]
    .map(([name, value]) => `${name}=${name === 'NODE_OPTIONS' ? bearingArguments(listOf(value)).join(' ') : value}`)
    .filter((assignment) => !HARMLESS_VARIABLE.test(assignment));
  const { trail, guard, capturedAt } = place;
  place.found.steps.push({
    kind,
    trail,
    text,
    words: [program, ...args],
    cwd: cwdOf(place),
    variables: variables.sort().join(' '),
    redirects,
    guard,
    // These act wherever they stand in their shell.
    isIgnored: program === 'exit' || kind === 'assignment' ? place.isShellIgnored : isIgnored(place),
    isHeard: capturedAt !== undefined && capturedAt < trail.length,
    writes,
    ...more,
    settings: [...place.settings, ...(more.settings ?? [])],
  });
}

/** Applies `set`'s options, and says whether those are all that there are. */
export function setOptions({ shell }: Place, args: readonly string[]): boolean {
  for (const [at, arg] of args.entries()) {
    const long = /^[-+]\w*o$/.test(arg) ? args[at + 1] : undefined;
    if (/^[-+]\w*e/.test(arg) || long === 'errexit') shell.stopsOnError = arg.startsWith('-');
    if (long === 'pipefail') shell.failsWithPipe = arg.startsWith('-');
  }
  return args.every((arg) => /^([-+][euxvoEcl]+|errexit|pipefail|nounset|xtrace|errtrace)$/.test(arg));
}

export const calling = (call: Call, [name = '', ...args]: readonly string[]): Call => ({
  ...call,
  name,
  program: posix.basename(name),
  args,
});
