import { hasCode, TillerError } from '../../core/errors.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { readTtyModes } from '../../process/tty-modes.ts';
import { probeActivity } from '../../terminal/activity.ts';
import { encodePaste } from '../../terminal/input/typing.ts';
import { type LiveShell, QUIET_MS } from '../../terminal/live-shell.ts';
import type { ScreenText } from '../../terminal/output/screen.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import {
  type AgentInput,
  endOfScreen,
  findInput,
  hasFrames,
  offersOtherCommand,
  showsQuestion,
  showsTyped,
} from '../model/agent-screen.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import type { TerminalBlock } from '../model/blocks/terminal.ts';
import { isBuiltIn } from '../settings/agents.ts';

/** How long an agent that is starting has to show its input, and a running one to draw what was typed. */
const READY_MS = 15_000;
const ECHO_MS = 5000;
const POLL_MS = 40;

/** An agent with hooks says at once that it has a prompt. */
const TAKEN = { ms: 10_000, pollMs: 100, maxEnters: 3 };

/** An Enter that comes with a paste is taken for part of it, and a pop-up comes a moment after the text. */
const DRAWN = { silenceMs: 120, mostMs: 1500 };

/** A client may draw its input for a moment before its first dialog. A busy one is never silent. */
const STEADY = { silenceMs: 300, mostMs: 1500 };

type ScreenReading = ScreenText & { position: number };

const BACKSPACE = '\x7f';
const ASKING = 'is waiting for an answer';

/** Two prompts that were typed at once would be sent as one. */
const beingTold = new WeakSet<TerminalBlock>();

/** Puts a prompt to an agent as one message, whatever lines it has. Gives its turn's number once that has begun. */
export async function tellAgent(call: SupervisedCall, block: TerminalBlock, text: string): Promise<number> {
  const busy = `Another prompt is being typed in block ${block.id}, so this one was not sent.`;
  if (beingTold.has(block)) throw new TillerError('agent_busy', busy);
  beingTold.add(block);
  try {
    const typer = new MessageTyper(call, block);
    return await typer.submit(await typer.type(text));
  } finally {
    beingTold.delete(block);
  }
}

/** Types one message to a block's agent. Any key can answer a dialog, so each step first looks at the screen. */
class MessageTyper {
  readonly #shell: LiveShell;
  #isTyped = false;

  constructor(
    private readonly call: SupervisedCall,
    private readonly block: TerminalBlock,
  ) {
    this.#shell = block.requireSession().requireShell();
  }

