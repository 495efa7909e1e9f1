import type { Attempt } from '../../apps/model/attempt.ts';
import type { AndroidTasks } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';

const LAUNCHER = ['-a', 'android.intent.action.MAIN', '-c', 'android.intent.category.LAUNCHER'];

/** One app on one device, whether or not it is installed. */
export class AndroidApp {
  constructor(
    readonly phone: Phone,
    readonly name: string,
  ) {}

  notInstalled(): TillerError {
    const message = `${this.name} is not installed on this device. Check packageName, or install it with install-apk.`;
    return new TillerError('app_not_installed', message, { field: 'packageName' });
  }

  notRunning(advice = 'launch-app starts it.'): TillerError {
    return new TillerError('app_process_not_found', `${this.name} is not running. ${advice}`);
  }

  /** Many commands are silent about a package that isn't there. */
  async assertInstalled(deadline: Deadline): Promise<void> {
    if (!(await this.#baseApk(deadline))) throw this.notInstalled();
  }

  /** The hash of its base APK, as that lies on the device. */
  async installedHash(deadline: Deadline) {
    const path = await this.#baseApk(deadline);
    if (!path) return { known: true, installed: false };
    const sha256 = /^[0-9a-f]{64}/.exec(await this.phone.read(sh`sha256sum ${path}`, deadline))?.[0];
    return { known: sha256 !== undefined, installed: true, sha256 };
  }

  /** The process of its own name, and those named `app:something`. */
  async processes(deadline: Deadline) {
    const app = this.name;
    const text = await this.phone.read(sh`ps -A -o PID,NAME | grep -F ${app}; echo; pidof ${app}`, deadline);
    const own = [...text.matchAll(/^ *(\d+) +([\w.]+(?::\S+)?)\r?$/gm)]
      .map(([, pid, name = '']) => ({ pid: Number(pid), name }))
      .filter(({ name }) => name === app || name.startsWith(`${app}:`));
    // Android 7's ps takes none of those flags.
    const pids = /^[\d ]+$/m.exec(text)?.[0].match(/\d+/g) ?? [];
    return own.length > 0 ? own : pids.map((pid) => ({ pid: Number(pid), name: app }));
  }

  async mainPid(deadline: Deadline, advice?: string): Promise<number> {
    const found = (await this.processes(deadline)).find(({ name }) => name === this.name);
    if (!found) throw this.notRunning(advice);
    return found.pid;
  }

  /** What the package manager knows of it, if it is installed. */
  async packageDump(deadline: Deadline): Promise<string | undefined> {
    const dump = await this.phone.read(sh`dumpsys package ${this.name}`, deadline);
    return dump.includes(`Package [${this.name}]`) ? dump : undefined;
  }

  async describe(deadline: Deadline) {
    const dump = await this.packageDump(deadline);
    if (!dump) return { packageName: this.name, installed: false };
    return {
      packageName: this.name,
      installed: true,
      versionName: /versionName=(.*)/.exec(dump)?.[1]?.trim(),
      versionCode: Number(/versionCode=(\d+)/.exec(dump)?.[1]),
      debuggable: /\bDEBUGGABLE\b/.test(dump),
      pids: (await this.processes(deadline)).map(({ pid }) => pid),
    };
  }

  async launch(attempt: Attempt, options: AndroidTasks['launch']) {
    const { name, phone } = this;
    const { activity, action, category = [], data, extra = [], clearTask } = options;
    const named = options.component ?? (activity && `${name}/${activity.includes('.') ? '' : '.'}${activity}`);
    const isLauncher = !named && action === undefined && data === undefined;
    const component = isLauncher ? await this.#launcher(attempt.deadline) : named;
    const words = [
      ...(isLauncher ? LAUNCHER : []),
      ...(component ? ['-n', component] : ['-p', name]),
      ...(action || data ? ['-a', action ?? 'android.intent.action.VIEW'] : []),
      ...(data === undefined ? [] : ['-d', data]),
      ...category.flatMap((it) => ['-c', it]),
      ...extra.flatMap((pair) => ['--es', pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]),
      ...(clearTask ? ['--activity-clear-task'] : []),
    ];
    const { stdout } = await phone.change(attempt, `launching ${name}`, sh`am start -W ${words}`, 'launch_failed');
    return { packageName: name, ...parseLaunch(stdout) };
  }

  async #baseApk(deadline: Deadline): Promise<string | undefined> {
    const paths = (await this.phone.read(sh`pm path ${this.name}`, deadline)).match(/(?<=^package:).+/gm);
    return paths?.find((path) => path.endsWith('/base.apk')) ?? paths?.[0];
  }

  async #launcher(deadline: Deadline): Promise<string> {
    const text = await this.phone.read(sh`cmd package query-activities --brief ${LAUNCHER} ${this.name}`, deadline);
    const words = text.split(/\s+/).filter((word) => word.startsWith(`${this.name}/`));
    // LeakCanary gives every debug build a second icon.
    const candidates = [...new Set(words)].filter((name) => !name.includes('/leakcanary.'));
    if (candidates.length > 1) {
      const message = `${this.name} has ${candidates.length} launcher activities, and none was started. Give one of the candidates as component.`;
      throw new TillerError('launcher_ambiguous', message, { candidates });
    }
    if (candidates[0]) return candidates[0];
    await this.assertInstalled(deadline);
    throw new TillerError('launcher_not_found', `${this.name} has no launcher activity. Give activity or action.`);
  }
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
