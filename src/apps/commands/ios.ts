import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { invalidArgument } from '../../core/errors.ts';
import { orientation } from '../model/actions.ts';
import { selector } from '../model/selector-schema.ts';
import { iosIds, unused } from '../model/target.ts';
import { captureRow } from './captures.ts';
import { listDevices } from './core.ts';
import { type AppCommand, operation } from './define.ts';
import { iosApp, iosFlutterApp, iosScreen, iosWebContent } from './device-address.ts';
import {
  INTERACTS,
  inputRow,
  plainRow,
  READS,
  reloadRow,
  scrollRow,
  swipeRow,
  TYPED,
  tapAtRow,
  tapEitherRow,
  tapRow,
  taskRow,
  treeRow,
  widgetsRow,
} from './device-rows.ts';
import { iosDoctor } from './doctor.ts';
import { inputPath } from './paths.ts';
import { domRow, observeRow, screenshotRow } from './reads.ts';
import { commandsIn, stepRow } from './rows.ts';

const devices: AppCommand = {
  name: 'ios-devices',
  domain: 'ios',
  platform: 'host',
  summary: 'List the simulators and iPhones that Xcode knows.',
  operations: {
    '': operation({
      permission: 'app.read',
      startsProcess: true,
      input: { deviceId: iosIds.deviceId.optional().describe('Only this one.') },
      handle: async ({ deviceId }, context) => ({
        devices: (await listDevices('ios', context)).filter(
          (device) => device.deviceId === (deviceId ?? device.deviceId),
        ),
      }),
    }),
  },
};

const sessionRow = (operation: 'wdaStatus' | 'sessionCreate' | 'sessionClose', summary: string) =>
  taskRow(iosScreen, { ...(operation === 'wdaStatus' ? READS : INTERACTS), summary }, {}, () => ({ operation }));

const session: AppCommand = {
  name: 'ios-wda-session',
  domain: 'ios',
  platform: 'ios',
  summary: "Look at, open or close WebDriverAgent's session. The other commands open one by themselves.",
  operations: {
    status: sessionRow('wdaStatus', 'Give its id, if there is one.'),
    create: sessionRow('sessionCreate', 'Attach to what is in front, without restarting it.'),
    close: sessionRow('sessionClose', 'End it.'),
  },
};

const install = taskRow(
  iosScreen,
  { mutation: true },
  { appPath: inputPath.describe('A .app folder, or an .ipa.') },
  ({ appPath }, cwd) => {
    const whole = resolve(cwd, appPath);
    if (!existsSync(whole)) throw invalidArgument('appPath', `${whole} doesn't exist.`);
    return { operation: 'install', appPath: whole };
  },
);

const input = stepRow(
  iosScreen,
  {
    ...TYPED,
    elementId: z.string().min(1).max(200).optional().describe('A nodeRef.'),
    accessibilityId: z.string().min(1).max(2000).optional(),
    clearFirst: z.literal(true, 'must be true: the text always replaces what is there').optional(),
  },
  ({ text: value, hideKeyboard, elementId: nodeRef, accessibilityId: testId }) =>
    (nodeRef ?? testId)
      ? { action: 'inputText', selector: { nodeRef, testId }, value, hideKeyboard }
      : { action: 'typeAt', at: undefined, value, hideKeyboard },
  { typedIn: ['text'] },
);

const permission = taskRow(
  iosApp,
  { mutation: true, permission: 'app.permissions' },
  {
    change: z.enum(['grant', 'revoke', 'reset']),
    service: z
      .string()
      .max(60)
      .regex(/^[a-z][a-z-]*$/, 'must be a name such as photos or location')
      .describe('Such as photos or location.'),
  },
  ({ change, service }) => ({ operation: 'privacy', change, service }),
);

