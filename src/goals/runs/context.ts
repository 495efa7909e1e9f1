import type { Subject } from '../../checks/index.ts';
import { realPath } from '../../core/paths.ts';
import type { AppWork } from '../app-work.ts';
import type { Check, GoalStart } from '../entries.ts';
import type { Goal } from '../goal.ts';
import type { PrivateState } from '../private-store.ts';
import type { Trees } from '../trees/trees.ts';

/** What one run of a goal's checks works with. */
export interface RunContext extends PrivateState {
  goal: Goal;
  apps: AppWork;
  trees: Trees;
  /** Is in the environment of the checks' processes, so that whatever they leave running is found. */
  marker: string;
  signal: AbortSignal;
}

export function subjectOf(
  check: Check,
  { root, cwd, protect }: Pick<GoalStart, 'root' | 'cwd' | 'protect'>,
  env: Record<string, string>,
): Subject {
  return { check, root: root ?? realPath(cwd), cwd: realPath(cwd), env, protect };
}
