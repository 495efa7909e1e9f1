import { z } from 'zod';
import { ACTIONS, type Action, type ActionName } from '../contract/actions.ts';
import { type AppContext, type Operation, operation, type Permission, type Result } from '../contract/command.ts';
import type { Place } from '../hosts/place.ts';
import { prepareStep, timeoutOf } from '../hosts/steps.ts';
import { withSummary } from '../run/fit.ts';

export const timeoutMs = (fallback: number) =>
  z.int().min(1).max(30_000).default(fallback).describe('The most that it may take.');

/** How a platform's commands name their screen. */
export interface Addressing<Ids extends z.ZodRawShape> {
  ids: Ids;
  place(ids: z.output<z.ZodObject<Ids>>, context: AppContext): Place;
}

/** Does one action, and looks at what it did. Every platform's single actions come through here. */
export async function perform(
  place: Place,
  action: Action,
  options: { timeoutMs: number; navigationId?: string },
  { caller, deadline, actionId = `action-${crypto.randomUUID().slice(0, 8)}` }: AppContext,
  head: Result = {},
): Promise<Result> {
  const request = { actionId, navigationId: options.navigationId };
  const { receipt, observation, observationFailure } = await place.perform(
    prepareStep(action, caller.cwd),
    request,
    options.timeoutMs,
    deadline,
  );
  const { result, ...facts } = receipt.ok ? receipt : { ...receipt, result: undefined };
  const reply = { ...facts, ...head, ...(receipt.dispatched !== false && { actionId }), ...result, observationFailure };
  if (action.action === 'evaluate') return { ...reply, dialog: observation?.dialog, changes: observation?.changes };
  return observation ? withSummary('', reply, observation) : reply;
}

/** What `web-dom` said of a control, to act only if it is still that one on that page. */
const expectedTarget = z
  .strictObject({
    pageRef: z.looseObject({ navigationId: z.string() }),
    element: z.looseObject({ elementId: z.string() }).optional(),
  })
  .optional()
  .describe('The pageRef and control of an earlier read. The action is refused if either has been replaced.');

/** A single command that is one action under a platform's own name for it. */
export function actionRow<Ids extends z.ZodRawShape>(
  { ids, place }: Addressing<Ids>,
  name: ActionName,
  permission: Permission = 'app.interact',
): Operation {
  const fields = ACTIONS[name];
  return operation({
    mutation: true,
    permission,
    input: {
      ...ids,
      ...fields,
      ...('selector' in fields && { expectedTarget }),
      timeoutMs: timeoutMs(timeoutOf(name)),
    } as z.ZodRawShape,
    handle(args, context) {
      // The shapes that were spread together above are taken apart again here.
      const given = args as z.output<z.ZodObject<Ids>> & {
        timeoutMs: number;
        expectedTarget: z.output<typeof expectedTarget>;
      };
      const own = Object.entries(args).filter(([key]) => key in fields);
      const action = { action: name, ...Object.fromEntries(own) } as Action;
      const { pageRef, element } = given.expectedTarget ?? {};
      if (element && 'selector' in action) action.selector = { ...action.selector, nodeRef: element.elementId };
      return perform(
        place(given, context),
        action,
        { timeoutMs: given.timeoutMs, navigationId: pageRef?.navigationId },
        context,
      );
    },
  });
}
