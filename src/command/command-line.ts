import { invalidArgument, missingArgument, TillerError } from '../core/errors.ts';
import { parseJson } from '../core/json.ts';
import { shellQuote } from '../core/shell-quote.ts';
import { suggest } from '../core/suggest.ts';
import type { Catalogue, CatalogueEntry, PropertySchema } from './catalogue.ts';

export interface Options {
  config?: string;
  json?: boolean;
  help?: boolean;
  version?: boolean;
}

export interface CommandLine {
  /** The command's words as far as they were given, with dots between. */
  path: string;
  /** Undefined when the words name only a group of commands, or nothing. */
  entry: CatalogueEntry | undefined;
  args: Record<string, unknown>;
}

export const flagOf = (argument: string) => `--${argument.replaceAll('_', '-')}`;

/** Reads a command line by the catalogue. `options` is filled as it goes, so that a failure is printed as was asked. */
export function parseCommandLine(words: readonly string[], catalogue: Catalogue, options: Options): CommandLine {
  const commands = catalogue.filter(({ cli }) => cli);
  const invocation: CommandLine = { path: '', entry: undefined, args: {} };
  const queue = [...words];
  const bare: string[] = [];
  let flagsEnded = false;

  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === '--' && !flagsEnded) {
      flagsEnded = true;
    } else if (!flagsEnded && /^-(-[a-z]|[a-zA-Z]$)/.test(word)) {
      takeFlag(word, queue, invocation, options);
    } else if (invocation.entry) {
      bare.push(word);
      // After a program's name, flags are that program's. After a whole shell line they can only be ours.
      const { rest, flagsFirst } = invocation.entry.cli ?? {};
      if (rest && (flagsFirst || !/\s/.test(bare[0] ?? ''))) flagsEnded = true;
    } else if (word === 'help' && !invocation.path) {
      options.help = true;
    } else {
      descend(invocation, word, commands);
    }
  }
  if (invocation.entry && !options.help) takeBareWords(bare, invocation.entry, invocation.args);
  return invocation;
}

function descend(invocation: CommandLine, word: string, commands: Catalogue): void {
  const prefix = invocation.path && `${invocation.path}.`;
  const below = commands.filter(({ name }) => name.startsWith(prefix));
  const choices = [...new Set(below.map(({ name }) => name.slice(prefix.length).split('.')[0] ?? ''))];
  if (!choices.includes(word)) {
    const typed = `tiller ${prefix.replaceAll('.', ' ')}${word}`;
    throw new TillerError('unknown_command', `There is no command \`${typed}\`.${suggest(word, choices)}`);
  }
  invocation.path = prefix + word;
  invocation.entry = below.find(({ name }) => name === invocation.path);
}

function takeFlag(word: string, queue: string[], { entry, args }: CommandLine, options: Options): void {
  const [, flag = word, inline] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  const value = () => {
    const text = inline ?? queue.shift();
    if (text === undefined) throw invalidArgument(flag, 'needs a value.');
    return text;
  };
  const shorthands = entry?.cli?.shorthands ?? [];
  const shorthand = shorthands.find(({ name }) => flagOf(name) === flag);
  if (flag === '--config') options.config = value();
  else if (flag === '--json') options.json = true;
  else if (flag === '--help' || flag === '-h') options.help = true;
  else if (flag === '--version' || flag === '-V') options.version = true;
  else if (shorthand) {
    const text = value();
    append(args, shorthand.argument, [
      JSON.parse(JSON.stringify(shorthand.item), (_, part) => (part === '$' ? text : part)),
    ]);
  } else {
    const properties = Object.entries(entry?.input.properties ?? {});
    const negates = (name: string, { type }: PropertySchema) => type === 'boolean' && flag === flagOf(`no_${name}`);
    const [name, schema] = properties.find(([name, schema]) => flagOf(name) === flag || negates(name, schema)) ?? [];
    if (!name || !schema) {
      const names = [...properties.map(([name]) => name), ...shorthands.map(({ name }) => name)];
      const known = [...names.map(flagOf), '--json', '--config', '--help'];
      throw new TillerError('unsupported_argument', `There is no option ${flag}.${suggest(flag, known)}`, {
        field: flag,
      });
    }
    if (schema.type !== 'boolean') assign(args, name, schema, value());
    else if (negates(name, schema)) assign(args, name, schema, 'false');
    else
      assign(
        args,
        name,
        schema,
        inline ?? (/^(true|false)$/.test(queue[0] ?? '') && !entry?.cli?.rest ? value() : 'true'),
      );
  }
}

