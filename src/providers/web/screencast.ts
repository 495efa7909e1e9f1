import type { PixelSize } from '../../apps/model/geometry.ts';
import type { BrowserTab } from './tab.ts';

const JPEG_QUALITY = 88;

/** A JPEG as base64, with the size of the screen in CSS pixels. */
export type ScreenFrame = PixelSize & { data: string; pageScaleFactor: number };

type Watcher = (frame: ScreenFrame) => void;

/** The frames that a tab draws. The browser has one such stream for a tab, which its mirror and its recordings share. */
export class Screencast {
  static readonly #all = new WeakMap<BrowserTab, Screencast>();
  readonly #watchers = new Set<Watcher>();

  static of(tab: BrowserTab): Screencast {
    return Screencast.#all.get(tab) ?? new Screencast(tab);
  }

  private constructor(private readonly tab: BrowserTab) {
    Screencast.#all.set(tab, this);
    tab.session.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
      // The browser drops frames while it waits for this, and the last one might be among them.
      tab.session.tell('Page.screencastFrameAck', { sessionId });
      const { deviceWidth: width, deviceHeight: height, pageScaleFactor } = metadata;
      for (const watcher of this.#watchers) watcher({ data, width, height, pageScaleFactor });
    });
  }

  /** Also has the present frame sent afresh, for a watcher that is known already too. */
  watch(watcher: Watcher): void {
    this.#watchers.add(watcher);
    this.tab.session.tell('Page.stopScreencast');
    this.tab.session.tell('Page.startScreencast', { format: 'jpeg', quality: JPEG_QUALITY });
  }

  unwatch(watcher: Watcher): void {
    if (this.#watchers.delete(watcher) && this.#watchers.size === 0) this.tab.session.tell('Page.stopScreencast');
  }
}
