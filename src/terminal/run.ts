import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Origin } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { PRIVATE_FILE, removeFile } from '../core/files.ts';
import { processFacts } from '../process/system.ts';
import type { CommandRecord } from './history.ts';
import { assertPersonIsNotTyping, unsentLineAuthor } from './input/typing.ts';
import { type LiveShell, QUIET_MS } from './live-shell.ts';
import type { Session } from './session.ts';
import { COMMAND_FILE } from './shell/dialects.ts';
import { findOpenEnd, isPlainlyComplete } from './shell/syntax.ts';
import { waitFor, waitForPrompt } from './wait.ts';

/** A command that was typed or interrupted a moment ago is given this long to end before the session counts as busy. */
const BUSY_GRACE_MS = 300;

/** How long the shell may take to begin a command once the line for it has been typed. */
const START_MS = 5000;

/** Why a wait for a command ended while the command goes on. */
export type LeftRunning = 'waiting_input' | 'quiet' | 'timeout';

/**
 * Starts a command in the session's shell. The text goes by file, so its length, its lines and the shell's line
 * editor make no difference to what runs.
 */
export function startCommand(
  session: Session,
  text: string,
  origin: Origin,
  deadline: Deadline,
): Promise<CommandRecord> {
  return session.requireShell().turns.take(deadline, async () => {
    const shell = await reachEmptyPrompt(session, origin, deadline);
    const file = join(shell.launch.folder, COMMAND_FILE);
    try {
      writeFileSync(file, `${text}\n`, { mode: PRIVATE_FILE });
      if (!isPlainlyComplete(text)) {
        await assertComplete(shell, file);
        await reachEmptyPrompt(session, origin, deadline);
      }
      deadline.throwIfCancelled();
      const command = shell.runFile(text);
      await confirmStart(session, shell, deadline);
      return command;
    } finally {
      // A shell that is slow to come to the line still needs the file.
      if (!shell.tracker.awaitsRunMark) removeFile(file);
    }
  });
}

/** Resolves with undefined when the command has ended. With `hasNews`, also when that holds. */
export async function waitForCommand(
  session: Session,
  command: CommandRecord,
  wait: Deadline,
  hasNews?: () => boolean,
): Promise<LeftRunning | undefined> {
  const outcome = () => {
    const { shell } = session;
    if (command.end !== null || !shell || hasNews?.()) return 'over';
    if (shell.state === 'waiting_input') return 'waiting_input';
    return shell.activity?.acceptsInput && shell.silentMs >= QUIET_MS ? 'quiet' : undefined;
  };
  const result = await waitFor(session, wait, outcome, { onOutput: Boolean(hasNews) });
  session.shell?.takeNewWait();
  return result === 'over' ? undefined : (result ?? 'timeout');
}

async function reachEmptyPrompt(session: Session, origin: Origin, deadline: Deadline): Promise<LiveShell> {
  const shell = session.requireShell();
  const isFree = () => shell.state === 'idle' || shell.lineIsIncomplete;
  do await waitForPrompt(session, deadline);
  while (session.state === 'starting' && !deadline.expired);
  await waitFor(session, deadline.within(BUSY_GRACE_MS - shell.msSinceInput), () => isFree() || undefined);
  await waitForPrompt(session, deadline);

  assertPersonIsNotTyping(session, origin);
  if (isFree() && (shell.lineIsIncomplete || unsentLineAuthor(session))) {
    shell.type('\x03', origin);
    await waitFor(session, deadline.within(START_MS), () => shell.tracker.phase === 'ready' || undefined);
  }
  session.requireShell();
  if (session.state === 'starting') throw deadline.timeout({ session_id: session.id });
  if (shell.tracker.phase !== 'ready') throw await busy(session, shell);
  return shell;
}

async function assertComplete(shell: LiveShell, file: string): Promise<void> {
  const { program, dialect } = shell.launch;
  // Given `-n` and a file, a program that isn't known to be a shell might do anything.
  if (dialect !== shell.dialect || !(dialect.marks || /\/(sh|dash|ash|m?ksh)$/.test(program))) return;
  const openEnd = await findOpenEnd(program, dialect.checkArguments, file);
  if (!openEnd) return;
  const message = `The command is incomplete input, and nothing was run: ${openEnd.replace(/\.$/, '')}. Close what is open and run it again.`;
  throw new TillerError('incomplete_input', message, { field: 'command' });
}

async function confirmStart(session: Session, shell: LiveShell, deadline: Deadline): Promise<void> {
  await waitFor(session, deadline.within(START_MS), () => !shell.tracker.awaitsRunMark || undefined);
  if (!shell.tracker.runWasIgnored) return;
  throw new TillerError(
    'run_unsupported',
    `${shell.activity?.foreground?.name ?? 'The program'} in session ${session.id} did not start the command. os_run needs ` +
      'bash, zsh, fish or a POSIX shell: create a session with one of those, or type here with os_send_input.',
    { session_id: session.id },
  );
}

async function busy(session: Session, shell: LiveShell): Promise<TillerError> {
  const [foreground] = await processFacts.foreground(shell.pty);
  const { current } = shell.tracker;
  return new TillerError(
    'session_busy',
    `Session ${session.id} is running ${foreground?.name ?? 'a command'}. Type into it with os_send_input (keys ` +
      '["ctrl+c"] interrupts it), wait for it with os_read_output, or use another session.',
    {
      session_id: session.id,
      foreground: foreground?.name ?? null,
      command_id: current ? session.commandId(current) : null,
    },
  );
}
