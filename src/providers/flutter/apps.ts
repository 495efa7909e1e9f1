import type { ActionClock } from '../../apps/model/capture-log.ts';
import type { ScreenAddress } from '../../apps/model/provider.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { FlutterApp } from './app.ts';
import type { Endpoint } from './endpoint.ts';

const CONNECT_MS = 10_000;

/** A release build has no service, and is looked for no more often than this while it is driven. */
const WARM_AGAIN_MS = 10_000;

/** The connections to one device's Flutter apps. */
export class FlutterApps {
  readonly #apps = new Map<string, Promise<FlutterApp>>();
  #warmedAtMs = 0;

  constructor(
    private readonly clock: ActionClock,
    private readonly discover: (app: string, deadline: Deadline) => Promise<Endpoint | undefined>,
  ) {}

  async get({ view, access }: ScreenAddress, deadline: Deadline): Promise<FlutterApp> {
    const key = `${view} ${access?.vmServiceUrl}`;
    const known = this.#apps.get(key);
    const app = known && (await deadline.race(known.catch(() => undefined)));
    if (app && !app.isClosed) return app;
    if (this.#apps.get(key) === known) this.#apps.set(key, this.#connect(view, access?.vmServiceUrl));
    deadline.step('connecting to the Dart VM service');
    return deadline.race(this.#apps.get(key) ?? Promise.reject());
  }

  /** Connects in the background, so that the streams have what the next action causes. The screen doesn't need it. */
  warm(view: ScreenAddress): void {
    if (Date.now() - this.#warmedAtMs < WARM_AGAIN_MS) return;
    this.#warmedAtMs = Date.now();
    this.get(view, new Deadline(CONNECT_MS)).catch(() => {});
  }

  /** Leaves no app recording its requests, since it would keep all their bodies in memory. */
  close(): void {
    for (const connecting of this.#apps.values()) connecting.then((app) => app.close()).catch(() => {});
  }

  async #connect(app: string, url: string | undefined): Promise<FlutterApp> {
    const deadline = new Deadline(CONNECT_MS);
    const endpoint = url === undefined ? await this.discover(app, deadline) : { url };
    if (endpoint) return FlutterApp.connect(endpoint, this.clock, deadline);
    const message = `${app} has announced no Dart VM service in its log. Only debug and profile builds have one. Start the app again, or give vmServiceUrl, which \`flutter run\` prints. Its screen can be read and touched without it.`;
    throw new TillerError('vm_service_not_found', message);
  }
}
