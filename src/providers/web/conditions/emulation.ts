import type { Emulated } from '../../../apps/model/conditions.ts';
import { DEVICES, deviceNamed, type EmulatedDevice } from '../../../apps/model/emulated-devices.ts';
import type { PixelSize } from '../../../apps/model/geometry.ts';
import { type Overrides, override } from './overrides.ts';

/** A tab's size while none is emulated. A pixel ratio of 0 is the display's own. */
export type OwnSize = PixelSize & { deviceScaleFactor: number };

/** What is emulated after a change, with every name as the browser spells it and no field that is off. */
export function changed(before: Emulated, change: Emulated): Emulated {
  const given = Object.entries(change).filter(([, value]) => value !== undefined);
  // A device brings its own size.
  const all: Emulated = {
    ...before,
    ...(change.device !== undefined && { viewport: null }),
    ...Object.fromEntries(given),
  };
  const spelled = {
    ...all,
    device: all.device && deviceNamed(all.device),
    locale: all.locale && Intl.getCanonicalLocales(all.locale)[0],
    timeZone: all.timeZone && Intl.DateTimeFormat('en', { timeZone: all.timeZone }).resolvedOptions().timeZone,
  };
  return Object.fromEntries(Object.entries(spelled).filter(([, value]) => value));
}

export function describeEmulation({
  viewport,
  device,
  colorScheme,
  reducedMotion,
  locale,
  timeZone,
  offline,
}: Emulated) {
  const size = viewport && `${viewport.width}x${viewport.height}`;
  return [device, size, colorScheme, reducedMotion && 'reduced motion', locale, timeZone, offline && 'offline'];
}

/** For a tab, each of its frames and each worker. `version` is the browser's, such as 120.0.6099.71. */
export function environmentOverrides(emulated: Emulated, version: string): Overrides {
  const { colorScheme, reducedMotion, locale, timeZone, offline } = emulated;
  const device = DEVICES[emulated.device ?? ''];
  const acceptLanguage = locale ? [...new Set([locale, new Intl.Locale(locale).language])].join() : undefined;
  const features = [
    { name: 'prefers-color-scheme', value: colorScheme ?? '' },
    { name: 'prefers-reduced-motion', value: reducedMotion ? 'reduce' : '' },
  ];
  const unthrottled = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
  return {
    identity: override('Emulation.setUserAgentOverride', {
      ...(device ? identityOf(device, version) : { userAgent: '' }),
      acceptLanguage,
    }),
    touch: override('Emulation.setTouchEmulationEnabled', { enabled: device !== undefined, maxTouchPoints: 5 }),
    media: override('Emulation.setEmulatedMedia', { features }),
    locale: override('Emulation.setLocaleOverride', { locale: locale ?? undefined }),
    timeZone: override('Emulation.setTimezoneOverride', { timezoneId: timeZone ?? '' }),
    offline: override('Network.emulateNetworkConditions', { offline: offline === true, ...unthrottled }),
  };
}

/** For a tab alone, from which its frames take it. */
export function screenOverrides(emulated: Emulated, own: OwnSize | undefined): Overrides {
  const device = DEVICES[emulated.device ?? ''];
  const size = emulated.viewport ?? device?.size ?? own;
  if (!size) return { screen: override('Emulation.clearDeviceMetricsOverride') };
  const { width, height } = size;
  const screenOrientation =
    width > height
      ? ({ type: 'landscapePrimary', angle: 90 } as const)
      : ({ type: 'portraitPrimary', angle: 0 } as const);
  const metrics = device
    ? {
        mobile: true,
        deviceScaleFactor: device.pixelRatio,
        screenWidth: width,
        screenHeight: height,
        screenOrientation,
      }
    : { mobile: false, deviceScaleFactor: own?.deviceScaleFactor ?? 0 };
  return { screen: override('Emulation.setDeviceMetricsOverride', { width, height, ...metrics }) };
}

/** Safari sends no client hints, and Chrome names the model only there. */
function identityOf({ system, isTablet, model = '' }: EmulatedDevice, version: string) {
  if (system === 'iOS') {
    const hardware = isTablet ? 'iPad; CPU OS' : 'iPhone; CPU iPhone OS';
    return {
      userAgent: `Mozilla/5.0 (${hardware} 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1`,
      platform: isTablet ? 'iPad' : 'iPhone',
    };
  }
  const [major = ''] = version.split('.');
  const brandsAt = (at: string) => ['Chromium', 'Google Chrome'].map((brand) => ({ brand, version: at }));
  return {
    userAgent: `Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${major}.0.0.0 ${isTablet ? '' : 'Mobile '}Safari/537.36`,
    platform: 'Linux armv81',
    userAgentMetadata: {
      brands: brandsAt(major),
      fullVersionList: brandsAt(version),
      platform: 'Android',
      platformVersion: '14.0.0',
      architecture: '',
      model,
      mobile: !isTablet,
    },
  };
}
