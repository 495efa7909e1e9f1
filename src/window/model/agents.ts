import type { AgentStatus } from '../protocol/scene.ts';
import type { Workspace } from './workspace.ts';

const ORDER: AgentStatus[] = ['waiting', 'working', 'idle'];

/** Every agent that is running in a block. Those that wait come first, and then those that have just finished. */
export function agentsIn(workspaces: readonly Workspace[]) {
  const agents = workspaces
    .flatMap(({ blocks }) => blocks)
    .flatMap((block) => {
      const { workspace, watch, signal, folder: cwd } = block;
      if (!watch?.jobs.agent) return [];
      const { id: agent, name } = watch.jobs.agent;
      const { id: tab, title } = workspace.tabOf(block) ?? {};
      const status = signal === 'waiting' ? signal : watch.agent.status;
      const { numbers } = watch.agent;
      return { block: block.id, tab, title, window: workspace.name, agent, name, status, signal, cwd, numbers };
    });
  const rank = ({ status, signal }: (typeof agents)[number]) => (signal === 'done' ? 0.5 : ORDER.indexOf(status));
  return agents.sort((a, b) => rank(a) - rank(b));
}
