import { parseArguments } from '../../command/arguments.ts';
import { presentTable } from '../../command/present.ts';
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

const VERBS = {
  created: ['Created', 'Would create'],
  changed: ['Changed', 'Would change'],
  deleted: ['Deleted', 'Would delete'],
  unchanged: ['No change to', 'No change to'],
} as const;

export function presentSetup({ files, notes, dry_run, remove }: SetupReport): string {
  const changes = files.map(({ path, change, entries, updated }) => {
    const rows = [
      ...updated.map(({ at, command }) => [`  ~ ${at}`, command]),
      ...entries.map(({ at, command }) => [`  ${remove ? '-' : '+'} ${at}`, command]),
    ];
    return `${VERBS[change][dry_run ? 1 : 0]} ${path}\n${presentTable(rows)}`;
  });
  const sentences = [...notes, ...(dry_run ? ['This was a dry run, and nothing was written.'] : [])];
  return changes.join('') + (sentences.length > 0 ? `\n${sentences.join('\n')}\n` : '');
}
