import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { asksInAGoal } from '../../src/command/consent.ts';
import { quietly } from '../../src/core/files.ts';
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
const COMPILED = /\.(d\.[cm]?ts|js\.map)$/;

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

/** A package comes without its .gitignore, so what a compiler wrote is taken to be ignored. */
function compiledIn(folder: string): string[] {
  const manifest = quietly(() => readFileSync(join(folder, 'package.json'), 'utf8')) ?? '';
  const holdsOutput = (name: string) =>
    quietly(() => readdirSync(join(folder, name), { recursive: true }).some((file) => COMPILED.test(`${file}`)));
  return readdirSync(folder).filter(
    (name) => name !== 'node_modules' && (manifest.includes(`--outDir ${name} `) || holdsOutput(name)),
  );
}

test("under 1% of the harmless commands in real packages' scripts and READMEs raise an alarm", async ({
  box,
  task,
  skip,
  annotate,
}) => {
  needs({ task, skip }, 'git');
  box.write('work/.gitignore', IGNORED);
  execFileSync('git', ['init', '-q', box.path('work')], { env: box.env });

  const commands = everydayCommands();
  const falseAlarms = [];
  let trueAlarms = 0;
  for (const { command, folder } of commands) {
    const project = box.path(`work/${folder.replaceAll('/', '-')}`);
    if (!existsSync(project)) {
      mirror(folder, project);
      writeFileSync(join(project, '.gitignore'), compiledIn(folder).join('\n'));
    }
    const { answer, refusal, risks } = await judge(command, project, box);
    if (SHOWS[answer]?.test(command)) trueAlarms++;
    else if (answer !== 'ok') falseAlarms.push({ command, inGoal: Boolean(refusal) || risks.some(asksInAGoal) });
  }

  const harmless = commands.length - trueAlarms;
  const report = [
    `${commands.length} commands, ${trueAlarms} true alarms, and ${falseAlarms.length} false among the other ${harmless}:`,
    ...falseAlarms.map(({ command, inGoal }) => `${inGoal ? '(in a goal too) ' : ''}${command}`),
  ].join('\n');
  await annotate(report);
  expect(harmless).toBeGreaterThanOrEqual(1000);
  expect(falseAlarms.length / harmless, report).toBeLessThan(0.01);
});
