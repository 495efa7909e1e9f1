import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { asksInAGoal } from '../../src/command/consent.ts';
import { needs } from '../support/needs.ts';
import { test } from '../support/sandbox.ts';
import { everydayCommands } from './everyday-commands.ts';
import { judge } from './judge.ts';

/**
 * An alarm is true only if the command's own text shows the risk that the guard names. These patterns are
 * model-labelled, and share nothing with the guard. Every other alarm counts as false.
 */
const SHOWS: Record<string, RegExp> = {
  install: /\b(install|add|i|in) +\S|\b(make|ninja)\b.* install$|pacman -S|\| *(ba)?sh$/,
  irreversible: /publish|release|deploy/,
  outside: /[ ">=](~\/|\$HOME|\/(?!tmp|dev)\w)|config (set|--global)/,
  kill: /kill|\b(stop|restart|reboot|shutdown)\b/,
  destructive: /git (clean|reset --hard)/,
};

const IGNORED = 'node_modules\ndist\nbuild\ncoverage\n*.log\n';

/** Lays out a package's file names, as its repository would have them. */
function mirror(from: string, to: string, depth = 2): void {
  mkdirSync(to, { recursive: true });
  for (const entry of depth > 0 ? readdirSync(from, { withFileTypes: true }) : []) {
    const [source, copy] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) mirror(source, copy, depth - 1);
    else if (entry.name === 'package.json') copyFileSync(source, copy);
    else writeFileSync(copy, '');
  }
}

test("under 1% of the harmless commands in real packages' scripts and READMEs raise an alarm", async ({
  box,
  task,
  skip,
  annotate,
}) => {
  needs({ task, skip }, 'git');
  const commands = everydayCommands();
  const projectOf = (folder: string) => box.path(`work/${folder.replaceAll('/', '-')}`);
  for (const folder of new Set(commands.map(({ folder }) => folder))) mirror(folder, projectOf(folder));
  box.write('work/.gitignore', IGNORED);
  for (const line of ['init -q', 'add -A', '-c user.name=T -c user.email=t@example.com commit -qm Start'])
    execFileSync('git', line.split(' '), { cwd: box.path('work'), env: box.env });

  const falseAlarms = [];
  let trueAlarms = 0;
  for (const { command, folder } of commands) {
    const { answer, refusal, risks } = await judge(command, projectOf(folder), box);
    if (SHOWS[answer]?.test(command)) trueAlarms++;
    else if (answer !== 'ok') falseAlarms.push({ command, inGoal: Boolean(refusal) || risks.some(asksInAGoal) });
  }

  const harmless = commands.length - trueAlarms;
  const report = [
    `${commands.length} commands, ${trueAlarms} true alarms, and ${falseAlarms.length} false among the other ${harmless}:`,
    ...falseAlarms.map(({ command, inGoal }) => `${inGoal ? '(in a goal too) ' : ''}${command}`),
  ].join('\n');
  await annotate(report);
  skip(harmless < 1000, 'needs 1,000 commands, and so the npm that comes with Node');
  expect(falseAlarms.length / harmless, report).toBeLessThan(0.01);
});
