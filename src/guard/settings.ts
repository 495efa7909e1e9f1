import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import type { ConfigFolder } from '../core/config-folder.ts';
import { makeIgnoredFolder, PRIVATE_FILE, quietly, removeFile } from '../core/files.ts';
import type { JsonObject } from '../core/json.ts';
import { type Jsonc, lineAt } from '../core/jsonc.ts';
import { exists, isWithin } from '../core/paths.ts';
import type { Settings } from '../core/settings.ts';
import { nearest } from '../core/suggest.ts';

export const guardSettings = {
  key: 'guard',
  schema: z.object({
    fence: z.boolean().default(true).describe("Refuse an agent's writes and deletions outside the project."),
    neverDelete: z.boolean().default(false).describe('Refuse its deletions, and git commands that discard work.'),
    keys: z.boolean().default(true).describe("Refuse to write a key to a file that git doesn't ignore."),
    allow: z
      .array(z.string().regex(/^[/~]/, 'must start with / or ~'))
      .default([])
      .describe('More paths that it may write to.'),
  }),
  revise: strictest,
};

export type GuardSettings = z.output<typeof guardSettings.schema>;

/**
 * The rules to judge by. A new process has no last good settings to keep, and only `neverDelete` is off by default.
 * So an empty file notes that it is on, for the times when the settings can't be read whole.
 */
export function rulesInForce(settings: Settings, config: ConfigFolder): GuardSettings {
  const rules = settings.get(guardSettings);
  const marker = join(config.data, 'never-delete');
  const wasOn = exists(marker);
  if (settings.file.isIncomplete) return { ...rules, neverDelete: rules.neverDelete || wasOn };
  if (wasOn && !rules.neverDelete) quietly(() => removeFile(marker));
  if (rules.neverDelete && !wasOn) {
    quietly(() => {
      makeIgnoredFolder(config.data);
      writeFileSync(marker, '', { mode: PRIVATE_FILE });
    });
  }
  return rules;
}

/** Each is stricter when it is on. */
const SWITCHES = ['fence', 'neverDelete', 'keys'];

const STRING_OR_COMMENT = /"(?:\\.|[^"\\\r\n])*"|\/\/.*|\/\*[\s\S]*?\*\//g;

/** A name and the first word of its value, in whatever quotes, which finds them in a file that doesn't parse too. */
const STATEMENT = /(?<![\w-])([\w-]{4,20})(?:["'”’]?\s*[:=]|["'”’]\s)(?=\s*["'“‘]?(\w+))/g;

const OFF = /^(?:false|no|off|0|null)$/i;

/** The guard's settings at the strictest that the file can be taken to mean. No repeat or slip may lift a rule. */
function strictest(fields: JsonObject, { text, repeats }: Jsonc, problems: string[]): JsonObject {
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
