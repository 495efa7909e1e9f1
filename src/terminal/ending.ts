import { Deadline } from '../core/deadline.ts';
import type { ProcessFacts, ProcessInfo, SessionMember } from '../process/facts.ts';
import { sendSignal } from '../process/identity.ts';
import { processFacts } from '../process/system.ts';

/** What processes are sent, and how long they then get. A stopped job can't act on a signal until it is continued. */
const STAGES: { signals: NodeJS.Signals[]; ms: number }[] = [
  { signals: ['SIGHUP', 'SIGTERM', 'SIGCONT'], ms: 1000 },
  { signals: ['SIGKILL'], ms: 3000 },
];
const POLL_MS = { first: 2, last: 50 };

/** Start times are known to a second, and no pid comes round again that fast. */
const CLOCK_SLACK_MS = 2000;

interface SessionProcesses {
  leader: number;
  /** Once the shell has gone, its pid may be another's. */
  hasShell?(): boolean;
  /** When the shell is known to have been alive, in milliseconds since the epoch. */
  lifetime?: { from: number; to: number };
  /** The `NAME=value` entry that everything started in the session inherits. */
  marker: string;
  /** Whether to end daemons too. */
  daemons?: boolean;
}

type Named = Pick<ProcessInfo, 'pid' | 'name'>;

type Found = Record<'jobs' | 'daemons', ProcessInfo[]>;

export interface Ended {
  ended: Named[];
  /** Those that run as another user, or are stuck in the kernel. */
  survivors: Named[];
  /** The daemons that were left running, if any, without what runs under them. */
  daemons?: Named[];
}

export const listProcesses = (processes: Named[]) => processes.map(({ name, pid }) => `${name} (${pid})`).join(', ');

export const describeDaemons = (daemons: Named[]) => `These daemons keep running: ${listProcesses(daemons)}.`;

/** Ends a session's processes: politely first, then by force. */
export async function endProcesses(session: SessionProcesses, facts = processFacts): Promise<Ended> {
  const seen = new Map<number, ProcessInfo>();
  let found = await findProcesses(session, { jobs: [], daemons: [] }, facts);
  // Each stage's time starts with its signals, so a runtime that was held up skips neither.
  for (const { signals, ms } of STAGES) {
    const stage = new Deadline(ms);
    const signalled = new Set<number>();
    for (let pause = POLL_MS.first; found.jobs.length > 0; pause = Math.min(pause * 2, POLL_MS.last)) {
      for (const info of found.jobs.filter(({ pid }) => !signalled.has(pid))) {
        for (const signal of signals) sendSignal(info.pid, signal);
        signalled.add(info.pid);
        seen.set(info.pid, info);
      }
      await stage.sleep(pause);
      found = await findProcesses(session, { ...found, jobs: [...seen.values()] }, facts);
      if (stage.expired) break;
    }
  }
  const isDaemon = (pid: number) => found.daemons.some((daemon) => daemon.pid === pid);
  const daemons = found.daemons.filter(({ pid, parent }) => !seen.has(pid) && !isDaemon(parent));
  for (const { pid } of found.jobs) seen.delete(pid);
  const brief = ({ pid, name }: ProcessInfo) => ({ pid, name });
  return {
    ended: [...seen.values()].map(brief),
    survivors: found.jobs.map(brief),
    daemons: daemons.length > 0 ? daemons.map(brief) : undefined,
  };
}

/**
 * A job is in the shell's POSIX session. A process that has a session of its own is a daemon, unless a job still
 * holds it by a pipe or a terminal, as a test runner holds its browser and `script` its shell.
 */
async function findProcesses(session: SessionProcesses, known: Found, facts: ProcessFacts): Promise<Found> {
  const hasShell = session.hasShell?.();
  const [everyone, carriers] = await Promise.all([facts.all(), facts.carrying(session.marker)]);
  // At the limit on processes no `ps` can be started, and closing a session is the way out of that.
  if (hasShell && everyone.length === 0)
    return { jobs: [{ pid: session.leader, parent: process.pid, group: session.leader, name: 'shell' }], daemons: [] };
  const all = everyone.filter(({ pid }) => pid !== process.pid);
  const among = (some: ProcessInfo[]) =>
    all.filter((it) => some.some(({ pid, group }) => pid === it.pid && group === it.group));
  const marked = all.filter(({ pid }) => carriers.includes(pid));
  // Once its parent has been ended, a process may no longer be recognisable as a job or a daemon.
  const earlier = among(known.jobs);

  // A session's id isn't reused while it has a member, so one member that is surely ours vouches for the rest.
  const members = all.filter((it) => it.session === session.leader && session.leader > 0);
  const isOurs = (it: SessionMember) => marked.includes(it) || earlier.includes(it) || startedDuring(session, it);
  const jobs = new Set([
    ...(hasShell || members.some(isOurs) ? members : []),
    ...earlier,
    ...(session.daemons ? marked : []),
  ]);
  const others = new Set([...among(known.daemons), ...marked]);
  for (const job of jobs) {
    for (const it of all) {
      if (jobs.has(it)) continue;
      if (it.session === job.pid) jobs.add(it);
      else if (it.parent !== job.pid) continue;
      else if (it.session === job.session || it.hasTerminal || (await facts.streamOf(it.pid, 1)) === 'pipe')
        jobs.add(it);
      else others.add(it);
    }
  }
  return { jobs: [...jobs], daemons: [...others].filter((it) => !jobs.has(it)) };
}

function startedDuring({ lifetime }: SessionProcesses, { startedAt }: SessionMember): boolean {
  return (
    lifetime !== undefined && startedAt > lifetime.from - CLOCK_SLACK_MS && startedAt < lifetime.to + CLOCK_SLACK_MS
  );
}
