import { isGoalIn } from '../approvals/approvals.ts';
import type { ApprovalQueue } from '../approvals/queue.ts';
import { showHidden } from '../core/show-hidden.ts';
import type { Goal } from '../goals/goal.ts';
import type { Feed } from './feed.ts';

/** A headless agent has no chat to ask in, so the run shows each request for approval. Returns what stops that. */
export function showRequests(queue: ApprovalQueue, goal: Goal, feed: Feed): () => void {
  const shown = new Set<string>();
  return queue.onChange(() => {
    for (const { id, project, command, cost, wasShown } of queue.pending) {
      if (shown.has(id) || !wasShown || !isGoalIn(goal, project)) continue;
      shown.add(id);
      feed.say(`This waits for you. In another terminal, run \`tiller approve ${id}\` or \`tiller refuse ${id}\`.`);
      feed.quote(`$ ${command.split('\n').map(showHidden).join('\n')}\n${showHidden(cost)}.`);
    }
  });
}
