import { basename } from 'node:path';
import type { Caller } from '../../../core/caller.ts';
import { isFault, messageOf, TillerError } from '../../../core/errors.ts';
import { gitRootOf } from '../../../core/project-folders.ts';
import { copyAt } from '../../../project/copies.ts';
import { branchOf } from '../../../project/git.ts';
import { typeKeys } from '../../../terminal/input/typing.ts';
import type { Size } from '../../../terminal/output/screen.ts';
import type { Session } from '../../../terminal/session.ts';
import { terminalSettings } from '../../../terminal/settings.ts';
import type { SupervisedCall } from '../../../terminal/supervisor.ts';
import type { Loss, TerminalContent } from '../../protocol/scene.ts';
import type { WindowServices } from '../services.ts';
import type { UiConnection } from '../window.ts';
import { Block, nearestFolder } from './block.ts';
import { TerminalFeed } from './feed.ts';
import { Jobs } from './jobs.ts';
import { startShell } from './shell-start.ts';
import { ShellWatch } from './shell-watch.ts';

/** How long typing an Enter waits to see what it started. */
const START_MS = 400;

const NO_JOBS = new Jobs(() => {});

type Services = WindowServices<'sessions' | 'config' | 'settings' | 'preferences' | 'setupOffers' | 'logger'>;

/** A session, as a block shows it. */
export class TerminalBlock extends Block<Services> {
  readonly view = 'terminal';
  /** Live or ended. Undefined until one was started. */
  session: Session | undefined;
  run: { command: string; done: boolean; code: number | null } | undefined;
  belongsToAgent = false;
  /** The agent that ran here before a restart. */
  #interrupted = this.init.agent;
  /** The session from before a restart, whose output the next one begins with. */
  #earlier = this.#savedSession();
  #keepsSize = false;
  #failure: string | undefined;
  #branch: { folder?: string; name: string | null; isCopy: boolean } = { name: null, isCopy: false };
  #feed: TerminalFeed | undefined;
  #resizing: Promise<unknown> = Promise.resolve();

  /** Shows a session that an agent made. */
  adopt(session: Session): this {
    this.belongsToAgent = this.#keepsSize = true;
    this.#follow(session);
    return this;
  }

  override get folder(): string {
    return this.watch?.cwd ?? this.startFolder;
  }

  get jobs(): Jobs {
    return this.watch?.jobs ?? NO_JOBS;
  }

  /** The offer to resume stands until it is dismissed or something else is run. */
  get interrupted(): string | undefined {
    return this.watch?.hasWorked ? undefined : this.#interrupted;
  }

  get resumeCommand(): string | undefined {
    return this.services.preferences.agents.value.get(this.interrupted ?? '')?.resume;
  }

  dismissResume(): void {
    this.#interrupted = undefined;
  }

  override get title(): string {
    const { run, session, jobs } = this;
    if (run) return `${run.done ? `exit ${run.code ?? '?'}` : 'running'}: ${run.command}`;
    const program = (jobs.running && this.watch?.programTitle) || (jobs.agent?.name ?? jobs.running?.name);
    if (this.belongsToAgent) return [session?.record.name ?? session?.id, program].filter(Boolean).join(' · ');
    return program ?? jobs.replacement ?? basename(session?.record.shell ?? '');
  }