  /** Makes the text all that the agent's input holds, so that Enter would send it. Gives what the input shows of it. */
  async type(given: string): Promise<string | undefined> {
    const before = await this.#emptyInput(given);
    const text = asMessage(this.#shell.modes.bracketedPaste ? given : given.replace(/\s*[\r\n]\s*/g, ' '));
    await this.#press(encodePaste(this.#shell, text));
    this.#isTyped = true;
    const isSeen = (screen: ScreenText) => showsTyped(before, screen, text);
    await this.#readUntil((screen) => isSeen(screen) || (this.#isQuiet && showsQuestion(screen)), ECHO_MS);
    await this.#untilDrawn();
    const after = await this.#readUntil((screen) => isSeen(screen) || this.#isQuiet, DRAWN.mostMs);
    if (!isSeen(after))
      throw this.#refusal(showsQuestion(after) ? ASKING : "doesn't show the text in its input", after);
    if (/^\/\S+ $/.test(text) && offersOtherCommand(before, after, text.trim())) {
      await this.#press(BACKSPACE.repeat([...text].length));
      this.#isTyped = false;
      throw this.#refusal(`has no command ${text.trim()}, and offers others`, after);
    }
    return heldBy(after);
  }

  /** Presses Enter, and waits for the turn to begin. Without hooks, it has begun when the text has left the input. */
  async submit(shown: string | undefined): Promise<number> {
    const { block } = this;
    const state = block.watch?.agent;
    const turn = state?.ends.count ?? 0;
    await this.#press('\r');
    const limit = this.call.deadline.within(TAKEN.ms);
    let last = { place: '', since: 0 };
    for (let enters = 1; block.jobs.agent; await limit.next([block.workspace.onChange], TAKEN.pollMs)) {
      if (state?.hasHooks && (state.busy || state.ends.count !== turn)) break;
      const place = placeOf(shown, await this.#shell.screen.read());
      if (place !== last.place) last = { place, since: performance.now() };
      // A screen that is half drawn shows no input either, so what it shows must last.
      const hasLasted = !shown || performance.now() - last.since >= STEADY.silenceMs;
      if (!state?.hasHooks && place === 'gone' && hasLasted) break;
      if (limit.expired) {
        const message = `The prompt was typed in block ${block.id}, and the agent began no turn. \`tiller read --screen --block ${block.id}\` shows why.`;
        throw new TillerError('prompt_not_taken', message);
      }
      // On a busy machine, Gemini CLI takes even a late Enter for a line break of the paste.
      if (place === 'above a new line' && hasLasted && enters++ < TAKEN.maxEnters) {
        await this.#press('\r');
        last.since = performance.now() + STEADY.mostMs;
      }
    }
    return turn;
  }

  get #isQuiet(): boolean {
    return this.#shell.silentMs >= QUIET_MS;
  }

  /** Waits for an input that holds nothing, and gives the screen that shows it. */
  async #emptyInput(text: string): Promise<ScreenText> {
    let screen = await this.#steadyInput();
    let input = findInput(screen);
    if (!input) throw this.#refusal('shows no empty input', screen);
    if (input.sign === '!') throw this.#refusal('is in its shell mode, where the text would run', screen);

    // A space takes a placeholder away and leaves a draft. It also shows whether single keys are taken as text.
    const mayBePlaceholder = input.kind === 'marked' && input.text !== '' && input.cursorAtStart;
    const keysMayAct = input.cursorAtStart && !this.#shell.modes.bracketedPaste && !(await this.#readsLines());
    if (mayBePlaceholder || keysMayAct) {
      const { kind } = input;
      screen = await this.#typeSpace(screen, input);
      input = findInput(screen);
      // The client has finished starting meanwhile, and may not have drawn the space yet.
      if (kind !== 'marked' && input?.kind === 'marked') return this.#emptyInput(text);
      if ((input?.kind === 'marked' && input.text) || text.startsWith('/')) await this.#press(BACKSPACE);
    }
    if (input?.kind === 'marked' && input.text)
      throw this.#refusal("has text in its input that wasn't sent. Send or clear that first", screen);
    return screen;
  }

