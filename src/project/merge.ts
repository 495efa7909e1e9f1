import { existsSync } from 'node:fs';
import { TillerError } from '../core/errors.ts';
import { type Copy, requireCommit, workIn } from './copies.ts';
import { failureOf, Git, type GitEnv, gitFileOf, IGNORED } from './git.ts';
import { covering, foldersHolding, readableName } from './names.ts';
import { obstacleAt } from './obstacle.ts';

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

const isUnfinished = (tree: string) => UNFINISHED.some((name) => existsSync(gitFileOf(tree, name)));

/** An ignored file that the changes of a merge would replace. Git refuses that only when it fast-forwards. */
async function ignoredInTheWay(project: Git, range: string[]): Promise<string | undefined> {
  const written = await project.list(['diff', '--name-only', '-z', '--no-renames', '--diff-filter=d', ...range, '--']);
  const ignored = await project.list(['ls-files', '-z', ...IGNORED, '--directory']);
  const isIgnored = covering(ignored);
  const holdsIgnored = foldersHolding(ignored);
  const obstacles = written.flatMap((name) => obstacleAt(project.folder, name) ?? []);
  const found = obstacles.find((name) => isIgnored(name) || holdsIgnored.has(name));
  return found && readableName(found);
}

/** Merges a copy's commits into the project's present branch, whole or not at all. `approve` gives the commit to merge. */
export async function mergeCopy(copy: Copy, env: GitEnv, approve: () => Promise<string>) {
  const project = new Git(copy.root, env);
  const refuse = (why: string) => new TillerError('merge_refused', `${why} Nothing was merged.`);
  const { ahead, dirty } = await workIn(copy, env);
  const into = await project.ask('symbolic-ref', '--short', 'HEAD');
  if (isUnfinished(copy.path)) throw refuse('The copy is in the middle of a merge or a rebase.');
  if (dirty) throw refuse('The copy has changes that are not committed. Commit them or put them back first.');
  if (ahead === 0) throw refuse('The copy has no commit that the project lacks.');
  if (!into || isUnfinished(copy.root))
    throw refuse(`${copy.root} is on no branch, or in the middle of a merge or a rebase.`);

  const head = await approve();
  const conflict = (names: string[]) =>
    new TillerError(
      'merge_conflict',
      `${copy.branch} conflicts with ${into} in ${names.join(', ')}. The project is as it was. Merge ${into} into the copy, or have the agent do so.`,
      { files: names },
    );
  // From 2.38 git can find a conflict without touching a file.
  const trialFlags = ['--write-tree', '--name-only', '--no-messages', '-z'];
  const trial = await project.attempt(['merge-tree', ...trialFlags, 'HEAD', head]);
  const [tree, ...conflicting] = trial.stdout.toString().split('\0').filter(Boolean);
  if (trial.code === 1 && conflicting.length > 0) throw conflict(conflicting);
  const ignored = await ignoredInTheWay(project, trial.code === 0 && tree ? ['HEAD', tree] : [`HEAD...${head}`]);
  if (ignored)
    throw refuse(
      `It would replace ${ignored} in the project, which git ignores and couldn't bring back. Move that first.`,
    );
  // Git leaves a submodule's checkout where it was, which then looks like a move back.
  const raw = await project.text(['diff', '--raw', '--no-renames', '--ignore-submodules=none', `HEAD...${head}`, '--']);
  const movesSubmodule = /^:\d+ 160000 /m.test(raw);
  const flags = ['--no-edit', '--no-autostash', '--no-squash', '--commit'];
  const abort = async () => isUnfinished(copy.root) && (await project.attempt(['merge', '--abort']));
  const merged = await project
    .attempt(['merge', ...flags, '-m', `Merge branch '${copy.branch}'`, head])
    .catch(async (error) => {
      await abort();
      throw error;
    });
  if (merged.code === 0) return { hash: await requireCommit(project), into, movesSubmodule };
  const unmerged = await project.ask('diff', '--name-only', '--diff-filter=U');
  await abort();
  throw unmerged ? conflict(unmerged.split('\n')) : failureOf('The project is as it was, because git merge', merged);
}
