import type { Command } from '../../command/command.ts';
import { ownerOf } from '../notices.ts';
import type { Services } from './shared.ts';

/** Adds `notice` to a tool's replies: what has become of the jobs that its caller left running. */
export function withNotice(command: Command<Services>): Command<Services> {
  return {
    ...command,
    async handle(args, context) {
      const data = (await command.handle(args, context)) ?? {};
      if (context.deadline.signal.aborted) return data;
      return { ...data, notice: await context.terminals.notices.take(ownerOf(args.client_id, context), data) };
    },
  };
}
