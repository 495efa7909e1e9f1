import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { filePath } from '../../../command/fields.ts';
import { errnoOf, invalidArgument, TillerError } from '../../../core/errors.ts';
import { makePrivateFolder, PRIVATE_FILE, PRIVATE_FOLDER, readText, trimLines } from '../../../core/files.ts';
import { QuotaFolder } from '../../../core/quota-folder.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import { type NewRecord, OperationLog } from './log.ts';
import type { EvidenceRecord } from './record.ts';

type Kind = 'intent' | 'script';

const MAX_DROPPED_LIST_BYTES = 256 * 1024;

export const operationId = z
  .string()
  .regex(/^[A-Za-z0-9][\w.:-]{0,99}$/, 'takes up to 100 letters, digits and . : _ -');

export const recordingDir = filePath
  .optional()
  .describe('A new folder that gets every record, and a screenshot of every step.');

export const record = z.boolean().optional().describe('Keep a video of the page as evidence.');

/** Makes a folder that must be new, for a recording or an archive. */
export function makeNewFolder(cwd: string, given: string, field: string): string {
  const path = resolve(cwd, given);
  try {
    mkdirSync(path, { mode: PRIVATE_FOLDER });
    return path;
  } catch (error) {
    const errno = errnoOf(error);
    const exists = `${path} exists already, and is left as it is. Name a new folder.`;
    if (errno === 'EEXIST') throw new TillerError('output_exists', exists, { field });
    if (errno !== 'ENOENT' && errno !== 'ENOTDIR') throw error;
    throw invalidArgument(field, `the folder that is to hold ${path} doesn't exist.`);
  }
}

/** The logs of Intents and Scripts on disk. */
export class Operations {
  readonly storage: QuotaFolder;
  /** The operations that goals cite. */
  cited = (): { active: string[]; ended: string[] } => ({ active: [], ended: [] });
  readonly #droppedList: string;
  #made = 0;

  constructor(data: string, budget: () => number, isLive: (kind: string, id: string) => boolean) {
    this.#droppedList = join(data, 'operations-dropped.txt');
    this.storage = new QuotaFolder(join(data, 'operations'), budget, {
      classify: () => {
        const cited = this.cited();
        const [active, ended] = [new Set(cited.active), new Set(cited.ended)];
        return (name) => {
          const [kind = '', id = ''] = name.split('@');
          return { isInUse: active.has(id) || isLive(kind, id), isReserved: active.has(id) || ended.has(id) };
        };
      },
      onDrop: (name) => {
        appendFileSync(this.#droppedList, `${name}\n`, { mode: PRIVATE_FILE });
        trimLines(this.#droppedList, MAX_DROPPED_LIST_BYTES);
      },
    });
  }

  /** A new log, with its first record. */
  create(kind: Kind, given: { operationId?: string; recordingDir?: string }, cwd: string, first: NewRecord) {
    const id = given.operationId ?? `${kind}-${Date.now()}-${++this.#made}`;
    const log = this.#log(kind, id);
    if (existsSync(log.folder)) {
      const message = `The ${kind} ${id} exists already. Read it with status, or start with another id.`;
      throw new TillerError('operation_exists', message, { field: 'operationId' });
    }
    if (given.recordingDir !== undefined) log.recordingDir = makeNewFolder(cwd, given.recordingDir, 'recordingDir');
    makePrivateFolder(log.folder);
    log.append(`${kind}_started`, { ...first, facts: { ...first.facts, runtime: THIS_RUNTIME } });
    return log;
  }

  has(kind: Kind, id: string): boolean {
    return operationId.safeParse(id).success && existsSync(this.#log(kind, id).folder);
  }

  open(kind: Kind, id: string): [OperationLog, EvidenceRecord[]] {
    const log = this.#log(kind, id);
    const records = log.load();
    if (records[0]?.operationId === id) return [log, records];
    const wasDropped = readText(this.#droppedList)?.split('\n').includes(`${kind}@${id}`);
    const message = wasDropped
      ? `The ${kind} ${id} was dropped to keep the newest ${this.storage.mebibytes} MiB of evidence. Export what must last.`
      : `There is no ${kind} ${id}. The operation list shows those that are running.`;
    throw new TillerError('unknown_operation', message, { field: 'operationId', dropped: wasDropped || undefined });
  }

  #log(kind: Kind, id: string): OperationLog {
    return new OperationLog(kind, id, join(this.storage.path, `${kind}@${id}`), (bytes) => this.storage.grew(bytes));
  }
}
