import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { hasDisplay } from '../../browser/locate.ts';
import { type Caller, withoutAgentVariables } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { noWindow, TillerError } from '../../core/errors.ts';
import { resolveTyped } from '../../core/paths.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { watchFolder } from '../../core/watch.ts';
import { isFolder } from '../../process/programs.ts';
import type { Session } from '../../terminal/session.ts';
import { terminalSettings } from '../../terminal/settings.ts';
import { SETTINGS_FILES } from '../settings/preferences.ts';
import { ApprovalSignals } from './approvals.ts';
import type { Block } from './blocks/block.ts';
import { ShellWatch } from './blocks/shell-watch.ts';
import { blockOfCall } from './conversations.ts';
import { type SavedLayout, savedNames, savedTabs } from './layout-file.ts';
import { restoreTabs } from './restore-tabs.ts';
import { sceneOf } from './scene.ts';
import type { WindowServices } from './services.ts';
import { Window, windowLost } from './window.ts';
import { Workspace, type WorkspaceGroup } from './workspace.ts';

export const MAIN = 'main';

const MAX_WINDOWS = 16;
const START_MS = 40_000;

/** A page's own window is smaller, so that it doesn't pass for the main one. */
const OWN_WINDOW_SCALE = 0.75;

interface OpenOptions {
  /** For a tab, and for a workspace that has none yet. */
  folder?: string | undefined;
  /** The folder of a first tab when nothing else names one. */
  fallback: string;
  headless: boolean;
  /** It counts as the person's window even without a display. */
  isPersons: boolean;
  env: Record<string, string>;
}

/** Every workspace that is open, or has lost its window and still holds its blocks. */
export class Workspaces implements WorkspaceGroup {
  readonly ids = { tab: 0, block: 0 };
  /** The front one comes first. */
  #loaded: Workspace[] = [];
  readonly #agentSessions = new Set<Session>();
  readonly #queue = new SerialQueue();
  readonly #signals = new ApprovalSignals();

