import type { CommandRecord } from './history.ts';
import { InterruptDetector, type JobReport } from './interrupt-detector.ts';
import { LOG_MARKS } from './output/sequence.ts';
import type { Mark } from './shell/marks.ts';
import type { Transcript } from './transcript.ts';

/**
 * - `starting`: the dotfiles are running.
 * - `prompting`: a command is over, and the prompt's hooks are running.
 * - `ready`: the shell reads a line.
 * - `submitted`: a line was entered, and no command has begun.
 * - `running`: a command has begun.
 */
type Phase = 'starting' | 'prompting' | 'ready' | 'submitted' | 'running' | 'exited';

export type TrackerStore = Pick<
  Transcript,
  'position' | 'append' | 'textSince' | 'lineAfter' | 'addCommand' | 'saveCommand'
>;

/**
 * Turns a shell's marks into commands with a start, an end and an exit code. Marks don't come in pairs: a pasted
 * block starts several times and ends once, a syntax error ends without starting, and most ends are reported twice.
 */
export class CommandTracker {
  readonly interrupts = new InterruptDetector();
  phase: Phase = 'starting';
  /** Whether the shell reports its prompts. */
  marked = false;
  current: CommandRecord | undefined;
  /** The current command was given by file, so only the run mark starts it. */
  #byFile = false;
  /** The command that has just ended, until the next prompt. */
  #ended: CommandRecord | undefined;
  #inputStart = 0;
  /** The last line that was entered isn't known as a command: not yet, or in a shell without marks, not ever. */
  untracked = false;
  /** A line was entered while a command ran. If the command didn't read it, the shell will run it next. */
  typedAhead = false;
  /** Keys were pressed since the last command that was given by file. */
  typedSinceRun = false;
  /** The program went back to its prompt without starting the command that was last given by file. */
  runWasIgnored = false;

  constructor(
    private readonly store: TrackerStore,
    public cwd: string,
    /** For an inner shell. */
    private readonly place?: Pick<CommandRecord, 'where' | 'host'>,
  ) {}

  /** A line was entered and nothing has begun, so the next line may be the rest of it. */
  get mayContinueLine(): boolean {
    return this.phase === 'submitted' && this.marked && !this.current;
  }

  /** Until its run mark, whatever ends is an earlier command, and says nothing about the one given by file. */
  get awaitsRunMark(): boolean {
    return this.#byFile && this.phase === 'submitted';
  }

  keysPressed(keys: string): void {
    this.typedSinceRun = true;
    this.interrupts.input(keys);
    // Ctrl+C at the prompt empties the terminal's input and draws a new prompt, so the next line has to wait for that.
    if (keys.includes('\x03') && this.phase === 'ready') this.phase = 'prompting';
  }

  /** Enter was pressed. From now on the session must not pass for idle, though the shell has said nothing yet. */
  submit(): void {
    this.typedAhead = this.phase !== 'ready';
    if (this.typedAhead) return;
    this.phase = 'submitted';
    this.untracked = true;
  }

  /** The line that runs `text` from a file is about to be typed. */
  submitByFile(text: string): CommandRecord {
    this.phase = 'submitted';
    this.#byFile = true;
    this.untracked = false;
    this.runWasIgnored = false;
    this.typedSinceRun = false;
    this.#inputStart = this.store.position;
    this.current = this.#add(text);
    return this.current;
  }

  /** Takes the operating system's word where the shell sends no marks, or a dotfile has removed them. */
  infer({ atPrompt, quiet }: { atPrompt: boolean; quiet: boolean }): void {
    if (this.awaitsRunMark) {
      if (atPrompt && quiet) this.#becomeReady();
    } else if (atPrompt) {
      if (this.phase !== 'running') this.typedAhead = false;
      if (!this.marked || this.phase === 'prompting') this.#becomeReady();
    } else if (!this.marked && (this.phase === 'ready' || (this.phase === 'starting' && quiet))) {
      this.phase = 'submitted';
    }
  }

