import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import { z } from 'zod';
import { quietly, removeFile, replaceFile } from '../core/files.ts';
import { JsonStore } from '../core/json-store.ts';
import { exists, isWithin, realPath } from '../core/paths.ts';
import { gitFoldersOf } from '../core/project-folders.ts';
import { type Copy, copyAt } from './copies.ts';
import { Git, gitFileOf, IGNORED } from './git.ts';
import { rawName, readableName } from './names.ts';

const recordSchema = z.object({ files: z.record(z.string(), z.string()) });
const recordOf = ({ path }: Copy) => new JsonStore(gitFileOf(path, 'tiller-hooks.json'), recordSchema);

function fingerprint(path: string): string | undefined {
  return quietly(() =>
    lstatSync(path).isFile()
      ? createHash('sha256').update(readFileSync(path)).digest('hex') + (statSync(path).mode & 0o100)
      : `-> ${readlinkSync(path)}`,
  );
}

/** The files that `carryHooks` put in a copy, and that nobody has changed since. */
export function carriedHooks(copy: Copy): string[] {
  const files = recordOf(copy).read()?.files ?? {};
  return Object.keys(files).filter((name) => files[name] === fingerprint(join(copy.path, name)));
}

/**
 * Git looks for a relative `core.hooksPath` in each worktree, and silently runs no hook where that folder is ignored and
 * so wasn't checked out. This brings a copy's folder up to the project's.
 */
export async function carryHooks(git: Git): Promise<void> {
  const copy = copyAt(git.folder);
  if (!copy) return;
  const project = new Git(copy.root, git.env);
  const setting = await project.ask('config', '--path', 'core.hooksPath');
  const folder = normalize(`${setting ?? '.'}/`).slice(0, -1);
  // No file in the copy can make such a path lead to the hooks.
  if (/^(\.\.|\.git)(\/|$)/.test(folder)) return redirectHooks(copy, project, resolve(copy.root, folder));
  removeFile(redirectOf(copy).file);
  if (!setting || isAbsolute(setting) || folder === '.') return;

  // Husky's `_` only calls the scripts beside it, which may be ignored too.
  const top = folder.replace(/\/_$/, '');
  const filesIn = async (tree: Git, ...flags: string[]) =>
    (await tree.list(['--literal-pathspecs', 'ls-files', '-z', ...flags, '--', top])).map(readableName);
  const wanted = await filesIn(project, ...IGNORED);
  const carried = new Set(carriedHooks(copy));
  const ignoreFile = join(top, '.gitignore');
  if (wanted.length + carried.size === 0) return;
  // The copy may have come to track a file that was carried into it.
  for (const name of await filesIn(git)) carried.delete(name);

  for (const name of carried) if (!wanted.includes(name) && name !== ignoreFile) removeFile(join(copy.path, name));
  for (const name of wanted) {
    const [from, to] = [join(copy.root, name), join(copy.path, name)];
    const isOurs = carried.has(name) || (!exists(to) && realPath(to) === to);
    if (!isOurs || name.endsWith('/')) continue;
    if (fingerprint(from) !== fingerprint(to)) carry(from, to, copy);
    carried.add(name);
  }
  const save = () => {
    const files = Object.fromEntries([...carried].map((name) => [name, fingerprint(join(copy.path, name)) ?? '']));
    recordOf(copy).write({ files });
  };
  save();

  // The rule that ignores them in the project may not be committed.
  const present = wanted.filter((name) => carried.has(name));
  const ignored = await git.checkIgnore(present.map(rawName));
  const isFolder = quietly(() => lstatSync(join(copy.path, top)).isDirectory());
  const mayWriteRules = isFolder && (carried.has(ignoreFile) || !exists(join(copy.path, ignoreFile)));
  if (ignored.length < present.length && mayWriteRules) {
    const rules = [ignoreFile, ...present].map((name) => `${name.slice(top.length).replace(/[\\*?[ ]/g, '\\$&')}\n`);
    writeFileSync(join(copy.path, ignoreFile), rules.join(''));
    carried.add(ignoreFile);
    save();
  }
}

/** A file of git settings for the copy alone, and the section of the project's settings that includes it. */
export function redirectOf({ path }: Copy) {
  const { own } = gitFoldersOf(path);
  return { file: join(own, 'tiller-hooks.config'), section: `includeIf.gitdir:./worktrees/${basename(own)}` };
}

/** Git's `--worktree` settings would need an extension, with which some other tools refuse the repository. */
async function redirectHooks(copy: Copy, project: Git, hooks: string): Promise<void> {
  const { file, section } = redirectOf(copy);
  replaceFile(file, `[core]\nhooksPath = "${hooks.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const key = `${section}.path`;
  if ((await project.ask('config', '--local', key)) !== file) await project.bytes(['config', '--local', key, file]);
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
