import { originOf } from '../core/caller.ts';
import { ConfigFolder } from '../core/config-folder.ts';
import { ancestorsFrom } from './ancestors.ts';

/**
 * Whether a process descends from an agent that uses this config folder, though it has shed that agent's variables.
 * For the runtime to call: the person's own shells descend from it too, whoever started it.
 * `agentsShells` are those of them that are running a line which an agent entered.
 */
export function runsUnderAgent(child: number, config: ConfigFolder, agentsShells: readonly number[]): boolean {
  for (const { pid, env } of ancestorsFrom(child)) {
    if (pid === process.pid) break;
    if (agentsShells.includes(pid)) return true;
    if (originOf(env) === 'agent' && ConfigFolder.locate(undefined, env).path === config.path) return true;
  }
  return false;
}
