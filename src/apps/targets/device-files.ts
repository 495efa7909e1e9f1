import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ProcessIdentity } from '../../core/caller.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { TillerError } from '../../core/errors.ts';
import { listFolder, PRIVATE_FOLDER, quietly } from '../../core/files.ts';
import { Journal } from '../../core/journal.ts';
import type { JsonObject } from '../../core/json.ts';
import { JsonStore } from '../../core/json-store.ts';
import { Lock, lockHolder } from '../../process/lock.ts';
import { adbAddress, canonicalId, type DeviceAddress } from '../model/device.ts';

const FORMAT = 1;
const ARCHIVE_BYTES = 256 * 1024;

const pendingWrite = z.object({
  actionId: z.string(),
  kind: z.string(),
  app: z.string(),
  runtimeEpoch: z.string(),
  sentAtMs: z.number(),
  /** Without it, the write was under way when the journal was last written. */
  outcome: z.literal('unknown').optional(),
});

const journal = z.object({ pending: z.array(pendingWrite), frozen: z.array(z.string()) });
const reset = z.object({
  resetId: z.string(),
  resetAtMs: z.number(),
  remoteResetPending: z.boolean(),
  frozen: z.array(z.string()),
});

export type PendingWrite = z.output<typeof pendingWrite>;
export type DeviceWrite = Pick<PendingWrite, 'actionId' | 'kind' | 'app'>;
type DeviceJournal = z.output<typeof journal>;
type DeviceReset = z.output<typeof reset>;

/** What every Tiller of one user knows about one device. It is outside the config folders, which all share it. */
export class DeviceFiles {
  readonly #stem: string;
  readonly #journal: JsonStore<DeviceJournal>;
  readonly #reset: JsonStore<DeviceReset>;

  constructor(
    readonly address: DeviceAddress,
    env: Record<string, string>,
  ) {
    const { platform } = address;
    const id = canonicalId(address);
    const server = platform === 'android' ? adbAddress(env) : undefined;
    // Every machine's first emulator has the same serial.
    const machine = server && 'host' in server && !server.isLocal ? server.host : '';
    const name = `${platform}-${id.replace(/\W/g, '_').slice(0, 60)}-${hash('sha256', `${machine} ${id}`).slice(0, 8)}`;
    this.#stem = join(env.HOME || homedir(), '.local/state/tiller/devices', name);
    this.#journal = new JsonStore(`${this.#stem}.journal.json`, journal);
    this.#reset = new JsonStore(`${this.#stem}.reset.json`, reset);
  }

  /** The argument that names this device. */
  get ids(): { serial: string } | { deviceId: string } {
    const { platform, id } = this.address;
    return platform === 'ios' ? { deviceId: id } : { serial: id };
  }

  get lock(): string {
    return `${this.#stem}.lock`;
  }

  get journal(): DeviceJournal {
    return this.#read(this.#journal) ?? { pending: [], frozen: [] };
  }

  set journal(value: DeviceJournal) {
    if (value.pending.length + value.frozen.length > 0) this.#journal.write(value);
    else this.#journal.remove();
  }

  /** The latest force-stop. */
  get reset(): DeviceReset | undefined {
    return this.#read(this.#reset);
  }

  set reset(value: DeviceReset) {
    this.#reset.write(value);
  }

  get resetId(): string | undefined {
    return quietly(() => this.reset?.resetId);
  }

  /** Keeps on record the writes whose outcome will never be known. Gives the file. */
  archive(entry: JsonObject): string {
    const archive = new Journal(`${this.#stem}.abandoned.jsonl`, FORMAT, z.looseObject({}), 'format');
    archive.append(entry);
    archive.trim(ARCHIVE_BYTES);
    return archive.path;
  }

  /** Makes a host known to force-stop, until the function that it gives is called. */
  registerHost(host: ProcessIdentity): () => void {
    this.prepare();
    this.hosts();
    // A pid alone may also be that of a host in a sandbox.
    const lock = Lock.acquire(`${this.#stem}.host-${host.pid}-${hash('sha256', host.started).slice(0, 8)}`, host);
    return () => lock?.release();
  }

  /** The live ones. What the dead have left is cleared away. */
  hosts(): ProcessIdentity[] {
    const folder = dirname(this.#stem);
    const paths = listFolder(folder).map((name) => join(folder, name));
    return paths
      .filter((path) => path.startsWith(`${this.#stem}.host-`) && !path.endsWith('.tmp'))
      .flatMap((path) => {
        const host = lockHolder(path);
        if (!host) Lock.remove(path);
        return host ?? [];
      });
  }

  prepare(): void {
    mkdirSync(dirname(this.#stem), { recursive: true, mode: PRIVATE_FOLDER });
  }

  /** A refusal that force-stop would lift. */
  refusal(code: ErrorCode, message: string, details: object = {}): TillerError {
    return new TillerError(code, message, { ...this.ids, ...details, recoveryHint: this.recoveryHint });
  }

  get recoveryHint() {
    return {
      command: 'device-ownership',
      arguments: { operation: 'force-stop', ...this.ids },
      message: "It ends this device's operations and frees it. Terminals and other devices go on.",
    };
  }

  #read<Value extends object>(store: JsonStore<Value>): Value | undefined {
    return store.read(() => {
      const message = `${store.path} is damaged, so what was sent to the device is unknown.`;
      throw this.refusal('device_ownership_corrupt', message);
    });
  }
}
