import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import type { CommandFacts } from '../../command/catalogue.ts';
import { commandsOf } from '../../command/command.ts';
import type { Supervisor } from '../../terminal/supervisor.ts';
import { type Actor, withId } from '../actions/action.ts';
import type { Block } from '../model/blocks/block.ts';
import type { Workspaces } from '../model/workspaces.ts';

export interface Services {
  workspaces: Workspaces;
  supervisor: Supervisor;
}

export const define = commandsOf<Services>();

/** The facts of a command that is also a `window_` tool. */
export function asTool(name: string, brief: string): Pick<CommandFacts, 'tool' | 'permission'> {
  return { tool: { name: `window_${name}`, family: 'window', brief }, permission: 'window.control' };
}

export const blockId = z.int().min(1).optional().describe('The block. Default: the active one.');

/** A value as a command line has it. An MCP client may send the JSON itself. */
export const typedText = z.preprocess(
  (value) => (typeof value === 'string' ? value : JSON.stringify(value)),
  z.string().max(65_536),
);

export function actorOf(context: Call & Services): Actor {
  const { workspaces, caller } = context;
  return { ...context, workspace: workspaces.of(caller), all: workspaces };
}

/** Block ids are unique, so one in another open window is found too. */
export function blockFor({ workspace, all }: Actor, id: number | undefined): Block | undefined {
  return id === undefined
    ? workspace.activeTab?.active
    : withId(
        all.open.flatMap(({ blocks }) => blocks),
        id,
        'block',
      );
}
