import { resolve } from 'node:path';

/** A path as a person types it: from a folder, or with `~` for the home folder. */
export function resolveTyped(folder: string, path: string, home: string | undefined): string {
  return resolve(
    folder,
    path.replace(/^~(?=\/|$)/, () => home ?? '~'),
  );
}

/** The present moment, for a file's name: 2030-01-31T09-05-00-123Z. */
export function timeForName(): string {
  return new Date().toISOString().replace(/[:.]/g, '-');
}
