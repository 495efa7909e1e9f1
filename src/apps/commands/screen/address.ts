// How each family of commands names the screen that it works on.
import { z } from 'zod';
import type { Call } from '../../../command/call.ts';
import { type ArgsOf, commandsOf, type Definition } from '../../../command/command.ts';
import { currentEnvironment } from '../../../core/caller.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import type { QuotaFolder } from '../../../core/quota-folder.ts';
import { type Platform, PROVIDERS } from '../../model/actions.ts';
import { androidIds, iosIds, target, unused, webIds } from '../../model/target.ts';
import type { CurrentTarget } from '../../operations/current-target.ts';
import type { DeviceHandle } from '../../targets/device-handle.ts';
import { type Devices, withAdb } from '../../targets/devices.ts';
import type { DeviceOwner } from '../../targets/ownership.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';
import { handleOf, type Targets } from '../../targets/targets.ts';
import type { AppFacts } from '../define.ts';

const CHOOSE_MS = 20_000;

export interface ScreenServices extends Targets {
  /** Keeps the screenshots and downloads that were given no path. */
  artifacts: QuotaFolder;
  /** The Script that makes this call, and the id that it has given the action. */
  operator?: DeviceOwner;
  actionId?: string | undefined;
  /** Every caller has one but a Script, which has a target and a record of its own. */
  current?: CurrentTarget | undefined;
}

type ScreenContext = Call & ScreenServices;

type DeviceContext = Call & { devices: Devices; operator?: DeviceOwner };

export interface Address<Handle = TargetHandle> {
  platform: Platform | 'multi';
  ids: z.ZodRawShape;
  find(args: JsonObject, context: ScreenContext): Handle | Promise<Handle>;
}

export type ScreenDefinition<Shape extends z.ZodRawShape> = AppFacts &
  Omit<Definition<ScreenServices, Shape, JsonObject>, 'handle'>;

/** A command that takes the address's ids beside its own arguments, and whose handler gets the screen that they name. */
export function screenCommand<Handle, Shape extends z.ZodRawShape = Record<never, never>, More = unknown>(
  { platform, ids, find }: Address<Handle>,
  definition: ScreenDefinition<Shape> & {
    handle(screen: Handle, args: NoInfer<ArgsOf<Shape>>, context: ScreenContext & More): Promise<JsonObject>;
  },
) {
  const { input = {}, policy, handle, ...facts } = definition;
  const adb = { android: ['adb'], multi: ['target.adb'], web: [], ios: [] }[platform];
  return commandsOf<ScreenServices & More, AppFacts>()<z.ZodRawShape, JsonObject>({
    ...facts,
    platform,
    // A device's host is started on first use, and finds the adb server by the caller's environment.
    ...(platform !== 'web' && { startsProcess: true }),
    input: { ...ids, ...input },
    policy: { ...(policy as object), reads: [...adb, ...(policy.reads ?? [])] },
    handle: async (args, context) =>
      handle(await find(args, context), pick(args, Object.keys(input)) as ArgsOf<Shape>, context),
  });
}

function address<Ids extends z.ZodRawShape, Handle>(
  platform: Address['platform'],
  ids: Ids,
  find: (args: ArgsOf<Ids>, context: ScreenContext) => Handle | Promise<Handle>,
): Address<Handle> {
  return { platform, ids, find };
}

export function clientOf({ caller, operator }: Omit<DeviceContext, 'devices'>) {
  return { env: caller.env ?? currentEnvironment(), operator };
}

/** For the commands that are the same on every platform. */
export const anyTarget = address('multi', { target }, (ids, context) =>
  handleOf(context, ids.target, clientOf(context)),
);

// With `platform` among the ids, a target can be spread into a command's arguments as it is.
export const sessionIds = {
  platform: z.literal('web').optional(),
  ...webIds,
  runtimeEpoch: webIds.runtimeEpoch.optional(),
};

export const page = address('web', sessionIds, (ids, context) => context.browsers.handle(ids, clientOf(context).env));

/** A command whose name says which provider it means takes that one, whatever the target that was spread into it has. */
function deviceAddresses<Ids>(
  platform: Platform,
  handle: (ids: Ids, context: DeviceContext) => DeviceHandle | Promise<DeviceHandle>,
) {
  return (ids: z.ZodRawShape, provider?: (typeof PROVIDERS)[number]): Address<DeviceHandle> => ({
    platform,
    ids: provider ? { ...ids, provider: unused(z.string()) } : ids,
    find: (args, context) => handle((provider ? { ...args, provider } : args) as Ids, context),
  });
}

const androidScreenIds = {
  platform: z.literal('android').optional(),
  ...androidIds,
  serial: androidIds.serial.optional().describe('From devices. Default: ANDROID_SERIAL, or the only device.'),
  packageName: androidIds.packageName.optional(),
  provider: z
    .enum([...PROVIDERS, 'auto'])
    .optional()
    .describe('Default: native.'),
};
const androidAppIds = { ...androidScreenIds, packageName: androidIds.packageName };
const webViewIds = {
  socketName: z.string().min(1).max(200).optional(),
  pageUrlFilter: z.string().min(1).max(2000).optional().describe('Only a page whose URL holds this.'),
};

export async function androidHandle(ids: ArgsOf<typeof androidScreenIds>, context: DeviceContext) {
  const { devices, deadline } = context;
  const client = clientOf(context);
  const serial = await devices.serial(ids.serial, withAdb(client.env, ids.adb), deadline.within(CHOOSE_MS));
  const provider = ids.provider === 'auto' ? 'native' : ids.provider;
  const access = pick(ids, ['webViewId', 'vmServiceUrl', 'adb', ...Object.keys(webViewIds)]);
  const { packageName = '' } = ids;
  return devices.handle({ platform: 'android', serial, packageName, provider, ...access }, client);
}

const android = deviceAddresses('android', androidHandle);

export const androidScreen = android(androidScreenIds);
export const nativeScreen = android(androidScreenIds, 'native');
export const androidApp = android(androidAppIds);
export const nativeApp = android(androidAppIds, 'native');
export const flutterApp = android(androidAppIds, 'flutter');
export const webView = android({ ...androidAppIds, ...webViewIds }, 'h5');

const iosScreenIds = { platform: z.literal('ios').optional(), ...iosIds, bundleId: iosIds.bundleId.optional() };
const iosAppIds = { ...iosScreenIds, bundleId: iosIds.bundleId };

export function iosHandle(ids: ArgsOf<typeof iosScreenIds>, context: DeviceContext) {
  const { deviceId, bundleId = '', provider, wdaUrl, wdaSessionId, vmServiceUrl } = ids;
  const whole = { platform: 'ios', deviceId, bundleId, provider, wdaUrl, wdaSessionId, vmServiceUrl } as const;
  return context.devices.handle(whole, clientOf(context));
}

const ios = deviceAddresses('ios', iosHandle);

export const iosScreen = ios(iosScreenIds, 'native');
export const iosApp = ios(iosAppIds);
export const iosWebContent = ios(iosScreenIds, 'h5');
export const iosFlutterApp = ios(iosAppIds, 'flutter');
