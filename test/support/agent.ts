import { pathToFileURL } from 'node:url';
import type { Client, ElicitRequest, ElicitResult } from '@modelcontextprotocol/client';
import type { Sandbox } from './sandbox.ts';

export const ERAS = ['2025-11-25', '2026-07-28'] as const;

export interface AgentOptions {
  era?: (typeof ERAS)[number];
  cwd?: string;
  /** The client's name in its `clientInfo`. */
  name?: string;
  /** The value of `--tools`. */
  tools?: string;
  /** Further variables for the server. */
  env?: Record<string, string>;
  /** The folders that it gives as its roots, read whenever the server asks. */
  roots?: string[];
  /** Makes it a client that shows forms, and plays the person. */
  onForm?: (form: ElicitRequest['params'], closed: AbortSignal) => ElicitResult | Promise<ElicitResult>;
}

type Args = Record<string, unknown>;

export const cursorOf = (reply: Args) => ({ since_seq: reply.next_seq, since_offset: reply.next_offset });

/** An MCP client, with shorthands for the tools. */
export class Agent {
  private constructor(
    readonly client: Client,
    readonly pid: number,
  ) {}

  static async connect(box: Sandbox, options: AgentOptions = {}): Promise<Agent> {
    const { era = ERAS[0], cwd = box.home, name = 'test', tools, onForm, roots } = options;
    // Loading the library takes longer than many a whole file that has no use for it.
    const { Client } = await import('@modelcontextprotocol/client');
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const [command = '', ...first] = box.tiller;
    const args = [...first, 'mcp', ...(tools ? ['--tools', tools] : [])];
    const transport = new StdioClientTransport({ command, args, cwd, env: { ...box.env, ...options.env } });
    const negotiation = era === ERAS[0] ? {} : { versionNegotiation: { mode: { pin: era } } };
    const client = new Client(
      { name, version: '1' },
      {
        ...negotiation,
        capabilities: { ...(onForm && { elicitation: {} }), ...(roots && { roots: { listChanged: true } }) },
      },
    );
    if (onForm)
      client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => onForm(params, mcpReq.signal));
    if (roots)
      client.setRequestHandler('roots/list', () => ({
        roots: roots.map((path) => ({ uri: pathToFileURL(path).href })),
      }));
    await client.connect(transport);
    return new Agent(client, transport.pid ?? 0);
  }

  /** The reply, failed or not. */
  async attempt(name: string, args: Args = {}, signal?: AbortSignal) {
    const { content, isError } = await this.client.callTool({ name, arguments: args }, { signal });
    const reply = JSON.parse(content[0]?.type === 'text' ? content[0].text : '');
    const isGood = 'execution' in reply ? reply.failureStage === undefined : reply.ok;
    if (Boolean(isError) === isGood) throw new Error(`isError is ${isError} for ${JSON.stringify(reply)}`);
    return reply;
  }

  async call(name: string, args: Args = {}) {
    const reply = await this.attempt(name, args);
    if (!reply.ok) throw new Error(`${name} failed: ${JSON.stringify(reply)}`);
    return reply;
  }

  run(command: string, args: Args = {}) {
    return this.call('os_run', { command, ...args });
  }

  async open(args: Args = {}): Promise<RemoteSession> {
    const { session_id, pid } = await this.call('os_create_session', args);
    return new RemoteSession(this, session_id, pid);
  }

  session(id: string): RemoteSession {
    return new RemoteSession(this, id, 0);
  }

  close(): Promise<void> {
    return this.client.close();
  }
}

export class RemoteSession {
  constructor(
    private readonly agent: Agent,
    readonly id: string,
    readonly pid: number,
  ) {}

  attempt(name: string, args: Args = {}) {
    return this.agent.attempt(name, { session_id: this.id, ...args });
  }

  run(command: string, args: Args = {}) {
    return this.#call('os_run', { command, ...args });
  }

  send(args: Args) {
    return this.#call('os_send_input', args);
  }

  read(args: Args = {}) {
    return this.#call('os_read_output', args);
  }

  status() {
    return this.#call('os_session_status');
  }

  close() {
    return this.#call('os_close_session', { confirm: true });
  }

  /** Types, and waits for the pattern in what follows. */
  async ask(text: string, until: string) {
    return this.read({ ...cursorOf(await this.send({ text })), until });
  }

  /** Reads from a cursor until the session is back at its prompt or gone. */
  async settle(from: Args, args: Args = {}) {
    let output = '';
    for (let reply = from; ; ) {
      reply = await this.read({ ...cursorOf(reply), wait_ms: 20_000, ...args });
      output += reply.output;
      if (!reply.has_more && (reply.state === 'idle' || reply.state === 'exited'))
        return { ...reply, output } as typeof from;
    }
  }

  /** Types a line at the prompt, and gives that command's own output and exit code. */
  async type(text: string) {
    const { command_id } = await this.settle(await this.send({ text }));
    return this.read({ command_id });
  }

  /** All the pages that are there, joined. */
  async readAll(args: Args = {}): Promise<string> {
    let reply = await this.read(args);
    let output = reply.output;
    while (reply.has_more) {
      reply = await this.read({ ...args, ...cursorOf(reply) });
      output += reply.output;
    }
    return output;
  }

  #call(name: string, args: Args = {}) {
    return this.agent.call(name, { session_id: this.id, ...args });
  }
}
