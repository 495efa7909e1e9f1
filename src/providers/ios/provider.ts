import { randomBytes } from 'node:crypto';
import type { AppAction, TouchAction } from '../../apps/model/actions.ts';
import { ActionClock, CaptureLog } from '../../apps/model/capture-log.ts';
import type { DeviceProvider, IosTask } from '../../apps/model/device.ts';
import type {
  ActRequest,
  AppAccess,
  CaptureQuery,
  PictureRequest,
  Query,
  ScreenAddress,
} from '../../apps/model/provider.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { announcedUrl } from '../flutter/app.ts';
import { FlutterApps } from '../flutter/apps.ts';
import { Answered, Attempt } from '../native/attempt.ts';
import { foregroundOf } from '../native/foreground.ts';
import { savePicture } from '../native/picture.ts';
import { TouchScreen } from '../native/touch-screen.ts';
import { examine } from './doctor.ts';
import { IosDriver } from './driver.ts';
import { Wda } from './wda.ts';
import { Xcode } from './xcode.ts';

type Request = ScreenAddress & IosTask & { actionId?: string };

/** One iPhone or simulator: its screen through WebDriverAgent, and the rest through Xcode's tools. */
export class IosProvider implements DeviceProvider<IosTask> {
  readonly #clock = new ActionClock();
  readonly #xcode: Xcode;
  readonly #flutter: FlutterApps;
  readonly #agents = new Map<string, { wda: Wda; driver: IosDriver; screen: TouchScreen }>();
  readonly #logs = new Map<string, { log: CaptureLog<object>; following?: Awaited<ReturnType<Xcode['followLog']>> }>();

