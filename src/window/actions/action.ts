import { invalidArgument, TillerError } from '../../core/errors.ts';
import { resolveTyped } from '../../core/paths.ts';
import { suggest } from '../../core/suggest.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block } from '../model/blocks/block.ts';
import type { Tab } from '../model/tab.ts';
import type { BlockCause, BlockPlacement, Workspace } from '../model/workspace.ts';
import type { Workspaces } from '../model/workspaces.ts';
import type { PromptPanel } from '../protocol/scene.ts';

/** Who is using a window, by hand or by command. */
export interface Actor extends SupervisedCall {
  workspace: Workspace;
  all: Workspaces;
}

/** One run of an action. */
export interface Act extends Actor {
  /** The block that it is about: the one whose control was used, or the active one. */
  block: Block | undefined;
  /** Where a relative path starts. */
  base: string;
  by: BlockCause;
  /** The prompt that was asking for this action's argument. */
  prompt?: PromptPanel | undefined;
}

/** The ids that an action made, and anything that its caller should know. */
export interface ActionResult {
  tab?: number | undefined;
  block?: number | undefined;
  /** It is waiting for a yes in the window. */
  asked?: true;
  note?: string | undefined;
}

export interface Action {
  name: string;
  summary: string;
  /** The argument's name, in brackets when it may be left out. */
  argument?: string;
  /** It is only of use behind a control, so the palette leaves it out. */
  unlisted?: true;
  /** Any other action that comes from the page closes the open palette, menu or prompt. */
  keepsPanel?: true;
  /** The palette offers it only when the active block shows this. */
  view?: string;
  /** The arguments that the palette offers it with. */
  choices?(workspace: Workspace, all: Workspaces): readonly string[];
  /** What the field holds when the window asks for the argument. */
  suggestion?(act: Act): string;
  /** Makes the prompt that asks for the argument, in place of the usual one. */
  ask?(act: Act): Promise<PromptPanel>;
  // biome-ignore lint/suspicious/noConfusingVoidType: most actions make nothing
  run(act: Act, argument: string): ActionResult | void | Promise<ActionResult | void>;
}

export function unavailable(why: string): TillerError {
  return new TillerError('action_unavailable', why);
}

export function requireBlock(act: Pick<Act, 'block'>): Block {
  if (!act.block) throw unavailable('The window has no block. `tiller do tab.new` opens one.');
  return act.block;
}

export function requireView<View extends Block>(
  act: Pick<Act, 'block'>,
  kind: abstract new (...args: never[]) => View,
  name: string,
): View {
  const block = requireBlock(act);
  if (block instanceof kind) return block;
  throw unavailable(`Block ${block.id} shows ${block.view}, and this needs ${name}. Pick one with --block.`);
}

export function requireTab(act: Act): Tab {
  const tab = act.workspace.tabOf(requireBlock(act));
  if (!tab) throw unavailable('That block has been closed.');
  return tab;
}

export function withId<Item extends { id: number }>(
  items: readonly Item[],
  id: string | number,
  kind: 'block' | 'tab',
): Item {
  const item = items.find((candidate) => String(candidate.id) === String(id));
  if (item) return item;
  const known = items.length > 0 ? `The ${kind}s are ${items.map((other) => other.id).join(', ')}.` : 'There is none.';
  throw new TillerError(`${kind}_not_found`, `There is no ${kind} ${String(id).slice(0, 40)}. ${known}`, {
    field: kind,
  });
}

export function oneOf<Choice extends string>(choices: readonly Choice[], given: string, what: string): Choice {
  const choice = choices.find((candidate) => candidate === given);
  if (choice === undefined)
    throw invalidArgument(what, `there is no ${what} ${given.slice(0, 100)}.${suggest(given, choices)}`);
  return choice;
}

export function pathOf({ base, workspace }: Pick<Act, 'base' | 'workspace'>, typed: string): string {
  if (typed.includes('\0')) throw invalidArgument('path', 'must not hold a NUL character.');
  return resolveTyped(base, typed, workspace.env.HOME);
}

/** Where a new block starts. */
export function folderOf({ block, workspace }: Pick<Act, 'block' | 'workspace'>): string {
  return block?.folder ?? workspace.folder;
}

/** Adds a block beside the act's own, with the keyboard. */
export function place(act: Act, block: Block, placement: Partial<BlockPlacement> = {}): ActionResult {
  const { workspace } = act;
  const tabsBefore = workspace.ids.tab;
  workspace.add(block, { beside: act.block, focus: true, ...placement });
  return { tab: workspace.ids.tab > tabsBefore ? workspace.ids.tab : undefined, block: block.id };
}
