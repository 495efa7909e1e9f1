import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Call } from '../command/call.ts';
import type { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { PRIVATE_FILE, quietly, removeFile } from '../core/files.ts';
import { resolveTyped } from '../core/paths.ts';
import { shellQuote } from '../core/shell-quote.ts';
import type { CommandRecord } from './history.ts';
import { assertShellIsExpected } from './inner/messages.ts';
import { QUIET_MS, SETTLE_MS } from './live-shell.ts';
import { assertPersonIsNotTyping, runUnsupported, sessionBusy, startupError } from './refusals.ts';
import type { Session } from './session.ts';
import { kindOf } from './shell/contain.ts';
import { COMMAND_FILE, IMPORT_FILE } from './shell/dialects.ts';
import { checkFolder } from './shell/locate.ts';
import { afterSetupStatements } from './shell/setup-statements.ts';
import { findOpenEnd } from './shell/syntax.ts';
import type { SupervisedCall } from './supervisor.ts';
import { waitFor, waitForPrompt } from './wait.ts';

/** How long a shell at its prompt may take to act on what was typed. */
const SHELL_RESPONSE_MS = 5000;

/** A command that was typed or interrupted a moment ago is given this long to end before the session counts as busy. */
const BUSY_GRACE_MS = 300;

const LIST_VARIABLES = '__tiller_list';

/** Why a wait for a command ended while the command goes on. */
export type LeftRunning = 'waiting_input' | 'quiet' | 'inner_shell' | 'timeout';

interface Folders {
  /** Where the session goes first, and stays. */
  enter?: string;
  /** Where this command alone runs. It may be relative to the session's folder. */
  cwd?: string;
}

/** Starts a command in the session's shell, once that is at an empty prompt. */
export function startCommand(session: Session, text: string, call: SupervisedCall, { enter, cwd }: Folders = {}) {
  const { supervisor, deadline } = call;
  return session.requireShell().queue.run(deadline, async () => {
    await reachEmptyPrompt(session, call);
    assertShellIsExpected(session, text);
    if (enter !== undefined && enter !== session.cwd) await enterFolder(session, enter, call);
    const folder = cwd === undefined ? undefined : await locateFolder(session, cwd);
    await supervisor.judge(session, { kind: 'run', command: text, folder }, call);
    supervisor.recordStep(session, folder ? `cd ${shellQuote(folder)} && ${text}` : text, true, call);
    return submitByFile(session, text, call, folder);
  });
}

/** Whether a folder on another machine exists is left to the shell there. */
async function locateFolder(session: Session, path: string): Promise<string> {
  const shell = session.requireShell();
  const { top } = shell.inner;
  if (top?.host) return resolveTyped(top.tracker.cwd, path, top.home);
  await shell.refreshCwd();
  return checkFolder(resolveTyped(session.cwd, path, top?.home ?? session.shellContext.env.HOME));
}

/** A person's shell lists its variables only when it is asked, by a command that they can see. A busy one is left alone. */
export async function askForVariables(session: Session, call: Call): Promise<void> {
  const shell = session.requireShell();
  if (!shell.launch.attended || shell.inner.isExpected) return;
  await shell.queue.run(call.deadline, async () => {
    const { latest } = session.transcript.history;
    if (!latest || latest.text === LIST_VARIABLES || shell.state !== 'idle' || shell.unsentLineAuthor()) return;
    await reachEmptyPrompt(session, call);
    await waitForCommand(session, await submitByFile(session, LIST_VARIABLES, call), call.deadline);
  });
}

/** Resolves with undefined when the command has ended. With `hasNews`, also when that holds. */
export async function waitForCommand(
  session: Session,
  command: CommandRecord,
  wait: Deadline,
  { hasNews, pastQuiet }: { hasNews?: () => boolean; pastQuiet?: boolean } = {},
): Promise<LeftRunning | undefined> {
  const outcome = () => {
    const { shell } = session;
    if (command.end !== null || !shell || hasNews?.()) return 'over';
    if (shell.inner.openedBy(command)) return 'inner_shell';
    if (shell.state === 'waiting_input') return 'waiting_input';
    const { acceptsInput, editor } = shell.activity ?? {};
    return !pastQuiet && (acceptsInput || editor) && shell.silentMs >= QUIET_MS ? 'quiet' : undefined;
  };
  const result = await waitFor(session, wait, outcome, { onOutput: Boolean(hasNews) });
  session.shell?.acknowledgeWait();
  return result === 'over' ? undefined : (result ?? 'timeout');
}

async function reachEmptyPrompt(session: Session, call: Call): Promise<void> {
  const { deadline } = call;
  const { origin } = call.caller;
  const shell = session.requireShell();
  const isFree = () => shell.state === 'idle' || shell.lineIsIncomplete;
  do await waitForPrompt(session, deadline);
  while (session.state === 'starting' && !deadline.expired);
  await waitFor(session, deadline.within(BUSY_GRACE_MS - shell.msSinceInput), isFree);
  await settleInnerShell(session, deadline);
  await waitForPrompt(session, deadline);

  assertPersonIsNotTyping(session, origin);
  // Without marks there is no telling whether what was typed has left the shell in the middle of a line.
  const mayBeMidLine = !shell.front.marked && shell.front.typedSinceRun && shell.isKnownShell;
  if (isFree() && (shell.lineIsIncomplete || shell.unsentLineAuthor() || mayBeMidLine)) await clearLine(session, call);
  session.requireShell();
  if (shell.front.phase !== 'ready' || shell.detector.hasLostShell)
    throw (await startupError(session, origin)) ?? (await sessionBusy(session));
}

/** Enters a shell that the running command has opened, and leaves one whose process has gone. */
async function settleInnerShell(session: Session, deadline: Deadline): Promise<void> {
  const { detector } = session.requireShell();
  detector.isWanted = true;
  const settling = waitFor(session, deadline.within(QUIET_MS), () => !detector.isUndecided && !detector.hasLostShell);
  await settling.finally(() => {
    detector.isWanted = false;
  });
}

async function enterFolder(session: Session, folder: string, call: Call): Promise<void> {
  const command = await submitByFile(session, `cd ${shellQuote(folder)}`, call);
  await waitForCommand(session, command, call.deadline);
  await reachEmptyPrompt(session, call);
  if (command.exitCode === 0) return;
  const message = `Session ${session.id} could not enter ${folder}, so nothing was run.`;
  throw new TillerError('cwd_not_found', message, { session_id: session.id });
}

/** Ctrl+C is a signal, and could overtake keys that the shell has yet to take in, so those are let settle first. */
async function clearLine(session: Session, { deadline, caller: { origin } }: Call): Promise<void> {
  const shell = session.requireShell();
  await waitFor(session, deadline.within(BUSY_GRACE_MS), () => shell.silentMs >= SETTLE_MS);
  const { prompts } = shell;
  shell.type('\x03', origin);
  const isCleared = () => !shell.front.marked || shell.prompts > prompts;
  // Without a new prompt, the shell has ignored or missed the signal, and the line is still there. Ctrl+U erases it.
  if (!(await waitFor(session, deadline.within(QUIET_MS), isCleared))) shell.type('\x15', origin);
  await waitFor(session, deadline.within(SHELL_RESPONSE_MS), () => shell.front.phase === 'ready');
}

/**
 * Starts a command at an empty prompt. The text goes by file, so its length, its lines and the shell's line editor
 * make no difference to what runs. Text that stops halfway is refused as `incomplete_input`.
 */
export async function submitByFile(
  session: Session,
  text: string,
  call: Call,
  folder?: string,
): Promise<CommandRecord> {
  const { deadline } = call;
  const { origin } = call.caller;
  const shell = session.requireShell();
  const { launch, front } = shell;
  const { top } = shell.inner;
  const file = join(launch.folder, COMMAND_FILE);
  let imported: (() => void) | undefined;
  try {
    writeFileSync(file, `${text}\n`, { mode: PRIVATE_FILE });
    // A shell that has handed over to another program can't speak for that one's syntax.
    const canCheck = shell.isKnownShell && shell.dialect === launch.dialect;
    const checker = top?.family ?? (canCheck && launch.program);
    const openEnd = await findOpenEnd(text, checker ? [checker, ...shell.dialect.checkArguments, file] : []);
    if (openEnd) {
      const message = `The command is incomplete input, and nothing was run: ${openEnd}. Close what is open and run it again.`;
      throw new TillerError('incomplete_input', message, { field: 'command' });
    }
    // The person may have taken the keyboard during that check.
    assertPersonIsNotTyping(session, origin);
    assertShellIsExpected(session, text);
    if (session.requireShell().front !== front || front.phase !== 'ready') throw await sessionBusy(session);
    deadline.throwIfCancelled();
    const calls = { variables: shell.dialect.call(LIST_VARIABLES), dotfile: shell.dialect.call('__tiller_unattend') };
    const withCalls = launch.attended ? text : afterSetupStatements(text, calls);
    const placed = folder ? shell.dialect.inFolder(withCalls, folder) : withCalls;
    const script = shell.inner.leavesLost(text) ? 'true' : shell.dialect.contain(placed, kindOf(text));
    if (script !== text) writeFileSync(file, `${script}\n`);
    if (top) shell.inner.stage(script);
    else imported = shell.variables.stage(shell.dialect);
    const command = shell.runFile(text, origin, folder !== undefined);
    await waitFor(session, deadline.within(SHELL_RESPONSE_MS), () => !front.awaitsRunMark);
    if (front.runWasIgnored) throw await runUnsupported(session, origin);
    imported?.();
    return command;
  } finally {
    // A shell that is slow to come to the line still needs the file.
    const remove = () => {
      removeFile(file);
      if (imported) removeFile(join(launch.folder, IMPORT_FILE));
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
