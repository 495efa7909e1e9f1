// The undo points of turns and goals, which span many calls.
import type { ConfigFolder } from '../../core/config-folder.ts';
import type { GitEnv } from '../git.ts';
import type { Snapshot } from '../snapshots/records.ts';
import { begunFile, begunFiles, forgetAbandoned } from './begun.ts';
import { History } from './history.ts';
import { authorsOf, lastActive, settle } from './outcome.ts';
import { endBegun } from './protect.ts';
import type { Point } from './records.ts';

const TURN = 'turn';

type Start = Pick<Snapshot, 'id' | 'at' | 'cwd'> & Pick<Point, 'kind' | 'label' | 'agent' | 'refs'>;

/** Makes an undo point of a snapshot that has just been taken. */
export function beginSpan(
  config: ConfigFolder,
  { id, at, cwd, kind, label, agent, refs }: Start,
  env: GitEnv,
): History {
  const history = History.of(config, cwd, env);
  history.add({ id, kind, label, project: cwd, agent, from: at, stakes: [], unsaved: [], refs });
  forgetAbandoned(config);
  return history;
}

/** A turn that a stop hook sends back goes on, so it may end more than once. */
export async function endSpan(history: History, id: string): Promise<void> {
  const point = history.find(id);
  if (!point) return;
  const authors = authorsOf(history, point);
  const hasGoneOn = !authors.isBlind && (lastActive(authors) ?? 0) > (point.outcome?.at ?? 0);
  if (!point.outcome || hasGoneOn) await settle(history, point);
}

/** `owner` is the conversation, or whatever stands for it in a client that names none. */
export function beginTurn(config: ConfigFolder, owner: string, start: Omit<Start, 'kind'>, env: GitEnv): void {
  const { root } = beginSpan(config, { ...start, kind: TURN }, env);
  begunFile(config, [owner, TURN]).write({ root, point: start.id });
}

/** Also ends the conversation's calls that never told of their end. */
export async function endTurn(config: ConfigFolder, owner: string, env: GitEnv): Promise<void> {
  for (const file of begunFiles(config, owner)) await endBegun(config, file, env, false);
  const { root, point } = begunFile(config, [owner, TURN]).read() ?? {};
  if (root && point) await endSpan(new History(config, root, env), point);
}
