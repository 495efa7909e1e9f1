// What the project's own repository knows. It is only ever read.
import { gitRootOf } from '../../core/project-folders.ts';
import type { Git } from '../git.ts';
import { type RawName, rawNames, withoutSlash } from '../names.ts';
import type { Point } from './records.ts';

const MAX_REFS = 500;
const MAX_NOTES = 5;

/** The paths that differ from HEAD, from the repository's top, each with its two letters of status. */
export async function statusOf(git: Git, flags: readonly string[]): Promise<[RawName, string][]> {
  const lines = await git.list(['--literal-pathspecs', 'status', '--porcelain', '-z', '--no-renames', ...flags]);
  return lines.map((line) => [withoutSlash(line.slice(3)), line.slice(0, 2)]);
}

/** The contents that git's index holds, which can be overwritten without loss. */
export async function blobsInIndex(git: Git): Promise<Set<string>> {
  if (!gitRootOf(git.folder)) return new Set();
  return new Set(rawNames((await git.attempt(['ls-files', '-s', '-z'])).stdout).map((line) => line.slice(7, 47)));
}

export async function refsOf(git: Git): Promise<Point['refs']> {
  if (!gitRootOf(git.folder)) return [];
  const lines = (await git.ask('show-ref', '--head')) ?? '';
  const refs = [...lines.matchAll(/^(\w+) (HEAD|refs\/(?:heads\/.+|stash))$/gm)];
  return refs.slice(0, MAX_REFS).map(([, commit = '', name = '']) => [name, commit]);
}

/** What has become of HEAD, the branches and the stash, and how to get each back. */
export function describeRefs(before: Point['refs'], after: Point['refs']): string[] {
  const now = new Map(after);
  const notes = before.flatMap(([name, commit]) => {
    const [was, is] = [commit.slice(0, 10), now.get(name)?.slice(0, 10)];
    if (was === is || now.size === 0) return [];
    if (name === 'HEAD')
      return `HEAD moved from ${was} to ${is}, and undo doesn't move it. \`git reset ${was}\` takes the current branch back there, and keeps the files.`;
    if (name === 'refs/stash')
      return `The stash changed, and stays as it is. \`git stash apply ${was}\` applies the entry that was on top.`;
    return is ? [] : `The branch ${name.slice('refs/heads/'.length)} isn't put back. It was at ${was}.`;
  });
  return notes.slice(0, MAX_NOTES);
}
