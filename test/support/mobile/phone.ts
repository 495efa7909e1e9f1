import type { ChildProcess } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Adbd, type PhoneState, type Service } from './adbd.ts';
import { type Manifest, readManifest } from './apk.ts';
import { App } from './app.ts';
import { Exit } from './command.ts';
import { COMMANDS } from './commands.ts';
import { Device, dialogText } from './device.ts';
import { Faults, type Matcher, type Reply } from './faults.ts';
import { type Level, Log } from './logcat.ts';
import { type Listening, listen } from './loopback.ts';
import { Package } from './packages.ts';
import { endGroup, signalGroup } from './process-group.ts';
import { Shell } from './shell.ts';
import { type Call, startShims } from './shims.ts';
import { HELPER, HELPER_PORT, HELPER_TEST, UiAutomator2 } from './uiautomator2.ts';
import { startWebView } from './webview.ts';

export interface PhoneOptions {
  apps: App[];
  unauthorized?: boolean;
  offline?: boolean;
  /** With the real APKs, from `HELPER_APKS`. */
  helperInstalled?: boolean;
  flutter?: boolean;
}

/** From the working folder, since a bundle does not know where this file was. */
export const HELPER_APKS = 'node_modules/appium-uiautomator2-server/apks';

let helperFiles: Promise<{ apk: Buffer; manifest: Manifest | undefined }[]> | undefined;

/** Read once for all of a file's phones, since they are large. */
function helperApks() {
  const read = async (name: string) => {
    const apk = readFileSync(join(HELPER_APKS, name));
    return { apk, manifest: await readManifest(apk) };
  };
  helperFiles ??= Promise.all(readdirSync(HELPER_APKS).map(read));
  return helperFiles;
}

function pipeTo(port: number | undefined): Service {
  if (port === undefined) return undefined;
  return (stream) => {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => stream.destroy());
    stream.on('close', () => socket.destroy());
    stream.pipe(socket).pipe(stream);
  };
}

/** An Android 15 phone that a real adb server can connect to. It starts on its launcher, with no app running. */
export class Phone {
  /** Every argv that a device command got. */
  readonly commands: string[][] = [];
  /** Every service that was asked for, such as `shell,v2,raw:wm size`. */
  readonly services: string[] = [];
  /** Shell and exec services, and requests to the helper. */
  roundTrips = 0;
  /** Device ports and abstract socket names, and the loopback ports that they lead to. */
  readonly ports = new Map<number, number>();
  readonly sockets = new Map<string, number>();
  /** The TCP ports that the phone's programs listen on, and the address of each. */
  readonly listeners = new Map<number, string>();
  readonly files = new Map<string, Buffer>();
  readonly packages = new Map<string, Package>();
  /** The current user comes first. */
  users = [0];
  /** How far the phone's clock is ahead, in milliseconds. */
  clockSkew = 0;
  canFreeze = true;
  screenshotNoise = false;
  installAs: string | undefined;
  installFailure: string | undefined;
  installPrompt = false;
  capture: { xml: string; windows: string | undefined } | undefined;

  readonly device = new Device('com.google.android.apps.nexuslauncher', '.NexusLauncherActivity', []);
  readonly faults = new Faults();
  readonly logBuffer = new Log();
  readonly helper = new UiAutomator2(this);
  readonly #folder = mkdtempSync(join(tmpdir(), 'tiller-phone-'));
  readonly #shell = new Shell(this.#folder, join(this.#folder, 'bin'));
  readonly #connections = new Set<Adbd>();
  readonly #webViews = new Map<string, { child: ChildProcess; socket: string }>();
  readonly #ending: Promise<void>[] = [];
  #adbd: Listening | undefined;
  #shims: Listening | undefined;
  #unplugged = false;

