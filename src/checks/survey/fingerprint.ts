import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { quietly, readEnd } from '../../core/files.ts';

/** A larger file is known by its size, its time and its end. */
const MAX_HASHED_BYTES = 16 * 1024 * 1024;
const SAMPLE_BYTES = 64 * 1024;

export const digest = (...parts: (string | Buffer)[]) =>
  parts
    .reduce((hash, part) => hash.update(part), createHash('sha256'))
    .digest('base64url')
    .slice(0, 12);

export const statsOf = (path: string) => quietly(() => statSync(path, { throwIfNoEntry: false }));

/** Undefined when there is no such file. */
export function contentOf(path: string): string | undefined {
  const stats = statsOf(path);
  if (!stats?.isFile()) return undefined;
  return quietly(() =>
    stats.size > MAX_HASHED_BYTES
      ? digest(`${stats.size} ${stats.mtimeMs}`, readEnd(path, SAMPLE_BYTES))
      : digest(readFileSync(path)),
  );
}

/** Differs whenever one of the files was written, which no program can hide. It is far cheaper than their content. */
export function stampOf(paths: readonly string[]): string {
  const lines = paths.map((path) => {
    const stats = statsOf(path);
    return `${path} ${stats?.ctimeMs} ${stats?.size}\n`;
  });
  return digest(...lines);
}

/** The files under a folder, nearest first, apart from installed packages, caches and hidden folders. */
export function filesUnder(folder: string, maxEntries: number): { paths: string[]; isWhole: boolean } {
  const paths: string[] = [];
  const folders = [folder];
  for (const current of folders) {
    if (paths.length + folders.length > maxEntries) return { paths, isWhole: false };
    for (const entry of quietly(() => readdirSync(current, { withFileTypes: true })) ?? []) {
      if (!entry.isDirectory()) paths.push(posix.join(current, entry.name));
      else if (!/^(\..*|node_modules|__pycache__|venv|target|site-packages)$/.test(entry.name))
        folders.push(posix.join(current, entry.name));
    }
  }
  return { paths, isWhole: true };
}
