import { writeFileSync } from 'node:fs';
import type { Protocol } from 'devtools-protocol';
import type { PictureRequest } from '../../apps/model/provider.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { locate, toTop } from './locate.ts';
import type { BrowserTab } from './tab.ts';
import type { TabCall } from './tab-call.ts';

/** The browser can't draw a taller picture. */
const MAX_HEIGHT = 16_384;
const JPEG_QUALITY = 70;
const ASK_AGAIN_MS = 2000;

export async function screenshot(call: TabCall, { path, format, fullPage, selector }: PictureRequest) {
  await call.top();
  const part = selector && (await areaOf(call, selector));
  call.deadline.step('taking a screenshot');
  const { cssContentSize, cssVisualViewport: view } = await call.command('Page.getLayoutMetrics');
  const whole = { x: 0, y: 0, width: cssContentSize.width, height: Math.min(cssContentSize.height, MAX_HEIGHT) };
  const area = part ? { ...part, x: part.x + view.pageX, y: part.y + view.pageY } : fullPage ? whole : undefined;
  const request = {
    format,
    quality: format === 'jpeg' ? JPEG_QUALITY : undefined,
    clip: area && { ...area, scale: 1 },
    captureBeyondViewport: (area?.height ?? 0) > view.clientHeight || (area?.width ?? 0) > view.clientWidth,
  };
  const { data } = await withPasswordsCovered(call, () => capture(call, request));
  const bytes = Buffer.from(data, 'base64');
  writeFileSync(path, bytes, { mode: PRIVATE_FILE });
  if (format === 'png') return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  return { width: Math.round(area?.width ?? view.clientWidth), height: Math.round(area?.height ?? view.clientHeight) };
}

/** A tab that goes behind another may drop the frame that a request waits for, and only a new request makes another. */
async function capture(call: TabCall, request: Protocol.Page.CaptureScreenshotRequest) {
  let timer: NodeJS.Timeout | undefined;
  const picture = new Promise<{ data: string }>((resolve, reject) => {
    const ask = () => void call.tab.session.send('Page.captureScreenshot', request).then(resolve, reject);
    ask();
    // With a clip the browser resizes the page and restores it, which two requests would get wrong.
    if (!request.clip) timer = setInterval(ask, ASK_AGAIN_MS);
  });
  return call.wait(picture).finally(() => clearInterval(timer));
}

/** How many pictures of each tab are being taken. The last one to end uncovers. */
const taking = new WeakMap<BrowserTab, number>();

async function withPasswordsCovered<T>(call: TabCall, take: () => Promise<T>): Promise<T> {
  const { tab } = call;
  if (hostPasswords.isEmpty) return take();
  const count = (change: number) => taking.set(tab, (taking.get(tab) ?? 0) + change).get(tab);
  count(1);
  try {
    await call.askEach('coverPasswords');
    return await take();
  } finally {
    if (count(-1) === 0) for (const document of tab.frames.all) document.tell('uncoverPasswords');
  }
}

async function areaOf(call: TabCall, selector: Selector) {
  const located = await locate(call, selector, { slot: 'to' });
  const { left, top, right, bottom } = await call.ask(located.document, 'box', 'to');
  const corner = (x: number, y: number) => toTop(call, located, { x, y }, true);
  const [from, to] = [await corner(left, top), await corner(right, bottom)];
  return { ...from, width: Math.max(1, to.x - from.x), height: Math.max(1, Math.min(to.y - from.y, MAX_HEIGHT)) };
}
