import type { Call } from '../command/call.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { pidExists } from '../process/identity.ts';
import { processFacts } from '../process/system.ts';
import { mayStartJob, processesOf } from './command-processes.ts';
import type { CommandRecord } from './history.ts';
import type { LiveShell } from './live-shell.ts';
import { excerpt } from './output/excerpt.ts';
import { asksQuestion } from './question.ts';
import type { Session } from './session.ts';

/** The oldest are forgotten, which bounds what agents that have gone leave behind. */
const MAX_JOBS = 500;

/** More than these wait for the next reply. */
const MAX_IN_A_NOTICE = 5;

const LABEL_LENGTH = 40;

interface Job {
  owner: string;
  session: Session;
  number: number;
  /** For a job in the background, which outlives its command: its process. */
  pid?: number;
  /** When its owner last saw it ask. Unless that was certain, further output may be a new question. */
  asked?: { at: number; position: number; certain: boolean };
}

/** The fields of a reply that tell how a command stands. */
export interface Shown {
  session_id?: unknown;
  command_id?: unknown;
  exit_code?: unknown;
  state?: unknown;
  reason?: unknown;
  partial?: unknown;
}

/** Whose a call is. Only an MCP client has a next reply to be told in, and a Script must not take what is meant for it. */
export function ownerOf(clientId: unknown, { caller: { process, conversation }, patience }: Call): string | undefined {
  if (!process || !patience) return undefined;
  return JSON.stringify(clientId === undefined ? [process.pid, process.started, conversation] : clientId);
}

/** The jobs that agents have left running, until each agent has learnt what became of its own. */
export class JobNotices {
  #jobs: Job[] = [];

  /** `number` is the command's. A line that was typed a moment ago may not have become one yet. */
  watch(owner: string | undefined, session: Session, number: number, pid?: number): void {
    const isSame = (job: Job) =>
      job.owner === owner && job.session === session && job.pid === pid && (pid !== undefined || job.number === number);
    if (owner === undefined || this.#jobs.some(isSame)) return;
    if (this.#jobs.push({ owner, session, number, pid }) > MAX_JOBS) this.#jobs.shift();
  }

  /** For a command that a call has stopped waiting for. */
  async leave(owner: string | undefined, session: Session, command: CommandRecord): Promise<void> {
    if (command.end === null) return this.watch(owner, session, command.number);
    const leader = session.shell?.pty.leader;
    if (owner === undefined || leader === undefined || !mayStartJob(command)) return;
    const [family = []] = await processFacts.families([leader]);
    const jobs = family.filter(({ pid, parent, group, inFront }) => parent === leader && group === pid && !inFront);
    const own = jobs.length > 0 ? await processesOf(session, command) : [];
    for (const { pid } of jobs) if (own.includes(pid)) this.watch(owner, session, command.number, pid);
  }

  /** The line for a reply, about whatever that reply doesn't show itself. */
  async take(owner: string | undefined, shown: Shown): Promise<string | undefined> {
    const own = () => this.#jobs.filter((job) => job.owner === owner);
    for (const job of own()) this.#noteSeen(job, shown);
    await Promise.all(own().map(({ session, pid }) => (pid === undefined ? session.shell?.observe() : undefined)));
    const news: string[] = [];
    for (const job of own()) {
      const line = news.length < MAX_IN_A_NOTICE && this.#newsOf(job);
      if (line) news.push(line);
    }
    return news.join(' ') || undefined;
  }

  #noteSeen(job: Job, { session_id, command_id, exit_code, state, reason, partial }: Shown): void {
    const { session, number, pid } = job;
    const isItsCommand = pid === undefined && command_id === `${session.id}.c${number}`;
    if (state === 'exited' && (isItsCommand || session_id === session.id)) this.#forget(job);
    if (!isItsCommand) return;
    const certain = state === 'waiting_input' || reason === 'waiting_input';
    if (exit_code !== null) this.#forget(job);
    else if (certain || partial || reason === 'quiet') noteAsked(job, certain);
  }

  #newsOf(job: Job): string | undefined {
    const { session, number, pid } = job;
    const { shell } = session;
    const command = session.transcript.history.find(number);
    // A command that has opened a shell is no job: the replies of the commands in that shell tell of its end.
    if (!command || shell?.inner.openedBy(command)) {
      if (command || !shell || shell.state === 'idle') this.#forget(job);
      return undefined;
    }
    const label = `${session.commandId(command)} (${excerpt(maskKeys(command.text).replace(/\s+/g, ' '), 0, 0, LABEL_LENGTH)})`;
    if (pid === undefined ? command.end !== null : !pidExists(pid)) {
      this.#forget(job);
      if (pid !== undefined) return `A background job of ${label} has ended.`;
      return `${label} ${command.exitCode === null ? 'was cut off' : `ended with exit code ${command.exitCode}`}.`;
    }
    if (pid !== undefined || !shell) return undefined;
    if (hasSeenQuestion(job, shell) || !asksQuestion(shell)) return undefined;
    noteAsked(job, true);
    return `${label} is waiting for input.`;
  }

  #forget(job: Job): void {
    this.#jobs = this.#jobs.filter((other) => other !== job);
  }
}

function noteAsked(job: Job, certain: boolean): void {
  job.asked = { at: performance.now(), position: job.session.transcript.position, certain };
}

function hasSeenQuestion({ asked }: Job, shell: LiveShell): boolean {
  if (!asked || performance.now() - asked.at > shell.msSinceInput) return false;
  return asked.certain || asked.position === shell.transcript.position;
}
