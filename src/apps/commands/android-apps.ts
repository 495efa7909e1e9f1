import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { missingArgument } from '../../core/errors.ts';
import { appId } from '../model/target.ts';
import { startInstall } from '../operations/intent/managed/install.ts';
import { OUTCOMES, startPermissionDialog } from '../operations/intent/managed/permission.ts';
import { INTERACTS, READS } from './define.ts';
import { nativeApp, nativeScreen, screenCommand } from './screen/address.ts';
import { plainTask, taskCommand } from './screen/device.ts';

const word = z
  .string()
  .min(1)
  .max(4000)
  .regex(/^[^\0]*$/, 'must not hold a NUL character');
const javaName = z
  .string()
  .max(300)
  .regex(/^[\w.$]+$/, 'must be a name such as android.intent.action.VIEW');
const several = (item: z.ZodString) =>
  z
    .union([item, z.array(item).max(64)])
    .transform((given) => [given].flat())
    .optional();

const LAUNCH = {
  activity: javaName.optional().describe('Such as .MainActivity.'),
  component: z
    .string()
    .max(500)
    .regex(/^[\w.]+\/[\w.$]+$/, 'must be like com.example.shop/.MainActivity')
    .optional(),
  action: javaName.optional(),
  category: several(javaName),
  data: word.optional().describe('A URL, for a deep link.'),
  extra: several(word.regex(/^[^=]+=/, 'must be like key=value')).describe('key=value, as a string extra.'),
};

const PERMISSION = {
  permission: appId.describe('Such as android.permission.CAMERA.'),
  userId: z.int().min(0).max(99_999).default(0),
};

const LIFECYCLE = { permission: 'app.lifecycle' } as const;
const PERMITS = { permission: 'app.permissions' } as const;

const permissionCommand = (name: string, summary: string, change?: 'grant' | 'revoke') =>
  taskCommand(nativeApp, {
    name,
    summary,
    ...(change ? PERMITS : READS),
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
  plainTask(nativeApp, 'stop-app', "End an app's processes.", LIFECYCLE, { operation: 'stop' }),
  taskCommand(nativeApp, {
    name: 'clear-app-data',
    summary: "Erase an app's data, and stop it.",
    ...LIFECYCLE,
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
    ...PERMITS,
    input: {
      op: z
        .string()
        .max(100)
        .regex(/^\w[\w:]*$/, 'must be a name such as CAMERA'),
      mode: z.enum(['allow', 'ignore', 'deny', 'default', 'foreground']),
    },
    policy: {},
    task: (args) => ({ operation: 'appop', ...args }),
  }),
];
