import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { declare } from '../../command/command.ts';
import { presentTable } from '../../command/present.ts';
import { type Failure, toFailure } from '../../core/errors.ts';
import { CLIENTS } from './clients.ts';
import { type SetupOptions, setUp } from './index.ts';

const setupInput = z.strictObject({
  client: z.enum(CLIENTS).describe('The client whose files are changed.'),
  dry_run: z.boolean().optional().describe('Show what would change, and write nothing.'),
  remove: z.boolean().optional().describe('Take out what setup added.'),
});

const setup = declare({
  name: 'setup',
  summary: "Register Tiller in an agent client's own settings.",
  details:
    'It adds the MCP server, the hooks of Claude Code and Codex, and the status line of Claude Code. It keeps what you had, and approves no tool.',
  input: setupInput.shape,
  cli: {
    positionals: ['client'],
    examples: ['tiller setup claude', 'tiller setup codex --dry-run', 'tiller setup cursor --remove'],
  },
});

export const setupCommands = [setup];

type SetupReport = ReturnType<typeof setUp>;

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
