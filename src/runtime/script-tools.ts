import type { Tools } from '../apps/operations/script/calls.ts';
import type { RequestHandler } from '../mailbox/server.ts';
import { table } from './table.ts';

const byToolName = new Map(table.flatMap((command) => (command.tool ? [[command.tool.name, command] as const] : [])));

/** A Script's calls to the other tools take the way of any request, so the guard binds them too. */
export function scriptTools(dispatch: RequestHandler): Tools {
  return {
    find(name) {
      const command = byToolName.get(name);
      return command && { permission: command.permission, mutation: command.effect !== 'reads' };
    },
    async call(name, args, caller, signal) {
      return { ...(await dispatch({ command: byToolName.get(name)?.name ?? name, args, ...caller }, signal)) };
    },
  };
}
