// The rows that read a screen, for every family of commands.

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { realPath } from '../../core/paths.ts';
import { withSummary } from '../envelope/fit.ts';
import { CONDITION } from '../model/actions.ts';
import type { ObservedNode } from '../model/node.ts';
import { NARROWING, selector } from '../model/selector-schema.ts';
import { sha256 } from '../operations/evidence/record.ts';
import { DeviceHandle } from '../targets/device-handle.ts';
import { resolveOutputFile } from '../targets/steps.ts';
import { DEVICE_READ_MS } from '../targets/target-handle.ts';
import { checkCondition, waitFor } from '../targets/wait.ts';
import { outputPath } from './paths.ts';
import { type Addressing, row, timeoutMs } from './rows.ts';

export const SEEING = { permission: 'app.read', stream: 'tree' } as const;

export const readTimeout = ({ platform }: Pick<Addressing, 'platform'>) =>
  timeoutMs(platform === 'web' ? 10_000 : DEVICE_READ_MS);

export function observeRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>) {
  const fields = { ...NARROWING, selector: selector.optional(), timeoutMs: readTimeout(addressing) };
  return row(addressing, SEEING, fields, async (place, { find, offset, selector, timeoutMs }, { deadline }) =>
    withSummary('', { ok: true }, await place.observe({ find, offset, selector }, deadline.within(timeoutMs))),
  );
}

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

export function domRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>) {
  const css = z
    .string()
    .min(1)
    .max(2000)
    .optional()
    .describe('CSS. Only controls that match it, or lie inside a match.');
  const fields = {
    selector: addressing.platform === 'ios' ? z.never('iOS gives no CSS; use find').optional() : css,
    maxControls: z.int().min(1).max(1000).default(100),
    ...NARROWING,
    timeoutMs: readTimeout(addressing),
  };
  return row(addressing, SEEING, fields, async (place, args, { deadline }) => {
    const { selector: root, maxControls: limit, find, offset = 0 } = args;
    const seen = await place.observe({ controls: { root }, limit, find, offset }, deadline.within(args.timeoutMs));
    const { navigationId, bodyText = '', ...screen } = seen.page;
    const { platform, ...tab } = place.target;
    const ids =
      platform === 'web' ? { schemaVersion: 'aab.web-dom-target/v1', ...tab } : { webViewId: screen.webViewId };
    const next = offset + seen.nodes.length;
    return {
      pageRef: { ...ids, navigationId, url: screen.url },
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
      foreground: seen.foreground,
      warnings: seen.warnings,
    };
  });
}

export const WAITING = { permission: 'app.interact', stream: 'tree' } as const;

export const intervalMs = z.int().min(1).optional().describe('Accepted, and not used.');

export function waitRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>) {
  const isWeb = addressing.platform === 'web';
  const fields = { ...CONDITION, timeoutMs: timeoutMs(isWeb ? 5000 : 10_000) };
  const all: typeof fields = { ...fields, ...(addressing.platform === 'android' && { intervalMs }) };
  return row(addressing, WAITING, all, async (place, args, { deadline }) => {
    checkCondition(args);
    const { page, total, nodes } = await waitFor(place, args, deadline.within(args.timeoutMs));
    return { matched: true, url: page.url, matchCount: total, nodes: nodes.map(({ index: _, ...node }) => node) };
  });
}

const OF_A_PAGE = { fullPage: z.boolean().optional(), selector: selector.optional() };
const OF_A_DEVICE = { artifactDir: outputPath.optional().describe('A folder for the new file, in place of outFile.') };

/** A picture takes the place of an earlier one, and never of somebody's work. */
function assertReplaceable(path: string): void {
  if (/\.png$/i.test(realPath(path)) || !statSync(path, { throwIfNoEntry: false })?.size) return;
  throw new TillerError('output_exists', `${path} exists, and is no .png file. It is left as it is.`, {
    field: 'outFile',
  });
}

export function screenshotRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>) {
  const common = {
    outFile: outputPath.optional().describe('Without it, a new file that is kept until room is needed.'),
    timeoutMs: readTimeout(addressing),
  };
  const own = addressing.platform === 'web' ? OF_A_PAGE : OF_A_DEVICE;
  // What one kind lacks is optional, and so simply absent.
  const fields = { ...common, ...own } as typeof common & typeof OF_A_PAGE & typeof OF_A_DEVICE;
  return row(
    addressing,
    { ...SEEING, stream: 'screenshot' },
    fields,
    async (place, args, { apps, caller, starter = caller, deadline }) => {
      const { outFile, artifactDir, fullPage, selector } = args;
      if (outFile !== undefined && artifactDir !== undefined)
        throw invalidArgument('artifactDir', 'give outFile or artifactDir, not both.');
      const name = `screenshot-${new Date().toISOString().replace(/\D/g, '')}-${crypto.randomUUID().slice(0, 4)}.png`;
      const path =
        outFile !== undefined
          ? resolveOutputFile(caller.cwd, outFile, 'outFile')
          : resolveOutputFile(caller.cwd, join(artifactDir ?? apps.artifacts.open(), name), 'artifactDir');
      if (starter.origin === 'agent') assertReplaceable(path);
      const limit = deadline.within(args.timeoutMs);
      const size = await place.screenshot({ path, format: 'png', fullPage, selector }, limit);
      const bytes = readFileSync(path);
      apps.artifacts.grew(bytes.length);
      const isAndroid = place instanceof DeviceHandle && place.target.platform === 'android';
      const front = isAndroid && (await place.ask({ operation: 'foreground' }, limit).catch(() => undefined));
      return { path, ...size, mimeType: 'image/png', artifact: { path, sha256: sha256(bytes) }, ...front };
    },
  );
}
