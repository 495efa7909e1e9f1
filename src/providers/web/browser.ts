import type { PixelSize } from '../../apps/model/geometry.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import type { ConfinedFiles } from '../../browser/confined-files.ts';
import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import { Conditions } from './conditions/conditions.ts';
import { Downloads } from './downloads.ts';
import { AUTO_ATTACH, BrowserTab } from './tab.ts';

const SAVE_MS = 1000;

/** These belong to no one tab. */
const SHARED_WORKERS = ['shared_worker', 'service_worker'];

export interface BrowserOptions {
  downloads?: string;
  /** We started it. One that we joined is someone else's to close. */
  isOurs?: boolean;
  /** The window's page blocks show its tabs. */
  attended?: boolean;
  /** Its profile outlasts it. */
  keepsSession?: boolean;
  confined?: ConfinedFiles;
  viewport?: PixelSize;
}

/** One browser and its tabs. The first tab is `main`, and the others are numbered as they open. */
export class Browser {
  readonly downloads: Downloads;
  tabs: readonly BrowserTab[] = [];
  readonly #opened = new Emitter();
  /** Those of all its tabs. A browser that a person shares has none: there, a tab has its own, with its popups. */
  readonly #conditions: Conditions | undefined;
  #count = 0;
  #closing: TillerError | undefined;

  constructor(
    readonly connection: CdpConnection,
    readonly options: BrowserOptions,
  ) {
    const { browser } = connection;
    this.downloads = new Downloads(browser, () => this.tabs, options.downloads ?? '', options.confined?.folder);
    // A browser with no size of ours has a window on the person's display.
    if (options.isOurs && !options.attended) this.#conditions = new Conditions(!options.viewport);
    browser.on('Target.attachedToTarget', (event) => {
      const { sessionId, targetInfo, waitingForDebugger } = event;
      if (this.#conditions && SHARED_WORKERS.includes(targetInfo.type))
        return governWorker(connection.session(sessionId), targetInfo.type, this.#conditions);
      if (targetInfo.type !== 'page' || targetInfo.subtype || targetInfo.url.startsWith('devtools:')) {
        const leave = () => browser.tell('Target.detachFromTarget', { sessionId });
        connection.session(sessionId).send('Runtime.runIfWaitingForDebugger').then(leave, leave);
        return;
      }
      const id = ++this.#count === 1 ? 'main' : `tab-${this.#count}`;
      const opener = this.tabs.find(({ frameId }) => frameId === targetInfo.openerId);
      const conditions = this.#conditions ?? opener?.conditions ?? new Conditions(!options.attended);
      const tab = new BrowserTab(id, connection, event, conditions);
      tab.ownSize = options.viewport && { ...options.viewport, deviceScaleFactor: 1 };
      if (waitingForDebugger || id === 'main') void tab.start();
      opener?.events.add({ type: 'tab_opened', targetId: id });
      opener?.popups.push(id);
      this.tabs = [...this.tabs, tab];
      for (const each of this.tabs) each.fulfil('tab');
      this.#opened.fire();
    });
    browser.on('Target.targetDestroyed', ({ targetId }) => this.#forget(targetId));
  }

  /** Nobody sees its tabs, in a window of its own or in a page block. */
  get isHeadless(): boolean {
    return this.options.viewport !== undefined && !this.options.attended;
  }

  async attach(): Promise<void> {
    await this.connection.browser.send('Target.setDiscoverTargets', { discover: true });
    await this.connection.browser.send('Target.setAutoAttach', AUTO_ATTACH);
  }

  /** A browser closes its tabs before it exits, and nobody must take one of those for a tab that was closed alone. */
  close(): Promise<void> {
    this.#closing = new TillerError('session_closed', 'The browser was closed.');
    for (const tab of this.tabs) tab.setFailure(this.#closing);
    this.connection.browser.tell('Browser.close');
    return this.connection.closed;
  }

  /**
   * Chromium writes its cookies every 30 s, so one that is killed would lose the latest login. It also writes them all
   * after a deletion, here of none.
   */
  async saveCookies(deadline: Deadline): Promise<void> {
    const [tab] = this.tabs;
    if (!tab || !this.options.keepsSession) return;
    const nothing = { origin: 'http://tiller.invalid', storageTypes: 'cookies' };
    await deadline.tryWithin(SAVE_MS, tab.session.send('Storage.clearDataForOrigin', nothing));
  }

  tab(id: string): BrowserTab {
    if (this.#closing) throw this.#closing;
    const tab = this.tabs.find((it) => it.id === id);
    if (tab) return tab;
    const ids = this.tabs.map((it) => it.id).join(', ');
    const open = ids ? `Its tabs are ${ids}.` : 'web-tabs opens one.';
    throw new TillerError('tab_not_found', `This browser has no tab ${id}. ${open}`, { field: 'targetId' });
  }

  /** Waits for the tab that the browser itself calls by this id, or else for any. */
  async awaitTab(deadline: Deadline, targetId?: string): Promise<BrowserTab> {
    const find = () => this.tabs.find(({ frameId }) => targetId === undefined || frameId === targetId);
    await deadline.until(this.#opened.subscribe, () => find() !== undefined);
    return find() ?? Promise.reject(deadline.timeout());
  }

  async openTab(deadline: Deadline, newWindow?: boolean): Promise<BrowserTab> {
    const created = this.connection.browser.send('Target.createTarget', { url: 'about:blank', newWindow });
    return this.awaitTab(deadline, (await deadline.race(created)).targetId);
  }

  async closeTab(id: string, deadline: Deadline): Promise<void> {
    const targetId = this.tab(id).frameId;
    if (this.options.isOurs && this.tabs.length === 1)
      throw new TillerError('last_tab', `${id} is the browser's only tab. web-close ends the browser.`);
    await deadline.race(this.connection.browser.send('Target.closeTarget', { targetId }));
    this.#forget(targetId);
  }

  async listTabs(deadline: Deadline) {
    const { targetInfos } = await deadline.race(this.connection.browser.send('Target.getTargets'));
    return this.tabs.map((tab) => {
      const { url = tab.url, title = '' } = targetInfos.find(({ targetId }) => targetId === tab.frameId) ?? {};
      return { targetId: tab.id, url: shorten(url, 200), title: shorten(title, 80) };
    });
  }

  #forget(targetId: string): void {
    if (this.#closing) return;
    const tab = this.tabs.find(({ frameId }) => frameId === targetId);
    this.tabs = this.tabs.filter((it) => it !== tab);
    tab?.setFailure(new TillerError('target_closed', `The tab ${tab.id} was closed. web-tabs lists the others.`));
  }
}

function governWorker(session: CdpSession, type: string, conditions: Conditions): void {
  const run = () => session.tell('Runtime.runIfWaitingForDebugger');
  // A worker that has ended keeps its session, and waits there again when it is next started.
  session.on('Inspector.targetReloadedAfterCrash', run);
  session.tell('Network.enable', { maxTotalBufferSize: 0, maxResourceBufferSize: 0 });
  conditions.govern(session, type);
  run();
}
