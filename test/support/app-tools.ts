import type { Agent } from './agent.ts';

type Args = Record<string, unknown>;

/** The reference on the first line of an outline that holds these words. */
export function refIn(outline: string, words: string): string {
  const ref = /\[(\w+)\]/.exec(outline.slice(outline.includes(words) ? outline.indexOf(words) : outline.length))?.[1];
  if (!ref) throw new Error(`There is no reference after ${words} in:\n${outline}`);
  return ref;
}

/** An MCP client's app_open, app_look and app_act. */
export class AppTools {
  constructor(readonly agent: Agent) {}

  /** The reply, failed or not. */
  async attempt(tool: 'open' | 'look' | 'act', args: Args = {}, _meta?: Args) {
    const { content, isError } = await this.agent.client.callTool({ name: `app_${tool}`, arguments: args, _meta });
    const text = content[0]?.type === 'text' ? content[0].text : '';
    return { text, isError: isError === true, images: content.filter((part) => part.type === 'image') };
  }

  open(args: Args | string) {
    return this.#text('open', typeof args === 'string' ? { url: args } : args);
  }

  look(args: Args = {}) {
    return this.#text('look', args);
  }

  act(...actions: Args[]) {
    return this.#text('act', { actions });
  }

  async #text(tool: 'open' | 'look' | 'act', args: Args): Promise<string> {
    const { text, isError } = await this.attempt(tool, args);
    if (isError) throw new Error(`app_${tool} failed: ${text}`);
    return text;
  }
}
