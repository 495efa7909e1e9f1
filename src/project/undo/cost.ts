import { gitRootOf } from '../../core/project-folders.ts';
import { Git, type GitEnv, IGNORED } from '../git.ts';
import { counted, covering, type RawName } from '../names.ts';
import { statusOf } from './git-state.ts';
import { MAX_STAKES } from './stakes.ts';
import { isOutside, nameIn } from './versions.ts';
import { walk } from './walk.ts';

export type Harm = 'deletes' | 'overwrites' | 'changes' | 'discards';

/** What a command would do to the files at and below `tops`, as in "deletes 14 files, 3 with uncommitted changes". */
export async function describeHarm(
  harm: Harm,
  project: string,
  tops: readonly RawName[],
  env: GitEnv,
): Promise<string> {
  if (harm === 'discards')
    return tops.length > 0
      ? `discards the uncommitted changes in ${counted(tops.length, 'file')}`
      : 'resets files to what git has, and none has uncommitted changes';
  const { found, unread } = walk(project, tops, MAX_STAKES + tops.length);
  const files = [...found].flatMap(([name, stat]) => (stat.isDirectory() ? [] : name));
  if (files.length === 0 && unread.length === 0)
    return `${harm} ${found.size > 0 ? counted(found.size, 'empty folder') : 'no file that is there now'}`;
  const total = `${harm} ${unread.length > 0 ? 'at least ' : ''}${counted(files.length, 'file')}`;
  const kinds = await countInGit(project, files, env).catch(() => undefined);
  if (!kinds) return total;
  if (kinds.unknown === files.length) return `${total} that git doesn't keep`;
  const parts = [
    kinds.uncommitted > 0 && `${kinds.uncommitted} with uncommitted changes`,
    kinds.unknown > 0 && `${kinds.unknown} that git doesn't keep`,
  ].filter(Boolean);
  return `${total}, ${parts.join(' and ') || 'none with uncommitted changes'}`;
}

async function countInGit(project: string, files: readonly RawName[], env: GitEnv) {
  const root = gitRootOf(project);
  if (!root) return { uncommitted: 0, unknown: files.length };
  const git = new Git(root, env);
  const [status, ignored] = await Promise.all([
    statusOf(git, ['--untracked-files=normal']),
    git.list(['ls-files', '-z', '--directory', ...IGNORED]),
  ]);
  const prefix = root === project ? '' : `${nameIn(root, project)}/`;
  const [isChanged, isIgnored] = [covering(status.map(([name]) => name)), covering(ignored)];
  const kept = files.filter((name) => !isOutside(name) && !isIgnored(prefix + name) && !/(^|\/)\.git\//.test(name));
  return { uncommitted: kept.filter((name) => isChanged(prefix + name)).length, unknown: files.length - kept.length };
}