  /** Starts its shell, and throws when that can't be done. With a `runner`, for that caller's command. */
  start(runner?: Caller): Session {
    this.startFolder = nearestFolder(this.folder);
    const session = startShell(this, this.services, this.startFolder, this.session ?? this.#earlier, runner);
    this.#interrupted = this.interrupted;
    [this.run, this.#failure, this.#earlier] = [undefined, undefined, undefined];
    this.#follow(session);
    return session;
  }

  override wake(): void {
    if (this.session?.shell || this.run) return;
    try {
      this.start();
    } catch (error) {
      if (isFault(error)) this.services.logger.error(`starting block ${this.id}`, error);
      this.#failure = messageOf(error);
    }
  }

  override sleep(): void {
    const { session } = this;
    if (session?.shell && !session.shell.beingEnded && !this.belongsToAgent && !this.loss()) void session.end('idle');
  }

  override tick(): void {
    if (this.loss()) this.busyAt = performance.now();
    super.tick();
  }

  override refresh(): void {
    const { folder } = this;
    const root = gitRootOf(folder);
    this.#branch = { folder, name: root ? branchOf(root) : null, isCopy: copyAt(folder) !== undefined };
  }

  content(): TerminalContent {
    const { session, jobs, run, watch } = this;
    const exit = session?.record.exit;
    const withoutHooks = jobs.agent && !watch?.agent.hasHooks ? jobs.agent.id : undefined;
    if (this.#branch.folder !== this.folder) this.refresh();
    return {
      view: this.view,
      ...this.#activity,
      status: watch?.agent.status ?? 'idle',
      offersSetup: withoutHooks !== undefined && this.services.setupOffers.isDue(withoutHooks, this.workspace.env),
      branch: this.#branch.name,
      isCopy: this.#branch.isCopy,
      keepsSize: this.#keepsSize,
      run: run ?? null,
      ended: this.#failure ?? (exit && !run ? `exit ${exit.code ?? '?'}` : null),
      resume: this.resumeCommand ?? null,
    };
  }

  override facts() {
    const { session, jobs, watch } = this;
    return {
      ...this.#activity,
      agentBusy: watch?.agent.busy ?? false,
      agentStatus: jobs.agent || watch?.agent.numbers ? watch?.agent.status : null,
      tree: jobs.tree,
      prompts: session?.shell?.prompts ?? 0,
      cols: session?.record.cols,
      rows: session?.record.rows,
    };
  }

  get #activity() {
    const { session, jobs, watch } = this;
    return {
      session: session?.id ?? null,
      running: jobs.running?.name ?? null,
      agent: jobs.agent?.id ?? null,
      numbers: watch?.agent.numbers ?? null,
      refusal: watch?.agent.refusal ?? null,
      ports: jobs.ports,
    };
  }

  override saved() {
    const { id, createdAt } = (this.session ?? this.#earlier)?.record ?? {};
    return { session: id && createdAt ? { id, createdAt } : undefined, agent: this.jobs.agent?.id ?? this.interrupted };
  }

  override loss(callerBlock?: number): Loss | undefined {
    const { jobs } = this;
    const tracker = this.session?.shell?.tracker;
    // Another shell that took this one's place sends no marks, and isn't a command that goes on.
    const command =
      tracker?.phase === 'running' && !jobs.replacement ? tracker.current?.text.slice(0, 80) || this.title : undefined;
    const front =
      callerBlock === this.id && !jobs.holdsAgent ? undefined : (jobs.agent?.name ?? jobs.running?.name ?? command);
    const what = front ?? jobs.background[0]?.name;
    return what === undefined ? undefined : { kind: 'running', what };
  }

  requireSession(): Session {
    if (this.session) return this.session;
    throw new TillerError('session_exited', `Block ${this.id} has no shell. ${this.#failure ?? ''}`.trim());
  }

  /** Types through the guard, and after an Enter at the prompt waits a moment for what it starts. */
  async type(keys: string, call: SupervisedCall): Promise<void> {
    await typeKeys(this.requireSession(), keys, call);
    if (/[\r\x03]/.test(keys)) await this.watch?.untilSettled(call.deadline.within(START_MS), !keys.includes('\x03'));
  }

  resize({ cols, rows }: Size): void {
    this.#resizing = this.session?.resize({ cols, rows }) ?? this.#resizing;
  }

  override show(ui: UiConnection): void {
    super.show(ui);
    const { session } = this;
    if (!session) return;
    const lines = () => this.services.settings.get(terminalSettings).scrollback;
    this.#feed?.stop();
    if (this.#feed?.ui !== ui || this.#feed.session !== session)
      this.#feed = new TerminalFeed(this.id, session, ui, lines);
    this.#feed.start();
  }

  override hide(ui: UiConnection): void {
    super.hide(ui);
    this.#feed?.stop();
  }

  override async settled(): Promise<void> {
    await this.#resizing;
    await this.#feed?.settled();
  }

  override async close(): Promise<void> {
    this.#unfollow();
    this.jobs.end();
    if (this.session?.shell) await this.session.end('closed');
  }

  override async quit(): Promise<void> {
    if (this.belongsToAgent) this.#unfollow();
    else await this.close();
  }

  #savedSession(): Session | undefined {
    const saved = this.init.session;
    const session = saved && this.services.sessions.find(saved.id);
    return session?.record.createdAt === saved?.createdAt ? session : undefined;
  }

  #follow(session: Session): void {
    this.#unfollow();
    this.session = session;
    this.watch = new ShellWatch(session, session.requireShell(), {
      agents: () => [...this.services.preferences.agents.value.values()],
      emit: (kind, fields) =>
        this.workspace.emit(kind, { block: this.id, tab: this.workspace.tabOf(this)?.id, ...fields }),
      signal: (signal, text) => this.workspace.signal(this, signal, text),
      changed: () => this.changed(),
      changedFolder: () => this.workspace.copies.enter(this.copies),
      typed: () => {
        if (this.#keepsSize) this.changed();
        this.#keepsSize = false;
      },
      exited: (hasRunCommands) => this.#onExit(hasRunCommands),
    });
    if (this.ui) this.show(this.ui);
    this.changed();
  }

  #unfollow(): void {
    this.watch?.dispose();
    this.#feed?.stop();
  }

  /** A shell that the person left takes its block along. One that failed before any command stays, to show why. */
  #onExit(hasRunCommands: boolean): void {
    const { reason, code } = this.session?.record.exit ?? {};
    const isLeft = reason === 'shell_exited' && (hasRunCommands || code === 0) && (!this.run || this.run.done);
    if (this.belongsToAgent || isLeft || reason === 'closed') void this.workspace.close(this, 'unknown');
  }
}
