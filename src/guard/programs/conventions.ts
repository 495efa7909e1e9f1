// What can be told of a program or a script that no table knows, from the words that most of them use.
import { statSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import { exists } from '../../core/paths.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall } from '../shell/program-call.ts';
import { ELSEWHERE } from './releases.ts';
import { isNamed } from './rule.ts';

/** Words that may stand beside the telling ones in a name. Any other, as in `deploy:check`, may change the meaning. */
const FILLER = /^(prod|production|live|to|all|full|force|hard|app|site|web|api|docs|npm|pypi|packages?|infra|prisma)$/;

/** Tested against the other words of a name, in alphabetical order. */
const NAMES: [RegExp, string][] = [
  [/^(re)?deploy$/, 'deploys'],
  [/^publish$/, 'publishes'],
  [/^destroy$/, 'destroys infrastructure'],
  [/^(db|database) (destroy|drop|nuke|purge|recreate|reset|rollback|truncate|wipe)$/, 'resets a database'],
  [/^(db )?((down|fresh) migrat\w+|migrat\w+ (reset|revert|rollback|undo))$/, 'reverts migrations'],
];

const ONLY_TRIES = /\b(dry-?run|help|what-?if|pretend)\b|(^| )(-h|--check|status|plan|diff)( |$)/i;
const isForReal = (text: string) => !ELSEWHERE.test(text.replaceAll('/dev/', '')) && !ONLY_TRIES.test(text);

/** For a task or a script with a name such as `deploy` or `db:reset`. `details` may say that it only tries. */
export function followName({ report }: ProgramCall, name: string, details: readonly string[]): void {
  const words = name.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  const telling = words.filter((word) => word && !FILLER.test(word)).sort();
  const [, act] = NAMES.find(([pattern]) => pattern.test(telling.join(' '))) ?? [];
  if (act && isForReal(details.join(' ')))
    report({ type: 'risk', kind: 'irreversible', cost: `${act}, to judge by the name "${name}"` });
}

const RESETS =
  /(?:^| )((?:db|database|schema)[ :](?:drop|reset|wipe|rollback)|migrat(?:e|ions?)[ :](?:reset|fresh|refresh|rollback|revert|down|undo|backwards))(?: |$)/;
const TO_PRODUCTION = /(^| )--(prod(uction)?|(env|environment|stage|target)[ =]prod(uction)?)( |$)/;

/** What a subcommand means to nearly every program that has it. */
const SUBCOMMANDS: [RegExp, string][] = [
  [/^deploy( |$)/, 'deploys'],
  [/^(un)?publish( |$)/, 'changes what is published'],
  [/^destroy(-\w+)?( |$)/, 'destroys infrastructure'],
  [/^(pr|mr|pull-request) merge( |$)/, 'merges a pull request'],
  [/^(\S+ )?(volume|bucket|cluster|database|pool|service)s? (delete|destroy)( |$)/, 'deletes a resource'],
];
/** These take any word, or act on this machine unless they are told otherwise. */
const NO_SUCH_SUBCOMMAND =
  /which|whereis|type|man|tldr|apropos|pgrep|ag|ack|locate|tree|du|stat|file|vi|vim|nano|code|pytest|jest|vitest|mocha|yalc|dfx|anchor|mike|ember|hygen|plop/;

/** Subcommands such as `db reset` and `deploy`. */
export function followSubcommand({ program, args, scope, report }: ProgramCall): void {
  const end = args.findIndex((word) => /^-|\s/.test(word));
  const words = args.slice(0, end === -1 ? undefined : end).join(' ');
  const line = args.join(' ');
  const judge = (act: string, by: string) => {
    if (isForReal(line)) report({ type: 'risk', kind: 'irreversible', cost: `${act}, to judge by the words "${by}"` });
  };
  const resets = RESETS.exec(words)?.[1] ?? /\bmigrate --(revert|rollback|down)\b/.exec(line)?.[0];
  const [, act] = SUBCOMMANDS.find(([pattern]) => pattern.test(words)) ?? [];
  if (resets) judge('deletes data', resets);
  if (!act || isNamed(program, NO_SUCH_SUBCOMMAND)) return;
  // To a linter, `deploy` is the folder of that name.
  if (TO_PRODUCTION.test(line) || !exists(scope.locate(args[0] ?? ''))) judge(act, words);
}

const OUTPUT = '-o --out --output --outfile --outFile --out-file --output-file --outputFile --output-path';
/** To these, `-o` means something else. */
const NO_OUTPUT =
  /nm|od|strings|lsof|ag|ack|ugrep|vi|vim|nvim|code|open|join|pr|df|make|jest|ssh|mount|xclip|http-server/;
/** What these write is there to be replaced, unless it is given the name of a source file. */
const BUILDERS = /ld|as|tsc|esbuild|rollup|webpack|browserify|babel|swc|terser|uglifyjs|sass|postcss|tailwindcss/;
const SOURCE = /(?<!\.d)\.(c|s|tsx?|jsx|scss)$/;

/** A file that exists and is named after `-o` or `--output`. An executable one is the last build's. */
export function followOutput({ program, args, scope, report }: ProgramCall): void {
  if (scope.host !== undefined || !args.some((word) => /^(-o$|--out)/.test(word))) return;
  const argv = new Argv(args, OUTPUT);
  for (const name of isNamed(program, NO_OUTPUT) ? [] : argv.values(OUTPUT)) {
    const path = scope.locate(name);
    const stat = quietly(() => statSync(path));
    const isEdit = argv.operands.includes(name);
    const isBuilder = isNamed(program, BUILDERS);
    if ((isBuilder ? SOURCE.test(name) : !isEdit) && stat?.isFile() && !(stat.mode & 0o100))
      report({ type: 'write', path, destroys: isBuilder ? 'content' : 'file' });
  }
}
