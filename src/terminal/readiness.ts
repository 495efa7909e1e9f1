import type { Origin } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import { mayStartJob, processesOf } from './command-processes.ts';
import type { CommandRecord } from './history.ts';
import type { Cursor } from './output/page.ts';
import type { Pattern } from './pattern.ts';
import type { PortWatch } from './port.ts';
import { acknowledgeQuestion, hasNewQuestion } from './question.ts';
import { Reader } from './reader.ts';
import type { LeftRunning } from './run.ts';
import type { Session } from './session.ts';
import { type Match, type Watch, waitForMatch, watchText } from './until.ts';
import { waitFor } from './wait.ts';

/** How often a job in the background is checked to be still there. */
const JOB_GAP_MS = 250;

/** How shells tell of a job's start and end. The line has its pid or quotes its command, which is no sign of readiness. */
const JOB_REPORT = /^(?:\[\d+\](?: \d+$|[-+ ]+(?:\d+ )?(?:done|exit|killed|terminated) )|fish: Job \d+, ).*/gim;

/** Blanks the shell's reports of jobs byte for byte, so that a match keeps its cursor. */
class ReportFreeReader extends Reader {
  override page(cursor: Cursor | undefined, maxBytes: number) {
    const page = super.page(cursor, maxBytes);
    const blank = (text: string) => text.replace(JOB_REPORT, (line) => ' '.repeat(Buffer.byteLength(line)));
    return { ...page, output: blank(page.output), partial: blank(page.partial) };
  }
}

/** What a caller waits for. With neither, it is the command's end, and with both, both must hold. */
interface Signs {
  pattern?: Pattern;
  port?: PortWatch;
}

export interface Readiness {
  reason: LeftRunning | 'ready' | 'port_taken' | undefined;
  match?: Match;
  /** The output to show, where that goes on after the command's own. */
  shown?: { reader: Reader; cursor: Cursor };
}

/** Waits through output and through silence. Only the signs, the command's end or a question end it early. */
export async function waitUntilReady(
  session: Session,
  command: CommandRecord,
  origin: Origin,
  wait: Deadline,
  { pattern, port }: Signs,
): Promise<Readiness> {
  const outcome = () => endingOf(session, command);
  const searched = (part?: CommandRecord) => new ReportFreeReader(session, 'text', part, origin);
  let match = pattern && (await waitForMatch(session, wait, watchText(searched(command), undefined, pattern), outcome));
  const start = () => ({ seq: command.start ?? 0, offset: 0 });
  if (pattern && !match && hasLeftJob(command))
    match = await waitForJobsMatch(session, command, wait, watchText(searched(), start(), pattern));
  let settled = false;
  if (port) settled = await waitForPort(session, command, wait, port);
  else if (!pattern) await waitFor(session, wait, outcome);

  const isReady = (pattern || port) && (!pattern || match) && (!port || port.listening);
  const left = outcome() ?? (settled && !port?.listening ? 'port_taken' : 'timeout');
  if (session.shell) acknowledgeQuestion(session.shell);
  const wholeSession = new Reader(session, 'text', undefined, origin);
  const shown = (pattern || port) && hasLeftJob(command) ? { reader: wholeSession, cursor: start() } : undefined;
  return { reason: left === 'over' ? undefined : isReady ? 'ready' : left, match, shown };
}

/** As `server &` has: it ended well, and its server is still on the way. */
const hasLeftJob = (command: CommandRecord) => command.exitCode === 0 && mayStartJob(command);

const hasProcesses = async (session: Session, command: CommandRecord) =>
  (await processesOf(session, command)).length > 0;

async function waitForJobsMatch(session: Session, command: CommandRecord, wait: Deadline, watch: Watch) {
  for (;;) {
    const goesOn = await hasProcesses(session, command);
    const match = await waitForMatch(session, wait.within(JOB_GAP_MS), watch, () => !session.shell);
    if (match || !goesOn || wait.expired) return match;
  }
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
    // A command such as `docker run -d` has no process left while its server is on the way.
    const goesOn = hasLeftJob(command) ? await hasProcesses(session, command) : !outcome || command.exitCode === 0;
    if (await port.isSettled(session, command)) return true;
    if (!goesOn || !session.shell || wait.expired) return false;
    await waitFor(session, wait.within(port.gapMs), () => endingOf(session, command) !== outcome);
  }
}
