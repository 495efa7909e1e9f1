import { join } from 'node:path';
import { z } from 'zod';
import { readText, replaceFile } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { assertKnownFormat } from '../core/json-store.ts';
import { commandRecordSchema } from './history.ts';

const FORMAT = 1;
const FILE = 'session.json';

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
  /** A caller closed it, so lists leave it out. */
  closed: z.boolean().optional(),
  lastCommand: commandRecordSchema.optional(),
  /** Something was typed after the last command, in a shell without marks. */
  untracked: z.boolean().optional(),
});

export type ExitReason = z.output<typeof exitReasonSchema>;
export type SessionRecord = z.output<typeof recordSchema>;

export function writeRecord(folder: string, record: SessionRecord): void {
  replaceFile(join(folder, FILE), `${JSON.stringify({ format: FORMAT, ...record }, null, 2)}\n`);
}

/** Undefined for a session whose creation was never acknowledged. */
export function readRecord(folder: string): SessionRecord | undefined {
  const path = join(folder, FILE);
  const text = readText(path);
  if (text === undefined) return undefined;
  const value = parseJson(text);
  assertKnownFormat(path, isRecord(value) && value.format, FORMAT);
  return recordSchema.parse(value);
}
