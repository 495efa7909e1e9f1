import type { JsonObject } from '../../core/json.ts';
import type { Message, Speaker } from './api.ts';

/** What the plugin knows of one of opencode's sessions. */
export class Conversation {
  /** For a subagent, the session that started it. */
  parent: string | undefined;
  speaker: Speaker = {};
  model: { name: string; limit: { context: number } } | undefined;
  /** The turn under way. */
  turn: { reply?: string; failure?: string | undefined; isAnswered?: boolean } | undefined;
  /** What the stop hook last sent the agent back with, until the person's next prompt. */
  sentBack: string | undefined;
  /** It was begun or prompted in this process, and so is not being resumed. */
  isKnown = false;
  /** After a resume or a compaction it has a brief of its own, which restates its goal. */
  brief: Promise<{ raw: string }> | undefined;
  /** By message, with those of its subagents. */
  readonly costs = new Map<string, number>();
  #contextTokens: number | undefined;

  constructor(readonly id: string) {}

  /** A message is announced again at each change. Says whether the numbers have changed. */
  count({ id, cost = 0, tokens }: Message): boolean {
    const used = tokens ? tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write : 0;
    if (used === 0 || (this.costs.get(id) === cost && this.#contextTokens === used)) return false;
    this.costs.set(id, cost);
    this.#contextTokens = used;
    return true;
  }

  /** Who is speaking, and its numbers, under Claude Code's names. */
  get fields(): JsonObject {
    if (this.parent) return { session_id: this.parent, agent_id: this.id, agent_type: this.speaker.agent };
    const [used, size] = [this.#contextTokens, this.model?.limit.context];
    return {
      session_id: this.id,
      model: this.model?.name,
      context_window: used && size ? { used_percentage: (100 * used) / size } : undefined,
      cost: used && { total_cost_usd: [...this.costs.values()].reduce((sum, cost) => sum + cost, 0) },
    };
  }
}
