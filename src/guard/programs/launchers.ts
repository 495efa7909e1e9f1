// Programs that start commands and don't wait for them, or start several. Unlike wrappers, they hide how those end.
import { Argv } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';

function start({ run, script, scope }: ProgramCall, words: string[]): undefined {
  if (words.length === 1) script(words.join(), scope.fork());
  else run(words, scope.fork());
}

const tmux: ProgramHandler = (call) => {
  const argv = new Argv(call.args, '-L -S -f -s -t -n -c -e -x -y', true);
  const command = argv.shift();
  if (/^(new|neww|new-session|new-window|splitw|split-window|run|run-shell)$/.test(command)) start(call, argv.operands);
  if (/^send(-keys)?$/.test(command)) start(call, [argv.operands.join('').replace(/(Enter|C-m)$/, '')]);
};

const concurrently: ProgramHandler = (call) => {
  for (const line of new Argv(call.args, '-n --names -c --prefix-colors -p --prefix -s --success').operands)
    start(call, [line.replace(/^(npm|pnpm|yarn|bun):/, '$1 run ')]);
};

const runAll: ProgramHandler = (call) => {
  for (const task of new Argv(call.args).operands) start(call, [`npm run ${task}`]);
};

export const LAUNCHERS: [RegExp, ProgramHandler][] = [
  [/tmux/, tmux],
  [/screen/, (call) => start(call, new Argv(call.args, '-S -c -p -t -r -x -X', true).operands)],
  [/at|batch/, (call) => start(call, [call.stdin.text ?? ''])],
  [/concurrently/, concurrently],
  [/npm-run-all|npm-run-all2|run-s|run-p/, runAll],
];
