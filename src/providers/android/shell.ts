import type { Socket } from 'node:net';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { shellQuote } from '../../core/shell-quote.ts';

const [STDOUT, STDERR, EXIT, CLOSE_STDIN] = [1, 2, 3, 4];
const HEADER_BYTES = 5;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** A line for the device's shell, in which every value is one word whatever it holds. A list is several. */
export function sh(parts: TemplateStringsArray, ...values: (string | number | readonly (string | number)[])[]): string {
  const words = values.map((value) => [value].flat().map(String).map(shellQuote).join(' '));
  return parts.map((part, at) => part + (words[at] ?? '')).join('');
}

/** What a command has printed, from the frames of adb's shell protocol however they are cut. */
export class ShellOutput {
  /** Undefined until the device has said how the command ended. */
  code: number | undefined;
  isTooLarge = false;
  readonly #printed = { [STDOUT]: [] as Buffer[], [STDERR]: [] as Buffer[] };
  #header = Buffer.alloc(0);
  #left = 0;
  #bytes = 0;

  get bytes(): Buffer {
    return Buffer.concat(this.#printed[STDOUT] ?? []);
  }

  get stdout(): string {
    return this.bytes.toString();
  }

  get stderr(): string {
    return Buffer.concat(this.#printed[STDERR] ?? []).toString();
  }

  /** Both streams, since a device's programs put their errors on either. */
  get text(): string {
    return `${this.stdout}\n${this.stderr}`.trim();
  }

  take(chunk: Buffer): void {
    for (let rest = chunk; rest.length > 0; ) {
      if (this.#left === 0) {
        const held = this.#header.length % HEADER_BYTES;
        this.#header = Buffer.concat([this.#header.subarray(0, held), rest.subarray(0, HEADER_BYTES - held)]);
        rest = rest.subarray(HEADER_BYTES - held);
        if (this.#header.length === HEADER_BYTES) this.#left = this.#header.readUInt32LE(1);
        continue;
      }
      const [kind = 0, piece] = [this.#header[0], rest.subarray(0, this.#left)];
      rest = rest.subarray(piece.length);
      this.#left -= piece.length;
      this.#bytes += piece.length;
      this.isTooLarge = this.#bytes > MAX_OUTPUT_BYTES;
      if (kind === EXIT) this.code ??= piece[0];
      else if (!this.isTooLarge) this.#printed[kind]?.push(piece);
    }
  }
}

/** A command that is running on the device. Closing the stream hangs it up. */
export class RemoteCommand {
  readonly output = new ShellOutput();
  readonly #changed = new Emitter();
  readonly changes = this.#changed.subscribe;

  constructor(private readonly socket: Socket) {
    socket.on('close', () => this.#changed.fire());
    socket.on('data', (chunk: Buffer) => {
      this.output.take(chunk);
      if (this.output.code !== undefined || this.output.isTooLarge) socket.destroy();
      this.#changed.fire();
    });
    socket.resume();
  }

  get hasEnded(): boolean {
    return this.socket.destroyed;
  }

  /** Waits for its end, and hangs it up in any case. False when time ran out first. */
  finish(deadline: Deadline): Promise<boolean> {
    return deadline.until(this.changes, () => this.hasEnded).finally(() => this.hangUp());
  }

  /** Ends what `Phone.hold` began, and waits until it has been undone. */
  async release(deadline: Deadline): Promise<void> {
    if (!this.hasEnded) this.socket.write(Buffer.from([CLOSE_STDIN, 0, 0, 0, 0]));
    await this.finish(deadline);
  }

  hangUp(): void {
    this.socket.destroy();
  }
}

const COMPLAINT =
  /^(?:Error\b|ERROR:|Failure\b|Failed\b|Exception\b|Killed\b|Unknown command|Bad argument|Operation not allowed|Security exception|run-as:|[\w.$]+(?:Exception|Error)\b|.*: (?:inaccessible or )?not found$)/;

/** Why a command failed, in a line, if it did. Many say so and still exit with 0, and some add a Java stack. */
export function complaintOf({ code, text }: Pick<ShellOutput, 'code' | 'text'>): string | undefined {
  const lines = text.split('\n').map((line) => line.trim());
  const telling = lines.filter(
    (line) => COMPLAINT.test(line) && !/^Error type \d|^Exception occurred while/.test(line),
  );
  const said = telling[0] ?? lines.find((line) => COMPLAINT.test(line));
  if (said === undefined && code === 0) return undefined;
  return shorten((said ?? (lines[0] || `it exited with ${code}`)).replace(/^java\.\w+\./, '').replace(/\.$/, ''), 300);
}
