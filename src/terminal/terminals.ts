import type { ConfigFolder } from '../core/config-folder.ts';
import type { Logger } from '../core/logger.ts';
import type { Settings } from '../core/settings.ts';
import { isAlive } from '../process/identity.ts';
import { DefaultSessions } from './defaults.ts';
import { JobNotices } from './notices.ts';
import type { Session } from './session.ts';
import { Sessions } from './sessions.ts';
import { MIB, type TerminalSettings, terminalSettings } from './settings.ts';

const MAX_ENDED_SESSIONS = 1000;

/** The terminal feature, as the runtime holds it: the sessions, and the upkeep that bounds them. */
export class Terminals {
  readonly sessions: Sessions;
  readonly defaultSessions: DefaultSessions;
  readonly notices = new JobNotices();
  readonly #recovered: Promise<void>;
  readonly #closing = new Set<Session>();

  constructor(
    config: ConfigFolder,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    this.sessions = new Sessions(config, settings, logger);
    this.defaultSessions = new DefaultSessions(this.sessions);
    this.#recovered = this.sessions.load();
  }

  /** Called about once a second. */
  sweep(): void {
    const settings = this.settings.get(terminalSettings);
    const superseded = this.sessions.superseded();
    for (const session of this.sessions.live()) {
      if (this.#closing.has(session) || session.heldByBlock) continue;
      if (superseded.includes(session) || this.#isAbandoned(session, settings)) void this.#closeIdle(session);
    }
    this.#trimStore(settings.totalOutputMiB * MIB);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#recovered, ...this.sessions.live().map((session) => session.end('runtime_stopped'))]);
  }

  #isAbandoned(session: Session, settings: TerminalSettings): boolean {
    const { lastUse, shell } = session;
    const isStarting = shell?.tracker.phase === 'starting';
    const isAtRest = shell?.state === 'idle' || shell?.isStuckStarting || shell?.onlyAttaches;
    if (lastUse.by && !isAlive(lastUse.by)) session.lastUse = { at: Date.now() };
    else if (lastUse.by || !isAtRest) lastUse.at = Date.now();
    // Only the system can tell that a shell without marks is back at its prompt, or that a dotfile asks something.
    if (shell && (!lastUse.by || isStarting) && !shell.tracker.marked && shell.state !== 'idle') void shell.observe();
    const isDisposable = this.defaultSessions.has(session) || shell?.isStuckStarting;
    const limitMinutes = isDisposable ? settings.defaultIdleMinutes : settings.idleHours * 60;
    return Date.now() - session.lastUse.at > limitMinutes * 60_000;
  }

  async #closeIdle(session: Session): Promise<void> {
    this.#closing.add(session);
    const { lastUse } = session;
    // A job in the background is work, as one in the foreground is. A caller may come during the check.
    if (await session.hasJobs()) session.lastUse.at = Date.now();
    else if (session.lastUse === lastUse) await session.end('idle');
    this.#closing.delete(session);
    this.defaultSessions.release(session);
  }

  /** Ended sessions give up their output first, in the order that they ended, and then the largest live ones do. */
  #trimStore(limitBytes: number): void {
    const endedAt = ({ record }: Session) => record.exit?.at ?? 0;
    const ended = this.sessions
      .all()
      .filter(({ shell }) => !shell)
      .sort((a, b) => endedAt(a) - endedAt(b));
    for (const session of ended.splice(0, Math.max(0, ended.length - MAX_ENDED_SESSIONS))) {
      this.sessions.forget(session);
      this.logger.info(`session ${session.id} was deleted: only ${MAX_ENDED_SESSIONS} ended sessions are kept`);
    }

    const size = ({ transcript: { log } }: Session) => log.end - log.start;
    let excess = this.sessions.all().reduce((sum, session) => sum + size(session), -limitBytes);
    if (excess <= 0) return;
    for (const session of [...ended, ...this.sessions.live().sort((a, b) => size(b) - size(a))]) {
      const before = size(session);
      while (excess > before - size(session) && session.transcript.log.dropOldest() > 0);
      const dropped = before - size(session);
      if (dropped > 0)
        this.logger.info(`session ${session.id} lost its oldest ${dropped} bytes to terminal.totalOutputMiB`);
      excess -= dropped;
    }
  }
}
