import { presentFields } from '../command/present.ts';
import { currentEnvironment } from '../core/caller.ts';
import { Logger } from '../core/logger.ts';
import { RuntimeController } from '../mailbox/control.ts';
import type { CliDriver } from './context.ts';

const control =
  (operation: 'status' | 'start' | 'stop'): CliDriver =>
  async ({ force, confirm }, context) => {
    const runtime = new RuntimeController(context.mailbox);
    const caller = { ...context.caller(), env: currentEnvironment() };
    if (operation === 'stop' && caller.origin === 'agent') await runtime.requireConsentToStop(caller, confirm === true);
    const fields = await runtime[operation](force === true);
    return context.succeed(fields, presentFields(fields).text);
  };

/** These work with no runtime, or a hung one. */
export const runtimeDrivers: Record<string, CliDriver> = {
  'runtime.status': control('status'),
  'runtime.start': control('start'),
  'runtime.stop': control('stop'),
  log({ lines: count = 40 }, context) {
    const lines = new Logger(context.config.log).lastLines(Number(count));
    return context.succeed({ lines }, lines.map((line) => `${line}\n`).join(''));
  },
  where: (_, context) => context.succeed({ path: context.config.path }, `${context.config.path}\n`),
};
