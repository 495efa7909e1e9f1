import { invalidArgument, missingArgument, TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { shellQuote } from '../core/shell-quote.ts';
import { nearest, suggest } from '../core/suggest.ts';
import type { Catalogue, CatalogueEntry, PropertySchema } from './catalogue.ts';
import { appendItems, assignValue, flagOf } from './flag-values.ts';

export interface GlobalOptions {
  config?: string;
  json?: boolean;
  help?: boolean;
  version?: boolean;
  /** The word after `help`, when it names no command. */
  topic?: string;
}

const SWITCHES: Record<string, 'json' | 'help' | 'version'> = {
  '--json': 'json',
  '--help': 'help',
  '-h': 'help',
  '--version': 'version',
  '-V': 'version',
};

export const isFlag = (word: string) => /^-(-[a-z]|[a-zA-Z]$)/.test(word);

/**
 * Reads any `tiller` command line by the catalogue, a word at a time. After a mistake it still says how far it came,
 * so a failure is printed as was asked, and completion asks it what can come next.
 */
export class CommandLine {
  /** The command's words so far, with dots between. */
  path = '';
  /** Undefined while the words name only a group of commands, or nothing. */
  entry: CatalogueEntry | undefined;
  /** For an app command, the entry of `app` itself, whose options it has too. */
  parent: CatalogueEntry | undefined;
  readonly args: JsonObject = {};
  readonly options: GlobalOptions = {};
  readonly bareWords: string[] = [];
  flagsEnded = false;
  /** The flag whose value comes next. A boolean's may be left out. */
  pending: { flag: string; isOptional: boolean } | undefined;
  #commands: Catalogue;

  constructor(
    commands: Catalogue,
    private readonly loadApps: () => Catalogue,
  ) {
    this.#commands = commands.filter(({ cli }) => cli);
  }

  /** The commands whose names go on from the words so far. */
  get commandsBelow(): Catalogue {
    return this.#commands.filter(({ name }) => !this.path || name.startsWith(`${this.path}.`));
  }

  /** The words that can come next in a command's name. */
  get nextWords(): string[] {
    const depth = this.path ? this.path.split('.').length : 0;
    return [...new Set(this.commandsBelow.flatMap(({ name }) => name.split('.')[depth] ?? []))];
  }

  get properties(): Record<string, PropertySchema> {
    return { ...this.parent?.cli?.options, ...this.entry?.input.properties };
  }

  /** Those of `properties` that are worth naming. The options that only narrow help have no description. */
  get offeredArguments(): string[] {
    const isOffered = (name: string) => this.entry?.input.properties[name] ?? this.properties[name]?.description;
    return Object.keys(this.properties).filter(isOffered);
  }

  /** The arguments that bare words still fill, in order. */
  get openPositionals(): string[] {
    const { positionals = [], standIns = {} } = this.entry?.cli ?? {};
    const isList = (name: string) => this.properties[name]?.type === 'array';
    return positionals.filter((name) => isList(name) || !(name in this.args || (standIns[name] ?? '') in this.args));
  }

  argumentOf(flag: string): string | undefined {
    return Object.keys(this.properties).find((name) => flagOf(name) === flag);
  }

  parse(words: readonly string[]): this {
    for (const word of words) this.take(word);
    if (this.pending && !this.pending.isOptional) throw this.#needsValue(this.pending.flag);
    if (this.pending) this.#setFlag(this.pending.flag, 'true');
    if (this.entry && !this.options.help) this.#assignBareWords(this.entry);
    return this;
  }

  take(word: string): void {
    const { pending, entry } = this;
    this.pending = undefined;
    const isValue = pending && (!pending.isOptional || word === 'true' || word === 'false');
    // An app command's value may be typed into a page, so one that was left out must not take the next flag's name.
    if (isValue && this.parent && (Object.hasOwn(SWITCHES, word) || this.argumentOf(word)))
      throw this.#needsValue(pending.flag);
    if (pending) this.#setFlag(pending.flag, isValue ? word : 'true');
    if (isValue) return;
    if (word === '--' && !this.flagsEnded) this.flagsEnded = true;
    else if (isFlag(word) && !this.flagsEnded) this.#takeFlag(word);
    else if (!entry) this.#descend(word);
    else {
      this.bareWords.push(word);
      // After a program's name, flags are that program's. After a whole shell line they can only be ours.
      const { rest, flagsFirst } = entry.cli ?? {};
      if (rest && (flagsFirst || !/\s/.test(this.bareWords[0] ?? ''))) this.flagsEnded = true;
    }
  }

  #descend(word: string): void {
    if (this.options.topic) return;
    if (word === 'help') {
      this.options.help = true;
      return;
    }
    const { nextWords } = this;
    const path = this.path ? `${this.path}.${word}` : word;
    if (!nextWords.includes(word) && this.options.help && !this.path) {
      this.options.topic = word;
      return;
    }
    if (!nextWords.includes(word)) {
      const isUnclear = this.parent && !nearest(word, nextWords);
      const hint = isUnclear ? ' `tiller app --help` lists them.' : suggest(word, nextWords);
      const message = `There is no command \`tiller ${this.path.replace(/.+/, '$& ')}${word.slice(0, 100)}\`.${hint}`;
      throw new TillerError('unknown_command', message, { field: 'command', command: word.slice(0, 100) });
    }
    this.path = path;
    const entry = this.#commands.find(({ name }) => name === path);
    if (entry?.cli?.options) [this.parent, this.#commands] = [entry, mergeOperations(this.loadApps())];
    else this.entry = entry;
  }

  #takeFlag(word: string): void {
    const [, flag = word, inline] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const isBoolean = (named: string) => this.properties[this.argumentOf(named) ?? '']?.type === 'boolean';
    const negated = flag.replace(/^--no-/, '--');
    const shorthands = (this.entry?.cli?.shorthands ?? []).map(({ name }) => flagOf(name));
    const known = [...Object.keys(this.properties).map(flagOf), ...shorthands, '--config'];
    const global = SWITCHES[flag];
    if (global) this.options[global] = inline !== 'false';
    else if (!known.includes(flag) && isBoolean(negated)) this.#setFlag(negated, 'false');
    else if (!known.includes(flag)) {
      const offered = [...this.offeredArguments.map(flagOf), ...shorthands, '--json', '--config', '--help'];
      const message = `There is no option ${flag}.${suggest(flag, offered)}`;
      throw new TillerError('unsupported_argument', message, { field: flag });
    } else if (inline !== undefined) this.#setFlag(flag, inline);
    // Before a shell command, `true` is a program.
    else if (isBoolean(flag) && this.entry?.cli?.rest) this.#setFlag(flag, 'true');
    else this.pending = { flag, isOptional: isBoolean(flag) };
  }

  #setFlag(flag: string, text: string): void {
    const shorthand = this.entry?.cli?.shorthands?.find(({ name }) => flagOf(name) === flag);
    if (flag === '--config') this.options.config = text;
    else if (shorthand) {
      const item = JSON.parse(JSON.stringify(shorthand.item), (_, part) => (part === '$' ? text : part));
      appendItems(this.args, shorthand.argument, [item]);
    } else this.#assign(this.argumentOf(flag) ?? flag, text);
  }

  #assign(name: string, text: string): void {
    const schema = this.properties[name] ?? {};
    // An app command's choices depend on its operation, so the runtime checks those.
    if (!this.parent && schema.enum && !schema.enum.includes(text))
      throw invalidArgument(name, `there is no ${name} ${text.slice(0, 100)}.${suggest(text, schema.enum)}`);
    assignValue(this.args, name, schema, text);
  }

  #needsValue(flag: string): TillerError {
    return invalidArgument(flag, 'needs a value.').with({ field: this.argumentOf(flag) ?? flag });
  }

  #assignBareWords({ cli, input, name }: CatalogueEntry): void {
    const words = [...this.bareWords];
    for (const positional of this.openPositionals) {
      if (words.length === 0) break;
      // A list takes all the remaining words as they are, since a file's name may have a comma.
      if (input.properties[positional]?.type === 'array') appendItems(this.args, positional, words.splice(0));
      else this.#assign(positional, words.shift() ?? '');
    }
    const [first] = words;
    if (first !== undefined && cli?.rest)
      this.#assign(cli.rest, words.length > 1 ? words.map(shellQuote).join(' ') : first);
    else if (first !== undefined) {
      const help = `tiller ${name.replaceAll('.', ' ')} --help`;
      const message = `The word ${shellQuote(first)} is one too many. Quote text that has spaces, or see \`${help}\`.`;
      throw new TillerError('unsupported_argument', message);
    }
    const missing = input.required?.find((required) => !(required in this.args));
    if (missing) throw missingArgument(missing, input.properties[missing]?.enum);
  }
}

/** On the command line, an app command's operations are one command with the flags of them all. */
function mergeOperations(apps: Catalogue): Catalogue {
  const merged = new Map<string, CatalogueEntry>();
  for (const entry of apps) {
    const [name = '', operation] = entry.name.split('.');
    const { input, policy } = merged.get(name) ?? {};
    const operations = operation && { type: 'string', enum: [...(input?.properties.operation?.enum ?? []), operation] };
    const properties = {
      ...input?.properties,
      ...entry.input.properties,
      ...(operations && { operation: operations }),
    };
    const paths = (use: 'reads' | 'writes') => [...(policy?.[use] ?? []), ...(entry.policy?.[use] ?? [])];
    merged.set(name, {
      ...entry,
      ...entry.group,
      name: `app.${name}`,
      // What is required depends on the operation, so the runtime says what is missing.
      input: { ...entry.input, properties, required: [] },
      policy: { reads: paths('reads'), writes: paths('writes') },
    });
  }
  return [...merged.values()];
}
