import { approvalWaitOf } from '../command/consent.ts';
import { hasCode } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { CliDriver } from './context.ts';

/** For a command whose first wait is too short for a person to answer in. `args` are those that the user gave. */
export function startWhenApproved(start: () => Promise<JsonObject>, ...[args, context]: Parameters<CliDriver>) {
  return start().catch(async (error) => {
    if (!hasCode(error, 'approval_pending')) throw error;
    await context.call('approval.wait', { id: error.details.approval_id, wait_ms: approvalWaitOf(args) });
    return start();
  });
}
