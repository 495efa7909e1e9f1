import { join } from 'node:path';
import type { runSetup as RunSetup } from '../agents/setup/in-cli.ts';
import type { SetupReport } from '../agents/setup/index.ts';
import { presentTable } from '../command/present.ts';
import { TillerError } from '../core/errors.ts';
import type { CliDriver } from './context.ts';
import { print } from './print.ts';

const VERBS = {
  created: ['Created', 'Would create'],
  changed: ['Changed', 'Would change'],
  deleted: ['Deleted', 'Would delete'],
  unchanged: ['No change to', 'No change to'],
} as const;

export const setup: CliDriver = (args, { dist, config, json }) => {
  const { runSetup }: { runSetup: typeof RunSetup } = require(join(dist, 'setup.cjs'));
  const reply = runSetup(args, { config, dist, env: process.env });
  if (!reply.ok) {
    const { ok: _, error, message, ...details } = reply;
    throw new TillerError(error, message, details);
  }
  print(json ? `${JSON.stringify(reply)}\n` : present(reply));
  return 0;
};

function present({ files, notes, dry_run, remove }: SetupReport): string {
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
