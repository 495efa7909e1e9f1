import { z } from 'zod';
import { currentEnvironment } from '../../core/caller.ts';
import { pick } from '../../core/json.ts';
import { PROVIDERS } from '../model/actions.ts';
import type { AppAccess } from '../model/provider.ts';
import { androidIds, iosIds, target, unused } from '../model/target.ts';
import type { DeviceHandle } from '../targets/device-handle.ts';
import { type DeviceClient, withAdb } from '../targets/devices.ts';
import type { AppContext } from './define.ts';
import type { Addressing, Args } from './rows.ts';

const CHOOSE_MS = 20_000;

type ProviderName = (typeof PROVIDERS)[number];

export const clientOf = ({ caller, operator }: AppContext): DeviceClient => ({
  env: caller.env ?? currentEnvironment(),
  operator,
});

const anyApp = {
  platform: z.literal('android').optional(),
  ...androidIds,
  serial: androidIds.serial.optional().describe('From devices. Default: ANDROID_SERIAL, or the only device.'),
  packageName: androidIds.packageName.optional(),
  provider: z
    .enum([...PROVIDERS, 'auto'])
    .optional()
    .describe('Default: native.'),
  port: unused(z.int()),
  adbTimeoutMs: unused(z.int()),
  feedback: unused(z.string()),
};

/** Which of an app's WebViews. */
const pageIds = {
  socketName: z.string().min(1).max(200).optional(),
  pageUrlFilter: z.string().min(1).max(2000).optional().describe('Only a page whose URL holds this.'),
};

export async function androidPlace(
  args: Args<typeof anyApp> & Pick<AppAccess, 'socketName' | 'pageUrlFilter'>,
  context: AppContext,
): Promise<DeviceHandle> {
  const { devices } = context.apps;
  const client = clientOf(context);
  const serial = await devices.serial(args.serial, withAdb(client.env, args.adb), context.deadline.within(CHOOSE_MS));
  const { packageName = '', provider } = args;
  const how = pick(args, ['webViewId', 'vmServiceUrl', 'adb', ...Object.keys(pageIds)]);
  return devices.handle(
    { platform: 'android', serial, packageName, provider: provider === 'auto' ? 'native' : provider, ...how },
    client,
  );
}

/** A command whose name says which provider it means takes that one, whatever a Script's target has. */
function android<Ids extends z.ZodRawShape>(ids: Ids, provider?: ProviderName): Addressing<Ids, DeviceHandle> {
  const fixed = provider && { provider: unused(z.string()) };
  return {
    platform: 'android',
    ids: { ...ids, ...fixed },
    place: (args, context) => androidPlace({ ...args, ...(provider && { provider }) }, context),
  };
}

const oneApp = { ...anyApp, packageName: androidIds.packageName };

/** Whatever is on the screen, through any provider. */
export const screen = android(anyApp);
export const nativeScreen = android(anyApp, 'native');
export const app = android(oneApp);
export const nativeApp = android(oneApp, 'native');
export const flutterApp = android(oneApp, 'flutter');
export const webView = android({ ...oneApp, ...pageIds }, 'h5');

const anyIosApp = { platform: z.literal('ios').optional(), ...iosIds, bundleId: iosIds.bundleId.optional() };

export function iosPlace(args: Args<typeof anyIosApp>, context: AppContext): DeviceHandle {
  const { deviceId, bundleId = '', provider, wdaUrl, wdaSessionId, vmServiceUrl } = args;
  const whole = { platform: 'ios', deviceId, bundleId, provider, wdaUrl, wdaSessionId, vmServiceUrl } as const;
  return context.apps.devices.handle(whole, clientOf(context));
}

function ios<Ids extends typeof anyIosApp | typeof oneIosApp>(
  ids: Ids,
  provider?: ProviderName,
): Addressing<Ids, DeviceHandle> {
  return {
    platform: 'ios',
    ids: { ...ids, ...(provider && { provider: unused(z.string()) }) },
    place: (args, context) => iosPlace({ ...(args as Args<typeof anyIosApp>), ...(provider && { provider }) }, context),
  };
}

const oneIosApp = { ...anyIosApp, bundleId: iosIds.bundleId };

export const iosScreen = ios(anyIosApp, 'native');
export const iosApp = ios(oneIosApp);
export const iosWebContent = ios(anyIosApp, 'h5');
export const iosFlutterApp = ios(oneIosApp, 'flutter');

/** For the commands that are the same on every platform. */
export const anywhere: Addressing<{ target: typeof target }> = {
  platform: 'multi',
  ids: { target },
  place: (args, context) => context.apps.place(args.target, clientOf(context)),
};
