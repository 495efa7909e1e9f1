import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import type { CommandFacts } from '../../command/catalogue.ts';
import { type ArgsOf, commandsOf, type Definition } from '../../command/command.ts';
import { TillerError } from '../../core/errors.ts';
import { withinInputLimit } from '../../terminal/commands/shared.ts';
import type { Supervisor } from '../../terminal/supervisor.ts';
import { type WindowCall, withId } from '../actions/action.ts';
import type { Block } from '../model/blocks/block.ts';
import type { WindowServices } from '../model/services.ts';
import type { Workspaces } from '../model/workspaces.ts';

interface WindowScope {
  workspaces: Workspaces;
  supervisor: Supervisor;
}

export type CommandCall<Names extends keyof WindowServices = never> = Call & WindowScope & WindowServices<Names>;

/** Gives a `define` for commands that use these services. */
export const commandsUsing = <Names extends keyof WindowServices = never>() =>
  commandsOf<WindowScope & WindowServices<Names>>();

/** The same for commands that need an open window. The handler's call is addressed to the caller's, or the front one. */
export function windowCommandsUsing<Names extends keyof WindowServices = never>() {
  return <Shape extends z.ZodRawShape = Record<never, never>, Data extends object = object>(
    definition: Omit<Definition<WindowScope & WindowServices<Names>, Shape, Data>, 'handle'> & {
      handle(args: NoInfer<ArgsOf<Shape>>, call: CommandCall<Names> & WindowCall): Data | Promise<Data>;
    },
  ) =>
    commandsUsing<Names>()<Shape, Data>({
      ...definition,
      needsWindow: true,
      handle: (args, call) => definition.handle(args, { ...call, workspace: call.workspaces.of(call.caller) }),
    });
}

/** The tools that an agent needs most. It reaches the other commands by the command line. */
const LISTED = ['state', 'do', 'read', 'run', 'shot'];

/** The facts of a command that is also a `window_` tool. */
export function asTool(name: string, brief: string): Pick<CommandFacts, 'tool' | 'permission'> {
  const tool = { name: `window_${name}`, family: 'window', brief, unlisted: !LISTED.includes(name) };
  return { tool, permission: 'window.control' };
}

export const blockId = z.int().min(1).optional().describe('The block. Default: the active one.');

/** A value as a command line has it. An MCP client may send the JSON itself. */
export const typedText = z.preprocess(
  (value) => (typeof value === 'string' ? value : JSON.stringify(value)),
  z.string().max(65_536),
);

export const inputText = z.string().refine(...withinInputLimit);

/** Block ids are unique, so one in another open window is found too. */
export function blockFor({ workspace, workspaces }: WindowCall, id: number | undefined): Block | undefined {
  const blocks = workspaces.open.flatMap((each) => each.blocks);
  return id === undefined ? workspace.activeTab?.active : withId(blocks, id, 'block');
}

/** The caller's own block if it is in this window, or else the active one. */
export function anchorOf({ workspace, caller }: WindowCall): Block | undefined {
  return workspace.blocks.find(({ id }) => id === caller.block) ?? workspace.activeTab?.active;
}

/** Keys that were typed in the caller's own terminal would come back to the caller. */
export function refuseOwnBlock(block: number | undefined, { caller }: Call): void {
  if (block === undefined || block !== caller.block) return;
  const message = `Block ${block} is the caller's own, and nothing was typed. Pick another with --block, or open one with \`tiller do block.split\`.`;
  throw new TillerError('own_block', message);
}
