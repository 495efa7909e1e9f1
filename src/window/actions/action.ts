import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { type Command, commandsOf } from '../../command/command.ts';
import { systemText } from '../../command/fields.ts';
import { TillerError } from '../../core/errors.ts';
import { resolveTyped } from '../../core/paths.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block, BlockCause, BlockPlacement } from '../model/blocks/block.ts';
import { BLOCK_CLASSES, type BlockOf } from '../model/blocks/views.ts';
import type { WindowServices } from '../model/services.ts';
import type { Tab } from '../model/tab.ts';
import type { Workspace } from '../model/workspace.ts';
import type { Workspaces } from '../model/workspaces.ts';
import type { Panel, PromptPanel, ViewName } from '../protocol/scene.ts';

/** A call that is addressed to one window. */
export interface WindowCall extends SupervisedCall {
  workspace: Workspace;
  workspaces: Workspaces;
}

export interface ActionCall extends WindowCall {
  /** The block whose control was used, or the active one. */
  block: Block | undefined;
  /** Where a relative path starts. */
  base: string;
  cause: BlockCause;
  /** What was open when the action began. */
  panel: Panel | null;
}

/** All that any action uses. Whatever runs actions by name needs these. */
export type ActionServices = Omit<WindowServices, 'sessions' | 'pageBrowsers'>;

/** How the palette and the prompt treat an action. */
interface ActionUiFacts<Context> {
  /** Stands for the argument's name in its usage. */
  placeholder?: string;
  /** It is only of use behind a control, so the palette leaves it out. */
  unlisted?: true;
  /** Any other action that comes from the page closes the open palette, menu or prompt. */
  keepsPanel?: true;
  /** The palette offers it only when the active block shows this. */
  view?: ViewName;
  /** The arguments that the palette offers it with. */
  choices?: readonly string[] | ((call: Context) => readonly string[]);
  /** What the field holds when the window asks for the argument. */
  suggestion?: (call: Context) => string;
  /** Makes the prompt that asks for the argument, in place of the usual one. */
  ask?: (call: Context) => Promise<PromptPanel>;
}

type ActionScope<Services> = Omit<ActionCall, keyof Call> & Services;

/** A command with at most one argument. */
export type Action = Command<ActionScope<ActionServices>> & ActionUiFacts<ActionCall & ActionServices>;

/** Gives a `define` for actions that use these services. */
export const actionsUsing = <Names extends keyof ActionServices = never>() =>
  commandsOf<ActionScope<WindowServices<Names>>, ActionUiFacts<ActionCall & WindowServices<Names>>>();

export const define = actionsUsing();

/** The `input` and `policy` of an action whose argument is text, in which an agent's key is refused. */
export function takesText<Name extends string, Schema extends z.ZodType = z.ZodString>(name: Name, schema?: Schema) {
  return { input: { [name]: schema ?? z.string() } as Record<Name, Schema>, policy: { stored: [name] } };
}

/** The same for a file or folder that it reads. `~` is left to `pathOf`, since each window has its own HOME. */
export const TAKES_PATH = { input: { path: systemText }, policy: { reads: ['path'], stored: ['path'] } } as const;

export const optionalText = z.string().default('');

/** The ids that an action made, and anything that its caller should know. */
export interface ActionResult {
  tab?: number | undefined;
  block?: number | undefined;
  /** It is waiting for a yes in the window. */
  asked?: true;
  note?: string | undefined;
}

export function unavailable(why: string): TillerError {
  return new TillerError('action_unavailable', why);
}

export function requireBlock(block: Block | undefined): Block {
  if (!block) throw unavailable('The window has no block. `tiller do tab.new` opens one.');
  return block;
}

export function requireView<View extends ViewName>(given: Block | undefined, view: View): BlockOf[View] {
  const block = requireBlock(given);
  if (block instanceof BLOCK_CLASSES[view]) return block;
  throw unavailable(`Block ${block.id} shows ${block.view}, and this needs the ${view} view. Pick one with --block.`);
}

export function requireTab({ workspace, block }: ActionCall): Tab {
  const tab = workspace.tabOf(requireBlock(block));
  if (!tab) throw unavailable('That block has been closed.');
  return tab;
}

export function withId<Item extends { id: number }>(items: Item[], id: string | number, kind: 'block' | 'tab'): Item {
  const item = items.find((candidate) => String(candidate.id) === String(id));
  if (item) return item;
  const known = items.length > 0 ? `The ${kind}s are ${items.map((other) => other.id).join(', ')}.` : 'There is none.';
  const message = `There is no ${kind} ${String(id).slice(0, 40)}. ${known}`;
  throw new TillerError(kind === 'tab' ? 'tab_not_found' : 'block_not_found', message, { field: kind });
}

export const pathOf = ({ base, workspace }: ActionCall, typed: string) => resolveTyped(base, typed, workspace.env.HOME);

/** Where a new block starts. */
export const folderOf = ({ block, workspace }: ActionCall) => (block ?? workspace).folder;

/** The blocks of the action's tab, the last active one first. */
export const neighboursOf = ({ block, workspace }: ActionCall) => (block && workspace.tabOf(block)?.recent) ?? [];

/** Adds a block beside the action's own, with the keyboard. */
export function addBlock(call: ActionCall, block: Block, placement: Partial<BlockPlacement> = {}): ActionResult {
  const { workspace } = call;
  const tabsBefore = workspace.ids.tab;
  workspace.add(block, { beside: call.block, focus: true, ...placement });
  return { tab: workspace.ids.tab > tabsBefore ? workspace.ids.tab : undefined, block: block.id };
}

/** A terminal whose shell has started. One that can't start leaves no block behind. */
export function newTerminal(call: ActionCall, folder = folderOf(call)): BlockOf['terminal'] {
  const block = call.workspace.create('terminal', { folder });
  block.start();
  return block;
}
