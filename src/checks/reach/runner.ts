import { delimiter, posix } from 'node:path';
import { UNKNOWN } from '../../guard/effects.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { bearingArguments } from '../runners/index.ts';
import { NODE_LOADS } from '../runners/javascript.ts';
import { isBuildOutput, isCode, isGlob, isTestFile } from '../runners/names.ts';
import { shadowsOf } from '../runners/python.ts';
import type { Config, Runner } from '../runners/runner.ts';
import { loadedSettings, settingsIn, settingsOf } from '../settings/read.ts';
import type { Suite } from '../suites/scope.ts';
import type { Setting } from './footing.ts';
import { type Call, cwdOf, forked, inProject, locate, needProgram, type Place, record } from './place.ts';

/** The values of some flags, among arguments that `bearingArguments` has joined. */
function valuesOf(words: readonly string[], flags: string | undefined): string[] {
  return listOf(flags).flatMap((flag) =>
    words.filter((word) => word.startsWith(`${flag}=`)).map((word) => word.slice(flag.length + 1)),
  );
}

/** The files that flags name as configuration or as code to load first, with those that NODE_OPTIONS names. */
export function preloaded(
  words: readonly string[],
  flags: string | undefined,
  place: Place,
  config?: Config,
): Setting[] {
  const options = bearingArguments(listOf(place.shell.scope.get('NODE_OPTIONS')?.[0]), { loads: NODE_LOADS });
  const names = [...valuesOf(words, flags), ...valuesOf(options, NODE_LOADS)];
  return names.flatMap((name) => loadedSettings(name, cwdOf(place), place, config));
}

/** Modules in `folder`, or on PYTHONPATH, that would be loaded in place of the runner or before it. */
export function shadows(modules: string, folder: string, place: Place): Setting[] {
  const searched = (place.shell.scope.get('PYTHONPATH')?.[0] ?? '').split(delimiter).filter(Boolean);
  return [folder, ...searched].flatMap((path) => settingsIn(locate(place, path), shadowsOf(modules), place));
}

export function followRunner(call: Call, runner: Runner, args: string[], isOwnFile: boolean): void {
  const words = bearingArguments(args, runner);
  const [folder = '.'] = valuesOf(words, runner.folder);
  const place = folder === '.' ? call.place : forked(call.place, locate(call.place, folder));
  const settings = [
    ...settingsOf(runner.configs ?? [], place),
    ...preloaded(words, runner.loads, place, runner.configs?.[0]),
  ];
  // A wrapper such as ./gradlew, or a binstub.
  if (isOwnFile) settings.push(...settingsIn(cwdOf(call.place), { files: call.name }, place));
  else needProgram(call, runner);
  if (runner.installer === 'npm') needProgram({ name: 'node', place });
  if (runner.installer === 'pip') {
    const modules = [
      call.program.replace(/\W.*/, ''),
      ...listOf(runner.packages),
      ...(runner.language ? ['unittest'] : []),
    ];
    settings.push(...shadows([...new Set(modules)].join(), '.', place));
  }
  const doctests =
    call.program === 'doctest' ||
    /--doctest-modules/.test([...words, ...settings.flatMap(({ values }) => values)].join());
  if (runner.language) {
    const language = runner.language === 'any' ? undefined : runner.language;
    const operands = runner.takesPaths ? words.filter((word) => !word.startsWith('-')) : [];
    const suites =
      operands.length > 0
        ? operands.flatMap((operand) => suitesOf(operand, place, doctests))
        : [{ path: cwdOf(place) }];
    suites.push(...configuredSuites(settings));
    place.found.suites.push(...suites.map((suite) => ({ ...suite, language, doctests })));
  }
  const name = call.program.replace(/^(py\.test|pytest-3)$/, 'pytest');
  record({ ...call, place }, 'runner', { words: [name, ...words], runner, settings });
}

function suitesOf(operand: string, place: Place, doctests: boolean): Suite[] {
  const everywhere = [{ path: cwdOf(place) }];
  if (operand.includes(UNKNOWN)) return everywhere;
  const name = operand.replace(/::.*|:\d+$|\/?\.\.\.$/, '');
  const path = locate(place, name);
  if (isBuildOutput(inProject(place, path))) return everywhere;
  if (isCode(name) || isGlob(name)) {
    // A glob such as src/**/* leaves the choice to the runner, and Go's files come with those that they test.
    const named =
      !doctests && (isGlob(name) ? isTestFile(inProject(place, path)) || isCode(name) : !name.endsWith('.go'));
    // Some runners take a file's name as a filter.
    return isGlob(name) || place.files.read(path) !== undefined ? [{ path, named }] : [{ path, named }, ...everywhere];
  }
  if (place.files.read(path) !== undefined) return [{ path, named: !doctests }];
  const module = locate(place, `${name.replaceAll('.', '/')}.py`);
  if (place.files.read(module) !== undefined) return [{ path: module, named: true }];
  return name.includes('/') || /^(tests?|specs?|\.|)$/.test(name) ? [{ path }] : everywhere;
}

/** Tests that the configuration picks by patterns of its own. */
function configuredSuites(settings: readonly Setting[]): Suite[] {
  return settings.flatMap(({ path, name, values }) => {
    const globs = (start: string) =>
      values
        .filter((value) => !value.startsWith('!') && isCode(value.replace(/[{?].*[})]$/, 'js')))
        .map((value) => ({
          path: posix.resolve(posix.dirname(path), start + value.replace('<rootDir>/', '')),
          named: true,
        }));
    if (name.endsWith('python_files')) return globs('**/');
    return /(^|\.)(testMatch|spec|files)$|(^|test\.)include$/.test(name) &&
      !values.some((value) => /^src\/\*\*\/\*\.[^.]+$/.test(value))
      ? globs('')
      : [];
  });
}
