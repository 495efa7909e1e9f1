import type { Origin } from '../../core/caller.ts';
import type { CommandRecord } from '../history.ts';
import { kindOf } from '../shell/contain.ts';
import { type Mark, newSecret } from '../shell/marks.ts';
import { CommandTracker, type TrackerStore } from '../tracker.ts';
import type { ExpectedShell, Family, FoundShell, InnerShell } from './inner-shell.ts';
import { exitIn, isBareExit, openerIn } from './openers.ts';
import { commandCode } from './scripts.ts';
import { encode, NOTHING, probe, withoutEcho } from './transfer.ts';

/** The code of an ssh whose connection failed. */
const CONNECTION_FAILED = 255;

const INTERRUPTED = 130;

const NAMES_SHELL = /[ /](?:ba|z|a|da|fi)?sh(?: -\w+)?\s*$/;

/** More than the echo of the longest command. */
const MAX_HELD_BYTES = 16 * 1024 * 1024;

const ERASE_LINE = Buffer.from('\r\x1b[K');

interface Terminal {
  store: TrackerStore;
  /** The tracker of the session's own shell. */
  own: Readonly<CommandTracker>;
  write(input: string): void;
  /** Called when `remote` may have changed. */
  moved(): void;
}

/** A shell that has been probed, and has yet to show a prompt with marks. */
interface Entry {
  found: FoundShell;
  secret: string;
  setUp(family: Family, secret: string): string;
  /** Once it has answered. */
  shell?: InnerShell;
}

/** The shells inside a session's shell, outermost first: how each is entered, given a command, and seen to end. */
export class InnerShells {
  readonly levels: InnerShell[] = [];
  /** A shell that ended unasked, or failed to open. It stays here until a caller opens it again, or leaves it by `exit`. */
  lost: ExpectedShell | undefined;
  /** Whether an agent entered the line that the innermost shell is running. */
  #isAgents = false;
  #entry: Entry | undefined;
  /** The secret of a probe that was given up. Some shell may still come to read it. */
  #abandoned: string | undefined;
  /** The code that the innermost shell is about to ask for. */
  #staged: string | undefined;
  /** Output since a probe or code was sent, which holds their echo. */
  #held: { chunks: Buffer[]; bytes: number; sent?: string } | undefined;
  /** The rest of the code that a shell is receiving. */
  #unsent: { secret: string; parts: string[] } | undefined;
  #exit: { by: Origin; code?: number } | undefined;

  constructor(private readonly terminal: Terminal) {}

  get top(): InnerShell | undefined {
    return this.levels.at(-1);
  }

  /** The tracker of the shell that takes the next command. */
  get front(): Readonly<CommandTracker> {
    return this.top?.tracker ?? this.terminal.own;
  }

  /** Whether commands are meant for another shell than the session's own. */
  get isExpected(): boolean {
    return this.top !== undefined || this.lost !== undefined;
  }

  /** The shell on another machine that commands are meant for. */
  get remote(): ExpectedShell | undefined {
    const { where, host } = this.lost?.host ? this.lost : (this.top ?? {});
    return where && host ? { where, host, opener: this.levels[0]?.opener?.text ?? this.lost?.opener } : undefined;
  }

  get isEntering(): boolean {
    return this.#entry !== undefined;
  }

  openedBy(command: CommandRecord): InnerShell | undefined {
    return this.levels.find(({ opener }) => opener === command);
  }

  knows(secret: string): boolean {
    return secret === this.#abandoned || secret === this.#entry?.secret || this.#levelOf(secret) !== undefined;
  }

  /** Probes a shell that is at its prompt. `setUp` gives the code that installs its hooks. */
  enter(found: FoundShell, setUp: Entry['setUp']): void {
    this.#entry = { found, setUp, secret: newSecret() };
    this.#held = { chunks: [], bytes: 0 };
    this.terminal.write(`${probe(this.#entry.secret)}\r`);
  }

