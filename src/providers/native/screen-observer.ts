import type { Deadline } from '../../core/deadline.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { PhoneDriver } from './driver.ts';
import { Refs } from './refs.ts';
import { RevealedPasswords } from './revealed.ts';
import { NativeScreen } from './screen.ts';
import { type Widget, walk } from './widget.ts';

/** When to ask the system again which app is in front. It costs a round trip to the device. */
type Recheck = 'always' | 'ifChanged' | 'ifRebuilt';

const OUTLINES: Record<Exclude<Recheck, 'always'>, (widget: Widget) => unknown> = {
  ifRebuilt: ({ app, kind, id, children }) => [app, kind, id, children.length],
  ifChanged: ({ parent: _, children, ...facts }) => [facts, children.length],
};

/** Reads one phone's screen, a reading at a time, and keeps its references. */
export class ScreenObserver {
  latest: NativeScreen | undefined;
  readonly #refs = new Refs();
  readonly #revealed = new RevealedPasswords();
  readonly #queue = new SerialQueue();

  constructor(private readonly driver: PhoneDriver) {}

  read(deadline: Deadline, recheck: Recheck = 'always'): Promise<NativeScreen> {
    return this.#queue.run(deadline, async () => {
      deadline.step('reading the screen');
      const known = this.latest?.reading;
      const like = (windows: Widget[]) => {
        if (!known || recheck === 'always') return undefined;
        const outline = (all: Widget[]) => JSON.stringify(all.map((it) => [...walk(it)].map(OUTLINES[recheck])));
        return outline(windows) === outline(known.windows) ? known : undefined;
      };
      try {
        this.latest = new NativeScreen(await this.driver.read(deadline, like));
      } catch (error) {
        this.forget();
        throw error;
      }
      this.#refs.assign(this.latest);
      this.#revealed.notice(this.latest);
      return this.latest;
    });
  }

  /** For when the screen may have changed unseen. */
  forget(): void {
    this.latest = undefined;
    this.#refs.forget();
  }
}