  private constructor(private readonly options: PhoneOptions) {
    this.device.run('system_server');
    this.device.on('stop', (id) => this.#closeWebView(id));
    for (const app of options.apps) {
      this.device.install(app);
      this.install({ name: app.id, versionCode: 1, versionName: '1.0' }, Buffer.from(app.id));
    }
  }

  static async start(options: PhoneOptions): Promise<Phone> {
    const phone = new Phone(options);
    for (const { manifest, apk } of options.helperInstalled ? await helperApks() : [])
      if (manifest) phone.install(manifest, apk);
    phone.#shims = await startShims(phone.#folder, Object.keys(COMMANDS), (call) => phone.#run(call));
    const [state, open] = [() => phone.state, (name: string) => phone.#open(name)];
    phone.#adbd = await listen(
      createServer((socket) => {
        const connection = new Adbd(socket, state, open);
        phone.#connections.add(connection);
        socket.on('close', () => phone.#connections.delete(connection));
      }),
    );
    return phone;
  }

  get serial(): string {
    return `127.0.0.1:${this.#adbd?.port}`;
  }

  get state(): PhoneState {
    if (this.#unplugged || this.options.offline) return 'offline';
    return this.options.unauthorized ? 'unauthorized' : 'device';
  }

  /** Whether an adb server has a connection to it, in any state. */
  get connected(): boolean {
    return this.#connections.size > 0;
  }

  get helperRunning(): boolean {
    return this.device.pids.has(HELPER);
  }

  /** The packages that are frozen. */
  get frozen(): string[] {
    return [...this.device.frozen];
  }

  /** The package whose window has the focus. */
  get foreground(): string {
    return this.device.active.id;
  }

  get now(): number {
    return Date.now() + this.clockSkew;
  }

  isFlutter(app: App): boolean {
    return Boolean(this.options.flutter) && this.device.apps.has(app.id);
  }

  #open(name: string): Service {
    this.services.push(name);
    const [, kind = '', rest = ''] = /^([^:]*):(.*)$/s.exec(name) ?? [];
    const [service, ...flags] = kind.split(',');
    if (service === 'shell' || service === 'exec') {
      this.roundTrips++;
      return (stream) => this.#shell.run(rest, flags.includes('v2'), stream);
    }
    if (name === `tcp:${HELPER_PORT}` && this.helperRunning) return (stream) => this.helper.accept(stream);
    if (service === 'tcp') return pipeTo(this.ports.get(Number(rest)));
    return service === 'localabstract' ? pipeTo(this.sockets.get(rest)) : undefined;
  }

  async #run(call: Call): Promise<number> {
    this.commands.push(call.argv);
    const fault = this.faults.take(call.argv.join(' '));
    if (!fault) return this.#execute(call);
    if (fault.cut) {
      // A command that stays open has taken effect by the time it prints.
      await new Promise((done) => this.#execute({ ...call, out: done, err: done }).then(done));
      this.cut();
      return 0;
    }
    call.out(fault.stdout ?? '');
    call.err(fault.stderr ?? '');
    if (fault.hang) await call.ended;
    return fault.code ?? 0;
  }

  async #execute(call: Call): Promise<number> {
    const [name = '', ...args] = call.argv;
    try {
      call.out((await COMMANDS[name]?.(this, args, call)) ?? '');
      return 0;
    } catch (error) {
      if (!(error instanceof Exit)) throw error;
      call.out(error.stdout);
      call.err(error.stderr);
      return error.code;
    }
  }

  /** An update stops the app and keeps its permissions. */
  install(manifest: Manifest, apk: Buffer): Package {
    const { name } = manifest;
    this.device.stop(name);
    if (!this.device.apps.has(name) && name !== HELPER && name !== HELPER_TEST)
      this.device.install(new App(name, [{ kind: 'text', text: name, box: [20, 80, 380, 120] }]));
    const installed = this.packages.get(name) ?? new Package(manifest, this.device.apps.get(name)?.permissions ?? []);
    installed.manifest = manifest;
    this.packages.set(name, installed);
    this.files.set(installed.path, apk);
    return installed;
  }

  /** Opens an app as a person would, and gives its pid. */
  launch(id: string): number {
    const app = this.device.apps.get(id);
    if (!app) throw new Error(`${id} is not installed.`);
    this.device.launch(app);
    return this.device.run(id);
  }

  setFrozen(id: string, frozen: boolean): void {
    this.device.frozen[frozen ? 'add' : 'delete'](id);
    const view = this.#webViews.get(id);
    if (view) signalGroup(view.child, frozen ? 'SIGSTOP' : 'SIGCONT');
  }

  /** The line comes from the app in front, unless a pid is given. */
  log(level: Level, tag: string, text: string, pid = this.device.run(this.device.front.id)): void {
    const crash = level === 'F' || (level === 'E' && tag === 'AndroidRuntime');
    this.logBuffer.add({ time: this.now, pid, level, tag, text, buffer: crash ? 'crash' : 'main' });
  }

  askPermission(id: string, permission: string): App {
    const grant = this.packages.get(id)?.permission(permission, this.users[0]);
    if (!grant) throw new Error(`${id} is not installed.`);
    const prefix = 'com.android.permissioncontroller:id/permission_';
    const button = (name: string, text: string, granted: boolean, flag: string) => ({
      id: `${prefix}${name}_button`,
      text,
      onTap: () => void Object.assign(grant, { granted, flags: new Set([flag]) }),
    });
    const question = `Allow ${this.device.apps.get(id)?.name} to use ${permission.replace(/.*\./, '').toLowerCase()}?`;
    return this.device.showDialog(
      'com.google.android.permissioncontroller',
      'com.android.permissioncontroller.permission.ui.GrantPermissionsActivity',
      dialogText(question, `${prefix}message`),
      [
        button('allow_foreground_only', 'While using the app', true, 'USER_SET'),
        button('allow_one_time', 'Only this time', true, 'ONE_TIME'),
        button('deny', 'Don’t allow', false, 'USER_SET'),
      ],
    );
  }

  /** Serves this XML as the screen, from the dump and from the helper. Undefined goes back to the app. */
  showCapture(xml: string | undefined, dumpsysWindow?: string): void {
    this.capture = xml === undefined ? undefined : { xml, windows: dumpsysWindow };
  }

  /** Answers in the place of a device command or of the helper. Gives a function that undoes this. */
  intercept(matcher: Matcher, reply: Reply): () => void {
    return this.faults.add(matcher, reply);
  }

  /** Lets the next match take effect, and drops the connection before it is answered. */
  cutAfter(matcher: Matcher): void {
    this.faults.add(matcher, { cut: true });
  }

  /** The adb server dials again by itself. */
  cut(): void {
    this.#connections.clear();
    this.#adbd?.drop();
  }

  /** The port stays open but silent: a server whose call is refused waits ten seconds before the next. */
  unplug(): void {
    this.#unplugged = true;
    this.cut();
  }

  replug(): void {
    if (!this.#unplugged) return;
    this.#unplugged = false;
    for (const connection of this.#connections) connection.greet();
  }

  /** Gives the name of its socket. It ends with the app's process. */
  async openWebView(id: string, url: string): Promise<string> {
    this.#closeWebView(id);
    const socket = `webview_devtools_remote_${this.device.run(id)}`;
    const { child, port } = startWebView(mkdtempSync(join(this.#folder, 'webview-')), url);
    this.#webViews.set(id, { child, socket });
    this.sockets.set(socket, await port);
    return socket;
  }

  #closeWebView(id: string): void {
    const view = this.#webViews.get(id);
    if (!view) return;
    this.#webViews.delete(id);
    this.sockets.delete(view.socket);
    this.#ending.push(endGroup(view.child));
  }

  async close(): Promise<void> {
    for (const id of this.#webViews.keys()) this.#closeWebView(id);
    await Promise.all([this.#adbd?.close(), this.#shell.close(), this.#shims?.close(), ...this.#ending]);
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