  constructor(
    private readonly deviceId: string,
    env: Record<string, string>,
  ) {
    this.#xcode = new Xcode(env);
    this.#flutter = new FlutterApps(this.#clock, async (app, deadline) => {
      const log = await this.#xcode.recentLog(deviceId, app, 'listening on', deadline).catch(() => '');
      const url = announcedUrl(log);
      return url === undefined ? undefined : { url };
    });
  }

  async observe(request: ScreenAddress & Query, deadline: Deadline) {
    if (request.access?.provider === 'flutter') this.#flutter.warm(request);
    return this.#agent(request.access).screen.observe(request, deadline);
  }

  async act(request: ScreenAddress & ActRequest<AppAction | TouchAction>, deadline: Deadline) {
    // The runtime has checked the action against this provider's list.
    return this.#agent(request.access).screen.act({ ...request, action: request.action as TouchAction }, deadline);
  }

  async capture(request: ScreenAddress & CaptureQuery, deadline: Deadline) {
    const { view: app, access, ...query } = request;
    if (access?.provider === 'flutter') return (await this.#flutter.get(request, deadline)).capture(query, deadline);
    if (query.stream !== 'logs') {
      const message = `iOS shows no other program an app's ${query.stream}. ios-logs has its system log, and the provider flutter a Flutter app's streams.`;
      throw new TillerError('unsupported', message);
    }
    if (!this.#xcode.isInstalled)
      throw new TillerError('unsupported', "The system log comes from Xcode's tools, which this machine doesn't have.");
    const stream = this.#logs.get(app) ?? {
      log: new CaptureLog(`logs-${randomBytes(4).toString('hex')}`, this.#clock),
    };
    this.#logs.set(app, stream);
    if (stream.following?.ended !== false) {
      stream.following = await this.#xcode.followLog(
        this.deviceId,
        app,
        ({ atMs: _, ...item }) => stream.log.add(item),
        deadline,
      );
      // The log is heard only from now on.
      stream.log.miss(this.#clock.now());
    }
    return stream.log.read(query);
  }

  async screenshot(request: ScreenAddress & PictureRequest, deadline: Deadline) {
    deadline.step('taking a screenshot');
    if (!request.access?.wdaUrl) return savePicture(await this.#xcode.screenshot(this.deviceId, deadline), request);
    const base64 = await this.#agent(request.access).wda.get('/screenshot', deadline);
    return savePicture(Buffer.from(String(base64), 'base64'), request);
  }

  async lifecycle(request: Request, deadline: Deadline): Promise<Record<string, unknown>> {
    const { view: app, access } = request;
    switch (request.operation) {
      case 'devices':
        return { devices: await this.#xcode.devices(deadline) };
      case 'doctor':
        return { findings: await examine(this.#xcode, access?.wdaUrl, deadline) };
      case 'status':
        if (!access?.wdaUrl) return { device: await this.#xcode.find(this.deviceId, deadline) };
        return {
          wda: await this.#wdaStatus(access, deadline),
          foreground: foregroundOf(await this.#agent(access).driver.front(deadline), app),
        };
      case 'wdaStatus':
        return this.#wdaStatus(access, deadline);
      case 'sessionCreate':
        return { wdaSessionId: await this.#agent(access).wda.session(deadline) };
      case 'sessionClose':
        return { closed: (await this.#agent(access).wda.closeSession(deadline)) !== undefined };
      case 'widgets':
        return (await this.#flutter.get(request, deadline)).widgets(request, deadline);
      case 'reload':
        return this.#flutter.reload(request, deadline);
      // Tiller leaves nothing running on an iOS device.
      case 'reset':
      case 'close':
        return {};
      default: {
        const begin = () => {
          for (const { screen } of this.#agents.values()) screen.forget();
          this.#clock.begin(request.actionId ?? '');
        };
        const work = async (attempt: Attempt) => ({
          ...(await this.#change(request, attempt)),
          dispatched: true,
          ambiguous: false,
        });
        return Attempt.run(deadline, work, begin);
      }
    }
  }

  async #change(request: Request, attempt: Attempt): Promise<object> {
    const [{ view: bundleId, access }, { deadline }, { deviceId }] = [request, attempt, this];
    const byWda = (route: string) =>
      attempt.send(`asking WebDriverAgent to ${route} the app`, () =>
        this.#agent(access).wda.command('POST', `/wda/apps/${route}`, { bundleId }, deadline),
      );
    const byXcode = async <T>(what: string, work: () => Promise<T>) => {
      await this.#xcode.find(deviceId, deadline);
      // A tool that has ended with an error has said how it went. One that ran out of time has not.
      return attempt.send(what, () =>
        work().catch((error) => {
          throw error instanceof TillerError && error.code !== 'timeout'
            ? new Answered(error.code, error.message, error.details)
            : error;
        }),
      );
    };
    switch (request.operation) {
      case 'launch':
        if (!access?.wdaUrl)
          return byXcode('launching', () =>
            this.#xcode.launch(deviceId, bundleId, request.terminateExisting, deadline),
          );
        if (request.terminateExisting) await byWda('terminate');
        await byWda(request.terminateExisting ? 'launch' : 'activate');
        return { bundleId };
      case 'stop':
        this.#agent(access);
        return { bundleId, wasRunning: await byWda('terminate') };
      case 'install':
        return byXcode('installing', () => this.#xcode.install(deviceId, request.appPath, deadline));
      case 'privacy':
        await byXcode('changing a permission', () =>
          this.#xcode.privacy(deviceId, request.change, request.service, bundleId, deadline),
        );
        return { bundleId, service: request.service };
      default:
        throw new Error(`iOS has no task ${request.operation}.`);
    }
  }

  async #wdaStatus(access: AppAccess | undefined, deadline: Deadline) {
    const { value, sessionId } = await this.#agent(access).wda.status(deadline);
    return { ready: isRecord(value) && value.ready !== false, wdaSessionId: sessionId ?? null, status: value };
  }

  #agent({ wdaUrl, wdaSessionId }: AppAccess = {}) {
    if (wdaUrl === undefined) {
      const message =
        'The argument wdaUrl is required: the screen is reached through WebDriverAgent, usually at http://127.0.0.1:8100. `tiller doctor` says how to start it.';
      throw new TillerError('missing_argument', message, { field: 'wdaUrl' });
    }
    let agent = this.#agents.get(wdaUrl);
    if (!agent) {
      const wda = new Wda(wdaUrl);
      const driver = new IosDriver(wda);
      agent = { wda, driver, screen: new TouchScreen(driver, this.#clock) };
      this.#agents.set(wdaUrl, agent);
    }
    agent.wda.pinned = wdaSessionId;
    return agent;
  }
}
