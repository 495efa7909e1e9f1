import { z } from 'zod';
import type { Call } from '../../../command/call.ts';
import type { ArgsOf } from '../../../command/command.ts';
import type { PolicyFacts } from '../../../command/policy.ts';
import { invalidArgument, missingArgument } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { SEEN, withSummary } from '../../envelope/fit.ts';
import { ACTIONS, type ActionName, type ActionStep } from '../../model/actions.ts';
import type { ActRequest } from '../../model/provider.ts';
import { prepareStep, timeoutOf } from '../../targets/steps.ts';
import type { PerformedAction, TargetHandle } from '../../targets/target-handle.ts';
import { timeoutMs } from '../define.ts';
import { type Address, type ScreenDefinition, type ScreenServices, screenCommand } from './address.ts';

export const ACTS = { permission: 'app.interact', stream: 'tree' } as const;

export const newActionId = () => `action-${crypto.randomUUID().slice(0, 8)}`;

const pageRef = z.looseObject({ navigationId: z.string() });
const expectedPage = pageRef.optional();

/** What a DOM read said of a control, to act only if it is still that one on that page. */
export const expectedTarget = z
  .strictObject({ pageRef, element: z.looseObject({ elementId: z.string() }).optional() })
  .optional()
  .describe('The pageRef and control of an earlier read. The action is refused if either has been replaced.');

interface ActionLimits {
  timeoutMs: number;
  expectedTarget?: z.output<typeof expectedTarget>;
  expectedPage?: z.output<typeof expectedPage>;
}

type ActionContext = Call & Pick<ScreenServices, 'actionId' | 'current'>;

/** The screen's own `perform`, on the caller's record if it has one there. */
export function performRecorded(
  screen: TargetHandle,
  step: ActionStep,
  request: Omit<ActRequest, 'action'>,
  timeoutMs: number,
  { current, deadline }: ActionContext,
): Promise<PerformedAction> {
  const intent = current?.intentOn(screen.target);
  return (
    intent?.perform(screen, step, request, timeoutMs, deadline) ?? screen.perform(step, request, timeoutMs, deadline)
  );
}

/** What a result says of an action, besides the screen. */
export function factsOf(
  { receipt, observationFailure }: PerformedAction,
  actionId: string,
  head: JsonObject = {},
): JsonObject {
  const { result, ...facts } = receipt.ok ? receipt : { ...receipt, result: undefined };
  return { ...facts, ...head, ...(receipt.dispatched !== false && { actionId }), ...result, observationFailure };
}

/** Does one action, and looks at what it did. Every platform's single actions come through here. */
export async function perform(
  screen: TargetHandle,
  step: ActionStep,
  { timeoutMs, expectedTarget, expectedPage = expectedTarget?.pageRef }: ActionLimits,
  context: ActionContext,
  head: JsonObject = {},
): Promise<JsonObject> {
  const { caller, actionId = newActionId() } = context;
  const nodeRef = expectedTarget?.element?.elementId;
  if (nodeRef !== undefined && 'selector' in step) step.selector = { ...step.selector, nodeRef };
  // A point or the focus may be on any element.
  else if (nodeRef !== undefined && ['tap', 'hover', 'drag', 'inputText'].includes(step.action))
    throw missingArgument('selector');
  const request = { actionId, navigationId: expectedPage?.navigationId };
  const performed = await performRecorded(screen, prepareStep(step, caller.cwd), request, timeoutMs, context);
  const { observation } = performed;
  const reply = factsOf(performed, actionId, head);
  if (!observation) return reply;
  if (step.action !== 'evaluate') return withSummary(reply, observation);
  const { dialog, changes } = observation;
  return { ...reply, dialog, changes, [SEEN]: { observations: [observation], asChanges: true } };
}

const ACTION_POLICIES: Partial<Record<ActionName, PolicyFacts>> = {
  inputText: { secret: ['value'] },
  pressKey: { secret: ['key'] },
  upload: { reads: ['files'] },
  download: { writes: ['outFile'] },
};

/** One of a page's actions, with the arguments that it has in an Intent's decision. */
export function pageAction(address: Address, name: string, summary: string, action: ActionName) {
  const fields: z.ZodRawShape = ACTIONS[action];
  return screenCommand(address, {
    name,
    summary,
    ...(action === 'evaluate' ? { permission: 'app.test', stream: 'evaluation' } : ACTS),
    input: {
      ...fields,
      ...('selector' in fields && { expectedTarget }),
      ...(action === 'evaluate' && { expectedPage }),
      timeoutMs: timeoutMs(timeoutOf(action, address.platform)),
    } as { timeoutMs: ReturnType<typeof timeoutMs> },
    policy: (ACTION_POLICIES[action] ?? {}) as object,
    handle: (screen, args, context) =>
      perform(screen, { action, ...pick(args, Object.keys(fields)) } as ActionStep, args, context),
  });
}

type StepDefinition<Shape extends z.ZodRawShape> = Omit<ScreenDefinition<Shape>, 'name' | 'summary'> & {
  step(args: NoInfer<ArgsOf<Shape>>, screen: TargetHandle): ActionStep;
  defaultTimeoutMs?: number;
};

/** An action under a platform's own names for it and its arguments, which `step` translates. */
export function stepCommand<Shape extends z.ZodRawShape = Record<never, never>>(
  address: Address,
  definition: StepDefinition<Shape> & { name: string; summary: string },
) {
  const { input, step, defaultTimeoutMs = timeoutOf('tap', address.platform), ...facts } = definition;
  return screenCommand<TargetHandle, Shape>(address, {
    ...ACTS,
    ...facts,
    input: Object.assign({}, input, { timeoutMs: timeoutMs(defaultTimeoutMs) }),
    handle: (screen, args, context) => perform(screen, step(args, screen), args as ActionLimits, context),
  });
}

/** A step that several platforms have, each under a name of its own. */
export function sharedStep<Shape extends z.ZodRawShape>(usualSummary: string, definition: StepDefinition<Shape>) {
  return (address: Address, name: string, summary = usualSummary) =>
    stepCommand(address, { name, summary, ...definition });
}

export const scrollPage = sharedStep('Bring an element into view, or scroll by a distance.', {
  input: {
    mode: z.enum(['into-view', 'by']).optional().describe('Default: by when a distance is given.'),
    ...ACTIONS.scrollBy,
    expectedPage,
  },
  policy: {},
  step({ selector, deltaX, deltaY, x, y, modifiers, mode }) {
    const isBy = mode ? mode === 'by' : (deltaX ?? deltaY) !== undefined;
    const [wheelOnly] = Object.entries({ x, y, modifiers }).find(([, value]) => value !== undefined) ?? [];
    if (wheelOnly && !isBy) throw invalidArgument(wheelOnly, 'goes only with deltaX or deltaY.');
    if (isBy) return { action: 'scrollBy', selector, deltaX, deltaY, x, y, modifiers };
    if (!selector) throw missingArgument('selector');
    return { action: 'scroll', selector };
  },
});
