import { readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, quietly, removeFile } from '../../core/files.ts';
import type { Git, IndexEntry } from '../git.ts';
import type { RawName } from '../names.ts';
import { type Inventory, syncFiles, takeInventory } from './inventory.ts';

/** Each loose object is looked at in every snapshot, and each new one is synced. A pack is one file for thousands. */
const MAX_LOOSE = 128;
const MAX_NEW_LOOSE = 48;
const MAX_PACKS = 16;

/** A large object stays loose, so that dropping it rewrites nothing. */
const MAX_PACKED_BYTES = 256 * 1024;

/** The id of the loose object that a file of the repository is. */
export const looseId = (name: string) => /^objects\/([0-9a-f]{2})\/([0-9a-f]{38})$/.exec(name)?.slice(1).join('');

const looseIds = (names: readonly string[]) => names.flatMap((name) => looseId(name) ?? []);
const linesOf = (items: readonly string[]) => ({ input: items.map((item) => `${item}\n`).join('') });
const ask = async (git: Git, args: string[], items: readonly string[]) =>
  (await git.text(args, linesOf(items))).split('\n').filter(Boolean);

/** Resolves to the new pack's path without its ending, once the pack is on the disk. */
async function writePack(git: Git, ids: readonly string[]): Promise<string> {
  const hash = await git.text(['pack-objects', '--quiet', '--window=0', 'objects/pack/pack'], linesOf(ids));
  const pack = `objects/pack/pack-${hash}`;
  await syncFiles(git.folder, [`${pack}.pack`, `${pack}.idx`]);
  return pack;
}

function removeLoose({ folder }: Git, names: readonly string[]): void {
  for (const name of names) removeFile(join(folder, name));
  for (const inner of new Set(names.map((name) => name.slice(0, -39)))) quietly(() => rmdirSync(join(folder, inner)));
}

/** False when there were too few to bother. */
export async function packLooseObjects(git: Git, { stamps }: Inventory, known: ReadonlyMap<string, unknown>) {
  const small = [...stamps].flatMap(([name, stamp]) =>
    looseId(name) && Number.parseInt(stamp, 10) <= MAX_PACKED_BYTES ? [name] : [],
  );
  if (small.length <= MAX_LOOSE && small.filter((name) => !known.has(name)).length <= MAX_NEW_LOOSE) return false;
  await writePack(git, looseIds(small));
  removeLoose(git, small);
  return true;
}

/** Each object once, under the first tree that has it. A line is an id, a space and a path, which a root lacks. */
const reachableFrom = (git: Git, trees: readonly string[]) =>
  ask(git, ['rev-list', '--objects', '--missing=allow-any', '--ignore-missing', '--stdin'], trees);

/** Git's own pruning stops at the first missing object, and an old snapshot may lack one for good. */
export async function collectGarbage(git: Git, trees: readonly string[], isTight: boolean): Promise<void> {
  const live = new Set((await reachableFrom(git, trees)).map((line) => line.slice(0, 40)));
  const names = [...takeInventory(git.folder).stamps.keys()];
  const garbage = names.filter((name) => looseIds([name]).some((id) => !live.has(id)));
  removeLoose(git, garbage);

  const packs = names
    .filter((name) => /^objects\/pack\/.*\.idx$/.test(name))
    .map((name) => ({ path: name.slice(0, -4), ids: idsInPack(readFileSync(join(git.folder, name))) }))
    .sort((a, b) => b.ids.length - a.ids.length);
  const stale = packs.filter(({ ids }, rank) => {
    const dead = ids.filter((id) => !live.has(id)).length;
    return dead > (isTight ? 0 : ids.length / 10) || (packs.length > MAX_PACKS && rank > 0);
  });
  const kept = stale.flatMap(({ ids }) => ids.filter((id) => live.has(id)));
  const fresh = kept.length > 0 ? await writePack(git, kept) : undefined;
  for (const { path } of stale) if (path !== fresh) removePack(git, path);
}

export function removePack({ folder }: Git, path: string): void {
  for (const name of listFolder(join(folder, 'objects/pack')).sort())
    if (`objects/pack/${name}`.startsWith(`${path}.`)) removeFile(join(folder, 'objects/pack', name));
}

/** A pack's index has 8 bytes of header, 256 running counts, and then the ids. */
function idsInPack(index: Buffer): string[] {
  return Array.from({ length: index.readUInt32BE(1028) }, (_, at) =>
    index.toString('hex', 1032 + at * 20, 1052 + at * 20),
  );
}

/** For each group of trees, the bytes on the disk that no earlier group needs. */
export async function weigh(git: Git, groups: readonly string[][]): Promise<number[]> {
  const lines = await reachableFrom(git, groups.flat());
  const ids = lines.map((line) => line.slice(0, 40));
  const sizes = await sizesOf(git, ids, 'objectsize:disk');
  const weights = groups.map(() => 0);
  let group = 0;
  for (const [at, line] of lines.entries()) {
    const rootsGroup = line.length <= 41 ? groups.findIndex((trees) => trees.includes(line.trim())) : -1;
    group = Math.max(group, rootsGroup);
    weights[group] = (weights[group] ?? 0) + (sizes[at] || 0);
  }
  return weights;
}

export async function filesIn(git: Git, tree: string | undefined): Promise<Map<RawName, IndexEntry>> {
  const lines = tree ? await git.list(['ls-tree', '-r', '-z', '--full-tree', tree]) : [];
  const entries = lines.map((line) => ({ mode: line.slice(0, 6), blob: line.slice(12, 52), name: line.slice(53) }));
  return new Map(entries.map((entry) => [entry.name, entry]));
}

/** Each object's size, or NaN for one that is missing. */
export async function sizesOf(git: Git, ids: readonly string[], measure = 'objectsize'): Promise<number[]> {
  return (await ask(git, ['cat-file', '--buffer', `--batch-check=%(${measure})`], ids)).map(Number);
}
