import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Emitter } from '../../core/emitter.ts';
import { PRIVATE_FILE, quietly, removeFile } from '../../core/files.ts';
import { type Dialect, IMPORT_FILE } from './dialects.ts';
import { CALLERS_TERMINAL } from './environment.ts';

/** Values are bytes, held as latin1, so that one which isn't UTF-8 arrives as it was. */
type Variables = ReadonlyMap<string, string>;

/** Null stands for a variable that was unset. */
type Changes = ReadonlyMap<string, string | null>;

/** These describe one shell or its terminal, and would be wrong in another. */
const SHELLS_OWN =
  /^(_|PWD|SHLVL|PS[0-4]|PROMPT|PROMPT_COMMAND|PROMPT_EOL_MARK|SHELLOPTS|BASHOPTS|HISTIGNORE|TTY|GPG_TTY|__tiller\w*)$/;

const isPortable = (name: string) =>
  /^[A-Za-z_]\w*$/.test(name) && !SHELLS_OWN.test(name) && !CALLERS_TERMINAL.test(name);

/** Arrays, and names that have no value, are listed by bash but not exported. */
const BASH_EXPORT = /^(?:declare -[^\saA]+|export) (\w+)=(?:"((?:[^"\\]|\\.)*)"|\$'((?:[^'\\]|\\.)*)')$/gms;
const BASH_ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', E: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }),
);

/** Reads `NAME=value` entries that each end in NUL, or what `export -p` prints in bash. */
export function parseExports(listing: string): Variables {
  const unescaped = (_: string, code: string) =>
    /\d/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (BASH_ESCAPES.get(code) ?? code);
  const entries = listing.endsWith('\0')
    ? [...listing.matchAll(/([^=\0]*)=([^\0]*)\0/g)].map(([, name = '', value = '']) => [name, value] as const)
    : [...listing.matchAll(BASH_EXPORT)].map(
        ([, name = '', quoted, escaped = '']) =>
          [name, quoted?.replace(/\\([$`"\\])/g, '$1') ?? escaped.replace(/\\([0-7]{3}|.)/gs, unescaped)] as const,
      );
  return new Map(entries.filter(([name]) => isPortable(name)));
}

/**
 * A session's exported variables. A busy shell can't be asked for them, so unless it is a person's it lists them at each
 * prompt, after the caller has had its reply. They are kept in memory only: a file that carries them is deleted once read.
 */
export class ExportedVariables {
  /** What was last taken over from another shell, for the guard. */
  adopted: Record<string, string> | undefined;
  #listing: string | undefined;
  /** The listing from before the first command. */
  #afterDotfiles: string | undefined;
  #collected = 0;
  #incoming: Variables | undefined;
  readonly #listed = new Emitter();
  /** Fires when the shell has listed its variables, and something in the list is new. */
  readonly onListing = this.#listed.subscribe;

  constructor(
    private readonly folder: string,
    private readonly startedWith: Record<string, string>,
  ) {}

  get current(): Variables {
    return this.#incoming ?? this.#own;
  }

  /** The environment that a program would get from the shell now. */
  get environment(): Record<string, string> {
    const unlisted = Object.entries(this.startedWith).filter(([name]) => !isPortable(name));
    return { ...Object.fromEntries(unlisted), ...asText(this.current) };
  }

  /** Called at the shell's first prompt. */
  noteDotfiles(): void {
    this.#afterDotfiles = this.#listing;
    this.#listed.fire();
  }

  /** What this shell's commands have exported or unset since its dotfiles. */
  get changes(): Changes {
    const [first, now] = [this.#parse(this.#afterDotfiles), this.current];
    const names = [...new Set([...first.keys(), ...now.keys()])].filter((name) => first.get(name) !== now.get(name));
    return new Map(names.map((name) => [name, now.get(name) ?? null]));
  }

  changesOver(others: Variables): Variables {
    return withChanges(others, this.changes);
  }

  /** Takes in a listing that the shell has written. One that is cut short would pass for variables being unset. */
  collect(number: number, whole: boolean): void {
    const file = join(this.folder, `exported.${number}`);
    const before = this.#listing;
    this.#collected++;
    if (whole) this.#listing = quietly(() => readFileSync(file, 'latin1')) ?? this.#listing;
    quietly(() => removeFile(file));
    if (this.#listing !== before) this.#listed.fire();
  }

  /** The shell gets exactly these before its next command by file. */
  adopt(variables: Variables): void {
    this.#incoming = variables;
    this.adopted = asText(variables);
  }

  /** Writes the script that brings in what was adopted. Returns what to call once the shell has read it. */
  stage({ assignment }: Dialect): (() => void) | undefined {
    const incoming = this.#incoming;
    if (!incoming) return undefined;
    const own = this.#own;
    const changed = [...new Set([...own.keys(), ...incoming.keys()])].filter(
      (name) => own.get(name) !== incoming.get(name),
    );
    const script = changed.map((name) => `${assignment(name, incoming.get(name))}\n`).join('');
    const before = this.#collected;
    writeFileSync(join(this.folder, IMPORT_FILE), script, { mode: PRIVATE_FILE, encoding: 'latin1' });
    return () => {
      if (this.#collected === before) this.#listing = listingOf(incoming);
      this.#incoming = undefined;
    };
  }

  get #own(): Variables {
    return this.#parse(this.#listing);
  }

  #parse(listing: string | undefined): Variables {
    return listing === undefined ? variablesIn(this.startedWith) : parseExports(listing);
  }
}

export function withChanges(variables: Variables, changes: Changes): Variables {
  const entries = [...new Map([...variables, ...changes])];
  return new Map(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** Those of an environment that mean the same in another shell. */
export function variablesIn(env: Record<string, string>): Variables {
  return parseExports(Buffer.from(listingOf(Object.entries(env))).toString('latin1'));
}

export function asText(variables: Variables): Record<string, string> {
  return Object.fromEntries([...variables].map(([name, value]) => [name, Buffer.from(value, 'latin1').toString()]));
}

function listingOf(variables: Iterable<readonly [string, string]>): string {
  return [...variables].map(([name, value]) => `${name}=${value}\0`).join('');
}
