import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { CONDITION, filePath } from '../contract/actions.ts';
import { type AppCommand, operation } from '../contract/command.ts';
import { NARROWING, selector } from '../contract/selector.ts';
import { sha256 } from '../evidence/record.ts';
import { placeForFile } from '../hosts/steps.ts';
import { checkCondition, waitFor } from '../hosts/wait.ts';
import type { ObservedNode } from '../model/node.ts';
import { withSummary } from '../run/fit.ts';
import { timeoutMs } from './rows.ts';
import { page, session, WEB } from './web-address.ts';

const READ_MS = 10_000;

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

export const webReads = [observe, dom, wait, screenshot];
