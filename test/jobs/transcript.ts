import type { Client } from '@modelcontextprotocol/client';

export interface Exchange {
  request: string;
  reply: string;
  picture?: Buffer;
  ms: number;
}

const bytesOf = (texts: string[]) => Buffer.byteLength(texts.join(''));

/** Every call that an agent made, and all that it read. */
export class Transcript {
  readonly exchanges: Exchange[] = [];

  get calls(): number {
    return this.exchanges.length;
  }

  get sent(): number {
    return bytesOf(this.exchanges.map(({ request }) => request));
  }

  get read(): number {
    return bytesOf(this.exchanges.map(({ reply }) => reply));
  }

  /** The time inside the calls, which leaves out the agent's own. */
  get ms(): number {
    return this.exchanges.reduce((sum, { ms }) => sum + ms, 0);
  }

  get pictures(): Buffer[] {
    return this.exchanges.flatMap(({ picture }) => picture ?? []);
  }

  add(exchange: Exchange, failed = false): string {
    this.exchanges.push(exchange);
    if (failed) throw new Error(exchange.reply);
    return exchange.reply;
  }

  async callTool(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
    const start = performance.now();
    const { content, isError } = await client.callTool({ name, arguments: args }, { timeout: 120_000 });
    const reply = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    const [picture] = content.flatMap((block) => (block.type === 'image' ? [Buffer.from(block.data, 'base64')] : []));
    return this.add(
      { request: `${name} ${JSON.stringify(args)}`, reply, picture, ms: performance.now() - start },
      isError,
    );
  }

  toString(): string {
    return this.exchanges
      .map(({ request, reply, ms }) => `>>> ${request} (${Math.round(ms)} ms)\n${reply}\n`)
      .join('\n');
  }
}
