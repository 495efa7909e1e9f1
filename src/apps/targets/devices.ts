import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { type JsonObject, pick } from '../../core/json.ts';
import type { Logger } from '../../core/logger.ts';
import { adbAddress, canonicalId, type DeviceAddress, type DeviceTask } from '../model/device.ts';
import type { AppAccess } from '../model/provider.ts';
import { type DeviceTarget, partsOf } from '../model/target.ts';
import { Device } from './device.ts';
import { DeviceHandle } from './device-handle.ts';
import type { DeviceOwner } from './ownership.ts';

const MAX_DEVICES = 32;
const APP_ACCESS = ['provider', 'webViewId', 'socketName', 'pageUrlFilter', 'vmServiceUrl', 'wdaUrl', 'wdaSessionId'];

type Env = Record<string, string>;

/** Who is asking: the environment says which adb server is meant. */
export interface DeviceClient {
  env: Env;
  operator?: DeviceOwner;
}

export const withAdb = (env: Env, adb: string | undefined): Env => (adb === undefined ? env : { ...env, ADB: adb });

/** The phones and simulators that this runtime is using. */
export class Devices {
  readonly #devices = new Map<string, Device>();
  #hasStopped = false;

  constructor(
    private readonly config: string,
    private readonly artifacts: string,
    private readonly logger: Logger,
  ) {}

  get count(): number {
    return [...this.#devices.values()].filter(({ address, isInUse }) => isInUse && address.id !== '').length;
  }

  handle(target: DeviceTarget & AppAccess, { env, operator }: DeviceClient): DeviceHandle {
    const address = { platform: target.platform, id: partsOf(target).id };
    const device = this.#get(address, withAdb(env, target.platform === 'android' ? target.adb : undefined));
    if (operator && !device.ownership.owners.has(operator)) {
      // A force-stop from before it came is not meant for it.
      device.ownership.noticeReset();
      device.ownership.owners.set(operator, false);
    }
    return new DeviceHandle(target, pick(target, APP_ACCESS), device, operator, this.artifacts, env);
  }

  /** A task for a platform's tools on this machine, and for no one device. */
  ask(platform: DeviceAddress['platform'], task: DeviceTask, env: Env, deadline: Deadline): Promise<JsonObject> {
    return this.#get({ platform, id: '' }, env).use((host) => host.call('lifecycle', { view: '', ...task }, deadline));
  }

  /** As adb chooses: the one given, the one in ANDROID_SERIAL, or the only one. */
  async serial(given: string | undefined, env: Env, deadline: Deadline): Promise<string> {
    if (given !== undefined) return given;
    return env.ANDROID_SERIAL || String((await this.ask('android', { operation: 'choose' }, env, deadline)).serial);
  }

  release(operator: DeviceOwner): void {
    for (const { ownership } of this.#devices.values()) ownership.release(operator);
  }

  closeIdle(helperIdleMs: number): void {
    for (const device of this.#devices.values()) device.closeIdle(helperIdleMs);
  }

  async stop(): Promise<void> {
    this.#hasStopped = true;
    await Promise.all([...this.#devices.values()].map((device) => device.close()));
  }

  #get(address: DeviceAddress, env: Env): Device {
    if (this.#hasStopped) throw new TillerError('runtime_stopped', 'The runtime was stopped during this request.');
    const server = address.platform === 'android' && adbAddress(env);
    const key = JSON.stringify([address.platform, canonicalId(address), server]);
    const known = this.#devices.get(key);
    if (!known && this.count >= MAX_DEVICES)
      throw new TillerError('too_many_sessions', `${MAX_DEVICES} devices are in use, which is the limit.`);
    const device = known ?? new Device(address, env, this.config, this.logger);
    this.#devices.set(key, device);
    device.env = env;
    return device;
  }
}
