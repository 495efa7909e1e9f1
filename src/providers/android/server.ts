import { connect, type Socket } from 'node:net';
import { unsent } from '../../apps/model/attempt.ts';
import { adbAddress } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { execute } from '../../process/execute.ts';
import { findProgram, installLine } from '../../process/programs.ts';

/** The server answers by itself at once, so a silence this long is no slow phone. */
const SERVER_MS = 4000;
const START_MS = 15_000;

export const INSTALL_ADB = installLine('adb', '--cask android-platform-tools');

export interface ListedDevice {
  serial: string;
  state: string;
  model: string | undefined;
}

/** The server said no. */
class ServerRefusal extends Error {}

/** The adb server, by its own protocol: a connection a request, and no process. */
export class AdbServer {
  #starting: Promise<void> | undefined;

  constructor(private readonly env: Record<string, string>) {}

  get location(): string {
    const address = adbAddress(this.env);
    return 'path' in address ? address.path.replace('\0', '@') : `${address.host}:${address.port}`;
  }

  get program(): string | undefined {
    const { ADB, ANDROID_HOME, ANDROID_SDK_ROOT, HOME } = this.env;
    const inSdk = (...folders: (string | undefined)[]) =>
      folders.flatMap((it) => (it ? `${it}/platform-tools/adb` : []));
    const usual = inSdk(HOME && `${HOME}/Android/Sdk`, HOME && `${HOME}/Library/Android/sdk`);
    const candidates = ADB ? [ADB] : [...inSdk(ANDROID_HOME, ANDROID_SDK_ROOT), 'adb', ...usual];
    return candidates.map((it) => findProgram(it, this.env, '/')).find(Boolean);
  }

  async devices(deadline: Deadline): Promise<ListedDevice[]> {
    const socket = await this.#connect(deadline);
    const list = request(socket, 'host:devices-l').then(() => readText(socket));
    return parseDevices(await this.#fromServer(list, deadline).finally(() => socket.destroy()));
  }

  /** A stream to a service of a device. A failure is `NotSent` only when the device can't have seen the request. */
  async open(serial: string, service: string, deadline: Deadline): Promise<Socket> {
    const socket = await this.#connect(deadline).catch(unsent);
    try {
      await this.#fromServer(request(socket, `host:transport:${serial}`), deadline).catch(async (error) =>
        unsent(error instanceof ServerRefusal ? await this.#whyUnreachable(serial, error.message, deadline) : error),
      );
      await deadline.race(request(socket, service)).catch((error) => {
        throw error instanceof TillerError ? error : connectionLost(serial, messageOf(error));
      });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  /** The device to use when none was named. */
  async choose(deadline: Deadline): Promise<string> {
    const all = await this.devices(deadline);
    const [only, another] = all;
    if (!only) throw new TillerError('device_not_found', `No Android device is attached. ${ATTACH}`);
    if (!another) return only.serial;
    const message = `${all.length} devices are attached: ${all.map(({ serial }) => serial).join(', ')}. Give serial, or set ANDROID_SERIAL.`;
    throw new TillerError('device_ambiguous', message, { field: 'serial', candidates: all });
  }

  async #whyUnreachable(serial: string, reason: string, deadline: Deadline): Promise<TillerError> {
    const all = await this.devices(deadline).catch(() => []);
    const state = all.find((device) => device.serial === serial)?.state;
    if (state !== undefined) {
      const problem = state === 'device' ? reason : state;
      const { code, fix } = remedyFor(problem);
      return new TillerError(code, `The device ${serial} is ${problem.split('\n')[0]}. ${fix}`, { serial });
    }
    const others = all.length > 0 ? `Attached: ${all.map((device) => device.serial).join(', ')}.` : ATTACH;
    return new TillerError('device_not_found', `There is no device ${serial}. ${others}`, { field: 'serial' });
  }

  #fromServer<T>(answer: Promise<T>, deadline: Deadline): Promise<T> {
    const limit = deadline.within(SERVER_MS);
    return limit.race(answer).catch((error) => {
      if (error instanceof ServerRefusal || deadline.expired) throw error;
      const message = `The adb server at ${this.location} does not answer as one should. Restart it: adb kill-server && adb start-server`;
      throw new TillerError('adb_unreachable', message);
    });
  }

  async #connect(deadline: Deadline, mayStart = true): Promise<Socket> {
    const address = adbAddress(this.env);
    const socket = connect({ ...address, noDelay: true });
    const connected = new Promise((resolve, reject) => socket.once('connect', resolve).on('error', reject));
    try {
      await deadline.within(SERVER_MS).race(connected);
      return socket;
    } catch (error) {
      socket.destroy();
      if (mayStart && address.isLocal && errnoOf(error) === 'ECONNREFUSED') {
        this.#starting ??= this.#start(address.port).finally(() => {
          this.#starting = undefined;
        });
        await deadline.race(this.#starting);
        return this.#connect(deadline, false);
      }
      const message = `No adb server answers at ${this.location} (${errnoOf(error) ?? 'no reply'}). Start it there, or correct ADB_SERVER_SOCKET or ANDROID_ADB_SERVER_ADDRESS.`;
      throw new TillerError('adb_unreachable', message);
    }
  }

  async #start(port: number): Promise<void> {
    const { program, env } = this;
    if (!program) {
      const missing = env.ADB ? `${env.ADB} is no program` : 'adb is not installed';
      const message = `No adb server runs, and ${missing}. Install it (${INSTALL_ADB}), or set ANDROID_HOME to your Android SDK.`;
      throw new TillerError('adb_not_found', message);
    }
    const args = ['-P', String(port), 'start-server'];
    const started = await execute(program, args, { cwd: '/', env, timeoutMs: START_MS });
    if (started.code !== 0) throw new TillerError('adb_unreachable', `adb start-server failed: ${started.stderr}`);
  }
}

