// Decides what part a program has in a check, and follows it to the commands that it runs.
import { delimiter, posix } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import { UNKNOWN } from '../../guard/effects.ts';
import { unwrap, type Wrapped } from '../../guard/programs/wrappers.ts';
import { Argv } from '../../guard/shell/argv.ts';
import { SHELL } from '../command/syntax.ts';
import { runnerOf } from '../runners/index.ts';
import { COVERAGE_CONFIGS } from '../runners/javascript.ts';
import {
  ASSERTIONS,
  BUILDERS,
  CHORES,
  INERT,
  INSTALLED,
  isCode,
  isTestFile,
  soundsLikeTest,
} from '../runners/names.ts';
import { settingsOf } from '../settings/read.ts';
import type { StepKind } from './footing.ts';
import { followJust } from './just.ts';
import { followMake } from './make.ts';
import { noteNamedFiles } from './named-files.ts';
import { followPackageScripts } from './packages.ts';
import {
  type Call,
  calling,
  cwdOf,
  exportTo,
  forked,
  inProject,
  locate,
  needProgram,
  record,
  spawned,
  withFlags,
} from './place.ts';
import { followFile, followInterpreter, followShell, followSourced } from './project-files.ts';
import { followRunner } from './runner.ts';

/** With these, the wrapped command's exit code may not be the wrapper's, or the program may come from elsewhere. */
const MEDDLING =
  /^(setsid|script|watch|not|ssh|docker|podman|kubectl) |^(npx|pnpx|bunx|uvx|npm|pnpm|yarn) (\S+ )?(-p|--package|--from)\b/;

const DIFF_DISPLAY = /^(-[ucq]|-U\d+|--(unified|context|color)(=\w+)?|--brief)$/;

export function followProgram(given: Call): void {
  const call = onProjectPath(given);
  const { name, program, args } = call;
  const isOwnFile = name.includes('/') && !INSTALLED.test(name);
  const known = runnerOf(program, args);
  const wrapped = unwrap(program, args);
  if (known) followRunner(call, known.runner, known.rest, isOwnFile);
  else if (isOwnFile && !/^(gradlew|mvnw)$/.test(program)) followFile(call, name, args);
  else if (wrapped?.runsNothing) record(call, 'assertion');
  else if (wrapped && (wrapped.words.length > 0 || wrapped.line)) followWrapped(call, wrapped);
  else if (SHELL.test(program)) followShell(call);
  else if (name === 'source' || name === '.') followSourced(call);
  else if (/^g?make$/.test(program)) followMake(call);
  else if (program === 'just') followJust(call);
  else if (!followPackageScripts(call) && !followMeasured(call) && !followInterpreter(call)) followTool(call);
}

function kindOf({ program, args, writes }: Call): StepKind {
  const line = `${[program, ...args].join(' ')} `;
  if (BUILDERS.some((builder) => builder.test(line))) return 'build';
  if (/^(echo|printf) /.test(line)) return writes.length === 0 ? 'message' : 'other';
  if (INERT.test(line) && writes.length === 0) return 'inert';
  if (CHORES.test(line)) return 'chore';
  return ASSERTIONS.test(line) ? 'assertion' : 'other';
}

/** A program that leads to no other. */
function followTool(call: Call): void {
  const { program, args, place } = call;
  const kind = kindOf(call);
  if (kind === 'build') {
    const tests = args.filter((arg) => isCode(arg) && isTestFile(inProject(place, locate(place, arg))));
    place.found.suites.push(...tests.map((test) => ({ path: locate(place, test), named: true })));
  } else noteNamedFiles(call, false);
  if (kind === 'other') noteUnknown(call);
  if (/^(diff|cmp|[ef]?grep|jq)$/.test(program)) needProgram(call);
  const copies = program === 'tee' ? new Argv(args).operands.map((file) => locate(place, file)) : [];
  const bearing = program === 'diff' ? args.filter((arg) => !DIFF_DISPLAY.test(arg)) : args;
  record({ ...call, args: bearing }, kind, { writes: [...call.writes, ...copies] });
}

/** A program of which nothing is known runs tests if it says so. */
function noteUnknown(call: Call): void {
  const { program, args, place } = call;
  const handlesFiles = /^(rm|cp|mv|ln|touch|git|tar|zip|sed|chmod|kill)$/.test(program);
  const saysSo = (word: string) =>
    !handlesFiles && (runnerOf(word, [])?.runner.takesPaths || /^(\.\/)?(tests?|specs?)([:/].*)?$/.test(word));
  if (soundsLikeTest(program) && !program.includes(UNKNOWN)) needProgram(call);
  if (soundsLikeTest(program) || args.some(saysSo)) place.found.suites.push({ path: cwdOf(place) });
}

/** A folder of the project may be on PATH, and so may hold the program. */
function onProjectPath(call: Call): Call {
  const { name, place } = call;
  if (name.includes('/')) return call;
  const folders = (place.shell.scope.get('PATH')?.[0] ?? '').split(delimiter).filter(Boolean);
  const path = folders
    .map((folder) => locate(place, `${folder}/${name}`))
    .find(
      (candidate) =>
        isWithin(candidate, place.root) && !INSTALLED.test(candidate) && place.files.read(candidate)?.startsWith('#!'),
    );
  return path ? { ...call, name: path } : call;
}

function followWrapped(call: Call, { wrapper, folders, assignments, words, line }: Wrapped): void {
  const { program, args } = call;
  const own = `${[program, ...args.slice(0, args.length - words.length)].join(' ')} `;
  const place = wrapper.inPlace
    ? call.place
    : forked(
        call.place,
        folders.reduce((from, to) => posix.resolve(from, to), cwdOf(call.place)),
      );
  for (const assignment of assignments) exportTo(place, assignment);
  const inner = MEDDLING.test(own) ? { ...place, guard: `${place.guard} ${own}` } : place;
  if (!wrapper.inPlace && program !== 'exec') needProgram(call);
  if (line === undefined) followProgram(calling({ ...call, place: inner }, words));
  else inner.follow(line, spawned(inner));
  if (program === 'exec') record(calling(call, ['exit']), 'leave');
}

/** Programs that measure the coverage of the command in their arguments. */
function followMeasured(call: Call): boolean {
  const { program, args, place } = call;
  const isPython = program === 'coverage' && args[0] === 'run';
  if (!isPython && !/^(c8|nyc)$/.test(program)) return false;
  const valued =
    '-r --reporter -x --exclude -n --include --lines --branches --functions --statements --source --omit --rcfile';
  const argv = new Argv(args.slice(isPython ? 1 : 0), valued, true);
  if (argv.operands.length === 0) return false;
  needProgram(call);
  if (isPython) followProgram(calling(call, ['python', ...(argv.has('-m') ? ['-m'] : []), ...argv.operands]));
  else {
    const own = args.slice(0, -argv.operands.length);
    const configured = settingsOf(COVERAGE_CONFIGS, place);
    const limits =
      /check-coverage|--100/.test(own.join()) || configured.some(({ name }) => /check-?coverage/i.test(name));
    const inner = limits ? withFlags({ ...place, settings: [...place.settings, ...configured] }, program, own) : place;
    followProgram(calling({ ...call, place: inner }, argv.operands));
  }
  return true;
}
