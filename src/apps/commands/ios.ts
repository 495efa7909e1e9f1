import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { invalidArgument } from '../../core/errors.ts';
import { orientation } from '../model/actions.ts';
import { selector } from '../model/selector-schema.ts';
import { INTERACTS, matching, operationsOf } from './define.ts';
import { iosDevices } from './devices.ts';
import { iosDoctor } from './doctor.ts';
import { stepCommand } from './screen/actions.ts';
import { iosApp, iosFlutterApp, iosScreen, iosWebContent } from './screen/address.ts';
import * as shared from './screen/device.ts';
import { observe, readDom, readStream, screenshot } from './screen/reads.ts';

const { interactTask, lifecycleTask, readTask, taskCommand } = shared;

const service = matching(/^[a-z][a-z-]*$/, 60, 'a name such as photos or location');

const wdaSession = operationsOf(
  {
    name: 'ios-wda-session',
    summary: "Look at, open or close WebDriverAgent's session. The other commands open one by themselves.",
    platform: 'ios',
  },
  [
    readTask(iosScreen, 'status', 'Give its id, if there is one.', 'wdaStatus'),
    interactTask(iosScreen, 'create', 'Attach to what is in front, without restarting it.', 'sessionCreate'),
    interactTask(iosScreen, 'close', 'End it.', 'sessionClose'),
  ],
);

export const iosCommands = [
  iosDevices,
  iosDoctor,
  ...wdaSession,
  readTask(iosScreen, 'ios-status', 'Say what a device is, or with wdaUrl which app is in front.', 'status'),
  readTask(iosScreen, 'ios-wda-status', 'Say whether WebDriverAgent is ready.', 'wdaStatus'),
  taskCommand(iosScreen, {
    name: 'ios-install-app',
    summary: 'Install an app. It needs Xcode.',
    input: { appPath: filePath.describe('A .app folder, or an .ipa.') },
    policy: { reads: ['appPath'] },
    task(args, cwd) {
      const appPath = resolve(cwd, args.appPath);
      if (!existsSync(appPath)) throw invalidArgument('appPath', `${appPath} doesn't exist.`);
      return { operation: 'install', appPath };
    },
  }),
  taskCommand(iosApp, {
    name: 'ios-launch-app',
    summary: 'Start an app, or bring it to the front.',
    ...INTERACTS,
    input: { terminateExisting: z.boolean().default(false) },
    policy: {},
    task: (args) => ({ operation: 'launch', ...args }),
  }),
  lifecycleTask(iosApp, 'ios-stop-app', 'End an app.', 'stop'),
  taskCommand(iosApp, {
    name: 'ios-permission',
    summary: "Grant, revoke or reset an app's permission on a simulator.",
    permission: 'app.permissions',
    input: {
      change: z.enum(['grant', 'revoke', 'reset']),
      service: service.describe('Such as photos or location.'),
    },
    policy: {},
    task: (args) => ({ operation: 'privacy', ...args }),
  }),
  screenshot(iosScreen, 'ios-screenshot', 'Save a PNG of the screen.'),
  shared.readTree(iosScreen, 'ios-tree', "Give the screen's accessibility tree, containers and all."),
  shared.readTree(iosScreen, 'ios-uia-tree', 'The same as ios-tree.'),
  readStream(iosApp, 'logs', "Read a simulator app's system log, or its Dart logs (flutter)."),
  readStream(iosApp, 'network', "Read the requests of an app's Dart code (flutter)."),
  readStream(iosApp, 'events', "Read an app's Flutter errors (flutter)."),
  shared.tapPoint(iosScreen, 'ios-tap', 'Tap a point. Nothing checks what is there, so prefer ios-tap-native.'),
  shared.swipe(iosScreen, 'ios-swipe'),
  shared.tapElement(iosScreen, 'ios-tap-native'),
  shared.inputText(iosScreen, 'ios-input-native-text'),
  stepCommand(iosScreen, {
    name: 'ios-input',
    summary: "The same, by the field's id.",
    input: {
      ...shared.TYPING,
      elementId: z.string().min(1).max(200).optional().describe('A nodeRef.'),
      accessibilityId: z.string().min(1).max(2000).optional(),
      clearFirst: z.literal(true, 'must be true: the text always replaces what is there').optional(),
    },
    policy: { secret: ['text'] },
    step: ({ text: value, hideKeyboard, elementId: nodeRef, accessibilityId: testId }) =>
      (nodeRef ?? testId)
        ? { action: 'inputText', selector: { nodeRef, testId }, value, hideKeyboard }
        : { action: 'typeAt', at: undefined, value, hideKeyboard },
  }),
  stepCommand(iosScreen, {
    name: 'ios-set-orientation',
    summary: 'Turn the screen.',
    input: { orientation },
    policy: {},
    step: ({ orientation }) => ({ action: 'setOrientation', orientation }),
  }),
  readDom(iosWebContent, 'ios-h5-dom', "Give the screen's text and controls, web content included."),
  shared.tapElement(iosWebContent, 'ios-h5-click', 'Tap one element, in web content if it has a match.'),
  shared.inputText(iosWebContent, 'ios-h5-input', "Replace a field's text in web content, and read it back."),
  stepCommand(iosWebContent, {
    name: 'ios-h5-scroll',
    summary: 'Scroll until an element is in reach.',
    input: { selector },
    policy: {},
    step: ({ selector }) => ({ action: 'scroll', selector }),
  }),
  shared.readWidgets(iosFlutterApp, 'ios-flutter-tree', "Give a debug build's widgets, with their source lines."),
  observe(iosFlutterApp, 'ios-flutter-nodes', 'Give what can be read and touched in a Flutter app.'),
  shared.tapElementOrPoint(iosFlutterApp, 'ios-tap-flutter'),
  shared.inputText(iosFlutterApp, 'ios-input-flutter-text'),
  shared.scrollList(iosFlutterApp, 'ios-scroll-flutter'),
  shared.back(iosFlutterApp, 'ios-flutter-back'),
  shared.hideKeyboard(iosFlutterApp, 'ios-flutter-hide-keyboard'),
  shared.hotReload(iosFlutterApp, 'ios-flutter-reload'),
];