const ATTACH = 'Start an emulator, or plug in a phone with USB debugging on, or run `adb connect HOST:PORT`.';

/** What to do about a device that is listed and can't be used. */
export function remedyFor(state: string): { code: ErrorCode; fix: string } {
  const unauthorized = (fix: string) => ({ code: 'device_unauthorized', fix }) as const;
  if (/authoriz/.test(state))
    return unauthorized('Unlock it and accept "Allow USB debugging?". If no prompt shows, plug it in again.');
  if (/permissions/.test(state))
    return unauthorized(
      'This user may not open it: sudo apt install android-sdk-platform-tools-common, and join the group plugdev.',
    );
  return { code: 'device_offline', fix: 'Wait for it to boot, plug it in again, or run `adb reconnect offline`.' };
}

export function connectionLost(serial: string, how: string): TillerError {
  return new TillerError('device_connection_lost', `The connection to ${serial} broke (${how}).`);
}

/** The rows of `adb devices -l`. A state may have spaces in it, and so may a serial found by mDNS. */
export function parseDevices(text: string): ListedDevice[] {
  const row =
    /^(.+?)\s+(device|offline|unauthorized|authorizing|connecting|recovery|rescue|sideload|bootloader|host|detached|unknown|no permissions)(?=\s|$)(.*)/;
  return text.split('\n').flatMap((line) => {
    const [, serial, state, rest = ''] = row.exec(line) ?? [];
    return serial && state ? { serial, state, model: /model:(\S+)/.exec(rest)?.[1]?.replaceAll('_', ' ') } : [];
  });
}

async function request(socket: Socket, text: string): Promise<void> {
  socket.write(Buffer.byteLength(text).toString(16).padStart(4, '0') + text);
  const status = (await readBytes(socket, 4)).toString();
  if (status === 'FAIL') throw new ServerRefusal(await readText(socket));
  if (status !== 'OKAY') throw new Error('it is no adb server');
}

async function readText(socket: Socket): Promise<string> {
  const length = Number.parseInt((await readBytes(socket, 4)).toString(), 16);
  return length > 0 ? (await readBytes(socket, length)).toString() : '';
}

/** Exactly so many bytes. What follows them stays in the socket, for whoever gets it next. */
function readBytes(socket: Socket, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const attempt = () => {
      const bytes: Buffer | null = socket.read(count);
      if (!bytes && !socket.destroyed) return;
      socket.off('readable', attempt).off('close', attempt);
      if (bytes?.length === count) resolve(bytes);
      else reject(new Error('it was closed'));
    };
    socket.on('readable', attempt).on('close', attempt);
    attempt();
  });
}
