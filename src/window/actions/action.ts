import { z } from 'zod';
import type { Call, FileChange } from '../../command/call.ts';
import { type Command, commandsOf } from '../../command/command.ts';
import type { Risk } from '../../command/consent.ts';
import { systemText } from '../../command/fields.ts';
import { TillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { resolveTyped } from '../../core/paths.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block, BlockCause, BlockPlacement } from '../model/blocks/block.ts';
import { BLOCK_CLASSES, type BlockByView } from '../model/blocks/views.ts';
import type { WindowServices } from '../model/services.ts';
import type { Tab } from '../model/tab.ts';
import type { Workspace } from '../model/workspace.ts';
import type { Workspaces } from '../model/workspaces.ts';
import type { MenuItem, Panel, PromptPanel, ViewName } from '../protocol/scene.ts';

/** A call that is addressed to one window. */
export interface WindowCall extends SupervisedCall {
  workspace: Workspace;
  workspaces: Workspaces;
}

/** All of it is fixed when the action begins, so the policy judges what the handler then does. */
export interface ActionCall extends WindowCall {
  /** The block whose control was used, or the active one. */
  block: Block | undefined;
  /** That block's folder, or else the window's. */
  folder: string;
  /** Where a relative path starts. */
  base: string;
  env: Record<string, string>;
  cause: BlockCause;
  panel: Panel | null;
}

/** All that any action uses. Whatever runs actions by name needs these. */
export type ActionServices = Omit<WindowServices, 'sessions' | 'pageBrowsers'>;

/** The ids that an action made, and anything that its caller should know. */
export interface ActionResult {
  tab?: number | undefined;
  block?: number | undefined;
  /** It is waiting for a yes in the window. */
  asked?: true;
  note?: string | undefined;
}

/** What an argument can be, and the parts of a policy that list it. Each of them refuses an agent's key. */
const ARGUMENT_KINDS = {
  text: { schema: z.string(), listedIn: ['stored'] },
  /** A file or folder that is read. `~` is left to `pathOf`, since each window has its own HOME. */
  path: { schema: systemText, listedIn: ['reads', 'stored'] },
  typed: { schema: z.string(), listedIn: ['typed'] },
};

/** How the palette and the prompt treat an action. */
interface PanelFacts<Context> {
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

// biome-ignore lint/suspicious/noConfusingVoidType: most actions have nothing to say
type Run<Context, Value> = (call: Context, argument: Value) => ActionResult | void | Promise<ActionResult | void>;

interface ActionSpec<Context, Value> extends PanelFacts<Context> {
  /** By default, text. */
  takes?: keyof typeof ARGUMENT_KINDS;
  /** Replaces the schema of the argument's kind. */
  schema?: z.ZodType<Value>;
  changes?: (call: Context, argument: Value) => FileChange[];
  consent?: (call: Context, argument: Value) => Risk | undefined;
  run: Run<Context, Value>;
}

type ActionScope<Services> = Omit<ActionCall, keyof Call> & Services;

/** A command with at most one argument. */
export interface Action extends Command<ActionScope<ActionServices>>, PanelFacts<ActionCall & ActionServices> {
  /** `name`, `name:argument` or `name[:argument]`. An argument that is left out is the empty string. */
  usage: string;
  argument: { name: string; isRequired: boolean; isNumber: boolean } | undefined;
  isListed: boolean;
}

/** Gives a function that makes a command of a usage, a summary, and a handler or a fuller definition. */
function declarer<Services>(isListed: boolean) {
  type Context = Call & ActionScope<Services>;
  const define = commandsOf<ActionScope<Services>>();
  return <Value = string>(usage: string, summary: string, given: ActionSpec<Context, Value> | Run<Context, Value>) => {
    const definition = typeof given === 'function' ? { run: given } : given;
    const { takes = 'text', schema = ARGUMENT_KINDS[takes].schema, changes, consent, run, ...facts } = definition;
    const [name = '', field] = usage.split(/\[?:|\]/);
    const isRequired = !usage.endsWith(']');
    // Dispatch has parsed it with the schema.
    const valueIn = (args: JsonObject) => args[field ?? ''] as Value;
    const command = define({
      name,
      summary,
      input: field ? { [field]: isRequired ? schema : z.prefault<z.ZodType>(schema, '') } : {},
      policy: {
        ...(field && Object.fromEntries(ARGUMENT_KINDS[takes].listedIn.map((part) => [part, [field]]))),
        ...(changes && { changes: (args, call) => changes(call, valueIn(args)) }),
        ...(consent && { consent: (args, call) => consent(call, valueIn(args)) }),
      },
      handle: (args, call) => run(call, valueIn(args)),
    });
    const argument = field ? { name: field, isRequired, isNumber: schema.type === 'number' } : undefined;
    return { ...command, ...facts, usage, argument, isListed };
  };
}

/** For actions that use these services. The palette leaves out an `unlisted` one, which is of use only to a control. */
export function actionsUsing<Names extends keyof ActionServices = never>() {
  return { action: declarer<WindowServices<Names>>(true), unlisted: declarer<WindowServices<Names>>(false) };
}

export const { action, unlisted } = actionsUsing();

export function unavailable(why: string): TillerError {
  return new TillerError('action_unavailable', why);
}

export function requireBlock(block: Block | undefined): Block {
  if (!block) throw unavailable('The window has no block. `tiller do tab.new` opens one.');
  return block;
}

export function requireView<View extends ViewName>(given: Block | undefined, view: View): BlockByView[View] {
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

export const pathOf = ({ base, env }: ActionCall, typed: string) => resolveTyped(base, typed, env.HOME);

/** The blocks of the action's tab, the last active one first. */
export const neighboursOf = ({ block, workspace }: ActionCall) => (block && workspace.tabOf(block)?.recent) ?? [];

/** Adds a block beside the action's own, with the keyboard. */
export function addBlock(call: ActionCall, block: Block, placement: Partial<BlockPlacement> = {}): ActionResult {
  const { workspace } = call;
  const tabsBefore = workspace.ids.tab;
  workspace.add(block, { beside: call.block, focus: true, ...placement });
  return { tab: workspace.ids.tab > tabsBefore ? workspace.ids.tab : undefined, block: block.id };
}

export function showList(call: ActionCall, title: string, offers: MenuItem[], whenEmpty: string): void {
  if (offers.length === 0) throw unavailable(whenEmpty);
  call.workspace.show({ id: 'list', title, block: call.block?.id, offers });
}

/** A terminal whose shell has started. One that can't start leaves no block behind. */
export function newTerminal(call: ActionCall, folder = call.folder): BlockByView['terminal'] {
  const block = call.workspace.create('terminal', { folder });
  block.start();
  return block;
}
