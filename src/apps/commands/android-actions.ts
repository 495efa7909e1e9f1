import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { TOUCHES } from '../model/actions.ts';
import type { Observation } from '../model/provider.ts';
import { selector } from '../model/selector-schema.ts';
import { unused } from '../model/target.ts';
import { comparable } from '../model/text.ts';
import { isWhollyRead, waitTimedOut, watch } from '../targets/wait.ts';
import { nativeScreen, screen } from './device-address.ts';
import { inputRow, READS, swipeRow, tapAtRow, tapRow, tapTextRow, targetText, taskRow } from './device-rows.ts';
import { intervalMs, WAITING } from './reads.ts';
import { commandsIn, row, stepRow, timeoutMs } from './rows.ts';

const MAX_NODES = 5000;

const texts = z.array(targetText).max(64).default([]);

function isActivity({ activity = '', foreground }: Observation, wanted: string): boolean {
  const [name = '', app = foreground?.actual?.packageName] = wanted.split('/').reverse();
  return (
    app === foreground?.actual?.packageName &&
    (activity === name || activity.endsWith(name.startsWith('.') ? name : `.${name}`))
  );
}

/** Every condition must hold in the same look. */
const waitText = row(
  screen,
  WAITING,
  {
    targetText: targetText.optional(),
    requireText: texts,
    absentText: texts,
    requireActivity: z.string().min(1).max(300).optional().describe('Such as .MainActivity.'),
    timeoutMs: timeoutMs(10_000),
    intervalMs,
  },
  async (place, { targetText, requireText, absentText, requireActivity, timeoutMs }, { deadline }) => {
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
    const { seen, held } = await watch(place, query, (it) => unmet(it).length === 0, deadline.within(timeoutMs));
    if (!held) throw waitTimedOut(unmet(seen).join(' and '), { activity: seen.activity, unmet: unmet(seen) });
    const conditions = { requireText: required, absentText, requireActivity };
    return { matched: true, conditions, activity: seen.activity, foreground: seen.foreground, warnings: seen.warnings };
  },
);

const tapUia = stepRow(
  nativeScreen,
  {
    selector: selector.optional(),
    targetRef: z.looseObject({ nodeRef: z.string() }).optional().describe('From uia-tree.'),
  },
  ({ selector, targetRef }) => {
    if (selector && targetRef) throw invalidArgument('targetRef', 'give selector or targetRef, not both.');
    if (targetRef) return { action: 'tap', selector: { nodeRef: targetRef.nodeRef } };
    if (!selector) throw missingArgument('selector');
    return { action: 'tap', selector };
  },
);

const gesture = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('longPress'), ...TOUCHES.longPress }),
  z.strictObject({ action: z.literal('swipe'), ...TOUCHES.swipe }),
  z.strictObject({ action: z.literal('scroll'), ...TOUCHES.scroll }),
]);

export const androidActions = commandsIn('action', [
  ['tap', 'Tap a point. Nothing checks what is there, so prefer tap-text or tap-native.', tapAtRow(nativeScreen)],
  ['tap-text', 'Tap the one element with this text or label.', tapTextRow(screen)],
  ['tap-uia-text', 'The same, always in the accessibility tree.', tapTextRow(nativeScreen)],
  ['tap-native', 'Tap the one element that a selector matches.', tapRow(nativeScreen)],
  ['tap-uia', 'The same, or the node of a targetRef.', tapUia],
  [
    'input-text',
    "Replace a field's text, and read it back.",
    inputRow(screen),
    'With no selector or point, the field that has the focus. Text beyond ASCII needs the helper: see uia-runtime.',
  ],
  ['wait-text', 'Wait until texts are on screen, others are not, and an activity is in front.', waitText],
  [
    'keyboard-state',
    'Say whether the keyboard is up, and where.',
    taskRow(nativeScreen, READS, {}, () => ({ operation: 'keyboard' })),
  ],
  [
    'hide-keyboard',
    'Put the keyboard away. If it is not up, nothing is pressed.',
    stepRow(nativeScreen, { force: unused(z.boolean()), intervalMs }, () => ({ action: 'hideKeyboard' })),
  ],
  ['swipe', 'Swipe from one point to another.', swipeRow(nativeScreen)],
  [
    'native-gesture',
    'Long-press, swipe or scroll on an element.',
    stepRow(nativeScreen, { payload: gesture }, ({ payload }) => payload),
  ],
  [
    'keyevent',
    'Press a key. Default: Back.',
    stepRow(nativeScreen, { keyCode: TOUCHES.keyevent.keyCode.default(4) }, ({ keyCode }) => ({
      action: 'keyevent',
      keyCode,
    })),
  ],
]);
