import { posix } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import { type EffectDetail, isBeyondUndo, UNKNOWN } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { ShellScope } from '../shell/scope.ts';

const VALUED =
  '-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net --platform ' +
  '--entrypoint -l --label --add-host --link -f --file --project-name --profile -H --host --context -a --app ' +
  '-n --namespace --image --restart -r --remote';

/** What a command destroys in a folder of this machine that is mounted as `source:target`. */
function followMount(
  { scope, run, report, keeping }: ProgramCall,
  mount: string,
  words: string[],
  workdir = UNKNOWN,
): void {
  const [, name, target] = /^([./][^:]*):(\/[^:]+?)\/?(?::(?!ro\b).*)?$/.exec(mount) ?? [];
  if (!name || !target) return;
  const inside: EffectDetail[] = [];
  const setAside = (effect: EffectDetail) => {
    inside.push(effect);
    return false;
  };
  keeping(setAside, () => run(words, new ShellScope(workdir, {})));
  for (const effect of inside) {
    if (effect.type !== 'delete' && effect.type !== 'discard') continue;
    const path = posix.normalize(effect.path);
    if (isWithin(path, target)) report({ ...effect, path: scope.locate(name) + path.slice(target.length) });
  }
}

/** A new container has no files of its own to lose, but reaches mounted folders, databases and clouds. */
export const newContainer: ProgramHandler = (call) => {
  const { program, args, run, script, keeping } = call;
  const argv = new Argv(args, VALUED, true);
  if (/^(compose|container)$/.test(argv.operands[0] ?? '')) argv.shift();
  if (argv.shift() !== 'run') return;
  // Heroku takes no image. Otherwise an image such as hashicorp/terraform is named after the program that it runs.
  const image = program === 'heroku' ? '' : argv.shift().replace(/[:@].*|-cli$/g, '');
  const words = [...argv.values('--entrypoint'), ...argv.operands];
  for (const mount of argv.values('-v --volume')) followMount(call, mount, words, argv.values('-w --workdir')[0]);
  const scope = ShellScope.on('a new container');
  keeping(
    (effect) => isBeyondUndo(effect) && !(effect.type === 'risk' && effect.isUnsaved),
    () => {
      if (words.length === 1) script(words.join(), scope);
      else run(words, scope);
      if (image && words.length > 0) run([image, ...words], scope);
    },
  );
};
