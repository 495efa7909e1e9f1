import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import { invalidArgument, missingArgument, TillerError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { suggest } from '../../../core/suggest.ts';
import { type ActionStep, isPage, type Platform, type StepName, stepSchema, stepsOf } from '../../model/actions.ts';
import { isCharacter } from '../../model/text.ts';
import { prepareStep } from '../../targets/steps.ts';

export const looseAction = z.looseObject({ action: z.string(), provider: z.string().optional() });

/** The policy for an action of any name in the argument `at`. */
export const actionPolicy = <At extends string>(at: At) =>
  ({
    reads: [`${at}.files`, `${at}.file`, `${at}.baseline`],
    writes: [`${at}.outFile`],
    secret: [`${at}.value`, `${at}.key`, `${at}.password`],
  }) as const;

/** The text of a step that may be a password. Of the keys, only one that types itself can be a part of one. */
export function secretOf(step: ActionStep): { field: string; value: string } | undefined {
  if (step.action === 'inputText' || step.action === 'typeAt') return { field: 'value', value: step.value };
  if (step.action === 'authenticate') return { field: 'password', value: step.password };
  return step.action === 'pressKey' && isCharacter(step.key) ? { field: 'key', value: step.key } : undefined;
}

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

/** A decision can't run JavaScript, and a single command can. */
type StepContext = { platform: Platform; provider: string; cwd: string; mayEvaluate?: true };

const asSelector = (value: unknown) => (typeof value === 'string' ? { nodeRef: value } : value);

/** Where an element is named, a string stands for its reference. */
const withReferences = (action: JsonObject) =>
  Object.fromEntries(
    Object.entries(action).map(([name, value]) => [
      name,
      name === 'mask' && Array.isArray(value)
        ? value.map(asSelector)
        : name === 'selector' || name === 'to'
          ? asSelector(value)
          : value,
    ]),
  );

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
  if (context.mayEvaluate && isPage(platform, provider)) offered.push('evaluate');
  const name = offered.find((known) => known === action.action);
  if (!name) {
    const message = `${platform} with ${provider} has no action ${action.action.slice(0, 60)}.${suggest(action.action, offered)}`;
    throw new TillerError('unsupported_action', message, { field: `${field}.action` });
  }
  const schema = z.object({ [field]: stepSchema(name, isPage(platform, provider)) });
  const { provider: _, ...step } = parseArguments(schema, { [field]: withReferences(action) })[field] ?? action;
  // The schema was chosen by the action's own name, which the compiler can't follow.
  return prepareStep(step as ActionStep, cwd, `${field}.`);
}
