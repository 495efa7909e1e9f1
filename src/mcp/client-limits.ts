import { MAX_WAIT_MS } from '../core/deadline.ts';
import { isRecord } from '../core/json.ts';

/** How large a result a client passes whole to its model. Sizes are as `escapedSize` counts them. */
export interface ClientLimits {
  replyBytes: number;
  /** For a result that is flagged as an error. */
  errorBytes: number;
}

/** By the name in `clientInfo`. Each limit leaves room for what the client puts around a result. */
const LIMITS: [name: RegExp, limits: ClientLimits][] = [
  // Cuts at 50,000 characters, and an error at 10,000.
  [/^claude-code$/, { replyBytes: 48_000, errorBytes: 9500 }],
  // Cuts at 10,000 tokens, which it takes to be 40,000 bytes.
  [/^codex/, { replyBytes: 38_000, errorBytes: 38_000 }],
  // Cuts at 40,000 characters, and shows an error twice.
  [/^gemini-cli/, { replyBytes: 38_000, errorBytes: 18_000 }],
  // Cuts at 51,200 bytes.
  [/^opencode$/, { replyBytes: 48_000, errorBytes: 48_000 }],
  // These have not been measured, so they get the lowest of the others' limits.
  [/^(cursor|visual studio code)/i, { replyBytes: 38_000, errorBytes: 9500 }],
];

/** Any other client may be a program, which gets the sizes that it asks for. */
export function limitsOf(clientInfo: unknown): ClientLimits | undefined {
  return isRecord(clientInfo) ? LIMITS.find(([name]) => name.test(String(clientInfo.name)))?.[1] : undefined;
}

const MINUTE_MS = 60_000;

/** Where a client sets no limit, a wait for a command that never ends still has to. */
const LONGEST_WAIT_MS = 60 * MINUTE_MS;

/** What a call keeps of its client's limit, for starting the runtime and for the reply. */
const MARGIN_MS = 10_000;

type Env = Record<string, string | undefined>;

/** When a client with its default settings gives up on a call that reports progress every second. */
const CALL_LIMITS: Record<string, (version: string, env: Env) => number | undefined> = {
  // About 28 hours, which progress doesn't extend. Progress does hold off its limit on silence.
  'claude-code': (_, { MCP_TOOL_TIMEOUT }) => Number.parseInt(MCP_TOOL_TIMEOUT ?? '', 10) || Infinity,
  // Progress doesn't extend it. Earlier versions allowed one or two minutes.
  'codex-mcp-client': (version) =>
    version.localeCompare('0.177', 'en', { numeric: true }) >= 0 ? 5 * MINUTE_MS : undefined,
  // Progress doesn't extend it.
  'gemini-cli-mcp-client': () => 10 * MINUTE_MS,
  // A minute, which each notification starts again.
  opencode: () => Infinity,
};

/** For a call that came with a progress token. A token alone proves nothing: the SDK's client gives up in spite of progress. */
export function longestWaitOf(clientInfo: unknown, env: Env): number {
  const { name, version } = isRecord(clientInfo) ? clientInfo : {};
  const limit = Object.hasOwn(CALL_LIMITS, String(name)) && CALL_LIMITS[String(name)]?.(String(version ?? ''), env);
  return limit && limit > 0 ? Math.min(LONGEST_WAIT_MS, Math.max(limit - MARGIN_MS, limit / 2)) : MAX_WAIT_MS;
}
