import { toFailure } from '../../core/errors.ts';
import type { Result } from '../contract/command.ts';
import { SavedResponse } from './responses.ts';

/** A command's result, or its failure, in the one shape. */
export async function resultOf(command: string, work: Promise<Result>): Promise<Result> {
  const result = await work.catch((error): Result => ({ ...toFailure(error) }));
  if (result instanceof SavedResponse) return result;
  return result.ok === false
    ? { ok: false, command, dispatched: false, ambiguous: false, ...result }
    : { ok: true, ...result };
}
