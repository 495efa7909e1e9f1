import { type Finding, finding as findingFor } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { toFailure } from '../../core/errors.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { announcedUrl } from '../flutter/endpoint.ts';
import { Helper, helperApks } from './helper.ts';
import { Phone } from './phone.ts';
import { type AdbServer, INSTALL_ADB, type ListedDevice, remedyFor } from './server.ts';
import { ASK_WINDOWS, parseWindows } from './windows.ts';

const OLDEST_SDK = 24;
const OLDEST_HELPER_SDK = 26;
const FRONT_MS = 2000;
const ENABLE_DEBUGGING = 'WebView.setWebContentsDebuggingEnabled(true), in the app';

const finding = findingFor.bind(null, 'android');

/** What stands between this machine and its Android devices. */
export async function examine(server: AdbServer, deadline: Deadline): Promise<Finding[]> {
  const { program } = server;
  const adb = (status: Finding['status']) =>
    program ? finding('adb', 'ok', program) : finding('adb', status, 'not installed', INSTALL_ADB);
  let devices: ListedDevice[];
  try {
    devices = await server.devices(deadline);
  } catch (error) {
    const { error: code, message } = toFailure(error);
    return code === 'adb_not_found'
      ? [adb('missing')]
      : [adb('optional'), finding('adb server', 'missing', message, 'adb start-server')];
  }
  const findings = (await Promise.all(devices.map((device) => examineDevice(server, device, deadline)))).flat();
  const attach = 'emulator -avd NAME, or plug in a phone with USB debugging on';
  if (devices.length === 0) findings.push(finding('devices', 'missing', 'none is attached', attach));
  return [adb('optional'), finding('adb server', 'ok', server.location), ...findings];
}

async function examineDevice(server: AdbServer, { serial, state }: ListedDevice, deadline: Deadline) {
  if (state !== 'device') return [finding(serial, 'missing', state, remedyFor(state).fix)];
  const phone = new Phone(server, serial);
  try {
    const { model, androidVersion, sdk } = await phone.describe(deadline);
    const about = `${model}, Android ${androidVersion}`;
    if (sdk < OLDEST_SDK) return [finding(serial, 'missing', about, 'Use a device with Android 7 or later.')];
    const { installed } = await new Helper(phone).status(deadline);
    const start = helperApks()
      ? `tiller app uia-runtime --operation start --serial ${shellQuote(serial)}`
      : 'Install Tiller again, without --omit=optional.';
    const fix = sdk < OLDEST_HELPER_SDK ? 'It needs Android 8 or later.' : start;
    const helper = installed
      ? finding(`${serial} helper`, 'ok', 'installed')
      : finding(`${serial} helper`, 'optional', 'not installed, so reads are slow and only ASCII can be typed', fix);
    return [finding(serial, 'ok', about), helper, ...(await examineApps(phone, deadline))];
  } catch (error) {
    return [finding(serial, 'missing', toFailure(error).message, 'adb reconnect')];
  }
}

async function examineApps(phone: Phone, deadline: Deadline): Promise<Finding[]> {
  const sockets = await phone.debugSockets(deadline);
  const hasAnnounced = announcedUrl(await phone.read('logcat -d -s flutter', deadline)) !== undefined;
  const [webViews, flutter] = [`${phone.serial} WebView`, `${phone.serial} Flutter`];
  return [
    sockets.length > 0
      ? finding(webViews, 'ok', `${sockets.length} open to debugging`)
      : finding(webViews, 'optional', 'none is open to debugging', ENABLE_DEBUGGING),
    hasAnnounced
      ? finding(flutter, 'ok', 'the log names a VM service')
      : finding(flutter, 'optional', 'the log names no VM service', `flutter run -d ${shellQuote(phone.serial)}`),
  ];
}

/** The rows of `devices`. One slow phone doesn't hold up the list. */
export async function listDevices(server: AdbServer, deadline: Deadline) {
  const rows = (await server.devices(deadline)).map(async (device) => {
    if (device.state !== 'device') return { ...device, ready: false, fix: remedyFor(device.state).fix };
    const phone = new Phone(server, device.serial);
    const windows = await phone.read(ASK_WINDOWS, deadline.within(FRONT_MS)).catch(() => '');
    return { ...device, ready: true, foregroundPackage: parseWindows(windows).front?.app };
  });
  return Promise.all(rows);
}
