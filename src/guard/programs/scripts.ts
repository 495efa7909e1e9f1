// Package scripts, recipes and shell scripts, which can hide a deployment or a reset behind any name.
import { posix } from 'node:path';
import { isRecord, parseJson } from '../../core/json.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { isBeyondUndo, UNKNOWN } from '../effects.ts';
import { Argv, listOf } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import type { ShellScope } from '../shell/scope.ts';
import { followName } from './conventions.ts';
import { NODE_MANAGER } from './packages.ts';
import { readSource } from './read-source.ts';

/** Tests reset their own databases, and do so at every run. */
const TESTS = /^(run[-_])?(tests?|e2e)(\b|_)/;

/** A variable that no shell can name. It holds each script that led to this one, which ends a cycle. */
const RUNNING = 'running scripts';

const MAX_SHELL_SCRIPT_BYTES = 32 * 1024;

/** A script's own housekeeping is the project's business, so only what nobody can undo counts. */
function within(call: ProgramCall, name: string, scope: ShellScope, follow: () => void): void {
  const running = scope.get(RUNNING) ?? [];
  const id = `${scope.cwd} ${call.program} ${name}`;
  if (TESTS.test(posix.basename(name)) || running.includes(id)) return;
  scope.set(RUNNING, [...running, id]);
  call.keeping(isBeyondUndo, follow);
}

/** The managers' own commands that have the name of a program which the guard knows, or often of a script. */
const OWN_COMMAND = /^(install|rm|unlink|patch|env|set|init|fetch|exec|publish|pack|node|add|remove|config)$/;
const WORKSPACE = '-w --workspace --filter -F';

function packageAbove(scope: ShellScope, folder: string): { folder: string; scripts: Record<string, unknown> } {
  const text = readSource(scope, `${folder}/package.json`);
  if (!text && /^\/./.test(folder)) return packageAbove(scope, posix.dirname(folder));
  const manifest = parseJson(text ?? '');
  return { folder, scripts: isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {} };
}

/** Where a workspace of this name usually is. */
function enterWorkspace(scope: ShellScope, name: string): void {
  const folders = [name, ...['packages', 'apps'].map((parent) => `${parent}/${posix.basename(name)}`)];
  scope.enter(folders.find((folder) => readSource(scope, `${folder}/package.json`)) ?? UNKNOWN);
}

export function followPackageScript(call: ProgramCall): void {
  const { program, args } = call;
  const isNpm = program === 'npm';
  const argv = new Argv(args, `${NODE_MANAGER.valued} ${NODE_MANAGER.folder}`, !isNpm);
  const shift = () => (isNpm ? argv.operands.shift() : argv.shift());
  const workspace = argv.operands[0] === 'workspace' ? shift() && shift() : argv.values(WORKSPACE)[0];
  const isExplicit = /^run(-script)?$/.test(argv.operands[0] ?? '') && Boolean(shift());
  const [name, ...rest] = argv.operands;
  if (!name || (!isExplicit && (isNpm ? !/^(start|version)$/.test(name) : OWN_COMMAND.test(name)))) return;

  const scope = call.scope.fork();
  for (const folder of argv.values(NODE_MANAGER.folder)) scope.enter(folder);
  if (workspace) enterWorkspace(scope, workspace);
  const { folder, scripts } = packageAbove(scope, scope.cwd);
  const extra = rest.filter((word, at) => word !== '--' || at > 0);
  const own = scripts[name];
  const isScript = typeof own === 'string';
  within(call, name, scope, () => {
    for (const script of [`pre${name}`, name, `post${name}`]) {
      const code = scripts[script];
      const words = script === name ? extra.map(shellQuote) : [];
      if (typeof code === 'string') call.script([code, ...words].join(' '), scope.fork(folder));
    }
  });
  // pnpm has a `deploy` of its own, which only copies a package.
  if (isScript || isExplicit || `${program} ${name}` !== 'pnpm deploy')
    followName(call, name, [...args, isScript ? own : '']);
  // All but npm go on to look for a program of that name.
  if (!isScript && !isNpm) call.run([name, ...extra], scope);
}

