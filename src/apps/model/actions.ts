import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { AUTHENTICATE, BLOCK, EMULATE, MOCK, UNMOCK } from './conditions.ts';
import type { Point } from './geometry.ts';
import { BASELINE_ACTIONS, type BaselineStep, PRINT_PDF } from './pictures.ts';
import { selector } from './selector-schema.ts';

const MAX_TYPED_LENGTH = 16_384;

const SCHEMES = ['http:', 'https:', 'file:', 'data:', 'about:'];

export const pageUrl = z
  .string()
  .max(65_536)
  .refine(
    (url) => URL.canParse(url) && SCHEMES.includes(new URL(url).protocol),
    'must be a whole URL, such as http://localhost:3000/ (http, https, file, data or about)',
  );

const distance = z.number().min(-1e6).max(1e6);
const duration = z.int().min(1).max(10_000);

const modifiers = z.array(z.enum(['Alt', 'Control', 'Meta', 'Shift'])).optional();
const typed = z.string().max(MAX_TYPED_LENGTH);

/** An element, a point of the screen, or a point of an element. */
const PLACE = {
  selector: selector.optional(),
  x: distance
    .optional()
    .describe("With y, a point: from the top left of the selector's element, or else of the screen."),
  y: distance.optional(),
};

const SCROLL_BY = { selector: selector.optional(), deltaX: distance.optional(), deltaY: distance.optional() };

/** The arguments of each action. Intent decisions and single commands are both made from these. */
export const ACTIONS = {
  tap: {
    ...PLACE,
    button: z.enum(['left', 'right', 'middle']).optional(),
    clickCount: z.int().min(1).max(3).optional().describe('2 is a double click.'),
    modifiers,
  },
  inputText: {
    selector: selector.optional().describe('Without it, the text is inserted at the caret.'),
    value: typed.describe('Replaces the text; "" clears it. It is read back.'),
    keystrokes: z.boolean().optional().describe('Press a key for each character, for fields that listen to keys.'),
  },
  pressKey: {
    selector: selector.optional(),
    key: z.string().min(1).max(60).describe('Such as Enter, Escape, Tab, ArrowDown, a or Control+a.'),
  },
  select: {
    selector,
    value: z.union([z.string(), z.array(z.string()).max(1000)]).describe("An option's text or value, or several."),
  },
  check: { selector },
  uncheck: { selector },
  hover: PLACE,
  drag: {
    ...PLACE,
    to: selector.optional(),
    toX: distance.optional().describe('With toY, where to end: from the top left of to, or else of the screen.'),
    toY: distance.optional(),
    deltaX: distance.optional().describe('In place of those, how far to drag.'),
    deltaY: distance.optional(),
    modifiers,
  },
  upload: {
    selector,
    files: z.array(filePath).min(1).max(100).describe('For a file input, or a control that asks for files.'),
  },
  download: {
    selector: selector.optional().describe('What to click. Without it, the PDF that the tab shows is saved.'),
    outFile: PRINT_PDF.outFile,
  },
  printPdf: PRINT_PDF,
  scroll: { selector },
  scrollBy: { ...SCROLL_BY, ...PLACE, modifiers },
  dialog: { accept: z.boolean(), value: typed.optional().describe('For a prompt.') },
  navigate: { url: pageUrl },
  back: {},
  forward: {},
  reload: {},
  evaluate: { script: z.string().min(1).max(262_144).describe('An expression, statements, or a function to call.') },
  emulate: EMULATE,
  mock: MOCK,
  block: BLOCK,
  unmock: UNMOCK,
  authenticate: AUTHENTICATE,
};

export const orientation = z.enum(['portrait', 'portraitUpsideDown', 'landscapeLeft', 'landscapeRight']);

export type Orientation = z.output<typeof orientation>;

/** The same for a phone's own screen, where a finger does the work. Distances are in the units of `bounds`. */
export const TOUCHES = {
  tap: PLACE,
  check: { selector },
  uncheck: { selector },
  inputText: {
    selector: selector.optional().describe('Default: the focused field, if it is empty.'),
    value: ACTIONS.inputText.value,
    hideKeyboard: z.boolean().optional().describe('Put the keyboard away afterwards.'),
  },
  longPress: { selector, durationMs: duration.min(500).default(800) },
  swipe: { selector, deltaX: distance.default(0), deltaY: distance.default(0), durationMs: duration.default(300) },
  scroll: {
    selector: selector.optional(),
    direction: z
      .enum(['up', 'down'])
      .optional()
      .describe(
        "Scroll the selector's list, or the largest, by half its height. Without it, until the selector is in reach.",
      ),
    durationMs: duration.optional(),
    maxSwipes: z.int().min(1).max(50).optional().describe('Without direction. Default: 12.'),
  },
  scrollBy: { ...SCROLL_BY, delta: distance.optional().describe('The same as deltaY.') },
  hideKeyboard: {},
  back: {},
  keyevent: { keyCode: z.int().min(0).max(1000).describe('Such as 3 for Home, 4 for Back or 66 for Enter.') },
  setOrientation: { orientation },
};

