import { Deadline } from '../core/deadline.ts';
import { isFault } from '../core/errors.ts';
import type { Logger } from '../core/logger.ts';
import { STARTUP_MS } from '../terminal/live-shell.ts';
import type { Session } from '../terminal/session.ts';
import { waitForPrompt } from '../terminal/wait.ts';
import type { Goal } from './goal.ts';

/** The sessions that goals opened for themselves. Each is closed once no goal needs it and nothing would be lost. */
export class OwnSessions {
  readonly #sessions = new Set<Session>();

  constructor(
    private readonly isNeeded: (session: Session) => boolean,
    private readonly logger: Logger,
  ) {}

  /** Resolves when the shell has started. */
  async add(session: Session): Promise<void> {
    this.#sessions.add(session);
    try {
      await waitForPrompt(session, new Deadline(STARTUP_MS));
      await session.noteHelpers();
    } catch (error) {
      if (isFault(error)) this.logger.error(`looking at session ${session.id}`, error);
    }
  }

  of(goal: Goal): Session[] {
    return [...this.#sessions].filter(({ id }) => goal.sessions.has(id));
  }

  /** One that is held up in its dotfiles is kept for the next goal, since each new shell may start another tmux session. */
  isLeftOver(session: Session): boolean {
    return this.#sessions.has(session) && !this.isNeeded(session);
  }

  async closeIdle(): Promise<void> {
    const closing = [...this.#sessions].map((session) =>
      this.#closeIfIdle(session).catch((error) => this.logger.error(`closing session ${session.id}`, error)),
    );
    await Promise.all(closing);
  }

  async #closeIfIdle(session: Session): Promise<void> {
    const { shell, transcript } = session;
    if (!shell) return void this.#sessions.delete(session);
    if (this.isNeeded(session)) return;
    const isUnused = () => shell.state === 'starting' && !shell.tracker.typedAhead && !transcript.history.latest;
    const isAtRest = () => shell.state === 'idle' && !shell.tracker.typedAhead && shell.draft.author !== 'person';
    if (!shell.tracker.marked && !isUnused()) await shell.observe();
    if (shell.isStuckStarting && shell.state === 'waiting_input') return;
    const holdsNothing = isUnused() || shell.onlyAttaches || (isAtRest() && !(await session.hasJobs()) && isAtRest());
    if (holdsNothing && !this.isNeeded(session)) await session.end('closed');
  }
}