const RECIPE = /^@?([\w./-]+)[^:=\n]*:(?![:=])(.*)\n((?:[ \t]+.*\n|\n)*)/gm;
const VARIABLE = /^(?:export +)?(\w+) *[:?]?= *["']?(.*?)["']?$/gm;
const REFERENCE = /\$\$|\$[({](\w+)[)}]|\$[@<^*]|\{\{ *(\w+) *\}\}/g;

/** Plain recipes and variables only. Includes, patterns and functions aren't followed. */
const recipes =
  (...files: string[]): ProgramHandler =>
  (call) => {
    const argv = new Argv(call.args, '-C --directory -f --file --justfile');
    if (argv.has('-n --dry-run --just-print -q -h --help --list --show --summary')) return;
    const scope = call.scope.fork();
    for (const folder of argv.values('-C --directory')) scope.enter(folder);
    const [source = ''] = [...argv.values('-f --file --justfile'), ...files].flatMap(
      (name) => readSource(scope, name) ?? [],
    );
    const text = `${source.replace(/\r|\\\r?\n/g, '')}\n`;
    const assignments = [...`MAKE=make\n${text}${argv.operands.join('\n')}`.matchAll(VARIABLE)];
    const variables = new Map(assignments.map(([, name, value]) => [name, value]));
    const expand = (line: string) =>
      line.replace(REFERENCE, (all, make, just) =>
        all === '$$' && call.program !== 'just' ? '$' : (variables.get(make ?? just) ?? UNKNOWN),
      );
    const targets = new Map([...text.matchAll(RECIPE)].map(([, name, needs, body]) => [name, { needs, body }]));
    const goals = new Set(argv.operands);
    for (const goal of goals) {
      const { needs, body = '' } = targets.get(goal) ?? {};
      const inner = scope.fork();
      within(call, goal, inner, () => {
        for (const needed of listOf(needs?.replace(/#.*/, ''))) goals.add(needed);
        for (const line of body.split('\n')) call.script(expand(expand(line.replace(/^[\s@+-]+/, ''))), inner.fork());
      });
      if (argv.operands.includes(goal)) followName(call, goal, [...call.args, body]);
    }
  };

/** For a runner whose tasks aren't read. */
const namedTask: ProgramHandler = (call) => {
  const argv = new Argv(call.args, '--filter -F --scope -p --projects');
  const [task = ''] = argv.operands.filter((word) => !/^(run|run-script|task)$/.test(word));
  if (!argv.has('-n --dry* --list --summary')) followName(call, task, call.args);
};

export const TASK_RUNNERS: [RegExp, ProgramHandler][] = [
  [/make|gmake/, recipes('GNUmakefile', 'makefile', 'Makefile')],
  [/just/, recipes('justfile', 'Justfile', '.justfile')],
  [/task|turbo|nx|ng|lerna|mise|poe|invoke|inv|composer|gulp|grunt|mage/, namedTask],
];

/** A script of the project's, in any language. Only a shell's is read, and only what it does under no condition. */
export function followScriptFile(call: ProgramCall, file: string, args: string[], isShell = false): void {
  const scope = call.scope.fork();
  const code = readSource(scope, file, MAX_SHELL_SCRIPT_BYTES);
  if (code && (isShell || /^#!.*\b(ba|da|z)?sh\b/.test(code))) {
    scope.set('0', [file]);
    scope.set('BASH_SOURCE', [file]);
    scope.setArguments(args);
    within(call, file, scope, () => call.script(code, scope, { skipsBranches: true }));
  }
  // In db/reset.ts, the folder is part of the name.
  followName(call, /(?:\b(?:db|database)\/)?[^/]*$/.exec(file.replace(/\.\w+$/, ''))?.[0] ?? '', args);
}
