import { writeFileSync } from 'node:fs';
import type { Protocol } from 'devtools-protocol';
import type { PixelSize } from '../../apps/model/geometry.ts';
import type { PictureRequest } from '../../apps/model/provider.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { Deadline } from '../../core/deadline.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { locate, toTop } from './locate.ts';
import type { BrowserTab } from './tab.ts';

/** The browser can't draw a taller picture. */
const MAX_HEIGHT = 16_384;
const JPEG_QUALITY = 70;
const ASK_AGAIN_MS = 2000;

export async function screenshot(tab: BrowserTab, given: PictureRequest, deadline: Deadline): Promise<PixelSize> {
  const { path, format, fullPage, selector } = given;
  await tab.top(deadline);
  const part = selector && (await areaOf(tab, selector, deadline));
  deadline.step('taking a screenshot');
  const metrics = tab.session.send('Page.getLayoutMetrics');
  const { cssContentSize, cssVisualViewport: view } = await tab.wait(metrics, deadline);
  const whole = { x: 0, y: 0, width: cssContentSize.width, height: Math.min(cssContentSize.height, MAX_HEIGHT) };
  const area = part ? { ...part, x: part.x + view.pageX, y: part.y + view.pageY } : fullPage ? whole : undefined;
  const request = {
    format,
    quality: format === 'jpeg' ? JPEG_QUALITY : undefined,
    clip: area && { ...area, scale: 1 },
    captureBeyondViewport: (area?.height ?? 0) > view.clientHeight || (area?.width ?? 0) > view.clientWidth,
  };
  const { data } = await withPasswordsCovered(tab, deadline, () => capture(tab, request, deadline));
  const bytes = Buffer.from(data, 'base64');
  writeFileSync(path, bytes, { mode: PRIVATE_FILE });
  if (format === 'png') return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  return { width: Math.round(area?.width ?? view.clientWidth), height: Math.round(area?.height ?? view.clientHeight) };
}

/** A tab that goes behind another may drop the frame that a request waits for, and only a new request makes another. */
async function capture(tab: BrowserTab, request: Protocol.Page.CaptureScreenshotRequest, deadline: Deadline) {
  let timer: NodeJS.Timeout | undefined;
  const picture = new Promise<{ data: string }>((resolve, reject) => {
    const ask = () => void tab.session.send('Page.captureScreenshot', request).then(resolve, reject);
    ask();
    // With a clip the browser resizes the page and restores it, which two requests would get wrong.
    if (!request.clip) timer = setInterval(ask, ASK_AGAIN_MS);
  });
  return tab.wait(picture, deadline).finally(() => clearInterval(timer));
}

/** How many pictures of each tab are being taken. The last one to end uncovers. */
const taking = new WeakMap<BrowserTab, number>();

async function withPasswordsCovered<T>(tab: BrowserTab, deadline: Deadline, take: () => Promise<T>): Promise<T> {
  if (hostPasswords.isEmpty) return take();
  const count = (change: number) => taking.set(tab, (taking.get(tab) ?? 0) + change).get(tab);
  count(1);
  try {
    await tab.askEach('coverPasswords', deadline);
    return await take();
  } finally {
    if (count(-1) === 0) for (const document of tab.frames.all) document.ask('uncoverPasswords', {}).catch(() => {});
  }
}

async function areaOf(tab: BrowserTab, selector: Selector, deadline: Deadline) {
  const { document, element } = await locate({ tab, warnings: [], deadline }, { selector, slot: 'to' });
  const { left, top, right, bottom } = await tab.ask(document, 'box', { slot: 'to' }, deadline);
  const corner = (x: number, y: number) =>
    toTop(tab, document, { point: { x, y }, target: element, lenient: true }, deadline);
  const [from, to] = [await corner(left, top), await corner(right, bottom)];
  return { ...from, width: Math.max(1, to.x - from.x), height: Math.max(1, Math.min(to.y - from.y, MAX_HEIGHT)) };
}
