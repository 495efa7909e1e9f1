import { type RawName, readableName, someNames } from '../names.ts';
import type { Snapshot } from './records.ts';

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
