import { TillerError } from '../../core/errors.ts';
import { type JsonObject, sortedJson } from '../../core/json.ts';
import type { Invocation } from '../envelope/request.ts';
import { sha256 } from '../operations/evidence/record.ts';

const REMEMBERED = 256;

/** The results of the latest requests that had a `requestId`. A repeat of one that is still running waits for it. */
export class IdempotencyCache {
  readonly #seen = new Map<string, { digest: string; result: Promise<JsonObject> }>();

  async once({ command, args, requestId }: Invocation, run: () => Promise<JsonObject>): Promise<JsonObject> {
    if (requestId === undefined) return run();
    const digest = sha256(sortedJson([command.name, args]));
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
