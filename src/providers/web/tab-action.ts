import type { Protocol } from 'devtools-protocol';
import { Attempt } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import type { ActRequest } from '../../apps/model/provider.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import type { ConfinedFiles } from './confined-files.ts';
import type { Document } from './document.ts';
import type { Downloads } from './downloads.ts';
import { aimAt, type Located, locate } from './locate.ts';
import type { ElementSlot, GuardedInput, PageApi, PageArguments } from './page-api.ts';
import type { BrowserTab } from './tab.ts';
import type { BrowserTabs } from './tabs.ts';

/** How long a cover that is sliding or fading away is given to go. */
const MOVING_COVER_MS = 1000;

/** Other frames are asked to stop stray input, and a stuck one is not waited for. */
const OTHER_FRAMES_MS = 300;

export interface ActionContext {
  tabs: BrowserTabs;
  downloads: Downloads;
  confined: ConfinedFiles | undefined;
}

/** One action in a browser's tab. */
export class TabAction extends Attempt {
  /** The document of the element that is acted on. */
  document: Document | undefined;
  /** Checks what the page made of the input. It is run once the page has settled. */
  readBack: (() => Promise<void>) | undefined;
  #armed: Document[] = [];

  constructor(
    readonly browser: ActionContext,
    readonly tab: BrowserTab,
    private readonly given: ActRequest,
    deadline: Deadline,
  ) {
    super(deadline, () => {
      tab.clock.begin(given.actionId);
      this.document?.ask('begin', {}).catch(() => {});
    });
  }

  ask<Method extends keyof PageApi>(document: Document, method: Method, question: PageArguments<Method>) {
    return this.tab.ask(document, method, question, this.deadline);
  }

  wait<T>(work: Promise<T>): Promise<T> {
    return this.tab.wait(work, this.deadline);
  }

  /** Refuses when the page is not the one that the caller decided on. */
  assertSamePage(): void {
    const { navigationId } = this.given;
    if (navigationId !== undefined && navigationId !== this.tab.navigationId) {
      throw reobserve('The tab has gone on to another page or dialog since it was observed.');
    }
  }

  async locate(selector: Selector, slot: ElementSlot = 'selector', hiddenToo = false): Promise<Located> {
    const located = await locate(this, { selector, slot, hiddenToo, forReplay: this.given.forReplay });
    this.assertSamePage();
    if (located.stable) this.outcome.stable = { ...this.outcome.stable, [slot]: located.stable };
    if (slot === 'selector') [this.document, this.outcome.element] = [located.document, located.element];
    return located;
  }

  async aim(located: Located, options: Omit<PageArguments<'aim'>, 'slot'>): Promise<Point> {
    this.deadline.step('bringing the element into view');
    try {
      return await aimAt(this.tab, located, options, this.deadline);
    } catch (error) {
      const isCovered = hasCode(error, 'target_obscured');
      if (!isCovered || !(await this.ask(located.document, 'stillness', { maxMs: MOVING_COVER_MS }))) throw error;
      return aimAt(this.tab, located, options, this.deadline);
    }
  }

  /** Has the element's document pass only input that reaches it, and every other document none. */
  async arm({ document }: Located, watch: GuardedInput, clicks?: number): Promise<void> {
    const forMs = this.deadline.remaining + 1000;
    this.#armed = [...new Set([document, ...this.tab.frames.all])];
    const others = this.#armed.slice(1).map((other) => other.ask('arm', { watch: 'nothing', forMs }));
    await this.ask(document, 'arm', { watch, forMs, clicks });
    if (others.length > 0) await this.deadline.tryWithin(OTHER_FRAMES_MS, Promise.allSettled(others));
  }

  /** Resolves with whether any document stopped input. It need not be waited for. */
  async disarm(): Promise<boolean> {
    const answers = this.#armed.splice(0).map((document) => document.ask('disarm', {}));
    const stopped = answers.map(async (answer) => ((await answer).stopped ? true : Promise.reject()));
    return Promise.any(stopped).catch(() => false);
  }

  override send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    this.tab.assertUsable();
    return super.send(what, () => this.wait(dispatch()));
  }

  mouse(event: Omit<Protocol.Input.DispatchMouseEventRequest, 'x' | 'y'>, at: Point): Promise<void> {
    return this.tab.session.send('Input.dispatchMouseEvent', { ...event, ...at });
  }
}
