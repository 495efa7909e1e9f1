import type { Caller } from '../core/caller.ts';
import { Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { TillerError, toFailure } from '../core/errors.ts';
import { pick } from '../core/json.ts';
import type { Logger } from '../core/logger.ts';
import { maskKeys, maskKeysIn } from '../core/secrets.ts';
import { suggest } from '../core/suggest.ts';
import { VERSION } from '../core/version.ts';
import type { Request } from '../mailbox/protocol.ts';
import type { RequestHandler } from '../mailbox/server.ts';
import { type Services, table } from './table.ts';

const commands = new Map(table.flatMap((command) => ('execute' in command ? [[command.name, command] as const] : [])));

/** Every request passes through here, whichever front sent it. */
export function dispatcher(services: Services, logger: Logger): RequestHandler {
  return async (request, signal) => {
    let caller = callerOf(request);
    try {
      // Without a block there is no waiting here, which keeps a sender's requests in their order.
      if (request.block) caller = await services.workspaces.withTrueOrigin(caller);
      const context = { ...services, caller, deadline: new Deadline(MAX_WAIT_MS, signal) };
      const command = findCommand(request.command);
      const { reply, present } = await command.execute(request.args ?? {}, context);
      return { ok: true, ...shownTo(caller, request.text ? present() : reply, command.maskedFields) };
    } catch (error) {
      if (!(error instanceof TillerError)) logger.error(`${request.command} failed`, error);
      const failure = toFailure(error);
      const text = request.text && error instanceof TillerError ? error.text : undefined;
      // A message may quote an argument, and a key that was put in the wrong one must not come back.
      return shownTo(caller, { ...failure, message: maskKeys(failure.message), text });
    }
  };
}

/** The person sees keys, and an agent sees the mask in their place. */
function shownTo<Reply extends object>({ origin }: Caller, reply: Reply, maskedFields: readonly string[] = []): Reply {
  if (origin === 'person') return reply;
  const blanks = Object.fromEntries(maskedFields.map((name) => [name, undefined]));
  return { ...maskKeysIn({ ...reply, ...blanks }), ...pick(reply, maskedFields) };
}

function findCommand(name: string) {
  const command = commands.get(name);
  if (command) return command;
  const message = `The runtime (version ${VERSION}) has no command ${name.slice(0, 100)}.${suggest(name, [...commands.keys()])}`;
  throw new TillerError('unknown_command', message);
}

/** A request that doesn't say who sent it gets an agent's rights, which are the fewer. */
function callerOf({ origin = 'agent', cwd = process.env.HOME ?? '/', env, process: sender, block }: Request): Caller {
  return { origin, cwd, env, process: sender, block };
}
