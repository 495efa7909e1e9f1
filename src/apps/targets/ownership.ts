import type { ProcessIdentity } from '../../core/caller.ts';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { type Holder, Lock, lockHolder } from '../../process/lock.ts';
import { THIS_RUNTIME } from '../model/runtime-id.ts';
import type { DeviceFiles, Sent } from './device-files.ts';

/** An Intent or a Script. From its first write to its end, the device is its runtime's. */
export interface DeviceOwner {
  id: string;
  /** Whether even this runtime's other callers must keep off now. */
  excludesOthers(): boolean;
  cancel(error: string): unknown;
}

export type Write = Pick<Sent, 'actionId' | 'kind' | 'app'>;

export const ownerOf = (holder: Holder | undefined) =>
  holder && { hostPid: holder.pid, config: holder.config, operationId: holder.operationId, sinceMs: holder.sinceMs };

/** This runtime's right to write to one device, and its record of what it has sent. */
export class Ownership {
  /** Those that use the device, and whether each has written. */
  readonly operators = new Map<DeviceOwner, boolean>();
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
    this.#resetId = quietly(() => files.reset?.resetId);
  }

  get isAnothers(): boolean {
    return !this.#lock?.held && lockHolder(this.files.lock) !== undefined;
  }

  /** The lock is in the host's name, so that it falls with the only process that could still send anything. */
  async write<T>(host: ProcessIdentity, write: Write, operator: DeviceOwner | undefined, send: () => Promise<T>) {
    const { actionId } = write;
    try {
      this.#claim(host, operator);
      const { pending, frozen } = this.files.journal;
      this.#assertResolved(pending);
      this.files.journal = {
        frozen,
        pending: [...pending, { ...write, runtimeEpoch: THIS_RUNTIME, sentAtMs: Date.now() }],
      };
    } catch (error) {
      this.#releaseIfFree();
      throw error;
    }
    this.#underWay.add(actionId);
    if (operator && this.operators.has(operator)) this.operators.set(operator, true);
    try {
      const answer = await send();
      if (write.kind === 'freeze') this.#frozen.add(write.app);
      if (['thaw', 'stop', 'clear'].includes(write.kind)) this.#frozen.delete(write.app);
      return answer;
    } catch (error) {
      // After a force-stop, the journal is that one's to clear.
      if (error instanceof TillerError && error.code === 'force_stopped') this.hostEnded();
      else if (error instanceof TillerError && error.details.ambiguous) this.#doubted.add(actionId);
      throw error;
    } finally {
      this.#underWay.delete(actionId);
      // Its caller must hear how it went. An entry that stays only makes the next writer reconcile.
      quietly(() => this.#record(actionId));
      this.#releaseIfFree();
    }
  }

  /** Only a look that begins after a write has ended shows what came of it. */
  async observing<T>(host: ProcessIdentity, look: () => Promise<T>): Promise<T> {
    const answered = [...this.#doubted];
    const seen = await look();
    if (answered.length > 0 && this.#take(host, undefined)) {
      for (const actionId of answered) if (this.#doubted.delete(actionId)) this.#record(actionId);
      this.#releaseIfFree();
    }
    return seen;
  }

  /** Gives up on the writes that nobody is waiting for, once `check` has shown that the device answers. */
  async reconcile(host: ProcessIdentity, check: () => Promise<unknown>): Promise<Sent[]> {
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

  release(operator: DeviceOwner): void {
    if (this.operators.delete(operator)) this.#releaseIfFree();
  }

  /** The device itself thaws what a host had frozen. */
  hostEnded(): void {
    this.#frozen.clear();
    this.#lock?.release();
    this.#lock = undefined;
  }

  /** Ends the operations that a force-stop was meant for, and says whether there has been one since the last call. */
  noticeReset(): boolean {
    const resetId = quietly(() => this.files.reset?.resetId);
    if (resetId === this.#resetId) return false;
    this.#resetId = resetId;
    for (const operator of this.operators.keys()) operator.cancel('force_stopped');
    this.operators.clear();
    return true;
  }

  #claim(host: ProcessIdentity, operator: DeviceOwner | undefined): void {
    const { files } = this;
    const { id } = files.address;
    if (files.reset?.remoteResetPending) {
      const message = `A force-stop has not reached ${id} yet, and nothing was done. Connect it, and repeat the force-stop.`;
      throw files.refusal('device_reset_required', message);
    }
    const other = [...this.operators].find(
      ([it, hasWritten]) => hasWritten && it !== operator && it.excludesOthers(),
    )?.[0];
    if (!other && this.#take(host, operator)) return;
    const owner = other ? { operationId: other.id } : ownerOf(lockHolder(files.lock));
    const who = other
      ? `The operation ${other.id}`
      : `Another Tiller (${lockHolder(files.lock)?.config ?? 'just now'})`;
    const message = `${who} is using ${id}, and nothing was done. Wait for it or cancel it. If it is stuck, follow recoveryHint.`;
    throw files.refusal('target_busy', message, { active: 1, ownership: owner });
  }

  #take(host: ProcessIdentity, operator: DeviceOwner | undefined): boolean {
    if (this.#lock?.held) return true;
    const facts = { ...host, config: this.config, operationId: operator?.id, sinceMs: Date.now() };
    this.files.prepare();
    this.#lock = Lock.acquire(this.files.lock, facts);
    return this.#lock !== undefined;
  }

  #assertResolved(pending: Sent[]): void {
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
    if (this.#underWay.size + this.#frozen.size > 0 || [...this.operators.values()].includes(true)) return;
    this.#lock?.release();
    this.#lock = undefined;
  }
}
