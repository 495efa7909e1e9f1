import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import { hasCode, invalidArgument, missingArgument, TillerError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { actionHint, fieldsHint, strayFieldHint } from '../../model/action-hints.ts';
import { type ActionStep, isPage, type Platform, type StepName, stepSchema, stepsOf } from '../../model/actions.ts';
import { referenceIn } from '../../model/selector-schema.ts';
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

type OfferedStep = { name: StepName; onPage: boolean };

/** The distinct forms of these actions. A page's may differ from a phone's of the same name. */
export function formsOf(steps: readonly OfferedStep[]) {
  const schemas = steps.map(({ name, onPage }) => [name, stepSchema(name, onPage)] as const);
  return [...new Map(schemas.map(([name, schema]) => [`${name} ${Object.keys(schema.shape)}`, schema])).values()];
}

export function decisionFor(steps: readonly OfferedStep[]) {
  const action = z.union(formsOf(steps)).optional();
  return decision.extend({ action: action.describe('With act, and only then.') });
}

/** A decision can't run JavaScript, and a single command can. */
export const offeredSteps = (platform: Platform, provider: string, mayEvaluate = false): StepName[] => [
  ...stepsOf(platform, provider),
  ...(mayEvaluate && isPage(platform, provider) ? (['evaluate'] as const) : []),
];

type StepContext = { platform: Platform; provider: string; cwd: string; mayEvaluate?: true };

function withReferences(action: JsonObject, field: string): JsonObject {
  const asSelector = (value: unknown, name: string) =>
    typeof value === 'string' ? referenceIn(value, `${field}.${name}`) : value;
  const entries = Object.entries(action).map(([name, value]) => {
    if (name === 'mask' && Array.isArray(value)) return [name, value.map((it, at) => asSelector(it, `mask.${at}`))];
    return [name, name === 'selector' || name === 'to' ? asSelector(value, name) : value];
  });
  return Object.fromEntries(entries);
}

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
  const offered = offeredSteps(platform, provider, context.mayEvaluate);
  const name = offered.find((known) => known === action.action);
  if (!name) {
    const where = platform === 'web' ? 'A web page' : `${platform} with ${provider}`;
    const message = `${where} has no action ${action.action.slice(0, 60)}.${actionHint(action.action, offered)}`;
    throw new TillerError('unsupported_action', message, { field: `${field}.action` });
  }
  const onPage = isPage(platform, provider);
  const schema = z.object({ [field]: stepSchema(name, onPage) });
  try {
    const parsed = parseArguments(schema, { [field]: withReferences(action, field) });
    const { provider: _, ...step } = parsed[field] ?? action;
    // The schema was chosen by the action's own name, which the compiler can't follow.
    return prepareStep(step as ActionStep, cwd, `${field}.`);
  } catch (error) {
    if (!hasCode(error, 'missing_argument', 'unsupported_argument')) throw error;
    const hint =
      error.code === 'missing_argument' ? fieldsHint(name, onPage) : strayFieldHint(action, name, offered, onPage);
    throw error.with({}, error.message + hint);
  }
}
