import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { UNKNOWN } from '../effects.ts';

/** Every subshell copies them, so only the latest are kept. */
const MAX_VARIABLES = 200;

/** Stands for the folder that a shell on another machine starts in. */
const REMOTE_HOME = '/~';

/** What is known of a shell's state at one point in a command. */
export class ShellScope {
  /** A variable has several values when it is an array, or stands for each of several paths. */
  #variables = new Map<string, string[]>();
  functions = new Map<string, SyntaxNode>();
  /** Files that were fetched from the network. Subshells share the disk, and so this set. */
  downloads = new Set<string>();
  previousFolders: string[] = [];

  constructor(
    public cwd: string,
    private readonly env: Readonly<Record<string, string>>,
    /** The other machine or the container that the shell is on. Its paths then aren't ours. */
    readonly host?: string,
  ) {}

  static on(host: string, cwd = REMOTE_HOME): ShellScope {
    return new ShellScope(cwd, { HOME: REMOTE_HOME }, host);
  }

  /** A copy, for a subshell or for a command that may yet be refused. */
  fork(cwd = this.cwd): ShellScope {
    const scope = new ShellScope(cwd, this.env, this.host);
    scope.#variables = new Map(this.#variables);
    scope.functions = new Map(this.functions);
    scope.downloads = this.downloads;
    scope.previousFolders = [...this.previousFolders];
    return scope;
  }

  /** The same shell, once it has taken over another's variables. */
  withEnvironment(env: Readonly<Record<string, string>>): ShellScope {
    return Object.assign(new ShellScope(this.cwd, env, this.host), {
      functions: this.functions,
      downloads: this.downloads,
    });
  }

  get home(): string {
    return this.get('HOME')?.[0] ?? UNKNOWN;
  }

  /** Undefined for a variable that wasn't seen to be set. A dotfile may have set it all the same. */
  get(name: string): string[] | undefined {
    const value = name === 'PWD' ? this.cwd : Object.hasOwn(this.env, name) ? this.env[name] : undefined;
    return this.#variables.get(name) ?? (value === undefined ? undefined : [value]);
  }

  set(name: string, values: string[]): void {
    this.#variables.delete(name);
    this.#variables.set(name, values);
    const [oldest = ''] = this.#variables.keys();
    if (this.#variables.size > MAX_VARIABLES) this.#variables.delete(oldest);
  }

  /** Gives a function that puts these variables back as they are now. */
  saving(names: readonly string[]): () => void {
    const saved = names.map((name) => [name, this.#variables.get(name)] as const);
    return () => {
      for (const [name, values] of saved) {
        if (values) this.set(name, values);
        else this.#variables.delete(name);
      }
    };
  }

  setArguments(args: readonly string[]): void {
    for (let index = 0; index < 9; index++) this.set(`${index + 1}`, [args[index] ?? '']);
    for (const name of ['@', '*']) this.set(name, [...args]);
  }

  /** `..` is left in place, because where it leads depends on the links before it. */
  locate(name: string): string {
    return name.startsWith('/') || name.startsWith(UNKNOWN) ? name : `${this.cwd}/${name}`;
  }

  /** For a name that the shell hasn't expanded, such as a tool's argument or a string in inline code. */
  locateWithTilde(name: string): string {
    return this.locate(name.replace(/^~(?=\/)/, () => this.home));
  }

  enter(folder: string): void {
    this.previousFolders = [...this.previousFolders.slice(-9), this.cwd];
    const path = this.locate(folder);
    this.cwd = path.startsWith(UNKNOWN) ? UNKNOWN : posix.resolve(path);
  }
}
