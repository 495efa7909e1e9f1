import type { ProcessIdentity } from '../../core/caller.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { type Holder, Lock, lockHolder } from '../../process/lock.ts';
import { THIS_RUNTIME } from '../model/runtime-id.ts';
import type { DeviceFiles, DeviceWrite, PendingWrite } from './device-files.ts';

/** An Intent or a Script. From its first write to its end, the device is its runtime's. */
export interface DeviceOwner {
  id: string;
  /** Whether even this runtime's other callers must keep off now. */
  excludesOthers(): boolean;
  cancel(error: ErrorCode): unknown;
}

export const ownerOf = (holder: Holder | undefined) =>
  holder && { hostPid: holder.pid, config: holder.config, operationId: holder.operationId, sinceMs: holder.sinceMs };

/** This runtime's right to write to one device, and its record of what it has sent. */
export class Ownership {
  /** Those that use the device, and whether each has written. */
  readonly owners = new Map<DeviceOwner, boolean>();
  readonly #underWay = new Set<string>();
  /** Our own writes with an unknown outcome. The next observation answers for them. */
  readonly #doubted = new Set<string>();
  readonly #frozen = new Set<string>();
  #lock: Lock | undefined;
  #resetId: string | undefined;

  constructor(
    private readonly files: DeviceFiles,
    private readonly config: string,
  ) {
    this.#resetId = files.resetId;
  }

  get isHeldElsewhere(): boolean {
    return !this.#lock?.held && lockHolder(this.files.lock) !== undefined;
  }

  /** The lock is in the host's name, so that it falls with the only process that could still send anything. */
  async write<T>(host: ProcessIdentity, write: DeviceWrite, owner: DeviceOwner | undefined, send: () => Promise<T>) {
    const { actionId } = write;
    try {
      this.#claim(host, owner);
      const { pending, frozen } = this.files.journal;
      this.#assertResolved(pending);
      const entry = { ...write, runtimeEpoch: THIS_RUNTIME, sentAtMs: Date.now() };
      this.files.journal = { frozen, pending: [...pending, entry] };
    } catch (error) {
      this.#releaseIfFree();
      throw error;
    }
    this.#underWay.add(actionId);
    if (owner && this.owners.has(owner)) this.owners.set(owner, true);
    try {
      const answer = await send();
      if (write.kind === 'freeze') this.#frozen.add(write.app);
      if (['thaw', 'stop', 'clear'].includes(write.kind)) this.#frozen.delete(write.app);
      return answer;
    } catch (error) {
      // After a force-stop, the journal is that one's to clear.
      if (hasCode(error, 'force_stopped')) this.hostEnded();
      else if (error instanceof TillerError && error.details.ambiguous) this.#doubted.add(actionId);
      throw error;
    } finally {
      this.#underWay.delete(actionId);
      // Its caller must hear how it went. An entry that stays only makes the next writer reconcile.
      quietly(() => this.#record(actionId));
      quietly(() => this.#releaseIfFree());
    }
  }

  /** Only an observation that begins after a write has ended shows what came of it. */
  async observing<T>(host: ProcessIdentity, observe: () => Promise<T>): Promise<T> {
    const answered = [...this.#doubted];
    const seen = await observe();
    if (answered.length > 0 && this.#take(host, undefined)) {
      for (const actionId of answered) if (this.#doubted.delete(actionId)) this.#record(actionId);
      this.#releaseIfFree();
    }
    return seen;
  }

  /** Gives up on the writes that nobody is waiting for, once `check` has shown that the device answers. */
  async reconcile(host: ProcessIdentity, check: () => Promise<unknown>): Promise<PendingWrite[]> {
    await check();
    try {
      this.#claim(host, undefined);
      const { pending, frozen } = this.files.journal;
      const abandoned = pending.filter(({ actionId }) => !this.#underWay.has(actionId));
      if (abandoned.length > 0) this.files.archive({ reconciledAtMs: Date.now(), abandoned });
      this.files.journal = { frozen, pending: pending.filter((it) => !abandoned.includes(it)) };
      this.#doubted.clear();
      return abandoned;
    } finally {
      this.#releaseIfFree();
    }
  }

  release(owner: DeviceOwner): void {
    if (this.owners.delete(owner)) this.#releaseIfFree();
  }

  /** The device itself thaws what a host had frozen. */
  hostEnded(): void {
    this.#frozen.clear();
    quietly(() => this.#lock?.release());
    this.#lock = undefined;
  }

  /** Ends the operations that a force-stop since the last call was meant for. */
  noticeReset(): void {
    const { resetId } = this.files;
    if (resetId === this.#resetId) return;
    this.#resetId = resetId;
    for (const owner of this.owners.keys()) owner.cancel('force_stopped');
    this.owners.clear();
  }

  #claim(host: ProcessIdentity, owner: DeviceOwner | undefined): void {
    const { files } = this;
    const { id } = files.address;
    if (files.reset?.remoteResetPending) {
      const message = `A force-stop has not reached ${id} yet, and nothing was done. Connect it, and repeat the force-stop.`;
      throw files.refusal('device_reset_required', message);
    }
    const [other] =
      [...this.owners].find(([it, hasWritten]) => hasWritten && it !== owner && it.excludesOthers()) ?? [];
    if (!other && this.#take(host, owner)) return;
    const holder = lockHolder(files.lock);
    const who = other ? `The operation ${other.id}` : `Another Tiller (${holder?.config ?? 'just now'})`;
    const message = `${who} is using ${id}, and nothing was done. Wait for it or cancel it. If it is stuck, follow recoveryHint.`;
    const ownership = other ? { operationId: other.id } : ownerOf(holder);
    throw files.refusal('target_busy', message, { active: 1, ownership });
  }

  #take(host: ProcessIdentity, owner: DeviceOwner | undefined): boolean {
    if (this.#lock?.held) return true;
    const facts = { ...host, config: this.config, operationId: owner?.id, sinceMs: Date.now() };
    this.files.prepare();
    this.#lock = Lock.acquire(this.files.lock, facts);
    return this.#lock !== undefined;
  }

  #assertResolved(pending: PendingWrite[]): void {
    const open = pending.filter(({ actionId }) => !this.#underWay.has(actionId));
    const [first] = open;
    if (!first) return;
    const next = open.every(({ actionId }) => this.#doubted.has(actionId))
      ? 'Observe the screen to see what came of it, and then go on. If it cannot be read, call device-ownership with operation reconcile.'
      : 'Look at the device, and then call device-ownership with operation reconcile.';
    const message = `An earlier ${first.kind} on ${this.files.address.id} has an unknown outcome, so nothing was done. ${next}`;
    throw this.files.refusal('device_ownership_unresolved', message, { active: 1, ownership: { pending: open } });
  }

  #record(actionId: string): void {
    // Whoever has the device by now finds the entry as it was, and takes it for unknown.
    if (!this.#lock?.held) return;
    const isDoubted = this.#doubted.has(actionId);
    const pending = this.files.journal.pending.flatMap((it) =>
      it.actionId !== actionId ? it : isDoubted ? { ...it, outcome: 'unknown' as const } : [],
    );
    this.files.journal = { pending, frozen: [...this.#frozen] };
  }

  #releaseIfFree(): void {
    if (this.#underWay.size + this.#frozen.size > 0 || [...this.owners.values()].includes(true)) return;
    this.#lock?.release();
    this.#lock = undefined;
  }
}
