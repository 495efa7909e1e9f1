import type { Attempt } from '../../apps/model/attempt.ts';
import type { AndroidTasks } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';

const LAUNCHER = ['-a', 'android.intent.action.MAIN', '-c', 'android.intent.category.LAUNCHER'];

export function notInstalled(app: string): TillerError {
  const message = `${app} is not installed on this device. Check packageName, or install it with install-apk.`;
  return new TillerError('app_not_installed', message, { field: 'packageName' });
}

export const notRunning = (app: string, advice = 'launch-app starts it.') =>
  new TillerError('app_process_not_found', `${app} is not running. ${advice}`);

/** Many commands are silent about a package that isn't there. */
export async function assertInstalled(phone: Phone, app: string, deadline: Deadline): Promise<void> {
  if (!(await phone.run(sh`pm path ${app}`, deadline)).stdout.includes('package:')) throw notInstalled(app);
}

/** The app's processes: the one of its own name, and those named `app:something`. */
export async function processesOf(phone: Phone, app: string, deadline: Deadline) {
  const { stdout } = await phone.run(sh`ps -A -o PID,NAME | grep -F ${app}; echo; pidof ${app}`, deadline);
  const rows = [...stdout.matchAll(/^ *(\d+) +([\w.]+(?::\S+)?)\r?$/gm)];
  const listed = rows.map(([, pid, name = '']) => ({ pid: Number(pid), name }));
  const own = listed.filter(({ name }) => name === app || name.startsWith(`${app}:`));
  // Android 7's ps takes none of those flags.
  const byName = /^[\d ]+$/m.exec(stdout)?.[0].trim().split(' ') ?? [];
  return own.length > 0 ? own : byName.filter(Boolean).map((pid) => ({ pid: Number(pid), name: app }));
}

/** The pid of the process that has the app's own name. */
export async function mainProcess(phone: Phone, app: string, deadline: Deadline, advice?: string): Promise<number> {
  const found = (await processesOf(phone, app, deadline)).find(({ name }) => name === app);
  if (!found) throw notRunning(app, advice);
  return found.pid;
}

export async function launch(phone: Phone, attempt: Attempt, app: string, options: AndroidTasks['launch']) {
  const { activity, action, category = [], data, extra = [], clearTask } = options;
  const named = options.component ?? (activity && `${app}/${activity.includes('.') ? '' : '.'}${activity}`);
  const isLauncher = !named && action === undefined && data === undefined;
  const component = isLauncher ? await launcherOf(phone, app, attempt.deadline) : named;
  const words = [
    ...(isLauncher ? LAUNCHER : []),
    ...(component ? ['-n', component] : ['-p', app]),
    ...(action || data ? ['-a', action ?? 'android.intent.action.VIEW'] : []),
    ...(data === undefined ? [] : ['-d', data]),
    ...category.flatMap((name) => ['-c', name]),
    ...extra.flatMap((pair) => ['--es', pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]),
    ...(clearTask ? ['--activity-clear-task'] : []),
  ];
  const { stdout } = await phone.change(attempt, `launching ${app}`, sh`am start -W ${words}`, 'launch_failed');
  return { packageName: app, ...parseLaunch(stdout) };
}

export function parseLaunch(text: string) {
  const field = (name: string) => new RegExp(`^${name}: (.*?)\r?$`, 'm').exec(text)?.[1];
  return {
    component: field('Activity'),
    launchState: field('LaunchState'),
    totalTimeMs: field('TotalTime') === undefined ? undefined : Number(field('TotalTime')),
    settled: field('Status') !== 'timeout',
  };
}

async function launcherOf(phone: Phone, app: string, deadline: Deadline): Promise<string> {
  const { stdout } = await phone.run(sh`cmd package query-activities --brief ${LAUNCHER} ${app}`, deadline);
  const words = stdout.split(/\s+/).filter((word) => word.startsWith(`${app}/`));
  // LeakCanary gives every debug build a second icon.
  const candidates = [...new Set(words)].filter((name) => !name.includes('/leakcanary.'));
  const [only, another] = candidates;
  if (only && !another) return only;
  if (only) {
    const message = `${app} has ${candidates.length} launcher activities, and none was started. Give one of the candidates as component.`;
    throw new TillerError('launcher_ambiguous', message, { candidates });
  }
  await assertInstalled(phone, app, deadline);
  throw new TillerError('launcher_not_found', `${app} has no launcher activity. Give activity or action.`);
}

export async function describeApp(phone: Phone, app: string, deadline: Deadline) {
  const { stdout } = await phone.run(sh`dumpsys package ${app}`, deadline);
  if (!stdout.includes(`Package [${app}]`)) return { packageName: app, installed: false };
  return {
    packageName: app,
    installed: true,
    versionName: /versionName=(.*)/.exec(stdout)?.[1]?.trim(),
    versionCode: Number(/versionCode=(\d+)/.exec(stdout)?.[1]),
    debuggable: /\bDEBUGGABLE\b/.test(stdout),
    pids: (await processesOf(phone, app, deadline)).map(({ pid }) => pid),
  };
}

export async function describeDevice(phone: Phone, deadline: Deadline) {
  const names = ['ro.product.model', 'ro.build.version.release', 'ro.build.version.sdk'];
  const { stdout } = await phone.run([...names.map((name) => `getprop ${name}`), 'wm size'].join('; '), deadline);
  const [model, androidVersion, sdk] = stdout.split(/\r?\n/);
  const [, width, height] = [...stdout.matchAll(/size: (\d+)x(\d+)/g)].at(-1) ?? [];
  const screen = width ? { width: Number(width), height: Number(height) } : undefined;
  return { serial: phone.serial, model, androidVersion, sdk: Number(sdk), screen };
}

export async function setAppOp(phone: Phone, attempt: Attempt, app: string, op: string, mode: string) {
  await assertInstalled(phone, app, attempt.deadline);
  await phone.change(attempt, `setting ${op}`, sh`appops set ${app} ${op} ${mode}`, 'appop_change_denied');
  const { stdout } = await phone.run(sh`appops get ${app} ${op}`, attempt.deadline);
  // A mode for the whole uid comes first, and overrules the package's.
  const actual = /^(?:Uid mode: )?\w+: (\w+)/m.exec(stdout)?.[1] ?? /Default mode: (\w+)/.exec(stdout)?.[1];
  if (mode === 'default' || actual === undefined || actual === mode)
    return { packageName: app, op, mode, verified: actual === mode };
  const message = `${op} was set to ${mode}, and the device has it as ${actual}. An app-op that belongs to a permission follows that permission.`;
  throw new TillerError('appop_change_denied', message, { actual });
}

/** The apps that didn't come with the device. */
export async function listPackages(phone: Phone, deadline: Deadline): Promise<string[]> {
  const { stdout } = await phone.run('pm list packages -3', deadline);
  return [...stdout.matchAll(/^package:(\S+)/gm)].map(([, name = '']) => name).sort();
}
