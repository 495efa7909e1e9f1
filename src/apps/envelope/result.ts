import { toFailure } from '../../core/errors.ts';
import type { AppResult } from '../commands/define.ts';
import { SavedResponse } from './responses.ts';

/** A command's result, or its failure, in the one shape. */
export async function resultOf(command: string, work: Promise<AppResult>): Promise<AppResult> {
  const result = await work.catch((error): AppResult => ({ ...toFailure(error) }));
  if (result instanceof SavedResponse) return result;
  return result.ok === false
    ? { ok: false, command, dispatched: false, ambiguous: false, ...result }
    : { ok: true, ...result };
}