  constructor(
    private readonly services: WindowServices,
    private readonly onPageMessage: (message: unknown, workspace: Workspace) => void,
  ) {
    const { sessions, config, events, approvals } = services;
    approvals.queue.onChange(() => this.#showApprovals());
    sessions.onAgentSession = (session) => {
      this.#agentSessions.add(session);
      this.#gatherAgents();
    };
    events.windowOf = (block) => this.findBlock(block)?.workspace.name;
    events.onEvent(() => this.open.some(({ shown }) => shown.some(({ view }) => view === 'goals')) && this.redraw());
    watchFolder(config.path, (files) => {
      if (files.some((file) => SETTINGS_FILES.includes(file))) this.redraw();
    });
  }

  get open(): Workspace[] {
    return this.#loaded.filter(({ isOpen }) => isOpen);
  }

  /** Whether a question to the person would be seen. */
  get canAsk(): boolean {
    return this.#loaded.some(({ isWatched }) => isWatched);
  }

  get busy(): boolean {
    return this.open.length > 0;
  }

  get loaded(): readonly Workspace[] {
    return this.#loaded;
  }

  get names(): string[] {
    const { config, preferences } = this.services;
    const loaded = this.#loaded.map(({ name }) => name);
    return [...new Set([MAIN, ...preferences.workspaces.names, ...savedNames(config), ...loaded])];
  }

  get blocks(): Block[] {
    return this.#loaded.flatMap(({ blocks }) => blocks);
  }

  findBlock(id: number | undefined): Block | undefined {
    return id === undefined ? undefined : this.blocks.find((block) => block.id === id);
  }

  /** The workspace that a block is in. */
  holding(block: Block | undefined): Workspace | undefined {
    return this.#loaded.find((workspace) => workspace === block?.workspace);
  }

  /** The caller's own window, or else the front one. */
  of(caller: Caller): Workspace {
    const own = this.holding(this.findBlock(caller.block));
    const workspace = own?.isOpen ? own : this.open[0];
    if (!workspace) throw noWindow();
    return workspace;
  }

  foldersInUse(): string[] {
    return [...this.blocks.map(({ folder }) => folder), ...this.services.sessions.live().map(({ cwd }) => cwd)];
  }

  /** Draws a workspace on the page that its window has just loaded. */
  present(workspace: Workspace): void {
    workspace.present(() => sceneOf(workspace, this.#loaded, this.services));
  }

  /** A call from Codex's daemon is from the block that shows its conversation. */
  async withTrueBlock(caller: Caller): Promise<Caller> {
    const { conversation, cwd } = caller;
    return { ...caller, block: conversation ? (await blockOfCall(conversation, cwd, this.blocks))?.id : undefined };
  }

  /** A call from a block where an agent runs, or from a line that an agent typed there, is the agent's. */
  async withTrueOrigin(caller: Caller): Promise<Caller> {
    const block = this.findBlock(caller.block);
    if (!block?.watch || caller.origin === 'agent') return caller;
    await ShellWatch.observe([block]);
    return block.watch.jobs.holdsAgent || block.watch.shell.enteredByAgent ? { ...caller, origin: 'agent' } : caller;
  }

  toFront(workspace: Workspace): void {
    if (this.#loaded.includes(workspace))
      this.#loaded = [workspace, ...this.#loaded.filter((other) => other !== workspace)];
  }

  async goTo(block: Block, deadline: Deadline): Promise<void> {
    const workspace = this.holding(block);
    if (!workspace) return;
    const isElsewhere = workspace !== this.open[0];
    workspace.focus(block);
    workspace.clearSignals([block]);
    this.toFront(workspace);
    if (isElsewhere && workspace.window) await deadline.race(workspace.window.ask('raise'));
  }

  redraw(): void {
    for (const workspace of this.open) workspace.changed();
  }

  /** Opens a workspace's window, or raises it. Without a name, the one that was last in front. */
  show(name: string | undefined, opening: OpenOptions, deadline: Deadline): Promise<Workspace> {
    return this.#queue.run(deadline, async () => {
      const wanted = name ?? this.#loaded.find(({ file }) => file)?.name ?? MAIN;
      const env = withoutAgentVariables(opening.env);
      const held = this.#loaded.find((other) => other.name === wanted);
      const workspace = held ?? this.#create(wanted, opening.fallback, env);
      const saved = held ? undefined : workspace.file?.read();
      const headless = opening.headless || !hasDisplay(env);
      if (workspace.window?.headless && !headless) await workspace.window.close();
      if (workspace.isOpen) await deadline.race(workspace.window?.ask('raise') ?? Promise.resolve());
      else await this.#attach(workspace, env, headless, deadline);
      workspace.isWatched ||= opening.isPersons || !headless;
      if (saved) restoreTabs(workspace, saved, this.#loaded);
      if (!held) this.#loaded.push(workspace);
      workspace.file?.follow();
      this.toFront(workspace);
      this.#ensureTab(workspace, opening.folder);
      for (const block of workspace.blocks) block.wake();
      this.#gatherAgents();
      this.#showApprovals();
      await workspace.settle(deadline);
      return workspace;
    });
  }

  /** Gives a block a window of its own. It goes back when that is closed. */
  popOut(block: Block, deadline: Deadline): Promise<Workspace> {
    return this.#queue.run(deadline, async () => {
      const opener = this.holding(block);
      if (!opener?.file) throw new TillerError('action_unavailable', 'This page has its own window already.');
      const workspace = this.#create(`page ${block.id}`, opener.folder, opener.env, opener);
      await this.#attach(workspace, opener.env, opener.window?.headless ?? true, deadline);
      workspace.isWatched = opener.isWatched;
      this.#loaded.unshift(workspace);
      workspace.takeOver(block);
      await workspace.settle(deadline);
      return workspace;
    });
  }

  /** Closes a window and ends its shells, but not agents' sessions. Its layout stays saved, unless it is `forGood`. */
  async quit(workspace: Workspace, forGood = false): Promise<void> {
    this.#returnToOpener(workspace);
    this.#loaded = this.#loaded.filter((other) => other !== workspace);
    workspace.file?.freeze();
    const { window } = workspace;
    workspace.loseWindow();
    const closing = workspace.tabs.flatMap(({ blocks, isAgents }) =>
      blocks.map((block) => (forGood && !isAgents ? block.close() : block.quit())),
    );
    for (const tab of [...workspace.tabs]) workspace.detachTab(tab, 'tab');
    await Promise.all([window?.close(), ...closing]);
  }

  /** Replaces the files that layouts come from, and then each idle tab with those of the new layout. */
  async replacingLayouts<Result>(replace: () => Result): Promise<Result> {
    const lasting = this.#loaded.filter(({ file }) => file);
    for (const { file } of lasting) file?.save();
    const result = replace();
    const closing = lasting.flatMap((workspace) => {
      const saved = workspace.file?.read();
      workspace.file?.follow();
      if (!saved) return [];
      const idle = workspace.ownTabs.filter(({ blocks }) => !blocks.some((block) => block.loss()));
      const closed = idle.map((tab) => workspace.closeTab(tab, 'restore'));
      const sessions = workspace.blocks.map((block) => JSON.stringify(block.saved().session));
      const isOpen = ({ blocks }: SavedLayout['tabs'][number]) =>
        blocks.some(({ session }) => session && sessions.includes(JSON.stringify(session)));
      restoreTabs(workspace, { ...saved, tabs: saved.tabs.filter((tab) => !isOpen(tab)) }, this.#loaded);
      if (workspace.isOpen) for (const block of workspace.blocks) block.wake();
      return closed;
    });
    await Promise.all(closing);
    return result;
  }

  /** Called about once a second. */
  async sweep(): Promise<void> {
    const { settings, pictures } = this.services;
    pictures.trim();
    this.#gatherAgents();
    if (this.#loaded.length === 0) return;
    await ShellWatch.observe(this.blocks);
    const idleMs = settings.get(terminalSettings).detachedMinutes * 60_000;
    for (const workspace of this.#loaded) {
      if (!workspace.file && (!workspace.isOpen || workspace.tabs.length === 0)) void this.quit(workspace);
      for (const block of workspace.blocks) {
        block.tick();
        if (!workspace.window && performance.now() - Math.max(workspace.detachedAt, block.busyAt) > idleMs)
          block.sleep();
      }
      workspace.changed();
    }
  }

  async stop(): Promise<void> {
    for (const workspace of this.#loaded) this.#returnToOpener(workspace);
    await Promise.all(this.#loaded.map((workspace) => this.quit(workspace)));
  }

  /** Whatever is in a page's own window outlives it, as tabs of the window that it came from. */
  #returnToOpener({ opener, blocks }: Workspace): void {
    if (!opener) return;
    const lasting = this.#loaded.includes(opener) ? opener : this.#loaded.find(({ file }) => file);
    for (const block of blocks) lasting?.takeOver(block);
  }

  async #attach(workspace: Workspace, env: Record<string, string>, headless: boolean, deadline: Deadline) {
    if (this.open.length >= MAX_WINDOWS)
      throw new TillerError('too_many_windows', `${MAX_WINDOWS} windows are open, which is the limit.`);
    const window = new Window(this.#profileOf(workspace, headless), headless, env, this.services, (message) => {
      if (workspace.window === window) this.onPageMessage(message, workspace);
    });
    Object.assign(workspace, { window, env });
    void window.ended.then(() => workspace.window === window && this.#lose(workspace));
    const limit = deadline.within(START_MS);
    try {
      limit.step('waiting for the browser to start');
      await limit.race(window.start(workspace.file ? 1 : OWN_WINDOW_SCALE));
      limit.step("waiting for the window's page");
      await limit.until(workspace.onChange, () => workspace.isOpen || workspace.window !== window);
      if (!workspace.isOpen) throw workspace.window === window ? limit.timeout() : windowLost();
    } catch (error) {
      await window.close();
      throw error;
    }
  }

  /** An autonomous goal may end processes unasked, so a window that goes during one may not have been closed by the person. */
  #lose(workspace: Workspace): void {
    const { goals } = this.services;
    workspace.isWatched &&= goals.active.some(({ id }) => goals.isAutonomous(id));
    workspace.loseWindow();
  }

  #showApprovals(): void {
    this.#signals.update(this.services.approvals.queue.pending, this.open);
    this.redraw();
  }

  /** Two browsers can't share a profile, and it keeps a window's position. Pages' own windows use the first spare one. */
  #profileOf({ name, file }: Workspace, headless: boolean): string {
    const folder = join(this.services.config.data, 'windows');
    if (file) return join(folder, createHash('sha256').update(`${name} ${headless}`).digest('hex').slice(0, 12));
    const spares = Array.from({ length: MAX_WINDOWS }, (_, index) => join(folder, `page-${index}`));
    return spares.find((spare) => !this.#loaded.some(({ window }) => window?.profile === spare)) ?? folder;
  }

  /** Sees to it that there is a tab, and one for the folder that was asked for. */
  #ensureTab(workspace: Workspace, folder: string | undefined): void {
    const chosen = this.services.preferences.workspaces.find(workspace.name)?.folder;
    const own = chosen === undefined ? undefined : resolveTyped('/', chosen, workspace.env.HOME);
    const tabs = workspace.ownTabs;
    workspace.folder =
      (own && isFolder(own) ? own : undefined) ?? (tabs.length === 0 ? folder : undefined) ?? workspace.folder;
    const there = tabs
      .flatMap(({ recent }) => recent)
      .find((block) => block.view === 'terminal' && block.folder === folder);
    if (there) workspace.focus(there);
    else if (folder || tabs.length === 0)
      workspace.add(workspace.create('terminal', { folder: folder ?? workspace.folder }), { focus: true });
  }

  #gatherAgents(): void {
    const workspace = this.open.find(({ file }) => file);
    for (const session of this.#agentSessions) {
      if (!session.shell) this.#agentSessions.delete(session);
      else if (workspace && !session.shell.beingEnded && !session.shell.listener)
        workspace.addAgents(workspace.create('terminal', { folder: session.cwd }).adopt(session));
    }
  }

  /** Its ids pass those of every saved layout, which may yet be restored. */
  #create(name: string, folder: string, env: Record<string, string>, opener?: Workspace): Workspace {
    const tabs = savedTabs(this.services.config);
    this.ids.tab = Math.max(this.ids.tab, ...tabs.map(({ id }) => id));
    this.ids.block = Math.max(this.ids.block, ...tabs.flatMap(({ blocks }) => blocks.map(({ id }) => id)));
    return new Workspace(name, folder, env, this.services, this, opener);
  }
}
