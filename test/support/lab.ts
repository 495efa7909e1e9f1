import { type TestContext, vi } from 'vitest';
import { listFolder } from '../../src/core/files.ts';
import { sendSignal } from '../../src/process/identity.ts';
import { lockHolder } from '../../src/process/lock.ts';
import { AdbServer } from './mobile/adb-server.ts';
import { type App, loginApp } from './mobile/app.ts';
import { Phone, type PhoneOptions } from './mobile/phone.ts';
import { Wda } from './mobile/wda.ts';
import { missing, needs } from './needs.ts';
import { Sandbox, test as sandboxTest, sharedTest as sharedSandboxTest } from './sandbox.ts';
import { Bridge, type Node, RemoteIntent } from './web.ts';

type Args = Record<string, unknown>;

/** What a screen says. Flutter says it all in labels. */
export const namesOf = ({ nodes }: { nodes: Node[] }) => nodes.flatMap(({ text, label }) => text ?? label ?? []);

/** One app on one device, as an agent reaches it. */
export class Handset {
  constructor(
    readonly bridge: Bridge,
    readonly target: Args,
  ) {}

  /** The same app through another provider. */
  through(provider: string): Handset {
    return new Handset(this.bridge, { ...this.target, provider });
  }

  /** One of the platform's own commands, failed or not. */
  attempt(command: string, args: Args = {}) {
    return this.bridge.attempt(command, { ...this.target, ...args });
  }

  call(command: string, args: Args = {}) {
    return this.bridge.call(command, { ...this.target, ...args });
  }

  async observe(args: Args = {}): Promise<{ nodes: Node[] } & Args> {
    return (await this.bridge.call('observe', { target: this.target, ...args })).summary;
  }

  act(action: Args, args: Args = {}) {
    return this.bridge.attempt('act', { target: this.target, action, ...args });
  }

  tap(selector: object | undefined, args: Args = {}) {
    return this.act({ action: 'tap', selector }, args);
  }

  type(selector: object, value: string) {
    return this.act({ action: 'inputText', selector, value });
  }

  async intent(args: Args = {}): Promise<RemoteIntent> {
    const started = await this.bridge.call('intent', {
      operation: 'start',
      goal: 'Test it',
      target: this.target,
      ...args,
    });
    return new RemoteIntent(this.bridge, started);
  }
}

/** What outlasts a test, where a file's tests share a runtime. */
interface Bench {
  adb?: AdbServer;
  bridge?: Bridge;
  /** The devices so far. The runtime remembers each, so no later one may have the same id. */
  ids: Set<string>;
}

/** The stand-in devices of one test, and the agent that uses them. */
export class Lab {
  readonly #endings: (() => Promise<unknown>)[] = [];

  constructor(
    readonly box: Sandbox,
    private readonly context: Pick<TestContext, 'task' | 'skip'>,
    private readonly bench: Bench = { ids: new Set() },
  ) {}

  /** Call it, or `android`, before the agent's first use, which fixes its environment. */
  async adb(): Promise<AdbServer> {
    needs(this.context, 'adb', 'mksh');
    this.bench.adb ??= this.own(await AdbServer.start(this.box.home));
    this.box.variables = this.bench.adb.env;
    return this.bench.adb;
  }

  async bridge(): Promise<Bridge> {
    this.bench.bridge ??= new Bridge(await this.box.agent());
    return this.bench.bridge;
  }

  /** A phone with the app in front. Unless it is said otherwise, it has the helper. */
  async android(app: App = loginApp(), options: Partial<PhoneOptions> = {}) {
    const adb = await this.adb();
    const start = async () => this.own(await Phone.start({ apps: [app], helperInstalled: true, ...options }));
    let phone = await start();
    while (this.bench.ids.has(phone.serial)) phone = await start();
    this.bench.ids.add(phone.serial);
    this.#endings.push(() => adb.forget(phone));
    await adb.plug(phone);
    phone.launch(app.id);
    const handset = new Handset(await this.bridge(), {
      platform: 'android',
      serial: phone.serial,
      packageName: app.id,
    });
    return { app, phone, handset };
  }

  async ios(app: App = loginApp()) {
    const wda = this.own(await Wda.start({ apps: [app] }));
    wda.launch(app.id);
    const deviceId = `iphone-${this.bench.ids.size}`;
    this.bench.ids.add(deviceId);
    const target = { platform: 'ios', deviceId, bundleId: app.id, wdaUrl: wda.url };
    return { app, wda, handset: new Handset(await this.bridge(), target) };
  }

  /** The same user's Tiller in another config folder. */
  async otherRuntime(): Promise<{ box: Sandbox; bridge: Bridge }> {
    const box = new Sandbox();
    box.variables = { ...this.box.variables, HOME: this.box.home };
    this.#endings.push(() => box.dispose());
    return { box, bridge: new Bridge(await box.agent()) };
  }

  own<Part extends { close(): Promise<unknown> }>(part: Part): Part {
    this.#endings.push(() => part.close());
    return part;
  }

  /** Ends the test's devices and their hosts, and leaves the runtime. */
  async clear(): Promise<void> {
    const folder = this.box.path('.local/state/tiller/devices');
    const names = listFolder(folder).filter((name) => /\.host-[\w-]+$/.test(name));
    const hosts = () => names.flatMap((name) => lockHolder(`${folder}/${name}`) ?? []);
    for (const { pid } of hosts()) sendSignal(pid, 'SIGKILL');
    await vi.waitUntil(() => hosts().length === 0, { interval: 5, timeout: 30_000 });
    await this.#endAll();
  }

  async close(): Promise<void> {
    // A host that outlived the adb server would start another, and nothing would stop that.
    if (this.bench.adb) await this.box.run('runtime', 'stop');
    await this.#endAll();
  }

  async #endAll(): Promise<void> {
    for (const end of this.#endings.reverse()) await end();
  }
}

/** `test`, with a `lab`. */
export const test = sandboxTest.extend<{ lab: Lab }>({
  lab: async ({ box, task, skip }, use) => {
    const lab = new Lab(box, { task, skip });
    await use(lab);
    await lab.close();
  },
});

/** Like `test`, but a file's labs have the same runtime, agent and adb server. */
export const sharedTest = sharedSandboxTest.extend<{ $file: { bench: Bench }; $test: { lab: Lab } }>({
  bench: [
    async ({ box }, use) => {
      const adb = missing('adb') ? undefined : await AdbServer.start(box.home);
      if (adb) box.variables = adb.env;
      await use({ adb, ids: new Set() });
      await box.run('runtime', 'stop');
      await adb?.close();
    },
    { scope: 'file' },
  ],
  lab: async ({ box, bench, task, skip }, use) => {
    const lab = new Lab(box, { task, skip }, bench);
    await use(lab);
    await lab.clear();
  },
});

/** The three ways in which a native screen is read and touched. */
export const NATIVE_PATHS = {
  'Android with the helper': (lab: Lab, app?: App) => lab.android(app),
  'Android with the stock tools': (lab: Lab, app?: App) => lab.android(app, { helperInstalled: false }),
  iOS: (lab: Lab, app?: App) => lab.ios(app),
};
