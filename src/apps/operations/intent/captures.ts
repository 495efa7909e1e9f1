import { z } from 'zod';
import type { Deadline } from '../../../core/deadline.ts';
import type { JsonObject } from '../../../core/json.ts';
import { STREAMS } from '../../model/provider.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';
import type { IntentState } from './state.ts';

const BODY_BYTES = 1024;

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

/** The streams that an Intent was asked to add to each observation. One that can't be read is said to be unavailable. */
export async function captureFor(
  screen: TargetHandle,
  wanted: Requirement,
  state: IntentState,
  deadline: Deadline,
): Promise<JsonObject> {
  const { view, limit, factCursor, afterActionId } = wanted;
  const sinceMs = Math.max(wanted.sinceMs ?? 0, view === 'decision-window' ? state.windowStartMs : 0);
  const query = {
    sinceMs,
    limit,
    after: factCursor,
    afterActionId: afterActionId ?? undefined,
    bodyMaxBytes: BODY_BYTES,
  };
  const limited = deadline.within(wanted.timeoutMs ?? Number.POSITIVE_INFINITY);
  const streams = [...new Set(wanted.streams)];
  const reads = await Promise.allSettled(streams.map((stream) => screen.capture({ stream, ...query }, limited)));
  const pages = reads.flatMap((read) => (read.status === 'fulfilled' ? read.value : []));
  const gap = pages.some((page) => page.gap);
  const isWhole = pages.length === streams.length && pages.every(({ coverage }) => coverage.status === 'complete');
  return {
    coverage: {
      status: isWhole ? 'complete' : pages.length > 0 ? 'partial' : 'unavailable',
      gap,
      committed: pages.length > 0,
    },
    gap,
    committed: pages.length > 0,
    refs: pages.map(({ stream, watermarkCursor }) => ({ stream, watermarkCursor })),
    items: pages.flatMap(({ stream, items }) => items.map((item) => ({ stream, ...item }))),
    pages: reads.map((read, index) =>
      read.status === 'fulfilled'
        ? {
            stream: streams[index],
            count: read.value.items.length,
            hasMore: read.value.hasMore,
            nextCursor: read.value.nextCursor,
          }
        : { stream: streams[index], error: read.reason.code, message: read.reason.message },
    ),
  };
}
