import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { VERSION } from '../core/version.ts';
import { isAlive, sendSignal } from '../process/identity.ts';
import type { MailboxClient } from './client.ts';
import { findRuntime } from './launch.ts';
import { PROTOCOL } from './protocol.ts';

const STATUS_TIMEOUT_MS = 5000;
const STOP_TIMEOUT_MS = 10_000;
const STOP_POLL_MS = 10;

type Fields = Record<string, unknown>;

/** Looks at, starts and stops the runtime from outside, so that it works on a hung one and on one of any release. */
export class RuntimeController {
  constructor(private readonly mailbox: MailboxClient) {}

  /** `client_version` is the asker's own: an MCP server goes on running the release that it was started from. */
  async status(): Promise<Fields> {
    const config = this.mailbox.config.path;
    const runtime = findRuntime(this.mailbox.config);
    if (!runtime) return { status: 'stopped', client_version: VERSION, config };
    const { pid, version, protocol } = runtime;
    const identity = { pid, version, client_version: VERSION, protocol, compatible: protocol === PROTOCOL, config };
    if (!identity.compatible) return { status: 'running', ...identity };
    const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
    try {
      const { ok: _, ...holdings } = JSON.parse(await this.mailbox.call({ command: 'runtime.describe' }, signal));
      return { status: 'running', ...identity, ...holdings };
    } catch (error) {
      if (!signal.aborted) throw error;
      return { status: 'unresponsive', ...identity };
    }
  }

  async start(): Promise<Fields> {
    await this.mailbox.connect();
    return this.status();
  }

  async stop(force = false): Promise<Fields> {
    const runtime = findRuntime(this.mailbox.config);
    if (runtime) {
      sendSignal(runtime.pid, force ? 'SIGKILL' : 'SIGTERM');
      const deadline = new Deadline(STOP_TIMEOUT_MS);
      while (isAlive(runtime) && !deadline.expired) await deadline.sleep(STOP_POLL_MS);
      if (isAlive(runtime)) {
        const message = `The runtime (pid ${runtime.pid}) did not stop. \`tiller runtime stop --force\` kills it.`;
        throw new TillerError('runtime_unresponsive', message);
      }
    }
    return { status: 'stopped', pid: runtime?.pid };
  }
}
