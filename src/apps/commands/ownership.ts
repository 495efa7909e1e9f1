import { type Caller, currentEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { androidIds, iosIds } from '../model/target.ts';
import { DeviceFiles } from '../targets/device-files.ts';
import { withAdb } from '../targets/devices.ts';
import { forceStop, ownershipStatus } from '../targets/force-stop.ts';
import { type AppCommand, clientOperation, operation } from './define.ts';
import { androidPlace, iosPlace } from './device-address.ts';
import { type Args, timeoutMs } from './rows.ts';

const DEVICE = {
  serial: androidIds.serial.optional(),
  deviceId: iosIds.deviceId.optional().describe('For iOS, in place of serial.'),
  adb: androidIds.adb,
  timeoutMs: timeoutMs(10_000),
};

function named({ serial, deviceId, adb }: Args<typeof DEVICE>, caller: Caller) {
  if (serial !== undefined && deviceId !== undefined)
    throw invalidArgument('deviceId', 'give serial or deviceId, not both.');
  const env = withAdb(caller.env ?? currentEnvironment(), adb);
  const id = deviceId ?? serial ?? (env.ANDROID_SERIAL || undefined);
  if (id === undefined) throw missingArgument('serial');
  return { files: new DeviceFiles({ platform: deviceId === undefined ? 'android' : 'ios', id }, env), env };
}

export const deviceOwnership: AppCommand = {
  name: 'device-ownership',
  domain: 'execution',
  role: 'execution',
  platform: 'host',
  summary: 'See who is writing to a device, or free one that is stuck.',
  details:
    'It has no receipt or cancel-install: an action gives its own receipt, and intent cancel ends an installation.',
  operations: {
    status: clientOperation({
      summary: 'Say whether it is idle, owned or unresolved. It needs no runtime and no device.',
      startsProcess: true,
      input: DEVICE,
      handle: (args, { caller }) => ownershipStatus(named(args, caller).files),
    }),
    reconcile: operation({
      summary: 'Give up on writes whose outcome is unknown, once the device answers. Nothing is replayed.',
      mutation: true,
      startsProcess: true,
      input: { ...DEVICE, wdaUrl: iosIds.wdaUrl },
      async handle(args, context) {
        const { files } = named(args, context.caller);
        const { ids } = files;
        const place =
          'serial' in ids
            ? await androidPlace({ ...ids, adb: args.adb }, context)
            : iosPlace({ ...ids, wdaUrl: args.wdaUrl }, context);
        const abandoned = await place.reconcile(context.deadline.within(args.timeoutMs));
        const recovered = abandoned.length > 0;
        return {
          ...ownershipStatus(files),
          recovered,
          settlement: recovered ? { outcome: 'unknown', abandoned } : undefined,
        };
      },
    }),
    'force-stop': clientOperation({
      summary:
        "End the device's hosts and operations in every runtime, stop its helper and thaw its apps. Terminals go on.",
      mutation: true,
      startsProcess: true,
      input: DEVICE,
      handle(args, { caller }) {
        const { files, env } = named(args, caller);
        return forceStop(files, env, new Deadline(args.timeoutMs));
      },
    }),
  },
};
