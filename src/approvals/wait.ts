import type { Call } from '../command/call.ts';
import { approvalWaitOf } from '../command/consent.ts';
import { hasCode } from '../core/errors.ts';
import type { ApprovalQueue } from './queue.ts';

/** What a call keeps of its time, so that it can still start its command after a late yes. */
const RESERVE_MS = 5000;

/**
 * Makes an attempt, and if that needs the person's answer, waits for it and makes the attempt again. So no lock is held
 * meanwhile, and the command is judged as things stand after the wait.
 */
export async function whenApproved<Result>(
  queue: ApprovalQueue,
  { deadline }: Pick<Call, 'deadline'>,
  attempt: () => Promise<Result>,
  waitMs = approvalWaitOf({}),
): Promise<Result> {
  const wait = deadline.within(Math.min(waitMs, deadline.remaining - RESERVE_MS));
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!hasCode(error, 'approval_pending') || error.details.waited) throw error;
      const id = String(error.details.approval_id);
      const isSettled = () => !queue.pending.some((approval) => approval.id === id);
      const isAnswered = await wait.until(queue.onChange, isSettled).catch((reason) => {
        if (hasCode(reason, 'cancelled')) queue.withdraw(id);
        throw reason;
      });
      // An attempt further out may have done something before this one, and must not be repeated.
      if (!isAnswered) throw error.with({ waited: true });
    }
  }
}
