import type { ProcessIdentity } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import type { Logger } from '../../core/logger.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { identify } from '../../process/identity.ts';
import type { DeviceAddress, DeviceProvider } from '../model/device.ts';
import { DeviceFiles, type DeviceWrite } from './device-files.ts';
import { deviceHost } from './device-host.ts';
import { Host } from './host.ts';
import { type DeviceOwner, Ownership } from './ownership.ts';

/** References, captured streams and a frozen app last this long with no call. */
const HOST_IDLE_MS = 600_000;
const REST_MS = 5000;
const REMEMBERED_PASSWORDS = 64;

type DeviceHost = Host<DeviceProvider>;

interface RunningHost {
  host: DeviceHost;
  identity: ProcessIdentity;
  hasAnswered: boolean;
}

/** One device, with a host process for as long as it is in use. */
export class Device {
  readonly queue = new SerialQueue();
  readonly files: DeviceFiles;
  readonly ownership: Ownership;
  /** What was typed into its password fields. Its log and its screen outlast the host that knew. */
  readonly passwords = new Set<string>();
  #running: RunningHost | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #calls = 0;
  #usedAtMs = Date.now();
  #hasRested = false;

  constructor(
    readonly address: DeviceAddress,
    /** The latest caller's, for the next host. */
    public env: Record<string, string>,
    config: string,
    private readonly logger: Logger,
  ) {
    this.files = new DeviceFiles(address, env);
    this.ownership = new Ownership(this.files, config);
  }

  get isInUse(): boolean {
    return this.#running !== undefined || this.#calls > 0 || this.ownership.owners.size > 0;
  }

  async use<T>(work: (host: DeviceHost, identity: ProcessIdentity) => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      // The last host stops the phone's helper as it goes, and must not stop the next one's.
      await this.#closing;
      if (this.#running?.host.isEnding) await this.#running.host.ended;
      const running = this.#running ?? this.#start();
      const answer = await work(running.host, running.identity);
      running.hasAnswered = true;
      return answer;
    } finally {
      [this.#usedAtMs, this.#hasRested] = [Date.now(), false];
      // A wrong serial keeps no process, and a mended environment takes effect.
      if (--this.#calls === 0 && this.#running?.hasAnswered === false) void this.close();
    }
  }

  observe<T>(read: (host: DeviceHost) => Promise<T>): Promise<T> {
    return this.use((host, identity) => this.ownership.observing(identity, () => read(host)));
  }

  write<T>(write: DeviceWrite, owner: DeviceOwner | undefined, send: (host: DeviceHost) => Promise<T>): Promise<T> {
    return this.use((host, identity) => this.ownership.write(identity, write, owner, () => send(host)));
  }

  /** Called about once a second. */
  closeIdle(helperIdleMs: number): void {
    if (this.ownership.owners.size > 0) this.ownership.noticeReset();
    const idleMs = this.#calls > 0 ? 0 : Date.now() - this.#usedAtMs;
    // Another Tiller may be writing through the helper that this host started.
    if (idleMs > helperIdleMs && this.#running && this.ownership.isHeldElsewhere) return;
    if (idleMs > Math.max(HOST_IDLE_MS, helperIdleMs) && this.ownership.owners.size === 0) void this.close();
    if (idleMs <= helperIdleMs || this.#hasRested || !this.#running || this.address.platform !== 'android') return;
    this.#hasRested = true;
    const rest = this.#running.host.call('lifecycle', { operation: 'helperRest', view: '' }, new Deadline(REST_MS));
    this.#closing = rest.catch(() => {});
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    if (running) this.#closing = running.host.close();
    await this.#closing;
  }

  #start(): RunningHost {
    const { files, ownership } = this;
    const { resetId } = files;
    const kind = deviceHost(this.address, () => files.resetId !== resetId);
    const host = new Host(kind, this.env, this.logger, [...this.passwords].slice(-REMEMBERED_PASSWORDS));
    const identity = host.pid === undefined ? undefined : identify(host.pid);
    if (!identity) throw new TillerError('device_host_lost', "The device's host process could not be started.");
    const running = { host, identity, hasAnswered: false };
    this.#running = running;
    const unregister = this.address.id === '' ? undefined : files.registerHost(identity);
    void host.ended.then(() => {
      if (this.#running === running) this.#running = undefined;
      quietly(() => {
        ownership.noticeReset();
        ownership.hostEnded();
        unregister?.();
      });
    });
    return running;
  }
}
