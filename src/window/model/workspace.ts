import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { noWindow } from '../../core/errors.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Panel, Scene, Signal, ViewName } from '../protocol/scene.ts';
import { isQuiet, signalSettings } from '../settings/sections.ts';
import type { Block, BlockCause, BlockHost, BlockInit, BlockPlacement } from './blocks/block.ts';
import { BLOCK_CLASSES, type BlockByView } from './blocks/views.ts';
import { CopyKeeper } from './copy-keeper.ts';
import { LayoutFile, layoutStore } from './layout-file.ts';
import { Presenter } from './presenter.ts';
import type { WindowServices } from './services.ts';
import { Tab } from './tab.ts';
import { UiConnection, type Window } from './window.ts';

/** What the open confirmation is about. It goes when none of its blocks is left. */
export type Question = { action: string; blocks(): readonly Block[] } & (
  | { close(wasAsked: boolean): Promise<unknown> }
  | { publish(call: SupervisedCall): Promise<{ note?: string }> }
);

/** What all workspaces have in common. */
export interface WorkspaceGroup {
  /** The highest ids in use, which are unique across windows. */
  readonly ids: { tab: number; block: number };
  foldersInUse(): string[];
}

/** One window's tabs and blocks. They live on when the window is lost. */
export class Workspace implements BlockHost {
  readonly tabs: Tab[] = [];
  activeTab: Tab | undefined;
  panel: Panel | null = null;
  question: Question | undefined;
  notice: { text: string; isRefusal: boolean; at: number } | undefined;
  window: Window | undefined;
  /** The person has its window before them, or a script of theirs has, so they can be asked there. */
  isWatched = false;
  detachedAt = performance.now();
  /** Commands that operate the page's controls run one at a time. */
  readonly controlQueue = new SerialQueue();
  /** Undefined for a page's own window, which is not brought back. */
  readonly file: LayoutFile | undefined;
  readonly copies: CopyKeeper;
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.subscribe;
  #presenter: Presenter | undefined;
  #flush: NodeJS.Immediate | undefined;

  constructor(
    readonly name: string,
    /** Where a new tab starts when no block says otherwise. */
    public folder: string,
    /** For new shells and browsers. */
    public env: Record<string, string>,
    private readonly services: WindowServices,
    private readonly group: WorkspaceGroup,
    /** For a page's own window, the one that it came from. */
    readonly opener?: Workspace,
  ) {
    const { config, logger } = services;
    const layout = () => ({
      folder: this.folder,
      activeTab: this.activeTab?.id,
      tabs: this.ownTabs.map((tab) => tab.saved()),
    });
    this.file = opener ? undefined : new LayoutFile(layoutStore(config, name), layout, logger);
    this.copies = new CopyKeeper(this, () => group.foldersInUse(), logger);
  }

  get ids() {
    return this.group.ids;
  }

  /** All but the tab of agents' sessions. */
  get ownTabs(): Tab[] {
    return this.tabs.filter(({ isAgents }) => !isAgents);
  }

  get shown(): Block[] {
    return this.activeTab?.shown ?? [];
  }

  get blocks(): Block[] {
    return this.tabs.flatMap(({ blocks }) => blocks);
  }

  get problems(): string[] {
    return [...this.services.preferences.problems, ...(this.file?.problem ? [this.file.problem] : [])];
  }

  get isOpen(): boolean {
    return this.#presenter !== undefined;
  }

