import type { Protocol } from 'devtools-protocol';
import type { ActionOutcome, ActRequest, Warning } from '../../apps/model/provider.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { TillerError } from '../../core/errors.ts';
import type { Document, PageMethod, PageResult } from './document.ts';
import { aimAt, type Located, locate } from './locate.ts';
import type { ElementSlot, PageApi, Point, Watch } from './page-api.ts';
import type { BrowserTab } from './tab.ts';

/** How long a cover that is sliding or fading away is given to go. */
const MOVING_COVER_MS = 1000;

/** Other frames are asked to stop stray input, and a stuck one is not waited for. */
const OTHER_FRAMES_MS = 300;

/** One action on its way, which always knows how far it has come. */
export class Attempt {
  /** `sent` is the stretch in which a failure leaves the outcome unknown. */
  stage: 'untouched' | 'sent' | 'taken' = 'untouched';
  readonly warnings: Warning[] = [];
  readonly outcome: Omit<ActionOutcome, 'settled'> = {};
  /** The document of the element that is acted on. */
  document: Document | undefined;
  /** Checks what the page made of the input. It is run once the page has settled. */
  readBack: (() => Promise<void>) | undefined;
  #armed: Document[] = [];

  constructor(
    readonly tab: BrowserTab,
    private readonly request: ActRequest,
    readonly deadline: Deadline,
  ) {}

  ask<Method extends keyof PageApi>(
    document: Document,
    method: Method,
    question: PageMethod<Method>,
  ): Promise<PageResult<Method>> {
    return this.tab.ask(document, method, question, this.deadline);
  }

  wait<T>(work: Promise<T>): Promise<T> {
    return this.tab.wait(work, this.deadline);
  }

  /** Refuses when the page is not the one that the caller decided on. */
  assertSamePage(): void {
    const { navigationId } = this.request;
    if (navigationId !== undefined && navigationId !== this.tab.navigationId) {
      throw reobserve('The tab has gone on to another page or dialog since it was observed.');
    }
  }

  async locate(selector: Selector, slot: ElementSlot = 'selector', hiddenToo = false): Promise<Located> {
    const search = { selector, slot, hiddenToo, forReplay: this.request.forReplay };
    const located = await locate(this.tab, search, this.warnings, this.deadline);
    this.assertSamePage();
    if (located.stable) this.outcome.stable = { ...this.outcome.stable, [slot]: located.stable };
    if (slot === 'selector') [this.document, this.outcome.element] = [located.document, located.element];
    return located;
  }

  async aim(located: Located, options: Omit<PageMethod<'aim'>, 'slot'>): Promise<Point> {
    this.deadline.step('bringing the element into view');
    try {
      return await aimAt(this.tab, located, options, this.deadline);
    } catch (error) {
      const isCovered = error instanceof TillerError && error.code === 'target_obscured';
      if (!isCovered || !(await this.ask(located.document, 'stillness', { maxMs: MOVING_COVER_MS }))) throw error;
      return aimAt(this.tab, located, options, this.deadline);
    }
  }

  /** Has the element's document pass only input that reaches it, and every other document none. */
  async arm({ document }: Located, watch: Watch, clicks?: number): Promise<void> {
    const forMs = this.deadline.remaining + 1000;
    this.#armed = [...new Set([document, ...this.tab.frames.all])];
    const others = this.#armed.slice(1).map((other) => other.ask('arm', { watch: 'nothing', forMs }));
    await this.ask(document, 'arm', { watch, forMs, clicks });
    if (others.length > 0)
      await this.deadline
        .within(OTHER_FRAMES_MS)
        .race(Promise.allSettled(others))
        .catch(() => {});
  }

  /** Resolves with whether any document stopped input. It need not be waited for. */
  async disarm(): Promise<boolean> {
    const answers = this.#armed.splice(0).map((document) => document.ask('disarm', {}));
    const stopped = answers.map(async (answer) => ((await answer).stopped ? true : Promise.reject()));
    return Promise.any(stopped).catch(() => false);
  }

  /** From here on, the page may have been changed. */
  send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    this.tab.assertUsable();
    this.deadline.step(what);
    if (this.stage === 'untouched') {
      if (this.deadline.expired) throw this.deadline.timeout();
      this.tab.clock.begin(this.request.actionId);
      this.document?.ask('begin', {}).catch(() => {});
    }
    this.stage = 'sent';
    return this.wait(dispatch());
  }

  mouse(event: Omit<Protocol.Input.DispatchMouseEventRequest, 'x' | 'y'>, at: Point): Promise<void> {
    return this.tab.session.send('Input.dispatchMouseEvent', { ...event, ...at });
  }

  /** A failure of an action that did reach the page. */
  failed(code: ErrorCode, message: string, details: Record<string, unknown> = {}): TillerError {
    this.stage = 'taken';
    return new TillerError(code, message, details);
  }
}
