// What a command's risks come to, once it is known which files they put at stake and whether those are saved.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import type { Risk } from '../../command/consent.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { quietly } from '../../core/files.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { isDisposable } from '../../guard/disposable.ts';
import { type Effect, readable } from '../../guard/effects.ts';
import type { GitEnv } from '../git.ts';
import { covering, type RawName } from '../names.ts';
import type { Store } from '../snapshots/store.ts';
import { describeHarm, type Harm } from './cost.ts';
import { discardedBy } from './discards.ts';
import type { History } from './history.ts';
import { ownedBy } from './own-files.ts';
import type { Agent } from './records.ts';
import { describeFailed, MAX_STAKES, outputHolding, type Saved } from './stakes.ts';
import { nameIn } from './versions.ts';
import { walk } from './walk.ts';

/** A command or tool call that the guard hasn't refused. */
export interface Action {
  config: ConfigFolder;
  env: GitEnv;
  /** The agent's project, and the folder in which the call runs. */
  project: string;
  cwd: string;
  command: string;
  /** With the `run` effects, which tell whether it may change files that it doesn't name. */
  effects: readonly Effect[];
  risks: readonly Risk[];
  /** The risks that a rule allows or that git covers, whose files are saved all the same. */
  allowed: readonly (Risk & { isCommitted?: boolean | undefined })[];
  agent: Agent;
}

/** The files that one risk puts at stake. */
interface AtStake {
  harm: Harm;
  tops: RawName[];
}

export async function harmsOf({ risks, allowed, effects, env }: Action, root: string) {
  const harms = new Map<Risk, AtStake>();
  for (const risk of [...risks, ...allowed]) {
    if (!risk.paths?.length || (risk.kind !== 'destructive' && risk.kind !== 'irreversible')) continue;
    const own = effects.filter(({ what }) => maskKeys(readable(what)) === risk.what);
    const discards = own.filter((effect) => effect.type === 'discard');
    const asking = discards.map((effect) => discardedBy(effect, effects.slice(0, effects.indexOf(effect)), env));
    const lost = (await Promise.all(asking).catch(() => [])).flat();
    if (lost.length > 0) {
      const tops = lost.flatMap((each) => each.names.map((name) => join(nameIn(root, each.root), name)));
      harms.set(risk, { harm: lost.some(({ cleans }) => cleans) ? 'deletes' : 'discards', tops });
      continue;
    }
    const deletes = own.some(({ type }) => type === 'delete');
    const overwrites = own.some((effect) => effect.type === 'write' && /file|content/.test(effect.destroys ?? ''));
    const tops = risk.paths.filter((path) => !path.startsWith('/dev/')).map((path) => nameIn(root, path));
    if (tops.length > 0) harms.set(risk, { harm: deletes ? 'deletes' : overwrites ? 'overwrites' : 'changes', tops });
  }
  return harms;
}

/** `saved` is a text when no snapshot was taken, and says why. */
export function amend(
  { risks, agent, env }: Action,
  history: History,
  harms: ReadonlyMap<Risk, AtStake>,
  saved: Saved | string | undefined,
): Risk[] {
  const isOwn = ownedBy(agent, (harms.size > 0 && quietly(() => history.calls)) || []);
  return risks.flatMap((risk): Risk[] => {
    const atStake = harms.get(risk);
    if (!atStake) return [risk];
    const { harm, tops } = atStake;
    const isAtStake = tops.includes('') ? () => true : covering(tops);
    const why = typeof saved === 'object' ? describeFailed(saved, isAtStake) : saved;
    const isPlain = risk.kind === 'destructive' && !risk.isUnsaved && harm !== 'discards' && why === undefined;
    if (isPlain && areAll(history.root, tops, isOwn)) return [];
    const cost = async () => {
      const given = typeof risk.cost === 'function' ? await risk.cost() : risk.cost;
      const words = [await describeHarm(harm, history.root, tops, env), given].filter(Boolean).join(', and ');
      return why === undefined ? words : `${words}, and can't be undone because ${why}`;
    };
    return [{ ...risk, cost, ...(why !== undefined && { isUnsaved: true }) }];
  });
}

const LOG_OR_SCRATCH = /\.log$|(^|\/)(te?mp|logs?|cache)\//;

/** The guard takes most ignored files for no risk. One that couldn't be saved may still be the only one there is. */
export async function unsavedAmong(
  destroyed: readonly RawName[],
  atRisk: readonly RawName[],
  { command }: Action,
  { project, userGit }: Store,
  saved: Saved | string | undefined,
): Promise<Risk[]> {
  const [isDestroyed, isAtRisk] = [covering(destroyed), covering(atRisk)];
  const isLost = (name: RawName) =>
    isDestroyed(name) && !isAtRisk(name) && !isDisposable(`/${name}`) && !LOG_OR_SCRATCH.test(name);
  const losesIgnored = async () => {
    const lost = destroyed.filter((name) => isLost(name) && !outputHolding(project, name));
    return lost.length > 0 && (await userGit.checkIgnore(lost).catch(() => [])).length > 0;
  };
  const why = typeof saved === 'object' ? describeFailed(saved, isLost) : (await losesIgnored()) && saved;
  if (!why) return [];
  const cost = `destroys files that git ignores, and can't be undone because ${why}`;
  return [{ kind: 'destructive', what: maskKeys(command), cost, isUnsaved: true }];
}

/** Whether something is there, and all of it passes a test. The walk goes no further down than the first that fails. */
function areAll(root: string, tops: readonly RawName[], passes: (stat: Stats) => boolean): boolean {
  let hasFailed = false;
  const { found, unread } = walk(root, tops, MAX_STAKES, (_, stat) => {
    hasFailed ||= !passes(stat);
    return hasFailed;
  });
  return !hasFailed && found.size > 0 && unread.length === 0;
}
