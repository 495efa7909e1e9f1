import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { type App, type Box, inside, type Placed, type Point, SCALE, SCREEN, type Widget } from './app.ts';
import { Device, dialogText } from './device.ts';
import { Faults, type Matcher, type Reply } from './faults.ts';
import { BACK_BUTTON, elementValue, jsonSource, RETURN_KEY, rect, snapshot, xmlSource } from './ios-source.ts';
import { type Listening, listen } from './loopback.ts';
import { picture } from './picture.ts';
import {
  asObject,
  type Driver,
  DriverError,
  type DriverRequest,
  Elements,
  isObject,
  type Json,
  type Routes,
  serve,
  strokes,
} from './webdriver.ts';

const SPRINGBOARD = 'com.apple.springboard';
/** A swipe from this near the left edge goes back, once it is past the middle. */
const EDGE = 20;
const DEFAULTS = {
  snapshotMaxDepth: 50,
  waitForIdleTimeout: 10,
  animationCoolOffTimeout: 2,
  respectSystemAlerts: false,
};
const ROTATIONS: Record<string, number> = {
  PORTRAIT: 0,
  LANDSCAPE: 270,
  UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT: 90,
  UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN: 180,
};

interface Session {
  id: string;
  /** The app of its `bundleId`. */
  app: App | undefined;
  terminates: boolean;
  expectsRunning: boolean;
  elements: Elements;
}

function point(x: unknown, y: unknown): Point {
  if (typeof x === 'number' && typeof y === 'number') return { x, y };
  throw new DriverError('invalid argument', 'Both x and y coordinates must be provided');
}

/** Stock WebDriverAgent on an iPhone. It starts on the home screen, with no app running. */
export class Wda {
  readonly requests: DriverRequest[] = [];
  /** The button that closed each alert. */
  readonly alertAnswers: string[] = [];
  /** How often a new session has restarted an app that was running. */
  restarts = 0;
  largeScreenshot = false;
  /** An iPhone's keyboard has no key that only hides it. An iPad's has. */
  canDismissKeyboard = false;
  /** In degrees. The screen's size follows it, and the widgets stay where they are. */
  rotation = 0;
  settings: Json = { ...DEFAULTS };
  readonly device: Device;
  readonly #faults = new Faults();
  #session: Session | undefined;
  #capture: string | undefined;
  #systemAlert = false;
  #listening: Listening | undefined;

  private constructor(apps: App[]) {
    this.device = new Device(SPRINGBOARD, 'Home', apps);
  }

