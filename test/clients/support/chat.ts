import { randomBytes } from 'node:crypto';
import type { ToolCall, ToolResult } from './dialects.ts';
import type { Model, ModelRequest } from './model.ts';
import type { ClientProfile } from './profiles.ts';

/** One conversation, in which the test plays the model. Each move waits until the client asks for it. */
export class Chat {
  #next: Promise<ModelRequest> | undefined;

  constructor(
    private readonly model: Model,
    private readonly profile: ClientProfile,
    /** The first prompt, or a part of it that no other chat has. */
    private readonly prompt: string,
    /** Rejects when no further request can come. */
    private readonly lost: Promise<never> = new Promise(() => {}),
  ) {
    lost.catch(() => {});
  }

  /** The request that the next move answers. It has all that the model is shown. */
  async request(): Promise<ModelRequest> {
    this.#next ??= Promise.race([this.model.take(this.prompt), this.lost]);
    const next = this.#next;
    const request = await next;
    if (!request.isAbandoned) return request;
    if (this.#next === next) this.#next = undefined;
    return this.request();
  }

  /** Calls a tool by the client's own name for it. */
  async use(call: ToolCall): Promise<ToolResult> {
    const id = `call_${randomBytes(8).toString('hex')}`;
    (await this.request()).answer({ id, call });
    const next = await this.request();
    const result = next.resultOf(id);
    if (!result) throw new Error(`The client sent no result of ${call.name}: …${next.raw.slice(-2000)}`);
    return result;
  }

  /** Calls one of Tiller's tools, and gives what the model sees. */
  tool(name: string, args: Record<string, unknown> = {}): Promise<ToolResult> {
    return this.use(this.profile.tillerCall(name, args));
  }

  /** Calls one of Tiller's tools, and gives its reply. That must have reached the model whole. */
  async call(name: string, args: Record<string, unknown> = {}) {
    const { text } = await this.tool(name, args);
    try {
      return JSON.parse(this.profile.replyIn(text));
    } catch {
      throw new Error(`The model got no whole reply from ${name}: ${text.slice(0, 1500)}`);
    }
  }

  /** Runs a command with the client's own shell tool. */
  async shell(command: string): Promise<string> {
    return (await this.use(this.profile.shellCall(command))).text;
  }

  /** Writes a new file with the client's own tool. */
  async write(path: string, content: string): Promise<string> {
    return (await this.use(this.profile.writeCall(path, content))).text;
  }

  /** Ends the turn. */
  async say(text: string): Promise<void> {
    (await this.request()).answer({ text });
  }
}
