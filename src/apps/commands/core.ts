import { z } from 'zod';
import { invalidArgument, toFailure } from '../../core/errors.ts';
import { findProgram } from '../../process/programs.ts';
import { PLATFORMS } from '../model/actions.ts';
import { providerOf, unused } from '../model/target.ts';
import { looseAction, parseStep } from '../operations/intent/decision.ts';
import { timeoutOf } from '../targets/steps.ts';
import { captureRow } from './captures.ts';
import { type AppCommand, type AppContext, operation } from './define.ts';
import { anywhere, app, clientOf, nativeScreen } from './device-address.ts';
import { READS, taskRow, treeRow } from './device-rows.ts';
import { doctor } from './doctor.ts';
import { observeRow, screenshotRow, waitRow } from './reads.ts';
import { commandsIn, perform, row } from './rows.ts';
import { listSessions } from './web-sessions.ts';

const LIST_MS = 20_000;

const listed = z.object({ devices: z.array(z.looseObject({})) });

export async function listDevices(platform: 'android' | 'ios', context: AppContext) {
  const { apps, deadline } = context;
  const answer = await apps.devices.ask(
    platform,
    { operation: 'devices' },
    clientOf(context).env,
    deadline.within(LIST_MS),
  );
  return listed.parse(answer).devices.map(({ serial, deviceId, foregroundPackage: packageName, ...facts }) => ({
    platform,
    serial,
    deviceId,
    ...facts,
    target: { platform, serial, deviceId, packageName },
  }));
}

async function listTabs(context: AppContext) {
  return (await listSessions(context)).flatMap(({ sessionId, runtimeEpoch, tabs }) =>
    tabs.map(({ targetId, url, title }) => ({
      platform: 'web',
      title,
      url,
      target: { platform: 'web', sessionId, runtimeEpoch, targetId },
    })),
  );
}

const devices: AppCommand = {
  name: 'devices',
  domain: 'core',
  platform: 'multi',
  summary: 'List every target that can be reached, ready for an Intent or a Script.',
  details:
    "An Android target names the app in front. An iOS target needs bundleId and wdaUrl added. `unavailable` says why a platform couldn't be asked.",
  operations: {
    '': operation({
      permission: 'app.read',
      startsProcess: true,
      input: { platform: z.enum(PLATFORMS).optional().describe('Only this one, whose failure is then an error.') },
      async handle({ platform: wanted }, context) {
        const list = (platform: (typeof PLATFORMS)[number]): Promise<object[]> =>
          platform === 'web' ? listTabs(context) : listDevices(platform, context);
        if (wanted) return { devices: await list(wanted) };
        const hasXcode = findProgram('xcrun', clientOf(context).env, '/') !== undefined;
        const unavailable: object[] = [];
        const lists = PLATFORMS.filter((platform) => platform !== 'ios' || hasXcode).map((platform) =>
          list(platform).catch((thrown) => {
            const { error, message } = toFailure(thrown);
            unavailable.push({ platform, error, message });
            return [];
          }),
        );
        return {
          devices: (await Promise.all(lists)).flat(),
          unavailable: unavailable.length > 0 ? unavailable : undefined,
        };
      },
    }),
  },
};

const act = row(
  anywhere,
  { mutation: true, permission: 'app.interact', stream: 'tree', typedIn: ['action', 'value'] },
  {
    action: looseAction.describe(
      'As in a decision: see capabilities {command:"intent", operation:"decide", platform}.',
    ),
    timeoutMs: z.int().min(1).max(30_000).optional().describe('The most that it may take.'),
  },
  (place, { action, timeoutMs }, context) => {
    const { platform } = place.target;
    const step = parseStep(action, { platform, provider: providerOf(place.target), cwd: context.caller.cwd }, 'action');
    if (step.action === 'wait') throw invalidArgument('action.action', 'a wait is the command wait-for.');
    return perform(place, step, { timeoutMs: timeoutMs ?? timeoutOf(step.action, platform) }, context);
  },
);

export const core = [
  devices,
  doctor,
  ...commandsIn('core', [
    ['observe', "Give any target's screen in at most 12 KB, or search or page through it.", observeRow(anywhere)],
    [
      'act',
      'Do one action on any target, and give the screen after it.',
      act,
      'With observe and wait-for, one Script runs on every platform.',
    ],
    ['wait-for', 'Wait on any target until an element or a text is there, enabled or gone.', waitRow(anywhere)],
    [
      'status',
      'Say what an Android device is, which app is in front, and what it has installed or knows of one app.',
      taskRow(nativeScreen, READS, { full: unused(z.boolean()) }, () => ({ operation: 'status' })),
    ],
    ['tree', "Give an Android screen's accessibility tree, containers and all.", treeRow(nativeScreen)],
    ['uia-tree', 'The same as XML text, or with any filter as nodes.', treeRow(nativeScreen, { raw: true })],
    ['screenshot', "Save a PNG of an Android device's screen.", screenshotRow(nativeScreen)],
    [
      'logs',
      "Read an Android app's logcat, its WebView's console (h5) or its Dart logs (flutter).",
      captureRow(app, 'logs'),
    ],
    [
      'network',
      "Read the requests of an Android app's WebView (h5) or its Dart code (flutter).",
      captureRow(app, 'network'),
    ],
    ['state', "Read the storage and cookies of an Android app's WebView (h5).", captureRow(app, 'state')],
    [
      'events',
      "Read an Android app's crashes, its WebView's navigations (h5) or its Flutter errors (flutter).",
      captureRow(app, 'events'),
    ],
  ]),
];
