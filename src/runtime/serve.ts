import { whenApproved } from '../approvals/wait.ts';
import { approvalWaitOf } from '../command/consent.ts';
import { dispatch, parse } from '../command/dispatch.ts';
import { failureFor } from '../command/reply.ts';
import type { Caller } from '../core/caller.ts';
import { Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { suggest } from '../core/suggest.ts';
import { VERSION } from '../core/version.ts';
import type { Request } from '../mailbox/request.ts';
import type { RequestHandler } from '../mailbox/server.ts';
import { runsUnderAgent } from '../process/agent-ancestor.ts';
import { withClientFolder } from '../process/agent-clients.ts';
import { type Services, table } from './table.ts';

const commands = new Map(table.flatMap((command) => ('handle' in command ? [[command.name, command] as const] : [])));

/** Dispatches the requests that come by the mailbox, and renders each reply as JSON or as a person reads it. */
export function requestHandler(services: Services): RequestHandler {
  return async (request, signal, senderPid, report) => {
    let caller = callerOf(request);
    try {
      // Without a block there is no waiting here, which keeps a sender's requests in their order.
      if (caller.viaDaemon) caller = await services.workspaces.withTrueBlock(caller);
      if (caller.block) caller = await services.workspaces.withTrueOrigin(caller);
      // An agent may work in a session that the person opened, such as that of the person's goal.
      if (services.sessions.holding(caller)?.shell?.enteredByAgent) caller = { ...caller, origin: 'agent' };
      if (
        senderPid &&
        mayConsent(request, services) &&
        runsUnderAgent(senderPid, services.config, agentsShells(services))
      )
        caller = { ...caller, origin: 'agent' };
      if (senderPid) caller = withClientFolder(caller, senderPid);
      if (request.command === 'app') {
        const { apps, guard, logger } = services;
        return { ok: true, ...(await apps.run(request.args ?? {}, { caller, guard, logger }, request.text)) };
      }
      const invocation = parse(findCommand(request.command), request.args ?? {});
      const patience = { deadline: new Deadline(request.waitMs ?? MAX_WAIT_MS, signal), report };
      const call = { ...services, caller, patience, deadline: patience.deadline.within(MAX_WAIT_MS) };
      const attempt = () => dispatch(invocation, call);
      // A front that can ask the person does the waiting itself.
      const waitMs = approvalWaitOf(request.args ?? {});
      const { data, attachments, present } = await (caller.canAsk
        ? attempt()
        : whenApproved(services.approvals.queue, call, attempt, waitMs));
      await services.shellCalls.recorded(caller);
      return request.text ? { ok: true, ...present() } : { ok: true, ...data, ...(attachments[0] && { attachments }) };
    } catch (error) {
      const text = request.text && error instanceof TillerError ? error.text : undefined;
      return { ...failureFor(caller.origin, error), text: text && caller.origin === 'agent' ? maskKeys(text) : text };
    }
  };
}

/** Only then is it worth a look at a sender's ancestors. The MCP server, which passes on the person's answers, names its process. */
function mayConsent({ origin, process: server, args }: Request, { approvals }: Services): boolean {
  if (origin !== 'person' || server) return false;
  return args?.allow !== undefined || approvals.queue.all.some(({ answer }) => !answer?.approved);
}

const agentsShells = ({ sessions }: Services) =>
  sessions.live().flatMap(({ shell }) => (shell?.enteredByAgent ? shell.pty.leader : []));

function findCommand(name: string) {
  const command = commands.get(name);
  if (command) return command;
  const message = `The runtime (version ${VERSION}) has no command ${name.slice(0, 100)}.${suggest(name, [...commands.keys()])}`;
  throw new TillerError('unknown_command', message);
}

/** A request that doesn't say who sent it gets an agent's rights, which are the fewer. */
function callerOf(request: Request): Caller {
  const { origin = 'agent', cwd = process.env.HOME ?? '/', env, process: sender, block, replyBytes } = request;
  const { conversation, viaDaemon, canAsk, roots } = request;
  return { origin, cwd, env, process: sender, block, replyBytes, conversation, viaDaemon, canAsk, roots };
}
