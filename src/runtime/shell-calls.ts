import type { Call } from '../command/call.ts';
import type { Risk } from '../command/consent.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { changesNothing } from '../guard/plain.ts';
import type { CallKey } from '../project/undo/begun.ts';
import { cancelCall, endCall, protect } from '../project/undo/protect.ts';
import type { Action } from '../project/undo/risks.ts';
import type { LiveShell } from '../terminal/live-shell.ts';

/** Files that take longer to save count as unsaved, so that the reply comes before a client gives up. */
const SAVE_MS = 25_000;

type ShellAction = Omit<Action, 'config' | 'env' | 'agent'>;

/** Saves what an agent's input to a shell would destroy, and tells undo when that input has run. */
export class ShellCalls {
  readonly #env = currentEnvironment();
  /** For each call that isn't recorded yet: what records it if it is over, and gives the promise of that. */
  readonly #open = new WeakMap<LiveShell, Set<() => Promise<void> | undefined>>();
  readonly #shellOf = new WeakMap<Caller, LiveShell>();
  #count = 0;

  constructor(private readonly config: ConfigFolder) {}

  /** Rejects as `consent` does. Without a shell, the action is a goal's check, whose end is never seen. */
  async protect(
    action: ShellAction,
    call: Call,
    shell: LiveShell | undefined,
    consent: (risks: Risk[]) => Promise<void>,
  ) {
    if (shell) await this.#settled(shell);
    if (action.risks.length === 0 && (!shell || changesNothing(action.effects))) return;
    const { caller, goalId: goal } = call;
    const agent = { conversation: caller.conversation, pid: caller.process?.pid, goal };
    const key = ['runtime', `${process.pid} ${this.#count++}`] as const;
    const limit = () => new Deadline(SAVE_MS, call.deadline.signal);
    const tracking = { via: 'shell', key: shell && key, limit } as const;
    const whole = { ...action, config: this.config, env: this.#env, agent };
    const isTracked = await protect(whole, tracking, (risks) => consent(risks).then(() => true));
    if (!isTracked || !shell) return;
    this.#shellOf.set(caller, shell);
    this.#follow(shell, key);
  }

  /** A request's reply waits for this, so that no change made after it can pass for its command's. */
  recorded(caller: Caller): Promise<void> | undefined {
    const shell = this.#shellOf.get(caller);
    return shell && this.#settled(shell);
  }

  async #settled(shell: LiveShell): Promise<void> {
    for (const recordIfOver of [...(this.#open.get(shell) ?? [])]) await recordIfOver();
  }

  #follow(shell: LiveShell, key: CallKey): void {
    const open = this.#open.get(shell) ?? new Set();
    const { front } = shell;
    let hasStarted = false;
    let recording: Promise<void> | undefined;
    const finish = (record: typeof cancelCall) => {
      unsubscribe();
      recording ??= record(this.config, key, this.#env).finally(() => open.delete(recordIfOver));
    };
    const recordIfOver = () => {
      const { phase, typedAhead } = front;
      const isBusy = phase === 'submitted' || phase === 'running';
      hasStarted ||= isBusy;
      if (shell.tracker.phase === 'exited' || (hasStarted && !isBusy && !typedAhead)) finish(endCall);
      return recording;
    };
    const unsubscribe = shell.onChange(recordIfOver);
    this.#open.set(shell, open.add(recordIfOver));
    // The input is judged in the shell's queue, so by this turn it has been typed or refused.
    void shell.queue.run(new Deadline(MAX_WAIT_MS), async () => hasStarted || finish(cancelCall)).catch(() => {});
  }
}
