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
import { takeFromPerson } from '../actions/page-messages.ts';
import { SETTINGS_FILES } from '../settings/preferences.ts';
import type { Block } from './blocks/block.ts';
import { ShellWatch } from './blocks/shell-watch.ts';
import { TerminalBlock } from './blocks/terminal.ts';
import { peekLayout, type SavedLayout, savedNames } from './layout-file.ts';
import { revive } from './revive.ts';
import type { WindowServices } from './services.ts';
import { Window, windowLost } from './window.ts';
import { type Ids, Workspace } from './workspace.ts';

export const MAIN = 'main';

const MAX_WINDOWS = 16;
const START_MS = 40_000;

/** A page's own window is smaller, so that it doesn't pass for the main one. */
const OWN_WINDOW_SCALE = 0.75;

export interface OpenOptions {
  /** For a tab, and for a workspace that has none yet. */
  folder?: string | undefined;
  /** The folder of a first tab when nothing else names one. */
  fallback: string;
  headless: boolean;
  env: Record<string, string>;
}

/** Every workspace that is open, or has lost its window and still holds its blocks. */
export class Workspaces {
  /** The front one comes first. */
  #loaded: Workspace[] = [];
  readonly #agentSessions = new Set<Session>();
  readonly #queue = new SerialQueue();
  #ids: Ids | undefined;

  constructor(readonly services: WindowServices) {
    const { sessions, config, events } = services;
    sessions.onAgentSession = (session) => {
      this.#agentSessions.add(session);
      this.#gatherAgents();
    };
    events.windowOf = (block) => this.findBlock(block)?.workspace.name;
    events.onEvent(
      () => this.open.some(({ activeTab }) => activeTab?.shown.some(({ view }) => view === 'goals')) && this.redraw(),
    );
    watchFolder(config.path, (files) => {
      if (files.some((file) => SETTINGS_FILES.includes(file))) this.redraw();
    });
  }

