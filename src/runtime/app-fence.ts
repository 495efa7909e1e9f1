import type { Fence } from '../apps/apps.ts';
import type { Caller } from '../core/caller.ts';
import { projectAt } from '../core/project-folders.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Supervisor } from '../terminal/supervisor.ts';

/** The terminals' fence, for the files that app commands write. */
export function appFence(supervisor: () => Supervisor, sessions: Sessions, configFolder: string): Fence {
  /** An agent's project is fixed where it started, so a `cd` before `tiller app` doesn't move the fence. */
  function projectOf({ cwd, env = {} }: Caller): string {
    const session = env.TILLER_CONFIG === configFolder ? sessions.find(env.TILLER_SESSION ?? '') : undefined;
    const isAgents = session?.shell && !session.shell.launch.attended;
    return isAgents ? projectAt(session.site.startedIn, session.site.inheritedEnv) : projectAt(cwd, env);
  }
  return (path, caller, tool) => supervisor().vetWrite(path, '', { ...caller, cwd: projectOf(caller) }, tool);
}
