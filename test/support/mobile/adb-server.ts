import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { listen } from './loopback.ts';
import { running } from './process-group.ts';

export interface AdbResult {
  code: number | null;
  stdout: string;
  stderr: string;
  /** stdout, undecoded. */
  bytes: Buffer;
}

/** The server must find nothing but the phones that a test plugs in. */
const NO_SCANS = { ADB_EMU: '0', ADB_USB: '0', ADB_MDNS: '0', ADB_LOCAL_TRANSPORT_MAX_PORT: '1' };

/** The real adb server, on a port of its own. */
export class AdbServer {
  readonly #children = new Set<ChildProcess>();
  readonly #sockets = new Set<Socket>();
  #server: ChildProcess | undefined;

  private constructor(
    private readonly home: string,
    readonly port: number,
  ) {}

  static async start(home: string): Promise<AdbServer> {
    const free = await listen(createServer());
    await free.close();
    const server = new AdbServer(home, free.port);
    await server.#start();
    return server;
  }

  get env(): { ANDROID_ADB_SERVER_PORT: string } {
    return { ANDROID_ADB_SERVER_PORT: String(this.port) };
  }

  #spawn(args: string[], stdio: ('pipe' | 'ignore')[]): ChildProcess {
    const env = { PATH: process.env.PATH, HOME: this.home, TMPDIR: this.home, ...NO_SCANS };
    const child = spawn('adb', ['-P', String(this.port), ...args], { env, cwd: this.home, stdio });
    this.#children.add(child);
    return child.on('exit', () => this.#children.delete(child));
  }

  async #start(): Promise<void> {
    const child = this.#spawn(['server', 'nodaemon'], ['ignore', 'ignore', 'pipe']);
    this.#server = child;
    await once(child, 'spawn');
    const complaints = text(child.stderr as Readable);
    // With `nodaemon` it gives no sign of being ready, so there is no event to wait for.
    while (!(await text(this.#ask('host:version')).catch(() => '')).startsWith('OKAY')) {
      if (!running(child)) throw new Error(`adb did not start: ${await complaints}`);
      await setTimeout(10);
    }
  }

  /** Runs the real command against this server. */
  async adb(...args: string[]): Promise<AdbResult> {
    // The command would start a daemon, which nothing would stop.
    if (!this.#server || !running(this.#server)) throw new Error('The adb server has stopped.');
    const child = this.#spawn(args, ['ignore', 'pipe', 'pipe']);
    const printed = [buffer(child.stdout as Readable), text(child.stderr as Readable)] as const;
    const [bytes, stderr, [code]] = await Promise.all([...printed, once(child, 'close')]);
    return { code, stdout: bytes.toString(), stderr, bytes };
  }

  #ask(request: string): Socket {
    const socket = connect(this.port, '127.0.0.1').setEncoding('latin1');
    this.#sockets.add(socket);
    socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
    socket.write(request.length.toString(16).padStart(4, '0') + request);
    return socket;
  }

  /** Connects a phone, and waits until the server lists it in the state that it plays. */
  async plug(phone: { serial: string; state: string; connected: boolean }): Promise<void> {
    // The answer says little, and for an offline phone it takes ten seconds.
    this.#ask(`host:connect:${phone.serial}`).resume();
    // It asks again and again, as `host:track-devices` does not announce `unauthorized`.
    while (this.#server && running(this.#server)) {
      // Until the server has dialled again, its list may be from before a cut.
      const list = phone.connected ? await text(this.#ask('host:devices')) : '';
      if (list.includes(`${phone.serial}\t${phone.state}\n`)) return;
      await setTimeout(10);
    }
    throw new Error(`The adb server stopped before ${phone.serial} was ${phone.state}.`);
  }

  async forget({ serial }: { serial: string }): Promise<void> {
    await text(this.#ask(`host:disconnect:${serial}`));
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all([...this.#children].map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }
}
