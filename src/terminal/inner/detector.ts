import { pidExists } from '../../process/identity.ts';
import type { Activity } from '../activity.ts';
import type { Screen } from '../output/screen.ts';
import type { Pty } from '../pty.ts';
import { pagersOff } from '../shell/environment.ts';
import type { Launch } from '../shell/launch.ts';
import type { Transcript } from '../transcript.ts';
import { type Candidate, findShell } from './find-shell.ts';
import { openerIn } from './openers.ts';
import { isSamePrompt, isShellPrompt, mayAsk, promptOn } from './prompt.ts';
import { setUpCode } from './scripts.ts';
import type { InnerShells } from './stack.ts';

/** How long text must stand to count as a prompt on another terminal: with a line editor behind it, and without. */
const STEADY_MS = { edited: 40, plain: 250 };

/** How long a login may be silent before it counts as quiet, and a probe may go unanswered. */
const LOGIN_MS = 5000;

/** How long a shell may take to print a mark that is due. */
const REPORT_MS = 500;

const LAST_LINE_BYTES = 4096;

/** Commands that read the terminal without showing a prompt. */
const READS_SILENTLY = /(?:^|[;&\n])\s*(?:read\b[^<\n]*|cat(?:\s*>+\s*\S+)?\s*)$/;

interface Watched {
  readonly pty: Pty;
  readonly screen: Screen;
  readonly launch: Launch;
  readonly transcript: Transcript;
  readonly inner: InnerShells;
  readonly modes: { fullScreen: boolean; bracketedPaste: boolean };
  readonly promptGroup: number;
  readonly silentMs: number;
  readonly msSinceInput: number;
  readonly queue: { busy: boolean };
  unsentLineAuthor(): unknown;
}

/** Watches a running command for a shell that it opens, and enters that shell once it is known to be at its prompt. */
export class ShellDetector {
  /** A caller has a command for the shell, so it is entered even if it was opened by typing. */
  isWanted = false;
  /** The command that is watched, or in sh the line, which is no command until it has ended. */
  #command = { text: '', isRun: false };
  /** The last line that was typed at what looked like a shell's prompt. Whatever shows next may be its doing. */
  #typed: { prompt: string; line: string } | undefined;
  #promptOfDraft = '';
  /** Where the log ended when there was last found to be no prompt. */
  #judgedAt = -1;
  #acceptedInput: Activity['acceptsInput'] = false;
  /** A shell that didn't answer isn't probed again until something else has been typed. */
  #hasProbed = false;

  constructor(private readonly shell: Watched) {}

