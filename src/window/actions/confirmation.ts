import { requireConsent } from '../../command/call.ts';
import type { Risk } from '../../command/consent.ts';
import { describeDaemons } from '../../terminal/ending.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block } from '../model/blocks/block.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { Question } from '../model/workspace.ts';
import type { PlacedLoss } from '../protocol/scene.ts';
import { personOnly } from '../settings/set.ts';
import { type ActionCall, type ActionResult, unavailable, unlisted, type WindowCall } from './action.ts';

const LOSSES = {
  outward: { risk: 'publish', cost: 'would leave this machine' },
  unsaved: { risk: 'destructive', cost: 'is not saved' },
  running: { risk: 'close_session', cost: 'is still running' },
} as const;

const editorsAmong = (blocks: readonly Block[]) => blocks.filter((block) => block instanceof EditorBlock);

export async function lossesOf(blocks: readonly Block[], callerBlock: number | undefined): Promise<PlacedLoss[]> {
  await Promise.all([ShellWatch.observe(blocks), ...editorsAmong(blocks).map((editor) => editor.pageText())]);
  return blocks.flatMap((block) => {
    const loss = block.loss(callerBlock);
    return loss ? { ...loss, block: block.id, tab: block.workspace.tabOf(block)?.title ?? '' } : [];
  });
}

export function describeLosses(losses: readonly PlacedLoss[]): string {
  return losses.map(({ kind, what }) => `${what} ${LOSSES[kind].cost}`).join(', ');
}

/** Of several losses, the gravest gives the kind. */
export function riskOf(losses: readonly PlacedLoss[]): Risk | undefined {
  const gravest = Object.values(LOSSES).find((entry) => losses.some(({ kind }) => LOSSES[kind] === entry));
  const what = `close ${losses.map(({ what, block }) => `${what} in block ${block}`).join(', ')}`;
  const cost = `This closes block ${losses.map(({ block }) => block).join(', ')}, where ${describeLosses(losses)}`;
  return gravest && { kind: gravest.risk, what, cost };
}

/** All that an agent needs consent for when it closes these blocks, so that the person is asked once. */
function risksOfClosing({ workspaces }: WindowCall, action: string, blocks: readonly Block[], losses: PlacedLoss[]) {
  const ending = (what: string, cost: string): Risk => ({ kind: 'close_session', what, cost });
  const sessions = blocks.filter((block) => block instanceof TerminalBlock && block.belongsToAgent);
  return [
    riskOf(losses),
    sessions.length > 0 &&
      ending(`close block ${sessions.map(({ id }) => id).join(', ')}`, "This ends an agent's session"),
    // Without the window, the agent's own confirm would count.
    action === 'window.quit' && workspaces.canAsk && ending('quit', "This closes the person's window"),
  ].filter((risk) => typeof risk === 'object');
}

function ask({ workspace }: WindowCall, question: Question, losses: PlacedLoss[]): ActionResult {
  workspace.show({ id: 'confirm', action: question.action, losses }, question);
  const note = `${describeLosses(losses)}, so the window is asking. The action confirm.yes goes on, and panel.close doesn't.`;
  return { asked: true, note };
}

/** Closes at once what holds no work. Otherwise the person is asked: by a dialog, or for an agent, by a request. */
export async function closeOrAsk(
  call: WindowCall,
  question: Extract<Question, { close: unknown }>,
  agreed: readonly PlacedLoss[] = [],
): Promise<ActionResult> {
  const blocks = question.blocks();
  const losses = await lossesOf(blocks, call.caller.block);
  // A yes doesn't cover what has begun since the question was put.
  const hasNewLoss = losses.some(({ block }) => !agreed.some((known) => known.block === block));
  if (call.caller.origin === 'agent') {
    const risks = risksOfClosing(call, question.action, blocks, losses);
    await call.guard.requireApproval({ risks, command: `tiller do ${question.action}` }, call);
  } else if (hasNewLoss && !call.confirmed) return ask(call, question, losses);
  const terminals = blocks.filter((block) => block instanceof TerminalBlock);
  // After quitting, unsaved text comes back with its block.
  const notes =
    question.action === 'window.quit' ? [] : editorsAmong(blocks).flatMap((editor) => editor.keepUnsaved() ?? []);
  await question.close(losses.length + agreed.length > 0);
  const daemons = terminals.flatMap(({ session }) => session?.daemons ?? []);
  if (daemons.length > 0) notes.push(describeDaemons(daemons));
  return { note: notes.join(' ') || undefined };
}

export function closeBlock(call: ActionCall, block: Block): Promise<ActionResult> {
  return closeOrAsk(call, {
    action: 'block.close',
    blocks: () => (block.workspace.tabOf(block) ? [block] : []),
    close: (wasAsked) => block.workspace.close(block, wasAsked ? 'confirm' : call.cause),
  });
}

/** For what leaves this machine. The person is asked: by a dialog, or for an agent, by a request. */
export async function publishOrAsk(
  call: ActionCall,
  { action, name, risk }: { action: string; name: string; risk: Risk },
  publish: (answerer: SupervisedCall) => Promise<{ note?: string }>,
): Promise<ActionResult> {
  await requireConsent(call, risk);
  if (call.confirmed || call.caller.origin === 'agent') return publish(call);
  const question = { action, blocks: () => call.workspace.blocks, publish };
  return ask(call, question, [{ kind: 'outward', what: name, block: call.block?.id ?? 0, tab: '' }]);
}

const answer = (name: string, summary: string, saves: boolean) =>
  unlisted(name, summary, (call) => {
    const { workspace, workspaces, panel, caller } = call;
    const { question } = workspace;
    if (panel?.id !== 'confirm' || !question) throw unavailable('The window is asking nothing.');
    if (caller.origin === 'agent') throw personOnly("answer the window's question");
    workspace.show(null);
    if ('publish' in question) return question.publish(call);
    for (const editor of editorsAmong(question.blocks())) if (saves && editor.dirty) editor.save(false);
    workspaces.redraw();
    return closeOrAsk(
      call,
      question,
      panel.losses.filter(({ kind }) => !saves || kind !== 'unsaved'),
    );
  });

export const answerActions = [
  answer('confirm.yes', 'Answer the open question with yes.', false),
  answer('confirm.save', 'Save the files that the open question names, and go on.', true),
];
