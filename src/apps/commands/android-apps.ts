import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { missingArgument } from '../../core/errors.ts';
import { appId, partsOf } from '../model/target.ts';
import { OUTCOMES, startInstall, startPermissionDialog } from '../operations/intent/managed.ts';
import { INTERACTS, matching, operationsOf, READS } from './define.ts';
import { newActionId } from './screen/actions.ts';
import { nativeApp, nativeScreen, screenCommand } from './screen/address.ts';
import { lifecycleTask, readTask, taskCommand, unscriptedTask } from './screen/device.ts';

const word = matching(/^[^\0]*$/, 4000, 'free of NUL characters').min(1);
const javaName = matching(/^[\w.$]+$/, 300, 'a name such as android.intent.action.VIEW');

function several(item: z.ZodString) {
  const oneOrMore = z.union([item, z.array(item).max(64)]);
  return oneOrMore.transform((given) => [given].flat()).optional();
}

const LAUNCH = {
  activity: javaName.optional().describe('Such as .MainActivity.'),
  component: matching(/^[\w.]+\/[\w.$]+$/, 500, 'like com.example.shop/.MainActivity').optional(),
  action: javaName.optional(),
  category: several(javaName),
  data: word.optional().describe('A URL, for a deep link.'),
  extra: several(word.regex(/^[^=]+=/, 'must be like key=value')).describe('key=value, as a string extra.'),
};

const PERMISSION = {
  permission: appId.describe('Such as android.permission.CAMERA.'),
  userId: z.int().min(0).max(99_999).default(0),
};

const permissionCommand = (name: string, summary: string, change?: 'grant' | 'revoke') =>
  taskCommand(nativeApp, {
    name,
    summary,
    ...(change ? { permission: 'app.permissions' } : READS),
    input: PERMISSION,
    policy: {},
    task: (args) => ({ operation: 'permission', ...args, change }),
  });

const freezeCommand = (operation: 'freeze' | 'thaw', summary: string, details?: string) =>
  taskCommand(nativeApp, {
    name: `${operation}-app`,
    summary,
    details,
    input: { pid: z.int().min(1).optional().describe('Only this process.') },
    policy: {},
    task: ({ pid }) => ({ operation, pid }),
  });

const managedIntentInput = (lifeMs: number) => ({
  timeoutMs: z.int().min(1).max(3_600_000).default(lifeMs).describe("The Intent's whole life."),
  recordingDir: filePath.optional().describe('A new folder that gets every record.'),
});

export const androidAppCommands = [
  screenCommand(nativeScreen, {
    name: 'install-apk',
    summary: 'Install an APK, as a supervised Intent that ends once the installed file has the same hash.',
    details:
      'If the device shows a prompt, tap its button with intent decide. While it is installing, intent wait waits.',
    input: { apkPath: filePath, allowDowngrade: z.boolean().default(false), ...managedIntentInput(180_000) },
    policy: { reads: ['apkPath'], writes: ['recordingDir'] },
    handle: startInstall,
  }),
  screenCommand(nativeApp, {
    name: 'permission-dialog',
    summary: 'Answer the permission dialog that is showing, as a supervised Intent that checks the outcome.',
    details: 'Tiller presses nothing: tap the button with intent decide.',
    input: { ...PERMISSION, outcome: z.enum(OUTCOMES), ...managedIntentInput(60_000) },
    policy: { writes: ['recordingDir'] },
    handle: startPermissionDialog,
  }),
  taskCommand(nativeApp, {
    name: 'launch-app',
    summary: "Start an app's launcher activity, or a deep link.",
    ...INTERACTS,
    input: { ...LAUNCH, clearTask: z.boolean().optional() },
    policy: {},
    task: (args) => ({ operation: 'launch', ...args }),
  }),
  taskCommand(nativeApp, {
    name: 'launch-activity',
    summary: 'Start a named activity.',
    ...INTERACTS,
    input: LAUNCH,
    policy: {},
    task(args) {
      if (!(args.activity ?? args.component ?? args.action ?? args.data)) throw missingArgument('activity');
      return { operation: 'launch', ...args };
    },
  }),
  lifecycleTask(nativeApp, 'stop-app', "End an app's processes.", 'stop'),
  taskCommand(nativeApp, {
    name: 'clear-app-data',
    summary: "Erase an app's data, and stop it.",
    permission: 'app.lifecycle',
    input: { method: z.literal('pm-clear').optional() },
    policy: {},
    task: () => ({ operation: 'clear' }),
  }),
  freezeCommand(
    'freeze',
    "Suspend an app's processes until thaw-app.",
    'It needs Android 14 or a debug build. The app thaws when its host ends, at the latest after 10 idle minutes.',
  ),
  freezeCommand('thaw', 'Let a frozen app run again.'),
  permissionCommand('permission-state', 'Say whether an app has a permission.'),
  permissionCommand('permission-grant', 'Grant a permission, and read it back.', 'grant'),
  permissionCommand(
    'permission-revoke',
    'Revoke a permission, so that the app can ask again. Android ends the app.',
    'revoke',
  ),
  taskCommand(nativeApp, {
    name: 'appops-set',
    summary: 'Set an app-op, and read it back.',
    permission: 'app.permissions',
    input: {
      op: matching(/^\w[\w:]*$/, 100, 'a name such as CAMERA'),
      mode: z.enum(['allow', 'ignore', 'deny', 'default', 'foreground']),
    },
    policy: {},
    task: (args) => ({ operation: 'appop', ...args }),
  }),
];

