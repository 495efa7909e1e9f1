import { z } from 'zod';
import type { CommandFacts } from '../../command/catalogue.ts';
import { type Call, commandsOf, type Presentation } from '../../command/command.ts';
import { type Actor, withId } from '../actions/action.ts';
import type { Block } from '../model/blocks/block.ts';
import type { Workspaces } from '../model/workspaces.ts';

export interface Services {
  workspaces: Workspaces;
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

export function actorOf(name: string, { workspaces, caller, deadline }: Call & Services, confirm?: boolean): Actor {
  return { workspace: workspaces.of(caller), all: workspaces, caller, deadline, tool: `window_${name}`, confirm };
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

export function presentJson(value: unknown): Presentation {
  // JSON leaves these control characters as they are, and a terminal would act on them.
  const text = JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  return { text: `${text}\n` };
}

export const presentNothing = (): Presentation => ({ text: '' });
