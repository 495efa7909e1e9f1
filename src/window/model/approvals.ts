import type { Approval } from '../../approvals/approval.ts';
import { showHidden } from '../../core/show-hidden.ts';
import type { ApprovalCard } from '../protocol/scene.ts';
import type { Block } from './blocks/block.ts';
import { TerminalBlock } from './blocks/terminal.ts';
import type { WindowServices } from './services.ts';
import type { Workspace } from './workspace.ts';

const MAX_CARDS = 20;
const MAX_NOTIFIED_LENGTH = 200;

/** The oldest requests. The others get their cards as these are answered. */
export function cardsOf(pending: Approval[], blocks: Block[], { goals }: WindowServices<'goals'>): ApprovalCard[] {
  return pending.slice(0, MAX_CARDS).map(({ id, command, cwd, kind, cost, risks, goalId, block: asker }) => {
    const block = blocks.find((each) => each.id === asker);
    const objective = goals.active.find((goal) => goal.id === goalId)?.start.objective ?? '';
    return {
      ...{ id, command, cwd },
      cost: splitAtQuoted(cost, risks),
      isIrreversible: kind === 'irreversible',
      agent: block?.watch?.jobs.agent?.name ?? null,
      block: block?.id ?? null,
      goal: goalId ? { id: goalId, objective } : null,
    };
  });
}

/** A command may hold backticks itself, so only its known parts tell where a quotation ends. */
function splitAtQuoted(cost: string, risks: Approval['risks']): string[] {
  for (const { what } of risks.toSorted((a, b) => b.what.length - a.what.length)) {
    const at = cost.indexOf(`\`${what}\``);
    if (at < 0) continue;
    return [
      ...splitAtQuoted(cost.slice(0, at), risks),
      what,
      ...splitAtQuoted(cost.slice(at + what.length + 2), risks),
    ];
  }
  return [cost];
}

/** Marks a block as waiting for each request, once, and takes the mark away with the request. */
export class ApprovalSignals {
  #marked = new Map<string, Block>();

  /** `open` has the front window first. */
  update(pending: Approval[], open: Workspace[]): void {
    const before = this.#marked;
    this.#marked = new Map();
    for (const approval of pending) {
      const block = before.get(approval.id) ?? mark(approval, open);
      if (block) this.#marked.set(approval.id, block);
    }
    const waiting = [...this.#marked.values()];
    for (const block of before.values())
      if (!waiting.includes(block) && block.signal === 'waiting') block.workspace.signal(block, 'clear');
  }
}

/** An agent outside the window has no block. Its session's stands in, or else the active one. */
function mark({ block: id, cwd, command }: Approval, open: Workspace[]): Block | undefined {
  const blocks = open.flatMap((workspace) => workspace.blocks);
  const block =
    blocks.find((each) => each.id === id) ??
    blocks.findLast((each) => each instanceof TerminalBlock && each.belongsToAgent && each.folder === cwd) ??
    open[0]?.activeTab?.active;
  block?.workspace.signal(block, 'waiting', showHidden(command.slice(0, MAX_NOTIFIED_LENGTH)));
  return block;
}
