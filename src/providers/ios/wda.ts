import { once } from 'node:events';
import { connect } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { type Attempt, unsent } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { isDriverError, JsonClient } from '../native/webdriver.ts';

export const START_WDA =
  "xcodebuild test -project WebDriverAgent.xcodeproj -scheme WebDriverAgentRunner -destination 'id=UDID'";

/** It answers this at once unless it has hung, which a caller should not need a whole timeout to learn. */
const STATUS_MS = 5000;

/** Stock WebDriverAgent, at one URL. */
export class Wda {
  readonly #client: JsonClient;
  readonly #origin: string;
  /** The session that the caller named. It is never replaced. */
  pinned: string | undefined;
  #session: string | undefined;
  #isOurs = false;
  #hasAnswered = false;

  constructor(address: string) {
    const url = new URL(address);
    this.#origin = url.origin;
    this.#client = new JsonClient('WebDriverAgent', (deadline) => this.#connect(url, deadline), url);
  }

  async status(deadline: Deadline) {
    const status = await this.#client
      .command('GET', '/status', undefined, deadline.within(STATUS_MS))
      .catch((error) => {
        throw error instanceof TillerError && error.code !== 'wda_unreachable' ? this.#dead(error.message) : error;
      });
    this.#hasAnswered = true;
    return status;
  }

  /** For the routes that need no session. */
  async get(path: string, deadline: Deadline): Promise<unknown> {
    if (!this.#hasAnswered) await this.status(deadline);
    try {
      return (await this.#client.command('GET', path, undefined, deadline)).value;
    } catch (error) {
      this.#hasAnswered = false;
      throw error;
    }
  }

  /** A command in a session. One that finds its session gone did nothing, and is sent again in the present one. */
  async command(method: string, path: string, body: object | undefined, deadline: Deadline): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      const session = await this.session(deadline).catch(unsent);
      const route = `/session/${encodeURIComponent(session)}${path}`;
      try {
        return (await this.#client.command(method, route, body, deadline)).value;
      } catch (error) {
        if (!isDriverError(error, 'invalid session id')) throw error;
        this.#session = undefined;
        const message = `WebDriverAgent's session ${session} has ended. Leave out wdaSessionId, and the present one is used.`;
        if (this.pinned || tries > 1) unsent(new TillerError('wda_session_lost', message, { field: 'wdaSessionId' }));
      }
    }
  }

  post(attempt: Attempt, what: string, path: string, body: object): Promise<unknown> {
    return attempt.request(what, () => this.command('POST', path, body, attempt.deadline));
  }

  controlApp(attempt: Attempt, verb: string, bundleId: string): Promise<unknown> {
    return this.post(attempt, `asking WebDriverAgent to ${verb} the app`, `/wda/apps/${verb}`, { bundleId });
  }

  /** The running session if there is one, since a new one would end it. */
  async session(deadline: Deadline): Promise<string> {
    if (this.pinned) return this.pinned;
    if (this.#session) return this.#session;
    const running = (await this.status(deadline)).sessionId;
    // Both default to true: the app would be restarted now, and killed at the end.
    const capabilities = { alwaysMatch: { forceAppLaunch: false, shouldTerminateApp: false } };
    this.#session = running ?? (await this.#client.command('POST', '/session', { capabilities }, deadline)).sessionId;
    this.#isOurs = running === undefined;
    if (!this.#session) throw new TillerError('device_protocol_error', 'WebDriverAgent gave no session.');
    return this.#session;
  }

  /** Ending someone else's session may kill their app, so that takes its id. */
  async closeSession(deadline: Deadline): Promise<boolean> {
    const session = this.pinned ?? (this.#isOurs ? this.#session : undefined);
    if (session) await this.command('DELETE', '', undefined, deadline);
    this.#session = undefined;
    return session !== undefined;
  }

  async #connect({ protocol, hostname, port }: URL, deadline: Deadline) {
    const isSecure = protocol === 'https:';
    const host = hostname.replace(/^\[|\]$/g, '');
    const address = { host, port: Number(port) || (isSecure ? 443 : 80), noDelay: true };
    const socket = isSecure ? connectSecurely(address) : connect({ ...address, autoSelectFamily: true });
    try {
      await deadline.race(once(socket, isSecure ? 'secureConnect' : 'connect'));
      return socket;
    } catch (error) {
      socket.destroy();
      throw this.#dead(errnoOf(error) ?? messageOf(error));
    }
  }

  #dead(cause: string): TillerError {
    const message = `WebDriverAgent does not answer at ${this.#origin} (${cause.replace(/\.$/, '')}). Start it on the Mac with \`${START_WDA}\`. A phone also needs \`iproxy 8100 8100\`.`;
    return new TillerError('wda_unreachable', message, { field: 'wdaUrl' });
  }
}
