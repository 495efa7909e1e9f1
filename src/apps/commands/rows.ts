import { z } from 'zod';
import type { JsonObject } from '../../core/json.ts';
import { withSummary } from '../envelope/fit.ts';
import { ACTIONS, type ActionName, type ActionStep, type Platform } from '../model/actions.ts';
import { prepareStep, timeoutOf } from '../targets/steps.ts';
import type { TargetHandle } from '../targets/target-handle.ts';
import { type AppCommand, type AppContext, type Operation, type OperationFacts, operation } from './define.ts';

export const timeoutMs = (fallback: number) =>
  z.int().min(1).max(30_000).default(fallback).describe('The most that it may take.');

export const newActionId = () => `action-${crypto.randomUUID().slice(0, 8)}`;

export type Args<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** How a family of commands names its screen. */
export interface Addressing<Ids extends z.ZodRawShape = z.ZodRawShape, Found extends TargetHandle = TargetHandle> {
  platform: Platform | 'multi';
  ids: Ids;
  place(ids: Args<Ids>, context: AppContext): Found | Promise<Found>;
}

type Facts = OperationFacts & { stream?: string | undefined };

/** An operation with the kind of evidence that its result is. */
export type Row = Operation & { platform: AppCommand['platform']; stream: string | undefined };

/** An operation on one screen: its own fields, beside the ids that name the screen. */
export function row<Ids extends z.ZodRawShape, Found extends TargetHandle, Fields extends z.ZodRawShape>(
  { platform, ids, place }: Addressing<Ids, Found>,
  { stream, ...facts }: Facts,
  fields: Fields,
  work: (place: Found, args: Args<Fields>, context: AppContext) => Promise<JsonObject>,
): Row {
  const made = operation({
    ...facts,
    // A device's host is started on first use, and finds the adb server by the caller's environment.
    ...(platform !== 'web' && { startsProcess: true }),
    input: { ...ids, ...fields } as z.ZodRawShape,
    // The shapes that were spread together above are taken apart again here.
    handle: async (args, context) => work(await place(args as Args<Ids>, context), args as Args<Fields>, context),
  });
  return { ...made, platform, stream };
}

/** A domain's commands, from a table of their names, summaries and rows. */
export function commandsIn(
  domain: AppCommand['domain'],
  table: [name: string, summary: string, row: Row, details?: string][],
): AppCommand[] {
  return table.map(([name, summary, { platform, stream, ...only }, details]) => ({
    name,
    domain,
    platform,
    summary,
    details,
    stream,
    operations: { '': only },
  }));
}

/** Does one action, and looks at what it did. Every platform's single actions come through here. */
export async function perform(
  place: TargetHandle,
  step: ActionStep,
  options: { timeoutMs: number; navigationId?: string | undefined },
  { caller, deadline, actionId = newActionId() }: AppContext,
  head: JsonObject = {},
): Promise<JsonObject> {
  const request = { actionId, navigationId: options.navigationId };
  const { receipt, observation, observationFailure } = await place.perform(
    prepareStep(step, caller.cwd),
    request,
    options.timeoutMs,
    deadline,
  );
  const { result, ...facts } = receipt.ok ? receipt : { ...receipt, result: undefined };
  const reply = { ...facts, ...head, ...(receipt.dispatched !== false && { actionId }), ...result, observationFailure };
  if (step.action === 'evaluate') return { ...reply, dialog: observation?.dialog, changes: observation?.changes };
  return observation ? withSummary('', reply, observation) : reply;
}

export const pageRef = z.looseObject({ navigationId: z.string() });

/** What a DOM read said of a control, to act only if it is still that one on that page. */
export const expectedTarget = z
  .strictObject({ pageRef, element: z.looseObject({ elementId: z.string() }).optional() })
  .optional()
  .describe('The pageRef and control of an earlier read. The action is refused if either has been replaced.');

const guarded = z.looseObject({ expectedTarget, expectedPage: pageRef.optional(), timeoutMs: z.number() });

/** A single command that is one step, under a platform's own names for it and its fields. */
export function stepRow<Ids extends z.ZodRawShape, Fields extends z.ZodRawShape>(
  addressing: Addressing<Ids>,
  fields: Fields,
  stepFrom: (args: Args<Fields>, place: TargetHandle) => ActionStep,
  { limitMs = timeoutOf('tap', addressing.platform), ...facts }: Facts & { limitMs?: number } = {},
): Row {
  const all = { mutation: true, permission: 'app.interact', stream: 'tree', ...facts } as const;
  return row(addressing, all, { ...fields, timeoutMs: timeoutMs(limitMs) } as Fields, (place, args, context) => {
    const step = stepFrom(args, place);
    const { expectedTarget: { pageRef, element } = {}, expectedPage = pageRef, timeoutMs } = guarded.parse(args);
    if (element && 'selector' in step) step.selector = { ...step.selector, nodeRef: element.elementId };
    return perform(place, step, { timeoutMs, navigationId: expectedPage?.navigationId }, context);
  });
}

/** One of a page's actions, with the fields that it has in a decision. */
export function actionRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>, name: ActionName): Row {
  const fields: z.ZodRawShape = ACTIONS[name];
  return stepRow(
    addressing,
    {
      ...fields,
      ...('selector' in fields && { expectedTarget }),
      ...(name === 'evaluate' && { expectedPage: pageRef.optional() }),
    },
    (args) =>
      ({ action: name, ...Object.fromEntries(Object.entries(args).filter(([key]) => key in fields)) }) as ActionStep,
    {
      limitMs: timeoutOf(name, addressing.platform),
      ...((name === 'inputText' || name === 'pressKey') && { typedIn: ['value'] }),
      ...(name === 'evaluate' && { permission: 'app.test', stream: 'evaluation' }),
    },
  );
}
