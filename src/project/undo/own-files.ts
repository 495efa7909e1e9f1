// Which files an agent made itself. Only what its calls name can count, since anything else may be the person's doing.
import type { Stats } from 'node:fs';
import type { RawName } from '../names.ts';
import { CLOCK_TICK_MS } from '../snapshots/listing.ts';
import { type Agent, type Call, mayBeSame, QUICK_MS, type Stamp } from './records.ts';
import { statAt } from './versions.ts';
import { walk } from './walk.ts';

const MAX_MADE = 1000;

/** Not every file system knows a time of birth. */
const bornAt = ({ birthtimeMs, mtimeMs }: Stats) => birthtimeMs || mtimeMs;

const stampOf = (stat: Stats): Stamp =>
  stat.isDirectory() ? [stat.ino, stat.birthtimeMs, -1] : [stat.ino, stat.ctimeMs, stat.size];

export function stampsOf(root: string, names: readonly RawName[]): Call['found'] {
  return names.slice(0, MAX_MADE).flatMap((name) => {
    const stat = statAt(root, name);
    return stat ? [[name, stampOf(stat)]] : [];
  });
}

/** The named files as a call that has just ended left them. */
export function madeBy(root: string, { named, found, renewed, from }: Call): Call['made'] {
  const byName = new Map(found);
  const isNew = (stat: Stats) => bornAt(stat) >= from - CLOCK_TICK_MS;
  return named.slice(0, MAX_MADE).flatMap((name): Call['made'] => {
    const stat = statAt(root, name);
    if (!stat) return [];
    if (renewed?.includes(name)) return [[name, stampOf(stat)]];
    // A file that was moved here is still whose it was.
    const origin = found.find(([, [inode]]) => inode === stat.ino)?.[1] ?? byName.get(name);
    if (origin) return [[name, stampOf(stat), origin]];
    if (!isNew(stat)) return [];
    const all = Date.now() - from < QUICK_MS ? [...walk(root, [name], MAX_MADE).found] : [[name, stat] as const];
    return all.flatMap(([inner, facts]) => (isNew(facts) ? [[inner, stampOf(facts)]] : []));
  });
}

/** A test of whether a file is one that this agent made, and that only it has changed since. */
export function ownedBy(agent: Agent, calls: readonly Call[]): (stat: Stats) => boolean {
  const own = new Set<string>();
  for (const call of calls.filter((each) => mayBeSame(agent, each.agent)))
    for (const [, stamp, origin] of call.made) if (!origin || own.has(origin.join())) own.add(stamp.join());
  return (stat) => own.has(stampOf(stat).join());
}
