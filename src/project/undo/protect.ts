// What happens around each call of an agent's, in the runtime and in the hooks alike.
import { dirname } from 'node:path';
import type { Risk } from '../../command/consent.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { type Deadline, now } from '../../core/deadline.ts';
import { hasCode, messageOf, toFailure } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import type { JsonStore } from '../../core/json-store.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import { maskSecrets } from '../../core/redaction/index.ts';
import type { GitEnv } from '../git.ts';
import type { RawName } from '../names.ts';
import { readLimits } from '../snapshots/limits.ts';
import { holdsHome, Store } from '../snapshots/store.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { begunFile, type CallKey } from './begun.ts';
import { refsOf } from './git-state.ts';
import { History } from './history.ts';
import { settle } from './outcome.ts';
import { madeBy, stampsOf } from './own-files.ts';
import { type Reach, reachOf } from './reach.ts';
import type { Begun, Call, Point } from './records.ts';
import { type Action, amend, harmsOf, unsavedAmong } from './risks.ts';
import { type Saved, saveStakes, worthSaving } from './stakes.ts';
import { nameIn } from './versions.ts';

export interface Tracking {
  via: Call['via'];
  /** What `endCall` is given later. Without it, the call's end is never seen. */
  key: CallKey | undefined;
  /** Gives the limit for a snapshot that begins now. */
  limit: () => Deadline;
}

/** While a question is open for longer than this, the files may change. */
export const STALE_MS = 250;

/**
 * Saves what an action would destroy, and then asks `consent` about its risks. Those have got their costs, those of the
 * agent's own files are gone, and any whose files couldn't be saved `isUnsaved`. If the answer is false or an error,
 * nothing is kept. Resolves to whether `endCall` has to follow.
 */
export async function protect(
  action: Action,
  { via, key, limit }: Tracking,
  consent: (risks: Risk[]) => Promise<boolean>,
): Promise<boolean> {
  let prepared = await prepare(action, limit());
  const { history, store } = prepared;
  const { root } = history;
  let isAllowed = false;
  try {
    limit().throwIfCancelled();
    const askedAt = now();
    isAllowed = await consent(prepared.risks);
    if (isAllowed && prepared.kept && now() - askedAt > STALE_MS && !limit().expired) {
      const fresh = await prepare(action, limit(), history);
      if (fresh.kept) {
        await drop(store, prepared.kept.snapshot.id);
        prepared = fresh;
      }
    }
  } finally {
    if (prepared.kept && !isAllowed) await drop(store, prepared.kept.snapshot.id);
  }
  const { reach, harms, atRisk, kept } = prepared;
  const named = [...new Set([...reach.named.map((path) => nameIn(root, path)), ...atRisk])];
  if (!isAllowed || !(named.length > 0 || reach.isOpen || via === 'relay')) return false;
  // An earlier call of the same key never told of its end.
  if (key) await endCall(action.config, key, action.env, false);
  const { isOpen, writes } = reach;
  const found = stampsOf(root, named);
  const renewed = action.allowed.flatMap((risk) => (risk.isCommitted && harms.get(risk)?.tops) || []);
  const reset = [...harms.values()].flatMap(({ harm, tops }) => (harm === 'discards' ? tops : []));
  const call = { agent: action.agent, via, from: Date.now(), named, reset, isOpen, writes, found, renewed, made: [] };
  const isFollowed = key !== undefined && !reach.isDetached;
  try {
    if (kept) history.add(pointOf(kept, call));
    if (isFollowed) begunFile(action.config, key).write({ root, call, point: kept?.snapshot.id });
    else history.record(call);
  } catch (error) {
    history.logger.info(`undo: a call wasn't recorded: ${messageOf(error)}`);
  }
  return isFollowed;
}