  get open(): Workspace[] {
    return this.#loaded.filter(({ isOpen }) => isOpen);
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

  findBlock(id: number | undefined): Block | undefined {
    return id === undefined ? undefined : this.#loaded.flatMap(({ blocks }) => blocks).find((block) => block.id === id);
  }

  /** The caller's own window, or else the front one. */
  of(caller: Caller): Workspace {
    const own = this.findBlock(caller.block)?.workspace;
    const workspace = own?.isOpen ? own : this.open[0];
    if (!workspace) throw noWindow();
    return workspace;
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
    const { workspace } = block;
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
      const workspace =
        held ?? new Workspace(wanted, opening.fallback, env, this.services, this.#nextIds(), () => this.#loaded, true);
      const saved = held ? undefined : workspace.file?.read();
      const headless = opening.headless || !hasDisplay(env);
      if (workspace.window?.headless && !headless) await workspace.window.close();
      if (workspace.isOpen) await deadline.race(workspace.window?.ask('raise') ?? Promise.resolve());
      else await this.#attach(workspace, env, headless, deadline);
      if (saved) revive(workspace, saved, this.#loaded);
      if (!held) this.#loaded.push(workspace);
      workspace.file?.follow();
      this.toFront(workspace);
      this.#furnish(workspace, opening.folder);
      for (const block of workspace.blocks) block.wake();
      this.#gatherAgents();
      await workspace.settle(deadline);
      return workspace;
    });
  }

  /** Gives a block a window of its own. It goes back when that is closed. */
  popOut(block: Block, deadline: Deadline): Promise<Workspace> {
    return this.#queue.run(deadline, async () => {
      const { env, folder, window } = block.workspace;
      const workspace = new Workspace(
        `page ${block.id}`,
        folder,
        env,
        this.services,
        this.#nextIds(),
        () => this.#loaded,
        false,
      );
      if (!block.workspace.file) throw new TillerError('action_unavailable', 'This page has its own window already.');
      await this.#attach(workspace, env, window?.headless ?? true, deadline);
      this.#loaded.unshift(workspace);
      workspace.home = block.workspace;
      workspace.takeOver(block);
      await workspace.settle(deadline);
      return workspace;
    });
  }

  /** Closes a window and ends its shells, but not agents' sessions. Its layout stays saved, unless it is `forGood`. */
  async quit(workspace: Workspace, forGood = false): Promise<void> {
    this.#sendHome(workspace);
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
      const idle = workspace.tabs.filter(({ isAgents, blocks }) => !isAgents && !blocks.some((block) => block.loss()));
      const closed = idle.map((tab) => workspace.closeTab(tab, 'restore'));
      const sessions = workspace.blocks.map((block) => JSON.stringify(block.saved().session));
      const isOpen = ({ blocks }: SavedLayout['tabs'][number]) =>
        blocks.some(({ session }) => session && sessions.includes(JSON.stringify(session)));
      revive(workspace, { ...saved, tabs: saved.tabs.filter((tab) => !isOpen(tab)) }, this.#loaded);
      if (workspace.isOpen) for (const block of workspace.blocks) block.wake();
      return closed;
    });
    await Promise.all(closing);
    return result;
  }

  /** Called about once a second. */
  async tidy(): Promise<void> {
    const { settings, pictures } = this.services;
    pictures.trim();
    this.#gatherAgents();
    if (this.#loaded.length === 0) return;
    await ShellWatch.observe(this.#loaded.flatMap(({ blocks }) => blocks));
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
    for (const workspace of this.#loaded) this.#sendHome(workspace);
    await Promise.all(this.#loaded.map((workspace) => this.quit(workspace)));
  }

  /** Whatever is in a page's own window outlives it, as tabs of the window that it came from. */
  #sendHome({ home, blocks }: Workspace): void {
    const lasting = home && this.#loaded.includes(home) ? home : this.#loaded.find(({ file }) => file);
    for (const block of home ? blocks : []) lasting?.takeOver(block);
  }

  async #attach(
    workspace: Workspace,
    env: Record<string, string>,
    headless: boolean,
    deadline: Deadline,
  ): Promise<void> {
    if (this.open.length >= MAX_WINDOWS)
      throw new TillerError('too_many_windows', `${MAX_WINDOWS} windows are open, which is the limit.`);
    const window = new Window(this.#profileOf(workspace, headless), headless, env, this.services, (message) => {
      if (workspace.window === window) takeFromPerson(message, workspace, this);
    });
    Object.assign(workspace, { window, env });
    void window.ended.then(() => workspace.window === window && workspace.loseWindow());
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

  /** Two browsers can't share a profile, and it keeps a window's place. Pages' own windows use the first spare one. */
  #profileOf({ name, file }: Workspace, headless: boolean): string {
    const folder = join(this.services.config.data, 'windows');
    if (file) return join(folder, createHash('sha256').update(`${name} ${headless}`).digest('hex').slice(0, 12));
    const spares = Array.from({ length: MAX_WINDOWS }, (_, index) => join(folder, `page-${index}`));
    return spares.find((spare) => !this.#loaded.some(({ window }) => window?.profile === spare)) ?? folder;
  }

  /** Sees to it that there is a tab, and one for the folder that was asked for. */
  #furnish(workspace: Workspace, folder: string | undefined): void {
    const chosen = this.services.preferences.workspaces.find(workspace.name)?.folder;
    const own = chosen === undefined ? undefined : resolveTyped('/', chosen, workspace.env.HOME);
    const tabs = workspace.tabs.filter(({ isAgents }) => !isAgents);
    workspace.folder =
      (own && isFolder(own) ? own : undefined) ?? (tabs.length === 0 ? folder : undefined) ?? workspace.folder;
    const there = tabs
      .flatMap(({ recent }) => recent)
      .find((block) => block.view === 'terminal' && block.folder === folder);
    if (there) workspace.focus(there);
    else if (folder || tabs.length === 0)
      workspace.add(new TerminalBlock(workspace, { folder: folder ?? workspace.folder }), { focus: true });
  }

  #gatherAgents(): void {
    const workspace = this.open.find(({ file }) => file);
    for (const session of this.#agentSessions) {
      if (!session.shell) this.#agentSessions.delete(session);
      else if (workspace && !session.shell.beingEnded && !session.shell.listener)
        workspace.addAgents(TerminalBlock.showing(workspace, session));
    }
  }

  #nextIds(): Ids {
    const { config } = this.services;
    const tabs = savedNames(config).flatMap((name) => peekLayout(config, name)?.tabs ?? []);
    this.#ids ??= { tab: 0, block: 0 };
    this.#ids.tab = Math.max(this.#ids.tab, ...tabs.map(({ id }) => id));
    this.#ids.block = Math.max(this.#ids.block, ...tabs.flatMap(({ blocks }) => blocks.map(({ id }) => id)));
    return this.#ids;
  }
}
