import type { TestContext } from 'vitest';
import { AdbServer } from './mobile/adb-server.ts';
import { type App, loginApp } from './mobile/app.ts';
import { Phone, type PhoneOptions } from './mobile/phone.ts';
import { Wda } from './mobile/wda.ts';
import { needs } from './needs.ts';
import { Sandbox, test as sandboxTest } from './sandbox.ts';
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

/** The stand-in devices of one test, and the agent that uses them. */
export class Lab {
  readonly #endings: (() => Promise<unknown>)[] = [];
  #adb: AdbServer | undefined;
  #bridge: Bridge | undefined;

  constructor(
    readonly box: Sandbox,
    private readonly context: Pick<TestContext, 'task' | 'skip'>,
  ) {}

  /** Call it, or `android`, before the agent's first use, which fixes its environment. */
  async adb(): Promise<AdbServer> {
    needs(this.context, 'adb', 'mksh');
    this.#adb ??= this.own(await AdbServer.start(this.box.home));
    this.box.variables = this.#adb.env;
    return this.#adb;
  }

  async bridge(): Promise<Bridge> {
    this.#bridge ??= new Bridge(await this.box.agent());
    return this.#bridge;
  }

  /** A phone with the app in front. Unless it is said otherwise, it has the helper. */
  async android(app: App = loginApp(), options: Partial<PhoneOptions> = {}) {
    const adb = await this.adb();
    const phone = this.own(await Phone.start({ apps: [app], helperInstalled: true, ...options }));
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
    const target = { platform: 'ios', deviceId: 'iphone', bundleId: app.id, wdaUrl: wda.url };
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

  async close(): Promise<void> {
    // A host that outlived the adb server would start another, and nothing would stop that.
    if (this.#adb) await this.box.cli('runtime', 'stop');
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

/** The three ways in which a native screen is read and touched. */
export const NATIVE_PATHS = {
  'Android with the helper': (lab: Lab, app?: App) => lab.android(app),
  'Android with the stock tools': (lab: Lab, app?: App) => lab.android(app, { helperInstalled: false }),
  iOS: (lab: Lab, app?: App) => lab.ios(app),
};
