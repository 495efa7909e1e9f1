import { branchOf, type Git } from '../git.ts';
import { readableName } from '../names.ts';

const MAX_COMMITS = 300;

/** A commit that a merge or a pull request would take along. */
export interface OutgoingCommit {
  hash: string;
  subject: string;
  paths: string[];
  /** A copy's project has it and no remote does, so it goes only with a pull request. */
  isInProject: boolean;
}

const LOG = ['log', '-z', '--root', '--raw', '--no-renames', '--no-show-signature', '--ignore-submodules=none'];

async function commitsIn(git: Git, range: string[], isInProject: boolean) {
  const output = await git.bytes([...LOG, '--no-color', `-${MAX_COMMITS}`, '--format=%H %s', ...range, '--']);
  const commits: OutgoingCommit[] = [];
  for (const [, name, hash = '', subject = ''] of output
    .toString('latin1')
    .matchAll(/\n?(?::[^\0]*\0([^\0]*)|(\w+) ([^\0]*))\0/gy)) {
    if (name === undefined) commits.push({ hash, subject: readableName(subject), paths: [], isInProject });
    else commits.at(-1)?.paths.push(readableName(name));
  }
  return commits;
}

/** Newest first. */
export async function outgoingCommits(git: Git, head: string, projectHead?: string): Promise<OutgoingCommit[]> {
  const mayBePushed = !['main', 'master'].includes(branchOf(git.folder) ?? 'main') && (await git.text(['remote']));
  const [own, unpushed] = await Promise.all([
    projectHead ? commitsIn(git, [head, `^${projectHead}`], false) : [],
    mayBePushed ? commitsIn(git, [head, '--not', '--remotes'], projectHead !== undefined) : [],
  ]);
  return [...own, ...unpushed.filter(({ hash }) => !own.some((commit) => commit.hash === hash))];
}
