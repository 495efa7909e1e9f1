import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TillerError, toFailure } from '../../core/errors.ts';
import { Journal } from '../../core/journal.ts';
import { bytesOf } from '../../core/json.ts';
import type { QuotaFolder } from '../../core/quota-folder.ts';
import { checksumOf, type EvidenceRecord, FORMAT, recordSchema, seal } from '../operations/evidence/record.ts';
import type { ResponseSource } from './envelope.ts';

export const MAX_SNAPSHOT_BYTES = 8 * 1024 * 1024;

const fields = z.record(z.string(), z.unknown());

const snapshotSchema = z.object({
  kind: z.enum(['json', 'text']),
  value: z.unknown(),
  execution: fields,
  control: fields,
  identity: z.object({ command: z.string(), responseId: z.string(), capturedAtMs: z.number() }),
});

export type ResponseSnapshot = z.output<typeof snapshotSchema>;

export const responseRef = z.strictObject({
  namespace: z.string(),
  evidenceId: z.string(),
  checksum: z.string(),
  operationId: z.string(),
});

export interface SavedResponse {
  snapshot: ResponseSnapshot;
  source: ResponseSource;
}

/** Replies as they were before extraction, so that another extraction needn't repeat the action. */
export class Responses {
  constructor(readonly storage: QuotaFolder) {}

  /** Never throws: the action has been done, and its reply matters more than its copy. */
  save(snapshot: ResponseSnapshot): ResponseSource {
    const { responseId, capturedAtMs, command } = snapshot.identity;
    const position = { namespace: 'response', operationId: responseId, sequence: 1, revision: 0 } as const;
    const record = seal({ ...position, kind: 'response', type: 'response', facts: { command }, payload: snapshot });
    const bytes = bytesOf(record);
    if (bytes > MAX_SNAPSHOT_BYTES) return { responseId, capturedAtMs, persisted: false, error: 'snapshot_too_large' };
    try {
      this.storage.open();
      this.#file(responseId).replace([record]);
      this.storage.grew(bytes);
      return sourceOf(record, snapshot);
    } catch (error) {
      const code = toFailure(error).error === 'disk_full' ? 'disk_full' : 'snapshot_save_failed';
      return { responseId, capturedAtMs, persisted: false, error: code };
    }
  }

  read(ref: z.output<typeof responseRef>): SavedResponse {
    const advice = 'Pass control.source.ref unchanged.';
    if (ref.namespace !== 'response')
      throw new TillerError('response_namespace_mismatch', `That ref is not a saved response's. ${advice}`);
    const record = this.record(ref.operationId);
    if (record.evidenceId !== ref.evidenceId)
      throw new TillerError('response_identity_mismatch', `That ref's ids don't belong together. ${advice}`);
    if (record.checksum !== ref.checksum)
      throw new TillerError('response_checksum_mismatch', `That ref's checksum is not the saved response's. ${advice}`);
    const snapshot = snapshotSchema.safeParse(record.payload).data;
    if (!snapshot) throw damaged();
    return { snapshot, source: sourceOf(record, snapshot) };
  }

  record(responseId: string): EvidenceRecord {
    const file = this.#file(responseId);
    if (!z.uuid().safeParse(responseId).success || !existsSync(file.path)) {
      const message = `There is no such saved response: it was never saved, or has been dropped to keep the newest ${this.storage.mebibytes} MiB. Observe again, and don't repeat an action to get its reply back.`;
      throw new TillerError('response_not_found', message);
    }
    const [record] = file.read();
    if (!record) throw damaged();
    if (checksumOf(record) !== record.checksum)
      throw new TillerError('response_checksum_mismatch', 'The saved response has been changed on disk.');
    return record;
  }

  #file(responseId: string) {
    return new Journal(join(this.storage.path, `${responseId}.json`), FORMAT, recordSchema);
  }
}

const damaged = () => new TillerError('response_invalid_snapshot', 'The saved response is damaged.');

function sourceOf({ evidenceId, checksum, operationId }: EvidenceRecord, { identity }: ResponseSnapshot) {
  const ref = { namespace: 'response', evidenceId, checksum, operationId } as const;
  return { responseId: identity.responseId, capturedAtMs: identity.capturedAtMs, persisted: true, ref };
}
