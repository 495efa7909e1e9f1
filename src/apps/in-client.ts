// What a front does by itself: discovery, refusals, and the commands that must work with no runtime.

import type { Guard } from '../command/call.ts';
import { dispatch } from '../command/dispatch.ts';
import { Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { Logger } from '../core/logger.ts';
import { respond } from './envelope/respond.ts';
import type { InClient } from './front.ts';

export { capabilities } from './commands/discovery.ts';

const needsRuntime = () => Promise.reject(new TillerError('runtime_unavailable', 'This command needs the runtime.'));

/** The guard's rules are in the runtime, so whatever would need them is refused. */
const guard: Guard = {
  judgeShell: needsRuntime,
  judgeChange: needsRuntime,
  requireApproval: needsRuntime,
  isAutonomous: () => false,
};

export const run: InClient['run'] = (request, caller, services) => {
  const call = { caller, guard, logger: new Logger(services.config.log), deadline: new Deadline(MAX_WAIT_MS) };
  return respond(request, caller, undefined, ({ command, args }) =>
    command.inClient ? dispatch({ command, args }, { ...services, ...call }) : needsRuntime(),
  );
};
