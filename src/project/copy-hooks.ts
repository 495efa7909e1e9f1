import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import { z } from 'zod';
import { quietly, readText, removeFile, replaceFile } from '../core/files.ts';
import { parseJson } from '../core/json.ts';
import { exists, isWithin, realPath } from '../core/paths.ts';
import { gitFoldersOf } from '../core/project-folders.ts';
import { type Copy, copyAt, IGNORED } from './copies.ts';
import { Git, listingOf, rawNames, readableName } from './git.ts';
import { rawName } from './names.ts';

const recordSchema = z.object({ format: z.literal(1), files: z.record(z.string(), z.string()) });
const recordOf = ({ path }: Copy) => join(gitFoldersOf(path).own, 'tiller-hooks.json');

function fingerprint(path: string): string | undefined {
  return quietly(() =>
    lstatSync(path).isFile()
      ? createHash('sha256').update(readFileSync(path)).digest('hex') + (statSync(path).mode & 0o100)
      : `-> ${readlinkSync(path)}`,
  );
}

/** The files that `carryHooks` put in a copy, and that nobody has changed since. */
export function carriedHooks(copy: Copy): string[] {
  const files = recordSchema.safeParse(parseJson(readText(recordOf(copy)) ?? '')).data?.files ?? {};
  return Object.keys(files).filter((name) => files[name] === fingerprint(join(copy.path, name)));
}

/**
 * Git looks for a relative `core.hooksPath` in each worktree, and silently runs no hook where that folder is ignored and
 * so wasn't checked out. This brings a copy's folder up to the project's. Resolves to git's flags for a commit there.
 */
export async function carryHooks(git: Git): Promise<string[]> {
  const copy = copyAt(git.folder);
  const setting = copy && (await git.ask('config', '--path', 'core.hooksPath'));
  if (!copy || !setting || isAbsolute(setting)) return [];
  const folder = normalize(`${setting}/`).slice(0, -1);
  // No file in the copy can make such a path lead to the hooks.
  if (/^(\.\.|\.git)(\/|$)/.test(folder)) return ['-c', `core.hooksPath=${resolve(copy.root, folder)}`];
  if (folder === '.') return [];

  // Husky's `_` only calls the scripts beside it, which may be ignored too.
  const top = folder.replace(/\/_$/, '');
  const listing = await new Git(copy.root, git.env).bytes([
    '--literal-pathspecs',
    'ls-files',
    '-z',
    ...IGNORED,
    '--',
    top,
  ]);
  const wanted = rawNames(listing).map(readableName);
  const carried = new Set(carriedHooks(copy));
  const hider = join(top, '.gitignore');
  if (wanted.length + carried.size === 0) return [];
  // The copy may have come to track a file that was carried into it.
  for (const name of rawNames(await git.bytes(['--literal-pathspecs', 'ls-files', '-z', '--', top])))
    carried.delete(readableName(name));

  for (const name of carried) if (!wanted.includes(name) && name !== hider) removeFile(join(copy.path, name));
  for (const name of wanted) {
    const [from, to] = [join(copy.root, name), join(copy.path, name)];
    const isOurs = carried.has(name) || (!exists(to) && realPath(to) === to);
    if (!isOurs || name.endsWith('/')) continue;
    if (fingerprint(from) !== fingerprint(to)) carry(from, to, copy);
    carried.add(name);
  }
  const save = () => {
    const files = Object.fromEntries([...carried].map((name) => [name, fingerprint(join(copy.path, name))]));
    replaceFile(recordOf(copy), JSON.stringify({ format: 1, files }));
  };
  save();

  // The rule that ignores them in the project may not be committed.
  const present = wanted.filter((name) => carried.has(name));
  const { stdout } = await git.attempt(['check-ignore', '-z', '--stdin'], { input: listingOf(present.map(rawName)) });
  const isFolder = quietly(() => lstatSync(join(copy.path, top)).isDirectory());
  if (rawNames(stdout).length < present.length && isFolder && (carried.has(hider) || !exists(join(copy.path, hider)))) {
    const rules = [hider, ...present].map((name) => `${name.slice(top.length).replace(/[\\*?[ ]/g, '\\$&')}\n`);
    writeFileSync(join(copy.path, hider), rules.join(''));
    carried.add(hider);
    save();
  }
  return [];
}

function carry(from: string, to: string, { root }: Copy): void {
  mkdirSync(dirname(to), { recursive: true });
  removeFile(to);
  const link = quietly(() => readlinkSync(from));
  if (link === undefined) {
    writeFileSync(to, readFileSync(from), { mode: statSync(from).mode });
    return;
  }
  // A link to one of the project's own scripts leads to the copy's version of it, if it has one.
  const target = resolve(dirname(from), link);
  symlinkSync(isWithin(target, root) && exists(resolve(dirname(to), link)) ? link : target, to);
}
