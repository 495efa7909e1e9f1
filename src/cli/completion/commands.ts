import type { Catalogue, CatalogueEntry } from '../../command/catalogue.ts';
import { CommandLine } from '../../command/command-line.ts';
import { flagOf } from '../../command/flag-values.ts';
import { quietly } from '../../core/files.ts';
import { GLOBAL_OPTIONS, optionSyntax } from '../help.ts';
import { TOPICS } from '../topics.ts';
import { type Candidate, type Completions, plainly } from './completions.ts';
import type { CompletionData } from './data.ts';

const GLOBAL_FLAGS: Candidate[] = GLOBAL_OPTIONS.flatMap(([syntax, description]) =>
  (syntax.match(/--[a-z]+/g) ?? []).map((text) => ({ text, description })),
);

const HELP_WORD: Candidate[] = [{ text: 'help', description: 'List the commands of a topic.' }];
const TOPIC_WORDS = Object.entries(TOPICS).map(([text, { about }]): Candidate => ({ text, description: about }));

/** `words` are those between the program's name and the `current` one. */
export function completeLine(words: readonly string[], current: string, data: CompletionData): Completions {
  const line = new CommandLine(data.commands, () => data.apps);
  // A mistake earlier in the line doesn't stop completion.
  for (const word of words) quietly(() => line.take(word));
  const { entry, pending, flagsEnded } = line;
  const isFlag = current.startsWith('-') && !flagsEnded;
  if (pending && (!pending.isOptional || (line.parent && !isFlag)))
    return completeValue(line, pending.flag, current, data);
  if (isFlag) {
    const [lead, flag] = /^([^=]+)=/.exec(current) ?? [];
    if (!lead || !flag) return { candidates: flagsLeft(line, words, data) };
    const values = completeValue(line, flag, current.slice(lead.length), data);
    return { ...values, lead: lead + (values.lead ?? '') };
  }
  if (!entry)
    return { candidates: [...nextWords(line), ...(line.path ? [] : line.options.help ? TOPIC_WORDS : HELP_WORD)] };
  const positional = line.openPositionals[line.bareWords.length];
  if (positional) return completeValue(line, flagOf(positional), current, data);
  if (entry.cli?.rest) return { paths: 'files' };
  return { candidates: flagsEnded ? [] : flagsLeft(line, words, data) };
}

function nextWords({ path, commandsBelow, nextWords }: CommandLine): Candidate[] {
  return nextWords.map((text) => {
    const name = path ? `${path}.${text}` : text;
    const members = commandsBelow.flatMap((entry) => entry.name.split(`${name}.`)[1] ?? []);
    return { text, description: commandsBelow.find((entry) => entry.name === name)?.summary ?? members.join(', ') };
  });
}

/** The flags of the command's help, less those that are given and can't be repeated. */
function flagsLeft(line: CommandLine, words: readonly string[], { apps }: CompletionData): Candidate[] {
  const { entry, parent, properties, args } = line;
  const given = words.map((word) => word.replace(/=.*/s, ''));
  const operation = parent && apps.find(({ name }) => `app.${name}` === `${entry?.name}.${args.operation}`);
  const fits = (name: string) =>
    line.offeredArguments.includes(name) &&
    !(operation && entry?.input.properties[name] && !operation.input.properties[name]);
  const own = Object.entries(properties).flatMap(([name, schema]) => {
    const text = entry && fits(name) && /^--\S+/.exec(optionSyntax(entry, name, schema))?.[0];
    const isRepeatable = schema.type === 'array' || schema.additionalProperties?.type === 'string';
    return text && (isRepeatable || !given.includes(text)) ? { text, description: schema.description } : [];
  });
  const shorthands = (entry?.cli?.shorthands ?? []).map(({ name, description }) => ({
    text: flagOf(name),
    description,
  }));
  return [...own, ...shorthands, ...GLOBAL_FLAGS.filter(({ text }) => !given.includes(text))];
}

function completeValue(line: CommandLine, flag: string, typed: string, data: CompletionData): Completions {
  if (flag === '--config') return { paths: 'folders' };
  const name = line.argumentOf(flag) ?? '';
  const { type, enum: choices, description = '' } = line.properties[name] ?? {};
  const summaryOf = (text: string) => data.apps.find((it) => `app.${it.name}` === `${line.path}.${text}`)?.summary;
  if (choices) return { candidates: choices.map((text) => ({ text, description: line.parent && summaryOf(text) })) };
  if (type === 'boolean') return { candidates: plainly([true, false]) };
  if (name === 'session_id') return { candidates: data.sessions() };
  if (name === 'goal_id') return { candidates: data.goals() };
  if (line.path === 'do' && name === 'action') return completeAction(typed, data.actions);
  // A command such as `dock` is short for the action `dock.set`.
  const setter = data.actions.find((action) => action.name === `${line.path}.set`);
  if (setter) return completeActionArgument(setter);
  // A description that opens with a list of files is about those, in the config folder.
  if (/^\w+\.json, /.test(description)) return { candidates: plainly(description.match(/\w+\.json/g) ?? []) };
  return completePath(line.entry, name);
}

/** An action's name, or after its colon its argument. */
function completeAction(typed: string, actions: Catalogue): Completions {
  const [lead, named] = /^([^:]*):/.exec(typed) ?? [];
  if (lead !== undefined) return { lead, ...completeActionArgument(actions.find(({ name }) => name === named)) };
  const candidates = actions.map(({ name, summary, input }) => {
    const isPartial = Boolean(input.required?.length);
    return { text: isPartial ? `${name}:` : name, description: summary, isPartial };
  });
  return { candidates };
}

function completeActionArgument(action: CatalogueEntry | undefined): Completions {
  const [name = '', schema] = Object.entries(action?.input.properties ?? {})[0] ?? [];
  const choices = action?.choices ?? schema?.enum;
  return choices ? { candidates: plainly(choices) } : completePath(action, name);
}

/** The policy says which arguments are paths. */
function completePath(entry: CatalogueEntry | undefined, name: string): Completions {
  const { reads = [], writes = [] } = entry?.policy ?? {};
  return [...reads, ...writes].includes(name) ? { paths: /(cwd|dir|folder)$/i.test(name) ? 'folders' : 'files' } : {};
}
