import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Attempt } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { hasCode, invalidArgument, TillerError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { type AppleDevice, phonesOf, simulatorsOf } from './devices.ts';
import { notInstalled, notReady, RESTART, refusal } from './refusals.ts';
import { SimulatorLog } from './simulator-log.ts';
import { withFile, Xcrun, type XcrunResult } from './xcrun.ts';

const MAX_CANDIDATES = 20;

/** devicectl can hang on a phone that is half connected, which mustn't hide the simulators. */
const PHONES_MS = 15_000;

/** Neither can begin with a dash, so no tool takes one for an option. */
const BUNDLE_ID = /^\w[\w.-]*$/;
const SERVICE = /^[a-z][a-z-]*$/;

const PNG_SIGNATURE = '\x89PNG';
const NO_PHONE_LOG = "Xcode's command-line tools can't read a phone's log. Use Console.app, or a simulator.";

const installedSchema = z.object({ installedApplications: z.array(z.object({ bundleID: z.string() })) });
const launchedSchema = z.object({ process: z.object({ processIdentifier: z.number() }) });

/** Simulators through simctl, and phones through devicectl. */
export class Xcode {
  readonly isInstalled: boolean;
  readonly #xcrun: Xcrun;
  #known: AppleDevice[] = [];

  constructor(env: Record<string, string>) {
    this.#xcrun = new Xcrun(env);
    this.isInstalled = this.#xcrun.isInstalled;
  }

  /** Those that are ready come first. */
  async devices(deadline: Deadline): Promise<AppleDevice[]> {
    const [simulators, phones] = await Promise.all([this.#simulators(deadline), this.#phones(deadline)]);
    const all = [...simulators, ...phones];
    const distinct = all.filter(({ deviceId }, at) => all.findIndex((other) => other.deviceId === deviceId) === at);
    this.#known = distinct.sort((a, b) => Number(b.ready) - Number(a.ready));
    return [...this.#known];
  }

  async find(deviceId: string, deadline: Deadline): Promise<AppleDevice> {
    const isIt = (device: AppleDevice) =>
      [device.deviceId, device.identifier].some((id) => id?.toLowerCase() === deviceId.toLowerCase());
    // One that wasn't ready is looked up again, since the caller was told how to mend that.
    const found =
      this.#known.find((device) => device.ready && isIt(device)) ?? (await this.devices(deadline)).find(isIt);
    if (found) return found;
    const candidates = this.#known.slice(0, MAX_CANDIDATES);
    const names = candidates.slice(0, 5).map((device) => `${device.deviceId} (${device.name}, ${device.state})`);
    const next = names.length > 0 ? `Give a UDID, such as ${names.join(', ')}` : 'Create one in Xcode, or connect one';
    const message = `Xcode knows no simulator or phone ${deviceId}. ${next}.`;
    throw new TillerError('device_not_found', message, { candidates });
  }

  async install(deviceId: string, appPath: string, attempt: Attempt) {
    const device = await this.#ready(deviceId, attempt.deadline);
    // An absolute path can't be taken for an option.
    const path = resolve(appPath);
    if (!existsSync(path))
      throw new TillerError('invalid_app', `${path} doesn't exist. Give the path of a built .app.`);
    const isSimulator = device.kind === 'simulator';
    const answer = await this.#change(attempt, device, isSimulator ? ['install'] : ['install', 'app'], [path]);
    const wanted = isSimulator
      ? '.app that was built for the simulator'
      : 'app that was built and signed for this phone';
    this.#check(answer, device, 'install_failed', `Give an ${wanted}.`);
    const bundleId = installedSchema.safeParse(answer.output).data?.installedApplications[0]?.bundleID;
    return { deviceId: device.deviceId, appPath: path, bundleId };
  }

  async launch(deviceId: string, bundleId: string, terminateExisting: boolean, attempt: Attempt) {
    const device = await this.#ready(deviceId, attempt.deadline);
    checkBundleId(bundleId);
    if (device.kind === 'simulator') {
      const flags = terminateExisting ? ['--terminate-running-process'] : [];
      const answer = await this.#change(attempt, device, ['launch', ...flags], [bundleId]);
      // simctl's words for a missing app change with the version, and are much the same as for a crash.
      if (!answer.ok) await this.#executableOf(device, bundleId, attempt.deadline);
      this.#check(answer, device, 'launch_failed', 'If it crashes as it starts, see ~/Library/Logs/DiagnosticReports.');
      return { pid: Number(/: (\d+)\s*$/m.exec(String(answer.output))?.[1]) || undefined };
    }
    const flags = terminateExisting ? ['--terminate-existing'] : [];
    const answer = await this.#change(attempt, device, ['process', 'launch'], [...flags, bundleId]);
    if (!answer.ok && /is not installed/i.test(answer.said)) throw notInstalled(device, bundleId);
    const trust = 'Check that its developer is trusted, in Settings > General > VPN & Device Management.';
    this.#check(answer, device, 'launch_failed', trust);
    return { pid: launchedSchema.safeParse(answer.output).data?.process.processIdentifier };
  }

  async screenshot(deviceId: string, deadline: Deadline): Promise<Buffer> {
    const why = "A phone's screen is read through WebDriverAgent. Start that on it, and give its wdaUrl.";
    const device = await this.#ready(deviceId, deadline, why);
    const answer = await withFile('screen.png', (path) =>
      this.#xcrun.simctl(['io', device.deviceId, 'screenshot', '--type=png', path], deadline),
    );
    const ok = answer.ok && answer.output.toString('latin1', 0, 4) === PNG_SIGNATURE;
    this.#check({ ...answer, ok }, device, 'xcode_failed', `It gave no picture. ${RESTART}`);
    return answer.output;
  }

  async privacy(deviceId: string, change: string, service: string, bundleId: string, attempt: Attempt) {
    const { deadline } = attempt;
    const why = "Only a simulator's permissions can be set. On a phone, answer the app's prompt or use Settings.";
    const device = await this.#ready(deviceId, deadline, why);
    const services = '`xcrun simctl help privacy` lists the services, such as photos, location and microphone.';
    if (!SERVICE.test(service)) throw invalidArgument('service', `is no name of a service. ${services}`);
    // A mistyped bundle id would otherwise pass for a success.
    await this.#executableOf(device, bundleId, deadline);
    const answer = await this.#change(attempt, device, ['privacy'], [change, service, bundleId]);
    this.#check(answer, device, 'privacy_failed', services);
    return { bundleId, service };
  }

  async logOf(deviceId: string, bundleId: string, deadline: Deadline): Promise<SimulatorLog> {
    const device = await this.#ready(deviceId, deadline, NO_PHONE_LOG);
    const executable = await this.#executableOf(device, bundleId, deadline);
    return new SimulatorLog(this.#xcrun, device, { bundleId, executable });
  }

  /** A tool that has ended has said how it went. The device goes on with a change whose tool was given up on. */
  #change(attempt: Attempt, { kind, deviceId, identifier = deviceId }: AppleDevice, command: string[], args: string[]) {
    return attempt.request<XcrunResult<unknown>>('changing the device', () =>
      kind === 'simulator'
        ? this.#xcrun.simctl([...command, deviceId, ...args], attempt.deadline)
        : this.#xcrun.devicectl(['device', ...command], ['--device', identifier, ...args], attempt.deadline),
    );
  }

  async #simulators(deadline: Deadline): Promise<AppleDevice[]> {
    const { output, said } = await this.#xcrun.simctl(['list', 'devices', '-j'], deadline);
    // A first run prints notices before the JSON.
    const list = simulatorsOf(parseJson(output.slice(output.indexOf('{'))));
    if (!list) throw refusal(said, undefined, 'xcode_failed', 'Run `xcodebuild -runFirstLaunch` to finish its set-up.');
    return list;
  }

  /** Xcode before 15 has no devicectl. */
  async #phones(deadline: Deadline): Promise<AppleDevice[]> {
    const limit = deadline.within(Math.min(PHONES_MS, deadline.remaining / 2));
    const answer = await this.#xcrun.devicectl(['list', 'devices'], [], limit).catch((error: unknown) => {
      if (!hasCode(error, 'timeout')) throw error;
    });
    return phonesOf(answer?.output);
  }

  /** With `whyNoPhone`, it must be a simulator. */
  async #ready(deviceId: string, deadline: Deadline, whyNoPhone?: string): Promise<AppleDevice> {
    const device = await this.find(deviceId, deadline);
    if (whyNoPhone && device.kind !== 'simulator') throw new TillerError('unsupported', whyNoPhone);
    if (!device.ready) throw notReady(device);
    return device;
  }

  async #executableOf(device: AppleDevice, bundleId: string, deadline: Deadline): Promise<string> {
    checkBundleId(bundleId);
    const answer = await this.#xcrun.simctl(['appinfo', device.deviceId, bundleId], deadline);
    // An old-style plist, which quotes a value only when it must.
    const [, quoted, plain] = /^\s*CFBundleExecutable = (?:"(.*)"|(.*));$/m.exec(answer.output) ?? [];
    const executable = plain ?? quoted?.replace(/\\U([\da-f]{4})|\\(.)/gi, unescaped);
    if (executable) return executable;
    if (!/No such file|not installed/i.test(answer.said)) this.#check(answer, device, 'xcode_failed', RESTART);
    throw notInstalled(device, bundleId);
  }

  #check({ ok, said }: XcrunResult<unknown>, device: AppleDevice, code: ErrorCode, next: string): void {
    if (ok) return;
    // What is remembered of the device may be what has changed.
    this.#known = [];
    throw refusal(said, device, code, next);
  }
}

function checkBundleId(bundleId: string): void {
  if (!BUNDLE_ID.test(bundleId)) throw invalidArgument('bundleId', 'must look like com.example.app.');
}

function unescaped(_: string, code: string | undefined, char: string): string {
  return code ? String.fromCharCode(Number.parseInt(code, 16)) : char;
}
