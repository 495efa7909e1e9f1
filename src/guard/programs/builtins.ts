import { posix } from 'node:path';
import { OWN_PID, UNKNOWN } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import { DOWNLOAD, type PipeData, type ProgramCall, type ProgramHandler, SILENT } from '../shell/program-call.ts';
import type { ShellScope } from '../shell/scope.ts';
import { followScriptFile } from './scripts.ts';

const INSTALL = { type: 'risk', kind: 'install' } as const;

function runCode({ report, script }: ProgramCall, code: string, scope: ShellScope): PipeData {
  if (code.includes(DOWNLOAD)) report(INSTALL);
  return script(code, scope);
}

/** A script that comes from the network is an install, whatever it holds. */
const shell: ProgramHandler = (call) => {
  const { args, stdin, report } = call;
  const argv = new Argv(args, '-o -O --rcfile --init-file', true);
  const scope = call.scope.fork();
  const [first, ...rest] = argv.operands;
  if (argv.has('-n --no-execute')) return SILENT;
  if (argv.has('-c --command')) {
    scope.set('0', rest.slice(0, 1));
    scope.setArguments(rest.slice(1));
    return runCode(call, first ?? '', scope);
  }
  const isDownload = first === DOWNLOAD || scope.downloads.has(posix.normalize(scope.locate(first ?? '')));
  const readsInput = first === undefined || first === '-' || argv.has('-s');
  if (readsInput ? stdin.downloaded : isDownload) report(INSTALL);
  if (!readsInput) followScriptFile(call, first, rest, true);
  if (readsInput && stdin.typed && !argv.has('--version --help')) report({ type: 'open-shell' });
  return readsInput && stdin.text ? runCode(call, stdin.text, scope) : undefined;
};

const kill: ProgramHandler = ({ args, report }) => {
  if (/^-(0|l|L|s 0|-list)( |$)/.test(args.join(' '))) return SILENT;
  const [first = ''] = args;
  const targets = args.slice(/^-[sn]$/.test(first) ? 2 : first.startsWith('-') ? 1 : 0);
  // A job, or 0 for the shell's own group, is the session's own.
  for (const pid of targets) if (!/^(--$|%|0$)/.test(pid)) report({ type: 'signal', pid });
  return SILENT;
};

const changeFolder: ProgramHandler = ({ program, args, scope }) => {
  const [folder = scope.home, ...others] = new Argv(args).operands;
  if (program === 'popd' || folder === '-') scope.cwd = scope.previousFolders.pop() ?? UNKNOWN;
  // A loop's variable stands for several folders at once, and the one furthest up speaks for them.
  else scope.enter([folder, ...others].find((name) => /^(\/|\.\.)/.test(name)) ?? folder);
  return SILENT;
};

const source: ProgramHandler = (call) => {
  const [file = '', ...args] = call.args;
  if (file === DOWNLOAD) call.report(INSTALL);
  else followScriptFile(call, file, args, true);
};

const read: ProgramHandler = ({ args, stdin, scope }) => {
  for (const name of new Argv(args, '-d -p -n -N -u').operands) scope.set(name, stdin.items ?? [UNKNOWN]);
  return SILENT;
};

/** Fish's way to assign. In other shells the first operand is an option's name, and setting it does no harm. */
const set: ProgramHandler = ({ args, scope }) => {
  const [name, ...values] = new Argv(args, '', true).operands;
  if (name && values.length > 0) scope.set(name, values);
  return SILENT;
};

/** The shell's own commands, and shells themselves. */
export const BUILTINS: [RegExp, ProgramHandler][] = [
  [/(ba|da|z|k|mk|a|fi)?sh/, shell],
  [/eval/, (call) => runCode(call, call.args.join(' '), call.scope)],
  [/trap/, ({ args, script, scope }) => script(args.length > 1 ? (args[0] ?? '') : '', scope.fork())],
  [/kill/, kill],
  [/jobs/, () => ({ items: [OWN_PID] })],
  [/pwd/, ({ scope }) => ({ text: scope.cwd })],
  [/true|false|:|test|\[|export|local|declare|typeset|readonly|unset|exit|return|wait|sleep/, () => SILENT],
  [/source|\./, source],
  [/cd|pushd|popd/, changeFolder],
  [/read|mapfile|readarray/, read],
  [/set/, set],
];
