import type { Report } from '../../agents/report.ts';
import { realPath } from '../../core/paths.ts';
import type { AgentStatus } from '../protocol/scene.ts';
import type { Block } from './blocks/block.ts';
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

/**
 * The block that a hook speaks for. Codex may run every session's hooks with the variables of its first terminal, so
 * when the caller's block has another conversation, the report's own id and folder decide.
 */
export function blockOfReport({ session, cwd }: Report, own: Block, blocks: readonly Block[]): Block {
  const sessionOf = (block: Block) => block.watch?.agent.session;
  const isHere = ({ folder }: Block) => cwd !== undefined && realPath(folder) === realPath(cwd);
  if (session === undefined || sessionOf(own) === session) return own;
  const ownAgent = own.watch?.jobs.agent;
  const isNewHere = (block: Block) => sessionOf(block) === undefined && isHere(block);
  if (ownAgent && (ownAgent.id !== 'codex' || isNewHere(own))) return own;
  const others = blocks.filter((block) => block !== own && block.watch?.jobs.agent?.id === 'codex');
  return others.find((block) => sessionOf(block) === session) ?? others.find(isNewHere) ?? own;
}
