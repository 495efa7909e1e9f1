import type { Deadline } from '../core/deadline.ts';
import { diskFull, errnoOf, isDiskFull, messageOf, TillerError } from '../core/errors.ts';
import { SETTLE_MS, STARTUP_MS } from './live-shell.ts';
import type { Session } from './session.ts';

/** The longest gap between two looks at a silent job. */
const MAX_OBSERVE_GAP_MS = 250;

/**
 * Waits until `outcome` gives a value other than false, and gives undefined at the deadline. Marks, exits and, if asked
 * for, output wake it at once. Only whether a silent job waits for input is polled, less often as the silence lasts.
 */
export async function waitFor<T>(
  session: Session,
  deadline: Deadline,
  outcome: () => T | false | undefined,
  { onOutput = false } = {},
): Promise<T | undefined> {
  for (;;) {
    await session.shell?.observe();
    const result = outcome();
    const { shell, transcript } = session;
    if (result !== undefined && result !== false) return result;
    if (!shell || deadline.expired) return undefined;
    if (transcript.stalled) throw storageFailure(session);
    const gap =
      shell.silentMs < SETTLE_MS ? SETTLE_MS - shell.silentMs : Math.min(shell.silentMs / 2, MAX_OBSERVE_GAP_MS);
    await deadline.next(onOutput ? [shell.onChange, transcript.onGrowth] : [shell.onChange], gap);
  }
}

/** Waits while a prompt is on its way. Input typed before it would be echoed twice, or eaten by a hook. */
export async function waitForPrompt(session: Session, deadline: Deadline): Promise<void> {
  deadline.step(`waiting for the prompt of session ${session.id}`);
  await waitFor(session, deadline.within(STARTUP_MS), () => {
    const { front: tracker, activity, inner } = session.shell ?? {};
    if (inner?.isEntering) return false;
    if (tracker?.phase === 'ready') return !tracker.typedAhead;
    return activity?.waiting || (session.state !== 'starting' && tracker?.phase !== 'prompting');
  });
}

export function storageFailure({ id, transcript }: Session): TillerError {
  const { failure } = transcript.log;
  const consequence = `for the output of session ${id}. Nothing is lost: the program waits until it can be written`;
  const details = { session_id: id };
  if (isDiskFull(errnoOf(failure))) return diskFull(consequence, details);
  return new TillerError('storage_failed', `Writing failed (${messageOf(failure)}) ${consequence}.`, details);
}
