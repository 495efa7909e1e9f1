// What an Intent observes: its provider, its tab or app, and the streams that it was asked to add.
import { z } from 'zod';
import type { Deadline } from '../../../core/deadline.ts';
import { invalidArgument } from '../../../core/errors.ts';
import { pick } from '../../../core/json.ts';
import { type Platform, PROVIDERS, providersOf } from '../../model/actions.ts';
import { STREAMS } from '../../model/provider.ts';
import { appId, type Target } from '../../model/target.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';

const BODY_BYTES = 1024;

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

export interface ObservationTarget {
  provider?: string;
  observationTarget?: z.output<typeof OBSERVATION_TARGET.observationTarget>;
}

const KEYS = { web: ['targetId'], android: ['packageName', 'webViewId'], ios: ['bundleId'] };

export function assertObservationTarget(platform: Platform, { provider = '', observationTarget }: ObservationTarget) {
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
  const known = PROVIDERS.find((name) => name === provider);
  return Object.assign({ ...target, provider: known }, ofTheApp, observationTarget);
}

export const requirement = z.strictObject({
  streams: z.array(z.enum(STREAMS)).min(1).max(4),
  view: z
    .enum(['decision-window', 'connected-history'])
    .default('decision-window')
    .describe('What came since the latest action began, or all that the tab has kept.'),
  limit: z.int().min(1).max(1000).default(20).describe('For each stream.'),
  sinceMs: z.number().min(0).optional(),
  afterActionId: z.string().max(300).nullable().optional(),
  factCursor: z.string().max(200).optional().describe('With one stream.'),
  runtimeEpoch: z.string().max(200).optional(),
  timeoutMs: z.int().min(1).max(30_000).optional(),
});

export type Requirement = z.output<typeof requirement>;

/** A stream that can't be read is said to be unavailable. `actionAtMs` is when the latest action began. */
export async function captureFor(screen: TargetHandle, wanted: Requirement, actionAtMs: number, deadline: Deadline) {
  const { view, limit, factCursor: after, afterActionId, timeoutMs = Number.POSITIVE_INFINITY } = wanted;
  const sinceMs = Math.max(wanted.sinceMs ?? 0, view === 'decision-window' ? actionAtMs : 0);
  const query = { sinceMs, limit, after, afterActionId: afterActionId ?? undefined, bodyMaxBytes: BODY_BYTES };
  const read = (stream: Requirement['streams'][number]) =>
    screen
      .capture({ stream, ...query }, deadline.within(timeoutMs))
      .catch(({ code, message }) => ({ stream, error: code, message }));
  const reads = await Promise.all([...new Set(wanted.streams)].map(read));
  const pages = reads.filter((page) => 'items' in page);
  const facts = { gap: pages.some(({ gap }) => gap), committed: pages.length > 0 };
  const isWhole = reads.every((page) => 'items' in page && page.coverage.status === 'complete');
  return {
    coverage: { status: isWhole ? 'complete' : facts.committed ? 'partial' : 'unavailable', ...facts },
    ...facts,
    refs: pages.map(({ stream, watermarkCursor }) => ({ stream, watermarkCursor })),
    items: pages.flatMap(({ stream, items }) => items.map((item) => ({ stream, ...item }))),
    pages: reads.map((page) =>
      'items' in page ? { ...pick(page, ['stream', 'hasMore', 'nextCursor']), count: page.items.length } : page,
    ),
  };
}
