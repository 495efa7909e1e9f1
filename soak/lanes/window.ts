import { Lane } from './lane.ts';
import { COMMAND_MS } from './shell.ts';
import { type Page, Transcripts } from './transcripts.ts';

const GONE = ['no_window', 'browser_start_failed'];

interface State {
  tabs: { title: string; blocks: { id: number; running: string | null }[] }[];
}

/** Keeps the window open, in which every other lane's session is a block, and runs commands in blocks of its own. */
export class WindowLane extends Lane {
  /** The commands whose end it was told of. Each must have its event. */
  readonly runs: string[] = [];
  readonly #transcripts = new Transcripts(this.run, this.caller, this.name);
  #isOpen = false;

  async step(): Promise<void> {
    if (!this.#isOpen) {
      this.#isOpen = (await this.caller.call('window_open', { headless: true }, GONE)).ok;
      if (this.#isOpen) await this.#closeLeftovers();
      return;
    }
    await this.random.oneOf(
      [2, () => this.#runInBlock()],
      [1, () => this.#look('window_state', 'tabs')],
      [1, () => this.#look('window_ui', 'controls')],
    );
  }

  audit(): Promise<void> {
    return this.#transcripts.audit();
  }

  /** The window is left open, for the runtime's stop to end. */
  async finish(): Promise<void> {}

  async #runInBlock(): Promise<void> {
    const token = this.token();
    const args = { command: `${this.run.effectOf(token)}; echo ${token}`, timeout_ms: COMMAND_MS };
    this.ledger.told(token, 'unknown');
    const reply = await this.caller.call<Page>('window_run', args, GONE);
    this.#isOpen = reply.ok;
    if (!reply.ok) return this.ledger.told(token, reply.told);
    if (!this.ledger.matchReply(this.name, reply)) return;
    this.#transcripts.take(reply, token, `${token}\n`);
    if (reply.done) this.runs.push(token);
    this.worked();
  }

  async #look(tool: string, field: string): Promise<void> {
    const reply = await this.caller.call(tool, {}, GONE);
    this.#isOpen = reply.ok;
    if (reply.ok) this.ledger.check('misrouted', field in reply, () => `${tool} gave ${JSON.stringify(reply)}`);
  }

  /** The block of a run that a kill cut short comes back with the layout. */
  async #closeLeftovers(): Promise<void> {
    const state = await this.caller.call<State>('window_state', {}, GONE);
    const own = state.ok ? state.tabs.find(({ title }) => title !== 'Agents') : undefined;
    for (const { id } of own?.blocks.slice(1) ?? [])
      await this.caller.call('window_do', { action: `block.close:${id}`, confirm: true }, [...GONE, 'block_not_found']);
  }
}
