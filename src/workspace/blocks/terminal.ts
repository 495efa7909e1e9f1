import { basename } from 'node:path';
import type { Caller } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { isFault, messageOf, TillerError } from '../../core/errors.ts';
import { processFacts } from '../../process/system.ts';
import { typeKeys } from '../../terminal/input/typing.ts';
import type { LiveShell } from '../../terminal/live-shell.ts';
import type { Size } from '../../terminal/output/screen.ts';
import type { Session } from '../../terminal/session.ts';
import { terminalSettings } from '../../terminal/settings.ts';
import type { Sender } from '../../terminal/supervisor.ts';
import type { Loss, TerminalContent } from '../shared/scene.ts';
import type { Surface } from '../window.ts';
import type { Workspace } from '../workspace.ts';
import { Block, nearestFolder, type Seed } from './block.ts';
import { branchAt } from './branch.ts';
import { Feed } from './feed.ts';
import { Jobs } from './jobs.ts';
import { startShell } from './shell-start.ts';

/** After a command starts or ends, its processes are looked at this soon, and then with every tick. */
const LOOKS_MS = [20, 100, 300];

/** How long typing an Enter waits to see what it started. */
const START_MS = 400;

/** Agents draw a spinner while they work, so one that is silent this long has stopped. */
const AGENT_SILENCE_MS = 2000;

/** Longer than a tick, so a shell is looked at once more after its last output. */
const REST_MS = 2000;

const MAX_TITLE_LENGTH = 200;

