import { z } from 'zod';
import { invalidArgument, missingArgument, parseArguments } from '../../core/arguments.ts';
import { TillerError } from '../../core/errors.ts';
import { suggest } from '../../core/suggest.ts';
import { type Platform, type Step, stepSchema, stepsOf } from '../contract/actions.ts';
import { prepareStep } from '../hosts/steps.ts';

/** Its action is checked later, against the provider that made the observation. */
export const decision = z.strictObject({
  decisionId: z.string().min(1).max(100).describe('Yours to choose, and used once.'),
  basedOnRevision: z.int().min(1).describe('The revision of the observation that you decided on.'),
  agentDecision: z.enum(['act', 'complete', 'fail', 'inconclusive']),
  reason: z.string().max(2000).optional(),
  action: z.looseObject({ action: z.string(), provider: z.string().optional() }).optional(),
});

export type Decision = z.output<typeof decision>;

export function decisionFor(steps: readonly Step['action'][]) {
  return decision.extend({ action: z.union(steps.map(stepSchema)).optional().describe('With act, and only then.') });
}

/** The step that a decision asks for, or undefined for one that ends the Intent. */
export function stepOf(given: Decision, platform: Platform, provider: string, cwd: string): Step | undefined {
  const { action, agentDecision } = given;
  if (agentDecision !== 'act' && action) throw invalidArgument('decision.action', `${agentDecision} takes no action.`);
  if (agentDecision !== 'act') return undefined;
  if (!action) throw missingArgument('decision.action');
  if (action.provider !== undefined && action.provider !== provider) {
    const message = `The observation was made by ${provider}. Switch provider with observe, and decide on what it gives.`;
    throw new TillerError('observation_provider_mismatch', message, { field: 'decision.action.provider' });
  }
  const offered = stepsOf(platform, provider);
  const name = offered.find((known) => known === action.action);
  if (!name) {
    const message = `${platform} with ${provider} has no action ${action.action.slice(0, 60)}.${suggest(action.action, offered)}`;
    throw new TillerError('unsupported_action', message, { field: 'decision.action.action' });
  }
  const checked = parseArguments(z.object({ decision: z.object({ action: stepSchema(name) }) }), { decision: given });
  const { provider: _, ...step } = checked.decision.action;
  // The schema was chosen by the action's own name, which the compiler can't follow.
  return prepareStep(step as Step, cwd, 'decision.action.');
}
