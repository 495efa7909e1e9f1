import { join } from 'node:path';
import { z } from 'zod';
import { JsonStore } from '../core/json-store.ts';
import { commandRecordSchema } from './history.ts';

const exitReasonSchema = z.enum(['shell_exited', 'closed', 'idle', 'runtime_stopped', 'runtime_lost']);

const recordSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  clientId: z.string().nullable(),
  shell: z.string(),
  cwd: z.string(),
  pid: z.int(),
  cols: z.int(),
  rows: z.int(),
  marks: z.boolean(),
  createdAt: z.number(),
  /** Absent while the shell lives, and so also after its runtime was killed. */
  exit: z.object({ at: z.number(), code: z.int().nullable(), reason: exitReasonSchema }).optional(),
  /** A caller closed it, so it is never restored. */
  closed: z.boolean().optional(),
  lastCommand: commandRecordSchema.optional(),
  /** Something was typed after the last command, in a shell without marks. */
  untracked: z.boolean().optional(),
  /** The shell on another machine that its commands are meant for. A session that follows this one must not run them. */
  remote: z.object({ where: z.string(), host: z.string().optional(), opener: z.string().optional() }).optional(),
  /** Whose default session it is. */
  defaultOf: z.string().optional(),
});

export type ExitReason = z.output<typeof exitReasonSchema>;
export type SessionRecord = z.output<typeof recordSchema>;

export const recordStore = (folder: string) => new JsonStore(join(folder, 'session.json'), recordSchema);
