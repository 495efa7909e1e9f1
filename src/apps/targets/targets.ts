import type { Target } from '../model/target.ts';
import type { Browsers } from './browsers.ts';
import type { DeviceClient, Devices } from './devices.ts';
import type { TargetHandle } from './target-handle.ts';

export interface Targets {
  browsers: Browsers;
  devices: Devices;
}

export function handleOf({ browsers, devices }: Targets, target: Target, client: DeviceClient): TargetHandle {
  return target.platform === 'web' ? browsers.handle(target, client.env) : devices.handle(target, client);
}
