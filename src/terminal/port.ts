import { invalidArgument } from '../core/errors.ts';
import { processFacts } from '../process/system.ts';
import { processesOf } from './command-processes.ts';
import type { CommandRecord } from './history.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** Finding who holds a port means looking at every process, so a taken port is looked at less often. */
const GAP_MS = { free: 50, taken: 500 };

/**
 * Tells whether a TCP port has got a listener since a command began. One that was there before doesn't count, and
 * neither does a job of another session.
 */
export class PortWatch {
  listening = false;
  /** The listeners that are no processes of the command. Empty if they can't be seen, and undefined if there are none. */
  #others: number[] | undefined;

  private constructor(
    private readonly port: number,
    private readonly sessions: Sessions,
    /** Who got the port before the command could, for as long as they go on. */
    private earlier: number[] | undefined,
  ) {}

  /** Call this before the command starts. */
  static async begin(port: number, { shell }: Session, sessions: Sessions): Promise<PortWatch> {
    const host = shell?.inner.top?.host;
    if (host)
      throw invalidArgument('until_port', `can't see the ports of ${host}, so nothing was run. Use until instead.`);
    return new PortWatch(port, sessions, await processFacts.listeners(port));
  }

  get gapMs(): number {
    return this.earlier ? GAP_MS.taken : GAP_MS.free;
  }

  /** Whether there is nothing more to wait for. */
  async isSettled(session: Session, command: CommandRecord): Promise<boolean> {
    const holders = await processFacts.listeners(this.port);
    if (!holders || (this.earlier?.length && !holders.some((pid) => this.earlier?.includes(pid))))
      this.earlier = undefined;
    this.#others = undefined;
    if (!holders) return false;
    const own = (await processesOf(session, command)).filter((pid) => !this.earlier?.includes(pid));
    const others = holders.filter((pid) => !own.includes(pid));
    const isOwn = others.length < holders.length;
    if (!isOwn && !this.earlier && (await this.#isJobOfAnother(session, holders))) this.earlier = holders;
    // A container's or a service manager's listener is no process of the command that started it.
    this.listening = isOwn || !this.earlier;
    if (!isOwn || others.length > 0) this.#others = others;
    // A server that finds its port taken often takes the next.
    return this.listening || own.length === 0 || (await processFacts.ports(own)).length > 0;
  }

  async #isJobOfAnother(session: Session, holders: number[]): Promise<boolean> {
    const terminals = this.sessions.live().flatMap((other) => (other !== session && other.shell?.pty) || []);
    const jobs = await Promise.all(terminals.map((pty) => processFacts.members(pty)));
    return jobs.flat().some(({ pid }) => holders.includes(pid));
  }

  /** What `listening` alone would not say. */
  async describe(session: Session, command: CommandRecord): Promise<string | undefined> {
    const ports = this.listening ? [] : await processFacts.ports(await processesOf(session, command));
    const instead = ports.length > 0 ? `This command listens on ${ports.join(', ')}.` : undefined;
    if (!this.#others) return instead;
    const holder = (await processFacts.all()).find(({ pid }) => this.#others?.includes(pid));
    const who = holder ? `${holder.name} (pid ${holder.pid})` : "another user's program";
    const taken = this.earlier
      ? `Port ${this.port} was already taken by ${who}.`
      : `Port ${this.port} is held by ${who}, which is no process of this command.`;
    return instead ? `${taken} ${instead}` : taken;
  }
}
