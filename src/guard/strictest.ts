import { posix } from 'node:path';
import { type Jsonc, lineAt } from '../core/jsonc.ts';
import { isWithin } from '../core/paths.ts';
import type { SettingsFields } from '../core/settings.ts';
import { nearest } from '../core/suggest.ts';

/** Each is stricter when it is on. */
const SWITCHES = ['fence', 'neverDelete', 'keys'];

const STRING_OR_COMMENT = /"(?:\\.|[^"\\\r\n])*"|\/\/.*|\/\*[\s\S]*?\*\//g;

/** A name and the first word of its value, in whatever quotes, which finds them in a file that doesn't parse too. */
const STATEMENT = /(?<![\w-])([\w-]{4,20})(?:["'”’]?\s*[:=]|["'”’]\s)(?=\s*["'“‘]?(\w+))/g;

const OFF = /^(?:false|no|off|0|null)$/i;

/** The guard's settings at the strictest that the file can be taken to mean. No repeat or slip may lift a rule. */
export function strictest(fields: SettingsFields, { text, repeats }: Jsonc, problems: string[]): SettingsFields {
  const revised = { ...fields };
  const code = text.replace(STRING_OR_COMMENT, (part) => (part.startsWith('"') ? part : part.replace(/./g, ' ')));
  const repeatOf = (name: string) => repeats.find(({ path }) => path.join('.') === `guard.${name}`);
  for (const { 1: word = '', 2: value = '', index } of code.matchAll(STATEMENT)) {
    const name = switchMeantBy(word);
    if (!name || OFF.test(value) || revised[name] === true) continue;
    revised[name] = true;
    if (!repeatOf(name)?.values.includes(true))
      problems.push(`line ${lineAt(text, index)}: guard.${name} is taken to be on, as "${word}" seems to ask.`);
  }
  const lists = repeatOf('allow')?.values;
  if (lists) revised.allow = allowedByAll(lists);
  return revised;
}

function switchMeantBy(word: string): string | undefined {
  const plain = word.toLowerCase().replace(/^guard|[_-]/g, '');
  // The other names are too short to tell a typo from another word.
  const meant = plain.length > 7 ? nearest(plain, ['neverdelete']) : plain;
  return SWITCHES.find((name) => name.toLowerCase() === meant);
}

/** The paths that every one of the lists allows. */
function allowedByAll(values: readonly unknown[]): string[] {
  const isPath = (path: unknown): path is string => typeof path === 'string' && /^[/~]/.test(path);
  const lists = values.map((list) => (Array.isArray(list) ? list.filter(isPath) : []));
  const folderOf = (path: string) => posix.normalize(`${path.replace(/\/\*+$/, '')}/`).replace(/(?<=.)\/$/, '');
  const allows = (list: string[], path: string) => list.some((entry) => isWithin(folderOf(path), folderOf(entry)));
  return [...new Set(lists.flat())].filter((path) => lists.every((list) => allows(list, path)));
}
