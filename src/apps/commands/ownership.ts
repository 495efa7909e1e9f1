import { type ArgsOf, commandsOf } from '../../command/command.ts';
import { type Caller, currentEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { androidIds, iosIds } from '../model/target.ts';
import { DeviceFiles } from '../targets/device-files.ts';
import { type Devices, withAdb } from '../targets/devices.ts';
import { forceStop, ownershipStatus } from '../targets/force-stop.ts';
import { type AppFacts, type ClientFacts, operationsOf, timeoutMs } from './define.ts';
import { androidHandle, iosHandle } from './screen/address.ts';

const define = commandsOf<{ devices: Devices }, AppFacts>();
const defineInClient = commandsOf<unknown, ClientFacts>();

const DEVICE = {
  serial: androidIds.serial.optional(),
  deviceId: iosIds.deviceId.optional().describe('For iOS, in place of serial.'),
  adb: androidIds.adb,
  timeoutMs: timeoutMs(10_000),
};

function deviceOf({ serial, deviceId, adb }: ArgsOf<typeof DEVICE>, caller: Caller) {
  if (serial !== undefined && deviceId !== undefined)
    throw invalidArgument('deviceId', 'give serial or deviceId, not both.');
  const env = withAdb(caller.env ?? currentEnvironment(), adb);
  const id = deviceId ?? serial ?? (env.ANDROID_SERIAL || undefined);
  if (id === undefined) throw missingArgument('serial');
  return { files: new DeviceFiles({ platform: deviceId === undefined ? 'android' : 'ios', id }, env), env };
}

const status = defineInClient({
  name: 'status',
  summary: 'Say whether it is idle, owned or unresolved. It needs no runtime and no device.',
  inClient: true,
  effect: 'reads',
  startsProcess: true,
  input: DEVICE,
  policy: { reads: ['adb'] },
  handle: (args, { caller }) => ownershipStatus(deviceOf(args, caller).files),
});

const reconcile = define({
  name: 'reconcile',
  summary: 'Give up on writes whose outcome is unknown, once the device answers. Nothing is replayed.',
  startsProcess: true,
  input: { ...DEVICE, wdaUrl: iosIds.wdaUrl },
  policy: { reads: ['adb'] },
  async handle(args, context) {
    const { files } = deviceOf(args, context.caller);
    const ids = { ...files.ids, adb: args.adb, wdaUrl: args.wdaUrl };
    const device = 'serial' in ids ? await androidHandle(ids, context) : iosHandle(ids, context);
    const abandoned = await device.reconcile(context.deadline.within(args.timeoutMs));
    const recovered = abandoned.length > 0;
    const settlement = recovered ? { outcome: 'unknown', abandoned } : undefined;
    return { ...ownershipStatus(files), recovered, settlement };
  },
});

const stop = defineInClient({
  name: 'force-stop',
  summary:
    "End the device's hosts and operations in every runtime, stop its helper and thaw its apps. Terminals go on.",
  inClient: true,
  startsProcess: true,
  input: DEVICE,
  policy: { reads: ['adb'] },
  handle(args, { caller }) {
    const { files, env } = deviceOf(args, caller);
    return forceStop(files, env, new Deadline(args.timeoutMs));
  },
});

export const ownershipCommands = operationsOf(
  {
    name: 'device-ownership',
    summary: 'See who is writing to a device, or free one that is stuck.',
    details:
      'It has no receipt or cancel-install: an action gives its own receipt, and intent cancel ends an installation.',
    role: 'execution',
  },
  [status, reconcile, stop],
);
