import type { Origin } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { processFacts } from '../process/system.ts';
import type { Session } from './session.ts';

// Why a session's shell takes no command, and what the caller can do about it.

/** What a session that is held up in its dotfiles shows, and what to do about it. Undefined for any other. */
export async function describeStartup(session: Session, origin: Origin) {
  const { shell, id } = session;
  if (shell?.tracker.phase !== 'starting') return undefined;
  const asks = shell.state === 'waiting_input';
  const [{ text }, job] = await Promise.all([session.readScreen(origin), processFacts.foreground(shell.pty)]);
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

/** `inner` is a program with a prompt of its own, which kept the command from going to a spare session. */
export async function sessionBusy(session: Session, inner?: string): Promise<TillerError> {
  const { pty, front: tracker, activity, inner: shells, detector } = session.requireShell();
  const command_id = tracker.current ? session.commandId(tracker.current) : null;
  const [foreground] = await processFacts.foreground(pty);
  const job = shells.top ? `${tracker.current ? 'a command' : 'a shell'} in ${shells.top.where}` : inner;
  const hint = detector.mayHideShell
    ? " If it is a shell at a prompt that wasn't recognised, type PS1='$ ' there and run the command again."
    : '';
  const why = inner ? ', which this command may be meant for, so nothing was run' : '';
  const elsewhere = inner ? 'to run it outside that, use a session from os_create_session' : 'use another session';
  return new TillerError(
    'session_busy',
    `Session ${session.id} is running ${job ?? activity?.editor ?? foreground?.name ?? 'a command'}${why}. Type into it with ` +
      `os_send_input (the key ctrl+c interrupts it), wait for it with os_read_output, or ${elsewhere}.${hint}`,
    { session_id: session.id, foreground: foreground?.name ?? null, command_id },
  );
}

export async function runUnsupported(session: Session, origin: Origin): Promise<TillerError> {
  const { id, shell } = session;
  const isHandedOver =
    shell?.launch.dialect.marks && shell.activity?.foreground?.name === 'fish' && !shell.tracker.marked;
  const why = isHandedOver
    ? 'a dotfile handed over to it. Pass shell "fish" to os_create_session, or have the person set terminal.shell to fish.'
    : 'it is no bash, zsh, fish or POSIX shell, or something else read the line. Type with os_send_input, or use a new session.';
  return new TillerError(
    'run_unsupported',
    `${shell?.activity?.foreground?.name ?? 'The program'} in session ${id} did not start the command: ${why}`,
    { session_id: id, screen: (await session.readScreen(origin)).text },
  );
}

export function assertPersonIsNotTyping({ id, shell }: Session, origin: Origin): void {
  if (origin === 'person' || shell?.unsentLineAuthor() !== 'person') return;
  const message = `The person has typed a line in session ${id} and hasn't sent it. Try again later, or use another session.`;
  throw new TillerError('person_typing', message, { session_id: id });
}
