import type { Protocol } from 'devtools-protocol';
import { area, type Bounds, intersect, isEmpty, width } from '../../apps/model/geometry.ts';
import type { Selector } from '../../apps/model/selector.ts';
import {
  type Bitmap,
  blank,
  boundsOf,
  crop,
  decodePng,
  fill,
  moved,
  paste,
  resize,
  scaled,
  sizeOf,
} from '../pictures/bitmap.ts';
import { MASK_COLOUR } from '../pictures/compare.ts';
import type { Document } from './document.ts';
import type { FramePlacement } from './page-api.ts';
import type { TabCall } from './tab-call.ts';

/** The browser draws nothing beyond 16,384 px, and a graphics card may stop sooner. */
const TILE = 8000;
const ASK_AGAIN_MS = 2000;

const EVERYWHERE = { left: -1e7, top: -1e7, right: 1e7, bottom: 1e7 };

export interface PlacedDocument {
  document: Document;
  placement: FramePlacement;
}

/** A tab that goes behind another may drop the frame that a request waits for, and only a new request makes another. */
export async function capture(call: TabCall, request: Protocol.Page.CaptureScreenshotRequest): Promise<Buffer> {
  let timer: NodeJS.Timeout | undefined;
  const picture = new Promise<{ data: string }>((resolve, reject) => {
    const ask = () => void call.tab.session.send('Page.captureScreenshot', request).then(resolve, reject);
    ask();
    // With a clip the browser resizes the page and restores it, which two requests would get wrong.
    if (!request.clip) timer = setInterval(ask, ASK_AGAIN_MS);
  });
  return Buffer.from((await call.wait(picture).finally(() => clearInterval(timer))).data, 'base64');
}

/** The tab's documents, and where each lies. */
export async function placedDocuments(call: TabCall, document: Document, given?: FramePlacement) {
  const placement = given ?? { origin: { x: 0, y: 0 }, scale: { x: 1, y: 1 }, clip: EVERYWHERE };
  const frames = call.tab.frames.all.length > 1 ? await call.ask(document, 'frames', placement) : [];
  const inner: Promise<PlacedDocument[]>[] = frames.map((frame) =>
    call.inFrame(document, frame, (within, child) => placedDocuments(within, child, frame.placement)),
  );
  return [{ document, placement }, ...(await Promise.all(inner)).flat()];
}

/** Takes pictures of any area of a page. Areas are in CSS pixels from the window's corner, as the page is scrolled now. */
export class Camera {
  private constructor(
    private readonly call: TabCall,
    private readonly mask: Selector[],
    private readonly metrics: Protocol.Page.GetLayoutMetricsResponse,
    readonly pixelRatio: number,
  ) {}

  static async over(call: TabCall, mask: Selector[] = []): Promise<Camera> {
    const pixelRatio = await call.ask(await call.top(), 'pixelRatio');
    return new Camera(call, mask, await call.command('Page.getLayoutMetrics'), pixelRatio);
  }

  /** The whole document. */
  get page(): Bounds {
    const { cssContentSize: size, cssLayoutViewport: layout } = this.metrics;
    return scaled(boundsOf(size, { x: -layout.pageX, y: -layout.pageY }), 1);
  }

  /** What is on screen, without the scrollbars. */
  get screen(): Bounds {
    const { offsetX: x, offsetY: y, clientWidth: width, clientHeight: height } = this.metrics.cssVisualViewport;
    return scaled(boundsOf({ width, height }, { x, y }), 1);
  }

  /** `ratio` is the picture's pixels to a CSS pixel. When `mustStop` holds, it ends with the rows that it has. */
  async take(part: Bounds, ratio: number, mustStop = () => false): Promise<Bitmap> {
    const isOnScreen = area(intersect(part, this.screen)) === area(part);
    const bitmap = await (isOnScreen ? this.#fromScreen(part, ratio) : this.#fromPage(part, ratio, mustStop));
    for (const box of await this.#masked()) fill(bitmap, scaled(moved(box, -part.left, -part.top), ratio), MASK_COLOUR);
    return bitmap;
  }

  /** With no clip, the page is not resized. */
  async #fromScreen(part: Bounds, ratio: number): Promise<Bitmap> {
    const whole = decodePng(await capture(this.call, { optimizeForSpeed: true }));
    const { left, top } = this.screen;
    const drawn = scaled(moved(part, -left, -top), this.pixelRatio * this.metrics.cssVisualViewport.scale);
    const size = sizeOf(scaled(boundsOf(sizeOf(part)), ratio));
    return resize(crop(whole, intersect(drawn, boundsOf(whole))), size);
  }

  async #fromPage(part: Bounds, ratio: number, mustStop: () => boolean): Promise<Bitmap> {
    const all = boundsOf(sizeOf(part));
    const bitmap = blank(sizeOf(scaled(all, ratio)));
    const side = Math.floor(TILE / Math.max(1, ratio));
    const rows = Math.floor(Math.min(side, (side * side) / 4 / Math.min(side, width(all))));
    for (let top = 0; top < all.bottom; top += rows) {
      if (top > 0 && mustStop()) return firstRows(bitmap, Math.round(top * ratio));
      for (let left = 0; left < all.right; left += side) {
        const tile = intersect(all, boundsOf({ width: side, height: rows }, { x: left, y: top }));
        const { pageX, pageY } = this.metrics.cssLayoutViewport;
        const corner = { x: pageX + part.left + left, y: pageY + part.top + top };
        const clip = { ...corner, ...sizeOf(tile), scale: ratio / this.pixelRatio };
        const png = await capture(this.call, { clip, captureBeyondViewport: true, optimizeForSpeed: true });
        const place = scaled(tile, ratio);
        paste(bitmap, resize(decodePng(png), sizeOf(place)), { x: place.left, y: place.top });
      }
    }
    return bitmap;
  }

  async #masked(): Promise<Bounds[]> {
    const { call, mask } = this;
    if (mask.length === 0) return [];
    const documents = await placedDocuments(call, await call.top());
    const boxes = documents.map(({ document, placement }) => call.ask(document, 'boxesOf', mask, placement));
    // The edge of a box lies between pixels, and a letter may stick out of it.
    return (await Promise.all(boxes))
      .flat()
      .filter((box) => !isEmpty(box))
      .map(({ left, top, right, bottom }) => ({ left: left - 1, top: top - 1, right: right + 1, bottom: bottom + 1 }));
  }
}

export const firstRows = ({ width, data }: Bitmap, height: number): Bitmap => ({
  width,
  height,
  data: data.subarray(0, width * height * 4),
});
