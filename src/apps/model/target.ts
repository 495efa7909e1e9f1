import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { PROVIDERS } from './actions.ts';

const id = z.string().min(1).max(200);
const name = id.regex(/^[^\p{Cc}]+$/u, 'must not hold control characters');

export const appId = id.regex(/^\w[\w.-]*$/, "must be an app's id, such as com.example.shop");

export const webIds = {
  sessionId: id.describe('From web-open, web-connect or web-sessions.'),
  runtimeEpoch: id.describe('From the same reply.'),
  targetId: id.default('main').describe('The tab.'),
};

const vmServiceUrl = z
  .url({
    protocol: /^(http|ws)$/,
    error: 'must be the URL that `flutter run` prints, such as http://127.0.0.1:50300/a1b2=/',
  })
  .optional()
  .describe("For Flutter, where it isn't in the app's log.");

const provider = z.enum(PROVIDERS).optional().describe('Default: native.');
export const UNUSED = 'Accepted, and not used.';
export const unused = <Schema extends z.ZodType>(schema: Schema) => schema.optional().describe(UNUSED);

export const androidIds = {
  serial: name.describe('From devices.'),
  packageName: appId,
  provider,
  webViewId: id.optional().describe('From webview-pages, when the app shows several.'),
  vmServiceUrl,
  adb: filePath.optional().describe("The adb program that starts the server, if it isn't running."),
};

export const iosIds = {
  deviceId: name.describe('The UDID, from devices. With wdaUrl and no Xcode, any name that you keep to.'),
  bundleId: appId,
  provider,
  wdaUrl: z
    .url({ protocol: /^https?$/, error: 'must be like http://127.0.0.1:8100' })
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must hold no password, since a target is kept with the evidence')
    .optional()
    .describe('Where WebDriverAgent listens. Needed to see or touch the screen.'),
  wdaSessionId: id.optional().describe("Without it, the running session is used, or one that doesn't restart the app."),
  wdaRunnerBundleId: unused(id),
  vmServiceUrl,
};

const web = z.strictObject({ platform: z.literal('web'), ...webIds });
const android = z.strictObject({ platform: z.literal('android'), ...androidIds });
const ios = z.strictObject({ platform: z.literal('ios'), ...iosIds });

export const target = z.discriminatedUnion('platform', [web, android, ios]).meta({ id: 'target' });

/** As a record or a frozen Script has it, perhaps with fields that an earlier release took and that are dropped. */
export const storedTarget = z.discriminatedUnion('platform', [web, z.object(android.shape), ios]);

export type Target = z.output<typeof target>;
export type WebTarget = z.output<typeof web>;
export type DeviceTarget = Exclude<Target, WebTarget>;

/** Its device and its app. The app is empty where a single command named none. */
export function partsOf(given: DeviceTarget): { id: string; app: string } {
  return given.platform === 'ios'
    ? { id: given.deviceId, app: given.bundleId }
    : { id: given.serial, app: given.packageName };
}

export function providerOf(given: Target): (typeof PROVIDERS)[number] {
  return given.platform === 'web' ? 'h5' : (given.provider ?? 'native');
}

export function targetKey(given: Target): string {
  if (given.platform === 'web') return `web:${given.sessionId}:${given.targetId}`;
  const { id, app } = partsOf(given);
  return `${given.platform}:${id}:${app}`;
}
