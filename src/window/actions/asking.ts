import { type Risk, requireConsent } from '../../command/consent.ts';
import { describeDaemons } from '../../terminal/ending.ts';
import type { Block } from '../model/blocks/block.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { Confirmation } from '../model/workspace.ts';
import type { PlacedLoss } from '../protocol/scene.ts';
import { type Act, type Action, type ActionResult, type Actor, unavailable } from './action.ts';

const editorsAmong = (blocks: readonly Block[]) => blocks.filter((block) => block instanceof EditorBlock);

export async function lossesOf(blocks: readonly Block[], callerBlock: number | undefined): Promise<PlacedLoss[]> {
  await Promise.all([ShellWatch.observe(blocks), ...editorsAmong(blocks).map((editor) => editor.catchUp())]);
  return blocks.flatMap((block) => {
    const loss = block.loss(callerBlock);
    return loss ? { ...loss, block: block.id, tab: block.workspace.tabOf(block)?.title ?? '' } : [];
  });
}

const COSTS = { running: 'is still running', unsaved: 'is not saved', outward: 'would leave this machine' };
const ASKING = "so the window is asking. The action confirm.yes goes on, and panel.close doesn't.";

export function describeLosses(losses: readonly PlacedLoss[]): string {
  return losses.map(({ kind, what }) => `${what} ${COSTS[kind]}`).join(', ');
}

export function riskOf(losses: readonly PlacedLoss[]): Risk {
  const cost = describeLosses(losses);
  return { kind: losses.some(({ kind }) => kind === 'outward') ? 'publish' : 'close_session', what: cost, cost };
}

/** Closes at once what holds no work. Otherwise the window asks first, unless the caller has the answer already. */
export async function closeOrAsk(
  actor: Actor,
  question: Confirmation,
  agreed: readonly PlacedLoss[] = [],
): Promise<ActionResult> {
  const blocks = question.blocks();
  const losses = await lossesOf(blocks, actor.caller.block);
  // A yes doesn't cover what has begun since the question was put.
  const isNews = losses.some(({ block }) => !agreed.some((known) => known.block === block));
  if (isNews && !actor.confirmed) {
    actor.workspace.show({ id: 'confirm', action: question.action, losses }, question);
    return {
      asked: true,
      note: `${describeLosses(losses)}, ${ASKING}`,
    };
  }
  if (blocks.some((block) => block instanceof TerminalBlock && block.belongsToAgent))
    requireConsent(actor, { kind: 'close_session', what: question.action, cost: "This ends an agent's session" });
  // After quitting, unsaved text comes back with its block.
  const notes =
    question.action === 'window.quit' ? [] : editorsAmong(blocks).flatMap((editor) => editor.keepUnsaved() ?? []);
  const sessions = blocks.flatMap((block) => (block instanceof TerminalBlock ? (block.session ?? []) : []));
  await question.close(losses.length + agreed.length > 0);
  const daemons = sessions.flatMap((session) => session.daemons ?? []);
  if (daemons.length > 0) notes.push(describeDaemons(daemons));
  return { note: notes.join(' ') || undefined };
}

/** For what leaves this machine. The window asks, unless the caller has the answer already. */
export async function askFirst(
  act: Act,
  action: string,
  what: string,
  proceed: (answerer: Actor) => Promise<ActionResult>,
): Promise<ActionResult> {
  if (act.confirmed) return proceed(act);
  const { workspace } = act;
  const losses: PlacedLoss[] = [{ kind: 'outward', what, block: act.block?.id ?? 0, tab: '' }];
  workspace.show(
    { id: 'confirm', action, losses },
    { action, blocks: () => workspace.blocks, close: async () => {}, proceed },
  );
  return { asked: true, note: `${describeLosses(losses)}, ${ASKING}` };
}

export function closeBlock(act: Act, block: Block): Promise<ActionResult> {
  return closeOrAsk(act, {
    action: 'block.close',
    blocks: () => (block.workspace.tabOf(block) ? [block] : []),
    close: (wasAsked) => block.workspace.close(block, wasAsked ? 'confirm' : act.by),
  });
}

export async function saveEditor(act: Actor, editor: EditorBlock, overwrite: boolean): Promise<ActionResult> {
  const { path, buffer } = editor;
  if (!path) throw unavailable('The editor has no file.');
  if (act.caller.origin === 'agent') await act.guard.judgeChange({ type: 'write', path, content: buffer }, act);
  const note = editor.save(path, overwrite);
  act.all.redraw();
  return { note };
}

async function answer(act: Act, saves: boolean): Promise<ActionResult> {
  const { panel, question } = act.workspace;
  if (panel?.id !== 'confirm' || !question) throw unavailable('The window is asking nothing.');
  const agreed = panel.losses.filter(({ kind }) => !saves || kind !== 'unsaved');
  if (agreed.length > 0) requireConsent(act, riskOf(agreed));
  act.workspace.show(null);
  if (question.proceed) return question.proceed(act);
  for (const block of saves ? question.blocks() : [])
    if (block instanceof EditorBlock && block.dirty) await saveEditor(act, block, false);
  return closeOrAsk(act, question, agreed);
}

export const answerActions: Action[] = [
  {
    name: 'confirm.yes',
    summary: 'Answer the open question with yes.',
    unlisted: true,
    run: (act) => answer(act, false),
  },
  {
    name: 'confirm.save',
    summary: 'Save the files that the open question names, and go on.',
    unlisted: true,
    run: (act) => answer(act, true),
  },
];
