import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { CONDITION, filePath } from '../contract/actions.ts';
import { type AppCommand, operation, type Result } from '../contract/command.ts';
import { selector } from '../contract/selector.ts';
import { sha256 } from '../evidence/record.ts';
import { placeForFile } from '../hosts/steps.ts';
import { checkCondition, waitFor } from '../hosts/wait.ts';
import type { ObservedNode } from '../model/node.ts';
import type { Stream } from '../model/provider.ts';
import { withSummary } from '../run/fit.ts';
import { timeoutMs } from './rows.ts';
import { page, session, WEB } from './web-address.ts';

const READ_MS = 10_000;

export const NARROWING = {
  find: z
    .string()
    .min(1)
    .max(500)
    .optional()
    .describe("List the whole page's nodes that hold this text, and their rows' controls."),
  offset: z.int().min(0).optional().describe("List the whole page's nodes, or find's, from this one on."),
};

const observe: AppCommand = {
  ...WEB,
  name: 'web-observe',
  summary: 'Give what is on screen, or search or page through the whole page, in at most 12 KB.',
  stream: 'tree',
  operations: {
    '': operation({
      permission: 'app.read',
      input: { ...page.ids, ...NARROWING, selector: selector.optional(), timeoutMs: timeoutMs(READ_MS) },
      async handle(args, context) {
        const { find, offset, selector, timeoutMs } = args;
        return withSummary(
          '',
          { ok: true },
          await page.place(args, context).observe({ find, offset, selector }, context.deadline.within(timeoutMs)),
        );
      },
    }),
  },
};

function asControl({ index: _, ...node }: ObservedNode) {
  const status = node.enabled === false ? 'disabled' : node.offscreen ? 'outside-viewport' : 'ready';
  return {
    elementId: node.nodeRef,
    text: '',
    ...node,
    visible: true,
    disabled: node.enabled === false,
    interaction: { status },
  };
}

const dom: AppCommand = {
  ...WEB,
  name: 'web-dom',
  summary: "Give the page's text, and its controls with their attributes.",
  stream: 'tree',
  operations: {
    '': operation({
      permission: 'app.read',
      input: {
        ...page.ids,
        selector: z
          .string()
          .min(1)
          .max(2000)
          .optional()
          .describe('CSS. Only controls that match it, or lie inside a match.'),
        maxControls: z.int().min(1).max(1000).default(100),
        ...NARROWING,
        timeoutMs: timeoutMs(READ_MS),
      },
      async handle(args, context) {
        const { selector: root, maxControls: limit, find, offset = 0 } = args;
        const place = page.place(args, context);
        const seen = await place.observe(
          { controls: { root }, limit, find, offset },
          context.deadline.within(args.timeoutMs),
        );
        const { navigationId, bodyText = '', ...screen } = seen.page;
        const { sessionId, runtimeEpoch, targetId } = args;
        const next = offset + seen.nodes.length;
        return {
          pageRef: {
            schemaVersion: 'aab.web-dom-target/v1',
            sessionId,
            runtimeEpoch,
            targetId,
            navigationId,
            url: screen.url,
          },
          dom: {
            ...screen,
            bodyText,
            bodyTextTruncated: bodyText.endsWith('…'),
            controls: seen.nodes.map(asControl),
            controlCount: seen.total,
          },
          truncated: next < seen.total,
          nextOffset: next < seen.total ? next : undefined,
          dialog: seen.dialog,
          warnings: seen.warnings,
        };
      },
    }),
  },
};

const wait: AppCommand = {
  ...WEB,
  name: 'web-wait',
  summary: 'Wait until an element or a text is there, enabled or gone, or the URL holds a text.',
  stream: 'tree',
  operations: {
    '': operation({
      permission: 'app.interact',
      input: { ...page.ids, ...CONDITION, timeoutMs: timeoutMs(5000) },
      async handle(args, context) {
        checkCondition(args);
        const seen = await waitFor(page.place(args, context), args, context.deadline.within(args.timeoutMs));
        return {
          matched: true,
          url: seen.page.url,
          matchCount: seen.total,
          nodes: seen.nodes.map(({ index: _, ...node }) => node),
        };
      },
    }),
  },
};

