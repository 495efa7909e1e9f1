import type { Protocol } from 'devtools-protocol';
import { ActionClock, CaptureLog } from '../../apps/model/capture-log.ts';
import type { Dialog } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { ProblemTally } from '../problem-tally.ts';
import type { Conditions } from './conditions/conditions.ts';
import type { OwnSize } from './conditions/emulation.ts';
import { followConsole, type LogItem } from './console.ts';
import { FrameTree } from './frames.ts';
import { followMessages } from './messages.ts';
import { Traffic } from './traffic.ts';

export const AUTO_ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };

/** A page that says it will navigate or open a tab is given this long to begin. */
const ANNOUNCED_MS = 500;

/** One page of the browser, and all that is known of it. */
export class BrowserTab {
  readonly changed = new Emitter();
  readonly clock = new ActionClock();
  readonly frames = new FrameTree();
  readonly network = new Traffic(
    this.clock,
    () => this.changed.fire(),
    (id, url) => this.conditions.rules.takeMark(id, url),
  );
  readonly logs = new CaptureLog<LogItem>('logs', this.clock);
  readonly consoleErrors = new ProblemTally();
  readonly events = new CaptureLog<{ type: string } & JsonObject>('events', this.clock);
  readonly session: CdpSession;
  readonly frameId: string;
  /** The tabs that it has opened, until a mirror takes them. */
  readonly popups: string[] = [];
  url: string;
  dialog: Dialog | undefined;
  /** Without one, it has its window's. */
  ownSize: OwnSize | undefined;
  /** What a server that wants HTTP authentication has asked for, until an action reports it. */
  challenge: string | undefined;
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
  #failure: TillerError | undefined;
  #started: Promise<unknown> | undefined;

  constructor(
    readonly id: string,
    private readonly connection: CdpConnection,
    { sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent,
    readonly conditions: Conditions,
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
    return this.network.isReplacing(this.frameId, this.#loaderId);
  }

  /** How long to wait yet for something that the page has said it will do. */
  get announcedMs(): number {
    return Math.max(0, (this.#announced?.until ?? 0) - performance.now());
  }

  get crashed(): boolean {
    return this.#failure?.code === 'page_crashed';
  }

  /** The tabs that a joined browser already had are left alone until they are used. */
  start(): Promise<unknown> {
    this.#started ??= this.#start();
    this.#started.catch(() => {});
    return this.#started;
  }

  /** What the page announced has begun. */
  fulfil(what: 'page' | 'tab'): void {
    if (this.#announced?.what === what) this.#announced = undefined;
    this.changed.fire();
  }

  interrupt(): void {
    if (this.navigating) this.session.tell('Page.stopLoading');
    this.isInterrupted = true;
    this.changed.fire();
  }

  setFailure(reason: TillerError | undefined): void {
    this.#failure = reason;
    this.dialog = undefined;
    this.changed.fire();
  }

  assertUsable(): void {
    const { dialog } = this;
    if (this.#failure) throw this.#failure;
    if (!dialog) return;
    const message = `A ${dialog.type} dialog is open: ${JSON.stringify(shorten(dialog.message, 200))}. Answer it first, with web-dialog or the action {"action":"dialog","accept":true}.`;
    throw new TillerError('dialog_open', message, { dialog });
  }

  async #start(): Promise<void> {
    const { session } = this;
    const note = (type: string, fields: object) => {
      this.events.add({ type, ...fields });
      this.changed.fire();
    };
    const arrive = (url: string, sameDocument?: true) => {
      this.url = url;
      this.arrivals++;
      this.events.add({ type: 'navigation', url: shorten(url, 2000), sameDocument });
      this.fulfil('page');
    };
    session.on('Page.frameNavigated', ({ frame }) => {
      if (frame.parentId) return;
      [this.#loaderId, this.#routes, this.parsing] = [frame.loaderId, 0, true];
      this.unreachable = frame.unreachableUrl !== undefined;
      this.network.abandon(({ loaderId }) => loaderId !== frame.loaderId);
      arrive(frame.unreachableUrl ?? frame.url + (frame.urlFragment ?? ''));
    });
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      if (frameId !== this.frameId) return;
      // Pages keep their scroll position and filters in the query.
      const route = (address: string) => address.replace(/\?[^#]*/, '');
      if (route(url) !== route(this.url)) this.#routes++;
      arrive(url, true);
    });
    const parsed = () => {
      this.parsing = false;
      this.changed.fire();
    };
    session.on('Page.domContentEventFired', parsed);
    session.on('Page.frameStoppedLoading', ({ frameId }) => frameId === this.frameId && parsed());
    session.on('Page.javascriptDialogOpening', ({ type, message, defaultPrompt }) => {
      const defaultValue = defaultPrompt ? shorten(defaultPrompt, 300) : undefined;
      this.dialog = { type, message: shorten(message, 1000), defaultValue };
      this.#dialogs++;
      note('dialog', { dialog: this.dialog });
    });
    session.on('Page.javascriptDialogClosed', ({ result }) => {
      this.dialog = undefined;
      note('dialog_closed', { accepted: result });
    });
    session.on('Inspector.targetCrashed', () => {
      this.events.add({ type: 'crash' });
      this.setFailure(new TillerError('page_crashed', 'The page crashed. web-navigate loads it again.'));
    });

    this.#followPage(session, this.frameId);
    session.tell('Emulation.setFocusEmulationEnabled', { enabled: true });
    this.conditions.govern(session, 'page', () => this.ownSize);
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
      if (reason === 'remove') this.network.abandon((request) => request.frameId === gone);
    });
    this.frames.follow(session, frameId);
    this.#follow(session);
  }

  #follow(session: CdpSession): void {
    this.network.follow(session);
    followMessages(session, this.network);
    session.on('Network.responseReceived', ({ response }) => {
      const challenge = this.conditions.logins.explain(response);
      if (!challenge) return;
      this.challenge = challenge;
      this.conditions.expectChallenges();
    });
    followConsole(session, this.logs, this.consoleErrors);
    const children = new Map<string, CdpSession>();
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      const child = this.connection.session(sessionId);
      children.set(sessionId, child);
      if (targetInfo.type === 'iframe') this.#followPage(child, targetInfo.targetId);
      else if (targetInfo.type === 'worker') this.#follow(child);
      else if (targetInfo.type === 'service_worker') child.tell('Network.enable');
      this.conditions.govern(child, targetInfo.type);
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
