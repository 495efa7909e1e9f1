import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ErrorCode } from '../core/error-codes.ts';
import { TillerError } from '../core/errors.ts';
import { quietly } from '../core/files.ts';
import { gitFoldersOf } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { type Executed, execute } from '../process/execute.ts';
import { listingOf, type RawName, rawNames } from './names.ts';

/** These would send git to another repository than the folder's. */
const REDIRECTING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

export type GitEnv = Readonly<Record<string, string>>;

/** The flags with which `ls-files` lists what git ignores. */
export const IGNORED = ['--others', '--ignored', '--exclude-standard'];

/** A file as an index holds it. A mode of zeros means that it has no such file. */
export interface IndexEntry {
  name: RawName;
  mode: string;
  blob: string;
}

interface Options {
  input?: string | Buffer | undefined;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** One of git's own records of a working tree. */
export const gitFileOf = (tree: string, name: string) => join(gitFoldersOf(tree).own, name);

/** The user's own git, in one folder. */
export class Git {
  readonly env: Record<string, string>;

  constructor(
    readonly folder: string,
    env: GitEnv,
    private readonly own: GitEnv = {},
  ) {
    const inherited = Object.entries(env).filter(([name]) => !REDIRECTING.test(name));
    // Looking must not take the index's lock from under the person's own git.
    this.env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', ...own };
  }

  with(variables: GitEnv): Git {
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

  /** The records that a command prints with `-z`. */
  async list(args: readonly string[], options?: Options): Promise<RawName[]> {
    return rawNames(await this.bytes(args, options));
  }

  /** Runs a command on exactly these names, however many they are. */
  async onPaths(args: readonly string[], names: readonly RawName[]): Promise<void> {
    const fromInput = ['--pathspec-from-file=-', '--pathspec-file-nul'];
    await this.bytes(['--literal-pathspecs', ...args, ...fromInput], { input: listingOf(names) });
  }

  /** Changes the index's entries of these names, as `flags` say. */
  async updateIndex(flags: readonly string[], names: readonly RawName[]): Promise<void> {
    await this.bytes(['update-index', '-z', ...flags, '--stdin'], { input: listingOf(names) });
  }

  async writeEntries(entries: readonly IndexEntry[]): Promise<void> {
    const lines = entries.map(({ name, mode, blob }) => `${mode} ${blob}\t${name}`);
    await this.bytes(['update-index', '-z', '--index-info'], { input: listingOf(lines) });
  }

  /** Those of these names that the ignore rules match. */
  async checkIgnore(names: readonly RawName[], ...flags: string[]): Promise<RawName[]> {
    const { stdout } = await this.attempt(['check-ignore', ...flags, '-z', '--stdin'], { input: listingOf(names) });
    return rawNames(stdout);
  }

  /** Whether anything is not committed, whatever the user's settings hide. */
  async isDirty(): Promise<boolean> {
    return (await this.text(['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none'])) !== '';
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
  const head = quietly(() => readFileSync(gitFileOf(root, 'HEAD'), 'utf8')) ?? '';
  return /^ref: refs\/heads\/(?!\.invalid$)(.{1,200})/m.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
}
