import type { EffectDetail } from '../effects.ts';
import { Argv, listOf } from '../shell/argv.ts';
import type { PipeData, ProgramCall } from '../shell/invocation.ts';

/** A program that runs the command in its arguments. */
export interface Wrapper {
  names: RegExp;
  /** The flags that take a value. */
  valued?: string;
  /** The flags that name the folder to run in. */
  folder?: string;
  /** The flags whose value is a shell line to run. */
  line?: string;
  /** Flags with which it runs nothing. */
  harmless?: string;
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

export const WRAPPERS: Wrapper[] = [
  { names: /sudo|doas/, valued: '-u --user -g --group -p -C -h -U', folder: '-D --chdir', harmless: '-l -v' },
  { names: /su/, valued: '-s', line: '-c --command', skips: 1 },
  { names: /env/, valued: '-u --unset', folder: '-C --chdir', line: '-S --split-string' },
  { names: /command|builtin|noglob|nocorrect/, harmless: '-v -V', inPlace: true },
  { names: /exec|nohup|setsid|time|busybox|unbuffer|chronic|caffeinate|corepack|cross-env|shx|rtk/, valued: '-o' },
  // Fish's keywords, which bash's grammar takes for programs.
  { names: /and|or|not|begin/, inPlace: true },
  { names: /nice|ionice|stdbuf|strace|ltrace|xvfb-run|valgrind|dotenv/, valued: '-n -c -o -e -i -s -p' },
  { names: /g?timeout|taskset|chrt/, valued: '-s --signal -k --kill-after', skips: 1 },
  { names: /flock/, valued: '-w', line: '-c --command', skips: 1 },
  { names: /watch/, valued: '-n --interval', joins: true },
  { names: /script/, line: '-c --command', skips: 1 },
  { names: /npx|bunx|pnpx|uvx/, valued: '-p --package --from --with', line: '-c --call' },
  { names: /npm|pnpm|yarn|bun/, after: /^(exec|dlx|x) /, valued: '-p --package --filter -w', line: '-c --call' },
  { names: /pnpm|yarn/, after: /^(?=rimraf|del-cli|shx|prisma|kill-port|playwright)/ },
  { names: /uv|poetry|pipenv|pdm|pipx|conda|rye|hatch/, after: /^run /, valued: '-n -p --python --with' },
  { names: /bundle|mise|asdf/, after: /^exec / },
  { names: /ssh/, valued: '-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W', skips: 1, joins: true, remote: true },
  {
    names: /docker|podman|docker-compose/,
    after: /^(compose )?exec /,
    valued: '-e --env -u --user -w --workdir',
    skips: 1,
    remote: true,
  },
  { names: /kubectl|oc/, after: /^exec /, valued: '-n --namespace -c --container', skips: 1, remote: true },
  { names: /adb/, after: /^shell /, valued: '-s', joins: true, remote: true },
];

/** Undefined when the program isn't being used as this wrapper. */
export function unwrap(wrapper: Wrapper, invocation: ProgramCall): PipeData | undefined {
  const valued = [wrapper.valued, wrapper.folder, wrapper.line].join(' ');
  // Its flags may stand before and after its own words, so they are read in stages.
  const stages = [new Argv(invocation.args, valued, true)];
  const operands = () => stages.at(-1)?.operands ?? [];
  const pass = (count: number) => stages.push(new Argv(operands().slice(count), valued, true));
  if (wrapper.after) {
    const matched = wrapper.after.exec(`${operands().slice(0, 2).join(' ')} `)?.[0];
    if (matched === undefined) return undefined;
    pass(listOf(matched).length);
  }
  pass(wrapper.skips ?? 0);
  if (stages.some((argv) => argv.has(wrapper.harmless ?? ''))) return {};

  const scope = wrapper.inPlace ? invocation.scope : invocation.scope.fork();
  for (const folder of stages.flatMap((argv) => argv.values(wrapper.folder))) scope.enter(folder);
  const [first, ...others] = dropAssignments(operands());
  const [line] = stages.flatMap((argv) => argv.values(wrapper.line));
  const follow = () => {
    if (line !== undefined) return invocation.script(line, scope);
    if (first === undefined)
      return wrapper.joins && invocation.stdin.text ? invocation.script(invocation.stdin.text, scope) : {};
    // A package may be given with its version, as in rimraf@5.
    const words = [first.replace(/(?<=\w)@[\w.^~-]+$/, ''), ...others];
    return wrapper.joins ? invocation.script(words.join(' '), scope) : invocation.run(words, scope);
  };
  return wrapper.remote ? invocation.filtered(asRemote, follow) : follow();
}

function dropAssignments(words: string[]): string[] {
  const first = words.findIndex((word) => !/^\w+=/.test(word));
  return first === -1 ? [] : words.slice(first);
}

/** Elsewhere the fence has nothing to say, and a deletion is simply a risk. */
function asRemote(action: EffectDetail): EffectDetail | undefined {
  if (action.type === 'risk') return action;
  if (action.type === 'signal') return { type: 'risk', kind: 'kill' };
  const loses =
    action.type === 'discard' || (action.type === 'delete' && !action.recoverable && !action.path.startsWith('/tmp/'));
  return loses ? { type: 'risk', kind: 'destructive' } : undefined;
}
