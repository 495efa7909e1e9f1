import { VERSION } from '../core/version.ts';
import { reachablePid } from '../process/lock.ts';
import type { MailboxClient } from './client.ts';
import { findRuntime } from './launch.ts';
import { PROTOCOL } from './protocol.ts';
import { stopRuntime } from './stop.ts';

const STATUS_TIMEOUT_MS = 5000;

type Fields = Record<string, unknown>;

/** Looks at, starts and stops the runtime from outside, so that it works on a hung one and on one of any release. */
export class RuntimeController {
  constructor(private readonly mailbox: MailboxClient) {}

  /** `client_version` is the asker's own: an MCP server goes on running the release that it was started from. */
  async status(): Promise<Fields> {
    const config = this.mailbox.config.path;
    const runtime = findRuntime(this.mailbox.config);
    if (!runtime) return { status: 'stopped', client_version: VERSION, config };
    const { version, protocol } = runtime;
    const pid = reachablePid(runtime);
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
    const pid = runtime && reachablePid(runtime);
    if (runtime) await stopRuntime(this.mailbox, runtime, force);
    return { status: 'stopped', pid };
  }
}
