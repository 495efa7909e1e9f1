import { z } from 'zod';
import { missingArgument } from '../../core/errors.ts';
import { pick } from '../../core/json.ts';
import { appId, unused } from '../model/target.ts';
import { startInstall } from '../operations/intent/managed/install.ts';
import { OUTCOMES, startPermissionDialog } from '../operations/intent/managed/permission.ts';
import { nativeApp, nativeScreen } from './device-address.ts';
import { INTERACTS, READS, taskRow } from './device-rows.ts';
import { inputPath, outputPath } from './paths.ts';
import { commandsIn, row } from './rows.ts';

/** No device command can carry these. */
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

const launchTask = (args: object) =>
  ({ operation: 'launch', ...pick(args, [...Object.keys(LAUNCH), 'clearTask']) }) as const;

const PERMISSION = {
  permission: appId.describe('Such as android.permission.CAMERA.'),
  userId: z.int().min(0).max(99_999).default(0),
};

const LIFECYCLE = { mutation: true, permission: 'app.lifecycle' } as const;
const PERMITS = { mutation: true, permission: 'app.permissions' } as const;

const permissionRow = (change?: 'grant' | 'revoke') =>
  taskRow(nativeApp, change ? PERMITS : READS, PERMISSION, ({ permission, userId }) => ({
    operation: 'permission',
    permission,
    userId,
    ...(change && { change }),
  }));

const freezeRow = (operation: 'freeze' | 'thaw') =>
  taskRow(
    nativeApp,
    { mutation: true },
    { pid: z.int().min(1).optional().describe('Only this process.') },
    ({ pid }) => ({ operation, pid }),
  );

const managedFields = (lifeMs: number) => ({
  timeoutMs: z.int().min(1).max(3_600_000).default(lifeMs).describe("The Intent's whole life."),
  recordingDir: outputPath.optional().describe('A new folder that gets every record.'),
});

export const androidApps = commandsIn('app', [
  [
    'install-apk',
    'Install an APK, as a supervised Intent that ends once the installed file has the same hash.',
    row(
      nativeScreen,
      { mutation: true },
      {
        apkPath: inputPath,
        allowDowngrade: z.boolean().default(false),
        ...managedFields(180_000),
        aaptPath: unused(inputPath),
        apksignerPath: unused(inputPath),
      },
      startInstall,
    ),
    'If the device shows a prompt, tap its button with intent decide. While it is installing, intent wait waits.',
  ],
  [
    'permission-dialog',
    'Answer the permission dialog that is showing, as a supervised Intent that checks the outcome.',
    row(
      nativeApp,
      { mutation: true },
      { ...PERMISSION, outcome: z.enum(OUTCOMES), ...managedFields(60_000) },
      startPermissionDialog,
    ),
    'Tiller presses nothing: tap the button with intent decide.',
  ],
  [
    'launch-app',
    "Start an app's launcher activity, or a deep link.",
    taskRow(nativeApp, INTERACTS, { ...LAUNCH, clearTask: z.boolean().optional() }, launchTask),
  ],
  [
    'launch-activity',
    'Start a named activity.',
    taskRow(nativeApp, INTERACTS, LAUNCH, (args) => {
      if (!(args.activity ?? args.component ?? args.action ?? args.data)) throw missingArgument('activity');
      return launchTask(args);
    }),
  ],
  ['stop-app', "End an app's processes.", taskRow(nativeApp, LIFECYCLE, {}, () => ({ operation: 'stop' }))],
  [
    'clear-app-data',
    "Erase an app's data, and stop it.",
    taskRow(nativeApp, LIFECYCLE, { method: z.literal('pm-clear').optional() }, () => ({ operation: 'clear' })),
  ],
  [
    'freeze-app',
    "Suspend an app's processes until thaw-app.",
    freezeRow('freeze'),
    'It needs Android 14 or a debug build. The app thaws when its host ends, at the latest after 10 idle minutes.',
  ],
  ['thaw-app', 'Let a frozen app run again.', freezeRow('thaw')],
  ['permission-state', 'Say whether an app has a permission.', permissionRow()],
  ['permission-grant', 'Grant a permission, and read it back.', permissionRow('grant')],
  [
    'permission-revoke',
    'Revoke a permission, so that the app can ask again. Android ends the app.',
    permissionRow('revoke'),
  ],
  [
    'appops-set',
    'Set an app-op, and read it back.',
    taskRow(
      nativeApp,
      PERMITS,
      {
        op: z
          .string()
          .max(100)
          .regex(/^\w[\w:]*$/, 'must be a name such as CAMERA'),
        mode: z.enum(['allow', 'ignore', 'deny', 'default', 'foreground']),
      },
      ({ op, mode }) => ({ operation: 'appop', op, mode }),
    ),
  ],
]);
