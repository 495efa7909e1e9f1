import { Deadline } from '../core/deadline.ts';
import { isFault } from '../core/errors.ts';
import type { Logger } from '../core/logger.ts';
import { processFacts } from '../process/system.ts';
import { STARTUP_MS } from '../terminal/live-shell.ts';
import type { Session } from '../terminal/session.ts';
import { waitForPrompt } from '../terminal/wait.ts';

/** The sessions that goals opened for themselves. Each is closed once no goal needs it and nothing would be lost. */
export class OwnSessions {
  /** With each, the processes that its dotfiles left running, such as a prompt's helper. Those are nobody's work. */
  readonly #helpers = new Map<Session, Set<number>>();

  constructor(
    private readonly isNeeded: (session: Session) => boolean,
    private readonly logger: Logger,
  ) {}

  /** Resolves when the shell has started. If a command begins sooner, its helpers count as work. */
  async add(session: Session): Promise<void> {
    const helpers = new Set<number>();
    this.#helpers.set(session, helpers);
    await this.#noteHelpers(session, helpers).catch((error) => {
      if (isFault(error)) this.logger.error(`looking at session ${session.id}`, error);
    });
  }

  /** One that is held up in its dotfiles is kept for the next goal, since each new shell may start another tmux session. */
  isLeftOver(session: Session): boolean {
    return this.#helpers.has(session) && !this.isNeeded(session);
  }

  async closeIdle(): Promise<void> {
    const closing = [...this.#helpers].map(([session, helpers]) =>
      this.#closeIfIdle(session, helpers).catch((error) => this.logger.error(`closing session ${session.id}`, error)),
    );
    await Promise.all(closing);
  }

  async #noteHelpers(session: Session, helpers: Set<number>): Promise<void> {
    const { shell } = session;
    if (!shell) return;
    await waitForPrompt(session, new Deadline(STARTUP_MS));
    const members = await processFacts.members(shell.pty);
    if (!session.transcript.history.latest) for (const { pid } of members) helpers.add(pid);
  }

  async #closeIfIdle(session: Session, helpers: Set<number>): Promise<void> {
    const { shell, transcript } = session;
    if (!shell) return void this.#helpers.delete(session);
    if (this.isNeeded(session)) return;
    const isUnused = () => shell.state === 'starting' && !shell.tracker.typedAhead && !transcript.history.latest;
    const isAtRest = () => shell.state === 'idle' && !shell.tracker.typedAhead && shell.draft.author !== 'person';
    if (!shell.tracker.marked && !isUnused()) await shell.observe();
    if (shell.isStuckStarting && shell.state === 'waiting_input') return;
    if (!isUnused() && !shell.onlyAttaches) {
      const members = isAtRest() ? await processFacts.members(shell.pty) : [];
      if (!isAtRest() || members.some(({ pid }) => pid !== shell.pty.leader && !helpers.has(pid))) return;
    }
    if (!this.isNeeded(session)) await session.end('closed');
  }
}
