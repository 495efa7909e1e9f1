// A file that a check runs is either a test, which the check rests on, or the thing under test, which it doesn't.
import { posix } from 'node:path';
import { UNKNOWN } from '../../guard/effects.ts';
import { Argv, listOf } from '../../guard/shell/argv.ts';
import { shellArgv } from '../command/syntax.ts';
import { bearingArguments, runnerOf } from '../runners/index.ts';
import { NODE_LOADS } from '../runners/javascript.ts';
import {
  INSTALLED,
  isBuildOutput,
  isCode,
  isGlob,
  isTestFile,
  soundsLikeHarness,
  soundsLikeProduct,
  soundsLikeTest,
} from '../runners/names.ts';
import { isTestPath } from '../suites/conventions.ts';
import { idOf, type Setting } from './footing.ts';
import { noteNamedFiles } from './named-files.ts';
import {
  type Call,
  calling,
  cwdOf,
  enter,
  inProject,
  locate,
  needProgram,
  type Place,
  record,
  setOptions,
  spawned,
  withFlags,
} from './place.ts';
import { preloaded, shadows } from './runner.ts';

const INTERPRETERS = [
  {
    names: /^(node|tsx|ts-node|bun|deno)$/,
    valued: '-e --eval -p --print -C',
    loads: NODE_LOADS,
    code: '-e --eval -p --print',
  },
  { names: /^(python|pypy)[\d.]*$/, valued: '-c -W -X', free: /^-[uB]$/, code: '-c' },
  { names: /^(ruby|perl|php|lua|java|Rscript)$/, valued: '-e -I -cp -classpath', loads: '-r', code: '-e' },
  { names: /^go$/ },
];

