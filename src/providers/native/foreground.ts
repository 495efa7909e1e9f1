import type { Foreground } from '../../apps/model/provider.ts';
import type { ForegroundApp } from './widget.ts';

/** Which app is in front, beside the one that was asked for. It is a fact to report, and never stops anything. */
export function describeForeground({ app, activity, source }: ForegroundApp, expected: string) {
  const foreground: Foreground = {
    status: !app ? 'unknown' : !expected ? 'observed' : app === expected ? 'match' : 'mismatch',
    expected: expected ? { packageName: expected } : undefined,
    actual: app ? { packageName: app, activity } : null,
    source,
    observedAtMs: Date.now(),
  };
  const message = `${app} is in front, and not ${expected}. What is listed and touched is what is on screen.`;
  const warnings = foreground.status === 'mismatch' ? [{ code: 'foreground_package_mismatch', message }] : undefined;
  return { activity, foreground, warnings };
}
