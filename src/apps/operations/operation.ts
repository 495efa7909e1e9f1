import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { THIS_RUNTIME } from '../model/runtime-id.ts';
import type { DeviceOwner } from '../targets/ownership.ts';
import type { Targets } from '../targets/targets.ts';
import type { NewRecord, OperationLog } from './evidence/log.ts';
import type { Operations } from './evidence/operations.ts';
import type { EvidenceRecord } from './evidence/record.ts';

const MAX_LIVE = 256;

export type OperationServices = Targets & { operations: Operations; logger: Logger };

/** What the records of an Intent or a Script add up to. It is the same for a live one and for one read from disk. */
export abstract class Operation<Status extends string = string> {
  readonly changed = new Emitter();
  readonly id: string;
  status: string;

  constructor(readonly log: OperationLog) {
    this.id = log.id;
    this.status = log.first.status ?? '';
  }

  abstract get hasEnded(): boolean;

  protected abstract apply(record: EvidenceRecord): void;

  get elapsedMs(): number {
    const { first, records } = this.log;
    return (this.hasEnded ? (records.at(-1) ?? first).committedAtMs : Date.now()) - first.committedAtMs;
  }

  get isFromEarlierRuntime(): boolean {
    return this.log.first.facts.runtime !== THIS_RUNTIME;
  }

  replay(records: readonly EvidenceRecord[]): this {
    for (const record of records) {
      this.status = record.status ?? this.status;
      this.apply(record);
    }
    return this;
  }

  /** An entry takes effect only once it is on disk. */
  write(type: string, entry: NewRecord<Status>): EvidenceRecord {
    const record = this.log.append(type, entry);
    this.replay([record]).changed.fire();
    return record;
  }
}

/** The live operations of one kind, and the way to those on disk. */
export abstract class Registry<Stored extends Operation, Live extends Stored & DeviceOwner> {
  readonly live = new Map<string, Live>();
  protected abstract readonly kind: 'intent' | 'script';

  constructor(protected readonly services: OperationServices) {}

  /** Takes up one from disk, and ends it if its end is not on record. */
  protected abstract recover(log: OperationLog, records: EvidenceRecord[]): Stored;

  get(id: string): Stored {
    return this.live.get(id) ?? this.recover(...this.services.operations.open(this.kind, id));
  }

  protected assertRoom(): void {
    if (this.live.size < MAX_LIVE) return;
    const message = `${MAX_LIVE} ${this.kind}s are live, which is the limit. List them, and cancel some.`;
    throw new TillerError('registry_full', message);
  }

  /** Lists it as live until it ends. */
  protected track(operation: Live, onEnd: () => unknown): Live {
    this.live.set(operation.id, operation);
    const unsubscribe = operation.changed.subscribe(() => {
      if (!operation.hasEnded) return;
      unsubscribe();
      this.live.delete(operation.id);
      this.services.devices.release(operation);
      onEnd();
    });
    return operation;
  }
}
