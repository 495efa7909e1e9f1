import { existsSync } from 'node:fs';
import type { RiskKind } from '../../command/consent.ts';
import { overwriting, UNKNOWN } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall } from '../shell/program-call.ts';
import { isForTests } from './test-databases.ts';

/**
 * Which paths a rule is about: a range of the operands as in `slice`, the values of flags, one fixed path, or
 * a name that is made from each operand.
 */
type Paths =
  | readonly [from: number, to?: number]
  | { flags: string }
  | { path: string }
  | { from: (operand: string) => string | undefined };

export const ALL: Paths = [0];
export const AFTER_FIRST: Paths = [1];
export const LAST: Paths = [-1];
export const BUT_LAST: Paths = [0, -1];
export const FOLDER: Paths = { path: '.' };

/** Every condition that is given must hold. Lists of flags are written with spaces between. */
export interface Rule {
  /** Tested against the operands, joined by spaces. */
  words?: RegExp;
  /** Tested against all the arguments, joined by spaces. For the value of a flag. */
  line?: RegExp;
  /** The same, and it must not match. */
  unless?: RegExp;
  /** One of these flags is there. */
  with?: string;
  /** And one of these. */
  andWith?: string;
  /** None of these flags is there. */
  without?: string;
  /** This variable doesn't choose the tests' own environment or database. */
  unlessTesting?: string;
  /** An operand after the first is a file, looks like one where the disk can't tell, or follows `--`. */
  namesFile?: true;

  risk?: RiskKind;
  /** What the risk or the discard costs, in words that follow "it". */
  cost?: string;
  /** It throws away work that git holds: in the working files, in the repository's history, or on a remote. */
  discards?: 'files' | 'history' | 'remote';
  /** The operands that name the branches which it discards, or the one that it may only switch to. */
  branches?: readonly [from: number];
  /** It makes or edits these. */
  writes?: Paths;
  /** It writes these afresh, whatever they held. */
  overwrites?: Paths;
  /** It copies or moves its other operands to the last, or into the folder that the program's `target` names. */
  transfers?: 'copy' | 'move' | 'sync';
  /** It unpacks this archive into the folder that it `writes`. */
  unpacks?: Paths;
  /** It leaves these unusable. */
  disables?: Paths;
  /** It makes, moves or replaces these names, and leaves alone what a link among them points to. */
  renames?: Paths;
  /** The same, even where a file has the name. */
  replaces?: Paths;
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
  /** The flags that name the folder to copy into. */
  target?: string;
  /** With one of these flags, it overwrites no file. */
  keeps?: string;
  /** Flags that make it do nothing. A rule also passes over --help, --version and --dry-run. */
  harmless?: string;
}

/** What some programs do, as one rule or several. To teach the guard another, add a row to a table in this folder. */
export type ProgramRules = Program & (Rule | { rules: Rule[] });

const ON_A_HOST = /^[\w.@-]+:/;

const anchored = new Map<RegExp, RegExp>();

export function isNamed(program: string, names: RegExp): boolean {
  // Most are plain lists, and compiling hundreds of patterns would slow the hook's start.
  if (!/[^\w|-]/.test(names.source)) return `|${names.source}|`.includes(`|${program}|`);
  const whole = anchored.get(names) ?? new RegExp(`^(?:${names.source})$`);
  anchored.set(names, whole);
  return whole.test(program);
}

const MAX_REMEMBERED = 500;

/** Finds a program's rows in a long table, and remembers them, because an agent runs the same few programs all day. */
export function lookupIn<Row>(table: readonly Row[], namesOf: (row: Row) => RegExp): (program: string) => Row[] {
  const found = new Map<string, Row[]>();
  return (program) => {
    if (found.size >= MAX_REMEMBERED) found.clear();
    const rows = found.get(program) ?? table.filter((row) => isNamed(program, namesOf(row)));
    found.set(program, rows);
    return rows;
  };
}

export const withRisk = (risk: RiskKind, rows: (Program & Rule)[]) => rows.map((row) => ({ ...row, risk }));

/** Rows for what nobody can undo, which all have the same cost. */
export const irreversible = (cost: string, rows: (Program & Rule)[]) =>
  rows.map((row): Program & Rule => ({ cost, ...row, risk: 'irreversible' }));

/** These flags win over a variable. */
const CHOOSES_DATABASE = /(^| )(--(env|(database-)?url)|RAILS_ENV)[ =]/;

const DRY_RUN = /^(--help|--usage|(--|-D)(dry-?run|what-?if|pretend)(=(?!false$|none$|0$).*)?)$/i;

