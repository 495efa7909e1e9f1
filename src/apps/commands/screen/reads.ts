// The kinds of command that read a screen, on any platform.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { filePath } from '../../../command/fields.ts';
import { invalidArgument, TillerError } from '../../../core/errors.ts';
import { pick } from '../../../core/json.ts';
import { realPath } from '../../../core/paths.ts';
import { listRoom } from '../../../core/reply-size.ts';
import { withSummary } from '../../envelope/fit.ts';
import { CONDITION } from '../../model/actions.ts';
import type { ObservedNode } from '../../model/node.ts';
import { type CaptureStream, isScreenQuery } from '../../model/provider.ts';
import type { Selector } from '../../model/selector.ts';
import { NARROWING, selector } from '../../model/selector-schema.ts';
import { sha256 } from '../../operations/evidence/record.ts';
import { DeviceHandle } from '../../targets/device-handle.ts';
import { resolveOutputFile } from '../../targets/steps.ts';
import { DEVICE_READ_MS } from '../../targets/target-handle.ts';
import { checkCondition, waitFor } from '../../targets/wait.ts';
import { READS, timeoutMs } from '../define.ts';
import { type Address, screenCommand } from './address.ts';

const WEB_READ_MS = 10_000;
const WHOLE_PAGE_MS = 30_000;

export const READS_SCREEN = { ...READS, stream: 'tree' } as const;
export const WAITS = { ...READS_SCREEN, permission: 'app.interact' } as const;

export const readTimeout = ({ platform }: Address) => timeoutMs(platform === 'web' ? WEB_READ_MS : DEVICE_READ_MS);

export const observe = (address: Address, name: string, summary: string) =>
  screenCommand(address, {
    name,
    summary,
    ...READS_SCREEN,
    input: { ...NARROWING, selector: selector.optional(), timeoutMs: readTimeout(address) },
    policy: {},
    handle: async (screen, { timeoutMs, ...query }, { deadline }) =>
      withSummary(
        { ok: true },
        await screen.observe({ ...query, changes: isScreenQuery(query) }, deadline.within(timeoutMs)),
      ),
  });

function asControl({ index: _, ...node }: ObservedNode) {
  const disabled = node.enabled === false;
  const status = disabled ? 'disabled' : node.offscreen ? 'outside-viewport' : 'ready';
  return { elementId: node.nodeRef, text: '', ...node, visible: true, disabled, interaction: { status } };
}

const ONLY_INSIDE = 'Only the controls and the text of what matches this';

const selectorOrCss = z
  .union([
    selector,
    z
      .string()
      .min(1)
      .max(2000)
      .transform((css): Selector => ({ css })),
  ])
  .describe(`${ONLY_INSIDE}. A string is CSS.`);

export const readDom = (address: Address, name: string, summary: string) =>
  screenCommand(address, {
    name,
    summary,
    ...READS_SCREEN,
    input: {
      selector: address.platform === 'ios' ? selector.optional().describe(`${ONLY_INSIDE}.`) : selectorOrCss.optional(),
      maxControls: z.int().min(1).max(1000).default(100),
      ...NARROWING,
      timeoutMs: readTimeout(address),
    },
    policy: {},
    async handle(screen, { selector: root, maxControls: limit, find, offset = 0, timeoutMs }, { deadline }) {
      const seen = await screen.observe({ controls: { root }, limit, find, offset }, deadline.within(timeoutMs));
      const { page, nodes, total } = seen;
      const { navigationId, bodyText = '', ...state } = page;
      const { platform, ...tab } = screen.target;
      const ids =
        platform === 'web' ? { schemaVersion: 'aab.web-dom-target/v1', ...tab } : { webViewId: page.webViewId };
      const controls = nodes.map(asControl);
      const next = offset + nodes.length;
      return {
        pageRef: { ...ids, navigationId, url: page.url },
        dom: { ...state, bodyText, bodyTextTruncated: bodyText.endsWith('…'), controls, controlCount: total },
        truncated: next < total,
        nextOffset: next < total ? next : undefined,
        ...pick(seen, ['dialog', 'foreground', 'warnings']),
      };
    },
  });

export const wait = (address: Address, name: string, summary: string) =>
  screenCommand(address, {
    name,
    summary,
    ...WAITS,
    input: { ...CONDITION, timeoutMs: timeoutMs(address.platform === 'web' ? 5000 : 10_000) },
    policy: {},
    async handle(screen, args, { deadline }) {
      checkCondition(args);
      const { page, total, nodes } = await waitFor(screen, args, deadline.within(args.timeoutMs));
      return { matched: true, url: page.url, matchCount: total, nodes: nodes.map(({ index: _, ...node }) => node) };
    },
  });

const OF_A_PAGE = { fullPage: z.boolean().optional(), selector: selector.optional() };
const OF_A_DEVICE = { artifactDir: filePath.optional().describe('A folder for the new file, in place of outFile.') };

