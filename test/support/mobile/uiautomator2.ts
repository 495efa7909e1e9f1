import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import type { Duplex } from 'node:stream';
import { appiumSource, fieldText, widgetsWith } from './android-xml.ts';
import { type App, type Placed, type Point, SCALE, type Widget } from './app.ts';
import { fromPixels, pressKey } from './input.ts';
import type { Phone } from './phone.ts';
import { picture } from './picture.ts';
import {
  asObject,
  type Driver,
  DriverError,
  type DriverRequest,
  Elements,
  type Json,
  type Routes,
  serve,
  strokes,
} from './webdriver.ts';

export const HELPER = 'io.appium.uiautomator2.server';
export const HELPER_TEST = `${HELPER}.test`;
export const HELPER_PORT = 6790;
const STREAM_PORT = 7810;

const KEY = { back: 4, enter: 66 };
const DEFAULTS = {
  actionAcknowledgmentTimeout: 3000,
  allowInvisibleElements: false,
  enableMultiWindows: false,
  enableNotificationListener: true,
  ignoreUnimportantViews: false,
  keyInjectionDelay: 0,
  scrollAcknowledgmentTimeout: 200,
  mjpegScalingFactor: 50,
  mjpegServerFramerate: 10,
  mjpegServerScreenshotQuality: 50,
  shutdownOnPowerDisconnect: true,
  snapshotMaxDepth: 70,
  trackScrollEvents: true,
  waitForIdleTimeout: 10000,
  waitForSelectorTimeout: 10000,
};

function required(body: Json, field: string): unknown {
  const value = body[field];
  if (value === undefined || value === null)
    throw new DriverError('invalid argument', `The mandatory field '${field}' is not present in JSON`);
  return value;
}

function offset(body: Json, gesture: string): Point {
  if (!body.offset)
    throw new DriverError('invalid argument', `${gesture} offset coordinates must be provided if element is not set`);
  const at = asObject(body.offset);
  return fromPixels({ x: Number(required(at, 'x')), y: Number(required(at, 'y')) });
}

