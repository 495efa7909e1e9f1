import { z } from 'zod';
import type { Command } from '../../command/command.ts';
import { TillerError } from '../../core/errors.ts';
import { sortedJson } from '../../core/json.ts';
import { sha256 } from '../operations/evidence/record.ts';

const REMEMBERED = 256;

const requestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('A repeat with the same id and arguments gives the first result, and does nothing again.');

type Result = Promise<object | undefined>;

/** The results of the latest requests that had a `requestId`. A repeat of one that is still running waits for it. */
export class IdempotencyCache {
  readonly #seen = new Map<string, { digest: string; result: Result }>();

  once(requestId: string, request: unknown, run: () => Result): Result {
    const digest = sha256(sortedJson(request));
    const earlier = this.#seen.get(requestId);
    if (earlier?.digest === digest) return earlier.result;
    if (earlier) {
      const message = `The requestId ${requestId} was used for another command or other arguments. Nothing was done. Give each request its own.`;
      throw new TillerError('idempotency_conflict', message, { field: 'requestId' });
    }
    const result = run();
    this.#seen.set(requestId, { digest, result });
    const [oldest] = this.#seen.keys();
    if (oldest !== undefined && this.#seen.size > REMEMBERED) this.#seen.delete(oldest);
    return result;
  }
}

/** The cache is inside the handler, so that a repeat passes the policy and is masked for whoever sent it. */
export function withRequestId<Services extends { requests: IdempotencyCache }>({
  name,
  input,
  handle,
}: Command<Services>): Pick<Command<Services>, 'input' | 'handle'> {
  return {
    input: input.extend({ requestId }),
    handle: ({ requestId: id, ...args }, context) =>
      typeof id === 'string'
        ? context.requests.once(id, [name, args], async () => handle(args, context))
        : handle(args, context),
  };
}
