import { toFailure } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { SavedResponse } from './responses.ts';

/** A command's result, or its failure, in the one shape. */
export async function resultOf(command: string, work: Promise<JsonObject>): Promise<JsonObject> {
  const result = await work.catch((error): JsonObject => ({ ...toFailure(error) }));
  if (result instanceof SavedResponse) return result;
  return result.ok === false
    ? { ok: false, command, dispatched: false, ambiguous: false, ...result }
    : { ok: true, ...result };
}
