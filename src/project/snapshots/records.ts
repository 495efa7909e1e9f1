import type { JsonObject } from '../../core/json.ts';
import { type RawName, readableName, someNames } from '../names.ts';

/** Git keeps only whether a file is executable. These are the files and folders (with a slash) that `umask` doesn't explain. */
export interface FileModes {
  umask: number;
  unusual: Map<RawName, number>;
}

export const usualMode = ({ umask }: FileModes, isExecutable: boolean) => (isExecutable ? 0o777 : 0o666) & ~umask;

export type Snapshot = NonNullable<ReturnType<typeof parseSnapshot>>;

/** What one snapshot leaves for the next, so that it reads only what has changed. */
export type ScanCache = ReturnType<typeof parseCache>;

/**
 * Why a snapshot was taken, unless for a turn, a restore or by hand. Each kind is counted by itself, so that many of one
 * push out none of another. An `end` only serves to tell what a command, turn or goal changed, and isn't listed.
 */
const KINDS = ['goal', 'check', 'command', 'end'] as const;

export const treesOf = ({ tree, ignoredTree, extraTree }: Snapshot) =>
  [tree, ignoredTree, extraTree].filter((each) => each !== undefined);

export const isKept = ({ keptUntil }: Snapshot) => keptUntil > Date.now();

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const namesOf = (value: unknown): RawName[] => listOf(value).map(String);
const treeOf = (value: unknown) => (typeof value === 'string' && /^[0-9a-f]{40}$/.test(value) ? value : undefined);

function mapOf<Value>(pairs: unknown, convert: (value: unknown) => Value): Map<string, Value> {
  return new Map(listOf(pairs).map((pair) => [String(listOf(pair)[0]), convert(listOf(pair)[1])]));
}

const modesOf = ({ umask, unusual }: JsonObject): FileModes => ({
  umask: Number(umask),
  unusual: mapOf(unusual, Number),
});

/** These are parsed by hand, as loading the schema library would take longer than a snapshot. */
export function parseSnapshot(id: string, stored: JsonObject = {}) {
  const [tree, { at, umask, unusual }] = [treeOf(stored.tree), stored];
  if (!tree || typeof at !== 'number' || typeof umask !== 'number' || !Array.isArray(unusual)) return undefined;
  return {
    id,
    at,
    /** What it was taken before: an agent's prompt, or something that Tiller did. */
    prompt: String(stored.prompt),
    /** The prompt hook took it, as the person began an agent's turn. */
    isTurn: stored.isTurn === true,
    kind: KINDS.find((kind) => kind === stored.kind),
    cwd: String(stored.cwd),
    files: Number(stored.files),
    tree,
    /** The small files that git ignores and that can't be made again. */
    ignoredTree: treeOf(stored.ignoredTree),
    /** The contents of a command's files at stake that the other trees lack. Its undo point has their names. */
    extraTree: treeOf(stored.extraTree),
    emptyFolders: namesOf(stored.emptyFolders),
    modes: modesOf(stored),
    /** What was too large or couldn't be read. A folder ends in a slash. */
    leftOut: namesOf(stored.leftOut),
    ignoredLeftOut: namesOf(stored.ignoredLeftOut),
    /** The ignored files that a restore replaced right after this was taken, and that undoing it has to put back. */
    replaced: namesOf(stored.replaced),
    /** Until this time it isn't dropped for the sake of any limit. */
    keptUntil: Number(stored.keptUntil ?? 0),
  };
}

/** With nothing stored, this is the cache of an empty index. */
export function parseCache(stored: JsonObject = { umask: process.umask() }) {
  return {
    modes: modesOf(stored),
    /** Files that changed so shortly before that git could miss a second change. */
    recent: namesOf(stored.recent),
    scannedAt: Number(stored.scannedAt ?? 0),
    /** The state of the user's index and ignore files when they were last read, and what they said. */
    userStamp: String(stored.userStamp),
    excludesFile: String(stored.excludesFile ?? ''),
    trackedAnyway: namesOf(stored.trackedAnyway),
    /** The files in the index weigh no more than this. */
    weight: Number(stored.weight ?? 0),
    /** Left-out folders that are slow to list, each with its state when that was found. */
    hugeFolders: mapOf(stored.hugeFolders, String),
    /** The files and whole folders that held nothing for the index, unless they were very many. */
    ignoredTops: Array.isArray(stored.ignoredTops) ? namesOf(stored.ignoredTops) : undefined,
    ignoredStamp: String(stored.ignoredStamp),
    ignoredTree: treeOf(stored.ignoredTree),
  };
}

/** A map is stored as a list of pairs. */
export function serialize({ modes, ...fields }: ScanCache | Omit<Snapshot, 'id'>): JsonObject {
  const entries = Object.entries({ ...fields, ...modes });
  return Object.fromEntries(entries.map(([name, value]) => [name, value instanceof Map ? [...value] : value]));
}

const MAX_NAMES = 50;
const MAX_LISTED_NAMES = 5;

export const bounded = (names: readonly RawName[], most = MAX_NAMES) => names.slice(0, most).map(readableName);

export function leftOutOf(...snapshots: Snapshot[]): RawName[] {
  return [
    ...new Set([...snapshots.flatMap((each) => each.leftOut), ...snapshots.flatMap((each) => each.ignoredLeftOut)]),
  ];
}

/** A snapshot as a list or an event has it. */
export function publicFields(snapshot: Snapshot) {
  const { id, at, prompt, cwd, files } = snapshot;
  const leftOut = bounded(leftOutOf(snapshot), MAX_LISTED_NAMES);
  return { id, at, prompt, cwd, files, ...(leftOut.length > 0 && { leftOut }) };
}

export const describeLeftOut = (names: readonly RawName[]) =>
  `Left out of the snapshot, as too large or unreadable: ${someNames(names)}.`;
