// Which files a command names, from the effects that the guard found in it.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../../core/files.ts';
import { exists, realPath } from '../../core/paths.ts';
import type { Effect, Write } from '../../guard/effects.ts';
import { isPlain } from '../../guard/plain.ts';
import { existingMatches, hasWildcard } from '../../guard/shell/wildcards.ts';

const IN_PLACE = /^(g?sed|perl) /;

export interface Reach {
  /** The files and folders that it writes, moves or deletes, with their links resolved. */
  named: string[];
  /** Those of them that lose what they hold, and those that are moved away. */
  destroyed: string[];
  moved: string[];
  /** It may change other files too, as a script or a build does. */
  isOpen: boolean;
  writes: boolean;
  /** A background job destroys something, and may do so after the command has ended. */
  isDetached: boolean;
}

const isFolder = (path: string) => quietly(() => statSync(path).isDirectory()) === true;
const matchesOf = (pattern: string) => (hasWildcard(pattern) ? existingMatches(pattern) : [pattern]);

export function reachOf(effects: readonly Effect[]): Reach {
  const [named, destroyed] = [new Set<string>(), new Set<string>()];
  const moved: string[] = [];
  let isOpen = false;
  const add = (paths: readonly string[], isDestroyed: boolean) => {
    for (const path of paths.filter((each) => !each.startsWith('/dev/'))) {
      named.add(path);
      if (isDestroyed && exists(path)) destroyed.add(path);
    }
  };
  const entriesAt = (pattern: string) => matchesOf(pattern).map((path) => realPath(path, false));
  for (const effect of effects) {
    if (effect.type === 'run') isOpen ||= !isPlain(effect.line);
    if (effect.type !== 'write' && effect.type !== 'delete') continue;
    const sources = (effect.type === 'write' && effect.sources) || [];
    if (![effect.path, ...sources].every((path) => path.startsWith('/'))) isOpen = true;
    if (!effect.path.startsWith('/')) continue;
    if (effect.type === 'delete') {
      add(entriesAt(effect.path), true);
      continue;
    }
    const targets = targetsOf(effect);
    // A write to a folder, or to a name that is partly unknown, doesn't tell which files it changes.
    const isVague = !effect.sources && (targets.some(isFolder) || hasWildcard(effect.path));
    isOpen ||= isVague;
    const written = effect.sources ? targets : targets.filter((path) => !isFolder(path));
    add(written, effect.destroys !== undefined || IN_PLACE.test(effect.what));
    if (effect.moves) moved.push(...sources.filter((path) => path.startsWith('/')).flatMap(entriesAt));
  }
  add(moved, false);
  const writes = effects.some(({ type }) => type === 'write');
  const isDetached = effects.some((effect) => effect.inBackground && destroys(effect));
  return { named: [...named], destroyed: [...destroyed], moved: moved.filter(exists), isOpen, writes, isDetached };
}

function destroys(effect: Effect): boolean {
  if (effect.type !== 'write') return effect.type === 'delete' || effect.type === 'discard';
  return effect.moves || IN_PLACE.test(effect.what) || (effect.destroys !== undefined && exists(effect.path));
}

function targetsOf({ path, sources, entry, moves }: Write): string[] {
  if (!sources || !isFolder(path))
    return matchesOf(path).map((each) => withMissingFolders(realPath(each, !(entry || moves))));
  return sources.flatMap(matchesOf).map((source) => join(realPath(path), basename(source)));
}

/** The uppermost folder that has to be made for a path, or else the path. */
function withMissingFolders(path: string): string {
  return exists(dirname(path)) ? path : withMissingFolders(dirname(path));
}
