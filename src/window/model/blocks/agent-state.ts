import type { Report } from '../../../agents/report.ts';
import type { AgentNumbers, AgentStatus } from '../../protocol/scene.ts';

/** An agent draws a spinner while it works. Without hooks, one that is silent this long has stopped. */
const SILENCE_MS = 2000;

/** One that still shows its spinner is only starved, as on a busy machine. */
const STALLED_SILENCE_MS = 30_000;

/** After Escape or Ctrl+C, which may only have closed a menu, this much silence shows that the turn is over. */
const INTERRUPTED_SILENCE_MS = 700;

/** A compaction whose end was never reported. */
const COMPACTING_MS = 90_000;

type TurnEnd = 'done' | 'failed' | 'interrupted' | 'exited' | 'stopped';

const NO_NUMBERS: AgentNumbers = {
  model: null,
  contextPercent: null,
  costUsd: null,
  limits: null,
  helpers: 0,
  lastTool: null,
  note: null,
  noteDetail: null,
};

/** What the agent in a block is doing, by its hooks, or where it has none, by its keys and its silence. */
export class AgentState {
  /** The client's id of the conversation. */
  session: string | undefined;
  /** What the guard last refused in this turn. */
  refusal: string | null = null;
  /** How many turns have ended, and how the last one did. */
  ends: { count: number; how?: TurnEnd; message?: string | undefined } = { count: 0 };
  hasHooks = false;
  /** The person has been told of this turn already. */
  hasNotified = false;
  /** What its screen ends in. Without hooks, nothing else tells a question from the end of a turn. */
  shows: 'question' | 'work' | undefined;
  #status: AgentStatus = 'idle';
  #numbers: AgentNumbers | null = null;
  #notedAt = 0;
  #enteredAt = Number.NEGATIVE_INFINITY;
  #mayBeInterrupted = false;
  #waiter: string | undefined;
  #helpers: (string | undefined)[] = [];

  constructor(private readonly silentMs: () => number) {}

  get status(): AgentStatus {
    if (this.shows === 'question' && !this.hasHooks) return 'waiting';
    if (this.#status === 'working' && this.silentMs() >= this.#endingSilenceMs)
      this.end(this.#mayBeInterrupted ? 'interrupted' : 'done');
    return this.#status;
  }

  /** A turn that waits for the person's answer isn't over. */
  get busy(): boolean {
    return this.status !== 'idle';
  }

  /** Since an Enter that may have sent a prompt whose turn no hook has reported yet. */
  get msSinceEnter(): number {
    return performance.now() - this.#enteredAt;
  }

  get numbers(): AgentNumbers | null {
    if (this.#numbers?.note === 'compacting' && performance.now() - this.#notedAt > COMPACTING_MS) this.#note(null);
    return this.#numbers;
  }

  typed(keys: string, isAgentInFront: boolean): void {
    const interrupts = keys === '\x1b' || /\x03|\x1b\[(?:27|99;5)(?:;1)?u/.test(keys);
    const enters = /(?<!\x1b)\r/.test(keys);
    if (enters) this.hasNotified &&= this.hasHooks;
    if (enters && isAgentInFront) this.#enteredAt = performance.now();
    if (interrupts && this.#status !== 'idle') [this.#status, this.#mayBeInterrupted] = ['working', true];
    else if (enters && isAgentInFront && (!this.hasHooks || this.#status === 'waiting')) this.#status = 'working';
  }

  /** A signal from the command line or from an escape sequence. */
  signalled(signal: 'done' | 'waiting'): void {
    if (signal === 'done' || !this.hasHooks) this.end('done');
    else if (this.#status === 'working') this.#status = 'waiting';
  }

  end(how: TurnEnd, message?: string): void {
    if (this.#status !== 'idle' || how === 'stopped') this.ends = { count: this.ends.count + 1, how, message };
    [this.#status, this.#mayBeInterrupted] = ['idle', false];
  }

  /** The agent's program has gone. */
  forget(): void {
    this.end('exited');
    this.shows = undefined;
    [this.#numbers, this.session, this.hasHooks, this.#helpers, this.refusal] = [null, undefined, false, [], null];
  }

  /** Takes in a hook's report, and says which signal it calls for, if any. */
  take(report: Report): 'done' | 'waiting' | 'clear' | undefined {
    const { kind, helper, text, model, contextPercent, costUsd, limits, refusal } = report;
    // Codex ends a conversation some time after another has taken its place.
    if (kind === 'ended' && report.session && this.session && report.session !== this.session) return undefined;
    const given = Object.entries({ model: helper ? undefined : model, contextPercent, costUsd, limits });
    const known = Object.fromEntries(given.filter(([, value]) => value !== undefined));
    const numbers = Object.assign(this.#numbers ?? { ...NO_NUMBERS }, known);
    this.#numbers = numbers;
    this.session = kind === 'ended' ? undefined : (report.session ?? this.session);
    this.refusal = refusal ?? (kind === 'prompt' ? null : this.refusal);
    // Codex starts its session after the first prompt, so the turn that its Enter seemed to begin is yet to come.
    if (kind === 'start' && !this.hasHooks) this.#status = 'idle';
    this.hasHooks ||= ['start', 'prompt', 'before-tool', 'done', 'waiting'].includes(kind);
    switch (kind) {
      case 'prompt':
        this.#note(null);
        [this.hasNotified, this.#enteredAt] = [false, Number.NEGATIVE_INFINITY];
        return this.#work();
      case 'before-tool':
        numbers.lastTool = report.tool ?? numbers.lastTool;
        // A helper may go on in the background after the turn, or while another one waits.
        return helper ? undefined : this.#work();
      case 'tool':
        return this.#status === 'waiting' && helper === this.#waiter ? this.#work() : undefined;
      case 'waiting':
        [this.#status, this.#waiter, this.#mayBeInterrupted, this.hasNotified] = ['waiting', helper, false, true];
        return 'waiting';
      case 'done':
      case 'failure':
        if (kind === 'failure') this.#note(kind, text);
        this.end(kind === 'done' ? 'done' : 'failed', text);
        this.hasNotified = true;
        return kind === 'done' ? 'done' : 'waiting';
      case 'prompt-stopped':
        this.end('stopped');
        return undefined;
      case 'start':
      case 'interrupted':
      case 'ended': {
        const wasWaiting = this.#status === 'waiting';
        this.end(kind === 'interrupted' ? kind : 'exited');
        return wasWaiting ? 'clear' : undefined;
      }
      case 'helper-on':
      case 'helper-off': {
        const at = kind === 'helper-on' && !helper ? -1 : this.#helpers.indexOf(helper);
        if (at >= 0) this.#helpers.splice(at, 1);
        if (kind === 'helper-on') this.#helpers.push(helper);
        numbers.helpers = this.#helpers.length;
        this.#note(kind, kind === 'helper-on' ? text : undefined);
        return undefined;
      }
      default:
        if (kind !== 'numbers') this.#note(kind, text);
        return undefined;
    }
  }

  get #endingSilenceMs(): number {
    if (this.#mayBeInterrupted) return INTERRUPTED_SILENCE_MS;
    if (this.hasHooks) return Number.POSITIVE_INFINITY;
    return this.shows === 'work' ? STALLED_SILENCE_MS : SILENCE_MS;
  }

  #work(): 'clear' {
    [this.#status, this.#mayBeInterrupted] = ['working', false];
    return 'clear';
  }

  #note(note: string | null, detail?: string): void {
    if (this.#numbers) Object.assign(this.#numbers, { note, noteDetail: detail ?? null });
    this.#notedAt = performance.now();
  }
}
