import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { z } from 'zod';
import { DemoFailure, unexpected } from './failure.ts';
import type { ScratchProject } from './scratch.ts';

const failureReply = z.object({ error: z.string(), message: z.string() });

const goalReply = z.object({
  goal_id: z.string(),
  status: z.string(),
  proof: z.string(),
  checking: z.boolean().optional(),
  criteria: z.array(
    z.object({ text: z.string(), proof: z.string(), baseline: z.string().optional(), detail: z.string().nullish() }),
  ),
});

/** The tools that the demo calls, with the documented fields of their replies that it relies on. */
const REPLIES = {
  os_goal_start: goalReply,
  os_goal_status: goalReply,
  os_goal_update: goalReply,
  os_read_output: z.object({ output: z.string() }),
  os_run: z.object({ output: z.string(), exit_code: z.int().nullable() }),
  os_send_input: z.object({ next_seq: z.int(), next_offset: z.int() }),
  os_session_status: z.object({ ports: z.array(z.int()) }),
  run: z.unknown(),
  window_do: z.object({ block: z.int().optional(), note: z.string().optional() }),
  window_open: z.object({ headless: z.boolean(), activeBlock: z.int() }),
  window_read: z.object({ text: z.string() }),
  window_shot: z.object({ path: z.string() }),
  window_state: z.object({
    tabs: z.array(z.object({ blocks: z.array(z.object({ id: z.int(), session: z.string().nullish() })) })),
  }),
};

type Replies = { [Tool in keyof typeof REPLIES]: z.output<(typeof REPLIES)[Tool]> };

/** Longer than any tool waits by itself. */
const CALL_TIMEOUT_MS = 70_000;

/** The official MCP client on `tiller mcp`, which is all that an agent has. */
export class ScriptedAgent {
  readonly #client = new Client({ name: 'tiller-demo', version: '1' });

  constructor(private readonly signal: AbortSignal) {}

  connect({ tiller: [command, ...first], shop, env }: ScratchProject): Promise<void> {
    const transport = new StdioClientTransport({ command, args: [...first, 'mcp'], cwd: shop, env });
    return this.#client.connect(transport, { signal: this.signal });
  }

  /** Throws unless the reply has its shape, and is a success or the one error that is `tolerated`. */
  async call<Tool extends keyof Replies>(tool: Tool, args: Record<string, unknown>, tolerated?: string) {
    const { content, isError } = await this.#client.callTool(
      { name: tool, arguments: args },
      { signal: this.signal, timeout: CALL_TIMEOUT_MS },
    );
    const reply = JSON.parse(content.find((part) => part.type === 'text')?.text ?? '{}');
    if (isError) {
      // An app command's own reply is inside an envelope.
      const failure = failureReply.safeParse(reply.value ?? reply).data;
      if (!failure) throw unexpected(`${tool} to succeed`, reply);
      if (failure.error !== tolerated) throw new DemoFailure(failure.error, failure.message);
    }
    const parsed = REPLIES[tool].safeParse(reply);
    if (!parsed.success) throw unexpected(`the documented reply of ${tool}`, reply);
    return parsed.data as Replies[Tool];
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
