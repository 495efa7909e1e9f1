import type { Socket } from 'node:net';
import { Answered, type Attempt, NotSent } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { type AdbServer, connectionLost } from './server.ts';
import { complaintOf, RemoteCommand, type ShellOutput, sh } from './shell.ts';

const ADVICE: [cause: RegExp, advice: string][] = [
  [/INJECT_EVENTS/, ' On Xiaomi and some other phones, turn on "USB debugging (Security settings)".'],
  [/not debuggable/, ' It works only with a debug build.'],
];

/** One Android device, through the adb server. */
export class Phone {
  constructor(
    private readonly server: AdbServer,
    readonly serial: string,
  ) {}

  open(service: string, deadline: Deadline): Promise<Socket> {
    return this.server.open(this.serial, service, deadline);
  }

  /** A pipe to something that listens on the device, such as `tcp:6790`. No port is forwarded. */
  dial(address: string, deadline: Deadline): Promise<Socket> {
    return this.open(address, deadline).catch((error) => {
      if (!hasCode(error, 'device_connection_lost')) throw error;
      throw new NotSent('device_connection_refused', `Nothing on ${this.serial} answers at ${address}.`);
    });
  }

  async start(line: string, deadline: Deadline): Promise<RemoteCommand> {
    return new RemoteCommand(await this.open(`shell,v2,raw:${line}`, deadline));
  }

  /** Runs a line to its end. A stream that ends with no exit code was cut, whatever it had printed. */
  async run(line: string, deadline: Deadline): Promise<ShellOutput> {
    const running = await this.start(line, deadline);
    const hasEnded = await running.finish(deadline);
    const { output } = running;
    if (output.isTooLarge) throw new TillerError('output_too_large', 'The device printed more than 64 MiB.');
    if (output.code !== undefined) return output;
    throw hasEnded ? connectionLost(this.serial, 'before its command had ended') : deadline.timeout();
  }

  /** What a line prints, however it ends. */
  async read(line: string, deadline: Deadline): Promise<string> {
    return (await this.run(line, deadline)).stdout;
  }

  /** Runs a line that changes something, and takes any complaint in its output for a failure. */
  change(attempt: Attempt, what: string, line: string, code: ErrorCode = 'device_refused'): Promise<ShellOutput> {
    return attempt.request(what, async () => {
      const output = await this.run(line, attempt.deadline);
      const complaint = complaintOf(output);
      if (complaint === undefined) return output;
      const advice = ADVICE.find(([cause]) => cause.test(output.text))?.[1] ?? '';
      throw new Answered(code, `The device failed at ${what}: ${complaint}.${advice}`);
    });
  }

  /**
   * Keeps a state on the device for as long as the stream stays open. The device's own shell undoes it, so that happens
   * even when this process is killed or the cable is pulled.
   */
  hold(line: string, undo: string, deadline: Deadline): Promise<RemoteCommand> {
    return this.start(`${sh`trap ${undo} EXIT; trap exit HUP PIPE TERM`}; ${line}\nread _`, deadline);
  }

  async describe(deadline: Deadline) {
    const line = 'getprop ro.product.model; getprop ro.build.version.release; getprop ro.build.version.sdk; wm size';
    const text = await this.read(line, deadline);
    const [model, androidVersion, sdk] = text.split(/\r?\n/);
    const [, width, height] = [...text.matchAll(/size: (\d+)x(\d+)/g)].at(-1) ?? [];
    const screen = width ? { width: Number(width), height: Number(height) } : undefined;
    return { serial: this.serial, model, androidVersion, sdk: Number(sdk), screen };
  }

  async debugSockets(deadline: Deadline): Promise<string[]> {
    return parseSockets(await this.read('cat /proc/net/unix', deadline));
  }

  /** The apps that didn't come with the device. */
  async packages(deadline: Deadline): Promise<string[]> {
    return (await this.read('pm list packages -3', deadline)).match(/(?<=^package:)\S+/gm)?.sort() ?? [];
  }
}

/** The DevTools sockets that listen, in the text of /proc/net/unix. */
export function parseSockets(text: string): string[] {
  const rows = text.matchAll(/^\S+ +\S+ +\S+ +00010000 +\S+ +01 +\S+ +@(\S*devtools_remote\S*)\r?$/gm);
  return [...new Set([...rows].flatMap(([, name = '']) => (name.startsWith('stetho_') ? [] : name)))];
}