/** Beside an operand, `--version` is as likely to name one. */
const doesNothing = (args: readonly string[], { operands }: Argv) =>
  args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).some((word) => DRY_RUN.test(word)) ||
  (args.includes('--version') && operands.length === 0);

/** Elsewhere in a line, and to programs that handle files, these may mean something else. */
const asksForHelp = (args: readonly string[]) => args[0] === 'help' || /^-(h|help|\?)$/.test(args.at(-1) ?? '');

export function applyRules(program: ProgramRules, { args, stdin, scope: outer, report }: ProgramCall): void {
  const argv = new Argv(args, [program.valued, program.folder, program.target].join(' '));
  if (doesNothing(args, argv) || argv.has(program.harmless)) return;
  const scope = program.folder ? outer.fork() : outer;
  for (const folder of argv.values(program.folder)) scope.enter(folder);
  const words = argv.operands.join(' ');
  const line = args.join(' ');
  const destroys = argv.has(program.keeps) ? undefined : 'file';

  const namesOf = (paths: Paths | undefined): string[] => {
    if (!paths) return [];
    if ('path' in paths) return [paths.path.replace(/^~/, () => scope.get('HOME')?.[0] ?? '/home')];
    if ('from' in paths) return argv.operands.flatMap((operand) => paths.from(operand) ?? []);
    return 'flags' in paths ? argv.values(paths.flags) : argv.operands.slice(...paths);
  };
  // Neither standard output nor another host's file is a path here.
  const select = (paths: Paths | undefined) =>
    namesOf(paths).flatMap((name) => (name && name !== '-' && !ON_A_HOST.test(name) ? scope.locate(name) : []));
  const namesFile = () =>
    (argv.separatorAt ?? Number.POSITIVE_INFINITY) < argv.operands.length ||
    argv.operands.slice(1).some((name) => {
      const path = scope.locate(name);
      const isHidden = scope.host !== undefined || path.includes(UNKNOWN);
      return name.includes('*') || (isHidden ? /\.[a-z]+$/.test(name) : existsSync(path));
    });

  const transfer = (how: NonNullable<Rule['transfers']>) => {
    const hasTarget = argv.has(program.target);
    const sources = namesOf(hasTarget ? ALL : BUT_LAST).map((name) =>
      // To rsync, a closing slash means what the folder holds.
      scope.locate(name.replace(ON_A_HOST, `${UNKNOWN}/`).replace(/\/$/, how === 'sync' ? '/.' : '')),
    );
    const moves = how === 'move';
    if (moves) for (const path of sources) report({ type: 'write', path, entry: true });
    for (const path of sources.length > 0 ? select(hasTarget ? { flags: program.target ?? '' } : LAST) : [])
      report({ type: 'write', path, sources, moves, destroys });
  };

  for (const rule of 'rules' in program ? program.rules : [program]) {
    if (rule.words?.test(words) === false || rule.line?.test(line) === false || rule.unless?.test(line)) continue;
    if ([rule.with, rule.andWith].some((flags) => flags && !argv.has(flags)) || argv.has(rule.without)) continue;
    if (rule.risk === 'irreversible' && asksForHelp(args)) continue;
    if (rule.unlessTesting && isForTests(scope.get(rule.unlessTesting)?.join()) && !CHOOSES_DATABASE.test(line))
      continue;
    if (rule.namesFile && !namesFile()) continue;

    const { cost, discards } = rule;
    const content = rule.writesItsInput && [...args, stdin.text].join('\n');
    const [archive] = destroys ? select(rule.unpacks) : [];
    for (const path of select(rule.writes)) report({ type: 'write', path, content, archive });
    for (const path of select(rule.overwrites))
      report({ type: 'write', path, content, ...(destroys && overwriting(path, stdin.inputs, stdin)) });
    for (const path of select(rule.renames)) report({ type: 'write', path, entry: true });
    for (const path of select(rule.replaces)) report({ type: 'write', path, entry: true, destroys });
    for (const path of select(rule.deletes)) report({ type: 'delete', path, recoverable: rule.recoverable });
    for (const path of select(rule.wipes)) report({ type: 'write', path, destroys: 'content' });
    for (const path of select(rule.disables)) report({ type: 'write', path, destroys: 'access', cost });
    for (const path of select(rule.addsWorktree)) report({ type: 'worktree', path });
    if (rule.transfers) transfer(rule.transfers);
    if (discards) {
      const reach = discards === 'files' ? undefined : discards;
      report({ type: 'discard', path: scope.cwd, reach, cost, branches: rule.branches && namesOf(rule.branches) });
    }
    if (rule.risk) report({ type: 'risk', kind: rule.risk, cost });
  }
}
