import type { Caller } from '../core/caller.ts';
import { confirmationRequired, TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { VERSION } from '../core/version.ts';
import { reachablePid } from '../process/lock.ts';
import { DESCRIBE, type MailboxClient, unlessSilent } from './client.ts';
import { findRuntime } from './launch.ts';
import { PROTOCOL } from './protocol.ts';

const STATUS_TIMEOUT_MS = 5000;

/** Looks at, starts and stops the runtime from outside, so that it works on a hung one and on one of any release. */
export class RuntimeController {
  constructor(private readonly mailbox: MailboxClient) {}

  /** `client_version` is the caller's own: an MCP server goes on running the release that it was started from. */
  async status(): Promise<JsonObject> {
    const config = this.mailbox.config.path;
    const runtime = findRuntime(this.mailbox.config);
    if (!runtime) return { status: 'stopped', client_version: VERSION, config };
    const { version, protocol } = runtime;
    const pid = reachablePid(runtime);
    const identity = { pid, version, client_version: VERSION, protocol, compatible: protocol === PROTOCOL, config };
    if (!identity.compatible) return { status: 'running', ...identity };
    const reply = await unlessSilent(STATUS_TIMEOUT_MS, (signal) => this.mailbox.call(DESCRIBE, signal));
    if (reply === null) return { status: 'unresponsive', ...identity };
    const { ok: _, ...holdings } = JSON.parse(reply);
    return { status: 'running', ...identity, ...holdings };
  }

  async start(): Promise<JsonObject> {
    await this.mailbox.connect();
    return this.status();
  }

  /** Rejects unless an agent has the consent that a stop needs. A runtime that can't be asked may hold any number of sessions. */
  async requireConsentToStop(caller: Caller, confirm: boolean): Promise<void> {
    const { status, sessions, windows } = await this.status();
    if (status === 'stopped' || (sessions === 0 && !windows)) return;
    const request = { command: 'runtime.may-stop', args: { confirm }, ...caller };
    const reply = sessions === undefined ? undefined : JSON.parse(await this.mailbox.call(request));
    if (reply?.ok) return;
    if (reply && reply.error !== 'unknown_command') throw TillerError.from(reply);
    if (confirm) return;
    throw confirmationRequired('Stopping the runtime would end its live terminal sessions', {
      kind: 'close_session',
      what: 'runtime stop',
    });
  }

  async stop(force = false): Promise<JsonObject> {
    const runtime = findRuntime(this.mailbox.config);
    const pid = runtime && reachablePid(runtime);
    if (runtime) await this.mailbox.stop(runtime, force);
    return { status: 'stopped', pid };
  }
}
