import { dirname } from 'node:path';
import type { Deadline } from '../../../core/deadline.ts';
import type { Subscribe } from '../../../core/emitter.ts';
import { TillerError } from '../../../core/errors.ts';
import { isFolder } from '../../../process/programs.ts';
import { type Copy, copyAt } from '../../../project/copies.ts';
import type { Direction } from '../../protocol/layout.ts';
import type { Content, Loss, Panel, Signal, ViewName } from '../../protocol/scene.ts';
import type { CopyKeeper } from '../copy-keeper.ts';
import type { SavedBlock } from '../layout-file.ts';
import type { UiConnection } from '../window.ts';
import type { ShellWatch } from './shell-watch.ts';

/** What a block starts from. A saved one has an id. */
export type BlockInit = Partial<SavedBlock> & { folder: string };

/** What opened or closed a block. */
export type BlockCause = 'cross' | 'action' | 'confirm' | 'run' | 'moved' | 'tab' | 'restore' | 'unknown';

export interface BlockPlacement {
  /** Without it, the block gets a tab of its own. */
  beside?: Block | undefined;
  where?: Direction | 'sidebar' | undefined;
  focus: boolean;
  by?: BlockCause;
}

/** A workspace, as its blocks see it. */
export interface BlockHost {
  readonly name: string;
  readonly folder: string;
  readonly env: Record<string, string>;
  readonly ids: { block: number };
  readonly blocks: readonly Block[];
  readonly activeTab: { active: Block } | undefined;
  readonly panel: Panel | null;
  readonly copies: CopyKeeper;
  readonly onChange: Subscribe;
  tabOf(block: Block): { id: number; title: string; blocks: Block[] } | undefined;
  add(block: Block, placement: BlockPlacement): void;
  /** Takes a block out of its tab, and leaves it alive. */
  detach(block: Block, by: BlockCause): void;
  close(block: Block, by: BlockCause): Promise<void>;
  signal(block: Block, signal: Signal | 'clear', text?: string): boolean | undefined;
  show(panel: Panel): void;
  showNotice(text: string, isRefusal?: boolean): void;
  emit(kind: string, fields: object): void;
  changed(): void;
  settle(deadline: Deadline): Promise<void>;
}

/** One view in a tab. It is alive whether or not it is drawn. */
export abstract class Block<Services = unknown> {
  abstract readonly view: ViewName;
  readonly id: number;
  signal: Signal | null = null;
  /** What is being searched for, while the search bar is open. */
  find: string | null = null;
  /** For a block with a shell. */
  watch: ShellWatch | undefined;
  /** When it last had work going on. */
  busyAt = 0;
  /** The page that is drawing it. */
  protected ui: UiConnection | undefined;
  protected startFolder: string;

  constructor(
    public workspace: BlockHost,
    protected readonly services: Services,
    protected readonly init: BlockInit,
  ) {
    this.id = init.id ?? ++workspace.ids.block;
    this.startFolder = init.folder;
  }

  get folder(): string {
    return this.startFolder;
  }

  /** Empty when the view's own name says it all. */
  get title(): string {
    return '';
  }

  abstract content(): Content;

  /** Its own fields in `state`. */
  facts(): object {
    return {};
  }

  /** Its own fields in the saved layout. */
  saved(): Partial<SavedBlock> {
    return {};
  }

  /** What closing it would cost. A caller's own command doesn't count in the caller's block. */
  loss(_callerBlock?: number): Loss | undefined {
    return undefined;
  }

  /** The reader gets only the last `maxBytes` of it. */
  async text(deadline: Deadline, _maxBytes: number): Promise<string> {
    await this.workspace.settle(deadline);
    if (this.ui) return deadline.race(this.ui.ask('textOf', this.id));
    const message = `Block ${this.id} is not on screen. \`tiller do block.focus:${this.id}\` shows it.`;
    throw new TillerError('block_hidden', message);
  }

  /** Starts what it needs to be of use, in a window that has just opened. */
  wake(): void {}

  /** Lets go of its process, after a long time with no window. */
  sleep(): void {}

  /** Says that a command has been told what it shows. */
  seen(): void {}

  /** The copies that it is in, or began in. */
  get copies(): Copy[] {
    return [this.startFolder, this.folder].flatMap((folder) => copyAt(folder) ?? []);
  }

  /** Reads again what it shows. */
  refresh(): void {}

  /** Called about once a second. */
  tick(): void {
    if (this.ui) this.refresh();
  }

  show(ui: UiConnection): void {
    this.ui = ui;
  }

  hide(ui: UiConnection): void {
    if (this.ui === ui) this.ui = undefined;
  }

  /** Resolves when what it has sent to the page has arrived. */
  async settled(): Promise<void> {}

  async close(): Promise<void> {}

  /** Closes it with its window, to come back with the layout. */
  quit(): Promise<void> {
    return this.close();
  }

  protected changed(): void {
    this.workspace.changed();
  }
}

/** A folder that has gone gives way to the nearest one above it. */
export function nearestFolder(path: string): string {
  return isFolder(path) || path === dirname(path) ? path : nearestFolder(dirname(path));
}
