import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';

const VERSION = 0x01000001;
const MAX_PAYLOAD = 256 * 1024;
const HEADER = 24;
const BANNER =
  'device::ro.product.name=panther;ro.product.model=Pixel 7;ro.product.device=panther;features=shell_v2,cmd';
const AUTH = { token: 1, signature: 2 };

export type PhoneState = 'device' | 'unauthorized' | 'offline';

/** What serves a stream, or undefined to refuse it. */
export type Service = ((stream: Duplex) => void) | undefined;

/** One stream, with one unanswered WRTE at most in each direction. */
class Stream extends Duplex {
  #acknowledged: (() => void) | undefined;
  #owesOkay = false;

  constructor(
    private readonly send: (command: string, payload?: Buffer) => void,
    private readonly most: number,
  ) {
    super();
    // adb has no half-closed streams.
    this.on('finish', () => this.destroy());
  }

  received(payload: Buffer): void {
    if (this.push(payload)) this.send('OKAY');
    else this.#owesOkay = true;
  }

  acknowledged(): void {
    const next = this.#acknowledged;
    this.#acknowledged = undefined;
    next?.();
  }

  override _read(): void {
    if (this.#owesOkay) this.send('OKAY');
    this.#owesOkay = false;
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const sendFrom = (rest: Buffer) => {
      if (!rest.length) return done();
      this.#acknowledged = () => sendFrom(rest.subarray(this.most));
      this.send('WRTE', rest.subarray(0, this.most));
    };
    sendFrom(Buffer.concat(chunks.map(({ chunk }) => chunk)));
  }

  override _destroy(_: Error | null, done: () => void): void {
    this.send('CLSE');
    done();
  }
}

/** The device's end of one connection from an adb server. */
export class Adbd {
  readonly #streams = new Map<number, Stream>();
  #pending = Buffer.alloc(0);
  #most = 0;
  #lastId = 0;

  constructor(
    private readonly socket: Socket,
    private readonly state: () => PhoneState,
    private readonly open: (name: string) => Service,
  ) {
    socket.on('data', (chunk) => this.#read(chunk));
    socket.on('close', () => {
      for (const stream of this.#streams.values()) stream.destroy();
    });
  }

  /** Answers the server's CNXN, if one has come. */
  greet(): void {
    if (!this.#most) return;
    if (this.state() === 'device') this.#send('CNXN', VERSION, MAX_PAYLOAD, Buffer.from(BANNER));
    if (this.state() === 'unauthorized') this.#send('AUTH', AUTH.token, 0, randomBytes(20));
  }

  #send(command: string, first: number, second: number, payload: Buffer = Buffer.alloc(0)): void {
    const header = Buffer.alloc(HEADER);
    header.write(command, 'latin1');
    header.writeUInt32LE(first, 4);
    header.writeUInt32LE(second, 8);
    header.writeUInt32LE(payload.length, 12);
    header.writeInt32LE(~header.readInt32LE(0), 20);
    if (this.socket.writable) this.socket.write(Buffer.concat([header, payload]));
  }

  #read(chunk: Buffer): void {
    this.#pending = Buffer.concat([this.#pending, chunk]);
    while (this.#pending.length >= HEADER) {
      const packet = this.#pending;
      const end = HEADER + packet.readUInt32LE(12);
      if (packet.length < end) return;
      this.#pending = packet.subarray(end);
      const command = packet.toString('latin1', 0, 4);
      this.#handle(command, packet.readUInt32LE(4), packet.readUInt32LE(8), packet.subarray(HEADER, end));
    }
  }

  #handle(command: string, first: number, second: number, payload: Buffer): void {
    if (command === 'CNXN') this.#most = Math.min(second, MAX_PAYLOAD);
    if (command === 'CNXN' || (command === 'AUTH' && first === AUTH.signature)) this.greet();
    else if (command === 'OPEN') this.#open(first, payload.toString().replace(/\0+$/, ''));
    else if (command === 'OKAY') this.#streams.get(second)?.acknowledged();
    else if (command === 'WRTE') this.#streams.get(second)?.received(payload);
    else if (command === 'CLSE') this.#streams.get(second)?.destroy();
  }

  #open(theirs: number, name: string): void {
    const service = this.open(name);
    if (service) {
      const id = ++this.#lastId;
      const stream = new Stream((command, payload) => this.#send(command, id, theirs, payload), this.#most);
      this.#streams.set(id, stream);
      stream.on('error', () => {}).on('close', () => this.#streams.delete(id));
      this.#send('OKAY', id, theirs);
      service(stream);
    } else this.#send('CLSE', 0, theirs);
  }
}
