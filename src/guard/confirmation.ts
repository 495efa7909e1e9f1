import { maskKeys } from '../core/keys.ts';
import { type Effect, OWN_PID, type RiskKind, readable } from './effects.ts';
import { exists, isWithin } from './paths.ts';
import { areIgnored } from './project.ts';
import { type Grounds, Territory } from './territory.ts';

/** Tools make these again by themselves, whether or not git knows of them. */
const DISPOSABLE = /\/(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache)(\/|$)|(\.(pyc|tmp|swp)|\/\.DS_Store)$/;

/** Git ignores these because they are private, and nothing can make them again. */
const PRECIOUS = /\/(\.env[^/]*|[^/]*\.(db|sqlite3?|pem|key|tfstate|local(\.\w+)?)|secrets?|data|uploads|backups?)$/;

export interface Risk {
  kind: RiskKind;
  what: string;
}

/** The first effect that the person should agree to. `ownPids` gives the processes of the session that would run it. */
export async function findRisk(
  effects: readonly Effect[],
  grounds: Grounds,
  ownPids: () => Promise<number[]>,
): Promise<Risk | undefined> {
  let territory: Territory | undefined;
  // What the same command has only just made was nobody's work, unless it moves something there.
  const moves = effects.some((effect) => effect.type === 'write' && effect.entry);
  const made: string[] = [];
  for (const effect of effects) {
    const risk = (kind: RiskKind) => ({ kind, what: maskKeys(readable(effect.what)) });
    if (effect.type === 'risk') return risk(effect.kind);
    if (effect.type === 'discard') return risk('destructive');
    if (effect.type === 'signal') {
      const pid = effect.pid.replace(/^-/, '');
      if (pid !== OWN_PID && !(await ownPids()).includes(Number(pid))) return risk('kill');
    }
    if (effect.type === 'write' && effect.wipes) {
      territory ??= new Territory(grounds);
      if (territory.placesOf(effect.path, false).some(({ zone }) => zone !== 'scratch')) return risk('destructive');
    }
    if (effect.type === 'write' && !moves && !exists(effect.path)) made.push(effect.path);
    if (effect.type !== 'delete' || effect.recoverable || made.some((path) => isWithin(effect.path, path))) continue;

    territory ??= new Territory(grounds);
    const places = territory
      .placesOf(effect.path, true)
      .filter(({ zone, path }) => zone !== 'scratch' && !DISPOSABLE.test(path));
    const mayBeBuilt = places.every(({ zone, path }) => zone !== 'unknown' && !PRECIOUS.test(path));
    if (!mayBeBuilt || !(await areIgnored(places.map(({ path }) => path)))) return risk('destructive');
  }
  return undefined;
}
