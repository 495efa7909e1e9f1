import { Deadline } from '../core/deadline.ts';
import type { ProcessInfo, Terminal } from '../process/facts.ts';
import { sendSignal } from '../process/identity.ts';
import { processFacts } from '../process/system.ts';

/** What processes are sent, and how long they then get. A stopped job can't act on a signal until it is continued. */
const STAGES: { signals: NodeJS.Signals[]; ms: number }[] = [
  { signals: ['SIGHUP', 'SIGTERM', 'SIGCONT'], ms: 1000 },
  { signals: ['SIGKILL'], ms: 3000 },
];
const LOOK_AGAIN_MS = { first: 2, last: 50 };

export interface SessionProcesses {
  leader: number;
  /** Undefined once the shell has gone, when its pid may be another's. */
  terminal(): Terminal | undefined;
  /** The `NAME=value` entry that everything started in the session inherits. */
  marker: string;
  /** Whether to end daemons too: processes that left the terminal and their parent on purpose. */
  daemons: boolean;
}

export interface Ended {
  ended: Pick<ProcessInfo, 'pid' | 'name'>[];
  /** Those that run as another user, or are stuck in the kernel. */
  survivors: Pick<ProcessInfo, 'pid' | 'name'>[];
}

/** Ends a session's processes: politely first, then by force. */
export async function endProcesses(session: SessionProcesses): Promise<Ended> {
  const seen = new Map<number, ProcessInfo>();
  let alive = await findProcesses(session, seen);
  // Each stage's time starts with its signals, so a runtime that was held up skips neither.
  for (const { signals, ms } of STAGES) {
    const stage = new Deadline(ms);
    const signalled = new Set<number>();
    for (let pause = LOOK_AGAIN_MS.first; alive.length > 0; pause = Math.min(pause * 2, LOOK_AGAIN_MS.last)) {
      for (const info of alive.filter(({ pid }) => !signalled.has(pid))) {
        for (const signal of signals) sendSignal(info.pid, signal);
        signalled.add(info.pid);
        seen.set(info.pid, info);
      }
      await stage.sleep(pause);
      alive = await findProcesses(session, seen);
      if (stage.expired) break;
    }
  }
  for (const { pid } of alive) seen.delete(pid);
  const brief = ({ pid, name }: ProcessInfo) => ({ pid, name });
  return { ended: [...seen.values()].map(brief), survivors: alive.map(brief) };
}

async function findProcesses(session: SessionProcesses, seen: Map<number, ProcessInfo>): Promise<ProcessInfo[]> {
  const terminal = session.terminal();
  const members = terminal ? await processFacts.members(terminal) : [];
  const carriers = await processFacts.carrying(session.marker, session.leader);
  // Once its parent has been ended, a process may no longer be recognisable as a member.
  const earlier = await processFacts.stillRunning([...seen.values()]);
  const found = [...members, ...carriers.filter(({ daemon }) => session.daemons || !daemon), ...earlier];
  return [...new Map(found.map((info) => [info.pid, info])).values()].filter(({ pid }) => pid !== process.pid);
}