const LOGCAT = {
  lines: z.int().min(1).max(100_000).default(200).describe('The last so many.'),
  pid: z.int().min(1).optional(),
  appPid: z.boolean().optional().describe("Only packageName's process."),
  tag: matching(/^[^-\0:*][^\0:*]*$/, 500, 'tags with commas between')
    .optional()
    .describe('Tags, with commas between.'),
  level: z
    .string()
    .toUpperCase()
    .pipe(z.enum(['V', 'D', 'I', 'W', 'E', 'F']))
    .optional()
    .describe('The lowest: V, D, I, W, E or F.'),
  grep: z.string().min(1).max(500).optional().describe('Only lines that hold this.'),
  grepCaseSensitive: z.boolean().optional(),
  since: matching(/^\d[\d :.-]*$/, 40, 'like 02-06 11:22:50.000')
    .optional()
    .describe("By the device's clock."),
  follow: z.boolean().optional().describe('Give what comes in the next durationSec.'),
  durationSec: z.number().min(0.1).max(40).default(5),
  format: z
    .enum(['threadtime', 'time', 'brief', 'tag', 'process', 'raw', 'long', 'thread', 'epoch'])
    .default('threadtime'),
};

export const logcat = screenCommand(nativeScreen, {
  name: 'logcat',
  summary: "Give an Android device's log as text.",
  permission: 'capture.read',
  effect: 'reads',
  stream: 'logs',
  givesText: ({ clear }) => !clear,
  input: { ...LOGCAT, clear: z.boolean().optional().describe("Empty the device's log first.") },
  policy: {},
  async handle(device, { clear, ...options }, { deadline }) {
    if (options.appPid && !partsOf(device.target).app) throw missingArgument('packageName');
    if (clear) await device.change({ operation: 'clearLog' }, newActionId(), deadline);
    return device.ask({ ...options, operation: 'logcat' }, deadline);
  },
});

export const uiaRuntimeCommands = operationsOf(
  {
    name: 'uia-runtime',
    summary:
      "Install, stop or look at Appium's UiAutomator2 helper, which reads the screen quickly and types any text.",
    platform: 'android',
    role: 'expert',
  },
  [
    readTask(nativeScreen, 'status', 'Say whether it is installed, and running.', 'helperStatus'),
    unscriptedTask(
      nativeScreen,
      'start',
      'Install it if need be, and start it. From then on it starts when it is needed.',
      'helperStart',
    ),
    unscriptedTask(
      nativeScreen,
      'stop',
      'Stop it, and use the stock tools until the next start, or until the device has been idle for 10 minutes.',
      'helperStop',
    ),
  ],
);
