import type { AppAction, TouchAction } from '../../apps/model/actions.ts';
import type { AndroidTask, DeviceProvider } from '../../apps/model/device.ts';
import type {
  ActRequest,
  CaptureQuery,
  Observation,
  PictureRequest,
  Query,
  ScreenAddress,
} from '../../apps/model/provider.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { FlutterApps } from '../flutter/apps.ts';
import { Attempt } from '../native/attempt.ts';
import { foregroundOf, warningsOf } from '../native/foreground.ts';
import { savePicture } from '../native/picture.ts';
import { TouchScreen } from '../native/touch-screen.ts';
import { readApk } from './apk.ts';
import { AppLog } from './app-log.ts';
import { describeListed, examine } from './doctor.ts';
import { AndroidDriver } from './driver.ts';
import { Freezer } from './freezer.ts';
import { Helper, STOP_HELPER } from './helper.ts';
import { install, installedHash } from './install.ts';
import { logcat } from './logcat.ts';
import { clearData, describeApp, describeDevice, launch, listPackages, setAppOp, stopApp } from './packages.ts';
import { changePermission, permissionState } from './permissions.ts';
import { Phone } from './phone.ts';
import { AdbServer } from './server.ts';
import { findVmService } from './vm-service.ts';
import { WebViews } from './webviews.ts';

/** Even with the provider h5, these go to the phone and not to the page. */
const PHONE_ACTIONS = ['keyevent', 'hideKeyboard'];

type Request = ScreenAddress & AndroidTask & { actionId?: string };

/** One Android device: its screen, its WebViews and its Flutter apps. */
export class AndroidProvider implements DeviceProvider<AndroidTask> {
  readonly #server: AdbServer;
  readonly #phone: Phone;
  readonly #helper: Helper;
  readonly #driver: AndroidDriver;
  readonly #screen: TouchScreen;
  readonly #freezer: Freezer;
  readonly #webViews: WebViews;
  readonly #flutter: FlutterApps;
  readonly #logs = new Map<string, AppLog>();

  constructor(serial: string, env: Record<string, string>, pageSource: () => string) {
    this.#server = new AdbServer(env);
    this.#phone = new Phone(this.#server, serial);
    this.#helper = new Helper(this.#phone);
    this.#driver = new AndroidDriver(this.#phone, this.#helper);
    this.#screen = new TouchScreen(this.#driver);
    this.#freezer = new Freezer(this.#phone);
    this.#webViews = new WebViews(this.#phone, pageSource);
    this.#flutter = new FlutterApps(this.#screen.clock, (app, deadline) => findVmService(this.#phone, app, deadline));
  }

