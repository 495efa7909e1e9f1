import type { Caller } from '../caller.ts';
import { tokensIn } from '../ledger.ts';
import type { Run } from '../run.ts';

/** Only so many ended sessions are kept. */
const KEPT_SESSIONS = 1000;

export interface Page {
  session_id?: string;
  output: string;
  command_id: string | null;
  exit_code: number | null;
  state: string;
  done?: boolean;
  matched?: boolean;
  has_more: boolean;
  next_seq: number;
  next_offset: number;
  dropped_bytes?: number;
}

export interface Command {
  token: string;
  id: string;
  output: string;
  exitCode: number | null;
}

const numberOf = (sessionId: string) => Number(sessionId.slice(1));

/** The output that one lane was given, by session, and the reading back of it. */
export class Transcripts {
  readonly #commands = new Map<string, Command[]>();

  constructor(
    private readonly run: Run,
    private readonly caller: Caller,
    private readonly owner: string,
  ) {}

  of(sessionId: string): Command[] {
    const commands = this.#commands.get(sessionId) ?? [];
    this.#commands.set(sessionId, commands);
    return commands;
  }

  /** Takes the reply to a command that prints `expected` and exits with `exitCode`, and so can't take long. */
  take(reply: Page, token: string, expected: string, exitCode = 0): void {
    const { ledger } = this.run;
    const detail = () => `${token} gave ${JSON.stringify(reply)}`;
    ledger.told(token, reply.done ? 'done' : 'unknown');
    if (!ledger.check('hang', reply.done === true, detail) || this.#wasDropped(reply)) return;
    const tokens = tokensIn(reply.output);
    if (
      !ledger.check(
        'misrouted',
        tokens.every((found) => found === token),
        detail,
      )
    )
      return;
    ledger.check('lost', reply.output === expected && reply.exit_code === exitCode, detail);
    const command = { token, id: String(reply.command_id), output: reply.output, exitCode: reply.exit_code };
    this.of(String(reply.session_id)).push(command);
  }

  async readBackCommand(session_id: string, { id, output, exitCode }: Command): Promise<void> {
    const { ledger } = this.run;
    const page = await this.caller.insist<Page>('os_read_output', { session_id, command_id: id }, MISSING);
    if (page.ok && !ledger.matchReply(this.owner, page, { command_id: id })) return;
    const isKept = page.ok && page.exit_code === exitCode && (page.output === output || this.#wasDropped(page));
    ledger.check('lost', isKept, () => `${id} was ${JSON.stringify(output)}, and is ${JSON.stringify(page)}`);
  }

  /** Each command by its id, and then the session's whole text. */
  async readBack(sessionId: string): Promise<void> {
    for (const command of this.of(sessionId)) await this.readBackCommand(sessionId, command);
    await this.#readBackText(sessionId);
  }

  /** The sessions that are too new to have been deleted, and that each of the lane's names was made once. */
  async audit(): Promise<void> {
    type Listed = { sessions: { session_id: string; name: string | null; client_id: string | null }[] };
    const list = await this.caller.insist<Listed>('os_list_sessions', { all: true });
    if (!list.ok) return;
    const names = list.sessions.flatMap(({ name, client_id }) => (client_id === this.owner && name) || []);
    this.run.ledger.settleRecords('the list of sessions', [], names);
    const newest = Math.max(...list.sessions.map(({ session_id }) => numberOf(session_id)));
    for (const sessionId of this.#commands.keys()) {
      // Older sessions may have ended later, and other lanes go on making more, hence the margin.
      if (newest - numberOf(sessionId) < KEPT_SESSIONS * 0.8) await this.#readBackText(sessionId);
      else this.#commands.delete(sessionId);
    }
  }

  async #readBackText(session_id: string): Promise<void> {
    const { ledger } = this.run;
    let [text, cursor, wasDropped] = ['', {}, false];
    for (let hasMore = true; hasMore; ) {
      const page = await this.caller.insist<Page>(
        'os_read_output',
        { session_id, ...cursor, max_bytes: 50_000 },
        MISSING,
      );
      if (!ledger.check('lost', page.ok, () => `${session_id} gave ${JSON.stringify(page)}`) || !page.ok) return;
      ledger.matchReply(this.owner, page);
      text += page.output;
      wasDropped ||= this.#wasDropped(page);
      cursor = { since_seq: page.next_seq, since_offset: page.next_offset };
      hasMore = page.has_more;
    }
    let from = 0;
    for (const { id, output } of wasDropped ? [] : this.of(session_id)) {
      const at = text.indexOf(`\n${output}`, from);
      if (ledger.check('lost', at >= 0, () => `the text of ${session_id} lacks the output of ${id}`)) from = at + 1;
    }
  }

  #wasDropped({ dropped_bytes }: Page): boolean {
    return this.run.storesMayDrop && dropped_bytes !== undefined;
  }
}

/** These are counted as losses, and so not again as errors. */
const MISSING = ['session_not_found', 'command_not_found'];
