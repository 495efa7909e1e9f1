import { hash } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ProcessIdentity } from '../../core/caller.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { TillerError } from '../../core/errors.ts';
import {
  listFolder,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  readText,
  removeFile,
  replaceFile,
  trimLines,
} from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { assertKnownFormat } from '../../core/json-store.ts';
import { Lock, lockHolder } from '../../process/lock.ts';
import { adbAddress, canonicalId, type DeviceAddress } from '../model/device.ts';

const FORMAT = 1;
const ARCHIVE_BYTES = 256 * 1024;

const sent = z.object({
  actionId: z.string(),
  kind: z.string(),
  app: z.string(),
  runtimeEpoch: z.string(),
  sentAtMs: z.number(),
  /** Without it, the write was under way when the journal was last written. */
  outcome: z.literal('unknown').optional(),
});

const journal = z.object({ pending: z.array(sent), frozen: z.array(z.string()) });
const reset = z.object({
  resetId: z.string(),
  resetAtMs: z.number(),
  remoteResetPending: z.boolean(),
  frozen: z.array(z.string()),
});

export type Sent = z.output<typeof sent>;
export type DeviceJournal = z.output<typeof journal>;
export type Reset = z.output<typeof reset>;

/** What every Tiller of one user knows about one device. It is outside the config folders, which all share it. */
export class DeviceFiles {
  readonly #stem: string;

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
    return this.#read('journal', journal) ?? { pending: [], frozen: [] };
  }

  set journal(value: DeviceJournal) {
    if (value.pending.length + value.frozen.length > 0) this.#write('journal', value);
    else removeFile(`${this.#stem}.journal.json`);
  }

  /** The latest force-stop. */
  get reset(): Reset | undefined {
    return this.#read('reset', reset);
  }

  set reset(value: Reset) {
    this.#write('reset', value);
  }

  /** Keeps on record the writes whose outcome will never be known. Gives the file. */
  archive(entry: object): string {
    const path = `${this.#stem}.abandoned.jsonl`;
    appendFileSync(path, `${JSON.stringify({ format: FORMAT, ...entry })}\n`, { mode: PRIVATE_FILE });
    trimLines(path, ARCHIVE_BYTES);
    return path;
  }

  /** Makes a host known to force-stop, until the function that it gives is called. */
  enrol(host: ProcessIdentity): () => void {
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

  #read<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> | undefined {
    const path = `${this.#stem}.${name}.json`;
    const text = readText(path);
    if (text === undefined) return undefined;
    const stored = parseJson(text);
    assertKnownFormat(path, isRecord(stored) && stored.format, FORMAT);
    const { data } = schema.safeParse(stored);
    if (data) return data;
    throw this.refusal('device_ownership_corrupt', `${path} is damaged, so what was sent to the device is unknown.`);
  }

  #write(name: string, value: object): void {
    this.prepare();
    replaceFile(`${this.#stem}.${name}.json`, JSON.stringify({ format: FORMAT, ...value }));
  }
}
