import type { ServerContext } from '@modelcontextprotocol/server';
import { MAX_WAIT_MS } from '../core/deadline.ts';
import { longestWaitOf } from './client-limits.ts';

/** After a late approval, a call still gets this long to start its command. */
const LEAST_WAIT_MS = 5000;

/** The time that one tool call has left, and the notifications that tell its client how it goes. */
export class CallProgress {
  readonly #startedAt = performance.now();
  readonly #longestMs: number;
  readonly #token: string | number | undefined;

  constructor(
    clientInfo: unknown,
    private readonly request: ServerContext['mcpReq'],
  ) {
    this.#token = request._meta?.progressToken;
    this.#longestMs = this.#token === undefined ? MAX_WAIT_MS : longestWaitOf(clientInfo, process.env);
  }

  /** For a request's `waitMs`. Undefined where the runtime's own limit fits, and nobody listens for progress. */
  get remainingMs(): number | undefined {
    const spent = performance.now() - this.#startedAt;
    if (this.#token === undefined && spent < LEAST_WAIT_MS) return undefined;
    return Math.round(Math.max(this.#longestMs - spent, Math.min(this.#longestMs, LEAST_WAIT_MS)));
  }

  /** The protocol wants a number that grows with each notification, so that is the call's age in seconds. */
  readonly report = (message: string): void => {
    if (this.#token === undefined) return;
    const progress = Math.round(performance.now() - this.#startedAt) / 1000;
    const params = { progressToken: this.#token, progress, message };
    this.request.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
}