export const ios = [
  devices,
  iosDoctor,
  session,
  ...commandsIn('ios', [
    [
      'ios-status',
      'Say what a device is, or with wdaUrl which app is in front.',
      taskRow(iosScreen, READS, {}, () => ({ operation: 'status' })),
    ],
    [
      'ios-wda-status',
      'Say whether WebDriverAgent is ready.',
      taskRow(iosScreen, READS, {}, () => ({ operation: 'wdaStatus' })),
    ],
    ['ios-install-app', 'Install an app. It needs Xcode.', install],
    [
      'ios-launch-app',
      'Start an app, or bring it to the front.',
      taskRow(iosApp, INTERACTS, { terminateExisting: z.boolean().default(false) }, ({ terminateExisting }) => ({
        operation: 'launch',
        terminateExisting,
      })),
    ],
    [
      'ios-stop-app',
      'End an app.',
      taskRow(iosApp, { mutation: true, permission: 'app.lifecycle' }, {}, () => ({ operation: 'stop' })),
    ],
    ['ios-permission', "Grant, revoke or reset an app's permission on a simulator.", permission],
    ['ios-screenshot', 'Save a PNG of the screen.', screenshotRow(iosScreen)],
    ['ios-tree', "Give the screen's accessibility tree, containers and all.", treeRow(iosScreen)],
    ['ios-uia-tree', 'The same as ios-tree.', treeRow(iosScreen)],
    ['ios-logs', "Read a simulator app's system log, or its Dart logs (flutter).", captureRow(iosApp, 'logs')],
    ['ios-network', "Read the requests of an app's Dart code (flutter).", captureRow(iosApp, 'network')],
    ['ios-events', "Read an app's Flutter errors (flutter).", captureRow(iosApp, 'events')],
    ['ios-tap', 'Tap a point. Nothing checks what is there, so prefer ios-tap-native.', tapAtRow(iosScreen)],
    ['ios-swipe', 'Swipe from one point to another.', swipeRow(iosScreen)],
    ['ios-tap-native', 'Tap the one element that a selector matches.', tapRow(iosScreen)],
    ['ios-input-native-text', "Replace a field's text, and read it back.", inputRow(iosScreen)],
    ['ios-input', "The same, by the field's id.", input],
    [
      'ios-set-orientation',
      'Turn the screen.',
      stepRow(iosScreen, { orientation, expectedSession: unused(z.unknown()) }, ({ orientation }) => ({
        action: 'setOrientation',
        orientation,
      })),
    ],
    ['ios-h5-dom', "Give the screen's text and controls, web content included.", domRow(iosWebContent)],
    ['ios-h5-click', 'Tap one element, in web content if it has a match.', tapRow(iosWebContent)],
    ['ios-h5-input', "Replace a field's text in web content, and read it back.", inputRow(iosWebContent)],
    [
      'ios-h5-scroll',
      'Scroll until an element is in reach.',
      stepRow(iosWebContent, { selector }, ({ selector }) => ({ action: 'scroll', selector })),
    ],
    ['ios-flutter-tree', "Give a debug build's widgets, with their source lines.", widgetsRow(iosFlutterApp)],
    ['ios-flutter-nodes', 'Give what can be read and touched in a Flutter app.', observeRow(iosFlutterApp)],
    ['ios-tap-flutter', 'Tap one element, or a point.', tapEitherRow(iosFlutterApp)],
    ['ios-input-flutter-text', "Replace a field's text, and read it back.", inputRow(iosFlutterApp)],
    ['ios-scroll-flutter', 'Scroll by a distance, or until a text is in reach.', scrollRow(iosFlutterApp)],
    ['ios-flutter-back', 'Go back.', plainRow(iosFlutterApp, 'back')],
    ['ios-flutter-hide-keyboard', 'Put the keyboard away.', plainRow(iosFlutterApp, 'hideKeyboard')],
    [
      'ios-flutter-reload',
      'Hot reload or restart, through the `flutter run` that is attached.',
      reloadRow(iosFlutterApp),
    ],
  ]),
];
