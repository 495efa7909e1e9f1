import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Origin } from '../core/caller.ts';
import type { JsonObject } from '../core/json.ts';
import type { PolicyFacts } from './policy.ts';

/** The core commands, the app commands and the window's actions. */
export type CommandFamily = 'commands' | 'apps' | 'actions';

/** A family's declarations as plain data. The build writes them out, so the fronts start without loading any feature. */
export type Catalogue = readonly CatalogueEntry[];

export function readCatalogue(dist: string, family: CommandFamily): Catalogue {
  return JSON.parse(readFileSync(join(dist, 'catalogue', `${family}.json`), 'utf8'));
}

export interface CatalogueEntry extends CommandFacts {
  input: InputSchema;
  /** Absent when a front carries the command out by itself. */
  policy?: PolicyFacts;
  /** For an app command: the heading that it is listed under. */
  domain?: string;
  /** For an operation such as `intent.start`: the app command that it is one of. */
  group?: { name: string; summary: string };
  /** For an app command that is dispatched in the front, because it must work with no runtime. */
  inClient?: true;
  /** For an action: the usual values of its argument, unless those depend on a window. */
  choices?: readonly string[];
}

/** Everything that a command declares besides its input and its code. */
export interface CommandFacts {
  /** The name in a mailbox request. Split at its dots, it is also the command line's words. */
  name: string;
  summary: string;
  /** What a caller needs to know beyond the summary. */
  details?: string;
  /** Without it, the command changes something. */
  effect?: 'reads' | 'destroys';
  /** The permission that a Script needs to call it. Without one, Scripts can't. */
  permission?: string;
  /** Whether the caller's environment travels with the request: always, or unless the named argument is given. */
  startsProcess?: true | { unless: string };
  /** It is a note to a running window, so no runtime is started for it. */
  needsWindow?: true;
  /** Arguments that an agent is refused, and that its tool therefore doesn't list. */
  personsArguments?: readonly string[];
  /** Present when it is an MCP tool. */
  tool?: ToolFacts;
  /** Present when it is on the command line. */
  cli?: CliFacts;
}

export interface ToolFacts {
  name: string;
  family: string;
  /** Stands for the summary, the details and the arguments' descriptions, to keep the list of tools small. */
  brief?: string;
  /** The app command that it runs, whose reply it gives as plain text. */
  appCommand?: string;
  /** It can always be called, and is listed only when `--tools` names its family. */
  unlisted?: boolean;
}

export interface CliFacts {
  /** Arguments that may be given as bare words, in this order. */
  positionals?: readonly string[];
  /** The argument that takes all remaining words, as a shell command. */
  rest?: string;
  /** Its own flags end at the first bare word, whatever that is. */
  flagsFirst?: true;
  /** A positional that is left out when another argument is given in its place. */
  standIns?: Readonly<Record<string, string>>;
  shorthands?: readonly Shorthand[];
  /** Replaces `details` where the command line behaves differently from the tool. */
  details?: string;
  /** For `app`, whose next word is an app command: the options that all of those take. */
  options?: Record<string, PropertySchema>;
  examples: readonly string[];
}

/** A flag that adds one item to a list. In `item`, each string `$` stands for the flag's value. */
export interface Shorthand {
  name: string;
  argument: string;
  item: unknown;
  description: string;
}

export type InputSchema = {
  type: 'object';
  properties: Record<string, PropertySchema>;
  required?: string[];
  additionalProperties: false;
};

export type PropertySchema = {
  type?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, PropertySchema>;
  required?: string[];
  additionalProperties?: { type?: string };
  items?: PropertySchema;
  anyOf?: PropertySchema[];
  default?: string | number | boolean;
  minimum?: number;
  maximum?: number;
};

/** The environment also says which project an agent belongs to, which the fence needs for a file that is written. */
export function needsEnvironment({ startsProcess, policy }: CatalogueEntry, args: JsonObject, origin: Origin): boolean {
  if (origin === 'agent' && policy?.writes) return true;
  return startsProcess === true || (startsProcess !== undefined && args[startsProcess.unless] === undefined);
}
