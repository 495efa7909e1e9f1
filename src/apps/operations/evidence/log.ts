import { copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../../core/errors.ts';
import { PRIVATE_FILE } from '../../../core/files.ts';
import { Journal } from '../../../core/journal.ts';
import { bytesOf, type JsonObject, pick } from '../../../core/json.ts';
import { maskEvidence, TypedPasswords } from '../../../core/redaction/index.ts';
import { fitsIn } from '../../../core/reply-size.ts';
import type { Target } from '../../model/target.ts';
import {
  checksumOf,
  type EvidenceRecord,
  FORMAT,
  type Namespace,
  recordingsIn,
  recordSchema,
  seal,
  sha256,
} from './record.ts';

const MAX_RECORDS = 10_000;
const MAX_OPERATION_BYTES = 96 * 1024 * 1024;

/** An operation that has run out of room can still say so, and end. */
const RESERVED_RECORDS = 20;

const PAGE = { items: 256, bytes: 32 * 1024 };

/** A record is a checkpoint unless it has another `kind`. */
export interface NewRecord<Status extends string = string>
  extends Partial<Pick<EvidenceRecord, 'kind' | 'revision' | 'actionId' | 'facts' | 'payload'>> {
  status?: Status;
  /** Its writer has redacted it, and it must come back as it was given. */
  isRedacted?: true;
}

/** By a file's first byte. */
const FORMATS: Record<number, { type: string; mimeType: string; extension: string }> = {
  255: { type: 'screenshot', mimeType: 'image/jpeg', extension: 'jpg' },
  26: { type: 'recording', mimeType: 'video/webm', extension: 'webm' },
};
const PNG = { type: 'screenshot', mimeType: 'image/png', extension: 'png' };

const withoutPayload = ({ payload: _, ...header }: EvidenceRecord) => header;

/** All that one Intent or Script did, in order. Its state, events, history and archive are all read from this. */
export class OperationLog {
  /** Without their payloads, which stay on disk. */
  records: EvidenceRecord[] = [];
  /** A folder that gets a copy of everything, as it happens. */
  recordingDir: string | undefined;
  /** Present when the operation was started with `record`. */
  video:
    | { follow(target: Target | undefined): Promise<void>; save(options?: { isLast: true }): Promise<void> }
    | undefined;
  readonly #journal: Journal<EvidenceRecord>;
  readonly #passwords = new TypedPasswords();
  #bytes = 0;

  constructor(
    readonly namespace: Namespace,
    readonly id: string,
    readonly folder: string,
    private readonly onGrowth: (bytes: number) => void,
  ) {
    this.#journal = new Journal(join(folder, 'records.jsonl'), FORMAT, recordSchema);
  }

  get first(): EvidenceRecord {
    if (!this.records[0]) throw new Error(`The ${this.namespace} ${this.id} has no start.`);
    return this.records[0];
  }

  get sequence(): number {
    return this.records.at(-1)?.sequence ?? 0;
  }

  get isHalfFull(): boolean {
    return this.sequence > MAX_RECORDS / 2 || this.#bytes > MAX_OPERATION_BYTES / 2;
  }

  /** Every record on disk, whole. */
  read(): EvidenceRecord[] {
    return this.#journal.read();
  }

  /** Takes up a log that is on disk, and gives its records whole. */
  load(): EvidenceRecord[] {
    const records = this.read();
    this.records = records.map(withoutPayload);
    return records;
  }

  /** Keeps a typed password out of all that follows, and takes it out of a goal, a reason or a source that quoted it. */
  conceal(password: string): void {
    if (this.#passwords.has(password)) return;
    this.#passwords.add(password);
    const stored = this.read();
    const masked = stored.map((record) => {
      const { facts, payload } = record;
      const content = { ...record, ...this.#passwords.mask({ facts, payload }) };
      // One that was changed on disk must stay known for that.
      return checksumOf(record) === record.checksum ? { ...content, checksum: checksumOf(content) } : record;
    });
    const changed = masked.filter(({ checksum }, index) => checksum !== stored[index]?.checksum);
    if (changed.length === 0) return;
    this.#journal.replace(masked);
    for (const record of changed) {
      Object.assign(this.records.find(({ sequence }) => sequence === record.sequence) ?? {}, withoutPayload(record));
      this.#copyToRecording(record);
    }
  }

  redacted<T>(value: T): T {
    return maskEvidence(value, this.#passwords);
  }

  /** It is on disk when this returns. */
  append(type: string, entry: NewRecord): EvidenceRecord {
    const { kind = 'checkpoint', revision = 0, status, actionId, facts = {}, payload, isRedacted } = entry;
    const isClosing = kind === 'action-receipt' || /terminal|^script_(failed|cancelled)/.test(type);
    if (!isClosing && (this.sequence >= MAX_RECORDS - RESERVED_RECORDS || this.#bytes > MAX_OPERATION_BYTES)) {
      const message = `One operation keeps at most ${MAX_RECORDS} records and ${MAX_OPERATION_BYTES / 2 ** 20} MiB of evidence. Split the work into several.`;
      throw new TillerError('evidence_limit', message);
    }
    const position = { namespace: this.namespace, operationId: this.id, sequence: this.sequence + 1, revision };
    const content = isRedacted ? { facts, payload } : this.redacted({ facts, payload });
    const record = seal({ ...position, kind, type, status, actionId, ...content });
    this.#journal.append(record);
    this.records.push(withoutPayload(record));
    this.#grew(JSON.stringify(record).length);
    this.#copyToRecording(record);
    return record;
  }

  /** Moves or copies a picture or a video into the log's folder, under the name of its hash. */
  attach(path: string, entry: Pick<NewRecord, 'revision' | 'facts'>, { keepOriginal = false } = {}): void {
    const bytes = readFileSync(path);
    const hash = sha256(bytes);
    const { type, mimeType, extension } = FORMATS[bytes[0] ?? 0] ?? PNG;
    const file = `payload-${hash}.${extension}`;
    (keepOriginal ? copyFileSync : renameSync)(path, join(this.folder, file));
    if (this.recordingDir) copyFileSync(join(this.folder, file), join(this.recordingDir, file));
    this.#grew(bytes.length);
    const facts = { ...entry.facts, file, sha256: hash, bytes: bytes.length, mimeType };
    this.append(type, { kind: 'attachment', revision: entry.revision, facts });
  }

  /** Keeps the pictures of a failed comparison with a baseline. Other outcomes have none. */
  attachComparison(outcome: JsonObject, entry: Pick<NewRecord, 'revision' | 'facts'> = {}): void {
    if (outcome.error !== 'screenshot_mismatch' && outcome.error !== 'baseline_missing') return;
    for (const [name, caption] of Object.entries({ actual: 'The screen', diff: 'The differences, in red' })) {
      const path = outcome[name];
      if (typeof path === 'string')
        this.attach(path, { ...entry, facts: { ...entry.facts, caption } }, { keepOriginal: true });
    }
  }

  /** Its videos, for a reply. */
  get recordings() {
    const videos = recordingsIn(this.records).map(({ facts }) => {
      return { path: join(this.folder, String(facts.file)), ...pick(facts, ['sha256', 'bytes', 'durationMs', 'note']) };
    });
    return videos.length > 0 ? videos : undefined;
  }

  events(after: number, limit?: number, room?: number) {
    return this.#page(after, limit, room, ({ sequence, type, committedAtMs, status, actionId, facts }) => {
      return { sequence, type, atMs: committedAtMs, status, actionId, ...facts };
    });
  }

  history(after: number, limit?: number, room?: number) {
    const common = { schemaVersion: 'aab.execution-fact/v1', executionId: this.id, target: this.first.facts.target };
    const page = this.#page(after, limit, room, (record) => ({
      ...common,
      ...pick(record, ['sequence', 'revision', 'kind', 'actionId']),
      timestampMs: record.committedAtMs,
      payloadSummary: { type: record.type, ...record.facts },
      evidenceRefs: [record.evidenceId],
    }));
    return { ...page, gap: false };
  }

  #page<Item>(
    after: number,
    limit: number | undefined,
    room: number | undefined,
    shape: (record: EvidenceRecord) => Item,
  ) {
    const items: Item[] = [];
    const fits = fitsIn(room);
    let [lastSequence, bytes] = [after, 0];
    for (const record of this.records) {
      if (record.sequence <= after) continue;
      const item = shape(record);
      bytes += bytesOf(item);
      if (items.length >= (limit ?? PAGE.items) || (bytes > PAGE.bytes && items.length > 0) || !fits(item)) break;
      items.push(item);
      lastSequence = record.sequence;
    }
    return { items, lastSequence, hasMore: lastSequence < this.sequence };
  }

  #copyToRecording(record: EvidenceRecord): void {
    if (!this.recordingDir) return;
    const name = `${String(record.sequence).padStart(5, '0')}-${record.type}.json`;
    writeFileSync(join(this.recordingDir, name), JSON.stringify(record), { mode: PRIVATE_FILE });
  }

  #grew(bytes: number): void {
    this.#bytes += bytes;
    this.onGrowth(bytes);
  }
}
