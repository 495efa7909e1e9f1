import { copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { Journal } from '../../core/journal.ts';
import { type EvidenceRecord, FORMAT, type Namespace, recordSchema, seal, sha256 } from './record.ts';
import { redact } from './redact.ts';

const MAX_RECORDS = 10_000;
const MAX_OPERATION_BYTES = 96 * 1024 * 1024;

/** An operation that has run out of room can still say so, and end. */
const RESERVED_RECORDS = 20;

const PAGE = { items: 256, bytes: 32 * 1024 };

/** A password this short would take pieces out of every other word. */
const MIN_CONCEALED_LENGTH = 4;

export type Entry = Pick<EvidenceRecord, 'kind' | 'type' | 'status' | 'actionId' | 'payload'> &
  Partial<Pick<EvidenceRecord, 'facts' | 'revision'>>;

/** All that one Intent or Script did, in order. Its state, events, history and archive are all read from this. */
export class OperationLog {
  /** Without their payloads, which stay on disk. */
  readonly records: EvidenceRecord[] = [];
  /** A folder that gets a copy of everything, as it happens. */
  recordingDir: string | undefined;
  readonly #journal: Journal<EvidenceRecord>;
  readonly #secrets: string[] = [];
  #bytes = 0;

  constructor(
    readonly namespace: Namespace,
    readonly id: string,
    readonly folder: string,
    private readonly onGrowth: (bytes: number) => void,
  ) {
    this.#journal = new Journal(join(folder, 'records.jsonl'), FORMAT, recordSchema);
  }

  get sequence(): number {
    return this.records.at(-1)?.sequence ?? 0;
  }

  /** Every record on disk, whole. */
  read(): EvidenceRecord[] {
    return this.#journal.read();
  }

  /** Takes up a log that is on disk, and gives its records whole. */
  load(): EvidenceRecord[] {
    const records = this.read();
    for (const { payload: _, ...record } of records) this.records.push(record);
    return records;
  }

  /** Keeps a typed password out of all that follows, such as the request that carries it. */
  conceal(secret: string): void {
    if (secret.length < MIN_CONCEALED_LENGTH) return;
    const [inUrl, inForm] = [
      encodeURIComponent(secret.toWellFormed()),
      new URLSearchParams({ _: secret }).toString().slice(2),
    ];
    this.#secrets.push(...new Set([secret, inUrl, inForm, JSON.stringify(secret).slice(1, -1)]));
  }

  redacted<T>(value: T): T {
    return redact(value, this.#secrets);
  }

  /** It is on disk when this returns. `verbatim` is for what must come back as it was given. */
  append({ facts = {}, payload, revision = 0, ...entry }: Entry, { verbatim = false } = {}): EvidenceRecord {
    const isClosing = entry.kind === 'action-receipt' || /terminal|^script_(failed|cancelled)/.test(entry.type);
    if (!isClosing && (this.sequence >= MAX_RECORDS - RESERVED_RECORDS || this.#bytes > MAX_OPERATION_BYTES)) {
      const message = `One operation keeps at most ${MAX_RECORDS} records and ${MAX_OPERATION_BYTES / 2 ** 20} MiB of evidence. Split the work into several.`;
      throw new TillerError('evidence_limit', message);
    }
    const content = verbatim ? { facts, payload } : this.redacted({ facts, payload });
    const record = seal({
      namespace: this.namespace,
      operationId: this.id,
      sequence: this.sequence + 1,
      revision,
      ...entry,
      ...content,
    });
    const text = JSON.stringify(record);
    this.#journal.append(record);
    const { payload: _, ...light } = record;
    this.records.push(light);
    this.#grew(text.length);
    if (this.recordingDir) {
      const name = `${String(record.sequence).padStart(5, '0')}-${record.type}.json`;
      writeFileSync(join(this.recordingDir, name), text, { mode: PRIVATE_FILE });
    }
    return record;
  }

  /** Moves or copies a picture into the log's folder, under the name of its hash. */
  attach(path: string, entry: Pick<Entry, 'revision' | 'facts'>, { keepOriginal = false } = {}): void {
    const bytes = readFileSync(path);
    const hash = sha256(bytes);
    const [mimeType, extension] = bytes[0] === 0xff ? ['image/jpeg', 'jpg'] : ['image/png', 'png'];
    const file = `payload-${hash}.${extension}`;
    (keepOriginal ? copyFileSync : renameSync)(path, join(this.folder, file));
    if (this.recordingDir) copyFileSync(join(this.folder, file), join(this.recordingDir, file));
    this.#grew(bytes.length);
    const facts = { ...entry.facts, file, sha256: hash, bytes: bytes.length, mimeType };
    this.append({ kind: 'attachment', type: 'screenshot', revision: entry.revision, facts });
  }

  events(after: number, limit?: number) {
    return this.#page(after, limit, ({ sequence, type, committedAtMs, status, actionId, facts }) => {
      return { sequence, type, atMs: committedAtMs, status, actionId, ...facts };
    });
  }

  history(target: unknown, after: number, limit?: number) {
    const page = this.#page(
      after,
      limit,
      ({ sequence, revision, kind, type, committedAtMs, actionId, facts, evidenceId }) => ({
        schemaVersion: 'aab.execution-fact/v1',
        executionId: this.id,
        sequence,
        revision,
        kind,
        target,
        timestampMs: committedAtMs,
        actionId,
        payloadSummary: { type, ...facts },
        evidenceRefs: [evidenceId],
      }),
    );
    return { ...page, gap: false };
  }

  #page<Item>(after: number, limit: number | undefined, shape: (record: EvidenceRecord) => Item) {
    const items: Item[] = [];
    let [lastSequence, bytes] = [after, 0];
    for (const record of this.records) {
      if (record.sequence <= after) continue;
      const item = shape(record);
      bytes += Buffer.byteLength(JSON.stringify(item));
      if (items.length >= (limit ?? PAGE.items) || (bytes > PAGE.bytes && items.length > 0)) break;
      items.push(item);
      lastSequence = record.sequence;
    }
    return { items, lastSequence, hasMore: lastSequence < this.sequence };
  }

  #grew(bytes: number): void {
    this.#bytes += bytes;
    this.onGrowth(bytes);
  }
}