  async #steadyInput(): Promise<ScreenReading> {
    let [since, isSteady] = [performance.now(), false];
    const screen = await this.#readUntil(async (now) => {
      if (showsQuestion(now)) return true;
      const takesText = await this.#takesText(now);
      if (!takesText) since = performance.now();
      isSteady = takesText && (this.#shell.silentMs >= STEADY.silenceMs || performance.now() - since >= STEADY.mostMs);
      return isSteady;
    }, READY_MS);
    if (showsQuestion(screen)) throw this.#refusal(ASKING, screen);
    if (!isSteady) throw this.#refusal('shows no input', screen);
    return screen;
  }

  async #typeSpace(before: ScreenReading, { kind }: AgentInput): Promise<ScreenReading> {
    const isShown = (now: ScreenReading) =>
      findInput(now) !== undefined &&
      (kind === 'drawn' ? now.position > before.position : now.cursor.col > before.cursor.col);
    await this.#press(encodePaste(this.#shell, ' '));
    const isAnswered = (now: ScreenReading) => showsQuestion(now) || isShown(now);
    await this.#readUntil(isAnswered, ECHO_MS);
    await this.#untilDrawn();
    const screen = await this.#readUntil(isAnswered, DRAWN.mostMs);
    if (showsQuestion(screen)) throw this.#refusal(ASKING, screen);
    if (!isShown(screen)) throw this.#refusal("doesn't show what is typed", screen);
    return screen;
  }

  async #takesText(screen: ScreenText): Promise<boolean> {
    const { kind = 'bare' } = findInput(screen) ?? {};
    const { modes, pty } = this.#shell;
    if (kind !== 'bare' && modes.bracketedPaste) return true;
    // The terminal itself echoes for a program that is still starting, whose first dialog would then get the keys.
    if (await this.#readsLines()) return (await probeActivity(pty)).acceptsInput ?? this.#isQuiet;
    // These agents have a prompt sign, so any other field that they draw is a dialog's.
    const needsSign = isBuiltIn(this.block.jobs.agent) && (modes.fullScreen || hasFrames(screen));
    return (kind !== 'bare' || !needsSign) && this.#isQuiet;
  }

  async #untilDrawn(): Promise<void> {
    const gap = this.call.deadline.within(DRAWN.mostMs);
    do await gap.sleep(DRAWN.silenceMs);
    while (this.#shell.silentMs < DRAWN.silenceMs && !gap.expired);
  }

  async #readsLines(): Promise<boolean> {
    return (await readTtyModes(this.#shell.pty.tty))?.canonical === true;
  }

  /** The first screen that passes, or the last one when time runs out. */
  async #readUntil(passes: (screen: ScreenReading) => boolean | Promise<boolean>, ms: number): Promise<ScreenReading> {
    const { block } = this;
    for (const limit = this.call.deadline.within(ms); ; await limit.sleep(POLL_MS)) {
      await ShellWatch.observe([block]);
      // In a shell the text would run.
      if (!block.jobs.agent) {
        const message = `No agent is running in block ${block.id}, so the prompt was not sent.`;
        throw new TillerError('agent_not_found', message);
      }
      const screen = await this.#shell.screen.read();
      const state = block.watch?.agent;
      if (state?.status === 'waiting' && state.hasHooks) throw this.#refusal(ASKING, screen);
      if ((await passes(screen)) || limit.expired) return screen;
    }
  }

  #press(keys: string): Promise<void> {
    // The agent's screen may change during a wait for the person, so a key that needs their consent is not kept for later.
    return this.block.type(keys, this.call).catch((error) => {
      throw this.#isTyped && hasCode(error, 'approval_pending') ? error.with({ waited: true, typed: true }) : error;
    });
  }

  #refusal(cause: string, screen: ScreenText): TillerError {
    const outcome = this.#isTyped ? 'The prompt was typed without Enter' : 'The prompt was not sent';
    const shown = maskKeys(endOfScreen(screen));
    const message = `The agent in block ${this.block.id} ${cause}. ${outcome}. Its screen ends:\n${shown}`;
    return new TillerError('agent_waiting', message, { block: this.block.id, typed: this.#isTyped });
  }
}

/** Where the text that was typed is, after an Enter. */
function placeOf(shown: string | undefined, screen: ScreenText): 'gone' | 'in the input' | 'above a new line' {
  if (!shown || heldBy(screen) !== shown) return 'gone';
  const isOnNewLine = screen.text.split('\n')[screen.cursor.row] === '' && !showsQuestion(screen);
  return isOnNewLine ? 'above a new line' : 'in the input';
}

function heldBy(screen: ScreenText): string | undefined {
  const input = findInput(screen);
  return input?.kind === 'marked' ? input.text : undefined;
}

/**
 * A space before `!` keeps the text from being run as a shell command. One at the end closes the pop-up of a last
 * `@file`, `$skill` or `/command`, and keeps a last backslash from escaping Enter and a lone key from being an answer.
 */
function asMessage(given: string): string {
  const text = given.replace(/[^\P{Cc}\t\r\n]/gu, '').trimEnd();
  const needsEnd = /(?:^|\s)[@$/#:]\S*$|\\$|^\d+$|^.$/u.test(text.slice(-1000));
  return `${text.startsWith('!') ? ' ' : ''}${text}${needsEnd ? ' ' : ''}`;
}