  static async start({ apps }: { apps: App[] }): Promise<Wda> {
    const wda = new Wda(apps);
    const driver: Driver = {
      faults: wda.#faults,
      trace: 'traceback',
      heard: (request) => wda.requests.push(request),
      answer: (request) => wda.#answer(request),
      sessionId: () => wda.sessionId ?? null,
      cut: () => wda.#listening?.drop(),
    };
    wda.#listening = await listen(
      createServer({ keepAliveTimeout: 0 }, (request, response) => serve(driver, request, response)),
    );
    return wda;
  }

  get url(): string {
    return `http://127.0.0.1:${this.#listening?.port}`;
  }

  get sessionId(): string | undefined {
    return this.#session?.id;
  }

  get foreground(): string {
    return this.device.front.id;
  }

  /** Opens an app as a person would. */
  launch(id: string): void {
    this.device.launch(this.#installed(id));
  }

  /** Serves XML, or JSON with or without its envelope, whatever format is asked for. Undefined goes back to the app. */
  showCapture(text: string | undefined): void {
    this.#capture = text;
  }

  /** A system alert is SpringBoard's, and so is not in the app's own tree. */
  showAlert(title: string, buttons: string[], { system = false } = {}): void {
    this.#systemAlert = system;
    const choices = buttons.map((text) => ({ text, onTap: () => void this.alertAnswers.push(text) }));
    this.device.showDialog(SPRINGBOARD, 'Alert', dialogText(title), choices);
  }

  /** Answers in the place of a route. Gives a function that undoes this. */
  intercept(matcher: Matcher, reply: Reply): () => void {
    return this.#faults.add(matcher, reply);
  }

  /** Lets the next match take effect, and drops the connection before it is answered. */
  cutAfter(matcher: Matcher): void {
    this.#faults.add(matcher, { cut: true });
  }

  async close(): Promise<void> {
    await this.#listening?.close();
  }

  #answer(request: DriverRequest): unknown {
    const route =
      (request.session ? this.#sessionRoutes : this.#openRoutes)[request.route] ?? this.#eitherRoutes[request.route];
    if (!route) throw new DriverError('unknown command', `Unhandled endpoint: ${request.line}`);
    if (request.session && request.session !== this.sessionId)
      throw new DriverError('invalid session id', 'Session does not exist');
    return route(request);
  }

  #installed(id: unknown, error: 'unknown error' | 'session not created' = 'unknown error'): App {
    const app = id === SPRINGBOARD ? this.device.home : this.device.apps.get(String(id));
    if (app) return app;
    throw new DriverError(error, `Application "${id}" is unknown to FrontBoard.`);
  }

  /** The app that a request is about. A session's own app hides a system alert, and is missed when it dies. */
  #activeApp(request: DriverRequest): App {
    const { front, home, dialog, pids } = this.device;
    const session = request.session ? this.#session : undefined;
    if (session?.app && session.expectsRunning && !pids.has(session.app.id)) {
      const message = `The application under test with bundle id '${session.app.id}' is not running, possibly crashed`;
      throw new DriverError('invalid element state', message);
    }
    if (session?.app === front && !this.settings.respectSystemAlerts) return front;
    return dialog && this.#systemAlert ? home : front;
  }

  get #landscape(): boolean {
    return this.rotation % 180 !== 0;
  }

  get #screen(): Box {
    return this.#landscape ? [0, 0, SCREEN[3], SCREEN[2]] : SCREEN;
  }

  get #size() {
    return { width: this.#screen[2], height: this.#screen[3] };
  }

  #endSession(): void {
    if (this.#session?.app && this.#session.terminates) this.device.stop(this.#session.app.id);
    this.#session = undefined;
  }

  #startSession({ body: { capabilities } }: DriverRequest) {
    this.#endSession();
    if (!isObject(capabilities))
      throw new DriverError('session not created', "'capabilities' is mandatory to create a new session");
    const first = Array.isArray(capabilities.firstMatch) ? capabilities.firstMatch[0] : {};
    const given = Object.entries({ ...asObject(first), ...asObject(capabilities.alwaysMatch) });
    const wanted = Object.fromEntries(given.map(([name, value]) => [name.replace(/^.*:/, ''), value]));
    const app = wanted.bundleId === undefined ? undefined : this.#installed(wanted.bundleId, 'session not created');
    if (app && wanted.forceAppLaunch !== false && this.device.stop(app.id)) this.restarts++;
    if (app) this.device.launch(app);
    this.settings = { ...DEFAULTS };
    const [id, elements] = [randomUUID().toUpperCase(), new Elements('stale element reference')];
    this.#session = { id, app, terminates: wanted.shouldTerminateApp !== false, expectsRunning: true, elements };
    return this.#sessionInfo();
  }

  #sessionInfo() {
    return { sessionId: this.sessionId, capabilities: { device: 'iphone', sdkVersion: '18.2' } };
  }

  #source(request: DriverRequest): unknown {
    const format = request.query.get('format')?.toLowerCase() ?? 'xml';
    if (format !== 'xml' && format !== 'json')
      throw new DriverError('invalid argument', `Unknown source format '${format}'.`);
    if (this.#capture !== undefined) {
      if (!this.#capture.trimStart().startsWith('{')) return this.#capture;
      const parsed = asObject(JSON.parse(this.#capture));
      return 'type' in parsed ? parsed : parsed.value;
    }
    const app = this.#activeApp(request);
    const { dialog, home } = this.device;
    const root = snapshot(
      app,
      this.#screen,
      Boolean(dialog),
      !this.#systemAlert || app === home ? dialog?.app : undefined,
    );
    const excluded = request.query.get('excluded_attributes')?.split(',') ?? [];
    return (format === 'xml' ? xmlSource : jsonSource)(root, excluded);
  }

  #touch(from: Point, to = from, ms = 0): void {
    const app = this.device.active;
    const onBack = app.screens.length > 1 && inside(BACK_BUTTON, from) && inside(BACK_BUTTON, to);
    if (onBack) app.taps.push('Back');
    if (onBack || (app.screens.length > 1 && from.x <= EDGE && to.x >= SCREEN[2] / 2)) app.pop();
    else app.touch(from, to, ms);
  }

  /** Keys with no keyboard to take them are lost without an error. */
  #type(text: string): void {
    const app = this.device.active;
    for (const key of text) {
      if (!app.keyboardUp) return;
      if (key === '\b' || key === '\x7f') app.erase('backward');
      else if (key === '\n') {
        app.enters++;
        app.blur();
      } else app.type(key);
    }
  }

  #element(request: DriverRequest): Placed {
    return (this.#session?.elements ?? new Elements('no such element')).get(request.element, this.#activeApp(request));
  }

  #focusedElement(request: DriverRequest): Widget {
    const { widget } = this.#element(request);
    const app = this.device.front;
    if (app.focus !== widget || !app.keyboardUp) app.focusOn(widget);
    return widget;
  }

  get #alert(): { title: string | undefined; buttons: Widget[] } {
    const [message, ...buttons] = this.device.dialog?.app.screen.widgets[0]?.children ?? [];
    if (message) return { title: message.text, buttons };
    throw new DriverError('no such alert', 'An attempt was made to operate on a modal dialog when one was not open');
  }

  #answerAlert({ body: { name } }: DriverRequest, usual: number): void {
    const { buttons } = this.#alert;
    const button = name === undefined ? buttons.at(usual) : buttons.find(({ text }) => text === name);
    if (!button) throw new DriverError('invalid element state', `Failed to find button with label '${name}' for alert`);
    button.onTap?.();
  }

  readonly #openRoutes: Routes = {
    'GET /status': () => ({
      ready: true,
      message: 'WebDriverAgent is ready to accept commands',
      state: 'success',
      os: { name: 'iOS', version: '18.2', sdkVersion: '18.2', testmanagerdVersion: 65535 },
      ios: { simulatorVersion: '18.2', ip: '127.0.0.1' },
      build: { time: 'Jan  1 2026 00:00:00', productBundleIdentifier: 'com.facebook.WebDriverAgentRunner' },
      device: 'iphone',
    }),
    'POST /session': (request) => this.#startSession(request),
    'POST /wda/homescreen': () => this.device.goHome(),
  };

  readonly #eitherRoutes: Routes = {
    'GET /source': (request) => this.#source(request),
    'GET /screenshot': () =>
      picture(this.device.active, { noise: this.largeScreenshot, landscape: this.#landscape }).toString('base64'),
    'GET /wda/activeAppInfo': (request) => {
      const { id } = this.#activeApp(request);
      // The name is the app element's identifier, which apps seldom set.
      return { pid: this.device.pids.get(id), bundleId: id, name: '', processArguments: { args: [], env: {} } };
    },
    'GET /wda/screen': () => ({ screenSize: this.#size, statusBarSize: { ...this.#size, height: 24 }, scale: SCALE }),
    'GET /window/size': () => this.#size,
    'GET /wda/locked': () => false,
    'GET /wda/device/info': () => ({ name: 'iPhone', model: 'iPhone', isSimulator: true, userInterfaceIdiom: 0 }),
    'GET /alert/text': () => this.#alert.title,
    'POST /alert/accept': (request) => this.#answerAlert(request, -1),
    'POST /alert/dismiss': (request) => this.#answerAlert(request, 0),
    'GET /orientation': () => (this.#landscape ? 'LANDSCAPE' : 'PORTRAIT'),
    'POST /orientation': ({ body }) => {
      const rotation = ROTATIONS[String(body.orientation).toUpperCase()];
      if (rotation === undefined) throw new DriverError('unknown error', 'Unable To Rotate Device');
      this.rotation = rotation;
    },
    'GET /rotation': () => ({ x: 0, y: 0, z: this.rotation }),
    'POST /rotation': ({ body: { x, y, z } }) => {
      const rotation = Object.values(ROTATIONS).find((degrees) => x === 0 && y === 0 && z === degrees);
      if (rotation === undefined) throw new DriverError('invalid argument', 'The rotation is not supported.');
      this.rotation = rotation;
    },
  };

  readonly #sessionRoutes: Routes = {
    'GET /session': () => this.#sessionInfo(),
    'DELETE /session': () => this.#endSession(),
    'GET /appium/settings': () => this.settings,
    'POST /appium/settings': ({ body }) => Object.assign(this.settings, body.settings),
    'GET /wda/alert/buttons': () => this.#alert.buttons.map(({ text }) => text),
    'POST /wda/tap': ({ body }) => this.#touch(point(body.x, body.y)),
    'POST /wda/touchAndHold': ({ body }) => this.#touch(point(body.x, body.y), undefined, Number(body.duration) * 1000),
    'POST /wda/dragfromtoforduration': ({ body }) =>
      this.#touch(point(body.fromX, body.fromY), point(body.toX, body.toY), Number(body.duration) * 1000),
    'POST /actions': ({ body }) => {
      for (const { from, to, ms } of strokes(body)) this.#touch(from, to, ms);
    },
    'POST /wda/keys': ({ body: { value } }) => {
      if (!Array.isArray(value)) throw new DriverError('unknown error', 'unrecognized selector sent to instance');
      this.#type(value.join(''));
    },
    'POST /wda/keyboard/dismiss': ({ body: { keyNames } }) => {
      const app = this.device.active;
      if (!app.keyboardUp) return;
      if (Array.isArray(keyNames) && Object.values(RETURN_KEY).some((name) => keyNames.includes(name)))
        this.#type('\n');
      else if (this.canDismissKeyboard) app.blur();
      else throw new DriverError('invalid element state', 'Did not know how to dismiss the keyboard.');
    },
    'GET /element/active': (request) => {
      const { focus } = this.#activeApp(request);
      if (!focus) throw new DriverError('no such element', 'unable to find an element');
      return this.#session?.elements.add(focus);
    },
    'GET /element/:id/rect': (request) => rect(this.#element(request).box),
    'GET /element/:id/text': (request) => elementValue(this.#element(request).widget) ?? '',
    'GET /element/:id/attribute/value': (request) => elementValue(this.#element(request).widget),
    'POST /element/:id/clear': (request) => this.device.front.setValue(this.#focusedElement(request), ''),
    'POST /element/:id/value': (request) => {
      const text = request.body.value ?? request.body.text;
      if (text === undefined)
        throw new DriverError('invalid argument', "Neither 'value' nor 'text' parameter is provided");
      this.#focusedElement(request);
      this.#type([text].flat().join(''));
    },
    // An app that is running is only brought to the front.
    'POST /wda/apps/launch': ({ body }) => {
      this.launch(String(body.bundleId));
      if (this.#session?.app === this.device.front) this.#session.expectsRunning = true;
    },
    'POST /wda/apps/activate': ({ body }) => this.launch(String(body.bundleId)),
    'POST /wda/apps/terminate': ({ body }) => {
      if (this.#session && this.#session.app?.id === body.bundleId) this.#session.expectsRunning = false;
      return this.device.stop(String(body.bundleId));
    },
    'POST /wda/apps/state': ({ body }) => {
      if (!this.device.pids.has(String(body.bundleId))) return 1;
      return this.foreground === body.bundleId ? 4 : 3;
    },
    'POST /wda/pressButton': ({ body }) => {
      const name = String(body.name).toLowerCase();
      if (name === 'home') this.device.goHome();
      else if (name !== 'volumeup' && name !== 'volumedown')
        throw new DriverError('unknown error', `The button '${body.name}' is unknown.`);
    },
    'POST /url': ({ body: { url, bundleId } }) => {
      if (typeof url !== 'string') throw new DriverError('invalid argument', 'URL is required');
      const opens = (app: App) => app.options.schemes?.includes(url.replace(/:.*/s, ''));
      const app = bundleId ? this.#installed(bundleId) : [...this.device.apps.values()].find(opens);
      if (!app) throw new DriverError('unknown error', `No application can open '${url}'.`);
      this.device.launch(app);
      app.openLink(url);
    },
  };
}
