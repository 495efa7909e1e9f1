import { type Failed, isCutShort } from '../caller.ts';
import { Lane } from './lane.ts';
import { type Page, Transcripts } from './transcripts.ts';

export const COMMAND_MS = 30_000;

/** After a kill of its client, a lane's last command may still be running. */
export const SHELL_ERRORS = ['session_exited', 'session_busy'];

interface Status {
  session_id: string;
  state: string;
  reason?: string;
  pid: number;
}

/** Keeps one session, runs and types commands in it, and reads them back when it has ended. */
export class ShellLane extends Lane {
  protected readonly transcripts = new Transcripts(this.run, this.caller, this.name);
  protected sessionId: string | undefined;

  async step(): Promise<void> {
    const id = this.sessionId;
    if (id === undefined) return this.open();
    await this.random.oneOf(
      [26, () => this.#run(id, (token) => `echo ${token}`)],
      [3, () => this.#run(id, (token) => `echo ${token}; false`, { exitCode: 1 })],
      [2, () => this.#run(id, (token) => `sleep 0.2; echo ${token}`)],
      [1, () => this.#run(id, (token) => `seq -f '${token} %g' 200`, { lines: 200 })],
      // A job that ignores the hang-up is left for Tiller to end.
      [0.3, () => this.#run(id, (token) => `{ nohup sleep 3600 & } &>/dev/null; echo ${token}`)],
      [4, () => this.#type(id)],
      [30, () => this.#readEarlier(id)],
      [8, () => this.checkOn(id)],
      [1, () => this.#list()],
      [0.4, () => this.close()],
    );
  }

  audit(): Promise<void> {
    return this.transcripts.audit();
  }

  finish(): Promise<void> {
    return this.close();
  }

  protected async open(): Promise<void> {
    const args = { name: this.token(), client_id: this.name };
    let made = await this.caller.call<Status>('os_create_session', args);
    if (!made.ok)
      made = await this.caller.insist('os_session_status', { session_id: args.name }, ['session_not_found']);
    if (!made.ok || !this.ledger.matchReply(this.name, made, args)) return;
    this.sessionId = made.session_id;
    this.transcripts.of(made.session_id);
  }

  protected async close(): Promise<void> {
    const session_id = this.sessionId;
    if (session_id === undefined) return;
    this.sessionId = undefined;
    type Closed = { state: string; ended: { pid: number }[] };
    const closed = await this.caller.insist<Closed>('os_close_session', { session_id, confirm: true });
    if (closed.ok && this.ledger.matchReply(this.name, closed, { session_id })) {
      this.ledger.check('unexpected', closed.state === 'exited', () => `closing gave ${JSON.stringify(closed)}`);
      const left = closed.ended.filter(({ pid }) => this.run.processes.has(pid));
      this.ledger.check('orphan', left.length === 0, () => `closing ${session_id} left ${JSON.stringify(left)}`);
    }
    await this.transcripts.readBack(session_id);
  }

  /** Asks how the session is, and gives it up if it went with its runtime. */
  protected async checkOn(session_id: string): Promise<void> {
    const status = await this.caller.insist<Status>('os_session_status', { session_id });
    if (status.ok && !this.ledger.matchReply(this.name, status, { session_id, client_id: this.name })) return;
    if (status.ok && status.state !== 'exited') return;
    const isExplained = status.ok && status.reason === 'runtime_lost';
    this.ledger.check('unexpected', isExplained, () => `${session_id} ended: ${JSON.stringify(status)}`);
    this.sessionId = undefined;
    await this.transcripts.readBack(session_id);
  }

  async #run(session_id: string, print: (token: string) => string, { exitCode = 0, lines = 0 } = {}): Promise<void> {
    const token = this.token();
    const command = `${this.run.effectOf(token)}; ${print(token)}`;
    this.ledger.told(token, 'unknown');
    const reply = await this.caller.call<Page>('os_run', { session_id, command, timeout_ms: COMMAND_MS }, SHELL_ERRORS);
    if (!reply.ok) return this.#recover(session_id, token, reply);
    if (!this.ledger.matchReply(this.name, reply, { session_id })) return;
    const numbered = Array.from({ length: lines }, (_, index) => `${token} ${index + 1}\n`).join('');
    this.transcripts.take(reply, token, numbered || `${token}\n`, exitCode);
    this.worked();
  }

  async #type(session_id: string): Promise<void> {
    const token = this.token();
    const text = `${this.run.effectOf(token)}; echo ${token}`;
    this.ledger.told(token, 'unknown');
    const sent = await this.caller.call<Page>('os_send_input', { session_id, text }, SHELL_ERRORS);
    if (!sent.ok) return this.#recover(session_id, token, sent);
    if (!this.ledger.matchReply(this.name, sent, { session_id })) return;
    const wait = { since_seq: sent.next_seq, since_offset: sent.next_offset, until: `^${token}$`, wait_ms: COMMAND_MS };
    // A wait also ends with an earlier command, which a killed client may have left running.
    for (const startedAt = performance.now(); ; ) {
      const page = await this.caller.insist<Page>('os_read_output', { session_id, ...wait });
      if (!page.ok || !this.ledger.matchReply(this.name, page)) return;
      if (page.matched) return this.ledger.told(token, 'done');
      if (page.state === 'exited' || page.dropped_bytes) return this.checkOn(session_id);
      const isInTime = performance.now() - startedAt < COMMAND_MS;
      if (!this.ledger.check('hang', isInTime, () => `${token} was typed, and gave ${JSON.stringify(page)}`)) return;
    }
  }

  async #recover(sessionId: string, token: string, failure: Failed): Promise<void> {
    this.ledger.told(token, failure.told);
    if (isCutShort(failure) || failure.error === 'session_exited') await this.checkOn(sessionId);
  }

  async #readEarlier(sessionId: string): Promise<void> {
    const command = this.random.pick(this.transcripts.of(sessionId));
    if (command) await this.transcripts.readBackCommand(sessionId, command);
  }

  async #list(): Promise<void> {
    // Its session may have ended with a runtime, and is then listed only among all.
    const args = { client_id: this.name, all: true };
    const list = await this.caller.call<{ sessions: Status[] }>('os_list_sessions', args);
    if (!list.ok || !this.ledger.matchReply(this.name, list)) return;
    const ids = list.sessions.map(({ session_id }) => session_id);
    this.ledger.settleRecords('the list of sessions', [String(this.sessionId)], ids);
  }
}
