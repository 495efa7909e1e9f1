// The kinds of command that Android and iOS share.
import { z } from 'zod';
import type { ArgsOf } from '../../../command/command.ts';
import { invalidArgument, missingArgument } from '../../../core/errors.ts';
import { ACTIONS, TOUCHES } from '../../model/actions.ts';
import type { DeviceTask } from '../../model/device.ts';
import { selector } from '../../model/selector-schema.ts';
import { providerOf } from '../../model/target.ts';
import type { DeviceHandle } from '../../targets/device-handle.ts';
import { INTERACTS, READS, timeoutMs } from '../define.ts';
import { expectedTarget, newActionId, sharedStep } from './actions.ts';
import { type Address, type ScreenDefinition, screenCommand } from './address.ts';
import { READS_SCREEN, readTimeout } from './reads.ts';

const TASK_MS = 30_000;

/** Something that a device does besides showing its screen. */
export function taskCommand<Shape extends z.ZodRawShape = Record<never, never>>(
  address: Address<DeviceHandle>,
  { input, task, ...facts }: ScreenDefinition<Shape> & { task(args: NoInfer<ArgsOf<Shape>>, cwd: string): DeviceTask },
) {
  return screenCommand<DeviceHandle, Shape>(address, {
    ...facts,
    input: Object.assign({}, input, { timeoutMs: timeoutMs(TASK_MS) }),
    async handle(device, args, { caller, deadline, actionId = newActionId() }) {
      const { timeoutMs, ...own } = args as { timeoutMs: number };
      const [request, limit] = [task(own as ArgsOf<Shape>, caller.cwd), deadline.within(timeoutMs)];
      if (facts.effect === 'reads') return device.ask(request, limit);
      return { actionId, ...(await device.change(request, actionId, limit)) };
    },
  });
}

/** The tasks that need no arguments. */
type PlainOperation<Name = DeviceTask['operation']> = Name extends unknown
  ? { operation: Name } extends DeviceTask
    ? Name
    : never
  : never;

const plainTask =
  (facts: Pick<ScreenDefinition<never>, 'permission' | 'effect'>) =>
  (address: Address<DeviceHandle>, name: string, summary: string, operation: PlainOperation) =>
    taskCommand(address, { name, summary, ...facts, policy: {}, task: () => ({ operation }) as DeviceTask });

// These differ in the permission that a Script needs for them.
export const readTask = plainTask(READS);
export const interactTask = plainTask(INTERACTS);
export const lifecycleTask = plainTask({ permission: 'app.lifecycle' });
export const unscriptedTask = plainTask({});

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

const isFiltered = (args: object) => Object.keys(FILTERS).some((name) => name in args);

/** The platform's own tree. With `raw` and no filter, it comes as the device gave it. */
export const readTree = (address: Address, name: string, summary: string, { raw = false } = {}) =>
  screenCommand(address, {
    name,
    summary,
    ...READS_SCREEN,
    givesText: (args) => raw && !isFiltered(args),
    input: { ...FILTERS, timeoutMs: readTimeout(address) },
    policy: {},
    async handle(screen, { timeoutMs, ...filters }, { deadline }) {
      const defaults = isFiltered(filters) ? { compact: true, maxNodes: 80 } : { compact: false, maxNodes: 1000, raw };
      const seen = await screen.observe({ dump: { ...defaults, ...filters } }, deadline.within(timeoutMs));
      return { ...seen.dump, activity: seen.activity, foreground: seen.foreground, warnings: seen.warnings };
    },
  });

export const readWidgets = (address: Address<DeviceHandle>, name: string, summary: string) =>
  taskCommand(address, {
    name,
    summary,
    ...READS_SCREEN,
    input: { textFilter: piece.describe('Only widgets whose type or text holds this.'), maxNodes, maxDepth },
    policy: {},
    task: (args) => ({ operation: 'widgets', ...args }),
  });

export const hotReload = (address: Address<DeviceHandle>, name: string) =>
  taskCommand(address, {
    name,
    summary: 'Hot reload or restart, through the `flutter run` that is attached.',
    ...INTERACTS,
    input: { restart: z.boolean().default(false).describe("A hot restart, which loses the app's state.") },
    policy: {},
    task: (args) => ({ operation: 'reload', ...args }),
  });