  moveTo(cwd: string): void {
    this.cwd = cwd;
  }

  /** `code` is for a command that was still running. */
  exit(code: number | null): void {
    this.#finish(code);
    this.phase = 'exited';
  }

  mark(mark: Mark): void {
    if (this.phase === 'exited') return;
    if (mark.kind === 'prompt') this.#onPrompt(mark.cwd);
    else if (mark.kind === 'input') this.#onInput(mark.code);
    else if (mark.kind === 'start' && !this.current) this.#begin(this.#add((mark.text ?? this.#typedText()).trim()));
    else if (mark.kind === 'run' && this.current && this.awaitsRunMark) this.#begin(this.current);
    else if (mark.kind === 'end') this.#onEnd(mark.code, mark.cwd);
    else if (mark.kind === 'jobs') this.#onJobs(mark);
  }

  #onJobs(jobs: JobReport): void {
    this.interrupts.report(jobs);
    // zsh ends a typed command before any hook can tell of its jobs.
    const command = this.#ended;
    if (command?.exitCode !== 0) return;
    command.exitCode = this.interrupts.exitCode(command.text, 0, this.marked);
    if (command.exitCode !== 0) this.store.saveCommand(command);
  }

  #onPrompt(cwd: string): void {
    this.marked = true;
    this.#ended = undefined;
    this.untracked = false;
    this.cwd = cwd;
    if (this.awaitsRunMark) return;
    this.#finish(null);
    this.phase = 'prompting';
    this.store.append(LOG_MARKS.prompt);
  }

  #onInput(code: number | undefined): void {
    if (this.phase === 'running' && !this.#byFile && code !== undefined) this.#onEnd(code, this.cwd);
    // The prompt is also drawn again after a resize or a completion list, which changes nothing.
    if (this.phase !== 'prompting' && this.phase !== 'ready') return;
    this.store.append(LOG_MARKS.input);
    this.#becomeReady();
  }

  #onEnd(code: number, cwd: string): void {
    if (this.awaitsRunMark) return;
    if (this.phase === 'submitted' && this.marked) this.#recordRejectedLine();
    if (!this.current) return;
    this.cwd = cwd;
    this.#ended = this.current;
    this.#finish(this.interrupts.exitCode(this.current.text, code, this.marked));
    this.phase = 'prompting';
  }

  /** A line that the shell couldn't parse is a command too, whose output is the complaint. An empty line isn't. */
  #recordRejectedLine(): void {
    const text = this.#typedText().split('\n', 1)[0]?.trim();
    this.interrupts.begin();
    if (text) this.current = this.#add(text);
  }

  #add(text: string): CommandRecord {
    return Object.assign(this.store.addCommand(text, this.cwd), this.place);
  }

  #typedText(): string {
    return this.store.textSince(this.#inputStart);
  }

  #becomeReady(): void {
    if (this.phase === 'running' || this.phase === 'exited') return;
    if (this.awaitsRunMark) this.runWasIgnored = true;
    this.#finish(null);
    this.phase = 'ready';
    this.#inputStart = this.store.position;
  }

  #begin(command: CommandRecord): void {
    this.interrupts.begin();
    this.#ended = undefined;
    this.store.append(LOG_MARKS.output);
    command.start = this.store.position;
    this.current = command;
    this.phase = 'running';
    this.untracked = false;
    this.store.saveCommand(command);
  }

  #finish(code: number | null): void {
    const command = this.current;
    if (!command) return;
    command.start ??= this.store.lineAfter(this.#inputStart);
    command.end = this.store.position;
    command.exitCode = code;
    command.durationMs = Date.now() - command.startedAt;
    command.cwd = this.cwd;
    this.current = undefined;
    this.#byFile = false;
    this.untracked = false;
    this.store.append(LOG_MARKS.end);
    this.store.saveCommand(command);
  }
}
