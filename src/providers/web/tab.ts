import type { Protocol } from 'devtools-protocol';
import { ActionClock, CaptureLog } from '../../apps/model/capture-log.ts';
import type { PixelSize } from '../../apps/model/geometry.ts';
import type { Dialog } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { followConsole, type LogItem } from './console.ts';
import type { Document } from './document.ts';
import { FrameTree } from './frames.ts';
import type { PageApi, PageArguments } from './page-api.ts';
import { Traffic } from './traffic.ts';

export const AUTO_ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };

/** A page that says it will navigate or open a tab is given this long to begin. */
const ANNOUNCED_MS = 500;
const EACH_DOCUMENT_MS = 500;

export class DialogOpen extends TillerError {
  constructor(dialog: Dialog) {
    const message = `A ${dialog.type} dialog is open: ${JSON.stringify(shorten(dialog.message, 200))}. Answer it first, with web-dialog or the action {"action":"dialog","accept":true}.`;
    super('dialog_open', message, { dialog });
  }
}

/** One page of the browser, and all that is known of it. */
export class BrowserTab {
  readonly changed = new Emitter();
  readonly clock = new ActionClock();
  readonly frames = new FrameTree();
  readonly traffic = new Traffic(this.clock, () => this.changed.fire());
  readonly logs = new CaptureLog<LogItem>('logs', this.clock);
  readonly events = new CaptureLog<{ type: string } & JsonObject>('events', this.clock);
  readonly session: CdpSession;
  readonly frameId: string;
  /** The tabs that it has opened, until a mirror takes them. */
  readonly popups: string[] = [];
  url: string;
  dialog: Dialog | undefined;
  /** Between a page's arrival and the end of its parsing. */
  parsing = false;
  /** How many times it has arrived at a page or a route. */
  arrivals = 0;
  /** It shows the browser's own error page. */
  unreachable = false;
  /** The running action is to stop waiting for the page, since the person wants another. */
  isInterrupted = false;
  #loaderId = '';
  #routes = 0;
  #dialogs = 0;
  #announced: { what: 'page' | 'tab'; until: number } | undefined;
  #broken: TillerError | undefined;
  #started: Promise<unknown> | undefined;

