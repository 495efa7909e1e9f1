import { isBeyondUndo } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramHandler } from '../shell/program-call.ts';
import { ShellScope } from '../shell/scope.ts';

const VALUED =
  '-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net --platform ' +
  '--entrypoint -l --label --add-host --link -f --file --project-name --profile -H --host --context -a --app ' +
  '-n --namespace --image --restart -r --remote';

/** A command in a new container can lose no file there, but reaches databases and clouds like any other. */
export const newContainer: ProgramHandler = ({ program, args, run, script, keeping }) => {
  const argv = new Argv(args, VALUED, true);
  if (/^(compose|container)$/.test(argv.operands[0] ?? '')) argv.shift();
  if (argv.shift() !== 'run') return;
  // Heroku takes no image. Otherwise an image such as hashicorp/terraform is named after the program that it runs.
  const image = program === 'heroku' ? '' : argv.shift().replace(/[:@].*|-cli$/g, '');
  const words = [...argv.values('--entrypoint'), ...argv.operands];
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
