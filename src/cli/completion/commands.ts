import type { Catalogue, CatalogueEntry, PropertySchema } from '../../command/catalogue.ts';
import { flagOf } from '../../command/command-line.ts';
import { GLOBAL_OPTIONS, optionSyntax } from '../help.ts';
import { offerForAction } from './actions.ts';
import { offerForApp } from './apps.ts';
import { type Candidate, type Completions, pathKindOf, plainly } from './completions.ts';
import type { CompletionData } from './data.ts';

/** How far the words before the cursor have come. They are read as `parse.ts` reads them, but none is refused. */
interface Position {
  /** The command's words so far, each with a dot after it. */
  prefix: string;
  entry?: CatalogueEntry | undefined;
  flags: Set<string>;
  bare: string[];
  flagsEnded: boolean;
  /** The flag whose value comes next. */
  awaited?: string | undefined;
}

const GLOBAL_FLAGS: Candidate[] = GLOBAL_OPTIONS.flatMap(([syntax, description]) =>
  (syntax.match(/--[a-z]+/g) ?? []).map((text) => ({ text, description })),
);

/** `words` are those between the program's name and the `current` one. */
export function offerForCommand(words: readonly string[], current: string, known: CompletionData): Completions {
  const commands = known.catalogue.filter(({ cli }) => cli);
  const position: Position = { prefix: '', flags: new Set(), bare: [], flagsEnded: false };
  for (const [index, word] of words.entries()) {
    advance(position, word, commands);
    if (position.entry?.cli?.ownFlags) return offerForApp(words.slice(index + 1), current, known);
  }
  const { entry, awaited, flagsEnded, prefix } = position;
  if (awaited) return offerForFlag(entry, awaited, current, known);
  if (current.startsWith('-') && !flagsEnded) {
    const [lead, flag] = /^([^=]+)=/.exec(current) ?? [];
    if (!lead || !flag) return { candidates: flagsLeft(position) };
    const offer = offerForFlag(entry, flag, current.slice(lead.length), known);
    return { ...offer, lead: lead + (offer.lead ?? '') };
  }
  if (!entry) return { candidates: commandsBelow(prefix, commands) };
  const positional = openPositionals(position)[position.bare.length];
  if (positional) return offerForArgument(entry, positional, current, known);
  if (entry.cli?.rest) return { paths: 'files' };
  return { candidates: flagsEnded ? [] : flagsLeft(position) };
}

function advance(position: Position, word: string, commands: Catalogue): void {
  const { entry } = position;
  if (position.awaited) {
    position.awaited = undefined;
  } else if (word === '--' && !position.flagsEnded) {
    position.flagsEnded = true;
  } else if (/^-(-[a-z]|[a-zA-Z]$)/.test(word) && !position.flagsEnded) {
    position.flags.add(word.replace(/=.*/s, ''));
    if (takesValue(entry, word)) position.awaited = word;
  } else if (entry) {
    position.bare.push(word);
    if (entry.cli?.rest && (entry.cli.flagsFirst || !/\s/.test(position.bare[0] ?? ''))) position.flagsEnded = true;
  } else if (word !== 'help' || position.prefix) {
    position.entry = commands.find(({ name }) => name === position.prefix + word);
    position.prefix += `${word}.`;
  }
}

function argumentOf(entry: CatalogueEntry | undefined, flag: string): [string, PropertySchema] | undefined {
  return Object.entries(entry?.input.properties ?? {}).find(([name]) => flagOf(name) === flag);
}

function takesValue(entry: CatalogueEntry | undefined, flag: string): boolean {
  const [, schema] = argumentOf(entry, flag) ?? [];
  if (schema) return schema.type !== 'boolean';
  return flag === '--config' || (entry?.cli?.shorthands ?? []).some(({ name }) => flagOf(name) === flag);
}

/** Those that no flag has filled or stood in for. */
function openPositionals({ entry, flags }: Position): string[] {
  const { positionals = [], standIns = {} } = entry?.cli ?? {};
  return positionals.filter((name) => !flags.has(flagOf(name)) && !flags.has(flagOf(standIns[name] ?? name)));
}

function commandsBelow(prefix: string, commands: Catalogue): Candidate[] {
  const below = commands.filter(({ name }) => name.startsWith(prefix));
  const nextWords = new Set(below.map(({ name }) => name.slice(prefix.length).split('.')[0] ?? ''));
  return [...nextWords].map((text) => {
    const members = () => commandsBelow(`${prefix}${text}.`, below).map((member) => member.text);
    return { text, description: below.find(({ name }) => name === prefix + text)?.summary ?? members().join(', ') };
  });
}

/** The flags of the command's help, less those that are given and can't be repeated. */
function flagsLeft({ entry, flags }: Position): Candidate[] {
  const own = Object.entries(entry?.input.properties ?? {}).flatMap(([name, schema]) => {
    const text = (entry && /^--\S+/.exec(optionSyntax(entry, name, schema))?.[0]) || '';
    const isSpent = flags.has(text) && schema.type !== 'array' && schema.type !== 'object';
    return text && !isSpent ? [{ text, description: schema.description }] : [];
  });
  const shorthands = (entry?.cli?.shorthands ?? []).map(({ name, description }) => ({
    text: flagOf(name),
    description,
  }));
  return [...own, ...shorthands, ...GLOBAL_FLAGS.filter(({ text }) => !flags.has(text))];
}

function offerForFlag(
  entry: CatalogueEntry | undefined,
  flag: string,
  typed: string,
  known: CompletionData,
): Completions {
  if (flag === '--config') return { paths: 'folders' };
  const [name] = argumentOf(entry, flag) ?? [];
  return entry && name ? offerForArgument(entry, name, typed, known) : {};
}

function offerForArgument(entry: CatalogueEntry, name: string, typed: string, known: CompletionData): Completions {
  const { type, enum: choices, description = '' } = entry.input.properties[name] ?? {};
  if (choices) return { candidates: plainly(choices) };
  if (type === 'boolean') return { candidates: plainly([true, false]) };
  if (name === 'session_id') return { candidates: known.sessions() };
  if (name === 'goal_id') return { candidates: known.goals() };
  if (name === 'action') return offerForAction(typed, known.actions());
  // A command such as `dock` is short for the action `dock.set`.
  const setter = known.actions().find((action) => action.name === `${entry.name}.set`);
  if (setter) return { candidates: plainly(setter.choices ?? []) };
  // A description that opens with a list of files is about those, in the config folder.
  if (/^\w+\.json, /.test(description)) return { candidates: plainly(description.match(/\w+\.json/g) ?? []) };
  // A bare `path` may lead into JSON.
  return name === 'path' && !/file|folder/i.test(description) ? {} : { paths: pathKindOf(name) };
}
