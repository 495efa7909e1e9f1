import { z } from 'zod';

const id = z.string().min(1).max(200);

export const webIds = {
  sessionId: id.describe('From web-open, web-connect or web-sessions.'),
  runtimeEpoch: id.describe('From the same reply.'),
  targetId: id.default('main').describe('The tab.'),
};

const web = z.strictObject({ platform: z.literal('web'), ...webIds });
const android = z.strictObject({ platform: z.literal('android'), serial: id, packageName: id });
const ios = z.strictObject({ platform: z.literal('ios'), deviceId: id, bundleId: id });

export const target = z.discriminatedUnion('platform', [web, android, ios]).meta({ id: 'target' });

export type Target = z.output<typeof target>;
export type WebTarget = z.output<typeof web>;

/** The platforms that have a provider. The others have their contracts, and refuse to run. */
export const EXECUTABLE_PLATFORMS = ['web'] as const;

export function targetKey(given: Target): string {
  if (given.platform === 'web') return `web:${given.sessionId}:${given.targetId}`;
  return given.platform === 'ios'
    ? `ios:${given.deviceId}:${given.bundleId}`
    : `android:${given.serial}:${given.packageName}`;
}