const SHELL_SHEBANG = /^#!\s*(?:\S*\/env\s+(?:-S\s+)?|\S*\/)(?:ba|da|z|k)?sh\b(.*)/;
const RUNS_TESTS =
  /^[^#\n]*(\b(pytest|unittest|jest|vitest|mocha|rspec|bats|ctest|(npm|yarn|pnpm|go|cargo|make|mvn|gradlew) (run )?test)\b| --test\b|\btests?\/)/m;
const ASSERTS = /\bassert|\bexpect\(|\b(import|from) (unittest|pytest)\b|node:test/;
const FAILS_ITSELF = /exit\(\s*[^0\s)]|exitCode|SystemExit|\babort\b/;
const FINDS_TESTS = /readdir|glob|discover|listdir|spawn|subprocess|execSync|pytest\.main|Dir\[/;

export function followInterpreter(call: Call): boolean {
  const { program, args, place } = call;
  const interpreter = INTERPRETERS.find(({ names }) => names.test(program));
  if (!interpreter || (program === 'go' && args[0] !== 'run')) return false;
  needProgram(call);
  const isPython = /^(python|pypy)/.test(program);
  const given = /^(bun|deno|go)$/.test(program) && args[0] === 'run' ? args.slice(1) : args;
  const argv = new Argv(given, `${interpreter.valued ?? ''} ${interpreter.loads ?? ''}`, true);
  const flags = bearingArguments(given.slice(0, given.length - argv.operands.length), interpreter);
  const [file, ...rest] = argv.operands;
  const settings = preloaded(flags, interpreter.loads, place);

  if (isPython && file && flags.includes('-m')) {
    const path = `${file.replaceAll('.', '/')}.py`;
    const inner = withFlags(
      place,
      'python',
      flags.filter((flag) => flag !== '-m'),
    );
    const isOwn = !runnerOf(file, rest) && isTestFile(path) && place.files.read(locate(place, path)) !== undefined;
    place.run(calling({ ...call, place: inner }, [isOwn ? `./${path}` : file, ...rest]));
  } else if (file === undefined || argv.has(interpreter.code) || file === '-') {
    noteInlineCode(args.join(' ') + call.redirects, place);
    record(call, 'other', { settings });
  } else if (INSTALLED.test(file)) {
    place.run(
      calling({ ...call, place: withFlags(place, program, flags) }, [
        posix.basename(file).replace(/\.[cm]?js$/, ''),
        ...rest,
      ]),
    );
  } else {
    if (isPython) settings.push(...shadows('unittest,pytest,doctest', posix.dirname(file), place));
    runFile(
      { ...call, program: program.replace(/[\d.]+$/, ''), args: [...flags, file, ...rest] },
      file,
      rest,
      settings,
    );
  }
  return true;
}

/** Tests and expected outputs that a one-liner names. */
function noteInlineCode(code: string, place: Place): void {
  for (const [, name = ''] of code.matchAll(/['"]([\w./-]+\.\w+|\.\/[\w./-]+)['"]/g)) {
    const path = locate(place, name);
    if (isTestFile(inProject(place, path)))
      place.found.suites.push({ path: isCode(path) ? path : `${path}{,.js}`, named: true });
    else if (/expected|golden|fixture/.test(name)) place.found.inputs.add(path);
  }
}

/** A file that is run by its path. */
export function followFile(call: Call, name: string, args: string[]): void {
  const text = call.place.files.read(locate(call.place, name));
  const options = SHELL_SHEBANG.exec(text ?? '')?.[1];
  const isShell = options !== undefined || (/\.(ba)?sh$/.test(name) && !text?.startsWith('#!'));
  if (isShell) runShellScript(call, name, args, listOf(options));
  else runFile({ ...call, program: posix.normalize(name) }, name, args, []);
}

export function followShell(call: Call): void {
  const { args, place } = call;
  const argv = shellArgv(args);
  const [first, ...rest] = argv.operands;
  const options = args.slice(0, args.length - argv.operands.length);
  needProgram(call);
  if (argv.has('-n')) record(call, 'assertion');
  else if (first === undefined || first.startsWith(UNKNOWN)) record(call, 'other');
  else if (argv.has('-c')) {
    const inner = startShell(place, options, rest[0] ?? '', rest.slice(1));
    inner.follow(first, inner);
  } else runShellScript(call, first, rest, options);
}

function startShell(place: Place, options: string[], name: string, args: string[]): Place {
  const inner = spawned(place);
  for (const variable of ['0', 'BASH_SOURCE']) inner.shell.scope.set(variable, [name]);
  inner.shell.scope.setArguments(args);
  return setOptions(inner, options) ? inner : { ...inner, guard: `${inner.guard} sh ${options.join(' ')}` };
}

export function followSourced(call: Call): void {
  const { args, place } = call;
  const [name = ''] = args;
  const path = locate(place, name);
  const text = place.files.read(path);
  const isSetUp = INSTALLED.test(path) || /(activate|nvm\.sh)$/.test(name);
  // A test sources the shell library that it tests, as well as its own helpers.
  const isTested =
    !isTestFile(inProject(place, path)) &&
    /\(\)\s*\{/.test(text ?? '') &&
    !/assert|expect\w*\(\)|fail\b|helper|common/.test(name + text);
  if (isSetUp || isTested || text === undefined) record(call, isSetUp ? 'chore' : 'other');
  else followScript(path, text, { ...place, depth: place.depth + 1 });
}

function followScript(path: string, text: string, place: Place): void {
  place.found.followed.add(path);
  // Its cases lie beside it.
  if (isTestPath(inProject(place, path))) place.found.suites.push({ path: posix.dirname(path) });
  enter(place, { path, name: `the script "${posix.basename(path)}"` }, (inner) =>
    inner.follow(text.replaceAll('\r\n', '\n'), inner),
  );
}

/** Only its exit code is looked at, and nothing comes after it: it gives the verdict itself. */
const givesVerdict = ({ capturedAt, hasSequel }: Place) => capturedAt === undefined && !hasSequel;

const isCalledAsTest = ({ trail }: Place) =>
  soundsLikeTest(/^the (?:script|target|recipe) "([^.]*)"$/.exec(trail.at(-1)?.name ?? '')?.[1] ?? '');

function runShellScript(call: Call, name: string, args: string[], options: string[]): void {
  const { place } = call;
  const path = locate(place, name);
  const text = place.files.read(path);
  const relative = inProject(place, path);
  // A script that is given something to work on is being tested.
  const isDriven = args.some((arg) => !arg.startsWith('-'));
  const isJudge =
    (givesVerdict(place) || (isCalledAsTest(place) && place.capturedAt === undefined)) &&
    !isDriven &&
    !soundsLikeProduct(relative) &&
    /\b(diff|cmp|grep|test|check|verify|assert|exit [1-9])\b|\[ /.test(text ?? '');
  if (!isTestFile(relative) && !RUNS_TESTS.test(text ?? '') && !isJudge) {
    noteNamedFiles({ ...call, args }, true);
    record({ ...call, program: posix.normalize(name), args }, 'product');
  } else if (isGlob(name) || name.includes(UNKNOWN)) {
    place.found.suites.push({ path: isGlob(name) ? path : cwdOf(place), named: isGlob(name) });
    record({ ...call, program: posix.normalize(name), args }, 'test');
  } else if (text === undefined) place.found.missing.add(idOf({ path, name: `the script "${posix.basename(path)}"` }));
  else {
    noteNamedFiles({ ...call, args }, false);
    followScript(path, text, startShell(place, options, name, args));
  }
}

function runFile(call: Call, name: string, args: string[], settings: Setting[]): void {
  const { place } = call;
  const path = locate(place, name);
  const relative = inProject(place, path);
  const text = place.files.read(path) ?? '';
  const judges = place.capturedAt === undefined && !soundsLikeProduct(relative) && !text.includes('\0');
  const isTest =
    isTestFile(relative) ||
    (judges && isCalledAsTest(place) && FINDS_TESTS.test(text) && /test|spec|suite/.test(text)) ||
    (judges && ASSERTS.test(text) && (givesVerdict(place) || isCalledAsTest(place))) ||
    (judges && FAILS_ITSELF.test(text) && (isCalledAsTest(place) || /\b(validate|compare|judge|eval)/.test(name)));
  const isBuilt = isBuildOutput(relative) || (!isCode(name) && !text.startsWith('#!'));
  if (isTest && !isBuilt) place.found.suites.push({ path, named: true });
  const findsTests = isTest ? isBuilt || soundsLikeHarness(name) || FINDS_TESTS.test(text) : args[0] === 'test';
  if (findsTests) place.found.suites.push({ path: cwdOf(place) });
  noteNamedFiles({ ...call, args }, !isTest);
  record(call, isTest ? 'test' : 'product', { settings: isTest || findsTests ? settings : [] });
}
