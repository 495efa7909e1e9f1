import { TillerError } from '../../core/errors.ts';
import type { AppAction, TouchAction } from './actions.ts';
import type { Provider, ScreenAddress } from './provider.ts';

/** What a device's host is for. With an empty id, the platform's tools on this machine and no one device. */
export interface DeviceAddress {
  platform: 'android' | 'ios';
  id: string;
}

export interface ApkFile {
  path: string;
  bytes: number;
  sha256: string;
  packageName: string;
}

type NoArguments<Name extends string> = Record<Name, unknown>;

/** What both kinds of phone do besides showing their screen, with the arguments of each task. */
export interface CommonTasks extends NoArguments<'devices' | 'doctor' | 'status' | 'stop' | 'close'> {
  /** Ends whatever an earlier host may have left on the device. */
  reset: { frozen: string[] };
  /** `textFilter` is a part of a widget's type, key or text. */
  widgets: { textFilter?: string; maxNodes?: number; maxDepth?: number };
  reload: { restart: boolean };
}

export interface AndroidTasks
  extends CommonTasks,
    NoArguments<'choose' | 'foreground' | 'keyboard' | 'clear' | 'clearLog' | 'webViews' | 'installed'>,
    NoArguments<'helperStatus' | 'helperStart' | 'helperStop' | 'helperRest'> {
  freeze: { pid?: number };
  thaw: { pid?: number };
  launch: {
    activity?: string;
    component?: string;
    action?: string;
    category?: string[];
    data?: string;
    extra?: string[];
    clearTask?: boolean;
  };
  logcat: {
    lines: number;
    pid?: number;
    appPid?: boolean;
    tag?: string;
    level?: string;
    grep?: string;
    grepCaseSensitive?: boolean;
    since?: string;
    follow?: boolean;
    durationSec: number;
    format: string;
  };
  permission: { permission: string; userId: number; change?: 'grant' | 'revoke' };
  appop: { op: string; mode: string };
  inspect: { path: string };
  install: { apk: ApkFile; allowDowngrade: boolean };
}

export interface IosTasks extends CommonTasks, NoArguments<'wdaStatus' | 'sessionCreate' | 'sessionClose'> {
  launch: { terminateExisting: boolean };
  install: { appPath: string };
  privacy: { change: 'grant' | 'revoke' | 'reset'; service: string };
}

type TaskIn<Tasks> = { [Name in keyof Tasks]: { operation: Name } & Tasks[Name] }[keyof Tasks];

export type DeviceTask = TaskIn<AndroidTasks> | TaskIn<IosTasks>;

/** A task that changes something has an `actionId`, to which the items of the streams are attributed. */
export type TaskRequest<Task = DeviceTask> = ScreenAddress & Task & { actionId?: string };

export type DeviceProvider = Provider<AppAction | TouchAction, TaskRequest>;

/** One line of `tiller doctor`. */
export interface Finding {
  platform: string;
  name: string;
  /** `optional` is missing too, and things work without it. */
  status: 'ok' | 'missing' | 'optional';
  detail: string;
  fix?: string;
}

export function finding(platform: string, name: string, status: Finding['status'], detail: string, fix?: string) {
  return { platform, name, status, detail, fix } satisfies Finding;
}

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
