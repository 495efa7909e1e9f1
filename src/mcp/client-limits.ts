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
