import { posix } from 'node:path';
import { UNKNOWN } from '../../guard/effects.ts';
import { Argv, listOf } from '../../guard/shell/argv.ts';
import { unquoted } from '../settings/formats.ts';
import { ancestorsOf } from './files.ts';
import { idOf, type Setting } from './footing.ts';
import { type Call, cwdOf, enter, exportTo, locate, needProgram, type Place, spawned, withFlags } from './place.ts';

const NAMES = ['justfile', 'Justfile', '.justfile'];
const RECIPE = /^((?:\[.*\]\n)*)@?([\w-]+)((?: +[^\s:]+)*) *:(?!=)(.*)\n((?:[ \t]+.*\n|\n)*)/gm;
const VARIABLE = /^(export +|alias +)?([\w-]+) *:= *(.*)$/gm;

export function followJust(call: Call): void {
  needProgram(call);
  const { files } = call.place;
  const argv = new Argv(call.args, '-f --justfile -d --working-directory', true);
  const nearby = ancestorsOf(cwdOf(call.place)).flatMap((folder) => NAMES.map((name) => posix.join(folder, name)));
  const path = locate(
    call.place,
    argv.values('-f --justfile')[0] ?? nearby.filter((file) => files.read(file) !== undefined)[0] ?? 'justfile',
  );
  const read = (file: string) =>
    `${files.read(posix.resolve(posix.dirname(path), file)) ?? ''}\n`.replaceAll('\r\n', '\n');
  const text = read(path)
    .replace(/^import\?? +(\S+)/gm, (_, name: string) => read(unquoted(name)))
    .replace(/\\\n\s*/g, ' ');
  const recipes = [...text.matchAll(RECIPE)];
  const options = text.match(/^set +(shell|working-directory|allow-duplicate|dotenv).*/gm) ?? [];
  const settings: Setting[] =
    options.length > 0 ? [{ path, name: 'set', values: options.map((line) => line.replace(/\s/g, '')) }] : [];
  const flags = call.args.filter((arg) => /^(-n|--(dry-run|shell|no-deps))/.test(arg));
  const outer = withFlags(
    { ...spawned(call.place, posix.dirname(path)), settings: [...call.place.settings, ...settings] },
    'just',
    flags,
  );
  const variables = new Map<string, string>();
  for (const [, kind = '', name = '', value = ''] of text.matchAll(VARIABLE)) {
    variables.set(kind.startsWith('alias') ? `alias ${name}` : name, unquoted(value));
    if (kind.startsWith('export')) exportTo(outer, `${name}=${unquoted(value)}`);
  }

  const run = (given: string, args: string[], from: Place): void => {
    const name = variables.get(`alias ${given}`) ?? given;
    const unit = { path, name: `the recipe "${name}"` };
    const [, attributes = '', , parameters, needs = '', body] = recipes.findLast((recipe) => recipe[2] === name) ?? [];
    if (body === undefined) {
      from.found.missing.add(idOf(unit));
      return;
    }
    const known = new Map(variables);
    for (const [at, parameter] of listOf(parameters).entries()) {
      const [key = '', fallback = ''] = parameter.replace(/^[*+$]+/, '').split('=');
      known.set(key, (/^[*+]/.test(parameter) ? args.slice(at).join(' ') : args[at]) || unquoted(fallback));
    }
    const code = body
      .replace(/\{\{\s*(.*?)\s*\}\}/g, (_, key: string) => known.get(key) ?? UNKNOWN + key.replace(/\W/g, '_'))
      .trim();
    const guard = from.guard + attributes.replace(/\[(group|doc|private).*\]|\s/g, '');
    enter({ ...from, guard }, unit, (inner) => {
      for (const [, needed = ''] of needs.replace(/#.*/, '').matchAll(/(?:^|[\s(])([\w-]+)/g)) run(needed, [], inner);
      for (const line of code.startsWith('#!') ? [code] : code.split('\n')) {
        const place = spawned(inner);
        place.isShellIgnored ||= /^\s*@?-/.test(line);
        place.guard += /^#!(?!.*\b(ba|z)?sh\b).*/.exec(line)?.[0] ?? '';
        place.follow(line.replace(/^[\s@-]+/, ''), place);
      }
    });
  };
  const [first = recipes[0]?.[2] ?? '', ...rest] = argv.operands;
  const isRecipe = (word: string) => recipes.some((recipe) => recipe[2] === word);
  run(
    first,
    rest.filter((word) => !isRecipe(word)),
    outer,
  );
  for (const name of rest.filter(isRecipe)) run(name, [], outer);
}
