import { CaptureLog } from '../../apps/model/capture-log.ts';
import type { IosTasks } from '../../apps/model/device.ts';
import type { AppAccess } from '../../apps/model/provider.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { announcedUrl } from '../flutter/endpoint.ts';
import { describeForeground } from '../native/describe.ts';
import { savePicture } from '../native/picture.ts';
import { PhoneProvider, type TaskHandlers, type VerbRequest } from '../native/provider.ts';
import { TouchScreen } from '../native/touch-screen.ts';
import { examine } from './doctor.ts';
import { IosDriver } from './driver.ts';
import { Wda } from './wda.ts';
import { Xcode } from './xcode.ts';

/** One iPhone or simulator: its screen through WebDriverAgent, and the rest through Xcode's tools. */
export class IosProvider extends PhoneProvider<IosTasks> {
  readonly #xcode: Xcode;
  readonly #agents = new Map<string, { wda: Wda; driver: IosDriver; screen: TouchScreen }>();
  readonly #logs = new Map<string, { log: CaptureLog<object>; following?: { ended: boolean } }>();

  constructor(
    private readonly deviceId: string,
    env: Record<string, string>,
  ) {
    super();
    this.#xcode = new Xcode(env);
  }

  async observe(request: VerbRequest<'observe'>, deadline: Deadline) {
    if (request.access?.provider === 'flutter') this.flutter.warm(request);
    return this.#agent(request.access).screen.observe(request, deadline);
  }

  async act(request: VerbRequest<'act'>, deadline: Deadline) {
    return this.#agent(request.access).screen.act(request, deadline);
  }

  async capture(request: VerbRequest<'capture'>, deadline: Deadline) {
    const { view: app, access, ...query } = request;
    if (access?.provider === 'flutter') return (await this.flutter.get(request, deadline)).capture(query, deadline);
    if (query.stream !== 'logs') {
      const message = `iOS shows no other program an app's ${query.stream}. ios-logs has its system log, and the provider flutter a Flutter app's streams.`;
      throw new TillerError('unsupported', message);
    }
    if (!this.#xcode.isInstalled)
      throw new TillerError('unsupported', "The system log comes from Xcode's tools, which this machine doesn't have.");
    const stream = this.#logs.get(app) ?? { log: new CaptureLog('logs', this.clock) };
    this.#logs.set(app, stream);
    if (stream.following?.ended !== false) {
      const source = await this.#xcode.logOf(this.deviceId, app, deadline);
      stream.following = await source.follow((item) => stream.log.add(item), deadline);
      // The log is heard only from now on.
      stream.log.miss(this.clock.now());
    }
    return stream.log.read(query);
  }

  async screenshot(request: VerbRequest<'screenshot'>, deadline: Deadline) {
    deadline.step('taking a screenshot');
    if (!request.access?.wdaUrl) return savePicture(await this.#xcode.screenshot(this.deviceId, deadline), request);
    const base64 = await this.#agent(request.access).wda.get('/screenshot', deadline);
    return savePicture(Buffer.from(String(base64), 'base64'), request);
  }

  protected readonly tasks: TaskHandlers<IosTasks> = {
    ...this.flutterTasks,
    devices: async (_, deadline) => ({ devices: await this.#xcode.devices(deadline) }),
    doctor: async ({ access }, deadline) => ({ findings: await examine(this.#xcode, access?.wdaUrl, deadline) }),
    status: async ({ view, access }, deadline) => {
      if (!access?.wdaUrl) return { device: await this.#xcode.find(this.deviceId, deadline) };
      const wda = await this.#wdaStatus(access, deadline);
      return { wda, foreground: describeForeground(await this.#agent(access).driver.front(deadline), view).foreground };
    },
    wdaStatus: ({ access }, deadline) => this.#wdaStatus(access, deadline),
    sessionCreate: async ({ access }, deadline) => ({ wdaSessionId: await this.#agent(access).wda.session(deadline) }),
    sessionClose: async ({ access }, deadline) => ({ closed: await this.#agent(access).wda.closeSession(deadline) }),
    // Tiller leaves nothing running on an iOS device.
    reset: async () => {},
    close: async () => this.flutter.close(),
    launch: this.changing(async ({ view: bundleId, access, terminateExisting }, attempt) => {
      if (!access?.wdaUrl) return this.#xcode.launch(this.deviceId, bundleId, terminateExisting, attempt);
      for (const verb of terminateExisting ? ['terminate', 'launch'] : ['activate'])
        await this.#agent(access).wda.controlApp(attempt, verb, bundleId);
      return { bundleId };
    }),
    stop: this.changing(async ({ view: bundleId, access }, attempt) => ({
      bundleId,
      wasRunning: await this.#agent(access).wda.controlApp(attempt, 'terminate', bundleId),
    })),
    install: this.changing(({ appPath }, attempt) => this.#xcode.install(this.deviceId, appPath, attempt)),
    privacy: this.changing(({ view, change, service }, attempt) =>
      this.#xcode.privacy(this.deviceId, change, service, view, attempt),
    ),
  };

  protected forgetScreen(): void {
    for (const { screen } of this.#agents.values()) screen.forget();
  }

  protected async findVmService(app: string, deadline: Deadline) {
    const search = this.#xcode.logOf(this.deviceId, app, deadline).then((log) => log.recent('listening on', deadline));
    const url = announcedUrl(await search.catch(() => ''));
    return url === undefined ? undefined : { url };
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
      agent = { wda, driver, screen: new TouchScreen(driver, this.clock) };
      this.#agents.set(wdaUrl, agent);
    }
    agent.wda.pinned = wdaSessionId;
    return agent;
  }
}
