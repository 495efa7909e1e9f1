import { TillerError } from '../../core/errors.ts';
import type { Block } from '../blocks/block.ts';
import { observeAll, TerminalBlock } from '../blocks/terminal.ts';
import type { Loss } from '../shared/scene.ts';
import type { Actor, Outcome } from './action.ts';

export async function lossesOf(blocks: readonly Block[], { caller }: Pick<Actor, 'caller'>): Promise<Loss[]> {
  await observeAll(blocks);
  return blocks.flatMap((block) => block.loss(caller.block) ?? []);
}

export function describeLosses(losses: readonly Loss[]): string {
  return losses.map(({ kind, what }) => `${what} is ${kind === 'running' ? 'still running' : 'not saved'}`).join(', ');
}

export function requireConsent({ caller, confirm }: Pick<Actor, 'caller' | 'confirm'>, what: string): void {
  if (caller.origin === 'person' || confirm) return;
  const message = `${what}, so nothing was done. Ask the person, and if they agree, repeat the call with confirm:true.`;
  throw new TillerError('confirmation_required', message, { kind: 'close_session', what });
}

/** Closes at once what holds no work. Otherwise the window asks first, unless the caller has the answer already. */
export async function closeOrAsk(
  actor: Actor,
  action: string,
  blocks: readonly Block[],
  close: (wasAsked: boolean) => Promise<unknown>,
): Promise<Outcome> {
  const losses = await lossesOf(blocks, actor);
  if (losses.length > 0 && !actor.confirm) {
    actor.workspace.show({ id: 'confirm', action, losses }, () => close(true));
    return {
      asked: true,
      note: `${describeLosses(losses)}, so the window is asking. The action confirm.yes goes on, and panel.close doesn't.`,
    };
  }
  if (blocks.some((block) => block instanceof TerminalBlock && block.belongsToAgent))
    requireConsent(actor, "This ends an agent's session");
  await close(losses.length > 0);
  return {};
}
