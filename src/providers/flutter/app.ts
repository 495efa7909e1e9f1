import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import type { Attempt } from '../../apps/model/attempt.ts';
import { type ActionClock, CaptureLog, type Stamp } from '../../apps/model/capture-log.ts';
import type { CapturePage, CaptureQuery } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import { Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { type Endpoint, openSocket } from './endpoint.ts';
import { HttpProfile } from './http-profile.ts';
import { FlutterIsolate } from './isolate.ts';
import { DartLogs } from './logs.ts';
import { Reloader } from './reloader.ts';
import { disconnected, METHOD_NOT_FOUND, rpcCodeOf, type VmEvent, VmService } from './vm-service.ts';
import { readWidgets, type WidgetQuery } from './widgets.ts';

/** Requests are also fetched unasked, so that a restart or a crash loses few of them. */
const FETCH_EVERY_MS = 1000;

/** How long a call waits for what it could do without. */
const BRIEF_MS = 1000;

const MAX_EVENT_DATA_LENGTH = 4000;

/** Events that come with every frame, or only tell tools of their own settings. */
const NOISE =
  /^(Flutter\.(Frame|ImageSizesForFrame|RebuiltWidgets|RepaintWidgets|ServiceExtensionStateChanged)|HttpTimelineLoggingStateChange|SocketProfilingStateChange)$/;

const navigationSchema = z.object({ route: z.object({ settings: z.object({ name: z.string() }) }) });

/** A running debug or profile build of a Flutter app, through its Dart VM service. */
export class FlutterApp {
  readonly #isolate: FlutterIsolate;
  readonly #reloader: Reloader;
  readonly #requests: HttpProfile;
  readonly #logs: DartLogs;
  readonly #events: CaptureLog<{ type: string; route?: string; data?: unknown }>;
  /** The device's time when the connection was made. */
  #joinedAtMs = 0;

  static async connect(endpoint: Endpoint, clock: ActionClock, deadline: Deadline): Promise<FlutterApp> {
    const app = new FlutterApp(new VmService(await openSocket(endpoint, deadline)), clock);
    try {
      await app.#follow(deadline);
      return app;
    } catch (error) {
      app.close();
      throw error;
    }
  }

  private constructor(
    private readonly vm: VmService,
    private readonly clock: ActionClock,
  ) {
    this.#events = new CaptureLog('events', clock);
    this.#requests = new HttpProfile(vm, clock);
    this.#logs = new DartLogs(vm, new CaptureLog('logs', clock));
    this.#reloader = new Reloader(vm);
    this.#isolate = new FlutterIsolate(vm, (change, isolateId) => {
      this.#events.add({ type: `isolate.${change}` });
      if (change === 'exited') this.#requests.abandon(isolateId);
      void this.#fetchQuietly();
    });
  }

  get isClosed(): boolean {
    return this.vm.isClosed;
  }

  close(): void {
    this.#requests.stop();
    this.vm.close();
  }

  async widgets(query: WidgetQuery, deadline: Deadline): Promise<JsonObject> {
    if (this.isClosed) throw disconnected();
    return this.#isolate.use((isolateId) => readWidgets(this.vm, isolateId, query, deadline), deadline);
  }

  async reload(restart: boolean, attempt: Attempt) {
    const { deadline } = attempt;
    // A tool may have only just attached.
    await this.vm.catchUp(deadline);
    const method = this.#reloader.methodFor(restart);
    if (restart) await this.#fetchQuietly(deadline.within(BRIEF_MS));
    const isolateId = await this.#isolate.use(async (id) => id, deadline);
    const startedAt = Date.now();
    await attempt.request('reloading', async () => {
      await this.#reloader.run(method, isolateId, deadline);
      deadline.step('waiting for Flutter to start again');
      if (restart && !(await this.#isolate.replaces(isolateId, deadline))) throw deadline.timeout();
    });
    if (restart) await this.#fetchQuietly(deadline.within(BRIEF_MS));
    const kind = restart ? 'restart' : 'reload';
    this.#events.add({ type: `hot.${kind}` });
    return { kind, durationMs: Date.now() - startedAt };
  }

  /** What was captured stays readable after the connection has closed, when it may explain a crash. */
  async capture(query: CaptureQuery, deadline: Deadline): Promise<CapturePage> {
    if (query.stream === 'state') {
      const message =
        "The Dart VM service doesn't know what an app counts as its state. Read its widgets, or have it post the state with dart:developer's postEvent and read the events.";
      throw new TillerError('unsupported', message);
    }
    if (query.stream === 'network') {
      if (!this.isClosed) await this.#isolate.use((id) => this.#requests.fetch(id, deadline), deadline);
      return this.#requests.log.read(query);
    }
    await this.vm.catchUp(deadline.within(BRIEF_MS)).catch(() => deadline.throwIfCancelled());
    if (query.stream === 'events') return this.#events.read(query);
    await deadline.race(this.#logs.flush());
    return this.#logs.log.read(query);
  }

  async #follow(deadline: Deadline): Promise<void> {
    await this.#isolate.follow(deadline);
    try {
      this.#joinedAtMs = await this.#isolate.use((id) => this.#requests.fetch(id, deadline), deadline);
    } catch (error) {
      if (rpcCodeOf(error) !== METHOD_NOT_FOUND) throw error;
    }
    const listeners: Record<string, (event: VmEvent, stamp: Stamp) => void> = {
      Service: (event) => this.#reloader.hear(event),
      Stdout: (event, stamp) => this.#logs.output('stdout', event, stamp),
      Stderr: (event, stamp) => this.#logs.output('stderr', event, stamp),
      Logging: (event, stamp) => this.#logs.record(event, stamp),
      Extension: (event, stamp) => this.#hearExtension(event, stamp),
    };
    await Promise.all(
      Object.entries(listeners).map(([stream, listener]) =>
        this.vm.listen(stream, (event) => listener(event, this.#stampOf(event)), deadline),
      ),
    );
    void this.#keepFetching();
  }

  /** DDS replays its history to each new client, and that is no effect of the current action. */
  #stampOf({ timestamp }: VmEvent): Stamp {
    const isHistory = timestamp !== undefined && timestamp + 1 < this.#joinedAtMs;
    return isHistory ? this.#requests.stampOf(timestamp) : this.clock.now();
  }

  #hearExtension(event: VmEvent, stamp: Stamp): void {
    const { extensionKind: type, extensionData } = event;
    if (type === 'Flutter.Error') this.#logs.flutterError(event, stamp);
    else if (typeof type === 'string' && !NOISE.test(type)) {
      const { __destinationStream: _, ...data } = isRecord(extensionData) ? extensionData : {};
      const json = JSON.stringify(data);
      const route = navigationSchema.safeParse(data).data?.route.settings.name;
      const shown = json.length > MAX_EVENT_DATA_LENGTH ? shorten(json, MAX_EVENT_DATA_LENGTH) : data;
      this.#events.add({ type, route, data: shown }, stamp);
    }
  }

  async #keepFetching(): Promise<void> {
    while (!this.isClosed) {
      await setTimeout(FETCH_EVERY_MS, undefined, { ref: false });
      await this.#fetchQuietly();
    }
  }

  /** A failure that lasts is reported by the next read of the network stream. */
  async #fetchQuietly(deadline = new Deadline(MAX_WAIT_MS)): Promise<void> {
    const { id } = this.#isolate;
    if (id !== undefined) await this.#requests.fetch(id, deadline).catch(() => {});
  }
}
