import type { Origin } from '../../core/caller.ts';
import { TillerError } from '../../core/errors.ts';
import type { CommandRecord } from '../history.ts';
import type { Session } from '../session.ts';
import { exitIn } from './openers.ts';

// What callers are told when their commands begin or cease to go to an inner shell.

/** Sessions that ended with an inner shell open, and have said so. */
const reported = new WeakSet<Session>();

/** Throws, once, if the shell that `command` may be meant for has ended and the caller didn't end it. */
export function assertShellIsExpected(session: Session, command: string, origin: Origin): void {
  const { shell, id } = session;
  const left = shell ? shell.inner.left : endedWith(session);
  if (!left) return;
  // What the person has been told is still news to an agent.
  if (shell) shell.inner.left = origin === 'person' && left.by !== 'agent' ? { ...left, by: origin } : undefined;
  else reported.add(session);
  if (left.by === origin || left.opener === command) return;
  const message =
    `Nothing was run: the shell that session ${id} had open (${left.where}) has ended or lost its connection. ` +
    `The next command runs ${placeOf(session)}. If this one was meant for the other shell, open that again first.`;
  throw new TillerError('inner_shell_ended', message, { session_id: id });
}

function endedWith(session: Session): { where: string; opener?: string; by?: Origin } | undefined {
  const { lastCommand: last } = session.record;
  const where = last?.opened ?? last?.where;
  if (!last || !where || reported.has(session) || (exitIn(last.text) && !last.cutOff)) return undefined;
  return { where, opener: last.opened && last.text };
}

function placeOf({ shell }: Session): string {
  const where = shell?.inner.top?.where;
  return where ? `in ${where}` : "in the session's own shell, on this machine";
}

/** For the reply about a command that opened an inner shell, or ended with one. */
export function innerShellNote(session: Session, command: CommandRecord): string | undefined {
  const { inner } = session.shell ?? {};
  const opened = inner?.openedBy(command);
  if (opened) return `At the prompt of ${opened.where}. The session's commands now run there, until \`exit\`.`;
  if (!command.where || command.end === null || !inner || inner.top?.where.startsWith(command.where)) return undefined;
  const what =
    command.cutOff === 'connection_lost'
      ? `The connection of ${command.where} was lost, so the command's result is unknown`
      : `The shell of ${command.where} has ended`;
  return `${what}. Commands now run ${placeOf(session)}.`;
}
