import { type Client, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { TILLER } from '../bench/scratch.ts';
import type { Told } from './ledger.ts';
import type { Run } from './run.ts';

/** The documented bounds: no wait is longer than the first, and a request lies unclaimed for the second at most. */
const LONGEST_WAIT_MS = 50_000;
const UNCLAIMED_MS = 15_000;

type Args = Record<string, unknown>;

export interface Failed {
  ok: false;
  error: string;
  told: Exclude<Told, 'done'>;
  details: Args;
}

export type Outcome<Reply> = ({ ok: true } & Reply) | Failed;

/** The call was cut short, and says nothing of what it asked about. */
export const isCutShort = ({ error, details }: Failed) =>
  ['runtime_lost', 'client_killed', 'no_reply', 'runtime_unresponsive'].includes(error) ||
  (error === 'runtime_start_failed' && String(details.message).includes('SIGKILL'));

export const toldBy = (outcome: Outcome<object>): Told => (outcome.ok ? 'done' : outcome.told);

const failed = (error: string, mayHaveRun: boolean, details: Args = {}): Failed => {
  return { ok: false, error, told: mayHaveRun ? 'unknown' : 'refused', details };
};

/** One MCP client with its `tiller mcp`, which it starts again after a kill. Several lanes call through it at once. */
export class Caller {
  #connection: Promise<Client> | undefined;
  readonly #killed = new WeakSet<Client>();

  constructor(private readonly run: Run) {}

  /** Calls a tool. An error that is neither a kill's nor among `expected` is a fault. */
  async call<Reply>(tool: string, args: Args, expected: readonly string[] = []): Promise<Outcome<Reply>> {
    const { ledger, progress } = this.run;
    const outcome = await this.#exchange<Reply>(tool, args);
    const what = () => `${tool} ${JSON.stringify(args)} gave ${JSON.stringify(outcome)}`;
    const error = outcome.ok ? undefined : outcome.error;
    ledger.check('hang', error !== 'no_reply' && error !== 'runtime_unresponsive', what);
    const isExplained = outcome.ok || isCutShort(outcome) || expected.includes(outcome.error);
    ledger.check('unexpected', isExplained, what);
    progress.countCall(!outcome.ok && isCutShort(outcome));
    return outcome;
  }

  /** For a call that is safe to repeat: asks until no kill comes between. */
  async insist<Reply>(tool: string, args: Args, expected?: readonly string[]): Promise<Outcome<Reply>> {
    for (;;) {
      const outcome = await this.call<Reply>(tool, args, expected);
      if (outcome.ok || !isCutShort(outcome)) return outcome;
    }
  }

  async kill(): Promise<boolean> {
    const client = await this.#connect();
    const pid = client.transport instanceof StdioClientTransport ? client.transport.pid : null;
    if (pid === null || this.#killed.has(client) || !this.run.processes.kill(pid)) return false;
    this.#killed.add(client);
    this.#connection = undefined;
    return true;
  }

  async close(): Promise<void> {
    await (await this.#connection)?.close();
  }

  #connect(): Promise<Client> {
    if (this.run.isTornDown) throw new Error('The run is over.');
    this.#connection ??= this.run.scratch.connect(TILLER, 'mcp');
    return this.#connection;
  }

  async #exchange<Reply>(tool: string, args: Args): Promise<Outcome<Reply>> {
    const client = await this.#connect();
    const timeout = Number(args.timeout_ms ?? args.wait_ms ?? LONGEST_WAIT_MS) + UNCLAIMED_MS;
    const sentAt = performance.now();
    try {
      const [block] = (await client.callTool({ name: tool, arguments: args }, { timeout })).content;
      this.run.progress.timeCall(performance.now() - sentAt);
      const reply = JSON.parse(block?.type === 'text' ? block.text : '');
      // An app command's reply is an envelope around the same shape.
      const result = tool === 'run' ? { ...reply.value, ...reply.execution } : reply;
      if (result.ok) return result;
      const mayHaveRun = tool === 'run' ? result.dispatched !== false : result.may_have_run === true;
      return failed(result.error, mayHaveRun, result);
    } catch (error) {
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return failed('no_reply', true);
      if (this.#killed.has(client) || this.run.isTornDown) return failed('client_killed', true);
      // It died by itself, or broke the protocol.
      this.#killed.add(client);
      this.#connection = undefined;
      await client.close();
      return failed('client_failed', true, { message: String(error) });
    }
  }
}
