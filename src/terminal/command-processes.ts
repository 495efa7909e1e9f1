import type { SessionMember } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import type { CommandRecord } from './history.ts';
import type { Session } from './session.ts';
import { processMarker } from './shell/launch.ts';

/** By how much a process's start time may be too early. */
const START_SLACK_MS = 1000;

/** Judged by its text, so that other commands are spared a look at the processes. */
export const mayStartJob = ({ text }: CommandRecord) => /(?<![&>|<])&(?![&>])/.test(text);

/** What was started in the session since the command began, background jobs and daemons included. */
export async function processesOf(session: Session, command: CommandRecord): Promise<number[]> {
  const { shell } = session;
  if (!shell) return [];
  const [all, members, marked] = await Promise.all([
    processFacts.all(),
    processFacts.members(shell.pty),
    processFacts.carrying(processMarker(shell.launch.folder)),
  ]);
  const inSession = new Set([...members.map(({ pid }) => pid), ...marked]);
  const isOwn = (it: SessionMember) => inSession.has(it.pid) && it.startedAt >= command.startedAt - START_SLACK_MS;
  // After `exec`, the server has the shell's pid.
  const leader = command.end === null ? [shell.pty.leader] : [];
  return [...all.filter((it) => it.pid !== shell.pty.leader && isOwn(it)).map(({ pid }) => pid), ...leader];
}
