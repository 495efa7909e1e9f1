import { statSync } from 'node:fs';
import { quietly, readText } from '../../core/files.ts';
import type { ShellScope } from '../shell/scope.ts';

/** The text of a file that a program would read. Undefined unless it is on this machine, and small enough to read now. */
export function readSource(scope: ShellScope, name: string, maxBytes = 1024 * 1024): string | undefined {
  const path = scope.locate(name);
  if (scope.host !== undefined || !path.startsWith('/')) return undefined;
  return quietly(() => {
    const stat = statSync(path, { throwIfNoEntry: false });
    return stat?.isFile() && stat.size <= maxBytes ? readText(path) : undefined;
  });
}
