import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { sendSignal } from '../process/identity.ts';
import { Lock, reachablePid } from '../process/lock.ts';
import { isRunning, type RuntimeIdentity } from './launch.ts';
import { MailboxPaths, type Request, STOP, unreachable } from './protocol.ts';

const ASK_TIMEOUT_MS = 5000;
const STOP_TIMEOUT_MS = 10_000;
const STOP_POLL_MS = 10;

interface Sender {
  config: ConfigFolder;
  send(runtime: RuntimeIdentity, request: Request, signal: AbortSignal): Promise<string | undefined>;
}

/** Stops a runtime by a signal, which works on a hung one and on one of any release, or else by a request. */
export async function stopRuntime(mailbox: Sender, runtime: RuntimeIdentity, force: boolean): Promise<void> {
  const pid = reachablePid(runtime);
  if (pid !== undefined) sendSignal(pid, force ? 'SIGKILL' : 'SIGTERM');
  // A runtime that has lost its lock stops by itself.
  else if (force && runtime.unconfirmed) Lock.remove(new MailboxPaths(mailbox.config).runtimeLock);
  else await askToStop(mailbox, runtime);

  const deadline = new Deadline(STOP_TIMEOUT_MS);
  const isLeft = () => isRunning(mailbox.config, runtime);
  while (isLeft() && !deadline.expired) await deadline.sleep(STOP_POLL_MS);
  if (!isLeft()) return;
  throw new TillerError('runtime_unresponsive', 'The runtime did not stop. `tiller runtime stop --force` kills it.');
}

async function askToStop(mailbox: Sender, runtime: RuntimeIdentity): Promise<void> {
  const signal = AbortSignal.timeout(ASK_TIMEOUT_MS);
  try {
    const reply = await mailbox.send(runtime, { command: STOP }, signal);
    if (reply === undefined || reply.startsWith('{"ok":true')) return;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  const ifGone = runtime.unconfirmed ? ' If it is gone, as after a container restarted, add --force here.' : '';
  throw unreachable(
    `It is outside this sandbox, and did not take the request. Run \`tiller runtime stop\` there.${ifGone}`,
  );
}
