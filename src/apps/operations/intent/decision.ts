import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import { invalidArgument, missingArgument, TillerError } from '../../../core/errors.ts';
import { suggest } from '../../../core/suggest.ts';
import { type ActionStep, isPage, type Platform, type StepName, stepSchema, stepsOf } from '../../model/actions.ts';
import { prepareStep } from '../../targets/steps.ts';

export const looseAction = z.looseObject({ action: z.string(), provider: z.string().optional() });

/** The policy for an action of any name in the argument `at`. */
export const actionPolicy = <At extends string>(at: At) =>
  ({ reads: [`${at}.files`], writes: [`${at}.outFile`], secret: [`${at}.value`, `${at}.key`] }) as const;

/** For `intent decide`, and for each decision of an agent module. */
export const DECISION_POLICY = actionPolicy('decision.action');

/** Its action is checked later, against the provider that made the observation. */
export const decision = z.strictObject({
  decisionId: z.string().min(1).max(100).describe('Yours to choose, and used once.'),
  basedOnRevision: z.int().min(1).describe('The revision of the observation that you decided on.'),
  agentDecision: z.enum(['act', 'complete', 'fail', 'inconclusive']),
  reason: z.string().max(2000).optional(),
  action: looseAction.optional(),
});

export type Decision = z.output<typeof decision>;

export function decisionFor(steps: readonly { name: StepName; onPage: boolean }[]) {
  const schemas = steps.map(({ name, onPage }) => [name, stepSchema(name, onPage)] as const);
  const distinct = new Map(schemas.map(([name, schema]) => [`${name} ${Object.keys(schema.shape)}`, schema]));
  const action = z.union([...distinct.values()]).optional();
  return decision.extend({ action: action.describe('With act, and only then.') });
}

type StepContext = { platform: Platform; provider: string; cwd: string };

/** The step that a decision asks for, or undefined for one that ends the Intent. */
export function stepOf({ action, agentDecision }: Decision, context: StepContext): ActionStep | undefined {
  if (agentDecision !== 'act' && action) throw invalidArgument('decision.action', `${agentDecision} takes no action.`);
  if (agentDecision !== 'act') return undefined;
  if (!action) throw missingArgument('decision.action');
  return parseStep(action, context, 'decision.action');
}

/** Checks an action against what its provider offers. `field` is where it stands in the arguments. */
export function parseStep(action: z.output<typeof looseAction>, context: StepContext, field: string): ActionStep {
  const { platform, provider, cwd } = context;
  if (action.provider !== undefined && action.provider !== provider) {
    const message = `The observation was made by ${provider}. Switch provider with observe, and decide on what it gives.`;
    throw new TillerError('observation_provider_mismatch', message, { field: `${field}.provider` });
  }
  const offered = stepsOf(platform, provider);
  const name = offered.find((known) => known === action.action);
  if (!name) {
    const message = `${platform} with ${provider} has no action ${action.action.slice(0, 60)}.${suggest(action.action, offered)}`;
    throw new TillerError('unsupported_action', message, { field: `${field}.action` });
  }
  const schema = z.object({ [field]: stepSchema(name, isPage(platform, provider)) });
  const { provider: _, ...step } = parseArguments(schema, { [field]: action })[field] ?? action;
  // The schema was chosen by the action's own name, which the compiler can't follow.
  return prepareStep(step as ActionStep, cwd, `${field}.`);
}
