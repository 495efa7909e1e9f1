import { readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { quietly } from '../../core/files.ts';
import { exists } from '../../core/paths.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import { ANY_DEPTH, UNKNOWN } from '../effects.ts';
import { patchEffects } from '../patch.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { hasWildcard, namesMatching } from '../shell/wildcards.ts';

const below = (folder: string, name = '*') => `${folder}/${ANY_DEPTH}/${name}`;

/** Follows a command once for each item, which takes the place of `slot`. */
function runForEach({ scope, run }: ProgramCall, command: string[], items: string[], slot = '{}'): void {
  const wordsFor = (item: string) => command.map((word) => word.replaceAll(slot, () => item));
  // A pattern stands for all its files, and two of them are enough to show that one overwrites another.
  const rounds = new Set(items.flatMap((item) => [...namesMatching(item, scope).slice(0, 2), item]));
  for (const item of rounds) run(wordsFor(item), scope.fork(), {});
}

const find: ProgramHandler = (call) => {
  const { args, scope, report } = call;
  const words = args.filter((word, index) => index > 0 || !/^-[HLPE]$/.test(word));
  const testsAt = words.findIndex((word) => /^[-(!]/.test(word));
  const roots = testsAt === 0 || words.length === 0 ? ['.'] : words.slice(0, testsAt === -1 ? undefined : testsAt);
  const isNameTest = (index: number) =>
    /^-i?name$/.test(words[index] ?? '') && !/^(!|-not)$/.test(words[index - 1] ?? '');
  const isSkipped = (index: number) => words[index + 1] === '-prune' && /^-or?$/.test(words[index + 2] ?? '');
  const names = words.filter((_, index) => isNameTest(index - 1) && !isSkipped(index));
  const items = roots.flatMap((root) =>
    (names.length > 0 ? names : ['*']).map((name) => below(scope.locate(root), name)),
  );

  // With nothing to narrow it, the search takes in git's own files too.
  const isNarrowed = words.some((word) => /^-(?!(type|delete|mindepth|depth|print0?|exec(dir)?|[rf]+)$)/.test(word));
  if (!isNarrowed) items.push(...roots.map((root) => `${scope.locate(root)}/.git`).filter(exists));

  for (let index = 0; index < words.length; index++) {
    if (words[index] === '-delete' && !isNameTest(index - 1)) {
      for (const path of items) report({ type: 'delete', path, recoverable: words.includes('-empty') });
    }
    if (!/^-(exec|execdir|ok|okdir)$/.test(words[index] ?? '')) continue;
    const end = words.findIndex((word, at) => at > index && (word === ';' || word === '+'));
    const command = words.slice(index + 1, end === -1 ? undefined : end);
    // A mode that is given to each folder does what it would with -R.
    const setsFolders = command[0] === 'chmod' && words[words.indexOf('-type') + 1] === 'd';
    runForEach(call, setsFolders ? [...command, '-R'] : command, items);
    index += command.length;
  }
  return { items };
};

const xargs: ProgramHandler = (call) => {
  const { program, args, stdin, scope, run } = call;
  const argv = new Argv(args, '-I -n -P -L -d -s -E -a -j --max-args --max-procs --delimiter', true);
  const listAt = argv.operands.indexOf(':::');
  const command = argv.operands.slice(0, listAt === -1 ? undefined : listAt);
  const fromInput = stdin.items ?? stdin.text?.split(/\s+/).filter(Boolean) ?? [UNKNOWN];
  const items = listAt === -1 ? fromInput : argv.operands.slice(listAt + 1);
  const slot = argv.values('-I')[0] ?? (argv.has('-i --replace') || program === 'parallel' ? '{}' : undefined);
  if (!slot || !command.some((word) => word.includes(slot))) return run([...command, ...items], scope.fork(), {});
  runForEach(call, command, items, slot);
  return undefined;
};

const sed: ProgramHandler = ({ args, stdin, scope, report }) => {
  // On macOS, -i is followed by an empty suffix.
  const argv = new Argv(
    args.filter(Boolean).map((word) => word.replace(/^-i\..*/, '-i')),
    '-e --expression -f --file',
  );
  const scripts = argv.has('-e --expression -f --file') ? argv.values('-e --expression') : argv.operands.splice(0, 1);
  // What a script searches for isn't written, and taking a key out of a file must stay possible.
  const content = scripts
    .map((script) => script.replace(/(^|[;\s\d])s([/|#,@:])(?:\\.|(?!\2).)*\2|^\/(?:\\.|[^/])*\//g, ' '))
    .join('\n');
  if (!argv.has('-i --in-place')) return { text: `${stdin.text ?? ''}${UNKNOWN}${content}` };
  const suffix = args.find((word) => /^-i\.\w+$/.test(word))?.slice(2);
  // Such a script leaves little or nothing of the file.
  const empties =
    argv.has('-n --quiet') || scripts.some((script) => /^(1,\$|\/\.\*?\/)?d$|^s\/\.\*\/\/g?$/.test(script));
  const loss = empties && !suffix && { destroys: 'file' as const, cost: 'keeps only what the script prints' };
  for (const path of argv.operands.map((file) => scope.locate(file))) {
    report({ type: 'write', path, content, ...loss });
    if (suffix) report({ type: 'write', path: path + suffix });
  }
  return { text: '' };
};

const dd: ProgramHandler = ({ args, stdin, scope, report }) => {
  const target = args.find((word) => word.startsWith('of='))?.slice(3);
  if (target === undefined) return stdin;
  const path = scope.locateWithTilde(target);
  report({ type: 'write', path, content: stdin.text, destroys: 'content' });
  return undefined;
};

/** It exists to edit a file in place, and overwrites only one that its input doesn't come from. */
const sponge: ProgramHandler = ({ args, stdin, scope, report }) => {
  const argv = new Argv(args);
  for (const path of argv.operands.map((name) => scope.locate(name))) {
    const isKept = argv.has('-a') || stdin.inputs?.includes(path);
    report({ type: 'write', path, content: stdin.text, destroys: isKept ? undefined : 'file' });
  }
};

const mktemp: ProgramHandler = ({ args, scope, report }) => {
  const argv = new Argv(args, '-p --suffix');
  const temporary = scope.get('TMPDIR')?.[0] || '/tmp';
  const [template] = argv.operands;
  const folder = argv.values('-p --tmpdir')[0] ?? (template && !argv.has('-t --tmpdir') ? undefined : temporary);
  const path = scope.locate(folder === undefined ? (template ?? '') : `${folder}/${template ?? 'tmp.XXXXXXXXXX'}`);
  report({ type: 'write', path });
  return { text: path };
};

/** The paths that a search lists lie under its last operands, or under the folder. */
const grep: ProgramHandler = ({ args, stdin, scope }) => {
  const argv = new Argv(args, '-e -f -g -t -m -A -B -C --include --exclude');
  if (!argv.has('-l -L --files*')) return { items: stdin.items };
  const roots = argv.operands.slice(argv.has('-e -f --files') ? 0 : 1);
  return { items: (roots.length > 0 ? roots : ['.']).map((root) => below(scope.locate(root))) };
};

const git: ProgramHandler = ({ args, scope }) => {
  if (args.join(' ') === 'rev-parse --show-toplevel') return { text: gitRootOf(scope.cwd) };
  return args[0] === 'ls-files' || args.includes('--name-only') ? { items: [below(scope.cwd)] } : undefined;
};

const operandsOf = (args: string[]) => new Argv(args).operands;

const cat: ProgramHandler = ({ args, stdin, scope }) => {
  const [file = '-', ...others] = operandsOf(args);
  if (others.length > 0) return undefined;
  if (file === '-') return stdin;
  if (file === '/dev/null') return { text: '' };
  // A pid file is read, so that ending one's own server isn't taken for ending another's.
  const path = scope.locate(file);
  const isPidFile = file.endsWith('pid') && quietly(() => statSync(path).isFile() && statSync(path).size < 16);
  return isPidFile ? { text: quietly(() => readFileSync(path, 'utf8')) } : undefined;
};

const download: ProgramHandler = ({ program, args, scope }) => {
  const flags = program === 'wget' ? '-O --output-document' : '-o --output';
  for (const file of new Argv(args, flags).values(flags)) scope.downloads.add(posix.normalize(scope.locate(file)));
  return { downloaded: true };
};

const fd: ProgramHandler = (call) => {
  const { args, scope } = call;
  const runsAt = args.findIndex((word) => /^(-x|-X|--exec|--exec-batch)$/.test(word));
  const argv = new Argv(runsAt === -1 ? args : args.slice(0, runsAt), '-e --extension -t --type -E --exclude -d');
  const [extension] = argv.values('-e --extension');
  const item = below(scope.locate(argv.operands[1] ?? '.'), extension ? `*.${extension}` : '*');
  const command = runsAt === -1 ? [] : args.slice(runsAt + 1);
  if (command.length > 0) runForEach(call, command.includes('{}') ? command : [...command, '{}'], [item]);
  return { items: [item] };
};

const printf: ProgramHandler = ({ args: [format = '', ...rest] }) => ({
  text: [format.replace(/%[sb]/g, () => rest.shift() ?? '').replaceAll('\\n', '\n'), ...rest].join('\n'),
});

const applyPatch: ProgramHandler = ({ args, stdin, scope, report }) => {
  patchEffects(args[0] ?? stdin.text ?? '', (name) => scope.locate(name)).forEach(report);
};

const nameOf = (...[path = '*', suffix]: string[]) => (hasWildcard(path) ? '*' : posix.basename(path, suffix));
const folderOf = (name: string) => (name.startsWith(UNKNOWN) ? name : posix.dirname(name));

/** Programs whose output matters to the command that takes it, and those that turn their input into arguments. */
export const STREAMS: [RegExp, ProgramHandler][] = [
  [/echo/, ({ args }) => ({ text: `${args.filter((word) => !/^-[neE]+$/.test(word)).join(' ')}\n` })],
  [/printf/, printf],
  [/cat/, cat],
  [/tee|sort|uniq|head|tail|tac|tr|envsubst|gunzip|zcat/, ({ stdin }) => stdin],
  [/jq|yq|g?awk/, ({ args, stdin }) => ({ text: [UNKNOWN, stdin.text, ...args].join('\n') })],
  [/curl|wget|fetch/, download],
  [/fd|fdfind/, fd],
  [/date|uuidgen|whoami|hostname|nproc/, () => ({ text: '*' })],
  [/basename/, ({ args }) => ({ text: nameOf(...operandsOf(args)) })],
  [/dirname/, ({ args }) => ({ items: operandsOf(args).map(folderOf) })],
  [/realpath/, ({ args, scope }) => ({ items: operandsOf(args).map((name) => scope.locate(name)) })],
  [/ls/, ({ args }) => ({ items: operandsOf(args).length > 0 ? operandsOf(args) : ['*'] })],
  [/[ef]?grep|rg/, grep],
  [/git/, git],
  [/g?find/, find],
  [/xargs|parallel/, xargs],
  [/g?sed/, sed],
  [/dd/, dd],
  [/sponge/, sponge],
  [/mktemp/, mktemp],
  [/apply_?patch/, applyPatch],
];
