import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { type Attempt, unsent } from '../../apps/model/attempt.ts';
import { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { DriverError, isDriverError, JsonClient } from '../native/webdriver.ts';
import { readApk } from './apk.ts';
import { AndroidApp } from './app.ts';
import { install } from './install.ts';
import type { Phone } from './phone.ts';
import { complaintOf, type RemoteCommand, sh } from './shell.ts';

const PACKAGE = 'appium-uiautomator2-server';
const APPS = ['io.appium.uiautomator2.server', 'io.appium.uiautomator2.server.test'] as const;
const RUNNER = `${APPS[1]}/androidx.test.runner.AndroidJUnitRunner`;
const PORT = 6790;
const STREAM_PORT = 7810;
const START_MS = 30_000;
const POLL_MS = 50;
const ENDED = 'tiller-helper-ended';

/** It goes on answering after it has lost the right to read the screen, as when the shell that started it has gone. */
const BROKEN = /UiAutomation not connected/;

export const STOP_HELPER = APPS.map((app) => `am force-stop ${app}`).join('; ');

/**
 * It streams the screen to anyone, on every interface, and nothing turns that off. But it gives the stream up for good
 * if the port is taken when it starts, so a listener on loopback is put there first.
 */
const TAKE_STREAM_PORT =
  `toybox netcat -s 127.0.0.1 -p ${STREAM_PORT} -l >/dev/null 2>&1 & holder=$!; tries=0; ` +
  `while [ $((tries += 1)) -le 20 ] && kill -0 $holder && ! toybox netstat -ltn | grep -q ':${STREAM_PORT} '; do sleep 0.05; done 2>/dev/null`;

const FREE_STREAM_PORT = '{ kill $holder; wait $holder; } 2>/dev/null';

/** Where the port couldn't be taken, the stream is at least a few pixels wide. */
const BLIND_STREAM = { mjpegScalingFactor: 1, mjpegServerScreenshotQuality: 1, mjpegServerFramerate: 1 };

/** With its own waits of 10 s, a screen with a spinner would take that long to read. */
const SETTINGS = {
  waitForIdleTimeout: 1500,
  waitForSelectorTimeout: 0,
  enableMultiWindows: true,
  snapshotMaxDepth: 200,
};

/** The two APKs, if the optional package is installed. */
export function helperApks(): string[] | undefined {
  return quietly(() => {
    const load = createRequire(__filename);
    const manifest = load.resolve(`${PACKAGE}/package.json`);
    const { version } = z.object({ version: z.string() }).parse(load(manifest));
    return [`v${version}`, 'debug-androidTest'].map((name) =>
      join(dirname(manifest), 'apks', `${PACKAGE}-${name}.apk`),
    );
  });
}

/** Appium's UiAutomator2 server: an app of its own that reads the screen quickly and types any text. */
export class Helper {
  /** The package of the keyboard, whose window is a part of the helper's trees. */
  keyboardApp: string | undefined;
  /** Why it isn't used although it is installed. */
  failure: string | undefined;
  readonly #client: JsonClient;
  #session: string | undefined;
  #held: RemoteCommand | undefined;
  #joining: Promise<boolean> | undefined;
  #isWanted = true;
  #isBroken = false;

  constructor(private readonly phone: Phone) {
    this.#client = new JsonClient('the UiAutomator2 helper', (deadline) => phone.dial(`tcp:${PORT}`, deadline));
  }

  get isInUse(): boolean {
    return this.#session !== undefined;
  }

  /** Starts it if it is installed. False means that the stock tools must do. */
  async ready(deadline: Deadline): Promise<boolean> {
    if (this.isInUse || !this.#isWanted) return this.isInUse;
    // A slow start goes on after this caller's time is up, for the next.
    this.#joining ??= this.#join(new Deadline(START_MS)).finally(() => {
      this.#joining = undefined;
    });
    deadline.step('starting the UiAutomator2 helper');
    return deadline.race(this.#joining);
  }

  /** For when someone may have installed or started it since it was found missing. */
  reconsider(): void {
    [this.#isWanted, this.failure] = [true, undefined];
  }

  /** A command in its session. One that finds the helper or the session gone did nothing, and is sent once more. */
  async command(method: string, path: string, body: object | undefined, deadline: Deadline): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      if (!(await this.ready(deadline).catch(unsent)))
        unsent(new TillerError('helper_unavailable', `The UiAutomator2 helper has gone. ${this.failure ?? ''}`));
      try {
        return (await this.#client.command(method, `/session/${this.#session}${path}`, body, deadline)).value;
      } catch (error) {
        // Only its own answer shows that this command did nothing. Another's may have come after it took effect.
        const isBroken = error instanceof DriverError && BROKEN.test(error.message);
        this.#isBroken ||= isBroken;
        const didNothing =
          isBroken || hasCode(error, 'device_connection_refused') || isDriverError(error, 'invalid session id');
        if (didNothing || hasCode(error, 'device_connection_lost')) this.#session = undefined;
        if (!didNothing || tries > 1) throw error;
      }
    }
  }

  async status(deadline: Deadline) {
    const [installed, running] = [await this.#isInstalled(deadline), await this.#answers(deadline)];
    const backend = installed && this.#isWanted ? 'uiautomator2' : 'stock';
    return { installed, running, backend, problem: this.failure };
  }

  async install(attempt: Attempt) {
    const paths = helperApks();
    if (!paths) {
      const message = `The optional package ${PACKAGE} is missing. Install Tiller again without --omit=optional. The stock tools work without it.`;
      throw new TillerError('helper_unavailable', message);
    }
    for (const path of paths) {
      const apk = await readApk(path);
      const found = await new AndroidApp(this.phone, apk.packageName).installedHash(attempt.deadline);
      if (found.sha256 === apk.sha256) continue;
      // Appium signs its copy with another key, which no update can replace.
      if (found.installed)
        await this.phone.change(attempt, 'removing an old helper', sh`pm uninstall ${apk.packageName}`);
      await install(this.phone, attempt, apk, ['-g']);
      this.#session = undefined;
    }
    this.reconsider();
    if (!(await this.ready(attempt.deadline)))
      throw new TillerError('helper_unavailable', `The helper is installed, and did not start. ${this.failure ?? ''}`);
    return this.status(attempt.deadline);
  }

  /** Stops the one that was started here, so that it neither listens nor locks other tools out. The next use starts it. */
  async rest(deadline: Deadline): Promise<void> {
    await deadline.race(Promise.resolve(this.#joining)).catch(() => {});
    const held = this.#held;
    [this.#held, this.#session] = [undefined, undefined];
    this.#client.close();
    await held?.release(deadline);
  }

  /** Stops it, whoever started it, and leaves the work to the stock tools. */
  async stop(attempt: Attempt) {
    await this.phone.change(attempt, 'stopping the helper', STOP_HELPER);
    await this.rest(attempt.deadline);
    this.#isWanted = false;
    return this.status(attempt.deadline);
  }

  async #join(deadline: Deadline): Promise<boolean> {
    if (this.#isBroken) await this.phone.run(STOP_HELPER, deadline);
    this.#isBroken = false;
    if (!(await this.#answers(deadline))) {
      const isInstalled = await this.#isInstalled(deadline);
      this.failure = isInstalled ? await this.#launch(deadline) : undefined;
      this.#isWanted = isInstalled && this.failure === undefined;
      if (!this.#isWanted) return false;
    }
    // It has one session at a time, and a new one would end that of whoever else is reading.
    const listed = await this.#client.command('GET', '/sessions', undefined, deadline).catch(() => undefined);
    const capabilities = { firstMatch: [{}], alwaysMatch: {} };
    const session =
      z.array(z.object({ id: z.string() })).safeParse(listed?.value).data?.[0]?.id ??
      (await this.#client.command('POST', '/session', { capabilities }, deadline)).sessionId;
    // The stream of one that Appium started may be recording a test.
    const settings = { ...SETTINGS, ...(this.#held?.hasEnded === false && BLIND_STREAM) };
    await this.#client.command('POST', `/session/${session}/appium/settings`, { settings }, deadline);
    const keyboard = await this.phone.read('settings get secure default_input_method', deadline);
    [this.keyboardApp, this.#session] = [/^([\w.]+)\//m.exec(keyboard)?.[1], session];
    return true;
  }

  /** Gives the reason if it doesn't come up. */
  async #launch(deadline: Deadline): Promise<string | undefined> {
    await this.#held?.release(deadline);
    const line = `${TAKE_STREAM_PORT}; (am instrument -w -e disableAnalytics true ${RUNNER}; echo ${ENDED}) &`;
    const held = await this.phone.hold(line, `${STOP_HELPER}; ${FREE_STREAM_PORT}`, deadline);
    this.#held = held;
    const starting = deadline.within(START_MS - 5000);
    while (!(await this.#answers(deadline))) {
      const { text } = held.output;
      if (!starting.expired && !held.hasEnded && !text.includes(ENDED)) {
        await starting.next([held.changes], POLL_MS);
        continue;
      }
      await held.release(deadline);
      const said = complaintOf({ code: 1, text: text.replace(ENDED, '').trim() || 'it did not answer in time' });
      return `It failed to start: ${said}.`;
    }
    return undefined;
  }

  #answers(deadline: Deadline): Promise<boolean> {
    return this.#client.command('GET', '/status', undefined, deadline).then(Boolean, (error) => {
      if (hasCode(error, 'device_connection_refused', 'device_connection_lost')) return false;
      if (hasCode(error, 'device_protocol_error', 'device_refused')) return false;
      throw error;
    });
  }

  async #isInstalled(deadline: Deadline): Promise<boolean> {
    const paths = await this.phone.read(APPS.map((app) => `pm path ${app}`).join('; '), deadline);
    return (paths.match(/^package:/gm)?.length ?? 0) >= APPS.length;
  }
}
