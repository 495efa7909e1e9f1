import { Argv, listOf } from '../shell/argv.ts';
import type { PipeData, ProgramCall } from '../shell/program-call.ts';
import { ShellScope } from '../shell/scope.ts';
import { readSource } from './read-source.ts';
import { lookupIn, type Program } from './rule.ts';

/** A program that runs the command in its arguments. */
interface Wrapper extends Program {
  /** The flags whose value is a shell line to run. */
  line?: string;
  /** The flags that name a file of variables. */
  envFile?: string;
  /** A word that may come first, with flags of its own. */
  group?: RegExp;
  /** It wraps only after these words. */
  after?: RegExp;
  /** How many operands of its own come before the command. */
  skips?: number;
  /** It is part of the shell, so a `cd` through it lasts. */
  inPlace?: true;
  /** It joins the words, and hands them to a shell. */
  joins?: true;
  /** The command runs on another machine or in a container, so its paths aren't ours. */
  remote?: true;
}

const WRAPPERS: Wrapper[] = [
  { names: /sudo|doas/, valued: '-u --user -g --group -p -C -h -U', folder: '-D --chdir', harmless: '-l -v' },
  { names: /su/, valued: '-s', line: '-c --command', skips: 1 },
  { names: /env/, valued: '-u --unset', folder: '-C --chdir', line: '-S --split-string' },
  { names: /command|builtin|noglob|nocorrect/, harmless: '-v -V', inPlace: true },
  { names: /exec|nohup|setsid|time|busybox|unbuffer|chronic|caffeinate|corepack|cross-env|shx|rtk/, valued: '-o' },
  // Fish's keywords, which bash's grammar takes for programs.
  { names: /and|or|not|begin/, inPlace: true },
  { names: /nice|ionice|stdbuf|strace|ltrace|xvfb-run|valgrind/, valued: '-n -c -o -e -i -s -p' },
  { names: /g?timeout|taskset|chrt/, valued: '-s --signal -k --kill-after', skips: 1 },
  { names: /flock/, valued: '-w', line: '-c --command', skips: 1 },
  { names: /watch/, valued: '-n --interval', joins: true },
  { names: /script/, line: '-c --command', skips: 1 },
  { names: /npx|bunx|pnpx|uvx/, valued: '-p --package --from --with', line: '-c --call' },
  {
    names: /npm|pnpm|yarn|bun/,
    after: /^(exec|dlx|x) /,
    valued: '-p --package --filter -F -w --workspace',
    folder: '-C --dir --cwd',
    line: '-c --call',
  },
  { names: /pnpm|yarn/, after: /^(?=rimraf|del-cli|shx|prisma|kill-port|playwright)/ },
  {
    names: /uv|poetry|pipenv|pdm|pipx|conda|mamba|micromamba|rye|hatch|pixi|volta|devbox/,
    after: /^(tool )?run /,
    valued: '-n -p --python --with',
  },
  { names: /bundle|mise|asdf|rbenv|pyenv|fnm|composer/, after: /^exec / },
  { names: /sshpass/, valued: '-p -f' },
  // These add secrets or settings to the environment.
  {
    names: /doppler|op|infisical|dotenvx|railway/,
    after: /^run /,
    valued: '-p --project -c --config -f -e --env --env-file -s',
  },
  { names: /aws-vault|direnv|chamber/, after: /^exec /, skips: 1 },
  { names: /env-cmd/, valued: '-e', envFile: '-f' },
  { names: /dotenv|dotenv-cli/, valued: '-c -v -p', envFile: '-e -f' },
  { names: /ssh/, valued: '-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W', skips: 1, joins: true, remote: true },
  {
    names: /docker|podman|nerdctl|docker-compose/,
    group: /^(compose|container)$/,
    after: /^exec /,
    valued: '-e --env -u --user -f --file -p --project-name --profile --env-file -H --host --context --index',
    folder: '-w --workdir',
    skips: 1,
    remote: true,
  },
  {
    names: /kubectl|oc/,
    after: /^exec /,
    valued: '-n --namespace -c --container --context --kubeconfig',
    skips: 1,
    remote: true,
  },
  { names: /fly|flyctl/, after: /^ssh console /, valued: '-a --app', line: '-C --command', remote: true },
  { names: /gcloud/, after: /^compute ssh /, valued: '--zone --project', line: '--command', skips: 1, remote: true },
  { names: /vagrant/, after: /^ssh /, line: '-c --command', remote: true },
  { names: /lxc|incus|multipass/, after: /^exec /, skips: 1, remote: true },
  { names: /ddev/, after: /^exec /, valued: '-s --service', joins: true, remote: true },
  { names: /adb/, after: /^shell /, valued: '-s', joins: true, remote: true },
];

