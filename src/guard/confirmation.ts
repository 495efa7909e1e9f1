import type { Risk, RiskKind } from '../command/consent.ts';
import { NEVER_SOURCE } from '../core/generated-names.ts';
import { exists, isWithin } from '../core/paths.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { type Effect, OWN_PID, readable } from './effects.ts';
import { ignoredAmong } from './ignored.ts';
import { type FenceContext, type PathClass, PathClassifier } from './path-classifier.ts';

/** Like what is never source, these are no loss whether or not git knows of them. */
const DISPOSABLE = /\/\.(pytest|mypy|ruff)_cache(\/|$)|\.(tmp|swp)$/;

/** Git ignores these because they are private, and nothing can make them again. */
const PRECIOUS = new RegExp(
  `/(${[
    String.raw`\.env[^/]*|\.dev\.vars|\.npmrc|local\.properties|id_(rsa|ecdsa|ed25519)|(secrets?|credentials)(\.[^/]+)?`,
    String.raw`[^/]*\.((db|sqlite3?)(-wal)?|env|pem|key|p8|p12|pfx|jks|keystore|tfstate|tfvars|local(\.\w+)?)`,
    'data|(secrets?|uploads|backups?)(/[^/]+)?',
  ].join('|')})$`,
);

const holdsWork = ({ path, zone }: PathClass) =>
  zone !== 'scratch' && !DISPOSABLE.test(path) && !path.split('/').some((name) => NEVER_SOURCE.test(name));

const BUILD_FOLDER = /\/(dist|build|out|target|coverage|\.next)\/[^/]+$/;

/** The first effect that the person should agree to. `ownPids` gives the processes of the session that would run it. */
export async function findRisk(
  effects: readonly Effect[],
  fence: FenceContext,
  ownPids = async (): Promise<number[]> => [],
): Promise<Risk | undefined> {
  const classifier = new PathClassifier(fence);
  const losses = lossesOf(effects, classifier);
  const ignored = await ignoredAmong([...losses.values()].flat().map(({ path }) => path));
  const isBuilt = ({ path }: PathClass) => ignored.has(path) && (!PRECIOUS.test(path) || BUILD_FOLDER.test(path));

  for (const effect of effects) {
    const risk = (kind: RiskKind) => ({ kind, what: maskKeys(readable(effect.what)) });
    if (effect.type === 'risk') return risk(effect.kind);
    if (effect.type === 'discard' && !classifier.isScratch(effect.path)) return risk('destructive');
    if (losses.get(effect)?.every(isBuilt) === false) return risk('destructive');
    if (effect.type === 'signal') {
      const pid = effect.pid.replace(/^-/, '');
      if (pid !== OWN_PID && !(await ownPids()).includes(Number(pid))) return risk('kill');
    }
  }
  return undefined;
}

/** What each effect would delete or wipe, less what is plainly nobody's work. */
function lossesOf(effects: readonly Effect[], classifier: PathClassifier): Map<Effect, PathClass[]> {
  const losses = new Map<Effect, PathClass[]>();
  // What the same command has only just made is no loss, unless it moves something there.
  const moves = effects.some((effect) => effect.type === 'write' && effect.entry);
  const made: string[] = [];
  for (const effect of effects) {
    if (effect.type !== 'write' && effect.type !== 'delete') continue;
    const { path } = effect;
    const loses = effect.type === 'delete' ? !effect.recoverable : effect.wipes;
    if (loses && !made.some((folder) => isWithin(path, folder))) {
      const targets = classifier.classify(path, effect.type === 'delete');
      losses.set(effect, targets.filter(holdsWork));
    } else if (effect.type === 'write' && !moves && !exists(path)) {
      made.push(path);
    }
  }
  return losses;
}
