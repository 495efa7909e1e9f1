import type { AppAction } from '../../apps/model/actions.ts';
import { Attempt } from '../../apps/model/attempt.ts';
import type { AndroidTasks } from '../../apps/model/device.ts';
import { type ScreenAddress, unlessEmpty } from '../../apps/model/provider.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { announcedUrl, type Endpoint } from '../flutter/endpoint.ts';
import { describeForeground } from '../native/describe.ts';
import { savePicture } from '../native/picture.ts';
import { PhoneProvider, type TaskHandlers, type VerbRequest } from '../native/provider.ts';
import { TouchScreen } from '../native/touch-screen.ts';
import { readApk } from './apk.ts';
import { AndroidApp } from './app.ts';
import { AppLog } from './app-log.ts';
import { examine, listDevices } from './doctor.ts';
import { AndroidDriver } from './driver.ts';
import { Freezer } from './freezer.ts';
import { Helper, STOP_HELPER } from './helper.ts';
import { install } from './install.ts';
import { logcat } from './logcat.ts';
import { changePermission, permissionState, setAppOp } from './permissions.ts';
import { Phone } from './phone.ts';
import { AdbServer } from './server.ts';
import { sh } from './shell.ts';
import { WebViews } from './webviews.ts';
import { WINDOW_MANAGER } from './windows.ts';

/** Even with the provider h5, these go to the phone and not to the page. */
const PHONE_ACTIONS = ['keyevent', 'hideKeyboard'];

/** One Android device: its screen, its WebViews and its Flutter apps. */
export class AndroidProvider extends PhoneProvider<AndroidTasks> {
  readonly #server: AdbServer;
  readonly #phone: Phone;
  readonly #helper: Helper;
  readonly #driver: AndroidDriver;
  readonly #screen: TouchScreen;
  readonly #freezer = new Freezer();
  readonly #webViews = new WebViews();
  readonly #logs = new Map<string, AppLog>();

  constructor(serial: string, env: Record<string, string>) {
    super();
    this.#server = new AdbServer(env);
    this.#phone = new Phone(this.#server, serial);
    this.#helper = new Helper(this.#phone);
    this.#driver = new AndroidDriver(this.#phone, this.#helper);
    this.#screen = new TouchScreen(this.#driver, this.clock);
  }

