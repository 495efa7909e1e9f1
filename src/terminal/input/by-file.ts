import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Call } from '../../command/call.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE, quietly, removeFile } from '../../core/files.ts';
import type { CommandRecord } from '../history.ts';
import type { LiveShell } from '../live-shell.ts';
import { runUnsupported, sessionBusy } from '../refusals.ts';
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
 * make no difference to what runs. Text that stops halfway is refused as `incomplete_input`.
 */
export async function submitByFile(session: Session, text: string, call: Call): Promise<CommandRecord> {
  const { deadline } = call;
  const { origin } = call.caller;
  const shell = session.requireShell();
  const file = join(shell.launch.folder, COMMAND_FILE);
  let imported: (() => void) | undefined;
  try {
    writeFileSync(file, `${text}\n`, { mode: PRIVATE_FILE });
    const openEnd = isPlainlyComplete(text) ? undefined : (findLooseEnd(text) ?? (await askShell(shell, file)));
    if (openEnd) {
      const message = `The command is incomplete input, and nothing was run: ${openEnd}. Close what is open and run it again.`;
      throw new TillerError('incomplete_input', message, { field: 'command' });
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
    await waitFor(session, deadline.within(SHELL_RESPONSE_MS), () => !shell.tracker.awaitsRunMark);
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

/** A shell that has handed over to another program can't speak for that one's syntax. */
async function askShell({ launch, dialect, isKnownShell }: LiveShell, file: string): Promise<string | undefined> {
  if (!isKnownShell || dialect !== launch.dialect) return undefined;
  return findOpenEnd(launch.program, [...dialect.checkArguments, file]);
}