/** What to wait for. It touches nothing, so the runtime does it by observing. */
export const CONDITION = {
  selector: selector.optional(),
  targetText: z.string().min(1).max(2000).optional().describe('A piece of text, anywhere on the page.'),
  urlContains: z.string().min(1).max(2000).optional(),
  state: z.enum(['visible', 'enabled', 'gone']).optional().describe('Of the element or text. Default: visible.'),
};

export type Condition = z.output<z.ZodObject<typeof CONDITION>>;

export type ActionName = keyof typeof ACTIONS;

type Named<Fields extends Record<string, z.ZodRawShape>> = {
  [Name in keyof Fields]: keyof Fields[Name] extends never
    ? { action: Name }
    : { action: Name } & z.output<z.ZodObject<Fields[Name], z.core.$strip>>;
}[keyof Fields];

export type AppAction = Named<typeof ACTIONS>;

export type ActionOf<Name extends ActionName> = Extract<AppAction, { action: Name }>;

/** The last three are for a phone's single commands, which send a touch without reading the screen first. */
export type TouchAction =
  | Named<typeof TOUCHES>
  | { action: 'tapAt'; at: Point }
  | { action: 'swipeAt'; from: Point; to: Point; durationMs: number }
  | { action: 'typeAt'; at: Point | undefined; value: string; hideKeyboard?: boolean };

export type TouchOf<Name extends TouchAction['action']> = Extract<TouchAction, { action: Name }>;

export type ActionStep = BaselineStep | AppAction | TouchAction | ({ action: 'wait'; timeoutMs?: number } & Condition);

export type StepName = ActionName | keyof typeof TOUCHES | BaselineStep['action'] | 'wait';

const COMMON = ['tap', 'inputText', 'check', 'uncheck'] as const;
const PAGE = [...COMMON, 'pressKey', 'select', 'scroll', 'scrollBy', 'dialog', 'navigate', 'back'] as const;
const DESKTOP = ['forward', 'reload', 'hover', 'drag', 'upload', 'download', 'printPdf'] as const;
const CONDITIONS = ['emulate', 'mock', 'block', 'unmock', 'authenticate'] as const;
const TOUCH = [...COMMON, 'longPress', 'swipe', 'scroll', 'scrollBy', 'hideKeyboard', 'back'] as const;
const ANDROID = [...TOUCH, 'keyevent'] as const;
const IOS = [...TOUCH, 'setOrientation'] as const;

/** What an Intent may decide, by platform and provider. A platform's own provider comes first. */
const INTENT_ACTIONS = {
  web: { h5: [...PAGE, ...DESKTOP, ...CONDITIONS] },
  android: { native: ANDROID, uia: ANDROID, flutter: ANDROID, h5: [...PAGE, 'reload', 'keyevent', 'hideKeyboard'] },
  ios: { native: IOS, h5: IOS, flutter: IOS },
} satisfies Record<string, Record<string, readonly StepName[]>>;

export type Platform = keyof typeof INTENT_ACTIONS;

export const PLATFORMS = ['web', 'android', 'ios'] as const satisfies Platform[];
export const PROVIDERS = ['h5', 'native', 'uia', 'flutter'] as const;

export function providersOf(platform: Platform): string[] {
  return Object.keys(INTENT_ACTIONS[platform]);
}

export function stepsOf(platform: Platform, provider: string): StepName[] {
  const byProvider: Record<string, readonly StepName[]> = INTENT_ACTIONS[platform];
  return [...(byProvider[provider] ?? []), 'wait', 'saveBaseline', 'expectScreenshot'];
}

export const setsCondition = (action: string) => CONDITIONS.some((name) => name === action);

/** A web page is driven from inside. On iOS, even web content is only a part of the screen. */
export const isPage = (platform: Platform, provider: string) => platform !== 'ios' && provider === 'h5';

const WAIT = { ...CONDITION, timeoutMs: z.int().min(1).max(30_000).optional() };

/** A schema compiles itself at its first use, which takes longer than many uses. */
const stepSchemas = new Map<string, ReturnType<typeof newStepSchema>>();

/** An action as it stands in a decision. */
export function stepSchema(name: StepName, onPage: boolean) {
  const key = `${name} ${onPage}`;
  const schema = stepSchemas.get(key) ?? newStepSchema(name, onPage);
  stepSchemas.set(key, schema);
  return schema;
}

function newStepSchema(name: StepName, onPage: boolean) {
  const fields = {
    wait: WAIT,
    ...BASELINE_ACTIONS,
    ...(onPage ? { ...TOUCHES, ...ACTIONS } : { ...ACTIONS, ...TOUCHES }),
  }[name];
  return z.strictObject({ action: z.literal(name), provider: z.enum(PROVIDERS).optional(), ...fields });
}
