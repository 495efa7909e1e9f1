// Saving the files that a command is about to destroy, also those that an ordinary snapshot leaves out.
import { readlinkSync, type Stats, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeFile } from '../../core/files.ts';
import { isWithin } from '../../core/paths.ts';
import { counted, covering, foldersAbove, pathOfRaw, type RawName, someNames } from '../names.ts';
import { isRegenerable } from '../regenerable.ts';
import { type Limits, MIB } from '../snapshots/limits.ts';
import { enforceQuota } from '../snapshots/quota.ts';
import type { Snapshot } from '../snapshots/records.ts';
import { readableIn } from '../snapshots/scan.ts';
import type { Store } from '../snapshots/store.ts';
import type { Stake } from './records.ts';
import { modeOf, nameIn, statAt, versionsIn } from './versions.ts';
import { walk } from './walk.ts';

export const MAX_STAKES = 50_000;

/** Dependencies and build output are saved only while they are this small, since a tool can make them again. */
const OUTPUT = { names: 500, bytes: 10 * MIB };

/** SQLite keeps a database's latest changes in these. */
const SIDECARS = ['-wal', '-shm', '-journal'];

export interface Saved {
  snapshot: Snapshot;
  stakes: Stake[];
  /** What couldn't be saved, and why. */
  failed: Map<RawName, string>;
  /** The output that wasn't worth saving. */
  skipped: RawName[];
}

const hasContent = (stat: Stats) => stat.isFile() || stat.isSymbolicLink();
const bytesOf = (stats: Iterable<Stats>) => [...stats].reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);

/** All that lies at these names, unless that is too much to be worth saving. */
function smallOutput(root: string, names: readonly RawName[]): Map<RawName, Stats> | undefined {
  const { found, unread } = walk(root, names, OUTPUT.names);
  return unread.length === 0 && found.size <= OUTPUT.names && bytesOf(found.values()) <= OUTPUT.bytes
    ? found
    : undefined;
}

/** Each package manager writes one of these at the end of an install. */
const INSTALL_MARKS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];

/** The files of a `node_modules` that were written since the install, and that another one wouldn't bring back. */
function editedSinceInstall(root: string, folder: RawName): RawName[] {
  const installed = Math.max(...INSTALL_MARKS.map((mark) => statAt(root, `${folder}/${mark}`)?.mtimeMs ?? 0));
  if (installed === 0) return [];
  const isCache = (name: RawName) => name !== folder && /\/\.(?!pnpm$)[^/]*$/.test(name);
  const edited = [...walk(root, [folder], MAX_STAKES, isCache).found].flatMap(([name, stat]) =>
    stat.isFile() && stat.mtimeMs > installed ? [name] : [],
  );
  return smallOutput(root, edited) ? edited : [];
}

/** The uppermost dependency, build output or cache at or above a name. */
export const outputHolding = (root: string, name: RawName) =>
  [name, ...foldersAbove(name)].findLast((each) => isRegenerable(root, each, !statAt(root, each)?.isFile()));

/** Sorts the paths that a command destroys without that being a risk. Those outside the project are scratch files. */
export function worthSaving(paths: readonly string[], root: string): { worth: RawName[]; skipped: RawName[] } {
  const byOutput = new Map<RawName | undefined, RawName[]>();
  for (const name of paths.filter((path) => isWithin(path, root)).map((path) => nameIn(root, path))) {
    const output = outputHolding(root, name);
    if (!byOutput.get(output)?.push(name)) byOutput.set(output, [name]);
  }
  const groups = [...byOutput].map(([output, names]) => ({ names, isWorth: !output || smallOutput(root, names) }));
  return {
    worth: groups.flatMap(({ names, isWorth }) =>
      isWorth ? names : names.flatMap((name) => editedSinceInstall(root, name)),
    ),
    skipped: groups.flatMap(({ names, isWorth }) => (isWorth ? [] : names)),
  };
}

