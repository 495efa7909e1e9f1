import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { listFolder, PRIVATE_FOLDER, quietly, readText, removeFile, replaceFile } from '../../core/files.ts';
import { assertKnownFormat } from '../../core/journal.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { Logger } from '../../core/logger.ts';
import { Shelf } from '../../core/shelf.ts';
import { Lock, lockHolder } from '../../process/lock.ts';
import { Git, type RawName } from '../git.ts';

const FORMAT = 1;
const LOCK = { waitMs: 20_000, pollMs: 20 };
const ALL_PROJECTS_MIB = 320;

/** Dropping one snapshot costs as much as dropping ten. */
const PRUNE_SLACK = 10;

/** Files go in and come out byte for byte, whatever the user's git would convert. */
const REPOSITORY = {
  HEAD: 'ref: refs/heads/none\n',
  config: [
    ...['[core]', 'repositoryformatversion = 0', 'filemode = true', 'symlinks = true', 'autocrlf = false'],
    ...['compression = 1', 'fsync = none', 'protectNTFS = false'],
    ...['[gc]', 'auto = 0', '[index]', 'version = 4', '[splitIndex]', 'sharedIndexExpire = now', ''],
  ].join('\n'),
  'info/attributes': '* -text -eol -filter -ident -working-tree-encoding\n',
};

/** Git keeps only whether a file is executable. These are the files whose mode is more than that and `umask` say. */
export interface Modes {
  umask: number;
  unusual: Map<RawName, number>;
}

export interface Snapshot {
  id: string;
  at: number;
  /** What it was taken before: an agent's prompt, or something that Tiller did. */
  prompt: string;
  cwd: string;
  files: number;
  tree: string;
  modes: Modes;
}

/** What one snapshot leaves for the next. */
export interface Notes {
  modes: Modes;
  /** Files that changed so shortly before it that git could miss a second change of their mode. */
  recent: RawName[];
  /** The state of the user's index and ignore files when they were last read. */
  userStamp: string;
}

/** FNV-1a. Loading a real hash would show in a hook's time, and the folder's name is in the key too. */
function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

/** One project's snapshots, in a git repository of Tiller's own. The project's repository is only ever read. */
export class Store {
  readonly path: string;
  readonly git: Git;
  readonly userGit: Git;

  constructor(
    private readonly config: ConfigFolder,
    readonly project: string,
    env: Record<string, string>,
  ) {
    this.path = join(
      config.data,
      'snapshots',
      `${basename(project)
        .replace(/[^\w-]/g, '')
        .slice(0, 30)}-${hashOf(project)}`,
    );
    this.userGit = new Git(project, env);
    this.git = this.userGit.with({
      GIT_DIR: this.path,
      GIT_WORK_TREE: project,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
    });
  }

  /** Newest first. */
  get ids(): string[] {
    return listFolder(join(this.path, 'list'))
      .flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? [])
      .sort()
      .reverse();
  }

  find(id: string): Snapshot | undefined {
    const { at, prompt, files, tree, ...rest } = (/^\w+$/.test(id) && this.#read(`list/${id}.json`)) || {};
    if (typeof tree !== 'string') return undefined;
    return {
      id,
      at: Number(at),
      prompt: String(prompt),
      cwd: this.project,
      files: Number(files),
      tree,
      modes: modesOf(rest),
    };
  }

  get notes(): Notes | undefined {
    const saved = this.#read('notes.json');
    return (
      saved && {
        modes: modesOf(saved),
        recent: Array.isArray(saved.recent) ? saved.recent.map(String) : [],
        userStamp: String(saved.userStamp),
      }
    );
  }

  saveNotes({ modes, ...rest }: Notes): void {
    this.#write('notes.json', { ...rest, umask: modes.umask, unusual: [...modes.unusual] });
  }

  async add({ modes, ...fields }: Omit<Snapshot, 'id' | 'cwd'>, keep: number): Promise<Snapshot> {
    const { ids } = this;
    // Ids sort by time, even when the clock is set back.
    const id = Math.max(fields.at, Number.parseInt(ids[0] ?? '0', 36) + 1).toString(36);
    writeFileSync(join(this.path, 'refs/snapshots', id), `${fields.tree}\n`);
    this.#write(`list/${id}.json`, { ...fields, cwd: this.project, umask: modes.umask, unusual: [...modes.unusual] });
    if (ids.length >= keep + PRUNE_SLACK) await this.#drop(ids.slice(keep - 1));
    if (ids.length === 1 || ids.length >= keep + PRUNE_SLACK) this.#makeRoom();
    return { id, cwd: this.project, modes, ...fields };
  }

  async whileLocked<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!existsSync(join(this.path, 'info/attributes'))) this.#create();
    const limit = new Deadline(LOCK.waitMs);
    for (; !limit.expired; await limit.sleep(LOCK.pollMs)) {
      const lock = Lock.acquire(join(this.path, 'lock'));
      if (!lock) continue;
      // A snapshot that was killed leaves git's own lock.
      removeFile(join(this.path, 'index.lock'));
      return work().finally(() => lock.release());
    }
    throw new TillerError('timeout', `Another snapshot of ${this.project} is still being taken.`);
  }

  #create(): void {
    for (const folder of ['objects', 'refs/snapshots', 'info', 'list'])
      mkdirSync(join(this.path, folder), { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(join(this.config.data, '.gitignore'), '*\n');
    for (const [name, content] of Object.entries(REPOSITORY)) replaceFile(join(this.path, name), content);
  }

  async #drop(ids: string[]): Promise<void> {
    for (const id of ids)
      for (const name of [`list/${id}.json`, `refs/snapshots/${id}`]) removeFile(join(this.path, name));
    await this.git.attempt(['prune', '--expire=now']);
  }

  /** The projects that have gone longest without a snapshot give theirs up. */
  #makeRoom(): void {
    const folder = dirname(this.path);
    if (listFolder(folder).length < 2) return;
    const shelf = new Shelf(folder, () => ALL_PROJECTS_MIB, {
      isInUse: (name) => lockHolder(join(folder, name, 'lock')) !== undefined,
      onDrop: (name) =>
        new Logger(this.config.log).info(
          `the snapshots of ${name} were dropped: all together may take ${ALL_PROJECTS_MIB} MiB`,
        ),
    });
    shelf.grew(0);
    quietly(() => shelf.trim());
  }

  #read(name: string): Record<string, unknown> | undefined {
    const value = parseJson(readText(join(this.path, name)) ?? '');
    assertKnownFormat(join(this.path, name), isRecord(value) && value.format, FORMAT);
    return isRecord(value) ? value : undefined;
  }

  #write(name: string, fields: object): void {
    replaceFile(join(this.path, name), JSON.stringify({ format: FORMAT, ...fields }));
  }
}

function modesOf({ umask, unusual }: Record<string, unknown>): Modes {
  const pairs: unknown[] = Array.isArray(unusual) ? unusual : [];
  return {
    umask: Number(umask),
    unusual: new Map(pairs.map((pair) => [String(Object(pair)[0]), Number(Object(pair)[1])])),
  };
}

export const usualMode = ({ umask }: Modes, isExecutable: boolean) => (isExecutable ? 0o777 : 0o666) & ~umask;
