import { processFacts } from '../process/system.ts';
import { isPasswordMode, probeActivity } from './activity.ts';
import type { LiveShell } from './live-shell.ts';

/** Who would get what is typed now. */
export interface InputReceiver {
  /** Undefined for the session's own shell, which also gets what a job leaves unread. */
  program?: string;
  /** That program's folder. */
  cwd?: string | undefined;
  fullScreen?: boolean;
  asksForPassword?: boolean;
}

export async function findInputReceiver({ tracker, pty, modes }: LiveShell): Promise<InputReceiver> {
  if (tracker.marked && tracker.phase === 'ready') return {};
  const { foreground, acceptsInput } = await probeActivity(pty);
  if (!foreground || acceptsInput === false) return {};
  if (await isPasswordMode(pty)) return { asksForPassword: true };
  if (acceptsInput === null && !modes.fullScreen) return {};
  return { program: foreground.name, cwd: await processFacts.cwd(foreground.pid), fullScreen: modes.fullScreen };
}