/** Adds to a snapshot whatever it lacks at and below `tops`. */
export async function saveStakes(store: Store, snapshot: Snapshot, tops: readonly RawName[], limits: Limits) {
  const { project } = store;
  const held = await versionsIn(store, snapshot);
  const wasTooLarge = covering(snapshot.leftOut);
  const output: RawName[] = [];
  const isOutput = (name: RawName, stat: Stats) =>
    name !== '' &&
    !held.has(name) &&
    !wasTooLarge(name) &&
    !/(^|\/)\.git\//.test(name) &&
    isRegenerable(project, name, !stat.isFile()) &&
    output.push(name) > 0;
  const all = [...tops, ...tops.flatMap((top) => SIDECARS.map((ending) => top + ending))];
  const { found, unread } = walk(project, all, MAX_STAKES + all.length, isOutput);
  const failed = new Map(unread.map((name) => [name, "can't be listed, or holds too many files"]));
  const skipped = output.filter((name) => {
    const small = smallOutput(project, [name]);
    for (const [each, stat] of small ?? smallOutput(project, editedSinceInstall(project, name)) ?? [])
      found.set(each, stat);
    return !small;
  });

  let room = limits.maxMiB * MIB;
  const extra = new Map<RawName, Stats>();
  const isReadable = readableIn(store);
  for (const [name, stat] of [...found].sort(([, a], [, b]) => a.size - b.size)) {
    if (!hasContent(stat) || held.get(name)?.blob) continue;
    if (!isReadable(name, stat)) failed.set(name, "can't be read");
    else if (stat.size > room) failed.set(name, `doesn't fit in a snapshot's ${limits.maxMiB} MiB`);
    else {
      extra.set(name, stat);
      room -= stat.size;
    }
  }
  const blobs = await storeExtra(store, snapshot, extra);
  if (extra.size > 0) await enforceQuota(store, limits);
  const stakes = [...found].flatMap(([name, stat]): Stake[] => {
    const blob = blobs.get(name) ?? held.get(name)?.blob;
    if (!stat.isDirectory() && (!blob || !hasContent(stat))) return [];
    return [{ name, mode: modeOf(stat), blob, changedAt: stat.ctimeMs, ...(!held.has(name) && { isExtra: true }) }];
  });
  return { snapshot, stakes, failed, skipped } satisfies Saved;
}

/** Git takes any bytes as a path in this form. */
const quoted = (path: Buffer) =>
  `"${path.toString('latin1').replace(/[^\w/.-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"\n`;

/** The tree names each blob by its hash, since git refuses paths that hold `.git` or `..`. */
async function storeExtra(store: Store, snapshot: Snapshot, files: ReadonlyMap<RawName, Stats>) {
  if (files.size === 0) return new Map<RawName, string | undefined>();
  return store.whileLocked(async () => {
    const drafts: string[] = [];
    const sources = [...files].map(([name, stat]) => {
      const path = pathOfRaw(store.project, name);
      if (stat.isFile()) return path;
      // Git would read the file that a link points to.
      const draft = join(store.path, `link-${drafts.length}`);
      writeFileSync(draft, readlinkSync(path, 'buffer'));
      drafts.push(draft);
      return Buffer.from(draft);
    });
    const hashing = store.git.text(['hash-object', '-w', '--no-filters', '--stdin-paths'], {
      input: sources.map(quoted).join(''),
    });
    const blobs = (await hashing.finally(() => drafts.map(removeFile))).split('\n');
    const input = [...new Set(blobs)].map((blob) => `100644 blob ${blob}\t${blob}\n`).join('');
    await store.save({ ...snapshot, extraTree: await store.git.text(['mktree'], { input }) });
    return new Map([...files.keys()].map((name, at) => [name, blobs[at]]));
  });
}

/** Why some of these files aren't saved, as a clause. Undefined when all are. */
export function describeFailed({ failed }: Saved, isAtStake: (name: RawName) => boolean): string | undefined {
  const [first, ...others] = [...failed].filter(([name]) => isAtStake(name));
  if (!first) return undefined;
  const more = others.length > 0 ? `, and ${counted(others.length, 'other')} can't be saved either` : '';
  return `${someNames([first[0] || '.'])} ${first[1]}${more}`;
}
