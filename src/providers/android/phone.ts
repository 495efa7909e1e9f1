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
}
