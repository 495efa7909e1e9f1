import { join } from 'node:path';
import type { AppAction } from '../../../apps/model/actions.ts';
import { NOTHING_EMULATED } from '../../../apps/model/conditions.ts';
import type { PixelSize } from '../../../apps/model/geometry.ts';
import type { MirrorFrame, PersonInput, RelayResult } from '../../../apps/model/mirror.ts';
import { Deadline } from '../../../core/deadline.ts';
import { hasCode, invalidArgument, messageOf, TillerError } from '../../../core/errors.ts';
import type { PageContent } from '../../protocol/scene.ts';
import { promptFor } from '../prompt.ts';
import type { WindowServices } from '../services.ts';
import type { UiConnection } from '../window.ts';
import { Block } from './block.ts';
import type { Lease } from './page-browsers.ts';

const LOAD_MS = 30_000;

/** A page may open this many blocks in a tab by itself. Further tabs of its browser are not shown. */
const MAX_POPUPS = 4;

const BLANK = { url: '', title: '', loading: false, canGoBack: false, canGoForward: false };

/** An address as a person types it: a URL, a host, or a port of this machine. */
export function addressOf(typed: string): string {
  const text = typed.trim().replace(/^:?(?=\d+(\/|$))/, 'localhost:');
  const isLocal = /^(localhost|[\w.-]+\.localhost|\d+(\.\d+){3}|\[.*\]|[\w.-]+(?=:\d))([:/?#]|$)/.test(text);
  const url = /^[a-z][\w+.-]*:(?!\d)/i.test(text) ? text : `${isLocal ? 'http' : 'https'}://${text}`;
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return new URL(url).href;
  throw invalidArgument('url', `${typed.slice(0, 200)} is no web address. Give an http or https URL, or a port.`);
}

/** A top-level page in an app host, drawn here from its pictures. An agent drives the same page by its target. */
export class PageBlock extends Block<WindowServices<'config' | 'pageBrowsers'>> {
  readonly view = 'page';
  #lease: Lease | undefined;
  #opening: Promise<Lease> | undefined;
  #page: Omit<Partial<MirrorFrame>, keyof typeof BLANK> & typeof BLANK = { ...BLANK, url: this.init.url ?? '' };
  #problem: string | null = null;
  #size: PixelSize | undefined;
  #scale = 1;
  #frame: MirrorFrame['frame'];
  #isClosed = false;

  override get title(): string {
    const { title, url } = this.#page;
    return title.slice(0, 200) || (URL.canParse(url) ? new URL(url).host : '');
  }

  content(): PageContent {
    const { url, canGoBack, canGoForward, dialog = null, conditions = null, crashed } = this.#page;
    const loading = this.#page.loading || this.#opening !== undefined;
    const problem = this.#problem ?? (crashed ? 'The page crashed.' : null);
    return { view: this.view, url, loading, canGoBack, canGoForward, dialog, conditions, problem };
  }

  override facts() {
    const { url, loading, conditions } = this.content();
    return { url, loading, conditions, target: this.#lease?.tab.target ?? null };
  }

  override saved() {
    return { url: /^https?:/.test(this.#page.url) ? this.#page.url : undefined };
  }

  override async text(deadline: Deadline): Promise<string> {
    return (await this.#relay({ kind: 'read' }, deadline))?.text ?? '';
  }

  override wake(): void {
    if (!this.#lease && this.#page.url) void this.go(this.#page.url, new Deadline(LOAD_MS));
  }

  override sleep(): void {
    void this.#release();
  }

  /** Resolves with the reason when it didn't load. */
  async go(url: string, deadline: Deadline): Promise<string | undefined> {
    this.#page.url = url;
    try {
      this.#problem = null;
      await this.#open(deadline);
      await this.act({ action: 'navigate', url }, deadline);
      return undefined;
    } catch (error) {
      // The browser has a page of its own for an address that doesn't answer.
      if (!this.#lease) this.#problem = messageOf(error);
      return messageOf(error);
    } finally {
      this.changed();
    }
  }

  async reload(deadline: Deadline): Promise<void> {
    await (this.#lease ? this.act({ action: 'reload' }, deadline) : this.go(addressOf(this.#page.url), deadline));
  }

  /** The page is loaded again, since what it shows may have come from a mock. */
  async reset(deadline: Deadline): Promise<void> {
    await this.act({ action: 'unmock' }, deadline);
    await this.act({ action: 'emulate', ...NOTHING_EMULATED }, deadline);
    await this.reload(deadline);
  }

  async act(action: AppAction, deadline: Deadline): Promise<void> {
    const lease = this.#lease;
    if (!lease) throw new TillerError('action_unavailable', `Block ${this.id} shows no page.`);
    await lease.tab.actFromBlock(action, this.#downloads, deadline.within(LOAD_MS));
    await this.#takeFrame(lease, await lease.tab.nextFrame({ now: true }));
  }

  async relay(input: PersonInput, deadline: Deadline): Promise<void> {
    // The page may go at any moment, and the block then says so.
    const { text, choices } = (await this.#relay(input, deadline).catch(() => undefined)) ?? {};
    if (text) await this.ui?.tell('writeClipboard', text);
    const offers = choices?.map(({ index, label }) => ({ action: `page.choose:${index}`, title: label }));
    if (offers?.length) this.workspace.show({ id: 'menu', anchor: 'page.screen', block: this.id, offers });
  }

  resize({ width, height, scale }: { width: number; height: number; scale: number }): void {
    [this.#size, this.#scale] = [{ width, height }, scale];
    this.#mirror();
  }

  override show(ui: UiConnection): void {
    super.show(ui);
    if (this.#frame) void ui.tell('frame', { block: this.id, ...this.#frame });
    this.#mirror();
  }

  override hide(ui: UiConnection): void {
    super.hide(ui);
    this.#mirror();
  }

  override close(): Promise<void> {
    this.#isClosed = true;
    return this.#release();
  }

  async #open(deadline: Deadline): Promise<void> {
    if (this.#lease) return;
    const { env } = this.workspace;
    this.#opening ??= this.workspace
      .settle(deadline)
      .then(() => this.services.pageBrowsers.lease(this.folder, env, this.#scale, deadline.within(LOAD_MS)))
      .finally(() => {
        this.#opening = undefined;
      });
    this.changed();
    this.#follow(await this.#opening);
    if (this.#isClosed) await this.#release();
  }

  #follow(lease: Lease): void {
    if (this.#lease === lease) return;
    this.#lease = lease;
    this.#mirror();
    const watch = async () => {
      while (this.#lease === lease) await this.#takeFrame(lease, await lease.tab.nextFrame());
    };
    watch().catch((error) => {
      if (this.#lease !== lease) return;
      if (hasCode(error, 'target_closed', 'tab_not_found')) return this.workspace.close(this, 'unknown');
      this.#problem = 'The browser of this page has ended.';
      this.changed();
      return this.#release();
    });
  }

  /** Resolves when the window has drawn it, so a slow window gets fewer pictures. */
  async #takeFrame(lease: Lease, { frame, popups, wantsFile, downloaded, ...page }: MirrorFrame): Promise<void> {
    if (downloaded?.length) this.workspace.showNotice(`Downloaded to ${downloaded.join(', ')}`);
    if (this.#lease !== lease) return;
    // A new tab is blank until its address has loaded.
    const next = page.url === 'about:blank' || page.url === '' ? { ...page, url: this.#page.url, title: '' } : page;
    if (JSON.stringify(next) !== JSON.stringify(this.#page)) this.changed();
    this.#page = next;
    const { workspace, services, folder } = this;
    if (wantsFile) workspace.show(promptFor({ workspace, block: this }, { name: 'page.upload', argument: 'path' }, ''));
    const pages = () => workspace.tabOf(this)?.blocks.filter(({ view }) => view === 'page').length ?? 0;
    for (const targetId of popups) {
      if (pages() > MAX_POPUPS) break;
      const popup = new PageBlock(workspace, services, { folder });
      workspace.add(popup, { beside: this, focus: workspace.activeTab?.active === this, by: 'unknown' });
      popup.#follow(lease.sibling(targetId));
    }
    this.#frame = frame ?? this.#frame;
    if (frame) await this.ui?.tell('frame', { block: this.id, ...frame });
  }

  async #relay(input: PersonInput, deadline: Deadline): Promise<RelayResult | undefined> {
    return this.#lease?.tab.relay({ input, keepDownloadsIn: this.#downloads }, deadline);
  }

  get #downloads(): string {
    return join(this.services.config.data, 'downloads');
  }

  #mirror(): void {
    this.#lease?.tab.mirror(this.ui && this.#size).catch(() => {});
  }

  async #release(): Promise<void> {
    const lease = this.#lease;
    this.#lease = undefined;
    this.#page = { ...BLANK, url: this.#page.url };
    await lease?.release();
  }
}
