import { TillerError } from '../../core/errors.ts';
import type { Git } from '../git.ts';
import type { RawName } from '../names.ts';
import { entriesOf, isFolderEntry, ObjectReader, type TreeEntry } from './object-reader.ts';

export interface Difference {
  name: RawName;
  before?: TreeEntry | undefined;
  after?: TreeEntry | undefined;
}

const asFile = (entry: TreeEntry | undefined) => (isFolderEntry(entry) ? undefined : entry);
const asFolder = (entry: TreeEntry | undefined) => (isFolderEntry(entry) ? entry?.id : undefined);

/** The trees of a repository, of which only the folders that are asked for are read. An undefined tree is empty. */
export class StoredTrees {
  readonly #reader: ObjectReader;
  readonly #folders = new Map<string, Promise<Map<RawName, TreeEntry>>>();

  constructor(git: Git) {
    this.#reader = new ObjectReader(git);
  }

  async content(id: string): Promise<Buffer> {
    const object = await this.#reader.read(id);
    if (object) return object.content;
    throw new TillerError('snapshot_not_found', 'The snapshot has been dropped, or has lost some of its files.');
  }

  async file(tree: string | undefined, name: RawName): Promise<TreeEntry | undefined> {
    return asFile(await this.#entry(tree, name));
  }

  /** Every file under a folder, or with '' in the whole tree. */
  async files(tree: string | undefined, folder: RawName): Promise<Difference[]> {
    if (folder === '') return this.differences(undefined, tree);
    return this.differences(undefined, asFolder(await this.#entry(tree, folder)), `${folder}/`);
  }

  async differences(one: string | undefined, other: string | undefined, prefix = ''): Promise<Difference[]> {
    if (one === other) return [];
    const [old, now] = await Promise.all([this.#entries(one), this.#entries(other)]);
    const files: Difference[] = [];
    const inner: Promise<Difference[]>[] = [];
    for (const part of new Set([...old.keys(), ...now.keys()])) {
      const [was, is] = [old.get(part), now.get(part)];
      if (isSameEntry(was, is)) continue;
      if (asFile(was) || asFile(is)) files.push({ name: prefix + part, before: asFile(was), after: asFile(is) });
      if (asFolder(was) || asFolder(is)) inner.push(this.differences(asFolder(was), asFolder(is), `${prefix}${part}/`));
    }
    return [files, ...(await Promise.all(inner))].flat();
  }

  async #entry(tree: string | undefined, name: RawName): Promise<TreeEntry | undefined> {
    let entry: TreeEntry | undefined = tree === undefined ? undefined : { mode: '40000', id: tree };
    for (const part of name.split('/')) entry = (await this.#entries(asFolder(entry))).get(part);
    return entry;
  }

  async #entries(tree: string | undefined): Promise<Map<RawName, TreeEntry>> {
    if (tree === undefined) return new Map();
    const entries = this.#folders.get(tree) ?? this.content(tree).then(entriesOf);
    this.#folders.set(tree, entries);
    return entries;
  }
}

export const isSameEntry = (one: TreeEntry | undefined, other: TreeEntry | undefined) =>
  one?.id === other?.id && one?.mode === other?.mode;
