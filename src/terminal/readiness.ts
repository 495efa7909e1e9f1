import type { Deadline } from '../core/deadline.ts';
import type { CommandRecord } from './history.ts';
import type { Pattern } from './pattern.ts';
import type { PortWatch } from './port.ts';
import { acknowledgeQuestion, hasNewQuestion } from './question.ts';
import type { Reader } from './reader.ts';
import type { LeftRunning } from './run.ts';
import type { Session } from './session.ts';
import { type Match, waitForMatch, watchText } from './until.ts';
import { waitFor } from './wait.ts';

/** What a caller waits for. With neither, it is the command's end, and with both, both must hold. */
interface Signs {
  pattern?: Pattern;
  port?: PortWatch;
}

export interface Readiness {
  reason: LeftRunning | 'ready' | 'port_taken' | undefined;
  match?: Match;
}

/** Waits through output and through silence. Only the signs, the command's end or a question end it early. */
export async function waitUntilReady(
  session: Session,
  command: CommandRecord,
  reader: Reader,
  wait: Deadline,
  { pattern, port }: Signs,
): Promise<Readiness> {
  const outcome = () => endingOf(session, command);
  const match = pattern && (await waitForMatch(session, wait, watchText(reader, undefined, pattern), outcome));
  let settled = false;
  if (port) settled = await waitForPort(session, command, wait, port);
  else if (!pattern) await waitFor(session, wait, outcome);

  const isReady = (pattern || port) && (!pattern || match) && (!port || port.listening);
  const left = outcome() ?? (settled && !port?.listening ? 'port_taken' : 'timeout');
  if (session.shell) acknowledgeQuestion(session.shell);
  return { reason: left === 'over' ? undefined : isReady ? 'ready' : left, match };
}

/** With a `match`, there is nothing more to wait for. */
export async function waitUntilDone(
  session: Session,
  command: CommandRecord | undefined,
  wait: Deadline,
  match?: Match,
) {
  const ending = await waitFor(session, wait, () => endingOf(session, command) ?? (match && 'ready'));
  if (session.shell) acknowledgeQuestion(session.shell);
  return { done: ending === 'over', reason: ending === 'over' ? undefined : (ending ?? 'timeout') };
}

/** What ends a wait that silence doesn't. Without a command, it is over once the shell has run all that was typed. */
export function endingOf(session: Session, command: CommandRecord | undefined) {
  const { shell } = session;
  if (!shell || (command ? command.end !== null : shell.state === 'idle' && !shell.front.typedAhead)) return 'over';
  if (command && shell.inner.openedBy(command)) return 'inner_shell';
  return hasNewQuestion(shell) ? 'waiting_input' : undefined;
}

async function waitForPort(session: Session, command: CommandRecord, wait: Deadline, port: PortWatch) {
  for (;;) {
    const outcome = endingOf(session, command);
    // A command such as `server &` or `docker run -d` has ended well, and its server is still on the way.
    const goesOn = !outcome || command.exitCode === 0;
    if (await port.isSettled(session, command)) return true;
    if (!goesOn || wait.expired) return false;
    await waitFor(session, wait.within(port.gapMs), () => endingOf(session, command) !== outcome);
  }
}