/** Appium's UiAutomator2 server, as it runs on the phone. */
export class UiAutomator2 {
  readonly requests: DriverRequest[] = [];
  settings: Json = { ...DEFAULTS };
  #session: { id: string; capabilities: unknown; elements: Elements } | undefined;
  #stopped: (() => void) | undefined;
  readonly #streams = new Set<Duplex>();
  readonly #http = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    // Deleting the session also ends the server, once it has answered.
    response.on(
      'finish',
      () =>
        request.method === 'DELETE' && response.statusCode === 200 && !this.#session && this.phone.device.stop(HELPER),
    );
    serve(this.#driver, request, response);
  });
  readonly #driver: Driver;

  constructor(private readonly phone: Phone) {
    this.#driver = {
      faults: phone.faults,
      trace: 'stacktrace',
      heard: (request) => {
        phone.roundTrips++;
        this.requests.push(request);
      },
      answer: (request) => this.#answer(request),
      sessionId: ({ session, route }) => session ?? (route === 'POST /session' ? (this.#session?.id ?? null) : 'None'),
      cut: () => phone.cut(),
    };
    phone.device.on('stop', (id) => {
      if (id !== HELPER) return;
      this.#session = undefined;
      for (const [port, address] of phone.listeners) if (address === '::') phone.listeners.delete(port);
      for (const stream of this.#streams) stream.destroy();
      this.#stopped?.();
    });
  }

  /** Settles when it is stopped. Like any instrumentation, it first stops the one that is running. */
  start(): Promise<void> {
    this.phone.device.stop(HELPER);
    this.phone.device.run(HELPER);
    // No argument moves these or names an interface. A port that is taken is given up, and not tried again.
    const { listeners } = this.phone;
    for (const port of [HELPER_PORT, STREAM_PORT]) if (!listeners.has(port)) listeners.set(port, '::');
    return new Promise((resolve) => {
      this.#stopped = resolve;
    });
  }

  accept(stream: Duplex): void {
    this.#streams.add(stream);
    stream.on('close', () => this.#streams.delete(stream));
    this.#http.emit('connection', stream);
  }

  #answer(request: DriverRequest): unknown {
    const route = (request.session ? this.#sessionRoutes : this.#openRoutes)[request.route];
    if (!route) throw new DriverError('unknown command', 'The requested resource could not be found');
    if (request.session && request.session !== this.#session?.id)
      throw new DriverError('invalid session id', `The session identified by ${request.session} is not known`);
    return route(request);
  }

  get #app(): App {
    const app = this.phone.device.listening;
    if (app) return app;
    const message = 'Timed out after 10000ms waiting for the root AccessibilityNodeInfo in the active window.';
    throw new DriverError('unknown error', message);
  }

  get #focused(): Widget {
    const { focus } = this.#app;
    if (focus) return focus;
    throw new DriverError(
      'no such element',
      'An element could not be located on the page using the given search parameters',
    );
  }

  #element({ element }: DriverRequest): Placed {
    return (this.#session?.elements ?? new Elements('no such element')).get(element, this.#app);
  }

  #text(widget: Widget): string {
    return widget.kind === 'field' ? fieldText(widget, this.phone.isFlutter(this.#app)) : (widget.text ?? '');
  }

  #setText(field: Widget, body: Json): void {
    const sent = String(required(body, 'text'));
    if (field.kind !== 'field' || field.enabled === false) {
      const message = `Cannot set the element to '${sent}'. Did you interact with the correct element?`;
      throw new DriverError('invalid element state', message);
    }
    const enter = sent.endsWith('\\n');
    // It appends to what it can read, which for a password is bullets. Text that outlasts a clear is taken for a hint,
    // so a field that has a hint loses what it held.
    const kept = body.replace === true || this.#text({ ...field, value: '' }) ? '' : this.#text(field);
    this.#app.setValue(field, kept + (enter ? sent.replaceAll('\\n', '') : sent));
    if (enter) pressKey(this.phone.device, KEY.enter);
  }

  readonly #openRoutes: Routes = {
    'GET /status': () => {
      const manifest = this.phone.packages.get(HELPER)?.manifest;
      const build = { version: manifest?.versionName, versionCode: manifest?.versionCode };
      return { ready: true, message: 'UiAutomator2 Server is ready to accept commands', build };
    },
    'GET /sessions': () => (this.#session ? [{ id: this.#session.id, capabilities: this.#session.capabilities }] : []),
    'POST /session': ({ body }) => {
      const capabilities = required(body, 'capabilities');
      this.#session = { id: randomUUID(), capabilities, elements: new Elements('no such element') };
      this.settings = { ...DEFAULTS };
      return { sessionId: this.#session.id, capabilities };
    },
  };

  readonly #sessionRoutes: Routes = {
    'DELETE /session': () => {
      this.#session = undefined;
    },
    'GET /source': () => {
      const allWindows = this.settings.enableMultiWindows === true;
      if (!allWindows) void this.#app;
      return this.phone.capture?.xml ?? appiumSource(this.phone, allWindows);
    },
    'GET /screenshot': () => picture(this.phone.device.active).toString('base64'),
    'GET /appium/settings': () => this.settings,
    'POST /appium/settings': ({ body }) => void Object.assign(this.settings, required(body, 'settings')),
    'POST /appium/gestures/click': ({ body }) => this.phone.device.touch(offset(body, 'Click')),
    'POST /appium/gestures/long_click': ({ body }) => {
      const at = offset(body, 'Long click');
      this.phone.device.touch(at, at, Number(body.duration ?? 500));
    },
    'POST /actions': ({ body }) => {
      for (const { from, to, ms } of strokes(body)) this.phone.device.touch(fromPixels(from), fromPixels(to), ms);
    },
    'POST /back': () => pressKey(this.phone.device, KEY.back),
    'POST /appium/device/press_keycode': ({ body }) =>
      pressKey(this.phone.device, Number(required(body, 'keycode')), Number(body.metastate ?? 0)),
    'GET /element/active': () => this.#session?.elements.add(this.#focused),
    'POST /elements': ({ body }) => {
      const tests = /^\/\/\*\[(.*)\]$/.exec(String(required(body, 'selector')))?.[1]?.split(' and ');
      if (body.strategy !== 'xpath' || !tests)
        throw new DriverError('invalid argument', 'The stand-in takes only XPath that compares attributes');
      const wanted = Object.fromEntries(tests.map((test) => /^@([\w-]+)='(.*)'$/.exec(test)?.slice(1) ?? [test, '']));
      return widgetsWith(this.phone, wanted).map((widget) => this.#session?.elements.add(widget));
    },
    'POST /keys': ({ body }) => this.#setText(this.#focused, body),
    'POST /element/:id/value': (request) => this.#setText(this.#element(request).widget, request.body),
    'POST /element/:id/clear': (request) => this.#app.setValue(this.#element(request).widget, ''),
    'GET /element/:id/text': (request) => this.#text(this.#element(request).widget),
    'GET /element/:id/rect': (request) => {
      const [left, top, right, bottom] = this.#element(request).shown ?? [0, 0, 0, 0];
      return { x: left * SCALE, y: top * SCALE, width: (right - left) * SCALE, height: (bottom - top) * SCALE };
    },
  };
}
