import { realpath } from 'node:fs/promises';
import type { Origin } from '../core/caller.ts';
import { Emitter } from '../core/emitter.ts';
import { SerialQueue } from '../core/serial-queue.ts';
import type { TerminalProcess } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import { type Activity, probeActivity } from './activity.ts';
import { EchoLabel } from './echo.ts';
import type { CommandRecord } from './history.ts';
import { ShellDetector } from './inner/detector.ts';
import { innerDialect } from './inner/scripts.ts';
import { InnerShells } from './inner/stack.ts';
import { LineDraft } from './input/draft.ts';
import { Scanner } from './output/scanner.ts';
import { type Resize, Screen, type Size } from './output/screen.ts';
import { Pty } from './pty.ts';
import { type Dialect, plainDialect } from './shell/dialects.ts';
import type { Launch } from './shell/launch.ts';
import { parseMark } from './shell/marks.ts';
import { ExportedVariables } from './shell/variables.ts';
import { hasArgumentsOf, StartupWatch } from './startup.ts';
import { CommandTracker } from './tracker.ts';
import type { Transcript } from './transcript.ts';

export type SessionState = 'starting' | 'idle' | 'running' | 'waiting_input' | 'exited';

/** Input takes a moment to wake its reader, so the system's account is only trusted after this much silence. */
export const SETTLE_MS = 15;

/** The silence after which a program that accepts input counts as quiet, and a missing mark as never coming. */
export const QUIET_MS = 1000;

/** How long a new shell's dotfiles may take before callers go on without its prompt. */
export const STARTUP_MS = 10_000;

/** A reply to a question, or a dev server's shortcut, as against a line for a shell or a REPL. */
const SHORT_ANSWER = /^\s*(?:.?|yes|no|rs)\s*$/i;

/** A full-screen program draws by small changes, so its output can't be skipped and is parsed as it comes. */
const FULL_SCREEN_BACKLOG_BYTES = 64 * 1024;

const KEPT_SIZES = 500;

/** The time since the last read or write. What the system says of a shell holds only until the next. */
interface Silence {
  since: number;
  /** All who ask while it is under way share it. */
  probe?: Promise<Activity>;
  activity?: Activity;
  /** A caller has been told that the shell waits for input. */
  waitReported?: boolean;
}

/** A shell that is running: its terminal, and what is known about what it is doing. */
export class LiveShell {
  readonly pty: Pty;
  readonly screen: Screen;
  /** Others read the fields of these three, and don't set them. */
  readonly tracker: Readonly<CommandTracker>;
  readonly draft: Readonly<LineDraft> = new LineDraft();
  readonly variables: Readonly<ExportedVariables>;
  readonly inner: InnerShells;
  readonly detector = new ShellDetector(this);
  /** Input from callers is queued. A person's keystrokes never wait. */
  readonly queue = new SerialQueue();
  beingEnded = false;
  /** Whether an agent typed or entered the command line that is running, or ran last. */
  enteredByAgent = false;
  /** Whether a line has been entered into the command that is running. */
  receivedLine = false;
  /** When it was first typed into after its dotfiles, in milliseconds since the epoch. */
  firstUsedAt: number | undefined;
  /** How many prompts it has shown. */
  prompts = 0;
  /** Every recent size and where it began, so that output can be shown again as it was. */
  readonly sizes: Resize[];
  /** The block that shows it, which hears of titles and notifications, and of all input. */
  listener: { command(payload: string): void; input(text: string, origin: Origin): void } | undefined;
  readonly #changed = new Emitter();
  /** Fires when the state may have changed. Output alone doesn't fire it. */
  readonly onChange = this.#changed.subscribe;
  readonly #scanner: Scanner;
  #echo: EchoLabel | undefined;
  /** Where the echo of the unsent line begins in the log. */
  #draftStart = 0;
  #draftPrompt = '';
  #silence: Silence = { since: performance.now() };
  #inputAt = -Infinity;
  /** The process group that shows the prompt. Behind a wrapper script it isn't the leader's. */
  #promptGroup: number | undefined;
  readonly #startup = new StartupWatch(this);
  readonly #startedAt = performance.now();
  /** While this command runs, the shell's actual folder is not the session's. */
  #inOwnFolder: CommandRecord | undefined;

