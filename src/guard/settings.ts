import { posix } from 'node:path';
import * as z from 'zod';
import { isRecord, type JsonObject } from '../core/json.ts';
import { type Jsonc, lineAt } from '../core/jsonc.ts';
import { isWithin } from '../core/paths.ts';
import { nearest } from '../core/suggest.ts';

const pattern = z.string().regex(/\S/, 'must not be empty');
const commands = z.array(pattern).default([]);

export const guardSettings = {
  key: 'guard',
  schema: z.object({
    fence: z.boolean().default(true).describe("Refuse an agent's writes and deletions outside the project."),
    neverDelete: z.boolean().default(false).describe('Refuse its deletions, and git commands that discard work.'),
    keys: z.boolean().default(true).describe("Refuse to write a key to a file that git doesn't ignore."),
    allow: z
      .array(z.string().regex(/^[/~]/, 'must start with / or ~ (commands go in guard.allowCommands)'))
      .default([])
      .describe('More paths that it may write to.'),
    allowCommands: commands.describe('Commands that need no approval, by their first words. `*` stands for any text.'),
    askCommands: commands.describe('Commands that always need approval, in an autonomous goal too.'),
    refuseCommands: commands.describe('Commands that an agent may never run.'),
  }),
  revise: strictest,
};

export type GuardSettings = z.output<typeof guardSettings.schema>;

/** Where a project keeps rules of its own, for everyone who works on it. */
export const PROJECT_SETTINGS = '.tiller/settings.json';

const ONLY_TIGHTENS = { error: "a project's rules can only tighten yours, so this is not read" };
const onlyOn = z.literal(true, ONLY_TIGHTENS).optional();
const never = z.never(ONLY_TIGHTENS).optional();

export const projectGuardSettings = {
  key: 'guard',
  schema: z.object({
    fence: onlyOn,
    neverDelete: onlyOn,
    keys: onlyOn,
    allow: never,
    allowCommands: never,
    askCommands: commands,
    refuseCommands: commands,
  }),
  revise: (...args: Parameters<typeof strictest>) => ({
    ...strictest(...args),
    allow: undefined,
    allowCommands: undefined,
  }),
};

/** Each is stricter when it is on. */
const SWITCHES = ['fence', 'neverDelete', 'keys'];

const STRING_OR_COMMENT = /"(?:\\.|[^"\\\r\n])*"|\/\/.*|\/\*[\s\S]*?\*\//g;

/** A name and the first word of its value, in whatever quotes, which finds them in a file that doesn't parse too. */
const STATEMENT = /(?<![\w-])([\w-]{4,20})(?:["'”’]?\s*[:=]|["'”’]\s)(?=\s*["'“‘]?(\w+))/g;

const OFF = /^(?:false|no|off|0|null)$/i;

/** The guard's settings at the strictest that the file can be taken to mean. No repeat or slip may lift a rule. */
function strictest(fields: JsonObject, source: Jsonc, problems: string[]): JsonObject {
  const { text, repeats } = source;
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
  const [first, ...others] = repeatOf('allowCommands')?.values.map((list) => commands.safeParse(list).data ?? []) ?? [];
  if (first) revised.allowCommands = first.filter((entry) => others.every((list) => list.includes(entry)));
  for (const [list, names] of Object.entries(RESTRICTIONS)) {
    const kept = commands.parse(fields[list]);
    revised[list] = [...new Set([...kept, ...restrictionsIn(source, list, names, problems)])];
  }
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

/** The lists that hold commands back, with the other names that people give them. */
const RESTRICTIONS = {
  askCommands: /^(ask|confirm)(commands?)?$/,
  refuseCommands: /^(refuse|deny|block)(commands?)?$/,
};

/** Every pattern that the file gives such a list, under whatever name, however often, and whatever lies between. */
function restrictionsIn({ root, repeats }: Jsonc, list: string, names: RegExp, problems: string[]): string[] {
  const { guard } = root;
  const given = [
    ...Object.entries(root).map(([name, value]) => ({ path: [name], values: [value] })),
    ...Object.entries(isRecord(guard) ? guard : {}).map(([name, value]) => ({
      path: ['guard', name],
      values: [value],
    })),
    ...repeats,
  ];
  const patterns = given.flatMap(({ path, values }) => {
    const name = path.join('.');
    const plain = name.toLowerCase().replace(/^guard|[._-]/g, '');
    const meant = plain.length > 8 ? nearest(plain, ['allowcommands', 'askcommands', 'refusecommands']) : undefined;
    if (!names.test(plain) && meant !== list.toLowerCase()) return [];
    if (path[1] !== list) problems.push(`${name} is taken to be guard.${list}.`);
    return values.flat().filter((value) => pattern.safeParse(value).success);
  });
  return [...new Set(patterns.map(String))];
}
