import type { Deadline } from '../../../core/deadline.ts';
import type { TerminalProcess } from '../../../process/facts.ts';
import { processFacts } from '../../../process/system.ts';
import type { LiveShell } from '../../../terminal/live-shell.ts';
import type { Session } from '../../../terminal/session.ts';
import type { Signal } from '../../protocol/scene.ts';
import type { AgentProfile } from '../../settings/agents.ts';
import { showsCancelled, showsQuestion, showsWork } from '../agent-screen.ts';
import { AgentState } from './agent-state.ts';
import { Jobs } from './jobs.ts';

/** After a command starts or ends, its processes are looked at this soon, and then with every tick. */
const CHECKS_MS = [20, 100, 300];

/** Longer than a tick, so a shell is looked at once more after its last output. */
const REST_MS = 2000;

const MAX_TEXT_LENGTH = 200;

/** The block, as its watch sees it. */
interface WatchOwner {
  agents(): AgentProfile[];
  emit(kind: string, fields: object): void;
  signal(signal: Signal | 'clear', text?: string): void;
  changed(): void;
  changedFolder(): void;
  /** The person has typed some text. */
  typed(): void;
  exited(hasRunCommands: boolean): void;
}

/** Follows one shell for its block, and turns its marks, processes and notifications into events. */
export class ShellWatch {
  readonly jobs = new Jobs((kind, fields) => this.owner.emit(kind, fields));
  readonly agent = new AgentState(() => this.shell.silentMs);
  /** What the running program has called its window. */
  programTitle = '';
  /** It has begun a command. */
  hasWorked = false;
  readonly #seen: { phase: string; command: number; cwd: string };
  readonly #unsubscribe: () => void;
  #innerCwd: string | undefined;
  #timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly session: Session,
    readonly shell: LiveShell,
    private readonly owner: WatchOwner,
  ) {
    const ended = (session.transcript.history.latest?.number ?? 0) - Number(shell.tracker.current !== undefined);
    this.#seen = { phase: '', command: ended, cwd: session.cwd };
    this.#unsubscribe = shell.onChange(() => this.#noteMarks());
    shell.listener = {
      command: (payload) => this.#onOsc(payload),
      input: (text, origin) => {
        this.agent.typed(text, this.jobs.agent !== undefined);
        if (origin === 'person' && !text.startsWith('\x1b')) owner.typed();
      },
    };
  }

  /** Asks the system what these blocks are running. */
  static async observe(blocks: readonly { watch: ShellWatch | undefined }[]): Promise<void> {
    const watches = blocks.flatMap(({ watch }) => watch ?? []).filter((watch) => watch.#mayHaveChanged);
    const families =
      watches.length > 0 ? await processFacts.families(watches.map(({ shell }) => shell.pty.leader)) : [];
    await Promise.all(watches.map((watch, index) => watch.#update(families[index] ?? [])));
  }

  /** A shell that was started inside the block's own has the say. */
  get cwd(): string {
    return this.#innerCwd ?? this.session.cwd;
  }

  /** Waits until the shell is at its prompt, or with `orProgram`, until the program that it started is known. */
  async untilSettled(limit: Deadline, orProgram: boolean): Promise<void> {
    const { shell, jobs } = this;
    while (this.#isLive && shell.tracker.phase !== 'ready' && !(orProgram && jobs.running) && !limit.expired) {
      await limit.next([shell.onChange], CHECKS_MS[0]);
      await ShellWatch.observe([{ watch: this }]);
    }
  }

  dispose(): void {
    this.#unsubscribe();
    this.shell.listener = undefined;
    for (const timer of this.#timers) clearTimeout(timer);
  }

  get #isLive(): boolean {
    return this.session.shell === this.shell && this.shell.listener !== undefined;
  }

  /** A shell that sits alone and silent at its prompt can't have changed. */
  get #mayHaveChanged(): boolean {
    const { tracker, silentMs } = this.shell;
    const isResting = tracker.marked && tracker.phase === 'ready' && this.jobs.family.length === 1;
    return this.#isLive && !(isResting && silentMs > REST_MS);
  }

  async #update(family: TerminalProcess[]): Promise<void> {
    const { shell, jobs } = this;
    if (!shell.tracker.marked) await shell.observe();
    const hasPrograms = family.length > 1 || shell.tracker.phase === 'running';
    const inner = jobs.innerShellOf(family);
    // Gemini CLI runs no hook when the person declines a tool, which ends its turn. They were told of the question.
    const mayEndUnsaid = jobs.agent?.id === 'gemini' && this.agent.busy && this.agent.hasNotified;
    const turn = this.agent.ends.count;
    const [ports, innerCwd, screen] = await Promise.all([
      hasPrograms ? processFacts.ports(family.map(({ pid }) => pid)) : [],
      inner && processFacts.cwd(inner.pid),
      jobs.agent && (!this.agent.hasHooks || mayEndUnsaid) ? shell.screen.read() : undefined,
      shell.refreshCwd(),
    ]);
    if (!this.#isLive) return;
    const summary = () =>
      [jobs.running?.name, jobs.agent?.id, jobs.ports, this.agent.shows, this.agent.ends.count].join();
    const [before, hadAgent] = [summary(), jobs.agent !== undefined];
    jobs.update(family, ports, shell, this.owner.agents());
    this.agent.shows = undefined;
    if (jobs.agent && screen && !this.agent.hasHooks)
      this.agent.shows = showsQuestion(screen) ? 'question' : showsWork(screen) ? 'work' : undefined;
    const isCancelled = mayEndUnsaid && screen && turn === this.agent.ends.count && showsCancelled(screen);
    if (isCancelled && this.agent.take({ kind: 'interrupted' })) this.owner.signal('clear');
    if (hadAgent && !jobs.holdsAgent) this.#forgetAgent();
    this.#innerCwd = shell.tracker.phase === 'running' ? innerCwd : undefined;
    this.#noteMarks();
    if (summary() !== before) this.owner.changed();
  }

  #noteMarks(): void {
    const seen = this.#seen;
    const { phase } = this.shell.tracker;
    const command = this.session.transcript.history.latest;
    if (command && command.end !== null && command.number > seen.command) {
      seen.command = command.number;
      [this.programTitle, this.#innerCwd] = ['', undefined];
      // Hooks of a program that isn't known as an agent end with it too.
      if (this.jobs.agent) this.#forgetAgent();
      else this.agent.end('exited');
      this.agent.hasNotified = false;
      this.jobs.finish();
      if (command.exitCode !== null) this.owner.emit('command.exit', { code: command.exitCode });
    }
    const { cwd } = this;
    if (cwd !== seen.cwd) {
      this.owner.emit('block.cwd', { cwd });
      this.owner.changedFolder();
    }
    if (phase === seen.phase && cwd === seen.cwd) return;
    Object.assign(seen, { phase, cwd });
    this.hasWorked ||= phase === 'running';
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers = CHECKS_MS.map((ms) => setTimeout(() => void ShellWatch.observe([{ watch: this }]), ms));
    this.owner.changed();
    if (phase !== 'exited') return;
    this.#forgetAgent();
    this.jobs.end();
    this.owner.exited(seen.command > 0);
  }

  /** An agent that has gone waits for nobody. */
  #forgetAgent(): void {
    if (this.agent.status === 'waiting') this.owner.signal('clear');
    this.agent.forget();
    this.jobs.agent = undefined;
  }

  #onOsc(payload: string): void {
    const [, number, rest = ''] = /^(\d+);(.*)$/s.exec(payload) ?? [];
    const text = rest.replace(/\p{Cc}/gu, ' ').slice(0, MAX_TEXT_LENGTH);
    // A 9 with a number after it is a progress report.
    const notifies = (number === '9' && !/^\d+(;|$)/.test(text)) || (number === '777' && text.startsWith('notify;'));
    if (number === '0' || number === '2') {
      // What a prompt sets is about the shell, and the header says that better.
      this.programTitle = this.shell.tracker.phase === 'running' ? text : '';
      this.owner.changed();
    } else if (notifies && (text === 'done' || text === 'waiting' || text === 'clear')) {
      if (text !== 'clear') this.agent.signalled(text);
      this.owner.signal(text);
    } else if (notifies && !this.agent.hasNotified) {
      // Agents repeat themselves, and say by a hook too what they say here.
      this.agent.hasNotified = true;
      const signal = /approv|permission|confirm|\binput\b|waiting/i.test(text) ? 'waiting' : 'done';
      if (!this.agent.hasHooks) this.agent.signalled(signal);
      this.owner.signal(signal, text.replace(/^notify;/, '').replace(';', ': '));
    }
  }
}
