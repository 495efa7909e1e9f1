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
  /** Sessions whose goal is still being set up. */
  readonly #reserved = new Set<Session>();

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

  /** Adds a session, and once its shell has started, makes the goal that will need it. */
  async addFor(session: Session, create: () => Promise<Goal>): Promise<Goal> {
    this.#reserved.add(session);
    return this.add(session)
      .then(create)
      .finally(() => this.#reserved.delete(session));
  }

  of(goal: Goal): Session[] {
    return [...this.#sessions].filter(({ id }) => goal.sessions.has(id));
  }

  /** One that is held up in its dotfiles is kept for the next goal, since each new shell may start another tmux session. */
  isLeftOver(session: Session): boolean {
    return this.#sessions.has(session) && !this.#isKept(session);
  }

  async closeIdle(): Promise<void> {
    const closing = [...this.#sessions].map((session) =>
      this.#closeIfIdle(session).catch((error) => this.logger.error(`closing session ${session.id}`, error)),
    );
    await Promise.all(closing);
  }

  #isKept(session: Session): boolean {
    return this.#reserved.has(session) || this.isNeeded(session);
  }

  async #closeIfIdle(session: Session): Promise<void> {
    const { shell, transcript } = session;
    if (!shell) return void this.#sessions.delete(session);
    if (this.#isKept(session)) return;
    const isUnused = () => shell.state === 'starting' && !shell.tracker.typedAhead && !transcript.history.latest;
    const isAtRest = () => shell.state === 'idle' && !shell.tracker.typedAhead && shell.draft.author !== 'person';
    if (!shell.tracker.marked && !isUnused()) await shell.observe();
    if (shell.isStuckStarting && shell.state === 'waiting_input') return;
    const holdsNothing = isUnused() || shell.onlyAttaches || (isAtRest() && !(await session.hasJobs()) && isAtRest());
    if (holdsNothing && !this.#isKept(session)) await session.end('closed');
  }
}
