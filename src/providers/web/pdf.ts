// Prints a page as a PDF, and gets back the bytes of a PDF that the browser shows.
import { z } from 'zod';
import type { ActionOf } from '../../apps/model/actions.ts';
import type { Warning } from '../../apps/model/provider.ts';
import type { CdpSession } from '../../browser/cdp.ts';
import { TillerError } from '../../core/errors.ts';
import type { Browser } from './browser.ts';
import { withPasswordsCovered } from './screenshot.ts';
import type { BrowserTab } from './tab.ts';
import type { TabAction } from './tab-action.ts';

/** The extension that is Chromium's PDF viewer. */
const VIEWER = 'chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/';
const POLL_MS = 50;
const READ_BYTES = 4 * 1024 * 1024;

/** Width and height in inches. */
const PAPERS = {
  A3: [11.69, 16.54],
  A4: [8.27, 11.69],
  A5: [5.83, 8.27],
  Letter: [8.5, 11],
  Legal: [8.5, 14],
  Tabloid: [11, 17],
} as const;

export async function printPdf(
  call: TabAction,
  { outFile, paper, landscape, background = true }: ActionOf<'printPdf'>,
) {
  const { tab } = call;
  if (tab.frames.pdfs.has(tab.frameId))
    throw new TillerError('unsupported_action', 'The tab shows a PDF already. The action download saves it.');
  const [paperWidth, paperHeight] = PAPERS[paper ?? 'Letter'];
  const options = { paperWidth, paperHeight, landscape, printBackground: background, preferCSSPageSize: !paper };
  // Printing is input, since the page's `beforeprint` may do anything.
  const { stream: handle = '' } = await withPasswordsCovered(call, () =>
    call.input('printing the page', 'Page.printToPDF', { ...options, transferMode: 'ReturnAsStream' }),
  );
  call.attempt.confirm();
  const parts: Buffer[] = [];
  try {
    for (let eof = false; !eof; ) {
      const part = await call.command('IO.read', { handle, size: READ_BYTES });
      parts.push(Buffer.from(part.data, part.base64Encoded ? 'base64' : 'utf8'));
      ({ eof } = part);
    }
  } finally {
    tab.session.tell('IO.close', { handle });
  }
  call.outcome.result = call.browser.downloads.save('page.pdf', Buffer.concat(parts), outFile);
}

/** What an observation says in place of a PDF's contents. */
export function pdfWarnings({ frames: { pdfs }, frameId }: BrowserTab): Warning[] {
  if (pdfs.size === 0) return [];
  const what = pdfs.has(frameId) ? 'This tab shows a PDF' : 'The page embeds a PDF';
  const message = `${what}, whose text is not listed. The action {"action":"download"} saves it.`;
  return [{ code: 'pdf_shown', message }];
}

const blockSchema = z.object({ name: z.string(), total: z.number(), base64: z.string() });

/**
 * Runs in the viewer, and asks for the bytes as its Save button does. They are the ones that it was sent, so no request
 * is repeated, and a blob's URL may have been revoked since. Gives null until the PDF has loaded.
 */
const readBlock = (offset: number, size: number) => `(async () => {
  const viewer = document.querySelector('pdf-viewer');
  if (!viewer?.loadState_ || viewer.loadState_ === 'loading') return null;
  if (viewer.loadState_ !== 'success') throw 'its viewer could not open it';
  const plugin = viewer.currentController;
  if (!plugin.getSaveDataBlock) throw 'the viewer of this browser is too old to hand it over';
  const { dataToSave, totalFileSize } = await plugin.getSaveDataBlock('ORIGINAL', ${offset}, ${size});
  const { fileName } = await plugin.getSuggestedFileName('ORIGINAL');
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onload: resolve }).readAsDataURL(new Blob([dataToSave])));
  return { name: fileName, total: totalFileSize, base64: reader.result.split(',')[1] };
})()`;

/** The PDF that a frame shows. Undefined when it has not loaded in time. */
export async function readShownPdf({ browser, deadline }: TabAction, frameId: string) {
  deadline.step('waiting for the PDF to load');
  const parts: Buffer[] = [];
  for (let offset = 0, total = 0; deadline.remaining > POLL_MS; ) {
    const viewer = await deadline.race(viewerIn(browser, frameId));
    // The first block's size is the viewer's to choose.
    const expression = readBlock(offset, Math.min(READ_BYTES, total - offset));
    const asked = viewer?.send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true });
    const reply = asked && (await deadline.tryWithin(deadline.remaining, asked));
    const thrown: unknown = reply?.exceptionDetails?.exception?.value;
    if (reply?.exceptionDetails) return { problem: typeof thrown === 'string' ? thrown : 'its viewer refused' };
    const block = blockSchema.safeParse(reply?.result.value).data;
    if (!block) {
      await deadline.sleep(POLL_MS);
      continue;
    }
    parts.push(Buffer.from(block.base64, 'base64'));
    [offset, total] = [offset + (parts.at(-1)?.length ?? 0), block.total];
    const name = /\.pdf$/i.test(block.name) ? block.name : `${block.name || 'download'}.pdf`;
    if (offset >= total) return { name, bytes: Buffer.concat(parts) };
  }
  return { problem: 'it did not load in time, or asks for a password' };
}

async function viewerIn({ connection, tabs }: Browser, frameId: string): Promise<CdpSession | undefined> {
  const { targetInfos } = await connection.browser.send('Target.getTargets');
  const viewer = targetInfos.find(({ url, parentFrameId }) => url.startsWith(VIEWER) && parentFrameId === frameId);
  return viewer && tabs.map(({ frames }) => frames.sessionOf(viewer.targetId)).find(Boolean);
}
