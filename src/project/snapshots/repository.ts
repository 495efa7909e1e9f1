import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import {
  listFolder,
  makePrivateFolder,
  PRIVATE_FILE,
  quietly,
  readText,
  removeFile,
  replaceFile,
} from '../../core/files.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { JsonStore } from '../../core/json-store.ts';
import type { Logger } from '../../core/logger.ts';
import { Lock, lockHolder } from '../../process/lock.ts';
import { Git } from '../git.ts';
import { differences, syncFiles, takeInventory } from './inventory.ts';
import { collectGarbage, packLooseObjects } from './objects.ts';
import { parseCache, parseSnapshot, type ScanCache, type Snapshot, serialize, treesOf } from './records.ts';
import { removeDamagedObjects, resetRepository } from './repair.ts';

const LOCK = { waitMs: 20_000, pollMs: 20 };

const INDEX_FILES = /^(index|sharedindex\.\w+|notes\.json)$/;

export async function withLock<Result>(path: string, what: string, work: () => Promise<Result>): Promise<Result> {
  const limit = new Deadline(LOCK.waitMs);
  for (; !limit.expired; await limit.sleep(LOCK.pollMs)) {
    const lock = Lock.acquire(path);
    if (lock) return work().finally(() => lock.release());
  }
  throw new TillerError('timeout', `Another snapshot is still busy with ${what}.`);
}

/**
 * A git repository of snapshots. Its inventory lists each of its files as it was when known to be whole and on the disk,
 * so damage shows as a difference, and no object has to be read to rule it out.
 */
export class Repository {
  readonly git: Git;
  /** A repair may have left objects that no snapshot needs. */
  wasRepaired = false;
  #sealed: ReadonlyMap<string, unknown> = new Map();

