import { Attempt } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import type { ActRequest, ScreenAddress } from '../../apps/model/provider.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { CdpMethod, CdpParams } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import type { Browser } from './browser.ts';
import type { Document } from './document.ts';
import { aimAt, type Located, locate, locateAt, locateFocus } from './locate.ts';
import type { AimOptions, ElementSlot, GuardedInput } from './page-api.ts';
import { TabCall } from './tab-call.ts';

/** How long a cover that is sliding or fading away is given to go. */
const MOVING_COVER_MS = 1000;

/** Other frames are asked to stop stray input, and a stuck one is not waited for. */
const OTHER_FRAMES_MS = 300;

/** A call that changes the page. All its input goes through `send`, so that its attempt knows of it. */
export class TabAction extends TabCall {
  readonly attempt: Attempt;
  readonly outcome: Attempt['outcome'];
  /** The document of the element that is acted on. */
  document: Document | undefined;
  /** Checks what the page made of the input. It is run once the page has settled. */
  readBack: (() => Promise<void>) | undefined;
  #armed: Document[] = [];

  constructor(
    readonly browser: Browser,
    readonly request: ScreenAddress & ActRequest,
    deadline: Deadline,
  ) {
    const attempt = new Attempt(deadline, () => {
      // An interruption from before the input has stopped no load of ours.
      this.tab.isInterrupted = false;
      this.tab.clock.begin(request.actionId);
      this.document?.tell('begin');
    });
    super(browser.tab(request.view), deadline, attempt.warnings);
    this.attempt = attempt;
    this.outcome = attempt.outcome;
  }

  /** Refuses when the page is not the one that the caller decided on. */
  assertSamePage(): void {
    const { navigationId } = this.request;
    if (navigationId !== undefined && navigationId !== this.tab.navigationId)
      throw reobserve('The tab has gone on to another page or dialog since it was observed.');
  }

  async locate(selector: Selector, slot: ElementSlot = 'selector', hiddenToo = false): Promise<Located> {
    const located = await locate(this, selector, { slot, hiddenToo, forReplay: this.request.forReplay });
    this.assertSamePage();
    if (located.stable) this.outcome.stable = { ...this.outcome.stable, [slot]: located.stable };
    if (slot === 'selector') [this.document, this.outcome.element] = [located.document, located.element];
    return located;
  }

  async locateFocus(): Promise<Located> {
    return this.#actOn(await locateFocus(this));
  }

  async locateAt(point: Point, inHeldBy?: Document): Promise<Located> {
    const { located, cssName } = await locateAt(this, point, inHeldBy);
    this.outcome.result = { hit: cssName };
    return this.#actOn(located);
  }

  #actOn(located: Located): Located {
    this.assertSamePage();
    [this.document, this.outcome.element] = [located.document, located.element];
    return located;
  }

  async aim(located: Located, options: AimOptions = {}): Promise<Point> {
    this.deadline.step('bringing the element into view');
    return aimAt(this, located, options).catch(async (error) => {
      const isCovered = hasCode(error, 'target_obscured');
      if (!isCovered || !(await this.ask(located.document, 'stillness', MOVING_COVER_MS))) throw error;
      return aimAt(this, located, options);
    });
  }

  /** Has the element's document pass only input that reaches it, and every other document none. */
  async arm({ document }: Located, watch: GuardedInput, clicks?: number): Promise<void> {
    const forMs = this.deadline.remaining + 1000;
    this.#armed = [...new Set([document, ...this.tab.frames.all])];
    const others = Promise.allSettled(this.#armed.slice(1).map((other) => other.ask('arm', 'nothing', forMs)));
    await this.ask(document, 'arm', watch, forMs, clicks);
    if (this.#armed.length > 1) await this.deadline.tryWithin(OTHER_FRAMES_MS, others);
  }

  /** Resolves with whether any document stopped input. It need not be waited for. */
  disarm(): Promise<boolean> {
    const stopped = this.#armed.splice(0).map(async (document) => (await document.ask('disarm')) || Promise.reject());
    return Promise.any(stopped).catch(() => false);
  }

  send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    this.tab.assertUsable();
    return this.attempt.send(what, () => this.wait(dispatch()));
  }

  /** Sends a command of the browser as input. */
  input<Method extends CdpMethod>(what: string, method: Method, ...params: CdpParams<Method>) {
    return this.send(what, () => this.tab.session.send(method, ...params));
  }
}
