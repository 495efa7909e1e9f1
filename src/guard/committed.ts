// Generated files that a project commits. Replacing one loses nothing while git holds it unchanged.
import { readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { quietly } from '../core/files.ts';
import { gitRootOf } from '../core/project-folders.ts';
import { capture } from '../process/execute.ts';

const LOCKFILE = /\/(package-lock\.json|pnpm-lock\.yaml|go\.sum|bun\.lockb|\w+\.lock)$/;
const OUTPUT_FOLDER = /\/(lib|dist|build|out|types|(lib-?)?(cjs|esm))$/;
const OUTPUT_FILE = /\.([cm]?js|d\.[cm]?ts|map|json|css)$/;
const FROM_A_COMPILER = /\.(d\.[cm]?ts|map)$/;
const MAX_OUTPUT_NAMES = 500;

/** The files at a path, if it is a lockfile or a folder that holds only a compiler's output. */
export function generatedFilesAt(path: string): string[] | undefined {
  if (LOCKFILE.test(path)) return [path];
  if (!OUTPUT_FOLDER.test(path)) return undefined;
  const [folders, files]: [string[], string[]] = [[path], []];
  for (const folder of folders) {
    for (const entry of quietly(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
      const isOutput = entry.isDirectory() || OUTPUT_FILE.test(entry.name);
      if (!isOutput || folders.length + files.length > MAX_OUTPUT_NAMES) return undefined;
    }
  }
  return files.some((file) => FROM_A_COMPILER.test(file)) ? files : undefined;
}

/** Those of these files that are just as the last commit has them. When git fails, none is. */
export async function committedAmong(paths: readonly string[]): Promise<Set<string>> {
  const committed = new Set<string>();
  const rootOf = (path: string) => gitRootOf(dirname(path));
  for (const root of new Set(paths.flatMap((path) => rootOf(path) ?? []))) {
    const names = paths.filter((path) => rootOf(path) === root).map((path) => relative(root, path));
    const git = async (...args: string[]) => {
      const flags = ['-C', root, '--literal-pathspecs', '--no-optional-locks'];
      return (await capture('git', [...flags, ...args, '-z', '--', ...names])).stdout.split('\0');
    };
    const [tracked, [branch, ...changed]] = await Promise.all([
      git('ls-files', '-v'),
      git('status', '--porcelain', '--branch', '--no-ahead-behind', '--no-renames', '-uno'),
    ]);
    if (!branch) continue;
    // Any other letter marks a file whose changes git was told to overlook.
    for (const line of tracked) if (line.startsWith('H ')) committed.add(join(root, line.slice(2)));
    for (const line of changed) committed.delete(join(root, line.slice(3)));
  }
  return committed;
}
