import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { z } from 'zod';
import { DemoFailure, unexpected } from './failure.ts';
import * as replies from './replies.ts';
import type { ScratchProject } from './scratch.ts';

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

  /** Throws unless the reply has this shape, and is a success or the one error that is `tolerated`. */
  async call<Reply>(tool: string, args: Record<string, unknown>, shape: z.ZodType<Reply>, tolerated?: string) {
    const { content, isError } = await this.#client.callTool(
      { name: tool, arguments: args },
      { signal: this.signal, timeout: CALL_TIMEOUT_MS },
    );
    const reply = JSON.parse(content.find((part) => part.type === 'text')?.text ?? '{}');
    if (isError) {
      // An app command's own reply is inside an envelope.
      const failure = replies.failure.safeParse(reply.value ?? reply).data;
      if (!failure) throw unexpected(`${tool} to succeed`, reply);
      if (failure.error !== tolerated) throw new DemoFailure(failure.error, failure.message);
    }
    const parsed = shape.safeParse(reply);
    if (!parsed.success) throw unexpected(`the documented reply of ${tool}`, reply);
    return parsed.data;
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