/** A picture may replace an earlier one, and never somebody's work. */
function assertReplaceable(path: string): void {
  if (/\.png$/i.test(realPath(path)) || !statSync(path, { throwIfNoEntry: false })?.size) return;
  const message = `${path} exists, and is no .png file. It is left as it is.`;
  throw new TillerError('output_exists', message, { field: 'outFile' });
}

export const screenshot = (address: Address, name: string, summary: string) =>
  screenCommand(address, {
    name,
    summary,
    ...READS,
    stream: 'screenshot',
    input: {
      outFile: filePath.optional().describe('Without it, a new file that is kept until room is needed.'),
      timeoutMs: timeoutMs(address.platform === 'web' ? WHOLE_PAGE_MS : DEVICE_READ_MS),
      // What one kind lacks is optional, and so simply absent.
      ...((address.platform === 'web' ? OF_A_PAGE : OF_A_DEVICE) as typeof OF_A_PAGE & typeof OF_A_DEVICE),
    },
    policy: { writes: address.platform === 'web' ? ['outFile'] : ['outFile', 'artifactDir'] },
    async handle(screen, { outFile, artifactDir, timeoutMs, ...area }, context) {
      const { artifacts, caller, starter = caller, deadline } = context;
      if (outFile !== undefined && artifactDir !== undefined)
        throw invalidArgument('artifactDir', 'give outFile or artifactDir, not both.');
      const file = `screenshot-${new Date().toISOString().replace(/\D/g, '')}-${crypto.randomUUID().slice(0, 4)}.png`;
      const path =
        outFile !== undefined
          ? resolveOutputFile(caller.cwd, outFile, 'outFile')
          : resolveOutputFile(caller.cwd, join(artifactDir ?? artifacts.open(), file), 'artifactDir');
      if (starter.origin === 'agent') assertReplaceable(path);
      const limit = deadline.within(timeoutMs);
      const size = await screen.screenshot({ path, format: 'png', ...area }, limit);
      const bytes = readFileSync(path);
      artifacts.grew(bytes.length);
      const isAndroid = screen instanceof DeviceHandle && screen.target.platform === 'android';
      const front = isAndroid && (await screen.ask({ operation: 'foreground' }, limit).catch(() => undefined));
      return { path, ...size, artifact: { path, sha256: sha256(bytes) }, ...front };
    },
  });

const piece = (what: string) => z.string().min(1).max(500).optional().describe(`Only items whose ${what} holds this.`);

const WINDOW = {
  factCursor: z.string().max(200).optional().describe('Only items after this nextCursor or watermarkCursor.'),
  cursor: z.string().max(200).optional().describe('The same as factCursor.'),
  afterActionId: z.string().max(300).optional().describe('Only items from the start of this action on.'),
  sinceMs: z.number().min(0).optional().describe('Only items from this time on, in milliseconds since 1970.'),
  limit: z.int().min(1).max(1000).default(100),
};

const FILTERS = {
  logs: { level: z.enum(['debug', 'log', 'info', 'warn', 'error']).optional(), grep: piece('text') },
  network: {
    urlFilter: piece('URL'),
    method: piece('method'),
    statusCode: z.int().optional(),
    type: piece('type (such as Fetch, Document or WebSocket)'),
    noBodies: z.boolean().optional().describe('Leave out headers and bodies.'),
    bodyMaxBytes: z.int().min(1).max(65_536).default(4096),
  },
  state: { area: z.enum(['local', 'session', 'cookie']).optional(), key: piece('key') },
  events: { type: piece('type') },
} satisfies Record<CaptureStream, z.ZodRawShape>;

type Filters = typeof FILTERS;

/** It is named after its platform and stream, as `web-logs` is. Android's have no prefix. */
export const readStream = (address: Address, stream: CaptureStream, summary: string) =>
  screenCommand(address, {
    name: address.platform === 'android' ? stream : `${address.platform}-${stream}`,
    summary,
    permission: 'capture.read',
    effect: 'reads',
    stream,
    // The other streams' filters are simply absent.
    input: {
      ...WINDOW,
      ...(FILTERS[stream] as Filters['logs'] & Filters['network'] & Filters['state'] & Filters['events']),
    },
    policy: {},
    handle(screen, args, { caller, deadline }) {
      const { factCursor: after = args.cursor, afterActionId, sinceMs, limit } = args;
      const { level, grep: text, urlFilter: url, method, statusCode, area, key, type } = args;
      const where = { level, text, url, method, statusCode, area, key, type };
      const bodyMaxBytes = args.noBodies ? 0 : args.bodyMaxBytes;
      const query = {
        stream,
        after,
        afterActionId,
        sinceMs,
        limit,
        where,
        bodyMaxBytes,
        room: listRoom(caller.replyBytes),
      };
      return screen.capture(query, deadline.within(screen.readMs(WEB_READ_MS)));
    },
  });
