import { z } from 'zod';
import { pick } from '../../../core/json.ts';
import { REDACTED } from '../../../core/redaction/index.ts';
import type { ActionStep } from '../../model/actions.ts';
import { providerOf, type Target } from '../../model/target.ts';
import type { Receipt } from '../../targets/target-handle.ts';

export const replaySchema = z.object({
  command: z.string(),
  args: z.record(z.string(), z.unknown()),
  targetId: z.string().optional(),
  openedTabs: z.array(z.string()).optional(),
  /** On a device: how the step's app or provider differs from the Intent's target. */
  view: z.record(z.string(), z.unknown()).optional(),
});

export type Replay = z.output<typeof replaySchema>;

/** Any other action's command is `web-` and its name. */
const WEB_COMMANDS: Partial<Record<ActionStep['action'], string>> = {
  tap: 'web-click',
  inputText: 'web-input',
  pressKey: 'web-key',
  scrollBy: 'web-scroll',
};

export function viewDifference(home: Target, seen: object): Replay['view'] {
  const own: Record<string, unknown> = { ...home, provider: providerOf(home) };
  const differing = Object.entries(pick(seen, ['provider', 'packageName', 'bundleId'])).filter(
    ([name, value]) => value !== own[name],
  );
  return differing.length > 0 ? Object.fromEntries(differing) : undefined;
}

/** The single command that does a step again, in a later run whose references are other ones. */
export function replayOf(step: ActionStep, receipt: Receipt, target: Target, home: Target): Replay {
  const { action, ...given } = step;
  const typed = action === 'pressKey' ? 'key' : 'value';
  const own = { ...given, ...(receipt.ok && receipt.stable), ...(receipt.secret === true && { [typed]: REDACTED }) };
  if (target.platform !== 'web') {
    const view = viewDifference(home, target);
    return action === 'wait'
      ? { command: 'wait-for', args: own, view }
      : { command: 'act', args: { action, ...own }, view };
  }
  const where = {
    targetId: target.targetId,
    openedTabs: replaySchema.shape.openedTabs.parse(receipt.ok ? receipt.result?.openedTabs : undefined),
  };
  if (['back', 'forward', 'reload'].includes(action))
    return { command: 'web-navigate', args: { history: action }, ...where };
  // A second run would find the first one's download in its way.
  return { command: WEB_COMMANDS[action] ?? `web-${action}`, args: { ...own, outFile: undefined }, ...where };
}
