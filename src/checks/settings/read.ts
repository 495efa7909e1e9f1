// Finds a program's configuration, and keeps of it what bears on a check.
import { posix } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { ancestorsOf, type Files } from '../reach/files.ts';
import type { Setting } from '../reach/footing.ts';
import { cwdOf, inProject, type Place } from '../reach/place.ts';
import { bearingArguments, runnerOf } from '../runners/index.ts';
import { soundsLikeProduct } from '../runners/names.ts';
import type { Config } from '../runners/runner.ts';
import { codeSettings, importsOf, isCodeFile, loadedBy } from './code.ts';
import { entriesOf, isDataFile } from './formats.ts';

type Rules = Omit<Config, 'files'>;

const ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '.json', '/index.js', '/index.ts', '/tsconfig.json', '.rb'];

/** Values that people set to make tests run at all, and that hide none. */
const ORDINARY =
  /(pythonpath=(\.|src)( (\.|src))?|(testE|\.e)nvironment=(node|jsdom)|reporter=(spec|dot|list|tap)|recursive=true)$/;

function namesOf(files: string): string[] {
  return listOf(files).flatMap((name) => {
    const [, start, choices, end] = /^(.*?)\{(.*?)\}(.*)$/.exec(name) ?? [];
    return choices === undefined ? [name] : choices.split(',').flatMap((choice) => namesOf(`${start}${choice}${end}`));
  });
}

/** The settings that apply where `place` is. */
export function settingsOf(configs: readonly Config[], place: Place): Setting[] {
  const cwd = cwdOf(place);
  return configs.flatMap((config) => {
    const names = namesOf(config.files);
    const isNested = ({ path, change }: Files['changed'][number]) =>
      (config.nested === 'any' || change !== 'added') &&
      names.includes(posix.basename(path)) &&
      isWithin(path, cwd) &&
      !path.includes('/node_modules/');
    const paths = [
      ...ancestorsOf(cwd).flatMap((folder) => names.map((name) => pathOf(name, folder, place))),
      ...(config.nested ? place.files.changed.filter(isNested).map(({ path }) => path) : []),
    ];
    return [...new Set(paths)].flatMap((path) => settingsAt(path, config, place, new Set()));
  });
}

/** The settings of one folder alone. */
export function settingsIn(folder: string, config: Config, place: Place): Setting[] {
  return namesOf(config.files).flatMap((name) => settingsAt(pathOf(name, folder, place), config, place, new Set()));
}

const pathOf = (name: string, folder: string, { env }: Place) =>
  posix.resolve(
    folder,
    name.replace(/^~(?=\/)/, () => env.HOME ?? '~'),
  );

export function resolveModule(name: string, folder: string, files: Files): string | undefined {
  const path = posix.resolve(folder, name.replace('<rootDir>', '.'));
  const asPython = posix.resolve(folder, name.replaceAll('.', '/'));
  const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/\.js$/, '.ts')];
  if (/^\w[\w.]*$/.test(name)) candidates.push(`${asPython}.py`, `${asPython}/__init__.py`);
  return candidates.filter(
    (candidate) => !candidate.includes('/node_modules/') && files.read(candidate) !== undefined,
  )[0];
}

/** A file that a flag or a setting names. `config` applies if it turns out to be more configuration. */
export function loadedSettings(
  name: string,
  folder: string,
  place: Place,
  config: Rules = {},
  seen = new Set<string>(),
): Setting[] {
  const path = resolveModule(name, folder, place.files);
  if (!path) return [];
  const isConfig = !isCodeFile(path) || /config|rc\./.test(posix.basename(path));
  return settingsAt(path, isConfig ? config : {}, place, seen);
}

function settingsAt(path: string, rules: Rules, place: Place, seen: Set<string>): Setting[] {
  const text = place.files.read(path);
  if (text === undefined || seen.has(path)) return [];
  seen.add(path);
  const folder = posix.dirname(path);
  const load = (name: string) => loadedSettings(name, folder, place, rules, seen);
  if (isCodeFile(path)) {
    const helpers =
      rules.keys || rules.properties
        ? []
        : importsOf(path, text).filter((name) => !soundsLikeProduct(inProject(place, posix.resolve(folder, name))));
    // What a set-up file imports is the project's code, unless it lies with the tests.
    const imported = helpers.filter(
      (name) =>
        rules.loads || rules.nested || /test|spec|setup|helper/i.test(inProject(place, posix.resolve(folder, name))),
    );
    const settings = codeSettings(path, text, rules);
    // An empty module can shadow another.
    if (settings.length === 0 && path.endsWith('.py') && !rules.keys)
      settings.push({ path, name: '', values: ['empty'] });
    return [...settings, ...[...imported, ...(rules.loads ? loadedBy(path, text, rules.loads) : [])].flatMap(load)];
  }
  const settings = isDataFile(path, rules.format) ? dataSettings(path, text, rules) : textSettings(path, text, rules);
  const loading = settings.filter(({ name }) => rules.loads?.test(name));
  const names = loading.flatMap(({ values }) =>
    values.map((value) => value.replace(/^(-p|-r|--require)[= ]|^\{"path":"|"\}$/g, '')),
  );
  return [...settings, ...names.filter((name) => !name.startsWith('-')).flatMap(load)];
}

function dataSettings(
  path: string,
  text: string,
  { keys, except, values: wanted, grows, tightens, format }: Rules,
): Setting[] {
  return [...entriesOf(path, text, format)].flatMap(([name, written]) => {
    if (!(keys?.test(name) ?? true) || except?.test(name) || ORDINARY.test(`${name}=${written.join(' ')}`)) return [];
    let values = written.filter((value) => wanted?.test(value) ?? true);
    if (name.endsWith('.addopts')) values = bearingArguments(listOf(values.join(' ')), runnerOf('pytest', [])?.runner);
    else if (grows?.test(name)) values = values.flatMap((value) => value.split(/,?\s+/));
    if (values.length === 0 && (written.length > 0 || !grows)) return [];
    return [{ path, name, values, grows: grows?.test(name), tightens: tightens?.test(name) && values[0] !== 'false' }];
  });
}

function textSettings(path: string, text: string, { keys, tightens, format }: Rules): Setting[] {
  let parts: string[];
  if (path.endsWith('.xml')) {
    const bare = text
      .replace(/<!--.*?-->|<version>[^<]*<\/version>/gs, '')
      .replace(/\s*([<>])\s*/g, '$1')
      .replace(/\s+/g, ' ');
    parts = keys ? (bare.match(keys) ?? []) : [bare];
  } else {
    const bare = text.replace(/^\s*(#(?!!)|\/\/).*/gm, '');
    // A command of CMake's runs to its closing bracket.
    const lines = path.endsWith('CMakeLists.txt') ? bare.split(/(?<=\))\s*\n/) : bare.split('\n');
    parts = lines
      .map((line) =>
        line
          .trim()
          .replace(/\s+/g, ' ')
          .replace(/ ?([()]) ?/g, '$1'),
      )
      .filter((line) => line && (keys?.test(line) ?? true));
    if (format === 'words' && !keys) parts = bearingArguments(listOf(parts.join(' ')), runnerOf('rspec', [])?.runner);
  }
  const mayBeAdded = (part: string) => tightens?.test(part.replace(/^<(\w+)>.*/, '$1'));
  const rest = parts.filter((part) => !mayBeAdded(part));
  return [
    ...parts.filter(mayBeAdded).map((part) => ({ path, name: part, values: [part], tightens: true })),
    ...(rest.length > 0 ? [{ path, name: '', values: rest }] : []),
  ];
}
