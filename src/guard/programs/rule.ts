import { existsSync } from 'node:fs';
import type { RiskKind } from '../../command/consent.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall } from '../shell/program-call.ts';

/** Which paths a rule is about: a range of the operands as in `slice`, the values of flags, or one fixed path. */
type Paths = readonly [from: number, to?: number] | { flags: string } | { path: string };

export const ALL: Paths = [0];
export const AFTER_FIRST: Paths = [1];
export const LAST: Paths = [-1];
export const BUT_LAST: Paths = [0, -1];
export const FOLDER: Paths = { path: '.' };

/** Every condition that is given must hold. Lists of flags are written with spaces between. */
export interface Rule {
  /** Tested against the operands, joined by spaces. */
  words?: RegExp;
  /** One of these flags is there. */
  with?: string;
  /** And one of these. */
  andWith?: string;
  /** None of these flags is there. */
  without?: string;
  /** An operand after the first is or looks like a file, or follows `--`. */
  namesFile?: true;

  risk?: RiskKind;
  /** It throws away work that git holds. */
  discards?: true;
  writes?: Paths;
  /** It makes, moves or replaces these names, and leaves alone what a link among them points to. */
  renames?: Paths;
  /** It empties or overwrites these wholesale. */
  wipes?: Paths;
  /** It makes these worktrees, which belong to the project from then on. */
  addsWorktree?: Paths;
  deletes?: Paths;
  /** The deletion can lose nothing, so nobody is asked. */
  recoverable?: true;
  /** What it writes is in its arguments or its input, so a key there ends up in the file. */
  writesItsInput?: true;
}

/** Some programs, and how they read their arguments. */
export interface Program {
  /** A pattern for the whole name. */
  names: RegExp;
  /** The flags that take a value. */
  valued?: string;
  /** The flags that name the folder to work in. */
  folder?: string;
  /** Flags that make it do nothing. A rule also passes over --help, --version and --dry-run. */
  harmless?: string;
}

/** What some programs do, as one rule or several. To teach the guard another, add a row to a table in this folder. */
export type ProgramRules = Program & (Rule | { rules: Rule[] });

const anchored = new Map<RegExp, RegExp>();

export function isNamed(program: string, names: RegExp): boolean {
  const whole = anchored.get(names) ?? new RegExp(`^(?:${names.source})$`);
  anchored.set(names, whole);
  return whole.test(program);
}

export const withRisk = (risk: RiskKind, rows: (Program & Rule)[]) => rows.map((row) => ({ ...row, risk }));

export function applyRules(program: ProgramRules, { args, stdin, scope: outer, report }: ProgramCall): void {
  const argv = new Argv(args, `${program.valued ?? ''} ${program.folder ?? ''}`);
  if (argv.has(`--help --version --dry-run --dryrun ${program.harmless ?? ''}`)) return;
  const scope = outer.fork();
  for (const folder of argv.values(program.folder)) scope.enter(folder);

  const select = (paths: Paths | undefined): string[] => {
    if (!paths) return [];
    if ('path' in paths) return [scope.locate(paths.path.replace(/^~/, () => scope.get('HOME')?.[0] ?? '/home'))];
    const names = 'flags' in paths ? argv.values(paths.flags) : argv.operands.slice(...paths);
    // Neither standard output nor another host's file is a path here.
    return names.filter((name) => name && name !== '-' && !/^[\w.@-]+:/.test(name)).map((name) => scope.locate(name));
  };
  const namesFile = () =>
    (argv.separatorAt ?? Number.POSITIVE_INFINITY) < argv.operands.length ||
    argv.operands.slice(1).some((name) => /\*|\.[a-z]+$/.test(name) || existsSync(scope.locate(name)));

  for (const rule of 'rules' in program ? program.rules : [program]) {
    if (rule.words && !rule.words.test(argv.operands.join(' '))) continue;
    if ([rule.with, rule.andWith].some((flags) => flags && !argv.has(flags)) || argv.has(rule.without)) continue;
    if (rule.namesFile && !namesFile()) continue;

    const content = rule.writesItsInput && [...args, stdin.text].join('\n');
    for (const path of select(rule.writes)) report({ type: 'write', path, content });
    for (const path of select(rule.renames)) report({ type: 'write', path, entry: true });
    for (const path of select(rule.deletes)) report({ type: 'delete', path, recoverable: rule.recoverable });
    for (const path of select(rule.wipes)) report({ type: 'write', path, wipes: true });
    for (const path of select(rule.addsWorktree)) report({ type: 'worktree', path });
    if (rule.discards) report({ type: 'discard', path: scope.cwd });
    if (rule.risk) report({ type: 'risk', kind: rule.risk });
  }
}
