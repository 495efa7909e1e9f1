import { isDeepStrictEqual } from 'node:util';
import type { FileChange } from '../../command/call.ts';
import { type Risk, requireConsent } from '../../command/consent.ts';
import { describeDaemons } from '../../terminal/ending.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block } from '../model/blocks/block.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { Question } from '../model/workspace.ts';
import type { PlacedLoss } from '../protocol/scene.ts';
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
  const cost = describeLosses(losses);
  return gravest && { kind: gravest.risk, what: cost, cost };
}

/** What saving an editor writes, for a policy. */
export const writeOf = ({ path, buffer }: EditorBlock): FileChange[] =>
  path ? [{ type: 'write', path, content: buffer }] : [];

/** Writes only what the policy has judged, though another request may have changed the editor in between. */
export function saveEditor({ judgedChanges }: ActionCall, editor: EditorBlock, overwrites: boolean) {
  const isJudged = (write: FileChange) => judgedChanges?.some((judged) => isDeepStrictEqual(judged, write)) ?? true;
  if (writeOf(editor).every(isJudged)) return editor.save(overwrites);
  throw unavailable(`${editor.title} changed while the guard was judging it, and was not saved. Save it again.`);
}

function ask({ workspace }: WindowCall, question: Question, losses: PlacedLoss[]): ActionResult {
  workspace.show({ id: 'confirm', action: question.action, losses }, question);
  const note = `${describeLosses(losses)}, so the window is asking. The action confirm.yes goes on, and panel.close doesn't.`;
  return { asked: true, note };
}

/** Closes at once what holds no work. Otherwise the window asks first, unless the caller has the answer already. */
export async function closeOrAsk(
  call: WindowCall,
  question: Extract<Question, { close: unknown }>,
  agreed: readonly PlacedLoss[] = [],
): Promise<ActionResult> {
  const blocks = question.blocks();
  const losses = await lossesOf(blocks, call.caller.block);
  // A yes doesn't cover what has begun since the question was put.
  const hasNewLoss = losses.some(({ block }) => !agreed.some((known) => known.block === block));
  if (hasNewLoss && !call.confirmed) return ask(call, question, losses);
  const terminals = blocks.filter((block) => block instanceof TerminalBlock);
  // No policy can know this, since only here is it settled that the window won't ask.
  if (terminals.some(({ belongsToAgent }) => belongsToAgent))
    await requireConsent(call, { kind: 'close_session', what: question.action, cost: "This ends an agent's session" });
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

/** For what leaves this machine. The window asks, unless the caller has the answer already. */
export async function publishOrAsk(
  call: ActionCall,
  action: string,
  what: string,
  publish: (answerer: SupervisedCall) => Promise<{ note?: string }>,
): Promise<ActionResult> {
  if (call.confirmed) return publish(call);
  const question = { action, blocks: () => call.workspace.blocks, publish };
  return ask(call, question, [{ kind: 'outward', what, block: call.block?.id ?? 0, tab: '' }]);
}

/** The question that was open when the call began, so that the policy and the handler see the same one. */
function openQuestion({ workspace, panel }: ActionCall, saves: boolean) {
  const { question } = workspace;
  if (panel?.id !== 'confirm' || panel !== workspace.panel || !question)
    throw unavailable('The window is asking nothing.');
  const unsaved = saves && 'close' in question ? editorsAmong(question.blocks()).filter(({ dirty }) => dirty) : [];
  return { question, unsaved, agreed: panel.losses.filter(({ kind }) => !saves || kind !== 'unsaved') };
}

const answer = (name: string, summary: string, saves: boolean) =>
  unlisted(name, summary, {
    changes: (call) => openQuestion(call, saves).unsaved.flatMap(writeOf),
    consent: (call) => riskOf(openQuestion(call, saves).agreed),
    run(call) {
      const { question, unsaved, agreed } = openQuestion(call, saves);
      call.workspace.show(null);
      if ('publish' in question) return question.publish(call);
      for (const editor of unsaved) saveEditor(call, editor, false);
      call.workspaces.redraw();
      return closeOrAsk(call, question, agreed);
    },
  });

export const answerActions = [
  answer('confirm.yes', 'Answer the open question with yes.', false),
  answer('confirm.save', 'Save the files that the open question names, and go on.', true),
];
