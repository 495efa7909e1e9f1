import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';

const FOLDER = join(import.meta.dirname, '../../../shared/fixtures');

/** A capture of a real tool, from the folder beside the repository. Skips the test where that is absent. */
export function recording(context: Pick<TestContext, 'task' | 'skip'>, name: string): string {
  const reason = existsSync(FOLDER) ? undefined : `needs ../shared/fixtures/${name}`;
  if (reason) console.warn(`Skipped "${context.task.name}": ${reason}`);
  context.skip(Boolean(reason), reason);
  return readFileSync(join(FOLDER, name), 'utf8');
}
