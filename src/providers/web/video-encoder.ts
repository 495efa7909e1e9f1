import type { PixelSize } from '../../apps/model/geometry.ts';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';

/** WebCodecs needs a secure context, and this page is one with no network. */
const PAGE = 'chrome://version';
const POLL_MS = 25;

const MAX_SIDE = 1600;
const FRAMES_TO_A_KEY = 60;

/** Runs in the hidden page. A frame of another shape than the first is fitted into the first's. */
const ENCODE = `async (jpeg, width, height, index) => {
  if (index === 0) {
    globalThis.pen = new OffscreenCanvas(width, height).getContext('2d', { alpha: false });
    globalThis.encoder = new VideoEncoder({ output: (chunk) => { globalThis.latest = chunk; }, error() {} });
    encoder.configure({ codec: 'vp8', width, height, framerate: 10, bitrate: 2 * width * height, latencyMode: 'realtime' });
  }
  const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (it) => it.charCodeAt(0))]));
  const { canvas } = pen;
  const scale = Math.min(canvas.width / picture.width, canvas.height / picture.height);
  const [across, down] = [Math.round(picture.width * scale), Math.round(picture.height * scale)];
  pen.imageSmoothingQuality = 'high';
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, (canvas.width - across) >> 1, (canvas.height - down) >> 1, across, down);
  picture.close();
  const frame = new VideoFrame(canvas, { timestamp: index * 100000, duration: 100000 });
  globalThis.latest = undefined;
  encoder.encode(frame, { keyFrame: index % ${FRAMES_TO_A_KEY} === 0 });
  frame.close();
  await encoder.flush();
  const bytes = new Uint8Array(latest?.byteLength ?? 0);
  latest?.copyTo(bytes);
  return btoa(Array.from(bytes, (it) => String.fromCharCode(it)).join(''));
}`;

/** Makes VP8 of JPEGs with the browser's own encoder, in a hidden page that is no tab and shares nothing with the app. */
export class VideoEncoder {
  #frames = 0;

  private constructor(
    private readonly session: CdpSession,
    readonly close: () => void,
  ) {}

  static async open(connection: CdpConnection, deadline: Deadline): Promise<VideoEncoder> {
    const { browser } = connection;
    const created = browser.send('Target.createTarget', { url: PAGE, hidden: true, background: true });
    const { targetId } = await deadline.race(created);
    const close = () => browser.tell('Target.closeTarget', { targetId });
    try {
      const { targetInfo } = await deadline.race(browser.send('Target.getTargetInfo', { targetId }));
      if (targetInfo.type === 'page')
        throw new TillerError('unsupported', 'This browser is too old to record: it has no hidden pages.');
      const { sessionId } = await deadline.race(browser.send('Target.attachToTarget', { targetId, flatten: true }));
      const session = connection.session(sessionId);
      const probe = () => session.send('Runtime.evaluate', { expression: 'typeof VideoEncoder' }).catch(() => {});
      while ((await deadline.race(probe()))?.result.value !== 'function') {
        deadline.throwIfOver();
        await deadline.sleep(POLL_MS);
      }
      return new VideoEncoder(session, close);
    } catch (error) {
      close();
      throw error;
    }
  }

  /** Empty if the encoder dropped the frame. */
  async encode({ data, width, height }: PixelSize & { data: string }): Promise<Buffer> {
    const even = (side: number) => 2 * Math.ceil((side * Math.min(1, MAX_SIDE / Math.max(width, height))) / 2);
    const expression = `(${ENCODE})(...${JSON.stringify([data, even(width), even(height), this.#frames++])})`;
    const { result, exceptionDetails } = await this.session.send('Runtime.evaluate', {
      expression,
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(`A frame could not be encoded: ${exceptionDetails.exception?.description}`);
    return Buffer.from(String(result.value), 'base64');
  }
}