function takeBareWords(bare: string[], { cli, input, name }: CatalogueEntry, args: Record<string, unknown>): void {
  for (const positional of cli?.positionals ?? []) {
    // A list takes all the remaining words as they are, since a file's name may have a comma.
    if (input.properties[positional]?.type === 'array' && bare.length > 0) append(args, positional, bare.splice(0));
    const word = positional in args || (cli?.standIns?.[positional] ?? '') in args ? undefined : bare.shift();
    if (word !== undefined) assign(args, positional, input.properties[positional] ?? {}, word);
  }
  if (cli?.rest && bare.length > 0) {
    const words = bare.splice(0);
    assign(args, cli.rest, {}, words.length === 1 ? words.join('') : words.map(shellQuote).join(' '));
  }
  if (bare.length > 0) {
    const help = `tiller ${name.replaceAll('.', ' ')} --help`;
    const message = `The word ${shellQuote(bare[0] ?? '')} is one too many. Quote text that has spaces, or see \`${help}\`.`;
    throw new TillerError('unsupported_argument', message);
  }
  const missing = input.required?.find((required) => !(required in args));
  if (missing) throw missingArgument(missing, input.properties[missing]?.enum);
}

function assign(args: Record<string, unknown>, name: string, schema: PropertySchema, text: string): void {
  const flag = flagOf(name);
  const earlier = args[name];
  if (schema.type === 'array') {
    append(args, name, itemsOf(flag, schema, text));
  } else if (schema.type === 'object') {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (key === undefined) throw invalidArgument(flag, `takes NAME=VALUE, not ${shellQuote(text)}.`);
    args[name] = Object.assign({}, earlier, { [key]: value });
  } else if (earlier !== undefined) {
    throw invalidArgument(flag, 'is given twice.');
  } else {
    args[name] = convert(flag, schema, text);
  }
}

function append(args: Record<string, unknown>, name: string, items: unknown[]): void {
  const earlier = args[name];
  args[name] = [...(Array.isArray(earlier) ? earlier : []), ...items];
}

/** A list of words has commas between. Any other list is given an item at a time, or whole as JSON. */
function itemsOf(flag: string, { items }: PropertySchema, text: string): unknown[] {
  const value = /^[[{]./s.test(text) ? parseJson(text) : undefined;
  if (value !== undefined) return [value].flat();
  if (items?.type === 'string') return text.length > 1 ? text.split(/(?<!\+),/) : [text];
  if (items?.type === 'object' || /^(\[\s*["{]|\{)/.test(text)) throw invalidArgument(flag, 'is not valid JSON.');
  return [text];
}

function convert(flag: string, { type, minimum = Number.MIN_SAFE_INTEGER }: PropertySchema, text: string): unknown {
  if (type === 'boolean') {
    if (text !== 'true' && text !== 'false')
      throw invalidArgument(flag, `takes true or false, not ${shellQuote(text)}.`);
    return text === 'true';
  }
  if (type !== 'integer' && type !== 'number') return text;
  const [form, name] = type === 'integer' ? [/^-?\d+$/, 'whole number'] : [/^-?\d*\.?\d+$/, 'number'];
  if (!form.test(text)) throw invalidArgument(flag, `takes a ${name}, not ${shellQuote(text)}.`);
  if (Number(text) < minimum) throw invalidArgument(flag, `must be at least ${minimum}.`);
  return Number(text);
}