const screenshot: AppCommand = {
  ...WEB,
  name: 'web-screenshot',
  summary: 'Save a PNG of the window, the whole page or one element.',
  stream: 'screenshot',
  operations: {
    '': operation({
      permission: 'app.read',
      input: {
        ...session.ids,
        outFile: filePath.optional().describe('Without it, a new file that is kept until room is needed.'),
        fullPage: z.boolean().optional(),
        selector: selector.optional(),
        timeoutMs: timeoutMs(READ_MS),
      },
      async handle(args, context) {
        const { outFile, fullPage, selector } = args;
        const { artifacts } = context.apps;
        const name = `screenshot-${new Date().toISOString().replace(/\D/g, '')}-${crypto.randomUUID().slice(0, 4)}.png`;
        const path =
          outFile === undefined ? join(artifacts.open(), name) : placeForFile(context.caller.cwd, outFile, 'outFile');
        const size = await session
          .place(args, context)
          .screenshot({ path, format: 'png', fullPage, selector }, context.deadline.within(args.timeoutMs));
        const bytes = readFileSync(path);
        artifacts.grew(bytes.length);
        return { path, ...size, mimeType: 'image/png', artifact: { path, sha256: sha256(bytes) } };
      },
    }),
  },
};

const piece = (what: string) => z.string().min(1).max(500).optional().describe(`Only items whose ${what} holds this.`);

const WINDOW = {
  factCursor: z.string().max(200).optional().describe('Only items after this nextCursor or watermarkCursor.'),
  cursor: z.string().max(200).optional().describe('The same as factCursor.'),
  afterActionId: z.string().max(300).optional().describe('Only items from the start of this action on.'),
  sinceMs: z.number().min(0).optional().describe('Only items from this time on, in milliseconds since 1970.'),
  limit: z.int().min(1).max(1000).default(100),
};

type Narrowing = { where: Record<string, string | number | undefined>; bodyMaxBytes?: number };

function captureRow<Filters extends z.ZodRawShape>(
  stream: Stream,
  summary: string,
  filters: Filters,
  narrow: (args: z.output<z.ZodObject<Filters>>) => Narrowing,
): AppCommand {
  const common = { ...page.ids, ...WINDOW };
  const read = operation({
    permission: 'capture.read',
    input: { ...common, ...filters } as typeof common,
    handle(args, context): Promise<Result> {
      const { factCursor = args.cursor, afterActionId, sinceMs, limit } = args;
      const query = {
        stream,
        after: factCursor,
        afterActionId,
        sinceMs,
        limit,
        ...narrow(args as typeof args & z.output<z.ZodObject<Filters>>),
      };
      return page.place(args, context).capture(query, context.deadline.within(READ_MS));
    },
  });
  return { ...WEB, name: `web-${stream}`, summary, stream, operations: { '': read } };
}

const captures = [
  captureRow(
    'logs',
    "Read the page's console and its uncaught errors.",
    { level: z.enum(['debug', 'log', 'info', 'warn', 'error']).optional(), grep: piece('text') },
    ({ level, grep }) => ({ where: { level, text: grep } }),
  ),
  captureRow(
    'network',
    "Read the page's requests, with their headers and bodies.",
    {
      urlFilter: piece('URL'),
      method: piece('method'),
      statusCode: z.int().optional(),
      noBodies: z.boolean().optional().describe('Leave out headers and bodies.'),
      bodyMaxBytes: z.int().min(1).max(65_536).default(4096),
    },
    ({ urlFilter, method, statusCode, noBodies, bodyMaxBytes }) => ({
      where: { url: urlFilter, method, statusCode },
      bodyMaxBytes: noBodies ? 0 : bodyMaxBytes,
    }),
  ),
  captureRow(
    'state',
    "Read the page's local storage, session storage and cookies, as they are now.",
    { area: z.enum(['local', 'session', 'cookie']).optional(), key: piece('key') },
    ({ area, key }) => ({ where: { area, key } }),
  ),
  captureRow(
    'events',
    "Read the tab's navigations, dialogs, downloads and new tabs.",
    { type: piece('type') },
    ({ type }) => ({ where: { type } }),
  ),
];

export const webReads = [observe, dom, wait, screenshot, ...captures];
