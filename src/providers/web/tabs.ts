import type { PixelSize } from '../../apps/model/geometry.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpConnection } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import { AUTO_ATTACH, BrowserTab } from './tab.ts';

/** The pages of one browser. The first is `main`, and the others are numbered as they open. */
export class BrowserTabs {
  readonly #tabs = new Map<string, BrowserTab>();
  readonly #opened = new Emitter();
  #count = 0;

  constructor(
    private readonly connection: CdpConnection,
    viewport: PixelSize | undefined,
  ) {
    const { browser } = connection;
    browser.on('Target.attachedToTarget', (event) => {
      const { sessionId, targetInfo, waitingForDebugger } = event;
      if (targetInfo.type !== 'page' || targetInfo.subtype || targetInfo.url.startsWith('devtools:')) {
        const leave = () => browser.tell('Target.detachFromTarget', { sessionId });
        connection.session(sessionId).send('Runtime.runIfWaitingForDebugger').then(leave, leave);
        return;
      }
      const id = ++this.#count === 1 ? 'main' : `tab-${this.#count}`;
      const tab = new BrowserTab(id, connection, event, viewport);
      if (waitingForDebugger || tab.id === 'main') void tab.start();
      const opener = this.withFrame(targetInfo.openerId);
      this.#tabs.set(tab.id, tab);
      opener?.events.add({ type: 'tab_opened', targetId: tab.id });
      opener?.popups.push(tab.id);
      for (const other of this.all) other.fulfil('tab');
      this.#opened.fire();
    });
    browser.on('Target.targetDestroyed', ({ targetId }) => {
      const tab = this.withFrame(targetId);
      if (tab) this.forget(tab);
    });
  }

  get all(): BrowserTab[] {
    return [...this.#tabs.values()];
  }

  async attach(): Promise<void> {
    const { browser } = this.connection;
    await browser.send('Target.setDiscoverTargets', { discover: true });
    await browser.send('Target.setAutoAttach', AUTO_ATTACH);
  }

  async first(deadline: Deadline): Promise<BrowserTab> {
    await deadline.until(this.#opened.subscribe, () => this.#tabs.size > 0);
    return this.all[0] ?? this.open(deadline);
  }

  get(id: string): BrowserTab {
    const tab = this.#tabs.get(id);
    if (tab) return tab;
    const open = this.#tabs.size > 0 ? `Its tabs are ${[...this.#tabs.keys()].join(', ')}.` : 'web-tabs opens one.';
    throw new TillerError('tab_not_found', `This browser has no tab ${id}. ${open}`, { field: 'targetId' });
  }

  withFrame(frameId: string | undefined): BrowserTab | undefined {
    return this.all.find((tab) => tab.frameId === frameId);
  }

  async open(deadline: Deadline, newWindow?: boolean): Promise<BrowserTab> {
    const { targetId } = await deadline.race(
      this.connection.browser.send('Target.createTarget', { url: 'about:blank', newWindow }),
    );
    return this.attached(targetId, deadline);
  }

  async attached(targetId: string, deadline: Deadline): Promise<BrowserTab> {
    await deadline.until(this.#opened.subscribe, () => this.withFrame(targetId) !== undefined);
    const tab = this.withFrame(targetId);
    if (!tab) throw deadline.timeout();
    return tab;
  }

  forget(tab: BrowserTab): void {
    this.#tabs.delete(tab.id);
    tab.break(new TillerError('target_closed', `The tab ${tab.id} was closed. web-tabs lists the others.`));
  }

  async list(deadline: Deadline): Promise<{ targetId: string; url: string; title: string }[]> {
    const { targetInfos } = await deadline.race(this.connection.browser.send('Target.getTargets'));
    return this.all.map((tab) => {
      const { url = tab.url, title = '' } = targetInfos.find(({ targetId }) => targetId === tab.frameId) ?? {};
      return { targetId: tab.id, url: shorten(url, 200), title: shorten(title, 80) };
    });
  }
}
