import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { locateBrowser } from '../../browser/locate.ts';
import { clearProfile } from '../../browser/profile.ts';
import { browserSettings } from '../../browser/settings.ts';
import { ownProcessEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { makePrivateFolder } from '../../core/files.ts';
import { Child } from '../../process/child.ts';
import type { HostApi, UiApi } from '../protocol/messages.ts';
import { windowSettings } from '../settings/sections.ts';
import type { WindowServices } from './services.ts';

const MAX_FRAME_BYTES = 64 * 1024 * 1024;
const CLOSE_MS = 3000;
const LAST_ANSWER_MS = 2000;

type Answer<Api extends { [Name in Method]: (request: never) => unknown }, Method extends keyof Api> = Promise<
  Awaited<ReturnType<Api[Method]>>
>;

export const windowLost = () =>
  new TillerError('no_window', 'The window was closed during this request. `tiller open` brings it back.');

/** One load of the window's page. A page that is loaded again knows nothing of what the last one was sent. */
export class UiConnection {
  constructor(private readonly window: Window) {}

  ask<Method extends keyof UiApi>(method: Method, ...[params]: Parameters<UiApi[Method]>) {
    return this.window.ask('page', { method, params }) as Answer<UiApi, Method>;
  }

  /** The window doesn't close before it has answered. Undefined when the page has gone or hangs. */
  askBeforeClosing<Method extends keyof UiApi>(method: Method, ...params: Parameters<UiApi[Method]>) {
    const answer = new Deadline(LAST_ANSWER_MS).race(this.ask(method, ...params)).catch(() => undefined);
    this.window.lastAnswer = answer;
    return answer;
  }

  /** For what nobody waits on. The host logs the page's own errors. */
  tell<Method extends keyof UiApi>(method: Method, ...params: Parameters<UiApi[Method]>): Promise<unknown> {
    return this.ask(method, ...params).catch(() => {});
  }
}

/** A browser window, in a host process of its own. */
export class Window {
  readonly ended: Promise<void>;
  readonly #child: Child;
  /** Closing waits for this. The page answers in order, so only the latest question counts. */
  lastAnswer: Promise<unknown> | undefined;

  constructor(
    readonly profile: string,
    readonly headless: boolean,
    private readonly env: Record<string, string>,
    private readonly services: WindowServices<'settings' | 'logger'>,
    onMessage: (message: unknown) => void,
  ) {
    const { logger } = services;
    this.#child = new Child({
      command: [process.execPath, join(__dirname, 'window.cjs')],
      cwd: '/',
      env: ownProcessEnvironment(env),
      maxFrameBytes: MAX_FRAME_BYTES,
      serve: (method, params) => (method === 'fault' ? logger.error('window page', params) : onMessage(params)),
      lost: windowLost,
    });
    this.ended = this.#child.ended.then(() => {
      if (this.#child.output) logger.error(`window host ${this.pid}`, this.#child.output);
      return clearProfile(profile, false);
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  start(scale: number): Promise<void> {
    const { profile, headless, services } = this;
    const { path, args } = services.settings.get(browserSettings);
    const { width, height } = services.settings.get(windowSettings);
    const size =
      headless || !existsSync(profile)
        ? { width: Math.round(width * scale), height: Math.round(height * scale) }
        : undefined;
    const program = locateBrowser(path, this.env);
    makePrivateFolder(profile);
    return this.ask('start', { program, profile, headless, args, size });
  }

  ask<Method extends keyof HostApi>(method: Method, ...[params]: Parameters<HostApi[Method]>) {
    // The other end is the host of this same build.
    return this.#child.channel.call(method, params) as Answer<HostApi, Method>;
  }

  async close(): Promise<void> {
    await this.lastAnswer;
    await new Deadline(CLOSE_MS).race(this.ask('close')).catch(() => {});
    await this.#child.kill(new TillerError('no_window', 'The window was closed during this request.'));
    await this.ended;
  }
}