  get ui(): UiConnection {
    if (!this.#presenter) throw noWindow();
    return this.#presenter.ui;
  }

  tabOf(block: Block): Tab | undefined {
    return this.tabs.find((tab) => tab.has(block));
  }

  /** A block that is in no tab yet. */
  create<View extends ViewName>(view: View, init: BlockInit): BlockByView[View] {
    return new BLOCK_CLASSES[view](this, this.services, init);
  }

  add(block: Block, { beside, where, focus, by = 'action' }: BlockPlacement): void {
    const tab = beside && this.tabOf(beside);
    if (tab && !tab.isAgents) this.#insert(block, tab, beside, where, by);
    else this.addTab(new Tab(++this.ids.tab, { block: block.id }, [block]), by);
    if (focus) this.focus(block);
  }

  /** It takes neither the keyboard nor any of the person's room. */
  addAgents(block: Block): void {
    const tab = this.tabs.find(({ isAgents }) => isAgents);
    if (tab) this.#insert(block, tab, tab.blocks.at(-1) ?? tab.active, 'column', 'unknown');
    else this.addTab(new Tab(++this.ids.tab, { block: block.id }, [block], true), 'unknown');
    if (tab !== this.activeTab) tab?.activate(block);
  }

  addTab(tab: Tab, by: BlockCause): void {
    // The person's tabs keep their places in `state` as agents come and go.
    const last = this.tabs.at(-1);
    this.tabs.splice(this.tabs.length - Number(last?.isAgents === true), 0, tab);
    this.activeTab ??= tab;
    this.emit('tab.open', { tab: tab.id, title: tab.title });
    for (const block of tab.blocks) this.#announce('block.open', block, tab, by);
  }

  /** Moves a block, from this window or another, to a tab of its own here. */
  takeOver(block: Block): void {
    block.workspace.detach(block, 'moved');
    block.workspace = this;
    this.add(block, { focus: true, by: 'moved' });
  }

  detach(block: Block, by: BlockCause): void {
    const tab = this.tabOf(block);
    if (!tab) return;
    this.#announce('block.close', block, tab, by);
    if (!tab.remove(block)) this.#removeTab(tab);
    this.changed();
  }

  async close(block: Block, by: BlockCause): Promise<void> {
    if (this.tabOf(block)) await this.#close([block], () => this.detach(block, by));
  }

  async closeTab(tab: Tab, by: BlockCause): Promise<void> {
    if (this.tabs.includes(tab)) await this.#close(tab.blocks, () => this.detachTab(tab, by));
  }

  detachTab(tab: Tab, by: BlockCause): void {
    if (!this.tabs.includes(tab)) return;
    for (const block of tab.blocks) this.#announce('block.close', block, tab, by);
    this.#removeTab(tab);
    this.changed();
  }

  focus(block: Block): void {
    const tab = this.tabOf(block);
    if (!tab) return;
    tab.activate(block);
    if (tab !== this.activeTab) this.clearSignals(tab.shown);
    this.activeTab = tab;
    this.changed();
  }

  show(panel: Panel | null, question?: Question): void {
    this.panel = panel;
    this.question = question;
    this.changed();
  }

  /** Returns whether quiet hours kept it to a badge. */
  signal(block: Block, signal: Signal | 'clear', text = ''): boolean | undefined {
    if (signal === 'clear') return void this.clearSignals([block]);
    const tab = this.tabOf(block);
    const { sound, notify, quiet } = this.services.settings.get(signalSettings);
    const isBadgeOnly = isQuiet(quiet, new Date());
    if (!tab) return isBadgeOnly;
    const isRepeat = block.signal === signal;
    block.signal = signal;
    this.emit('signal', { tab: tab.id, title: tab.title, signal, block: block.id, text: text || undefined });
    if (!isBadgeOnly && !isRepeat)
      void this.#presenter?.ui.tell('alert', { signal, tab: tab.id, title: tab.title, text, sound, notify });
    this.changed();
    return isBadgeOnly;
  }

  clearSignals(blocks: readonly Block[]): void {
    for (const block of blocks.filter(({ signal }) => signal)) {
      const tab = this.tabOf(block);
      block.signal = null;
      if (tab && !tab.signal) this.emit('signal', { tab: tab.id, title: tab.title, signal: null, block: block.id });
      this.changed();
    }
  }

  showNotice(text: string, isRefusal = false): void {
    this.notice = { text, isRefusal, at: performance.now() };
    this.changed();
  }

  emit(kind: string, fields: object): void {
    this.services.events.emit(kind, { window: this.name, ...fields });
  }

  /** The window's page has loaded, for the first time or again. */
  present(sceneNow: () => Scene): void {
    this.#presenter?.end();
    this.#presenter = this.window && new Presenter(new UiConnection(this.window), this, sceneNow);
    this.changed();
  }

  loseWindow(): void {
    this.#presenter?.end();
    [this.#presenter, this.window] = [undefined, undefined];
    this.detachedAt = performance.now();
    this.show(null);
  }

  /** Has the page and the layout's file brought up to date, once for all the changes of this moment. */
  changed(): void {
    if (this.question?.blocks().length === 0) [this.panel, this.question] = [null, undefined];
    this.#flush ??= setImmediate(() => {
      this.#flush = undefined;
      this.#presenter?.draw();
      this.file?.save();
      this.#changed.fire();
    });
  }

  async settle(deadline: Deadline): Promise<void> {
    this.file?.save();
    await this.#presenter?.settle(deadline);
  }

  async #close(blocks: Block[], detach: () => void): Promise<void> {
    // A block's last events come before the one that says it has gone.
    const closing = blocks.map((block) => block.close());
    detach();
    await Promise.all(closing);
    await this.copies.release(blocks.flatMap(({ copies }) => copies));
  }

  #insert(block: Block, tab: Tab, anchor: Block, where: BlockPlacement['where'], by: BlockCause): void {
    tab.insert(block, anchor, where);
    this.#announce('block.open', block, tab, by);
  }

  #removeTab(tab: Tab): void {
    const index = this.tabs.indexOf(tab);
    this.tabs.splice(index, 1);
    if (this.activeTab === tab) this.activeTab = this.tabs[Math.max(0, index - 1)];
    this.emit('tab.close', { tab: tab.id, title: tab.title });
  }

  #announce(kind: string, block: Block, tab: Tab, by: BlockCause): void {
    this.emit(kind, { block: block.id, tab: tab.id, view: block.view, by });
    if (kind === 'block.open') this.copies.enter(block.copies);
    this.changed();
  }
}
