import { existsSync, readFileSync } from 'node:fs';
import { lstat, open, readdir, readlink, realpath } from 'node:fs/promises';
import { quietly } from '../core/files.ts';
import { isWithin } from '../core/paths.ts';
import { type Copy, ownBranchOf, workIn } from './copies.ts';
import { carriedHooks, redirectOf } from './copy-hooks.ts';
import { Git, type GitEnv, IGNORED } from './git.ts';
import { pathOfRaw, type RawName, rawName, someNames, withoutSlash } from './names.ts';
import { isRegenerable } from './regenerable.ts';

const MAX_NAMED = 10;
const CHUNK_BYTES = 256 * 1024;

/** Removes a copy that holds no work, or gives the reason to keep it. Git checks the files and the branch once more. */
export async function releaseCopy(
  copy: Copy,
  env: GitEnv,
): Promise<{ ahead: number; dirty: boolean; reason?: string }> {
  const work = await workIn(copy, env);
  if (work.dirty) return { ...work, reason: "it has changes that aren't committed" };
  if (work.ahead > 0) return { ...work, reason: 'it has commits that the project lacks' };
  const reason = await hiddenWork(copy, new Git(copy.path, env));
  if (reason) return { ...work, reason };

  const project = new Git(copy.root, env);
  const own = ownBranchOf(copy);
  const { section } = redirectOf(copy);
  const { code, stderr } = await project.attempt(['worktree', 'remove', copy.path]);
  if (code !== 0) return { ...work, reason: `git wouldn't remove it (${stderr.split('\n')[0]})` };
  if (own) await project.ask('branch', '--delete', own);
  await project.ask('config', '--local', '--remove-section', section);
  return work;
}

/** Git's status leaves out ignored files, and those that it was told not to look at. */
async function hiddenWork(copy: Copy, git: Git): Promise<string | undefined> {
  const [tagged, ignored, status] = await Promise.all([
    git.list(['ls-files', '-z', '-v']),
    git.list(['ls-files', '-z', ...IGNORED]),
    // This names a folder only when a rule ignores the folder itself.
    git.list(['status', '-z', '--porcelain', '--ignored=matching', '--untracked-files=all']),
  ]);
  const unwatched = tagged
    .flatMap((entry) => /^[a-zS] (.+)/s.exec(entry)?.[1] ?? [])
    .filter((name) => existsSync(pathOfRaw(copy.path, name)));
  if (unwatched.length > 0) return `git was told not to look at ${someNames(unwatched)}`;
  const repositories = ignored.filter((name) => name.endsWith('/'));
  if (repositories.length > 0) return `it has an ignored repository in ${someNames(repositories)}`;

  const carried = new Set(carriedHooks(copy).map(rawName));
  const unique: RawName[] = [];
  for (const name of status.map((entry) => entry.slice(3)))
    if (unique.length < MAX_NAMED && !(await isReplaceable(copy, withoutSlash(name), carried))) unique.push(name);
  return unique.length > 0 ? `it has ignored files that can't be made again: ${someNames(unique)}` : undefined;
}

/** What can't be read can't be known to be replaceable. */
async function isReplaceable(copy: Copy, name: RawName, carried: ReadonlySet<RawName>): Promise<boolean> {
  const [path, original] = [pathOfRaw(copy.path, name), pathOfRaw(copy.root, name)];
  try {
    const stat = await lstat(path);
    if (carried.has(name) || isRegenerable(copy.path, name, !stat.isFile()) || isInToolFolder(copy, name)) return true;
    if (stat.isFile()) return await isSameAsOriginal(copy, name);
    if (stat.isSymbolicLink()) {
      const target = await realpath(path).catch(() => '');
      return isWithin(target, copy.root) || (await readlink(path, 'latin1')) === (await readlink(original, 'latin1'));
    }
    for (const inner of stat.isDirectory() ? await readdir(path, 'latin1') : [])
      if (!(await isReplaceable(copy, `${name}/${inner}`, carried))) return false;
    return true;
  } catch {
    return false;
  }
}

/** A tool's folder that ignores itself, as `.venv/.gitignore` does with `*`, is listed entry by entry. */
function isInToolFolder({ path }: Copy, name: RawName): boolean {
  const folder = name.slice(0, Math.max(0, name.lastIndexOf('/')));
  const rules = quietly(() => readFileSync(pathOfRaw(path, `${folder}/.gitignore`), 'latin1')) ?? '';
  return folder !== '' && /^\*\r?$/m.test(rules) && isRegenerable(path, folder, true);
}

async function isSameAsOriginal(copy: Copy, name: RawName): Promise<boolean> {
  const [one, real] = [pathOfRaw(copy.path, name), await realpath(pathOfRaw(copy.root, name), 'buffer')];
  const [stat, otherStat] = [await lstat(one), await lstat(real)];
  // The project's may be a link into the copy.
  if (isWithin(String(real), copy.path) || !otherStat.isFile() || stat.size !== otherStat.size) return false;
  const chunkOf = async (path: Buffer, position: number) => {
    const file = await open(path);
    const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, stat.size - position));
    await file.read(chunk, 0, chunk.length, position).finally(() => file.close());
    return chunk;
  };
  for (let position = 0; position < stat.size; position += CHUNK_BYTES)
    if (!(await chunkOf(one, position)).equals(await chunkOf(real, position))) return false;
  return true;
}
