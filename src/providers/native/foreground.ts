import type { Foreground, Warning } from '../../apps/model/provider.ts';
import type { ForegroundApp } from './widget.ts';

/** Which app is in front, beside the one that was asked for. It is a fact to report, and never stops anything. */
export function foregroundOf({ app, activity, source }: ForegroundApp, expected: string): Foreground {
  const status = !app ? 'unknown' : !expected ? 'observed' : app === expected ? 'match' : 'mismatch';
  return {
    status,
    expected: expected ? { packageName: expected } : undefined,
    actual: app ? { packageName: app, activity } : null,
    source,
    observedAtMs: Date.now(),
  };
}

export function warningsOf({ status, expected, actual }: Foreground): Warning[] {
  if (status !== 'mismatch') return [];
  const message = `${actual?.packageName} is in front, and not ${expected?.packageName}. What is listed and touched is what is on screen.`;
  return [{ code: 'foreground_package_mismatch', message }];
}
