import { z } from 'zod';
import { WEB_COMMAND_OF } from '../commands/web-actions.ts';
import type { Step } from '../contract/actions.ts';
import type { Target } from '../contract/target.ts';
import { REDACTED } from '../evidence/redact.ts';
import type { Receipt } from '../hosts/place.ts';

export const replaySchema = z.object({
  command: z.string(),
  args: z.record(z.string(), z.unknown()),
  targetId: z.string().optional(),
  openedTabs: z.array(z.string()).optional(),
});

export type Replay = z.output<typeof replaySchema>;

/** The single command that does a step again, in a later run whose references are other ones. */
export function replayOf(step: Step, receipt: Receipt, target: Target): Replay {
  const { action, ...given } = step;
  const own = { ...given, ...(receipt.ok && receipt.stable), ...(receipt.secret === true && { value: REDACTED }) };
  const where = {
    targetId: target.platform === 'web' ? target.targetId : undefined,
    openedTabs: replaySchema.shape.openedTabs.parse(receipt.ok ? receipt.result?.openedTabs : undefined),
  };
  switch (action) {
    case 'wait':
      return { command: 'web-wait', args: own, ...where };
    case 'scroll':
    case 'scrollBy':
      return { command: 'web-scroll', args: own, ...where };
    case 'navigate':
      return { command: 'web-navigate', args: own, ...where };
    case 'back':
    case 'forward':
    case 'reload':
      return { command: 'web-navigate', args: { history: action }, ...where };
    default:
      // A second run would find the first one's download in its way.
      return { command: WEB_COMMAND_OF.get(action) ?? action, args: { ...own, outFile: undefined }, ...where };
  }
}
