// The rows that Android's and iOS's commands share.
import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { ACTIONS, type ActionStep, TOUCHES } from '../model/actions.ts';
import type { DeviceTask } from '../model/device.ts';
import { selector } from '../model/selector-schema.ts';
import { providerOf } from '../model/target.ts';
import type { DeviceHandle } from '../targets/device-handle.ts';
import type { OperationFacts } from './define.ts';
import { readTimeout, SEEING } from './reads.ts';
import { type Addressing, type Args, expectedTarget, newActionId, row, stepRow, timeoutMs } from './rows.ts';

type OnDevice<Ids extends z.ZodRawShape> = Addressing<Ids, DeviceHandle>;

const TASK_MS = 30_000;

/** Something that a device does besides showing its screen. */
export function taskRow<Ids extends z.ZodRawShape, Fields extends z.ZodRawShape>(
  addressing: OnDevice<Ids>,
  facts: OperationFacts & { stream?: string },
  fields: Fields,
  taskFrom: (args: Args<Fields>, cwd: string) => DeviceTask,
) {
  const all = { ...fields, timeoutMs: timeoutMs(TASK_MS) } as Fields;
  return row(addressing, facts, all, async (place, args, { caller, deadline, actionId = newActionId() }) => {
    const task = taskFrom(args, caller.cwd);
    const limit = deadline.within(z.object({ timeoutMs: z.number() }).parse(args).timeoutMs);
    return facts.mutation ? { actionId, ...(await place.change(task, actionId, limit)) } : place.ask(task, limit);
  });
}

export const READS = { permission: 'app.read' } as const;
export const INTERACTS = { permission: 'app.interact', mutation: true } as const;

const piece = z.string().min(1).max(500).optional();
const maxNodes = z.int().min(1).max(1000).optional();
const maxDepth = z.int().min(0).max(200).optional();

const FILTERS = {
  compact: z.boolean().optional().describe('Leave out bare containers.'),
  textFilter: piece.describe('Only nodes whose text or label holds this, in any case.'),
  resourceIdFilter: piece,
  classFilter: piece,
  visibleOnly: z.boolean().optional(),
  maxNodes: maxNodes.describe('Default: 80 with a filter, and 1000 without.'),
  maxDepth,
};

/** The platform's own tree. With `raw` and no filter, it comes as the device gave it. */
export function treeRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>, { raw = false } = {}) {
  const isFiltered = (args: object) => Object.keys(FILTERS).some((name) => name in args);
  const facts = { ...SEEING, givesText: (args: object) => raw && !isFiltered(args) };
  return row(
    addressing,
    facts,
    { ...FILTERS, timeoutMs: readTimeout(addressing) },
    async (place, args, { deadline }) => {
      const { compact = isFiltered(args), textFilter, resourceIdFilter, classFilter, visibleOnly, maxDepth } = args;
      const filters = { compact, textFilter, resourceIdFilter, classFilter, visibleOnly, maxDepth };
      const dump = {
        ...filters,
        raw: facts.givesText(args),
        maxNodes: args.maxNodes ?? (isFiltered(args) ? 80 : 1000),
      };
      const {
        dump: tree,
        activity,
        foreground,
        warnings,
      } = await place.observe({ dump }, deadline.within(args.timeoutMs));
      return { ...tree, activity, foreground, warnings };
    },
  );
}

export function widgetsRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const fields = { textFilter: piece.describe('Only widgets whose type or text holds this.'), maxNodes, maxDepth };
  return taskRow(addressing, SEEING, fields, ({ textFilter, maxNodes, maxDepth }) => ({
    operation: 'widgets',
    textFilter,
    maxNodes,
    maxDepth,
  }));
}

export function reloadRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const restart = z.boolean().default(false).describe("A hot restart, which loses the app's state.");
  return taskRow(addressing, INTERACTS, { restart }, ({ restart }) => ({ operation: 'reload', restart }));
}

const coordinate = z.number().min(0).max(100_000).describe('In the units of bounds.');
const POINT = { tapX: coordinate.optional(), tapY: coordinate.optional() };

function pointOf({ tapX, tapY, selector: given }: Args<typeof POINT> & { selector?: unknown }) {
  if (tapX === undefined && tapY === undefined) return undefined;
  if (given) throw invalidArgument('tapX', 'give selector, or tapX and tapY, not both.');
  if (tapX === undefined || tapY === undefined) throw missingArgument(tapX === undefined ? 'tapX' : 'tapY');
  return { x: Math.round(tapX), y: Math.round(tapY) };
}

export function tapAtRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const scope = z.enum(['app', 'device']).optional().describe('Accepted. A point is always on the whole screen.');
  return stepRow(addressing, { tapX: coordinate, tapY: coordinate, scope }, ({ tapX, tapY }) => ({
    action: 'tapAt',
    at: { x: Math.round(tapX), y: Math.round(tapY) },
  }));
}

export function tapRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  return stepRow(addressing, { selector, expectedTarget }, ({ selector }) => ({ action: 'tap', selector }));
}

export function tapEitherRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  return stepRow(addressing, { selector: selector.optional(), ...POINT }, (args): ActionStep => {
    const at = pointOf(args);
    if (at) return { action: 'tapAt', at };
    if (!args.selector) throw missingArgument('selector');
    return { action: 'tap', selector: args.selector };
  });
}

export const targetText = z.string().min(1).max(2000).describe('The whole text or label.');

export function tapTextRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const fields = { targetText, exact: z.literal(true).optional() };
  return stepRow(addressing, fields, ({ targetText: text }) => ({ action: 'tap', selector: { text } }));
}

export const TYPED = { text: ACTIONS.inputText.value, hideKeyboard: TOUCHES.inputText.hideKeyboard };

/** Into the selector's field, the one at a point, or the one that has the focus. */
export function inputRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const fields = { ...TYPED, selector: selector.optional(), ...POINT, expectedTarget };
  return stepRow(
    addressing,
    fields,
    (args, { target }): ActionStep => {
      const { text: value, hideKeyboard, selector } = args;
      const at = pointOf(args);
      if (selector) return { action: 'inputText', selector, value, hideKeyboard };
      if (target.platform === 'android' && providerOf(target) === 'h5') throw missingArgument('selector');
      return { action: 'typeAt', at, value, hideKeyboard };
    },
    { typedIn: ['text'] },
  );
}

export function swipeRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const ends = { startX: coordinate, startY: coordinate, endX: coordinate, endY: coordinate };
  const at = (x: number, y: number) => ({ x: Math.round(x), y: Math.round(y) });
  return stepRow(addressing, { ...ends, durationMs: TOUCHES.swipe.durationMs }, (args) => ({
    action: 'swipeAt',
    from: at(args.startX, args.startY),
    to: at(args.endX, args.endY),
    durationMs: args.durationMs,
  }));
}

export function scrollRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>) {
  const fields = {
    selector: selector.optional().describe('The list, or something in it. Default: the largest list.'),
    delta: z.number().min(-1e6).max(1e6).default(420).describe('How far down, in the units of bounds.'),
    targetText: targetText.optional().describe('Scroll until this text is in reach.'),
    maxSwipes: TOUCHES.scroll.maxSwipes,
  };
  return stepRow(addressing, fields, ({ selector, delta, targetText: text, maxSwipes }) =>
    text === undefined
      ? { action: 'scrollBy', selector, deltaY: delta }
      : { action: 'scroll', selector: { text }, maxSwipes },
  );
}

export function plainRow<Ids extends z.ZodRawShape>(addressing: OnDevice<Ids>, action: 'back' | 'hideKeyboard') {
  return stepRow(addressing, {}, () => ({ action }));
}
