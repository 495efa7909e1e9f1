import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { Deadline } from '../../src/core/deadline.ts';
import { Emitter } from '../../src/core/emitter.ts';

const PROGRAM = join(import.meta.dirname, '../fixtures/flutter-app.dart');
const ANNOUNCEMENT = /^.*VM service is listening on (\S+)\n/m;

/** Compiling takes most of a start, so a test file does it once. */
let kernel: Buffer | undefined;

function writeKernel(path: string, env: NodeJS.ProcessEnv): void {
  if (kernel) writeFileSync(path, kernel);
  else execFileSync('dart', ['--disable-dart-dev', '--snapshot-kind=kernel', `--snapshot=${path}`, PROGRAM], { env });
  kernel ??= readFileSync(path);
}

export interface DartOptions {
  /** `plain` is no Flutter app, `profile` has no inspector, and `old` only its oldest call. */
  build?: 'plain' | 'profile' | 'old';
}

/** What `flutter run` is to the VM. */
export interface FlutterTool {
  calls: { reloadSources: number; hotRestart: number };
  /** Takes the place of success: the reply's `result` or `error`, or no reply. */
  answer?: { result: object } | { error: { code: number; message: string } } | 'never';
  detach(): Promise<void>;
}

/** test/fixtures/flutter-app.dart on a real Dart VM. */
export class DartApp {
  /** All that it has printed. */
  output = '';
  readonly #changed = new Emitter();
  readonly #answers: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #vm: ChildProcessWithoutNullStreams;
  readonly #endings: (() => unknown)[] = [];
  #asked = 1;

  static async start(home: string, options: DartOptions = {}): Promise<DartApp> {
    const app = new DartApp(home, options);
    try {
      await app.#until(() => ANNOUNCEMENT.test(app.output) && app.#answered() > 0);
      return app;
    } catch (error) {
      await app.close();
      throw error;
    }
  }

  private constructor(home: string, { build }: DartOptions) {
    const folder = mkdtempSync(join(home, 'dart-'));
    const program = join(folder, 'app.dill');
    this.#answers = join(folder, 'answers');
    writeFileSync(this.#answers, '');
    const watcher = watch(this.#answers, () => this.#changed.fire());
    this.#endings.push(() => watcher.close());
    // Dart sends no analytics under CI.
    this.#env = { PATH: process.env.PATH, HOME: home, CI: 'true', DASH__SUPPRESS_ANALYTICS: 'true' };
    writeKernel(program, this.#env);
    const flags = ['--enable-vm-service=0/127.0.0.1', '--no-dds', '--disable-dart-dev'];
    this.#vm = this.#run([...flags, program, ...(build ? [build] : [])]);
  }

  get announcement(): string {
    return ANNOUNCEMENT.exec(this.output)?.[0].trim() ?? '';
  }

  get url(): string {
    return ANNOUNCEMENT.exec(this.output)?.[1] ?? '';
  }

  get port(): number {
    return Number(new URL(this.url).port);
  }

  /**
   * Resolves when the app has done it: `print`, `stderr`, `log`, `severe` or `error` TEXT, `navigate ROUTE`, `get URL`,
   * `post URL BODY`, `begin URL` (which doesn't wait for the response), `restart`, `stick` (the inspector), `status`.
   */
  async tell(command: string): Promise<void> {
    const number = ++this.#asked;
    this.#vm.stdin.write(`${command}\n`);
    await this.#until(() => this.#answered() >= number);
  }

  /** Puts the real DDS in front of the VM, as `flutter run` does, and gives its URL. */
  async startDds(): Promise<string> {
    const started = /"ddsUri":"([^"]+)"/;
    this.#run(['development-service', `--vm-service-uri=${this.url}`, '--bind-address=127.0.0.1']);
    await this.#until(() => started.test(this.output));
    return started.exec(this.output)?.[1] ?? '';
  }

  async attachTool(url = this.url): Promise<FlutterTool> {
    const socket = new WebSocket(`${url.replace('http', 'ws')}ws`);
    const closed = new Promise<void>((resolve) => socket.on('close', () => resolve()));
    const detach = () => {
      socket.terminate();
      return closed;
    };
    this.#endings.push(detach);
    const tool: FlutterTool = { calls: { reloadSources: 0, hotRestart: 0 }, detach };
    const send = (message: object) => socket.send(JSON.stringify({ jsonrpc: '2.0', ...message }));
    socket.on('message', async (data) => {
      const { id, method }: { id: unknown; method?: keyof FlutterTool['calls'] } = JSON.parse(data.toString());
      if (!method) return;
      tool.calls[method]++;
      if (method === 'hotRestart' && !tool.answer) await this.tell('restart');
      if (tool.answer !== 'never') send({ id, ...(tool.answer ?? { result: { type: 'Success' } }) });
    });
    await once(socket, 'open');
    for (const service of Object.keys(tool.calls)) {
      send({ id: service, method: 'registerService', params: { service, alias: 'Flutter Tools' } });
      await once(socket, 'message');
    }
    return tool;
  }

  async close(): Promise<void> {
    await Promise.all(this.#endings.splice(0).map((end) => end()));
  }

  #run(args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn('dart', args, { env: { ...this.#env, ANSWERS: this.#answers } });
    const hear = (text: unknown) => {
      this.output += text;
      this.#changed.fire();
    };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', hear);
    const closed = new Promise((resolve) => child.on('error', hear).on('close', resolve));
    child.stdin.on('error', () => {});
    this.#endings.push(() => {
      child.kill('SIGKILL');
      return closed;
    });
    return child;
  }

  #answered(): number {
    return readFileSync(this.#answers, 'utf8').split('\n').length - 1;
  }

  async #until(condition: () => boolean): Promise<void> {
    if (!(await new Deadline(60_000).until(this.#changed.subscribe, condition)))
      throw new Error(`The Dart app didn't answer. It printed:\n${this.output}`);
  }
}
