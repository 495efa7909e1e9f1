import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ErrorCode } from '../core/error-codes.ts';
import { TillerError } from '../core/errors.ts';
import { quietly } from '../core/files.ts';
import { gitFoldersOf } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { type Executed, execute } from '../process/execute.ts';

/** These would send git to another repository than the folder's. */
const REDIRECTING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

interface Options {
  input?: string | Buffer | undefined;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** A file's name as bytes, one to a character, so that a name which isn't UTF-8 survives. */
export type RawName = string;

export const rawNames = (listing: Buffer): RawName[] => listing.toString('latin1').split('\0').slice(0, -1);
export const listingOf = (names: readonly RawName[]) =>
  Buffer.from(names.map((name) => `${name}\0`).join(''), 'latin1');
export const readableName = (name: RawName) => Buffer.from(name, 'latin1').toString();
export const pathOfRaw = (root: string, name: RawName) =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')]);

/** The user's own git, in one folder. */
export class Git {
  readonly env: Record<string, string>;

  constructor(
    readonly folder: string,
    env: Record<string, string>,
    private readonly own: Record<string, string> = {},
  ) {
    const inherited = Object.entries(env).filter(([name]) => !REDIRECTING.test(name));
    // Looking must not take the index's lock from under the person's own git.
    this.env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', ...own };
  }

  with(variables: Record<string, string>): Git {
    return new Git(this.folder, this.env, { ...this.own, ...variables });
  }

  attempt(args: readonly string[], options: Options = {}): Promise<Executed> {
    return execute('git', args, { cwd: this.folder, env: this.env, ...options });
  }

  async bytes(args: readonly string[], options?: Options): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.code !== 0)
      throw failureOf(`git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'))}`, result);
    return result.stdout;
  }

  async text(args: readonly string[], options?: Options): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** Undefined before the first commit. */
  head(): Promise<string | undefined> {
    return this.ask('rev-parse', '--verify', '--quiet', 'HEAD');
  }

  /** Undefined when git says no. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(args);
    return code === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
  }
}

export function failureOf(
  what: string,
  { code, stdout, stderr }: Executed,
  error: ErrorCode = 'git_failed',
): TillerError {
  const said = maskKeys(stderr || stdout.toString().trim()).slice(-1500);
  return new TillerError(error, `${what} failed${said ? `: ${said}` : ` with exit code ${code}.`}`);
}

/** The branch that a working tree is on, or the start of its commit's hash. */
export function branchOf(root: string): string | null {
  const head = quietly(() => readFileSync(join(gitFoldersOf(root).own, 'HEAD'), 'utf8')) ?? '';
  return /^ref: refs\/heads\/(?!\.invalid$)(.{1,200})/m.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
}