  constructor(
    readonly launch: Launch,
    readonly transcript: Transcript,
    onExit: (code: number) => void,
    onMove: () => void,
  ) {
    const { size } = transcript;
    this.tracker = new CommandTracker(transcript, launch.cwd);
    this.inner = new InnerShells({
      store: transcript,
      own: this.tracker,
      write: (input) => this.#write(input),
      moved: onMove,
    });
    this.variables = new ExportedVariables(launch.folder, launch.plainEnv);
    this.sizes = [{ position: 0, ...size }];
    this.screen = new Screen(transcript.log, size, {
      modes: () => this.modes.replay(),
      answer: (text) => this.#write(text),
    });
    this.#scanner = new Scanner(launch.secret, {
      output: (bytes) => this.inner.holds(bytes) || (this.#echo ? this.#echo.pass(bytes) : transcript.append(bytes)),
      mark: (payload, secret) => this.#onMark(payload, secret),
      knows: (secret) => this.inner.knows(secret),
      query: () => void this.screen.catchUp(),
      command: (payload) => this.listener?.command(payload),
    });
    this.pty = new Pty(
      { ...launch, ...size },
      {
        data: (bytes) => this.#onData(bytes),
        exit: (code) => {
          this.#scanner.end();
          // A command that ends its shell, as `exit 3` does, has the shell's code. One that we cut off has none.
          this.inner.close(0, code, this.beingEnded);
          this.tracker.exit(this.beingEnded ? null : code);
          onExit(code);
          this.#changed.fire();
        },
      },
    );
    transcript.onStallChange(() => {
      this.pty.setPaused(transcript.stalled);
      this.#changed.fire();
    });
  }

  get modes() {
    return this.#scanner.modes;
  }

  /** The tracker of the shell that takes the next command, which is an inner shell while one is open. */
  get front(): Readonly<CommandTracker> {
    return this.inner.front;
  }

  /** That shell's. One that never sent its marks is treated as a plain one. */
  get dialect(): Dialect {
    if (this.inner.top) return innerDialect(this.inner.top.family);
    return this.tracker.marked ? this.launch.dialect : plainDialect;
  }

  get state(): SessionState {
    const { phase } = this.front;
    if (phase === 'exited') return 'exited';
    if (phase === 'ready' || phase === 'prompting') return 'idle';
    if (this.activity?.waiting || this.lineIsIncomplete || this.#dotfileAsks) return 'waiting_input';
    return phase === 'starting' ? 'starting' : 'running';
  }

  /** It is held up in its dotfiles, and nobody has typed anything to help it on. */
  get isStuckStarting(): boolean {
    const isHeldUp = this.state === 'waiting_input' || performance.now() - this.#startedAt >= STARTUP_MS;
    return this.tracker.phase === 'starting' && isHeldUp && this.msSinceInput === Infinity;
  }

  /** Its dotfiles started tmux or the like, so closing it only detaches from that. */
  get onlyAttaches(): boolean {
    return this.tracker.phase === 'starting' && this.modes.fullScreen && this.#startup.showsMultiplexer;
  }

  get promptGroup(): number {
    return this.#promptGroup ?? this.pty.leader;
  }

  /** Whether the process that was started as the shell has become another program, as by `exec`. */
  isReplacedBy(process: TerminalProcess): boolean {
    return process.pid === this.pty.leader && this.tracker.marked && !hasArgumentsOf(this.launch, process);
  }

  /** A full-screen program counts also while it draws, as tmux does for its clock. */
  get #dotfileAsks(): boolean {
    if (this.tracker.phase !== 'starting') return false;
    if (this.modes.fullScreen && performance.now() - this.#startedAt >= QUIET_MS && this.silentMs >= SETTLE_MS)
      return true;
    return this.activity?.acceptsInput === true && this.isQuiet;
  }

  /** A line was entered, and instead of running it the shell went back to reading. */
  get lineIsIncomplete(): boolean {
    return this.tracker.mayContinueLine && this.activity?.acceptsInput === true && this.#shellHasKeyboard;
  }

  /** What the last `observe` found, unless there has been traffic since. */
  get activity(): Activity | undefined {
    return this.#silence.activity;
  }

  /** An editor in a window of its own is only told from a script that git calls by how long it takes. */
  get waitingEditor(): string | undefined {
    const { editor, acceptsInput } = this.activity ?? {};
    return acceptsInput || this.isQuiet ? editor : undefined;
  }

  /** The unsent line as the terminal shows it, which after completion or a recall isn't what was typed. */
  get shownLine(): string {
    const line = this.transcript.textSince(this.#draftStart).trimEnd().split('\n').at(-1) ?? '';
    // After a resize or a list of completions, the shell draws its prompt again. A variable starts as `$ ` does.
    const prompt = this.#draftPrompt.trimEnd().replace(/^\$$/, '$ ');
    return line.startsWith(prompt) ? line.slice(prompt.length).trimStart() : line;
  }

  /** Who has typed a line here that hasn't been entered. */
  unsentLineAuthor(): Origin | undefined {
    const { draft } = this;
    const echoMayBeLate = this.state !== 'idle' && this.msSinceInput < QUIET_MS;
    if (!draft.author || draft.certain || echoMayBeLate) return draft.author;
    // Keys that a program acted on, such as the q that ends a pager, leave no echo on the last line.
    const lastLine = this.transcript.textSince(0).split('\n').at(-1);
    // A shell without a line editor prints its prompt after such an echo, and others redraw the line after their prompt.
    const echo = this.front.marked ? `${draft.text.trimEnd()}  ` : draft.text;
    if (!draft.text.trim() || !`${lastLine}  `.includes(echo)) draft.clear();
    return draft.author;
  }

  get silentMs(): number {
    return performance.now() - this.#silence.since;
  }

  get isQuiet(): boolean {
    return this.silentMs >= QUIET_MS;
  }

  get msSinceInput(): number {
    return performance.now() - this.#inputAt;
  }

  /** It waits for input, and no caller has been told. One who has been can block until the wait is over. */
  get hasNewWait(): boolean {
    return this.state === 'waiting_input' && !this.#silence.waitReported;
  }

  acknowledgeWait(): void {
    if (this.state === 'waiting_input') this.#silence.waitReported = true;
  }

  /** Any other program might do anything with a shell's options, or with Ctrl+C. */
  get isKnownShell(): boolean {
    return this.launch.dialect.marks || /\/(sh|dash|ash|m?ksh)$/.test(this.launch.program);
  }

  type(input: string | Buffer, origin: Origin): void {
    const text = input.toString();
    const { front } = this;
    const startsLine = !this.draft.author;
    front.keysPressed(text);
    if (this.tracker.phase !== 'starting') this.firstUsedAt ??= Date.now();
    if (text === '\x03') this.pty.discardUnsent();
    // Ctrl+C makes bash give up its start-up file, hooks and all.
    if (text.includes('\x03')) this.#startup.isReadingDotfiles = false;
    if (startsLine) this.#draftStart = this.transcript.position;
    if (startsLine && front.phase === 'ready')
      this.#draftPrompt = this.transcript.textSince(0).split('\n').at(-1) ?? '';
    this.transcript.inputStart = this.#draftStart;
    const isAgents = origin === 'agent' || this.draft.author === 'agent';
    // Keys in a full-screen program make up no line.
    const entered = this.modes.fullScreen ? [] : this.draft.type(text, origin, front.phase === 'ready');
    // A line that is typed ahead may be the shell's next, and doesn't undo who began the present one.
    if (entered.length > 0) this.enteredByAgent = isAgents || (this.enteredByAgent && this.tracker.phase !== 'ready');
    if (entered.length > 0 && this.tracker.phase === 'ready') this.receivedLine = false;
    else if (entered.some((line) => !SHORT_ANSWER.test(line))) this.receivedLine = true;
    this.inner.typed(text, entered, origin);
    this.detector.typed(entered, startsLine);
    for (const _ of entered) front.submit();
    this.#inputAt = performance.now();
    this.#write(input);
    this.listener?.input(text, origin);
    this.#changed.fire();
  }

  /** Starts the command that is in the command file. The shell must be at an empty prompt. */
  runFile(text: string, origin: Origin, hasOwnFolder = false): CommandRecord {
    this.enteredByAgent = origin === 'agent' || (this.enteredByAgent && this.tracker.phase !== 'ready');
    this.receivedLine = false;
    this.transcript.inputStart = undefined;
    const command = this.front.submitByFile(text);
    if (this.front === this.tracker) this.#inOwnFolder = hasOwnFolder ? command : undefined;
    this.inner.begin(text, origin);
    this.detector.begin(text, true);
    this.#echo = new EchoLabel(this.transcript, this.dialect.runLine, command.text);
    this.#inputAt = performance.now();
    this.#write(`${this.dialect.beforeRun ?? ''}${this.dialect.runLine}\r`);
    this.#changed.fire();
    return command;
  }

  async resize(size: Size): Promise<void> {
    await this.screen.resize(size);
    if (this.sizes.push({ position: this.transcript.position, ...size }) > KEPT_SIZES) this.sizes.shift();
    this.pty.resize(size);
    this.#changed.fire();
  }

  /** Asks the operating system what the shell is doing, where the marks leave that open. */
  async observe(): Promise<void> {
    const { phase, marked, typedAhead } = this.front;
    const known = phase === 'exited' || (phase === 'ready' && marked && !typedAhead && !this.detector.hasLostShell);
    if (known || this.silentMs < SETTLE_MS || this.transcript.stalled) return;
    const silence = this.#silence;
    // To a busy runtime every shell seems silent, and probing them all would make it busier still.
    this.pty.drain();
    if (silence !== this.#silence) return;
    silence.probe ??= probeActivity(this.pty).finally(() => delete silence.probe);
    const probed = await silence.probe;
    const activity = silence === this.#silence ? await this.detector.look(probed) : probed;
    const stillStarting =
      phase === 'starting' && this.launch.dialect.marks && (await this.#startup.marksMayStillCome(activity));
    // The prompt that a program printed just before it blocked may not have been read yet.
    this.pty.drain();
    if (silence !== this.#silence || this.screen.busy || this.pty.unsentBytes > 0) return;
    const before = this.tracker.phase;
    silence.activity = activity;
    if (!stillStarting) this.#inferPhase(activity);
    if (this.tracker.phase !== before) this.#changed.fire();
  }

  /** Marks give the folder only between commands. Theirs is kept while it holds, as it has the links unresolved. */
  async refreshCwd(): Promise<void> {
    const { tracker } = this;
    const isKnown = () => tracker.marked && (tracker.phase !== 'running' || this.#inOwnFolder?.end === null);
    const actual = isKnown() ? undefined : await processFacts.cwd(this.pty.leader);
    const moved = actual && actual !== (await realpath(tracker.cwd).catch(() => undefined));
    if (moved && !isKnown()) tracker.moveTo(actual);
  }

  get #shellHasKeyboard(): boolean {
    return this.activity?.foreground?.group === this.promptGroup;
  }

  #inferPhase({ foreground, acceptsInput }: Activity): void {
    const { tracker } = this;
    if (!tracker.marked && acceptsInput !== false) this.#promptGroup ??= foreground?.group;
    const atPrompt = this.#shellHasKeyboard && (tracker.marked ? acceptsInput === true : acceptsInput !== false);
    tracker.infer({ atPrompt, quiet: this.isQuiet });
    if (!this.front.awaitsRunMark) this.#echo = undefined;
  }

  #onData(bytes: Buffer): void {
    this.#silence = { since: performance.now() };
    this.front.interrupts.output(bytes);
    this.#scanner.scan(bytes);
    if (this.modes.fullScreen && this.screen.backlog > FULL_SCREEN_BACKLOG_BYTES) void this.screen.catchUp();
  }

  #onMark(payload: string, secret: string): void {
    const mark = parseMark(payload);
    const tracker = mark && this.inner.route(mark, secret);
    if (!mark || !tracker) return void this.#changed.fire();
    if (mark.kind === 'variables') {
      this.variables.collect(mark.number, mark.whole);
      return;
    }
    if (mark.kind === 'dotfiles') this.#startup.isReadingDotfiles = mark.running;
    if (mark.kind === 'run') {
      this.#echo?.finish();
      this.#echo = undefined;
    }
    if (mark.kind === 'prompt') {
      if (this.prompts++ === 0) this.variables.noteDotfiles();
      this.#promptGroup = undefined;
      this.draft.doubt();
    }
    tracker.mark(mark);
    this.#changed.fire();
  }

  #write(input: string | Buffer): void {
    this.#silence = { since: performance.now() };
    this.pty.write(Buffer.from(input));
  }
}
