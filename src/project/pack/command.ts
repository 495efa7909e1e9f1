import { commandsOf } from '../../command/command.ts';
import { filePath } from '../../command/fields.ts';
import { currentEnvironment } from '../../core/caller.ts';
import { resolveTyped } from '../../core/paths.ts';
import { projectAt } from '../../core/project-folders.ts';
import { type PackServices, packProject } from './pack.ts';
import { type Omission, REASONS } from './rules.ts';
import { MAX_ENTRIES, MAX_MEGABYTES } from './selection.ts';

const define = commandsOf<Omit<PackServices, 'env'>>();

const listed = (lead: string, omissions: readonly Omission[]) =>
  omissions.length > 0 ? [lead, ...omissions.map(({ path, reason }) => `  ${path}: ${REASONS[reason]}`)] : [];

export const packCommand = define({
  name: 'pack',
  tool: {
    name: 'window_pack',
    family: 'window',
    brief: 'Zip a project beside itself, without keys or builds.',
    unlisted: true,
  },
  permission: 'window.control',
  summary: 'Save a project as a zip file beside it, with a description and without keys, and print its path.',
  details:
    'Left out are dependencies, builds, .git, what git ignores, every .env* and *.env, and every file that holds a key. ' +
    `The limits are ${MAX_ENTRIES} files and folders, and ${MAX_MEGABYTES} MiB.`,
  startsProcess: true,
  input: {
    folder: filePath.optional().describe('Default: the project that this folder is in.'),
  },
  cli: { positionals: ['folder'], examples: ['tiller pack', 'tiller pack ~/code/shop'] },
  policy: { reads: ['folder'] },
  handle({ folder }, { caller, config, events, deadline }) {
    const env = caller.env ?? currentEnvironment();
    const project = folder === undefined ? projectAt(caller.cwd, env) : resolveTyped(caller.cwd, folder, env.HOME);
    return packProject(project, { config, env, events }, deadline);
  },
  present: ({ path, left_out_for_keys, left_out_otherwise, warnings }) => ({
    text: `${path}\n`,
    note: [
      ...listed('Left out for keys:', left_out_for_keys),
      ...listed('Left out for other causes:', left_out_otherwise),
      ...warnings,
    ].join('\n'),
  }),
});
