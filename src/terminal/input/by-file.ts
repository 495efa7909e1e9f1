import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Origin } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE, quietly, removeFile } from '../../core/files.ts';
import { processFacts } from '../../process/system.ts';
import type { CommandRecord } from '../history.ts';
import type { LiveShell } from '../live-shell.ts';
import { screenOf } from '../read.ts';
import type { Session } from '../session.ts';
import { COMMAND_FILE, IMPORT_FILE } from '../shell/dialects.ts';
import { afterSetupStatements } from '../shell/setup-statements.ts';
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
  let imported: (() => void) | undefined;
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
    const withCalls = afterSetupStatements(text, {
      variables: shell.launch.listsVariables ? shell.dialect.call('__tiller_list') : undefined,
      dotfile: shell.launch.attended ? undefined : shell.dialect.call('__tiller_unattend'),
    });
    if (withCalls !== text) writeFileSync(file, `${withCalls}\n`);
    imported = shell.variables.stage(shell.dialect);
    const command = shell.runFile(text, origin);
    await waitFor(session, deadline.within(SHELL_RESPONSE_MS), () => !shell.tracker.awaitsRunMark || undefined);
    if (shell.tracker.runWasIgnored) throw await runUnsupported(session, origin);
    imported?.();
    return command;
  } finally {
    // A shell that is slow to come to the line still needs the file.
    const remove = () => {
      removeFile(file);
      if (imported) removeFile(join(shell.launch.folder, IMPORT_FILE));
    };
    if (!shell.tracker.awaitsRunMark) remove();
    else {
      const unsubscribe = shell.onChange(() => {
        if (shell.tracker.awaitsRunMark) return;
        unsubscribe();
        quietly(remove);
      });
    }
  }
}

/** `inner` is a program with a prompt of its own, which kept the command from going to a spare session. */
export async function sessionBusy(session: Session, inner?: string): Promise<TillerError> {
  const { pty, tracker, activity } = session.requireShell();
  const command_id = tracker.current ? session.commandId(tracker.current) : null;
  const [foreground] = await processFacts.foreground(pty);
  const why = inner ? ', which this command may be meant for, so nothing was run' : '';
  const elsewhere = inner ? 'to run it outside that, use a session from os_create_session' : 'use another session';
  return new TillerError(
    'session_busy',
    `Session ${session.id} is running ${inner ?? activity?.editor ?? foreground?.name ?? 'a command'}${why}. Type into it with ` +
      `os_send_input (the key ctrl+c interrupts it), wait for it with os_read_output, or ${elsewhere}.`,
    { session_id: session.id, foreground: foreground?.name ?? null, command_id },
  );
}

async function askShellForOpenEnd(shell: LiveShell, file: string): Promise<string | undefined> {
  const { program, dialect } = shell.launch;
  return shell.isKnownShell && dialect === shell.dialect
    ? findOpenEnd(program, dialect.checkArguments, file)
    : undefined;
}

async function runUnsupported(session: Session, origin: Origin): Promise<TillerError> {
  const { id, shell } = session;
  const isHandedOver =
    shell?.launch.dialect.marks && shell.activity?.foreground?.name === 'fish' && !shell.tracker.marked;
  const why = isHandedOver
    ? 'a dotfile handed over to it. Pass shell "fish" to os_create_session, or have the person set terminal.shell to fish.'
    : 'it is no bash, zsh, fish or POSIX shell, or something else read the line. Type with os_send_input, or use a new session.';
  return new TillerError(
    'run_unsupported',
    `${shell?.activity?.foreground?.name ?? 'The program'} in session ${id} did not start the command: ${why}`,
    { session_id: id, screen: (await screenOf(session, origin)).text },
  );
}
