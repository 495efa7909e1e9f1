import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { noWindow } from '../../core/errors.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { ActionResult, Actor } from '../actions/action.ts';
import type { Direction } from '../protocol/layout.ts';
import type { Panel, Signal } from '../protocol/scene.ts';
import { isQuiet, signalSettings } from '../settings/sections.ts';
import type { Block } from './blocks/block.ts';
import { enterCopies, releaseCopies } from './copy-keeper.ts';
import { LayoutFile } from './layout-file.ts';
import { Presenter } from './presenter.ts';
import type { WindowServices } from './services.ts';
import { Tab } from './tab.ts';
import { UiConnection, type Window } from './window.ts';

/** What opened or closed a block. */
export type BlockCause = 'cross' | 'action' | 'confirm' | 'run' | 'moved' | 'tab' | 'restore' | 'unknown';

export interface BlockPlacement {
  /** Without it, the block gets a tab of its own. */
  beside?: Block | undefined;
  where?: Direction | 'sidebar' | undefined;
  focus: boolean;
  by?: BlockCause;
}

/** Something to close, once the person has agreed to lose what it holds. */
export interface Confirmation {
  action: string;
  /** Those that would go now. */
  blocks(): readonly Block[];
  close(wasAsked: boolean): Promise<unknown>;
  /** In place of `close`, for a question that is about no loss. */
  proceed?(answerer: Actor): Promise<ActionResult>;
}

/** Numbers that no tab or block of any workspace has. */
export interface Ids {
  tab: number;
  block: number;
}

/** One window's tabs and blocks. They live on when the window is lost. */
export class Workspace {
  readonly tabs: Tab[] = [];
  activeTab: Tab | undefined;
  panel: Panel | null = null;
  /** What the open confirmation is about. */
  question: Confirmation | undefined;
  notice: { text: string; isRefusal: boolean; at: number } | undefined;
  /** For a page's own window, the one that it came from. */
  home: Workspace | undefined;
  window: Window | undefined;
  detachedAt = performance.now();
  /** Commands that use the page as a hand does take turns. */
  readonly controlQueue = new SerialQueue();
  /** Undefined for a page's own window, which is not brought back. */
  readonly file: LayoutFile | undefined;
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
    readonly services: WindowServices,
    readonly ids: Ids,
    /** Every workspace that holds blocks, this one too. */
    readonly neighbours: () => readonly Workspace[],
    isLasting: boolean,
  ) {
    this.file = isLasting ? new LayoutFile(this) : undefined;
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

  get surface(): UiConnection {
    if (!this.#presenter) throw noWindow();
    return this.#presenter.surface;
  }

  tabOf(block: Block): Tab | undefined {
    return this.tabs.find((tab) => tab.has(block));
  }

  add<Added extends Block>(block: Added, { beside, where, focus, by = 'action' }: BlockPlacement): Added {
    const anchorTab = beside && this.tabOf(beside);
    const tab = anchorTab?.isAgents ? undefined : anchorTab;
    if (tab && beside) {
      tab.insert(block, beside, where);
      this.#announce('block.open', block, tab, by);
    } else {
      this.addTab(new Tab(++this.ids.tab, { block: block.id }, [block]), by);
    }
    if (focus) this.focus(block);
    this.changed();
    return block;
  }

  /** It takes neither the keyboard nor any of the person's room. */
  addAgents(block: Block): void {
    const tab = this.tabs.find(({ isAgents }) => isAgents);
    if (!tab) {
      this.addTab(new Tab(++this.ids.tab, { block: block.id }, [block], true), 'unknown');
      return;
    }
    tab.insert(block, tab.blocks.at(-1) ?? tab.active, 'column');
    if (tab !== this.activeTab) tab.activate(block);
    this.#announce('block.open', block, tab, 'unknown');
    this.changed();
  }

  addTab(tab: Tab, by: BlockCause): void {
    // The person's tabs keep their places in `state` as agents come and go.
    const last = this.tabs.at(-1);
    this.tabs.splice(this.tabs.length - Number(last?.isAgents === true), 0, tab);
    this.activeTab ??= tab;
    this.emit('tab.open', { tab: tab.id, title: tab.title });
    for (const block of tab.blocks) this.#announce('block.open', block, tab, by);
    this.changed();
  }

  /** Moves a block, from this window or another, to a tab of its own here. */
  takeOver(block: Block): void {
    block.workspace.detach(block, 'moved');
    block.workspace = this;
    this.add(block, { focus: true, by: 'moved' });
  }

  /** Takes a block out of its tab, and leaves it alive. */
  detach(block: Block, by: BlockCause): void {
    const tab = this.tabOf(block);
    if (!tab) return;
    this.#announce('block.close', block, tab, by);
    if (!tab.remove(block)) this.#removeTab(tab);
    this.changed();
  }

  async close(block: Block, by: BlockCause): Promise<void> {
    if (!this.tabOf(block)) return;
    // Its last events come before the one that says it has gone.
    const closing = block.close();
    this.detach(block, by);
    await closing;
    await releaseCopies(block.copies, this);
  }

  async closeTab(tab: Tab, by: BlockCause): Promise<void> {
    const blocks = this.tabs.includes(tab) ? tab.blocks : [];
    const closing = blocks.map((block) => block.close());
    this.detachTab(tab, by);
    await Promise.all(closing);
    await releaseCopies(
      blocks.flatMap(({ copies }) => copies),
      this,
    );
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

  show(panel: Panel | null, question?: Confirmation): void {
    this.panel = panel;
    this.question = question;
    this.changed();
  }

  /** Returns whether quiet hours kept it to a badge. */
  signal(block: Block, signal: Signal, text = ''): boolean {
    const tab = this.tabOf(block);
    const { sound, notify, quiet } = this.services.settings.get(signalSettings);
    const isHushed = isQuiet(quiet, new Date());
    if (!tab) return isHushed;
    const isRepeat = block.signal === signal;
    block.signal = signal;
    this.emit('signal', { tab: tab.id, title: tab.title, signal, block: block.id, text: text || undefined });
    if (!isHushed && !isRepeat)
      void this.#presenter?.surface.tell('alert', { signal, tab: tab.id, title: tab.title, text, sound, notify });
    this.changed();
    return isHushed;
  }

  clearSignals(blocks: readonly Block[]): void {
    for (const block of blocks.filter(({ signal }) => signal)) {
      const tab = this.tabOf(block);
      block.signal = null;
      if (tab && !tab.signal) this.emit('signal', { tab: tab.id, title: tab.title, signal: null, block: block.id });
      this.changed();
    }
  }

  say(text: string, isRefusal = false): void {
    this.notice = { text, isRefusal, at: performance.now() };
    this.changed();
  }

  emit(kind: string, fields: object): void {
    this.services.events.emit(kind, { window: this.name, ...fields });
  }

  /** The window's page has loaded, for the first time or again. */
  present(): void {
    this.#presenter?.end();
    this.#presenter = this.window && new Presenter(this, new UiConnection(this.window));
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

  #removeTab(tab: Tab): void {
    const index = this.tabs.indexOf(tab);
    this.tabs.splice(index, 1);
    if (this.activeTab === tab) this.activeTab = this.tabs[Math.max(0, index - 1)];
    this.emit('tab.close', { tab: tab.id, title: tab.title });
  }

  #announce(kind: string, block: Block, tab: Tab, by: BlockCause): void {
    this.emit(kind, { block: block.id, tab: tab.id, view: block.view, by });
    if (kind === 'block.open') enterCopies(block.copies, this);
  }
}
