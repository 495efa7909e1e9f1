import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import { confirm } from '../../command/fields.ts';
import { presentJson } from '../../command/present.ts';
import type { Presentation } from '../../command/reply.ts';
import { currentEnvironment } from '../../core/caller.ts';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { rawName, someNames } from '../../project/names.ts';
import type { WindowServices } from '../model/services.ts';
import { asTool } from './shared.ts';

export const snapshots = commandsOf<WindowServices<'snapshots'>>()({
  name: 'snapshots',
  ...asTool('snapshots', 'Project files before each turn.'),
  summary:
    "List the snapshots of this folder's project, newest first, take one, see what restoring one would do, or restore it.",
  details:
    'Restoring first saves the present. It brings back ignored files that are missing, and replaces changed ones only when their paths are given. It needs no window.',
  effect: 'destroys',
  startsProcess: true,
  input: {
    operation: z.enum(['list', 'take', 'diff', 'restore']).describe('What to do.'),
    id: z.string().min(1).max(200).optional().describe('The snapshot to compare or restore.'),
    paths: z
      .array(z.string().min(1).max(4096))
      .min(1)
      .max(1000)
      .optional()
      .describe('Restore only these files or folders, ignored ones too.'),
    confirm,
  },
  cli: {
    positionals: ['operation', 'id', 'paths'],
    examples: [
      'tiller snapshots list',
      'tiller snapshots diff mfy3k2a1',
      'tiller snapshots restore mfy3k2a1',
      'tiller snapshots restore mfy3k2a1 .env',
    ],
  },
  policy: {
    // A restore stays inside its project, so that is what the fence judges.
    reads: ['paths'],
    changes: ({ operation, id, paths }, { snapshots, caller }) =>
      operation === 'restore' && id ? snapshots.changesOf({ folder: caller.cwd, id, paths }) : [],
  },
  async handle({ operation, id, paths }, { snapshots, caller }) {
    const env = caller.env ?? currentEnvironment();
    if (paths && (operation === 'list' || operation === 'take'))
      throw invalidArgument('paths', 'only a restore or a diff takes paths.');
    if (operation === 'list') return { snapshots: snapshots.list(caller.cwd) };
    if (operation === 'take') return snapshots.take(caller.cwd, env);
    if (id === undefined) throw missingArgument('id');
    return snapshots[operation]({ folder: caller.cwd, id, paths }, env, caller.origin);
  },
  present(reply): Presentation {
    if ('snapshots' in reply) return presentJson(reply.snapshots);
    if (!('written' in reply)) return { text: `${reply.id}\n`, ...(reply.warning && { note: reply.warning }) };
    const { written, deleted, files, note } = reply;
    const line = (verb: string) => (name: string) => `${verb} ${someNames([rawName(name)])}\n`;
    const more = files - written.length - deleted.length;
    const [writes, deletes] = 'undo' in reply ? ['wrote', 'deleted'] : ['would write', 'would delete'];
    const lines = [...written.map(line(writes)), ...deleted.map(line(deletes))];
    return { text: `${note}\n${lines.join('')}${more > 0 ? `and ${more} more\n` : ''}` };
  },
});
