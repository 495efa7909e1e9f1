// What a front does by itself: discovery, refusals, and the commands that must work with no runtime.

import type { Guard } from '../command/call.ts';
import { dispatch } from '../command/dispatch.ts';
import { Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { Logger } from '../core/logger.ts';
import type { AppInvocation } from './commands/table.ts';
import { respond, respondInText } from './envelope/respond.ts';
import type { InClient } from './front.ts';

export { capabilities } from './commands/discovery.ts';
export { textOf } from './envelope/text.ts';

const needsRuntime = () => Promise.reject(new TillerError('runtime_unavailable', 'This command needs the runtime.'));

/** The guard's rules are in the runtime, so whatever would need them is refused. */
const guard: Guard = {
  judgeShell: needsRuntime,
  judgeChange: needsRuntime,
  requireApproval: needsRuntime,
  isAutonomous: () => false,
};

export const run: InClient['run'] = (request, caller, services, asText) => {
  const call = { caller, guard, logger: new Logger(services.config.log), deadline: new Deadline(MAX_WAIT_MS) };
  const run = ({ command, args }: AppInvocation) =>
    command.inClient ? dispatch({ command, args }, { ...services, ...call }) : needsRuntime();
  return asText ? respondInText(request, caller, run) : respond(request, caller, undefined, run);
};