  /** Whether a look that is still to come may find a shell. */
  get isUndecided(): boolean {
    return (
      this.shell.inner.isEntering ||
      (this.#mayFind && this.#judgedAt !== this.shell.transcript.position && this.#unfinishedLine.trim() !== '')
    );
  }

  /** The running command opens a shell by its words, though none has been recognised. */
  get mayHideShell(): boolean {
    const { inner, modes } = this.shell;
    const line = this.#unfinishedLine;
    const asks = !line.trim() || /password|passphrase|\?/i.test(line);
    return inner.front.phase === 'running' && !modes.fullScreen && !asks && openerIn(this.#text) !== undefined;
  }

  /** An inner shell's process has ended, and what now reads the terminal isn't known. */
  get hasLostShell(): boolean {
    return this.#firstLost !== -1;
  }

  begin(text: string, isRun: boolean): void {
    this.#command = { text, isRun };
    this.#typed = undefined;
    this.#hasProbed = false;
  }

  /** Hears of typing before the trackers do. `startsLine` is for the first keys of a line. */
  typed(lines: readonly string[], startsLine: boolean): void {
    const { inner, modes } = this.shell;
    const isAtPrompt = inner.front.phase === 'ready';
    if (startsLine && !isAtPrompt) this.#promptOfDraft = this.#unfinishedLine;
    const line = lines.findLast((text) => text.trim() !== '');
    if (line === undefined) return;
    if (isAtPrompt) return void this.begin(line, false);
    this.#hasProbed = false;
    const prompt = this.#promptOfDraft;
    if (isShellPrompt({ line: prompt, above: '' }, { takesPastes: modes.bracketedPaste, isShell: false }))
      this.#typed = { prompt, line };
  }

  /** For each look at a silent terminal. Gives what the job is doing, as far as that can be told through a relay. */
  async look(activity: Activity): Promise<Activity> {
    const { inner, silentMs, msSinceInput } = this.shell;
    if (inner.isEntering && silentMs >= LOGIN_MS) inner.giveUp();
    if (this.hasLostShell && silentMs >= REPORT_MS) inner.close(this.#firstLost, null);
    const { top } = inner;
    const isReady = top?.tracker.phase === 'ready' && (!top.isRelayed || silentMs >= STEADY_MS.edited);
    // After `exec 2>log`, the mark at the end of bash's prompt goes to that file.
    const isPromptHidden = top?.tracker.phase === 'prompting' && silentMs >= REPORT_MS;
    if (isReady || isPromptHidden) top.tracker.infer({ atPrompt: true, quiet: false });
    // A shell prints its prompt before it is seen to read.
    if (activity.acceptsInput !== this.#acceptedInput) this.#judgedAt = -1;
    this.#acceptedInput = activity.acceptsInput;
    const isTooSoon = this.isUndecided && !inner.isEntering && (await this.#enterIfAtPrompt(activity)) === 'too_soon';

    const unknown = { ...activity, waiting: false, acceptsInput: null };
    if (isTooSoon || inner.isEntering || inner.top !== top) return unknown;
    if (activity.waiting || activity.acceptsInput !== true || this.shell.modes.fullScreen) return activity;
    // A relay such as ssh always takes input, whatever runs behind it.
    const isLoggingIn = () =>
      !top && this.#command.isRun && Math.min(silentMs, msSinceInput) < LOGIN_MS && openerIn(this.#text)?.host;
    if (!top?.isRelayed && !isLoggingIn()) return activity;
    return mayAsk(this.#unfinishedLine) || READS_SILENTLY.test(this.#text) ? activity : unknown;
  }

  get #text(): string {
    const { inner } = this.shell;
    return this.#command.isRun ? this.#command.text : (inner.front.current?.text ?? this.#command.text);
  }

  get #firstLost(): number {
    return this.shell.inner.levels.findIndex(({ process }) => process && !pidExists(process.pid));
  }

  get #unfinishedLine(): string {
    const { transcript, inner } = this.shell;
    const text = transcript.textSince(Math.max(inner.front.current?.start ?? 0, transcript.position - LAST_LINE_BYTES));
    return text.slice(text.lastIndexOf('\n') + 1);
  }

  get #mayFind(): boolean {
    const { inner, modes, queue, launch } = this.shell;
    const { phase, current } = inner.front;
    const isRunning = phase === 'running' || (inner.top?.family === 'sh' && phase === 'submitted' && !current);
    // A shell that someone types into is left alone until a command is meant for it.
    const isDue = this.isWanted || (this.#command.isRun && !launch.attended && !this.#typed && !queue.busy);
    return isRunning && isDue && !this.#hasProbed && !modes.fullScreen && !this.shell.unsentLineAuthor();
  }

  async #enterIfAtPrompt({ acceptsInput }: Activity): Promise<'too_soon' | undefined> {
    const { shell } = this;
    const { inner, transcript, launch, silentMs, msSinceInput } = shell;
    const { position } = transcript;
    const takesPastes = shell.modes.bracketedPaste;
    const found = acceptsInput !== false ? await this.#findCandidate() : undefined;
    if (found?.isRelayed && silentMs < (takesPastes ? STEADY_MS.edited : STEADY_MS.plain)) return 'too_soon';
    const prompt = found && promptOn(await shell.screen.read());
    shell.pty.drain();
    if (transcript.position !== position || shell.msSinceInput < msSinceInput || inner.isEntering || !this.#mayFind)
      return undefined;
    if (!found || !prompt || !isShellPrompt(prompt, { ...found, takesPastes }) || !this.#followsTyping(prompt.line)) {
      if (silentMs >= STEADY_MS.plain) this.#judgedAt = position;
      return undefined;
    }
    this.#hasProbed = true;
    const isLocal = !found.host && !inner.top?.host;
    const variables = launch.unattended && (isLocal ? launch.unattended : pagersOff(launch.chosenEnv));
    inner.enter(found, (family, secret) => setUpCode(family, secret, variables));
    return undefined;
  }

  /** After a typed line, a prompt is the shell's only if it looks as it did, or the line explains the change. */
  #followsTyping(prompt: string): boolean {
    if (!this.#typed) return true;
    const { line } = this.#typed;
    if (/(?:^|[;&|])\s*(?:read|vared|select)\b/.test(line)) return false;
    const changesPrompt = /^\s*(?:(?:cd|source|\.)(?: [^;&|]*)?$|(?:export )?PS1=)/.test(line) || openerIn(line);
    return Boolean(changesPrompt) || isSamePrompt(this.#typed.prompt, prompt);
  }

  async #findCandidate(): Promise<Candidate | undefined> {
    const { inner, pty, launch, promptGroup } = this.shell;
    const { top } = inner;
    const named = openerIn(this.#text);
    const parent = top ? top.process : { pid: promptGroup, args: launch.args };
    // The processes of another machine can't be seen, so there the command's text has to tell.
    const found =
      parent && !top?.host
        ? await findShell(pty, parent, named)
        : named && { ...named, isRelayed: true, isShell: false };
    const hop = found?.host && this.#typed ? openerIn(this.#typed.line) : undefined;
    const isFurther = found && hop?.host && hop.host !== found.host;
    return isFurther ? { ...found, label: `${found.label} > ${hop.label}`, host: hop.host } : found;
  }
}