  async observe(request: ScreenAddress & Query, deadline: Deadline): Promise<Observation> {
    const { view: app, access = {}, texts: _native, ...query } = request;
    this.#freezer.assertThawed(app);
    if (access.provider === 'flutter') this.#flutter.warm(request);
    if (access.provider !== 'h5') {
      const seen = await this.#screen.observe(request, deadline);
      const { failure } = this.#helper;
      const slow = { code: 'helper_unavailable', message: `The stock tools stand in for the helper. ${failure}` };
      return failure ? { ...seen, warnings: [...(seen.warnings ?? []), slow] } : seen;
    }
    const [{ tabs: _, ...seen }, { foreground, activity, warnings }] = await Promise.all([
      this.#webViews.inPage(app, access, deadline, async (web, view, webViewId) => {
        const { page, ...rest } = await web.observe({ view, ...query }, deadline);
        return { ...rest, page: { ...page, webViewId } };
      }),
      this.#front(app, deadline),
    ]);
    const all = [...(seen.warnings ?? []), ...(warnings ?? [])];
    return { ...seen, activity, foreground, warnings: all.length > 0 ? all : undefined };
  }

  async act(request: ScreenAddress & ActRequest<AppAction | TouchAction>, deadline: Deadline) {
    const { view: app, access = {}, action, ...rest } = request;
    this.#freezer.assertThawed(app);
    // The runtime has checked the action against this provider's list.
    if (access.provider !== 'h5') return this.#screen.act({ ...request, action: action as TouchAction }, deadline);
    if (PHONE_ACTIONS.includes(action.action))
      return this.#screen.act({ view: app, action: action as TouchAction, actionId: rest.actionId }, deadline);
    this.#screen.forget();
    return this.#webViews.inPage(app, access, deadline, (web, view) => {
      this.#screen.clock.begin(rest.actionId);
      return web.act({ view, action: action as AppAction, ...rest }, deadline);
    });
  }

  async capture(request: ScreenAddress & CaptureQuery, deadline: Deadline) {
    const { view: app, access = {}, ...query } = request;
    if (access.provider === 'h5' || access.provider === 'flutter') this.#freezer.assertThawed(app);
    if (access.provider === 'h5')
      return this.#webViews.inPage(app, access, deadline, (web, view) => web.capture({ view, ...query }, deadline));
    if (access.provider === 'flutter') return (await this.#flutter.get(request, deadline)).capture(query, deadline);
    if (query.stream === 'network' || query.stream === 'state') {
      const others =
        query.stream === 'network'
          ? 'h5 has that of a WebView, and flutter that of a Flutter app'
          : 'h5 has that of a WebView';
      throw new TillerError(
        'unsupported',
        `Android shows no other program a native app's ${query.stream}. The provider ${others}.`,
      );
    }
    const log = this.#logs.get(app) ?? new AppLog(this.#phone, app, this.#screen.clock);
    this.#logs.set(app, log);
    return log.read(query.stream, query, deadline);
  }

  async screenshot(request: ScreenAddress & PictureRequest, deadline: Deadline) {
    deadline.step('taking a screenshot');
    const { bytes, stderr } = await this.#phone.run('screencap -p', deadline);
    return savePicture(bytes.length > 0 ? bytes : Buffer.from(stderr), request);
  }

  async lifecycle(request: Request, deadline: Deadline): Promise<Record<string, unknown>> {
    const [phone, { view: app }] = [this.#phone, request];
    switch (request.operation) {
      case 'devices':
        return {
          devices: await Promise.all(
            (await this.#server.devices(deadline)).map((it) => describeListed(this.#server, it, deadline)),
          ),
        };
      case 'choose':
        return { serial: await this.#server.choose(deadline) };
      case 'doctor':
        return { findings: await examine(this.#server, deadline) };
      case 'inspect':
        return { ...(await readApk(request.path)) };
      case 'installed':
        return installedHash(phone, app, deadline);
      case 'foreground':
        return this.#front(app, deadline);
      case 'keyboard': {
        const { keyboardUp, keyboard } = await this.#driver.windows(deadline);
        return { visible: keyboardUp, bounds: keyboard };
      }
      case 'status':
        return {
          device: await describeDevice(phone, deadline),
          ...(app
            ? { app: await describeApp(phone, app, deadline) }
            : { packages: await listPackages(phone, deadline) }),
          ...(await this.#front(app, deadline)),
          helper: await this.#helper.status(deadline),
          frozen: this.#freezer.apps,
        };
      case 'logcat':
        return logcat(phone, app, request, deadline);
      case 'webViews':
        return { pages: await this.#webViews.list(app, request.access ?? {}, deadline) };
      case 'widgets':
        this.#freezer.assertThawed(app);
        return (await this.#flutter.get(request, deadline)).widgets(request, deadline);
      case 'reload':
        this.#freezer.assertThawed(app);
        return this.#flutter.reload(request, deadline).finally(() => this.#screen.forget());
      case 'helperStatus':
        return this.#helper.status(deadline);
      case 'helperRest':
        await this.#helper.rest(deadline);
        return {};
      case 'close':
        await Promise.all([
          this.#helper.rest(deadline),
          ...this.#freezer.apps.map((it) => this.#freezer.release(it, deadline)),
        ]);
        return {};
      default: {
        if (request.operation === 'permission' && !request.change)
          return permissionState(phone, { ...request, app }, deadline);
        const begin = () => {
          this.#screen.forget();
          this.#screen.clock.begin(request.actionId ?? '');
        };
        const work = async (attempt: Attempt) => ({
          ...(await this.#change(request, attempt)),
          dispatched: attempt.stage !== 'untouched',
          ambiguous: false,
        });
        return Attempt.run(deadline, work, begin);
      }
    }
  }

  async #change(request: Request, attempt: Attempt): Promise<object> {
    const [phone, { view: app }, { deadline }] = [this.#phone, request, attempt];
    switch (request.operation) {
      case 'launch':
        this.#freezer.assertThawed(app);
        return launch(phone, attempt, app, request);
      case 'stop':
      case 'clear':
        await this.#freezer.release(app, deadline);
        return (request.operation === 'stop' ? stopApp : clearData)(phone, attempt, app);
      case 'freeze':
      case 'thaw':
        return this.#freezer[request.operation](attempt, app, request.pid);
      case 'permission':
        return changePermission(phone, attempt, { ...request, app }, request.change ?? 'grant');
      case 'appop':
        return setAppOp(phone, attempt, app, request.op, request.mode);
      case 'install':
        await install(phone, attempt, request.apk, request.allowDowngrade ? ['-d'] : []);
        return {};
      case 'clearLog':
        await phone.change(attempt, 'clearing the log', 'logcat -c', 'logcat_failed');
        return {};
      case 'helperStart':
      case 'helperStop':
        await this.#helper[request.operation === 'helperStart' ? 'install' : 'stop'](attempt);
        return this.#helper.status(deadline);
      case 'reset':
        await phone.change(attempt, 'stopping the helper', STOP_HELPER);
        for (const frozen of request.frozen)
          await this.#freezer.thaw(attempt, frozen, undefined).catch((error) => {
            if (error.code !== 'app_process_not_found') throw error;
          });
        return { helperStopped: true, thawed: request.frozen };
      default:
        throw new Error(`Android has no task ${request.operation}.`);
    }
  }

  async #front(app: string, deadline: Deadline) {
    const { front = { app: undefined, window: '', source: 'android-window-manager' } } =
      await this.#driver.windows(deadline);
    const foreground = foregroundOf(front, app);
    const warnings = warningsOf(foreground);
    return { activity: front.activity, foreground, warnings: warnings.length > 0 ? warnings : undefined };
  }
}