  constructor(
    readonly id: string,
    private readonly connection: CdpConnection,
    { sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent,
    private readonly viewport: PixelSize | undefined,
  ) {
    this.session = connection.session(sessionId);
    this.frameId = targetInfo.targetId;
    this.url = targetInfo.url;
  }

  /** Changes with the document, with the route of an app that keeps its document, and with each dialog. */
  get navigationId(): string {
    return `${this.#loaderId.slice(0, 8).toLowerCase()}.${this.#routes}${this.dialog ? `.${this.#dialogs}` : ''}`;
  }

  /** Another page is on its way. Until it comes, the browser holds back whatever is asked of this one. */
  get navigating(): boolean {
    return this.traffic.isReplacing(this.frameId, this.#loaderId);
  }

  /** How long to wait yet for something that the page has said it will do. */
  get announcedMs(): number {
    return Math.max(0, (this.#announced?.until ?? 0) - performance.now());
  }

  get crashed(): boolean {
    return this.#broken?.code === 'page_crashed';
  }

  /** The tabs that a joined browser already had are left alone until they are used. */
  start(): Promise<unknown> {
    this.#started ??= this.#start();
    this.#started.catch(() => {});
    return this.#started;
  }

  fulfil(what: 'page' | 'tab'): void {
    if (this.#announced?.what === what) this.#announced = undefined;
    this.changed.fire();
  }

  interrupt(): void {
    if (this.navigating) this.session.tell('Page.stopLoading');
    this.isInterrupted = true;
    this.changed.fire();
  }

  break(reason: TillerError | undefined): void {
    this.#broken = reason;
    this.dialog = undefined;
    this.changed.fire();
  }

  assertUsable(): void {
    if (this.#broken) throw this.#broken;
    if (this.dialog) throw new DialogOpen(this.dialog);
  }

  /** Waits for the page, unless a dialog stops it, it crashes, or time runs out. */
  async wait<T>(work: Promise<T>, deadline: Deadline): Promise<T> {
    let done = false;
    const finish = () => {
      done = true;
      this.changed.fire();
    };
    work.then(finish, finish);
    await this.until(() => done, deadline);
    if (!done) throw this.#timeout(deadline);
    return work;
  }

  /** False when time runs out first. */
  until(condition: () => boolean, deadline: Deadline): Promise<boolean> {
    return deadline.until(this.changed.subscribe, () => {
      if (condition()) return true;
      this.assertUsable();
      return false;
    });
  }

  ask<Name extends keyof PageApi>(document: Document, method: Name, question: PageArguments<Name>, deadline: Deadline) {
    this.assertUsable();
    return this.wait(document.ask(method, question), deadline);
  }

  /** The answers of all its documents. One that is stuck or going is not waited for. */
  askEach(method: Extract<keyof PageApi, `${string}Password${string}`>, deadline: Deadline): Promise<unknown[]> {
    const documents = this.dialog || this.navigating ? [] : this.frames.all;
    return Promise.all(documents.map((document) => deadline.tryWithin(EACH_DOCUMENT_MS, document.ask(method, {}))));
  }

  top(deadline: Deadline): Promise<Document> {
    this.assertUsable();
    const document = this.start().then(() => this.frames.document(this.frameId));
    return this.wait(document, deadline);
  }

  #timeout(deadline: Deadline): TillerError {
    const { message, details } = deadline.timeout();
    if (this.navigating)
      return new TillerError('page_loading', `${message} The server has not yet sent the next page.`, details);
    const why = `The page does not answer: a script of its own may be stuck, or the browser is. web-navigate with history "reload" stops the script, and web-close ends the browser.`;
    return new TillerError('page_unresponsive', `${message} ${why}`, details);
  }

  async #start(): Promise<void> {
    const { session, viewport } = this;
    const note = (type: string, fields: object) => {
      this.events.add({ type, ...fields });
      this.changed.fire();
    };
    session.on('Page.frameNavigated', ({ frame }) => {
      if (frame.parentId) return;
      [this.#loaderId, this.#routes, this.parsing] = [frame.loaderId, 0, true];
      this.url = frame.unreachableUrl ?? frame.url + (frame.urlFragment ?? '');
      this.unreachable = frame.unreachableUrl !== undefined;
      this.arrivals++;
      this.traffic.abandon(({ loaderId }) => loaderId !== frame.loaderId);
      this.fulfil('page');
      note('navigation', { url: shorten(this.url, 2000) });
    });
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      if (frameId !== this.frameId) return;
      // Pages keep their scroll position and filters in the query.
      const route = (address: string) => address.replace(/\?[^#]*/, '');
      if (route(url) !== route(this.url)) this.#routes++;
      this.url = url;
      this.arrivals++;
      this.fulfil('page');
      note('navigation', { url: shorten(url, 2000), sameDocument: true });
    });
    const parsed = () => {
      this.parsing = false;
      this.changed.fire();
    };
    session.on('Page.domContentEventFired', parsed);
    session.on('Page.frameStoppedLoading', ({ frameId }) => frameId === this.frameId && parsed());
    session.on('Page.javascriptDialogOpening', ({ type, message, defaultPrompt }) => {
      this.dialog = {
        type,
        message: shorten(message, 1000),
        ...(defaultPrompt && { defaultValue: shorten(defaultPrompt, 300) }),
      };
      this.#dialogs++;
      note('dialog', { dialog: this.dialog });
    });
    session.on('Page.javascriptDialogClosed', ({ result }) => {
      this.dialog = undefined;
      note('dialog_closed', { accepted: result });
    });
    session.on('Inspector.targetCrashed', () => {
      this.events.add({ type: 'crash' });
      this.break(new TillerError('page_crashed', 'The page crashed. web-navigate loads it again.'));
    });

    this.#followPage(session, this.frameId);
    session.tell('Emulation.setFocusEmulationEnabled', { enabled: true });
    if (viewport)
      session.tell('Emulation.setDeviceMetricsOverride', { ...viewport, deviceScaleFactor: 1, mobile: false });
    const tree = session.send('Page.getFrameTree');
    session.tell('Runtime.runIfWaitingForDebugger');
    this.#loaderId ||= (await tree).frameTree.frame.loaderId;
  }

  #followPage(session: CdpSession, frameId: string): void {
    const announce = (what: 'page' | 'tab') => {
      this.#announced = { what, until: performance.now() + ANNOUNCED_MS };
    };
    session.on('Page.frameRequestedNavigation', (event) => {
      if (event.frameId === this.frameId && event.disposition === 'currentTab') announce('page');
    });
    session.on('Page.windowOpen', () => announce('tab'));
    session.on('Page.frameDetached', ({ frameId: gone, reason }) => {
      if (reason === 'remove') this.traffic.abandon((flight) => flight.frameId === gone);
    });
    this.frames.follow(session, frameId);
    this.#follow(session);
  }

  #follow(session: CdpSession): void {
    this.traffic.follow(session);
    followConsole(session, this.logs);
    const children = new Map<string, CdpSession>();
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      const child = this.connection.session(sessionId);
      children.set(sessionId, child);
      if (targetInfo.type === 'iframe') this.#followPage(child, targetInfo.targetId);
      else if (targetInfo.type === 'worker') this.#follow(child);
      child.tell('Runtime.runIfWaitingForDebugger');
    });
    session.on('Target.detachedFromTarget', ({ sessionId }) => {
      const child = children.get(sessionId);
      children.delete(sessionId);
      if (child) this.frames.unfollow(child);
    });
    session.tell('Target.setAutoAttach', AUTO_ATTACH);
  }
}
