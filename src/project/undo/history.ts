import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { listFolder, makeIgnoredFolder, makePrivateFolder } from '../../core/files.ts';
import { Journal } from '../../core/journal.ts';
import { JsonStore } from '../../core/json-store.ts';
import { Logger } from '../../core/logger.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import type { GitEnv } from '../git.ts';
import { keyOf } from '../key.ts';
import { holdsHome, Store } from '../snapshots/store.ts';
import { type Call, callSchema, type Point, pointSchema } from './records.ts';

const MAX_JOURNAL_BYTES = 2 * 2 ** 20;

/** What agents have done in a project: its undo points, and a journal of their calls. Hooks and the runtime share it. */
export class History {
  readonly #folder: string;
  readonly #journal: Journal<Call>;

  constructor(
    readonly config: ConfigFolder,
    readonly root: string,
    readonly env: GitEnv,
  ) {
    this.#folder = join(config.data, 'undo', keyOf(root));
    this.#journal = new Journal(join(this.#folder, 'calls.jsonl'), 1, callSchema);
  }

  /** Agents that were started in different folders of one repository have one history. */
  static of(config: ConfigFolder, project: string, env: GitEnv): History {
    const root = gitRootOf(project);
    return new History(config, root && !holdsHome(root, env) ? root : project, env);
  }

  /** Outside a repository, the project is the nearest folder above that has a history. */
  static around(config: ConfigFolder, folder: string, env: GitEnv): History {
    const own = History.of(config, folder, env);
    if (own.root === gitRootOf(folder)) return own;
    for (let path = folder; path !== '/'; path = dirname(path)) {
      const history = new History(config, path, env);
      if (history.#ids.length > 0) return history;
    }
    return own;
  }

  get logger(): Logger {
    return new Logger(this.config.log);
  }

  storeOf({ project }: Pick<Point, 'project'>): Store {
    return new Store(this.config, project, this.env);
  }

  get calls(): Call[] {
    return this.#journal.read();
  }

  record(call: Call): void {
    this.#makeFolder();
    this.#journal.append(call);
    this.#journal.trim(MAX_JOURNAL_BYTES);
  }

  find(id: string): Point | undefined {
    return /^\w+$/.test(id) ? this.#file(id).read() : undefined;
  }

  /** The points later than an id whose snapshots are still there, oldest first. */
  pointsAfter(id = ''): Point[] {
    return this.#ids.flatMap((each) => (each > id && this.#kept(each)) || []);
  }

  save(point: Point): void {
    this.#makeFolder();
    this.#file(point.id).write(point);
  }

  /** Adds a point, and forgets the oldest whose snapshots have been dropped. */
  add(point: Point): void {
    this.save(point);
    const held = new Set(this.storeOf(point).ids);
    for (const id of this.#ids) if (!held.has(id) && !this.#kept(id)) this.remove(id);
  }

  remove(id: string): void {
    this.#file(id).remove();
  }

  get #ids(): string[] {
    return listFolder(this.#folder)
      .flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? [])
      .sort();
  }

  #kept(id: string): Point | undefined {
    const point = this.find(id);
    return point && this.storeOf(point).find(id) ? point : undefined;
  }

  #file(id: string): JsonStore<Point> {
    return new JsonStore(join(this.#folder, `${id}.json`), pointSchema);
  }

  #makeFolder(): void {
    if (existsSync(this.#folder)) return;
    makeIgnoredFolder(this.config.data);
    makePrivateFolder(this.#folder);
  }
}
