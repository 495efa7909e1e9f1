import { parseArguments } from '../../command/arguments.ts';
import { type Failure, toFailure } from '../../core/errors.ts';
import { setupInput } from './command.ts';
import { type SetupOptions, type SetupReport, setUp } from './index.ts';

/** The entry of `setup.cjs`. A failure leaves as data, since each bundle has a `TillerError` class of its own. */
export function runSetup(
  args: unknown,
  where: Pick<SetupOptions, 'config' | 'dist' | 'env'>,
): ({ ok: true } & SetupReport) | Failure {
  try {
    const { client, dry_run, remove } = parseArguments(setupInput, args);
    return { ok: true, ...setUp({ ...where, client, dryRun: dry_run, remove }) };
  } catch (error) {
    return toFailure(error);
  }
}
