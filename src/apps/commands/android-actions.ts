import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { TOUCHES } from '../model/actions.ts';
import type { Observation } from '../model/provider.ts';
import { selector } from '../model/selector-schema.ts';
import { comparable } from '../model/text.ts';
import { isWhollyRead, waitTimedOut, watch } from '../targets/wait.ts';
import { timeoutMs } from './define.ts';
import { stepCommand } from './screen/actions.ts';
import { androidScreen, flutterApp, nativeScreen, screenCommand } from './screen/address.ts';
import * as shared from './screen/device.ts';
import { observe, WAITS } from './screen/reads.ts';

const { inputText, readTask, tapText, targetText } = shared;

const MAX_NODES = 5000;

const texts = z.array(targetText).max(64).default([]);

function isActivity({ activity = '', foreground }: Observation, wanted: string): boolean {
  const [name = '', app = foreground?.actual?.packageName] = wanted.split('/').reverse();
  return (
    app === foreground?.actual?.packageName &&
    (activity === name || activity.endsWith(name.startsWith('.') ? name : `.${name}`))
  );
}

/** Every condition must hold in the same observation. */
const waitText = screenCommand(androidScreen, {
  name: 'wait-text',
  summary: 'Wait until texts are on screen, others are not, and an activity is in front.',
  ...WAITS,
  input: {
    targetText: targetText.optional(),
    requireText: texts,
    absentText: texts,
    requireActivity: z.string().min(1).max(300).optional().describe('Such as .MainActivity.'),
    timeoutMs: timeoutMs(10_000),
  },
  policy: {},
  async handle(screen, { targetText, requireText, absentText, requireActivity, timeoutMs }, { deadline }) {
    const required = [...(targetText === undefined ? [] : [targetText]), ...requireText];
    if (required.length + absentText.length === 0 && !requireActivity) throw missingArgument('targetText');
    const unmet = (seen: Observation) => {
      const labels = seen.nodes.flatMap(({ text, label, offscreen }) => (offscreen ? [] : [text ?? '', label ?? '']));
      const shown = new Set((seen.texts ?? labels).map(comparable));
      const isWhole = isWhollyRead(seen) && seen.total <= MAX_NODES;
      return [
        ...required.filter((text) => !shown.has(comparable(text))).map((text) => `${JSON.stringify(text)} to show`),
        ...absentText
          .filter((text) => !isWhole || shown.has(comparable(text)))
          .map((text) => `${JSON.stringify(text)} to go`),
        ...(requireActivity && !isActivity(seen, requireActivity) ? [`the activity ${requireActivity}`] : []),
      ];
    };
    const query = { offset: 0, limit: MAX_NODES, texts: [...required, ...absentText] };
    const { seen, held } = await watch(screen, query, (it) => unmet(it).length === 0, deadline.within(timeoutMs));
    if (!held) throw waitTimedOut(unmet(seen).join(' and '), { activity: seen.activity, unmet: unmet(seen) });
    const conditions = { requireText: required, absentText, requireActivity };
    return { matched: true, conditions, activity: seen.activity, foreground: seen.foreground, warnings: seen.warnings };
  },
});

const gesture = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('longPress'), ...TOUCHES.longPress }),
  z.strictObject({ action: z.literal('swipe'), ...TOUCHES.swipe }),
  z.strictObject({ action: z.literal('scroll'), ...TOUCHES.scroll }),
]);

export const androidActionCommands = [
  shared.tapPoint(nativeScreen, 'tap', 'Tap a point. Nothing checks what is there, so prefer tap-text or tap-native.'),
  tapText(androidScreen, 'tap-text'),
  tapText(nativeScreen, 'tap-uia-text', 'The same, always in the accessibility tree.'),
  shared.tapElement(nativeScreen, 'tap-native'),
  stepCommand(nativeScreen, {
    name: 'tap-uia',
    summary: 'The same, or the node of a targetRef.',
    input: {
      selector: selector.optional(),
      targetRef: z.looseObject({ nodeRef: z.string() }).optional().describe('From uia-tree.'),
    },
    policy: {},
    step({ selector, targetRef }) {
      if (selector && targetRef) throw invalidArgument('targetRef', 'give selector or targetRef, not both.');
      if (targetRef) return { action: 'tap', selector: { nodeRef: targetRef.nodeRef } };
      if (!selector) throw missingArgument('selector');
      return { action: 'tap', selector };
    },
  }),
  {
    ...inputText(androidScreen, 'input-text'),
    details:
      'With no selector or point, the field that has the focus. Text beyond ASCII needs the helper: see uia-runtime.',
  },
  waitText,
  readTask(nativeScreen, 'keyboard-state', 'Say whether the keyboard is up, and where.', 'keyboard'),
  shared.hideKeyboard(nativeScreen, 'hide-keyboard', 'Put the keyboard away. If it is not up, nothing is pressed.'),
  shared.swipe(nativeScreen, 'swipe'),
  stepCommand(nativeScreen, {
    name: 'native-gesture',
    summary: 'Long-press, swipe or scroll on an element.',
    input: { payload: gesture },
    policy: {},
    step: ({ payload }) => payload,
  }),
  stepCommand(nativeScreen, {
    name: 'keyevent',
    summary: 'Press a key. Default: Back.',
    input: { keyCode: TOUCHES.keyevent.keyCode.default(4) },
    policy: {},
    step: ({ keyCode }) => ({ action: 'keyevent', keyCode }),
  }),
];

export const flutterCommands = [
  shared.readWidgets(
    flutterApp,
    'flutter-tree',
    "Give a debug build's widgets, with their source lines. They have no positions.",
  ),
  observe(flutterApp, 'flutter-nodes', 'Give what can be read and touched on screen.'),
  shared.tapElementOrPoint(flutterApp, 'tap-flutter'),
  tapText(flutterApp, 'tap-flutter-text', 'Tap the one element with this text.'),
  inputText(flutterApp, 'input-flutter-text'),
  shared.scrollList(flutterApp, 'scroll-flutter'),
  shared.hotReload(flutterApp, 'flutter-reload'),
];