/** What a wrapper was asked to run. */
export interface Wrapped {
  wrapper: Wrapper;
  /** The operands that it skipped, such as a host's name. */
  target: string;
  folders: string[];
  envFiles: string[];
  /** The NAME=value words before the command. */
  assignments: string[];
  words: string[];
  /** Shell code, which is run in place of `words`. */
  line: string | undefined;
  runsNothing: boolean;
}

const wrappersOf = lookupIn(WRAPPERS, ({ names }) => names);

/** Undefined when the program isn't being used as a wrapper. */
export function unwrap(program: string, args: readonly string[]): Wrapped | undefined {
  for (const wrapper of wrappersOf(program)) {
    const argv = new Argv(args, [wrapper.valued, wrapper.folder, wrapper.line, wrapper.envFile].join(' '), true);
    if (wrapper.group?.test(argv.operands[0] ?? '')) argv.shift();
    if (wrapper.after) {
      const matched = wrapper.after.exec(`${argv.operands.slice(0, 2).join(' ')} `)?.[0];
      if (matched === undefined) continue;
      argv.shift(listOf(matched).length);
    }
    const target = argv.shift(wrapper.skips ?? 0);
    const start = [...argv.operands, ''].findIndex((word) => !/^\w+=/.test(word));
    const [first, ...others] = argv.operands.slice(start);
    // A package may be given with its version, as in rimraf@5.
    const words = first === undefined ? [] : [first.replace(/(?<=\w)@[\w.^~-]+$/, ''), ...others];
    return {
      wrapper,
      target,
      folders: argv.values(wrapper.folder),
      envFiles: argv.values(wrapper.envFile),
      assignments: argv.operands.slice(0, start),
      words,
      line: argv.values(wrapper.line)[0] ?? (wrapper.joins && words.length > 0 ? words.join(' ') : undefined),
      runsNothing: argv.has(wrapper.harmless),
    };
  }
  return undefined;
}

export function followWrapped(
  { wrapper, target, folders, envFiles, assignments, words, line, runsNothing }: Wrapped,
  call: ProgramCall,
): PipeData {
  if (runsNothing) return {};
  const scope = wrapper.remote
    ? ShellScope.on(target || 'another machine')
    : wrapper.inPlace
      ? call.scope
      : call.scope.fork();
  for (const folder of folders) scope.enter(folder);
  // Of such a file, only which database it chooses matters to the guard.
  for (const file of envFiles) {
    const url = /^(?:export )?DATABASE_URL=["']?([^\s"']+)/m.exec(readSource(scope, file) ?? '')?.[1];
    if (url && !scope.get('DATABASE_URL')) scope.set('DATABASE_URL', [url.replace(/\/\/.*@/, '//')]);
  }
  for (const [name = '', ...value] of assignments.map((word) => word.split('='))) scope.set(name, [value.join('=')]);
  if (line !== undefined) return call.script(line, scope);
  if (words.length > 0) return call.run(words, scope);
  return wrapper.joins && call.stdin.text ? call.script(call.stdin.text, scope) : {};
}
