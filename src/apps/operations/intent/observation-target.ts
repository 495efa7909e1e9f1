import { z } from 'zod';
import { invalidArgument } from '../../../core/errors.ts';
import { type Platform, PROVIDERS, providersOf } from '../../model/actions.ts';
import { appId, type Target } from '../../model/target.ts';

const id = z.string().min(1).max(200);

export const OBSERVATION_TARGET = {
  provider: z.enum(PROVIDERS).optional().describe("Default: the target's, the platform's own, or the one in use."),
  observationTarget: z
    .strictObject({ targetId: id, packageName: appId, webViewId: id, bundleId: appId })
    .partial()
    .nullable()
    .optional()
    .describe('Another tab, app or WebView to look at and act on. null goes back to the target.'),
};

/** What an Intent looks at, and through what. */
export interface ObservationTarget {
  provider?: string;
  observationTarget?: z.output<typeof OBSERVATION_TARGET.observationTarget>;
}

const KEYS = { web: ['targetId'], android: ['packageName', 'webViewId'], ios: ['bundleId'] };

export function assertObservationTarget(
  platform: Platform,
  { provider = '', observationTarget }: ObservationTarget,
): void {
  const known = providersOf(platform);
  if (!known.includes(provider)) throw invalidArgument('provider', `${platform} has only ${known.join(', ')}.`);
  const stray = Object.keys(observationTarget ?? {}).find((key) => !KEYS[platform].includes(key));
  if (stray) throw invalidArgument(`observationTarget.${stray}`, `${platform} takes ${KEYS[platform].join(' and ')}.`);
}

/** The target with the provider and the tab or app that the Intent observes. */
export function observedTarget(target: Target, { provider, observationTarget }: ObservationTarget): Target {
  if (target.platform === 'web') return { ...target, targetId: observationTarget?.targetId ?? target.targetId };
  // A WebView and a VM service belong to one app.
  const isOtherApp = observationTarget?.packageName !== undefined || observationTarget?.bundleId !== undefined;
  const ofTheApp = isOtherApp && { webViewId: undefined, vmServiceUrl: undefined };
  return Object.assign(
    { ...target, provider: PROVIDERS.find((name) => name === provider) },
    ofTheApp,
    observationTarget,
  );
}