/** A session, as a block shows it. */
export class TerminalBlock extends Block {
  readonly view = 'terminal';
  readonly jobs = new Jobs((kind, fields) => this.#emit(kind, fields));
  /** Live or ended. Undefined until one was started. */
  session: Session | undefined;
  run: { command: string; done: boolean; code: number | null } | undefined;
  /** The agent that ran here before a restart. */
  interrupted: string | undefined;
  /** The session from before a restart, whose output the next one begins with. */
  #earlier: Session | undefined;
  #isAgents = false;
  #keepsSize = false;
  #failure: string | undefined;
  #programTitle = '';
  #branch: string | null = null;
  #turnBegun = false;
  #seen = { phase: '', command: 0, cwd: '' };
  #feed: Feed | undefined;
  #resizing: Promise<unknown> = Promise.resolve();
  #looks: NodeJS.Timeout[] = [];
  #unsubscribe: (() => void) | undefined;

  constructor(workspace: Workspace, seed: Seed) {
    super(workspace, seed);
    const earlier = seed.session && workspace.surroundings.sessions.find(seed.session.id);
    if (earlier?.record.createdAt === seed.session?.createdAt) this.#earlier = earlier;
    this.interrupted = seed.agent;
  }

  /** A block for a session that an agent made. */
  static showing(workspace: Workspace, session: Session): TerminalBlock {
    const block = new TerminalBlock(workspace, { folder: session.cwd });
    block.#isAgents = block.#keepsSize = true;
    block.#follow(session);
    return block;
  }

  override get folder(): string {
    return this.session?.cwd ?? this.startFolder;
  }

  override get title(): string {
    const { run, session, jobs } = this;
    if (run) return `${run.done ? `exit ${run.code ?? '?'}` : 'running'}: ${run.command}`;
    const program = (jobs.running && this.#programTitle) || (jobs.agent?.name ?? jobs.running?.name);
    if (this.#isAgents) return [session?.record.name ?? session?.id, program].filter(Boolean).join(' · ');
    return program ?? basename(session?.record.shell ?? '');
  }

  get belongsToAgent(): boolean {
    return this.#isAgents;
  }

  /** From a prompt's Enter until the agent signals, falls silent or ends. */
  get agentBusy(): boolean {
    this.#turnBegun &&=
      this.jobs.agent !== undefined && (this.session?.shell?.silentMs ?? AGENT_SILENCE_MS) < AGENT_SILENCE_MS;
    return this.#turnBegun;
  }

  endTurn(): void {
    this.#turnBegun = false;
  }

  /** Starts its shell, and throws when that can't be done. With a `runner`, for that caller's command. */
  start(runner?: Caller): Session {
    this.startFolder = nearestFolder(this.folder);
    const session = startShell(this, this.startFolder, this.session ?? this.#earlier, runner);
    [this.run, this.#failure, this.#earlier] = [undefined, undefined, undefined];
    this.#follow(session);
    return session;
  }

  override wake(): void {
    if (this.session?.shell || this.run) return;
    try {
      this.start();
    } catch (error) {
      if (isFault(error)) this.workspace.surroundings.logger.error(`starting block ${this.id}`, error);
      this.#failure = messageOf(error);
    }
  }

  override sleep(): void {
    const { session } = this;
    if (session?.shell && !session.shell.beingEnded && !this.#isAgents && !this.loss()) void session.end('idle');
  }

  override tick(): void {
    if (this.loss()) this.busyAt = performance.now();
    super.tick();
  }

  override refresh(): void {
    this.#branch = branchAt(this.folder);
  }

  content(): TerminalContent {
    const { session, jobs, run } = this;
    const exit = session?.record.exit;
    const resume = this.workspace.surroundings.preferences.agents.value.get(this.interrupted ?? '')?.resume;
    return {
      view: this.view,
      session: session?.id ?? null,
      running: jobs.running?.name ?? null,
      agent: jobs.agent?.id ?? null,
      branch: this.#branch,
      ports: jobs.ports,
      keepsSize: this.#keepsSize,
      run: run ?? null,
      ended: this.#failure ?? (exit && !run ? `exit ${exit.code ?? '?'}` : null),
      resume: resume ?? null,
    };
  }

  override facts() {
    const { session, jobs } = this;
    return {
      running: jobs.running?.name ?? null,
      agent: jobs.agent?.id ?? null,
      agentBusy: this.agentBusy,
      tree: jobs.tree,
      ports: jobs.ports,
      prompts: session?.shell?.prompts ?? 0,
      session: session?.id ?? null,
      cols: session?.record.cols,
      rows: session?.record.rows,
    };
  }

  override saved() {
    const { id, createdAt } = (this.session ?? this.#earlier)?.record ?? {};
    return { session: id && createdAt ? { id, createdAt } : undefined, agent: this.jobs.agent?.id ?? this.interrupted };
  }

  override loss(callerBlock?: number): Loss | undefined {
    const { jobs } = this;
    const tracker = this.session?.shell?.tracker;
    const command = tracker?.phase === 'running' ? tracker.current?.text.slice(0, 80) || this.title : undefined;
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
  async type(keys: string, sender: Sender, deadline: Deadline): Promise<void> {
    const session = this.requireSession();
    const shell = session.requireShell();
    await typeKeys(session, keys, sender, deadline);
    const limit = deadline.within(START_MS);
    const isStarting = () =>
      keys.includes('\x03') ? shell.tracker.phase !== 'ready' : shell.tracker.phase !== 'ready' && !this.jobs.running;
    while (/[\r\x03]/.test(keys) && session.shell && isStarting() && !limit.expired) {
      await limit.next([shell.onChange], LOOKS_MS[0]);
      await observeAll([this]);
    }
  }

  resize({ cols, rows }: Size): void {
    this.#resizing = this.session?.resize({ cols, rows }) ?? this.#resizing;
  }

  override show(surface: Surface): void {
    super.show(surface);
    const { session, workspace } = this;
    if (!session) return;
    const lines = () => workspace.surroundings.settings.get(terminalSettings).scrollback;
    this.#feed?.stop();
    if (this.#feed?.surface !== surface || this.#feed.session !== session)
      this.#feed = new Feed(this.id, session, surface, lines);
    this.#feed.start();
  }

  override hide(surface: Surface): void {
    super.hide(surface);
    this.#feed?.stop();
  }

  override async settled(): Promise<void> {
    await this.#resizing;
    await this.#feed?.settled();
  }

  override async close(): Promise<void> {
    this.#letGo();
    this.jobs.end();
    // What the person made a daemon of, such as an ssh-agent or tmux, outlives its terminal.
    if (this.session?.shell) await this.session.end('closed', { daemons: this.#isAgents });
  }

  override async quit(): Promise<void> {
    if (this.#isAgents) this.#letGo();
    else await this.close();
  }

  /** Takes in what the shell's marks have said. */
  noteMarks(): void {
    const { session } = this;
    const seen = this.#seen;
    const phase = session?.shell?.tracker.phase ?? 'exited';
    const command = session?.transcript.history.latest;
    if (command && command.end !== null && command.number > seen.command) {
      seen.command = command.number;
      this.#programTitle = '';
      this.jobs.finish();
      if (command.exitCode !== null) this.#emit('command.exit', { code: command.exitCode });
    }
    if (this.folder !== seen.cwd) this.#emit('block.cwd', { cwd: this.folder });
    if (phase === seen.phase && this.folder === seen.cwd) return;
    Object.assign(seen, { phase, cwd: this.folder });
    if (phase === 'running') this.interrupted = undefined;
    for (const timer of this.#looks) clearTimeout(timer);
    this.#looks = LOOKS_MS.map((ms) => setTimeout(() => void observeAll([this]), ms));
    if (this.surface) this.refresh();
    if (phase === 'exited') this.#onExit();
    this.changed();
  }

  #follow(session: Session): void {
    this.#letGo();
    const shell = session.requireShell();
    this.session = session;
    this.#seen = { phase: '', command: session.transcript.history.latest?.number ?? 0, cwd: session.cwd };
    if (shell.tracker.current) this.#seen.command--;
    shell.listener = {
      command: (payload) => this.#onCommand(payload),
      input: (text, origin) => {
        if (this.jobs.agent && /(?<!\x1b)\r/.test(text)) this.#turnBegun = true;
        if (origin === 'agent' || !this.#keepsSize || text.startsWith('\x1b')) return;
        this.#keepsSize = false;
        this.changed();
      },
    };
    const unsubscribe = shell.onChange(() => this.noteMarks());
    this.#unsubscribe = () => {
      unsubscribe();
      shell.listener = undefined;
    };
    if (this.surface) this.show(this.surface);
    this.changed();
  }

  #letGo(): void {
    this.#unsubscribe?.();
    this.#feed?.stop();
    for (const timer of this.#looks) clearTimeout(timer);
  }

  /** A shell that the person left takes its block along. One that never came to a prompt stays, to show why. */
  #onExit(): void {
    const { exit } = this.session?.record ?? {};
    const hasWorked = this.#seen.command > 0 || exit?.code === 0;
    this.jobs.end();
    const isLeft = exit?.reason === 'shell_exited' && hasWorked && (!this.run || this.run.done);
    if (this.#isAgents || isLeft || exit?.reason === 'closed') void this.workspace.close(this, 'unknown');
  }

  #onCommand(payload: string): void {
    const [, number, rest = ''] = /^(\d+);(.*)$/s.exec(payload) ?? [];
    const text = rest.replace(/\p{Cc}/gu, ' ').slice(0, MAX_TITLE_LENGTH);
    if (number === '0' || number === '2') {
      // What a prompt sets is about the shell, and the header says that better.
      this.#programTitle = this.session?.shell?.tracker.phase === 'running' ? text : '';
      this.changed();
    } else if (number === '9' && text === 'clear') {
      this.workspace.clearSignals([this]);
    } else if ((number === '9' && !/^\d+(;|$)/.test(text)) || (number === '777' && text.startsWith('notify;'))) {
      const signal = text === 'waiting' ? text : 'done';
      this.endTurn();
      // A program that repeats itself in a loop must not flood the events.
      if (this.signal !== signal || text === signal)
        this.workspace.signal(this, signal, text === signal ? '' : text.replace(/^notify;/, '').replace(';', ': '));
    }
  }

  #emit(kind: string, fields: object): void {
    this.workspace.emit(kind, { block: this.id, tab: this.workspace.tabOf(this)?.id, ...fields });
  }
}

/** Asks the system what these blocks are running. Those that sit alone at a prompt can't have changed. */
export async function observeAll(blocks: readonly Block[]): Promise<void> {
  const live = blocks.flatMap((block): [TerminalBlock, LiveShell][] => {
    const shell = block instanceof TerminalBlock ? block.session?.shell : undefined;
    if (!shell || !(block instanceof TerminalBlock) || !shell.listener) return [];
    const isAtRest =
      shell.tracker.marked &&
      shell.tracker.phase === 'ready' &&
      block.jobs.family.length === 1 &&
      shell.silentMs > REST_MS;
    return isAtRest ? [] : [[block, shell]];
  });
  if (live.length === 0) return;
  const families = await processFacts.families(live.map(([, { pty }]) => pty.leader));
  const looks = live.map(async ([block, shell], index) => {
    const family = families[index] ?? [];
    if (!shell.tracker.marked) await shell.observe();
    const hasPrograms = family.length > 1 || shell.tracker.phase === 'running';
    const [ports] = await Promise.all([
      hasPrograms ? processFacts.ports(family.map(({ pid }) => pid)) : [],
      shell.refreshCwd(),
    ]);
    if (block.session?.shell !== shell || !shell.listener) return;
    const { jobs, workspace } = block;
    const summary = () => [jobs.running?.name, jobs.agent?.id, jobs.ports].join();
    const before = summary();
    jobs.take(family, ports, shell, [...workspace.surroundings.preferences.agents.value.values()]);
    block.noteMarks();
    if (summary() !== before) workspace.changed();
  });
  await Promise.all(looks);
}