  /** Stops waiting for a probe's answer, and for a shell to ask for its code. */
  giveUp(): void {
    if (this.#entry) this.#abandoned = this.#entry.secret;
    this.#entry = undefined;
    this.#staged = undefined;
    this.#unsent = undefined;
    this.#release();
  }

  /** Hears of a command that is about to run. */
  begin(text: string, by: Origin): void {
    this.#isAgents = by === 'agent';
    if (this.top && this.#isAgents) this.top.isUsedByAgent = true;
    // A script's `exit` ends only the script, so a shell that ends during one was not asked to.
    const mayExit = this.top && !this.leavesLost(text) && kindOf(text) !== 'script';
    this.#noteExit(mayExit ? exitIn(text) : undefined, by);
    if (this.leavesLost(text)) this.expect(undefined);
  }

  /** Whether a command is the `exit` of a shell that has already gone, and so must end no other. */
  leavesLost(text: string): boolean {
    return this.lost !== undefined && isBareExit(text);
  }

  expect(lost: ExpectedShell | undefined): void {
    this.lost = lost;
    this.terminal.moved();
  }

  /** Keeps a command's code for when the innermost shell asks. */
  stage(code: string): void {
    const { top } = this;
    if (!top) return;
    top.nextSecret = newSecret();
    this.#staged = commandCode(top.family, code, top.nextSecret);
  }

  /** Hears of what a caller or the person typed, before the trackers do. */
  typed(keys: string, lines: readonly string[], by: Origin): void {
    if (keys.includes('\x03')) this.giveUp();
    const isAtPrompt = this.front.phase === 'ready';
    if (lines.length > 0) this.#isAgents = by === 'agent' || (this.#isAgents && !isAtPrompt);
    if (this.top && lines.length > 0 && by === 'agent') this.top.isUsedByAgent = true;
    if (!this.top || !isAtPrompt) return;
    if (keys === '\x04') this.#noteExit({}, by);
    for (const line of lines) this.#noteExit(exitIn(line), by);
  }

  /** Takes output that may be an echo of ours, and says whether it did. */
  holds(bytes: Buffer): boolean {
    const held = this.#held;
    if (!held) return false;
    held.chunks.push(Buffer.from(bytes));
    held.bytes += bytes.length;
    if (held.bytes > MAX_HELD_BYTES) this.#release();
    return true;
  }

  /** Gives the tracker that a mark is for, if any, once the shells that the mark shows to have ended are closed. */
  route(mark: Mark, secret: string): Readonly<CommandTracker> | undefined {
    const entry = secret === this.#entry?.secret ? this.#entry : undefined;
    const level = this.#levelOf(secret);
    const rest = mark.kind === 'receiving' && secret === this.#unsent?.secret && this.#unsent.parts.shift();
    if (rest) this.terminal.write(rest);
    else if (mark.kind === 'receiving') this.#send(mark, secret, entry, level);
    else if (entry) this.#continueEntry(entry, mark);
    if (mark.kind === 'receiving' || entry || secret === this.#abandoned) return undefined;

    if (level && secret === level.nextSecret) level.secret = secret;
    const depth = level ? this.levels.indexOf(level) + 1 : 0;
    const isBack = mark.kind === 'end' || mark.kind === 'prompt';
    if (mark.kind === 'end' && mark.code !== 0 && depth === this.levels.length) this.#noteFailedLogin(mark.code);
    if (isBack && (depth < this.levels.length || this.#entry))
      this.close(depth, mark.kind === 'end' ? mark.code : null);
    if (!level) return this.terminal.own;
    // A prompt in place of the command's start says that the code never came whole. Only sh draws its marks twice.
    const isRedraw = level.family === 'sh' && this.#staged !== undefined;
    if (mark.kind === 'prompt' && level.tracker.awaitsRunMark && !isRedraw) {
      this.giveUp();
      level.tracker.infer({ atPrompt: true, quiet: true });
    }
    if (mark.kind === 'run') this.#release();
    // The shell has lived through its `exit`, as it does when it has stopped jobs.
    if (mark.kind === 'prompt' && level === this.top) this.#exit = undefined;
    return level.tracker;
  }

  /** Ends all but the first `depth` shells. `code` is that of the command which opened the first of the rest. */
  close(depth: number, code: number | null, isClosing = false): void {
    this.giveUp();
    const closed = this.levels.splice(depth);
    const [outermost, ...further] = closed;
    const innermost = closed.at(-1);
    if (!outermost || !innermost) return;
    const isRemote = outermost.host !== this.top?.host;
    const mayBeCutOff = isRemote && code === CONNECTION_FAILED && this.#exit?.code !== code;
    const hasExited = further.every(({ replaces }) => replaces) && !mayBeCutOff && !innermost.tracker.awaitsRunMark;
    const exit = hasExited ? this.#exit : undefined;
    this.#exit = undefined;
    // That the person has left a shell is news to an agent that worked in it.
    const isKnown = exit && (exit.by === 'agent' || !innermost.isUsedByAgent);
    const { where, host } = this.lost ?? innermost;
    this.expect(isKnown ? this.lost : { where, host, opener: outermost.opener?.text });

    // A shell and ssh pass on the true code. Behind anything else, a command that was cut off can't count as a success.
    const isDirect = !innermost.isRelayed || (isRemote && outermost.label.startsWith('ssh '));
    const isTrue = isDirect && hasExited && !/[;&|\n]/.test(outermost.opener?.text.trim() ?? ';');
    const cutOffCode = code === 0 && isTrue ? 0 : code || (isRemote ? CONNECTION_FAILED : 1);
    const ending = isRemote && cutOffCode > 128 ? 'connection_lost' : 'inner_shell_exited';
    for (const { tracker } of closed.reverse()) {
      if (tracker.current && !exit && !isClosing) tracker.current.cutOff = ending;
      tracker.exit(isClosing ? null : exit ? (exit.code ?? code) : cutOffCode);
    }
  }

  /** For an agent's login that was never entered: it failed to connect, or was only typed into. */
  #noteFailedLogin(code: number): void {
    const { current } = this.front;
    if (!current || !this.#isAgents || this.lost) return;
    // A container's runtime has no code of its own for that.
    const hasFailedAtOnce = code < INTERRUPTED && !this.front.typedSinceRun && NAMES_SHELL.test(current.text);
    if (code !== CONNECTION_FAILED && !hasFailedAtOnce) return;
    const { label, host } = openerIn(current.text) ?? {};
    if (label && host) this.expect({ where: this.#whereOf(label), host, opener: current.text });
  }

  #whereOf(label: string): string {
    return this.top ? `${this.top.where} > ${label}` : label;
  }

  #levelOf(secret: string): InnerShell | undefined {
    return this.levels.find((level) => secret === level.secret || secret === level.nextSecret);
  }

  #noteExit(exit: { code?: number } | undefined, by: Origin): void {
    this.#exit = exit && { ...exit, by };
  }

  /** Only the shell that code is meant for gets it. Any other has read a line that was typed as that one ended. */
  #send(
    { family, home }: Extract<Mark, { kind: 'receiving' }>,
    secret: string,
    entry?: Entry,
    level?: InnerShell,
  ): void {
    let code: string | undefined;
    if (entry && !entry.shell) {
      entry.shell = this.#shellFor(entry, family, home);
      code = entry.setUp(family, entry.secret);
      // The shell draws its prompt again.
      this.terminal.store.append(ERASE_LINE);
    } else if (level && level === this.top) {
      code = this.#staged;
      this.#staged = undefined;
    }
    const parts = code === undefined ? [] : encode(code);
    if (code !== undefined) this.#held = { chunks: [], bytes: 0, sent: parts.join('') };
    this.terminal.write(parts.shift() ?? NOTHING);
    this.#unsent = { secret, parts };
  }

  #shellFor({ found, secret }: Entry, family: Family, home: string): InnerShell {
    const { top, front } = this;
    const place = { where: this.#whereOf(found.label), host: found.host ?? top?.host };
    const tracker = new CommandTracker(this.terminal.store, front.cwd, place);
    return { ...found, ...place, family, home, tracker, opener: front.current, secret, isUsedByAgent: this.#isAgents };
  }

  #continueEntry({ shell }: Entry, mark: Mark): void {
    if (!shell) return;
    this.#release();
    shell.tracker.mark(mark);
    if (shell.tracker.phase !== 'ready') return;
    this.levels.push(shell);
    this.#entry = undefined;
    this.#exit = undefined;
    // Any other shell, such as the local one of `ssh far || bash`, doesn't take the lost one's commands.
    const { lost } = this;
    const isBack =
      lost && (`${lost.where} >`.startsWith(`${shell.where} >`) || (shell.host && shell.host === lost.host));
    this.expect(isBack ? undefined : lost);
  }

  #release(): void {
    if (!this.#held) return;
    const { chunks, sent } = this.#held;
    this.#held = undefined;
    const shown = sent ? withoutEcho(Buffer.concat(chunks), sent) : Buffer.concat(chunks);
    if (shown.length > 0) this.terminal.store.append(shown);
  }
}
