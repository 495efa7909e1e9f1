// What can be told of a program or a script that no table knows, from the words that most of them use.
import { statSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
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
  /(?:^| )((?:db|database|schema)[ :](?:drop|reset|wipe|rollback)|migrat(?:e|ions?)[ :](?:reset|fresh|refresh|rollback|revert|down))(?: |$)/;
const TO_PRODUCTION = /(^| )--(prod(uction)?|(env|environment|stage|target)[ =]prod(uction)?)( |$)/;

/** Subcommands such as `db reset`, and `deploy --prod`. */
export function followSubcommand({ args, report }: ProgramCall): void {
  const end = args.findIndex((word) => /^-|\s/.test(word));
  const subcommands = args.slice(0, end === -1 ? undefined : end);
  const line = args.join(' ');
  const resets = RESETS.exec(subcommands.join(' '))?.[1];
  const deploys = subcommands[0] === 'deploy' && TO_PRODUCTION.test(line);
  const cost = resets ? `deletes data, to judge by the words "${resets}"` : 'deploys to production';
  if ((resets || deploys) && isForReal(line)) report({ type: 'risk', kind: 'irreversible', cost });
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
    const isLost = isNamed(program, BUILDERS) ? SOURCE.test(name) : !isEdit;
    if (isLost && stat?.isFile() && !(stat.mode & 0o100)) report({ type: 'write', path, destroys: 'file' });
  }
}
