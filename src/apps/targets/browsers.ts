import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasDisplay, locateBrowser } from '../../browser/locate.ts';
import { clearProfile } from '../../browser/profile.ts';
import { browserSettings } from '../../browser/settings.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { listFolder, PRIVATE_FOLDER } from '../../core/files.ts';
import type { Logger } from '../../core/logger.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { Settings } from '../../core/settings.ts';
import type { PixelSize } from '../model/geometry.ts';
import type { MirrorProvider } from '../model/mirror.ts';
import type { Lifecycle, Provider } from '../model/provider.ts';
import { Host, type HostKind } from './host.ts';
import type { Recording } from './recording.ts';
import { type BrowserHost, TabHandle } from './tab-handle.ts';

/** So many browsers that have gone are remembered, to tell their callers why. */
const REMEMBERED = 50;

const USUAL_SIZE = { width: 1280, height: 720 };

const BROWSER_HOST: HostKind<Provider & MirrorProvider> = {
  command: ['host.cjs'],
  closeRequest: { operation: 'close' },
  lost: () => new TillerError('browser_lost', 'The browser crashed or was closed. Open another with web-open.'),
  hung: "The browser's host process hung, and was ended with its browser. Open another with web-open.",
  closed: 'The browser was closed.',
};

export interface BrowserSession {
  sessionId: string;
  runtimeEpoch: string;
  host: BrowserHost;
  /** What `web-sessions` says of it. */
  facts: {
    headless?: boolean;
    profile?: string;
    connected?: true;
    inWindow?: true;
    browser?: unknown;
    openedAtMs: number;
  };
  /** By tab. */
  queues: Map<string, SerialQueue>;
  cleared: Promise<void>;
  /** Present when it was opened with `record`. */
  recording?: Recording;
}

interface LaunchChoices {
  headless?: boolean;
  viewport?: PixelSize | null;
  device?: string | null;
  profile?: string;
  /** For a browser that is shown in the window: its display's pixels to a point. */
  shownAtScale?: number;
}

type Env = Record<string, string>;

/** The browsers that this runtime has opened or joined. They outlive their clients, and end with the runtime. */
export class Browsers {
  readonly #sessions = new Map<string, BrowserSession>();
  readonly #scratch: string;

  constructor(
    private readonly data: string,
    private readonly downloads: string,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    this.#scratch = join(data, 'browsers');
    for (const name of listFolder(this.#scratch)) void clearProfile(join(this.#scratch, name), true);
  }

  get live(): BrowserSession[] {
    return [...this.#sessions.values()].filter(({ host }) => !host.lost);
  }

  async launch(options: LaunchChoices, env: Env, deadline: Deadline) {
    const { path, args } = this.settings.get(browserSettings);
    const program = locateBrowser(path, env);
    const { headless = !hasDisplay(env), profile: name, shownAtScale } = options;
    // With a device, the size is the device's, and is undone with it.
    const viewport = (!options.device && options.viewport) || USUAL_SIZE;
    const holder = name === undefined ? undefined : this.live.find(({ facts }) => facts.profile === name);
    if (holder) {
      const { sessionId, runtimeEpoch } = holder;
      const message = `The profile ${name} is open in ${sessionId}. Use that session, or close it.`;
      throw new TillerError('profile_in_use', message, { sessionId, runtimeEpoch });
    }
    const profile =
      name === undefined ? join(this.#scratch, randomBytes(6).toString('hex')) : join(this.data, 'profiles', name);
    const attended = shownAtScale !== undefined;
    const flags = [...(shownAtScale ? [`--force-device-scale-factor=${shownAtScale}`] : []), ...args];
    const request = { program, profile, downloads: this.downloads, headless, attended, viewport, args: flags };
    const facts = { headless, profile: name, inWindow: attended || undefined };
    const keepsSession = name !== undefined;
    return this.#start({ operation: 'launch', ...request, keepsSession }, facts, env, deadline);
  }

  connect(address: string, env: Env, deadline: Deadline) {
    const request = { operation: 'connect', address, downloads: this.downloads } as const;
    return this.#start(request, { connected: true }, env, deadline);
  }

  /** A session that has gone is given too, so that it can be asked why. */
  find({ sessionId, runtimeEpoch }: { sessionId: string; runtimeEpoch?: string }): BrowserSession {
    const session = this.#sessions.get(sessionId);
    if (!session) {
      const message = `There is no browser ${sessionId}. Browsers end with their runtime. web-sessions lists the open ones, and web-open opens another.`;
      throw new TillerError('session_not_found', message, { field: 'sessionId' });
    }
    if (runtimeEpoch !== undefined && runtimeEpoch !== session.runtimeEpoch) {
      const message = `That runtimeEpoch is not ${sessionId}'s. web-sessions gives both.`;
      throw new TillerError('runtime_epoch_mismatch', message, { field: 'runtimeEpoch' });
    }
    return session;
  }

  /** Whether it has gone because somebody closed it, or so long ago that nobody knows. */
  wasClosed(sessionId: string): boolean {
    const session = this.#sessions.get(sessionId);
    return !session || session.host.lost?.code === 'session_closed';
  }

  handle({ targetId, ...ids }: { sessionId: string; runtimeEpoch?: string; targetId: string }, env: Env): TabHandle {
    const { host, queues, sessionId, runtimeEpoch } = this.find(ids);
    if (host.lost) throw host.lost;
    const queue = queues.get(targetId) ?? new SerialQueue();
    queues.set(targetId, queue);
    return new TabHandle({ platform: 'web', sessionId, runtimeEpoch, targetId }, host, queue, this.downloads, env);
  }

  async close(session: BrowserSession): Promise<void> {
    await session.host.close();
    await session.cleared;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => this.close(session)));
  }

  async #start(
    request: Extract<Lifecycle, { downloads: string }>,
    about: Partial<BrowserSession['facts']>,
    env: Env,
    deadline: Deadline,
  ) {
    const { maxSessions } = this.settings.get(browserSettings);
    if (this.live.length >= maxSessions) {
      const message = `${maxSessions} browsers are open, which is the limit (browser.maxSessions). Close one with web-close.`;
      throw new TillerError('too_many_sessions', message);
    }
    const profile = request.operation === 'launch' ? request.profile : undefined;
    if (profile) mkdirSync(profile, { recursive: true, mode: PRIVATE_FOLDER });
    const host = new Host(BROWSER_HOST, env, this.logger);
    const session: BrowserSession = {
      sessionId: `web-${randomBytes(4).toString('hex')}`,
      runtimeEpoch: crypto.randomUUID(),
      host,
      facts: { ...about, openedAtMs: Date.now() },
      queues: new Map(),
      cleared: host.ended.then(() => (profile ? clearProfile(profile, about.profile === undefined) : undefined)),
    };
    this.#sessions.set(session.sessionId, session);
    const gone = [...this.#sessions.values()].filter((other) => other.host.lost);
    for (const { sessionId } of gone.slice(0, -REMEMBERED)) this.#sessions.delete(sessionId);
    try {
      const { targetId, browser } = await host.call('lifecycle', request, deadline);
      session.facts.browser = browser;
      return { session, targetId: String(targetId) };
    } catch (error) {
      await this.close(session);
      throw error;
    }
  }
}
