import { whenApproved } from '../approvals/wait.ts';
import {
  chooseOperation,
  commandsByName,
  dispatchInRuntime,
  noSuchCommand,
  parseAppCommand,
} from '../apps/commands/table.ts';
import type { FindCommand } from '../apps/operations/script/calls.ts';
import { approvalWaitOf } from '../command/consent.ts';
import { dispatch, parse } from '../command/dispatch.ts';
import { failureFor } from '../command/reply.ts';
import { TillerError, toFailure } from '../core/errors.ts';
import { type Services, table } from './table.ts';

const tools = new Map(table.flatMap((it) => (it.tool && 'handle' in it ? [[it.tool.name, it] as const] : [])));

/** What a Script's `ctx.call` reaches: the MCP tools by their names, and the app commands. */
export function scriptCommands(services: () => Services): FindCommand {
  return (name, { operation }) => {
    const tool = tools.get(name);
    if (tool) {
      return {
        ...tool,
        stream: 'terminal',
        prepare(args) {
          const invocation = parse(tool, args);
          // In a terminal or the window a Script is an agent, whoever started it.
          return ({ caller, starter, deadline }) => {
            const inherited = starter?.origin === 'agent' && services().guard.inheritedFrom(starter);
            // A yes is kept by caller, and is for one call.
            const call = { ...services(), caller: { ...caller, ...inherited }, deadline };
            return whenApproved(
              call.approvals.queue,
              call,
              () => dispatch(invocation, call),
              approvalWaitOf(args),
            ).then(
              ({ data }) => data,
              (error) => failureFor('agent', error),
            );
          };
        },
      };
    }
    const commands = commandsByName.get(name);
    if (!commands) throw new TillerError('command_not_in_catalog', noSuchCommand(name));
    return {
      ...(commands.some(({ permission }) => permission) ? chooseOperation(commands, operation) : commands[0]),
      prepare(args) {
        const invocation = parseAppCommand(name, args);
        const { apps, guard, logger } = services();
        return (call) =>
          dispatchInRuntime(invocation, { ...apps, guard, logger, ...call }, { unmasked: true }).then(
            ({ data }) => data,
            toFailure,
          );
      },
    };
  };
}
