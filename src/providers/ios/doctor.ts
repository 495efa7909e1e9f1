import { type Finding, finding as findingFor } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { toFailure } from '../../core/errors.ts';
import { START_WDA, Wda } from './wda.ts';
import type { Xcode } from './xcode.ts';

const CHECK_WDA = 'tiller doctor --wda-url http://127.0.0.1:8100';

const finding = findingFor.bind(null, 'ios');

/** What stands between this machine and an iOS device. Only a WebDriverAgent that was named is called. */
export async function examine(xcode: Xcode, wdaUrl: string | undefined, deadline: Deadline): Promise<Finding[]> {
  const agent = wdaUrl
    ? new Wda(wdaUrl).status(deadline).then(
        () => finding('WebDriverAgent', 'ok', new URL(wdaUrl).origin),
        () => finding('WebDriverAgent', 'missing', `does not answer at ${new URL(wdaUrl).origin}`, START_WDA),
      )
    : finding('WebDriverAgent', 'missing', 'not checked, since no URL was given', CHECK_WDA);
  return [...(await examineXcode(xcode, deadline)), await agent];
}

async function examineXcode(xcode: Xcode, deadline: Deadline): Promise<Finding[]> {
  const install =
    process.platform === 'darwin'
      ? 'Install Xcode from the App Store, then: sudo xcode-select -s /Applications/Xcode.app'
      : undefined;
  if (!xcode.isInstalled)
    return [finding('Xcode', 'optional', 'not installed, so no listing, installing or logs', install)];
  try {
    const devices = await xcode.devices(deadline);
    const ready = devices.filter((device) => device.ready).map(({ name, deviceId }) => finding(name, 'ok', deviceId));
    const boot = `xcrun simctl boot ${devices.find(({ kind }) => kind === 'simulator')?.deviceId ?? 'UDID'}`;
    return [
      finding('Xcode', 'ok', 'xcrun'),
      ...(ready.length > 0 ? ready : [finding('devices', 'optional', 'none is running', boot)]),
    ];
  } catch (error) {
    return [finding('Xcode', 'optional', toFailure(error).message, install)];
  }
}
