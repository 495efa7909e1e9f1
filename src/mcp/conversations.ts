import { fileURLToPath } from 'node:url';
import { blockOf, type Caller, currentEnvironment, currentFolder } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { messageOf } from '../core/errors.ts';
import { makePrivateFolder, quietly } from '../core/files.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import { Logger } from '../core/logger.ts';
import { callerUnder, findCodex } from '../process/codex.ts';
import { ownIdentity } from '../process/identity.ts';
import { codexEnvironment } from './environment/codex.ts';
import { geminiEnvironment } from './environment/gemini.ts';
import type { Env } from './environment/variables.ts';

/** A server that names this among its capabilities is told the conversation's folder with each of Codex's calls. */
export const CODEX_STATE = 'codex/sandbox-state-meta';

/** One chat of the client. */
export interface Conversation {
  caller: Caller;
  /** The variables that the client's own shell has. They are looked for once, at the first call. */
  environment(): Promise<Env>;
}

const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);

/** A helper shares its conversation's sessions and goals, but has a browser of its own. */
export const helperOf = ({ sessionId, threadId }: JsonObject = {}) =>
  textOf(sessionId) && threadId !== sessionId ? textOf(threadId) : undefined;

/** Tells whose a call is. Most clients start a server for each chat, and Codex may share one among many. */
export class Conversations {
  readonly #known = new Map<string, Conversation>();
  readonly #own = currentEnvironment();

  constructor(private readonly config: ConfigFolder) {}

  /** `clientInfo` is what the client says of itself, and `meta` is the call's `_meta`. */
  of(clientInfo: unknown, meta: JsonObject = {}): Conversation {
    const client = isRecord(clientInfo) ? textOf(clientInfo.name) : undefined;
    const state = meta[CODEX_STATE];
    const folder = isRecord(state) ? quietly(() => fileURLToPath(String(state.sandboxCwd))) : undefined;
    const cwd = folder ?? currentFolder();
    // A helper has a thread of its own, and the session of the conversation that started it.
    const id = textOf(meta.sessionId) ?? textOf(meta.threadId);
    const key = JSON.stringify([client, id, cwd]);
    const conversation = this.#known.get(key) ?? this.#begin(client, id, cwd);
    this.#known.set(key, conversation);
    return conversation;
  }

  #begin(client: string | undefined, id: string | undefined, cwd: string): Conversation {
    const own = this.#own;
    const block = blockOf(own, this.config.path);
    const caller: Caller = { origin: 'agent', cwd, process: ownIdentity(), block, conversation: id };
    switch (client) {
      case 'codex-mcp-client': {
        const codex = findCodex();
        const environment = this.#once(async () => ({
          ...(await codexEnvironment(codex, own, cwd)),
          ...(id && { CODEX_SESSION_ID: id }),
        }));
        return { caller: callerUnder(codex, caller), environment };
      }
      case 'gemini-cli-mcp-client':
        return { caller, environment: this.#once(async () => geminiEnvironment(own, cwd)) };
      case 'claude-code':
        return { caller: { ...caller, conversation: own.CLAUDE_CODE_SESSION_ID }, environment: async () => own };
      default:
        return { caller, environment: async () => own };
    }
  }

  /** What the client may have been told to withhold stays withheld when its policy can't be known. */
  #once(find: () => Promise<Env>): () => Promise<Env> {
    let found: Promise<Env> | undefined;
    return () => {
      found ??= find().catch((error: unknown) => {
        quietly(() => makePrivateFolder(this.config.path));
        const message = `mcp: shells get only the variables that the client gave its server: ${messageOf(error)}`;
        new Logger(this.config.log).info(message);
        return this.#own;
      });
      return found;
    };
  }
}