  constructor(
    readonly path: string,
    readonly env: Record<string, string>,
    readonly logger: Logger,
  ) {
    this.git = new Git(path, env, { GIT_DIR: path, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' });
  }

  /** For a diff outside the lock. Git would read the index for it, and so change a file that the inventory lists. */
  get gitWithoutIndex(): Git {
    return this.git.with({ GIT_INDEX_FILE: join(this.path, 'no-index') });
  }

  /** Newest first. */
  get ids(): string[] {
    return listFolder(join(this.path, 'list'))
      .flatMap((name) => /^([0-9a-z]+)\.json$/.exec(name)?.[1] ?? [])
      .sort()
      .reverse();
  }

  get snapshots(): Snapshot[] {
    return this.ids.flatMap((id) => this.find(id) ?? []);
  }

  find(id: string): Snapshot | undefined {
    return /^\w+$/.test(id) ? parseSnapshot(id, this.#file(`list/${id}.json`).read()) : undefined;
  }

  get cache(): ScanCache {
    return parseCache(this.#file('notes.json').read());
  }

  saveCache(cache: ScanCache): void {
    this.#file('notes.json').write(serialize(cache));
  }

  /** The snapshot is on the disk when this resolves. */
  save({ id, ...fields }: Snapshot): Promise<void> {
    this.#saveRefs({ id, ...fields });
    this.#file(`list/${id}.json`).write(serialize(fields));
    return this.#seal();
  }

  #saveRefs({ id, tree, ignoredTree }: Snapshot): void {
    replaceFile(join(this.path, 'refs/snapshots', id), `${tree}\n`);
    if (ignoredTree) replaceFile(join(this.path, 'refs/snapshots', `${id}-ignored`), `${ignoredTree}\n`);
  }

  /** What it takes on the disk. Each snapshot of any project asks, so the answer is kept. */
  get bytes(): number {
    const kept = Number(quietly(() => readText(join(this.path, 'bytes'))));
    if (kept > 0) return kept;
    const { bytes } = takeInventory(this.path);
    if (!lockHolder(join(this.path, 'lock'))) quietly(() => replaceFile(join(this.path, 'bytes'), String(bytes)));
    return bytes;
  }

  /** The work finds the repository whole, and must end each change with `save` or `drop`. */
  whileLocked<Result>(work: () => Promise<Result>): Promise<Result> {
    makePrivateFolder(this.path);
    return withLock(join(this.path, 'lock'), this.path, async () => {
      await this.#open();
      return work();
    });
  }

  /** For work that only reads the index. Git renews the time of its shared part even then, which isn't damage. */
  whileReading<Result>(work: () => Promise<Result>): Promise<Result> {
    const renew = () => {
      if (this.wasRepaired) return this.#seal();
      const stamps = [...this.#sealed, ...takeInventory(this.path, INDEX_FILES).stamps];
      return this.#file('inventory.json').write({ stamps: Object.fromEntries(stamps) });
    };
    return withLock(join(this.path, 'lock'), this.path, async () => {
      // The objects are left for the next snapshot to look over, unless the index shows that something is amiss.
      const index = takeInventory(this.path, INDEX_FILES).stamps;
      const sealed = this.#readSeal();
      if (!index.has('index') || differences(index, sealed).some((name) => INDEX_FILES.test(name))) await this.#open();
      return work().finally(renew);
    });
  }

  #readSeal(): ReadonlyMap<string, unknown> {
    const stamps = this.#file('inventory.json').read()?.stamps;
    this.#sealed = new Map(isRecord(stamps) ? Object.entries(stamps) : []);
    return this.#sealed;
  }

  async #open(): Promise<void> {
    removeFile(join(this.path, 'bytes'));
    const changed = differences(takeInventory(this.path).stamps, this.#readSeal());
    if (changed.length > 0 || this.#sealed.size === 0) await this.repair(changed);
  }

  /** Reads every object, for damage that leaves a file's size and times as they were. */
  async verify(): Promise<void> {
    const damaged = await removeDamagedObjects(this.git, [...takeInventory(this.path).stamps.keys()]);
    if (damaged.length > 0) await this.repair([], damaged);
  }

  /** Takes out what is damaged, and starts a new index. So the next snapshot stores again what the project still has. */
  async repair(suspects: readonly string[], damaged: readonly string[] = []): Promise<void> {
    const { snapshots, ids } = this;
    // A cache of a later format stops the repair here.
    this.#file('notes.json').read();
    resetRepository(this.path);
    const lost = ids.filter((id) => !snapshots.some((snapshot) => snapshot.id === id)).map((id) => `list/${id}.json`);
    for (const name of lost) removeFile(join(this.path, name));
    // A record that was written anew would be lost by a power cut before the next seal.
    for (const snapshot of snapshots) this.#saveRefs(snapshot);
    const removed = [...damaged, ...lost, ...(await removeDamagedObjects(this.git, suspects))];
    this.wasRepaired = ids.length + suspects.length > 0;
    if (removed.length > 0)
      this.logger.info(
        `the snapshots of ${basename(this.path)} had ${removed.length} damaged files, which were taken out: ${removed.slice(0, 10).join(', ')}`,
      );
  }

  /** Makes what has changed outlast a power cut, and then vouches for it. */
  async #seal(): Promise<void> {
    let inventory = takeInventory(this.path);
    if (await packLooseObjects(this.git, inventory, this.#sealed)) inventory = takeInventory(this.path);
    const { stamps, bytes } = inventory;
    // A repair makes the refs again from the records.
    const written = differences(stamps, this.#sealed).filter((name) => stamps.has(name) && !name.startsWith('refs/'));
    await syncFiles(this.path, this.#sealed.size === 0 ? [...written, '..', '../..'] : written);
    this.#sealed = stamps;
    this.#file('inventory.json').write({ stamps: Object.fromEntries(stamps) });
    writeFileSync(join(this.path, 'bytes'), String(bytes), { mode: PRIVATE_FILE });
  }

  /** Unless `isTight`, a pack with little to gain is left as it is. */
  async drop(ids: readonly string[], isTight: boolean): Promise<void> {
    for (const id of ids)
      for (const name of [`list/${id}.json`, `refs/snapshots/${id}`, `refs/snapshots/${id}-ignored`])
        removeFile(join(this.path, name));
    await collectGarbage(this.git, this.snapshots.flatMap(treesOf), isTight);
    this.wasRepaired = false;
    await this.#seal();
  }

  #file(name: string): JsonStore<JsonObject> {
    return new JsonStore(join(this.path, name), { safeParse: (data) => ({ data }) });
  }
}