  async observe(request: VerbRequest<'observe'>, deadline: Deadline) {
    const { view: app, access = {}, texts: _native, ...query } = request;
    this.#freezer.assertThawed(app);
    if (access.provider === 'flutter') this.flutter.warm(request);
    if (access.provider !== 'h5') {
      const seen = await this.#screen.observe(request, deadline);
      const { failure } = this.#helper;
      const slow = { code: 'helper_unavailable', message: `The stock tools stand in for the helper. ${failure}` };
      return failure ? { ...seen, warnings: [...(seen.warnings ?? []), slow] } : seen;
    }
    const [{ tabs: _, ...seen }, { foreground, activity, warnings }] = await Promise.all([
      this.#webViews.inPage(this.#app(app), access, deadline, async (web, view, webViewId) => {
        const { page, ...rest } = await web.observe({ view, ...query }, deadline);
        return { ...rest, page: { ...page, webViewId } };
      }),
      this.#front(app, deadline),
    ]);
    return { ...seen, activity, foreground, warnings: unlessEmpty([...(seen.warnings ?? []), ...(warnings ?? [])]) };
  }

  async act(request: VerbRequest<'act'>, deadline: Deadline) {
    const { view: app, access = {}, action, ...rest } = request;
    this.#freezer.assertThawed(app);
    if (access.provider !== 'h5') return this.#screen.act(request, deadline);
    if (PHONE_ACTIONS.includes(action.action))
      return this.#screen.act({ view: app, action, actionId: rest.actionId }, deadline);
    this.#screen.forget();
    return this.#webViews.inPage(this.#app(app), access, deadline, (web, view) => {
      this.clock.begin(rest.actionId);
      return web.act({ view, action: action as AppAction, ...rest }, deadline);
    });
  }

  async capture(request: VerbRequest<'capture'>, deadline: Deadline) {
    const { view: app, access = {}, ...query } = request;
    if (access.provider === 'flutter') return (await this.flutterApp(request, deadline)).capture(query, deadline);
    if (access.provider === 'h5') {
      this.#freezer.assertThawed(app);
      return this.#webViews.inPage(this.#app(app), access, deadline, (web, view) =>
        web.capture({ view, ...query }, deadline),
      );
    }
    if (query.stream === 'network' || query.stream === 'state') {
      const flutter = query.stream === 'network' ? ', and flutter that of a Flutter app' : '';
      const message = `Android shows no other program a native app's ${query.stream}. The provider h5 has that of a WebView${flutter}.`;
      throw new TillerError('unsupported', message);
    }
    const log = this.#logs.get(app) ?? new AppLog(this.#app(app), this.clock);
    this.#logs.set(app, log);
    return log.read(query.stream, query, deadline);
  }

  async screenshot(request: VerbRequest<'screenshot'>, deadline: Deadline) {
    deadline.step('taking a screenshot');
    const { bytes, stderr } = await this.#phone.run('screencap -p', deadline);
    return savePicture(bytes.length > 0 ? bytes : Buffer.from(stderr), request);
  }

  protected readonly tasks: TaskHandlers<AndroidTasks> = {
    ...this.flutterTasks,
    devices: async (_, deadline) => ({ devices: await listDevices(this.#server, deadline) }),
    choose: async (_, deadline) => ({ serial: await this.#server.choose(deadline) }),
    doctor: async (_, deadline) => ({ findings: await examine(this.#server, deadline) }),
    inspect: ({ path }) => readApk(path),
    installed: ({ view }, deadline) => this.#app(view).installedHash(deadline),
    foreground: ({ view }, deadline) => this.#front(view, deadline),
    keyboard: async (_, deadline) => {
      const { keyboardUp, keyboard } = await this.#driver.windows(deadline);
      return { visible: keyboardUp, bounds: keyboard };
    },
    status: async ({ view: app }, deadline) => ({
      device: await this.#phone.describe(deadline),
      ...(app ? { app: await this.#app(app).describe(deadline) } : { packages: await this.#phone.packages(deadline) }),
      ...(await this.#front(app, deadline)),
      helper: await this.#helper.status(deadline),
      frozen: this.#freezer.apps,
    }),
    logcat: (request, deadline) => logcat(this.#app(request.view), request, deadline),
    webViews: async ({ view, access = {} }, deadline) => ({
      pages: await this.#webViews.list(this.#app(view), access, deadline),
    }),
    helperStatus: (_, deadline) => this.#helper.status(deadline),
    helperRest: (_, deadline) => this.#helper.rest(deadline),
    close: async (_, deadline) => {
      this.flutter.close();
      const thawing = this.#freezer.apps.map((app) => this.#freezer.release(new Attempt(deadline), app));
      await Promise.all([this.#helper.rest(deadline), ...thawing]);
    },
    permission: (request, deadline) => {
      const { change } = request;
      const app = this.#app(request.view);
      if (!change) return permissionState(app, request, deadline);
      return this.changing((_, attempt) => changePermission(app, attempt, request, change))(request, deadline);
    },
    launch: this.changing((request, attempt) => {
      this.#freezer.assertThawed(request.view);
      return this.#app(request.view).launch(attempt, request);
    }),
    stop: this.changing(({ view }, attempt) => this.#end(view, attempt, 'stop')),
    clear: this.changing(({ view }, attempt) => this.#end(view, attempt, 'clear')),
    freeze: this.changing(({ view, pid }, attempt) => this.#freezer.freeze(attempt, this.#app(view), pid)),
    thaw: this.changing(({ view, pid }, attempt) => this.#freezer.thaw(attempt, this.#app(view), pid)),
    appop: this.changing((request, attempt) => setAppOp(this.#app(request.view), attempt, request)),
    install: this.changing(({ apk, allowDowngrade }, attempt) =>
      install(this.#phone, attempt, apk, allowDowngrade ? ['-d'] : []),
    ),
    clearLog: this.changing(async (_, attempt) => {
      await this.#phone.change(attempt, 'clearing the log', 'logcat -c', 'logcat_failed');
    }),
    helperStart: this.changing((_, attempt) => this.#helper.install(attempt)),
    helperStop: this.changing((_, attempt) => this.#helper.stop(attempt)),
    reset: this.changing(async ({ frozen }, attempt) => {
      await this.#phone.change(attempt, 'stopping the helper', STOP_HELPER);
      const unlessEnded = (error: unknown) => hasCode(error, 'app_process_not_found') || Promise.reject(error);
      for (const app of frozen) await this.#freezer.thaw(attempt, this.#app(app)).catch(unlessEnded);
      return { helperStopped: true, thawed: frozen };
    }),
  };

  protected forgetScreen(): void {
    this.#screen.forget();
  }

  protected override flutterApp(address: ScreenAddress, deadline: Deadline) {
    this.#freezer.assertThawed(address.view);
    return super.flutterApp(address, deadline);
  }

  protected async findVmService(app: string, deadline: Deadline): Promise<Endpoint | undefined> {
    const pid = await this.#app(app).mainPid(deadline);
    const url = announcedUrl(await this.#phone.read(sh`logcat -d --pid=${pid} -s flutter`, deadline));
    return url ? { url, open: (limit) => this.#phone.dial(`tcp:${new URL(url).port}`, limit) } : undefined;
  }

  #app(name: string): AndroidApp {
    return new AndroidApp(this.#phone, name);
  }

  async #end(app: string, attempt: Attempt, how: 'stop' | 'clear') {
    await this.#freezer.release(attempt, app);
    await this.#app(app).assertInstalled(attempt.deadline);
    if (how === 'stop') await this.#phone.change(attempt, `stopping ${app}`, sh`am force-stop ${app}`);
    else await this.#phone.change(attempt, `clearing the data of ${app}`, sh`pm clear ${app}`, 'clear_app_data_failed');
    return { packageName: app, method: how === 'clear' ? 'pm-clear' : undefined };
  }

  async #front(app: string, deadline: Deadline) {
    const { front } = await this.#driver.windows(deadline);
    return describeForeground(front ?? { app: undefined, window: '', source: WINDOW_MANAGER }, app);
  }
}
