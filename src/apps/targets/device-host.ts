import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { DeviceAddress, DeviceProvider, DeviceTask } from '../model/device.ts';
import type { ScreenAddress } from '../model/provider.ts';
import { Host, type HostKind } from './host.ts';

export function deviceHost({ platform, id }: DeviceAddress, wasForceStopped = () => false): HostKind<DeviceProvider> {
  return {
    command: ['device.cjs', platform, id],
    closeRequest: { operation: 'close', view: '' },
    lost: () =>
      wasForceStopped()
        ? new TillerError('force_stopped', 'The device was freed with force-stop.')
        : new TillerError('device_host_lost', "The device's host process ended. The next command starts another."),
    hung: "The device's host process hung, and was ended. The next command starts another.",
    closed: "The device's host process was closed.",
  };
}

/** One task in a host of its own, for the commands that must work with no runtime. */
export async function askOnce(
  address: DeviceAddress,
  task: DeviceTask & Partial<ScreenAddress>,
  env: Record<string, string>,
  deadline: Deadline,
): Promise<JsonObject> {
  const host = new Host(deviceHost(address), env);
  return host.call('lifecycle', { view: '', ...task }, deadline).finally(() => host.close());
}