const coordinate = z.number().min(0).max(100_000).describe('In the units of bounds.');
const POINT = { tapX: coordinate.optional(), tapY: coordinate.optional() };

const point = (x: number, y: number) => ({ x: Math.round(x), y: Math.round(y) });

function pointOf({ tapX, tapY, selector }: ArgsOf<typeof POINT> & { selector?: unknown }) {
  if (tapX === undefined && tapY === undefined) return undefined;
  if (selector) throw invalidArgument('tapX', 'give selector, or tapX and tapY, not both.');
  if (tapX === undefined || tapY === undefined) throw missingArgument(tapX === undefined ? 'tapX' : 'tapY');
  return point(tapX, tapY);
}

export const tapPoint = sharedStep('Tap a point.', {
  input: {
    tapX: coordinate,
    tapY: coordinate,
    scope: z.enum(['app', 'device']).optional().describe('Accepted. A point is always on the whole screen.'),
  },
  policy: {},
  step: ({ tapX, tapY }) => ({ action: 'tapAt', at: point(tapX, tapY) }),
});

export const tapElement = sharedStep('Tap the one element that a selector matches.', {
  input: { selector, expectedTarget },
  policy: {},
  step: ({ selector }) => ({ action: 'tap', selector }),
});

export const tapElementOrPoint = sharedStep('Tap one element, or a point.', {
  input: { selector: selector.optional(), ...POINT },
  policy: {},
  step(args) {
    const at = pointOf(args);
    if (at) return { action: 'tapAt', at };
    if (!args.selector) throw missingArgument('selector');
    return { action: 'tap', selector: args.selector };
  },
});

export const targetText = z.string().min(1).max(2000).describe('The whole text or label.');

export const tapText = sharedStep('Tap the one element with this text or label.', {
  input: { targetText, exact: z.literal(true).optional() },
  policy: {},
  step: ({ targetText: text }) => ({ action: 'tap', selector: { text } }),
});

export const TYPING = { text: ACTIONS.inputText.value, hideKeyboard: TOUCHES.inputText.hideKeyboard };

/** Into the selector's field, the one at a point, or the one that has the focus. */
export const inputText = sharedStep("Replace a field's text, and read it back.", {
  input: { ...TYPING, selector: selector.optional(), ...POINT, expectedTarget },
  policy: { secret: ['text'] },
  step(args, { target }) {
    const { text: value, hideKeyboard, selector } = args;
    const at = pointOf(args);
    if (selector) return { action: 'inputText', selector, value, hideKeyboard };
    if (target.platform === 'android' && providerOf(target) === 'h5') throw missingArgument('selector');
    return { action: 'typeAt', at, value, hideKeyboard };
  },
});

export const swipe = sharedStep('Swipe from one point to another.', {
  input: {
    startX: coordinate,
    startY: coordinate,
    endX: coordinate,
    endY: coordinate,
    durationMs: TOUCHES.swipe.durationMs,
  },
  policy: {},
  step({ startX, startY, endX, endY, durationMs }) {
    return { action: 'swipeAt', from: point(startX, startY), to: point(endX, endY), durationMs };
  },
});

export const scrollList = sharedStep('Scroll by a distance, or until a text is in reach.', {
  input: {
    selector: selector.optional().describe('The list, or something in it. Default: the largest list.'),
    delta: z.number().min(-1e6).max(1e6).default(420).describe('How far down, in the units of bounds.'),
    targetText: targetText.optional().describe('Scroll until this text is in reach.'),
    maxSwipes: TOUCHES.scroll.maxSwipes,
  },
  policy: {},
  step({ selector, delta, targetText: text, maxSwipes }) {
    if (text === undefined) return { action: 'scrollBy', selector, deltaY: delta };
    return { action: 'scroll', selector: { text }, maxSwipes };
  },
});

export const back = sharedStep('Go back.', { policy: {}, step: () => ({ action: 'back' }) });

export const hideKeyboard = sharedStep('Put the keyboard away.', {
  policy: {},
  step: () => ({ action: 'hideKeyboard' }),
});
