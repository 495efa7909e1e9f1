import { TillerError } from '../../core/errors.ts';
import type { AppAction, TouchAction } from './actions.ts';
import type { Provider, ScreenAddress } from './provider.ts';

/** What a device's host is for. With an empty id, the platform's tools on this machine and no one device. */
export interface DeviceAddress {
  platform: 'android' | 'ios';
  id: string;
}

export interface AppLaunchOptions {
  activity?: string | undefined;
  component?: string | undefined;
  action?: string | undefined;
  category?: string[] | undefined;
  data?: string | undefined;
  extra?: string[] | undefined;
  clearTask?: boolean | undefined;
}

export interface LogcatOptions {
  lines: number;
  pid?: number | undefined;
  appPid?: boolean | undefined;
  tag?: string | undefined;
  level?: string | undefined;
  grep?: string | undefined;
  grepCaseSensitive?: boolean | undefined;
  since?: string | undefined;
  follow?: boolean | undefined;
  durationSec: number;
  format: string;
}

export interface ApkFile {
  path: string;
  bytes: number;
  sha256: string;
  packageName: string;
}

/** What both kinds of phone do besides their screen. */
type CommonTask =
  | { operation: 'devices' | 'doctor' | 'status' | 'stop' | 'close' }
  /** Ends whatever an earlier host may have left on the device. */
  | { operation: 'reset'; frozen: string[] }
  | { operation: 'widgets'; textFilter?: string | undefined; maxNodes?: number; maxDepth?: number | undefined }
  | { operation: 'reload'; restart: boolean };

export type AndroidTask =
  | CommonTask
  | { operation: 'choose' | 'foreground' | 'keyboard' | 'clear' | 'clearLog' | 'webViews' }
  | { operation: 'helperStatus' | 'helperStart' | 'helperStop' | 'helperRest' }
  | { operation: 'freeze' | 'thaw'; pid?: number | undefined }
  | ({ operation: 'launch' } & AppLaunchOptions)
  | ({ operation: 'logcat' } & LogcatOptions)
  | { operation: 'permission'; permission: string; userId: number; change?: 'grant' | 'revoke' }
  | { operation: 'appop'; op: string; mode: string }
  | { operation: 'inspect'; path: string }
  | { operation: 'installed' }
  | { operation: 'install'; apk: ApkFile; allowDowngrade: boolean };

export type IosTask =
  | CommonTask
  | { operation: 'wdaStatus' | 'sessionCreate' | 'sessionClose' }
  | { operation: 'launch'; terminateExisting: boolean }
  | { operation: 'install'; appPath: string }
  | { operation: 'privacy'; change: 'grant' | 'revoke' | 'reset'; service: string };

export type DeviceTask = AndroidTask | IosTask;

/** A task that changes something has an `actionId`, by which the items of the streams are placed. */
export type DeviceProvider<Own extends DeviceTask = DeviceTask> = Provider<
  AppAction | TouchAction,
  ScreenAddress & Own & { actionId?: string }
>;

/** One line of `tiller doctor`. */
export interface Finding {
  platform: string;
  name: string;
  /** `optional` is missing too, and things work without it. */
  status: 'ok' | 'missing' | 'optional';
  detail: string;
  fix?: string | undefined;
}

export const finding = (
  platform: string,
  name: string,
  status: Finding['status'],
  detail: string,
  fix?: string,
): Finding => ({
  platform,
  name,
  status,
  detail,
  fix,
});

export type AdbAddress = { host: string; port: number; isLocal: boolean } | { path: string; isLocal: false };

/** Where the adb server is, by the variables that adb itself reads. */
export function adbAddress(env: Record<string, string | undefined>): AdbAddress {
  const { ADB_SERVER_SOCKET: socket, ANDROID_ADB_SERVER_ADDRESS: address, ANDROID_ADB_SERVER_PORT: number } = env;
  const [, family, path] = /^local(filesystem|abstract):(.+)$/s.exec(socket ?? '') ?? [];
  if (path) return { path: family === 'abstract' ? `\0${path}` : path, isLocal: false };
  const given = socket || `tcp:${address || 'localhost'}:${number || 5037}`;
  const [, name = 'localhost', digits] = /^tcp:(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(given) ?? [];
  const port = Number(digits);
  if (port >= 1 && port <= 65_535)
    return {
      host: name === 'localhost' ? '127.0.0.1' : name,
      port,
      isLocal: ['localhost', '127.0.0.1'].includes(name),
    };
  const variable = socket ? 'ADB_SERVER_SOCKET must be like tcp:HOST:5037' : 'ANDROID_ADB_SERVER_PORT must be a port';
  throw new TillerError('adb_address_invalid', `${variable}, and is ${JSON.stringify(socket || number)}.`);
}

/** Xcode takes a UDID in either case. */
export const canonicalId = ({ platform, id }: DeviceAddress) => (platform === 'ios' ? id.toLowerCase() : id);
