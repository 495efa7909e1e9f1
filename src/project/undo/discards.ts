// Which files a git command such as `reset --hard` or `clean` would throw away.
import { basename, join, resolve } from 'node:path';
import { exists, realPath } from '../../core/paths.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import type { Discard, Effect } from '../../guard/effects.ts';
import { Git, type GitEnv, IGNORED } from '../git.ts';
import { isFolderName, type RawName, readableName, withoutSlash } from '../names.ts';
import { statusOf } from './git-state.ts';

/** An option and its value, which may be the name of a file and still no operand. */
const VALUED = / (?:-([a-zX]*?)e ?|--exclude[ =]|-s |--source )(\S+)/g;

interface Discarded {
  /** The repository, from whose top the names start. */
  root: string;
  names: RawName[];
  /** They are deleted, and not set back. */
  cleans: boolean;
}

/** `earlier` is what the same command line does first. Outside a repository a discard fails, and throws away nothing. */
export async function discardedBy(
  effect: Effect & Discard,
  earlier: readonly Effect[],
  env: GitEnv,
): Promise<Discarded[]> {
  const { path, what, by } = effect;
  const root = gitRootOf(realPath(path));
  if (!root || !exists(path)) return [{ root: path, names: [], cleans: false }];
  const line = by?.at(-1) ?? what;
  const isOnlyInner = line.includes(' submodule ');
  const inner = isOnlyInner || line.includes(' --recurse-submodules') ? await submodulesOf(new Git(root, env)) : [];
  if (line.includes(' submodule deinit ')) {
    const named = inner.filter((name) => line.split(' ').some((word) => resolve(path, word) === folderOf(root, name)));
    return [{ root, names: named.length > 0 ? named : inner, cleans: true }];
  }
  const folders = [...(isOnlyInner ? [] : [path]), ...inner.map((name) => folderOf(root, name))];
  const found = await Promise.all(folders.map((folder) => discardedIn(new Git(folder, env), line, earlier)));
  return found.length > 0 ? found : [{ root, names: [], cleans: false }];
}

const folderOf = (root: string, name: RawName) => join(root, readableName(name));

/** Those that are checked out, at any depth. */
async function submodulesOf(git: Git): Promise<RawName[]> {
  return git.list(['submodule', '--quiet', 'foreach', '--recursive', 'printf "%s\\0" "$displaypath"']);
}

async function discardedIn(git: Git, line: string, earlier: readonly Effect[]): Promise<Discarded> {
  const root = gitRootOf(realPath(git.folder)) ?? git.folder;
  const [, verb, rest = ''] = / (clean|checkout|restore|rm)( .*|$)/s.exec(line) ?? [];
  const words = rest.replace(VALUED, ' -$1').split(' ');
  const operands = words.slice(words.indexOf('--') + 1).filter((word) => /^[^-]/.test(word));
  // A pattern, a branch or a name with a space stands for the whole.
  const isExact = operands.every((word) => exists(resolve(git.folder, word)));
  const paths = isExact ? operands : [];
  const isRepository = (name: RawName) => exists(join(folderOf(root, name), '.git'));
  if (verb !== 'clean') {
    const names = (await statusOf(git, ['-uno', '--', ...paths])).map(([name]) => name);
    return { root, names: names.filter((name) => !isRepository(name)), cleans: false };
  }

  const letters = words.flatMap((word) => (word === '--force' ? 'f' : (/^-(\w+)$/.exec(word)?.[1] ?? []))).join('');
  const sparesIgnored = !letters.includes('x') && !(await mayChangeRules(git, earlier));
  const rules = letters.includes('X') ? IGNORED : ['--others', ...(sparesIgnored ? ['--exclude-standard'] : [])];
  const spared = isExact ? [...rest.matchAll(VALUED)].map(([, , pattern]) => `--exclude=${pattern}`) : [];
  const found = await git.list(['ls-files', '-z', '--full-name', '--directory', ...rules, ...spared, '--', ...paths]);
  const takesFolders = /[dX]/.test(letters) || operands.length > 0;
  const isLost = (name: RawName) =>
    !isFolderName(name) || (takesFolders && (/f.*f/.test(letters) || !isRepository(name)));
  return { root, names: found.filter(isLost).map(withoutSlash), cleans: true };
}

/** After `git reset --hard` has taken back a line of `.gitignore`, `git clean` deletes what that line protected. */
async function mayChangeRules(git: Git, earlier: readonly Effect[]): Promise<boolean> {
  const isRules = (path: string) => basename(path) === '.gitignore';
  const changes = earlier.filter((effect) => 'path' in effect);
  if (changes.some(({ path }) => isRules(path))) return true;
  if (!changes.some(({ what }) => /\bgit\b.* (reset|checkout|restore|stash|switch)\b/.test(what))) return false;
  return (await statusOf(git, ['-uno'])).some(([name]) => isRules(name));
}
