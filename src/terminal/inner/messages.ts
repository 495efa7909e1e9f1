import { TillerError } from '../../core/errors.ts';
import type { CommandRecord } from '../history.ts';
import type { Session } from '../session.ts';
import { isBareExit, reopens } from './openers.ts';

// What callers are told when their commands begin or cease to go to an inner shell.

/**
 * Throws if `command` may be meant for a shell that has gone. Saying so once is not enough, since a script or a batch
 * of calls goes on without reading the answer.
 */
export function assertShellIsExpected(session: Session, command: string, canLeave = true): void {
  const lost = session.shell?.inner.lost;
  if (!lost || reopens(command, lost) || (canLeave && isBareExit(command))) return;
  const message = `Nothing was run, because it may be meant for ${lost.where}, which is not open. ${adviceFor(session)}`;
  throw new TillerError('inner_shell_ended', message, { session_id: session.id });
}

const adviceFor = (session: Session) => `Open that again, or give os_run \`exit\` to go on ${placeOf(session)}.`;

function placeOf({ shell }: Session): string {
  const where = shell?.inner.top?.where;
  return where ? `in ${where}` : "in the session's own shell, on this machine";
}

/** For the reply about a command that opened an inner shell, or ended with one. */
export function innerShellNote(session: Session, command: CommandRecord): string | undefined {
  const { inner } = session.shell ?? {};
  if (!inner) return undefined;
  const opened = inner.openedBy(command);
  if (opened) return `The session's commands now run in ${opened.where}, until \`exit\`.`;
  if (command.end === null) return undefined;
  if (command.cutOff === 'connection_lost')
    return `The connection was lost, so the command's result is unknown. ${adviceFor(session)}`;
  if (inner.lost) return `${inner.lost.where} is not open. ${adviceFor(session)}`;
  const hasLeft = command.where && !inner.levels.some(({ where }) => where === command.where);
  return hasLeft ? `Commands now run ${placeOf(session)}.` : undefined;
}
