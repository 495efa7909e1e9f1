import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Origin } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE, removeFile } from '../../core/files.ts';
import { processFacts } from '../../process/system.ts';
import type { CommandRecord } from '../history.ts';
import type { LiveShell } from '../live-shell.ts';
import type { Session } from '../session.ts';
import { COMMAND_FILE } from '../shell/dialects.ts';
import { findLooseEnd, findOpenEnd, isPlainlyComplete } from '../shell/syntax.ts';
import { waitFor } from '../wait.ts';
import { assertPersonIsNotTyping } from './unsent-line.ts';

/** How long a shell at its prompt may take to act on what was typed. */
export const SHELL_RESPONSE_MS = 5000;

/**
 * Starts a command at an empty prompt. The text goes by file, so its length, its lines and the shell's line editor
 * make no difference to what runs. Text that stops halfway isn't run, and the error that says so is returned.
 */
export async function submitByFile(
  session: Session,
  text: string,
  origin: Origin,
  deadline: Deadline,
): Promise<CommandRecord | TillerError> {
  const shell = session.requireShell();
  const file = join(shell.launch.folder, COMMAND_FILE);
  try {
    writeFileSync(file, `${text}\n`, { mode: PRIVATE_FILE });
    const openEnd = isPlainlyComplete(text)
      ? undefined
      : (findLooseEnd(text) ?? (await askShellForOpenEnd(shell, file)));
    if (openEnd) {
      const message = `The command is incomplete input, and nothing was run: ${openEnd}. Close what is open and run it again.`;
      return new TillerError('incomplete_input', message, { field: 'command' });
    }
    // The person may have taken the keyboard during that check.
    assertPersonIsNotTyping(session, origin);
    if (session.requireShell().tracker.phase !== 'ready') throw await sessionBusy(session);
    deadline.throwIfCancelled();
    const command = shell.runFile(text, origin);
    await waitFor(session, deadline.within(SHELL_RESPONSE_MS), () => !shell.tracker.awaitsRunMark || undefined);
    if (shell.tracker.runWasIgnored) throw runUnsupported(session, shell);
    return command;
  } finally {
    // A shell that is slow to come to the line still needs the file.
    if (!shell.tracker.awaitsRunMark) removeFile(file);
  }
}

export async function sessionBusy(session: Session): Promise<TillerError> {
  const { pty, tracker } = session.requireShell();
  const command_id = tracker.current ? session.commandId(tracker.current) : null;
  const [foreground] = await processFacts.foreground(pty);
  return new TillerError(
    'session_busy',
    `Session ${session.id} is running ${foreground?.name ?? 'a command'}. Type into it with os_send_input (the key ` +
      'ctrl+c interrupts it), wait for it with os_read_output, or use another session.',
    { session_id: session.id, foreground: foreground?.name ?? null, command_id },
  );
}

async function askShellForOpenEnd(shell: LiveShell, file: string): Promise<string | undefined> {
  const { program, dialect } = shell.launch;
  return shell.isKnownShell && dialect === shell.dialect
    ? findOpenEnd(program, dialect.checkArguments, file)
    : undefined;
}

function runUnsupported({ id }: Session, { activity }: LiveShell): TillerError {
  return new TillerError(
    'run_unsupported',
    `${activity?.foreground?.name ?? 'The program'} in session ${id} did not start the command: it is no bash, ` +
      'zsh, fish or POSIX shell, or something else read the line. See what it shows with os_read_output, and type with ' +
      'os_send_input or use a new session.',
    { session_id: id },
  );
}
