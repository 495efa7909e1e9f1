import type { Origin } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { processFacts } from '../process/system.ts';
import { screenOf } from './read.ts';
import type { Session } from './session.ts';

/** What a session that is held up in its dotfiles shows, and what to do about it. Undefined for any other. */
export async function describeStartup(
  session: Session,
  origin: Origin,
): Promise<{ screen: string; advice: string } | undefined> {
  const { shell, id } = session;
  if (shell?.tracker.phase !== 'starting') return undefined;
  const asks = shell.state === 'waiting_input';
  const [{ text }, job] = await Promise.all([screenOf(session, origin), processFacts.foreground(shell.pty)]);
  const program = job.at(-1)?.name.replace(/:.*/, '') ?? 'a program';
  const advice = !asks
    ? `its dotfiles are still running ${program}. Call again to wait on, or skip them with the key ctrl+c by os_send_input.`
    : shell.modes.fullScreen
      ? `its dotfiles started ${program}, which has the screen. Work in that or leave it with os_send_input. To get a ` +
        'plain shell, have the dotfile skip it when TILLER_SESSION is set, and close this session.'
      : 'its dotfiles wait for an answer. Give it with os_send_input, and then run the command. The person types a ' +
        `password with \`tiller session attach ${id}\`.`;
  return { screen: text, advice: `The shell of session ${id} hasn't reached its prompt: ${advice}` };
}

export async function startupError(session: Session, origin: Origin): Promise<TillerError | undefined> {
  const code = session.state === 'starting' ? 'timeout' : 'session_busy';
  const { screen, advice } = (await describeStartup(session, origin)) ?? {};
  if (!advice) return undefined;
  return new TillerError(code, `Nothing was run. ${advice}`, { session_id: session.id, screen });
}
