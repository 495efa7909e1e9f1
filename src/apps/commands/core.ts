import { z } from 'zod';
import { invalidArgument } from '../../core/errors.ts';
import { providerOf } from '../model/target.ts';
import { actionPolicy, looseAction, parseStep } from '../operations/intent/decision.ts';
import { timeoutOf } from '../targets/steps.ts';
import { devices } from './devices.ts';
import { doctor } from './doctor.ts';
import { ACTS, perform } from './screen/actions.ts';
import { androidApp, anyTarget, nativeScreen, screenCommand } from './screen/address.ts';
import { readTask, readTree } from './screen/device.ts';
import { observe, readStream, screenshot, wait } from './screen/reads.ts';

const act = screenCommand(anyTarget, {
  name: 'act',
  summary: 'Do one action on any target, and give the screen after it.',
  details: 'With observe and wait-for, one Script runs on every platform.',
  ...ACTS,
  input: {
    action: looseAction.describe(
      'As in a decision: see capabilities {command:"intent", operation:"decide", platform}.',
    ),
    timeoutMs: z.int().min(1).max(30_000).optional().describe('The most that it may take.'),
  },
  policy: actionPolicy('action'),
  handle(screen, { action, timeoutMs }, context) {
    const { platform } = screen.target;
    const provider = providerOf(screen.target);
    const step = parseStep(action, { platform, provider, cwd: context.caller.cwd }, 'action');
    if (step.action === 'wait') throw invalidArgument('action.action', 'a wait is the command wait-for.');
    return perform(screen, step, { timeoutMs: timeoutMs ?? timeoutOf(step.action, platform) }, context);
  },
});

export const coreCommands = [
  devices,
  doctor,
  observe(anyTarget, 'observe', "Give any target's screen in at most 12 KB, or search or page through it."),
  act,
  wait(anyTarget, 'wait-for', 'Wait on any target until an element or a text is there, enabled or gone.'),
  readTask(
    nativeScreen,
    'status',
    'Say what an Android device is, which app is in front, and what it has installed or knows of one app.',
    'status',
  ),
  readTree(nativeScreen, 'tree', "Give an Android screen's accessibility tree, containers and all."),
  readTree(nativeScreen, 'uia-tree', 'The same as XML text, or with any filter as nodes.', { raw: true }),
  screenshot(nativeScreen, 'screenshot', "Save a PNG of an Android device's screen."),
  readStream(
    androidApp,
    'logs',
    "Read an Android app's logcat, its WebView's console (h5) or its Dart logs (flutter).",
  ),
  readStream(androidApp, 'network', "Read the requests of an Android app's WebView (h5) or its Dart code (flutter)."),
  readStream(androidApp, 'state', "Read the storage and cookies of an Android app's WebView (h5)."),
  readStream(
    androidApp,
    'events',
    "Read an Android app's crashes, its WebView's navigations (h5) or its Flutter errors (flutter).",
  ),
];