/** Finds the files at stake, saves them, and works out what is left to ask. */
async function prepare(action: Action, deadline: Deadline, known?: History) {
  const reach = reachOf(action.effects);
  const history = known ?? historyFor(action, reach);
  const { root } = history;
  const store = history.storeOf({ project: root });
  const harms = await harmsOf(action, root);
  const atRisk = [...harms.values()].flatMap((each) => each.tops);
  const destroyed = worthSaving(reach.destroyed, root);
  const tops = [...atRisk, ...destroyed.worth, ...worthSaving(reach.moved, root).worth];
  const saving = harms.size + tops.length > 0 ? save(store, action.command, tops) : undefined;
  const saved = saving && (await deadline.race(saving).catch(whyUnsaved));
  const kept = typeof saved === 'object' ? { ...saved, skipped: [...saved.skipped, ...destroyed.skipped] } : undefined;
  if (!kept) void saving?.then((late) => drop(store, late.snapshot.id)).catch(() => {});
  const unsaved = await unsavedAmong(destroyed.worth, atRisk, action, store, saved);
  return { reach, history, store, harms, atRisk, kept, risks: [...amend(action, history, harms, saved), ...unsaved] };
}

/** An agent may work in a repository within its project, or have been started in the home folder. */
function historyFor({ config, env, project, cwd }: Action, { named }: Reach): History {
  const here = realPath(cwd);
  const roots = [gitRootOf(here), named[0] && gitRootOf(dirname(named[0])), project, here].filter(
    (root): root is string => typeof root === 'string' && !holdsHome(root, env),
  );
  const holdsNamed = (root: string) => named.some((path) => isWithin(path, root));
  return History.of(config, roots.find(holdsNamed) ?? roots[0] ?? project, env);
}

/** Forgets a call that was let through, and then didn't start. It never rejects. */
export async function cancelCall(config: ConfigFolder, key: CallKey, env: GitEnv): Promise<void> {
  const file = begunFile(config, key);
  const { root, point } = quietly(() => file.read()) ?? {};
  quietly(() => file.remove());
  if (root && point) await drop(new Store(config, root, env), point);
}

/** Records what a call did. Unless `isSeen`, it only can't be running any more. It never throws. */
export function endCall(config: ConfigFolder, key: CallKey, env: GitEnv, isSeen = true): Promise<void> {
  return endBegun(config, begunFile(config, key), env, isSeen);
}

export async function endBegun(config: ConfigFolder, file: JsonStore<Begun>, env: GitEnv, isSeen: boolean) {
  const begun = quietly(() => file.read());
  if (!begun?.call) return;
  const history = new History(config, begun.root, env);
  const call = isSeen ? { ...begun.call, to: Date.now(), made: madeBy(begun.root, begun.call) } : begun.call;
  quietly(() => file.remove());
  quietly(() => history.record(call));
  const point = quietly(() => history.find(begun.point ?? ''));
  if (point) await settle(history, { ...point, call: { ...call, made: [] } });
}

const MAX_LABEL_LENGTH = 4000;
const SNAPSHOTS_OFF = 'snapshots are turned off';

async function save(store: Store, command: string, tops: readonly RawName[]) {
  const limits = readLimits(store.config);
  if (!limits.enabled) throw new Error(SNAPSHOTS_OFF);
  const taking = takeSnapshot(store, `Before: ${maskSecrets(command.slice(0, MAX_LABEL_LENGTH))}`, limits, {
    kind: 'command',
  });
  const [snapshot, refs] = await Promise.all([taking, refsOf(store.userGit)]);
  try {
    return { ...(await saveStakes(store, snapshot, tops, limits)), refs };
  } catch (error) {
    await drop(store, snapshot.id);
    throw error;
  }
}

function whyUnsaved(error: unknown): string {
  if (hasCode(error, 'timeout')) return 'saving the files took too long';
  const message = messageOf(error) === SNAPSHOTS_OFF ? SNAPSHOTS_OFF : toFailure(error).message;
  return message.replace(/\.$/, '').replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
}

function drop(store: Store, id: string): Promise<void> {
  const dropping = store.whileLocked(() => store.drop([id], false));
  return dropping.catch((error) => store.logger.info(`snapshot ${id} wasn't dropped: ${messageOf(error)}`));
}

function pointOf({ snapshot, stakes, failed, skipped, refs }: Saved & Pick<Point, 'refs'>, call: Call): Point {
  const { id, at: from, cwd: project, prompt } = snapshot;
  const label = prompt.replace(/^Before: /, '');
  const unsaved = [...failed.keys(), ...skipped];
  return { id, kind: 'command', label, project, agent: call.agent, from, call, stakes, unsaved, refs };
}
