import { existsSync } from 'node:fs';
import { Deadline } from '../../core/deadline.ts';
import { hasCode, messageOf, TillerError } from '../../core/errors.ts';
import { carryHooks } from '../copy-hooks.ts';
import { type Git, gitFileOf, type IndexEntry } from '../git.ts';
import { readableName } from '../names.ts';
import { type WorktreeChanges, withIndexCopy } from './changes.ts';
import { type CommitItem, type CommitPlan, candidatesIn } from './commit-plan.ts';
import { storeEdited } from './decide.ts';

/** Git would find nothing to commit in a submodule's move, if it is set to ignore those. */
const SETTINGS = ['-c', 'diff.ignoreSubmodules=dirty'];

/** How long another git may keep the index to itself. */
const LOCK_MS = 3000;
const LOCK_POLL_MS = 20;

export function changedSinceShown(path: string, advice = 'Look at the review again.'): TillerError {
  return new TillerError('file_changed', `${path} has changed since it was shown, so nothing was done. ${advice}`, {
    path,
  });
}

export interface Committed {
  hash: string;
  /** Files that the user's hooks put in the commit, or changed there. */
  byHooks: string[];
}

/**
 * Commits exactly the plan, with the user's own name and hooks. The commit is built in a copy of the index, so what
 * else is staged stays staged, and a failure changes nothing. `changes` is the present state.
 */
export async function commit(changes: WorktreeChanges, plan: CommitPlan, message: string): Promise<Committed> {
  const { git, head } = changes;
  checkPlan(changes, plan);
  if (!(await awaitIndex(git)))
    throw new TillerError('git_failed', `Another git holds ${lockOf(git)}, so nothing was committed.`);
  await carryHooks(git);
  const entries: IndexEntry[] = [];
  for (const item of plan.items)
    entries.push(item.edits ? { ...item, blob: await storeEdited(git, item.path, item.blob, item.edits) } : item);

  await withIndexCopy(git, changes.dataFolder, async (scratch) => {
    await storeFiles(scratch, plan.items);
    await scratch.bytes(['read-tree', ...(head ? ['--reset', head] : ['--empty'])]);
    await scratch.writeEntries(entries);
    await checkMergeIsWhole(scratch, changes, plan);
    if ((await git.head()) !== head) throw changedSinceShown('HEAD');
    await scratch
      .bytes([...SETTINGS, 'commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message })
      .catch(async (error) => {
        if (!hasCode(error, 'timeout')) throw error;
        // What is slow may be a hook that runs after the commit.
        if ((await git.head()) === head)
          throw error.with({}, `${error.message} If the project's hooks need longer, commit in a terminal.`);
      });
  });
  const hash = await git.text(['rev-parse', 'HEAD']);
  changes.log.clear();
  const lineOf = ({ name, mode, blob }: IndexEntry) => `${mode} ${blob} ${name}`;
  const planned = new Set(entries.map(lineOf));
  const committed = await entriesBetween(git, head ?? changes.base, hash);
  const byHooks = committed.filter((entry) => !planned.has(lineOf(entry)));
  // What was accepted came from the index, which may hold more of the same file.
  await syncIndex(git, hash, plan.onlyAccepted ? byHooks : committed);
  return { hash, byHooks: byHooks.map(({ name }) => readableName(name)) };
}

function checkPlan(changes: WorktreeChanges, { head, items, left, onlyAccepted }: CommitPlan): void {
  if (head !== changes.head) throw changedSinceShown('HEAD');
  const present = new Map(candidatesIn(changes, onlyAccepted).map(({ name, key }) => [name, key]));
  const changed = items.find(({ name, key }) => present.get(name) !== key);
  if (changed) throw changedSinceShown(changed.path);
  if (items.length > 0) return;
  const why = left > 0 ? ' among the files that were shown. The action review.more lists more of them' : '';
  throw new TillerError('nothing_to_commit', `There is nothing to commit${why}.`);
}

/** A file may be written between the look at it and this, so what git stored is compared with what was shown. */
async function storeFiles(scratch: Git, items: readonly CommitItem[]): Promise<void> {
  const files = items.filter(({ isOnDisk }) => isOnDisk);
  const names = files.map(({ name }) => name);
  if (files.length === 0) return;
  await scratch.updateIndex(['--add', '--replace'], names);
  const stored = new Set((await scratch.list(['ls-files', '-z', '--stage'])).map((line) => line.slice(7)));
  const changed = files.find(({ name, blob }) => !stored.has(`${blob} 0\t${name}`));
  if (changed) throw changedSinceShown(changed.path);
}

/** A commit ends a merge, and git would count whatever it left out as merged. */
async function checkMergeIsWhole(scratch: Git, { head, stagedTree }: WorktreeChanges, { items }: CommitPlan) {
  if (!head || !existsSync(gitFileOf(scratch.folder, 'MERGE_HEAD'))) return;
  const planned = new Set(items.filter(({ edits }) => !edits).map(({ name }) => name));
  const missing = (await entriesBetween(scratch, head, stagedTree)).find(({ name }) => !planned.has(name));
  if (missing)
    throw new TillerError(
      'merge_conflict',
      `This commit would end a merge without what is staged of ${readableName(missing.name)}, so nothing was done. Accept that file too, or commit with git.`,
    );
}

async function entriesBetween(git: Git, before: string, after: string): Promise<IndexEntry[]> {
  const output = await git.bytes(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', before, after]);
  return [...output.toString('latin1').matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/gy)].map(
    ([, mode = '', blob = '', name = '']) => ({ name, mode, blob }),
  );
}

/** Brings the user's index up to the commit. */
async function syncIndex(git: Git, hash: string, entries: readonly IndexEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await awaitIndex(git);
  await git.writeEntries(entries).catch((error) => {
    const message = `${hash.slice(0, 7)} was committed, but the index is as before it. \`git reset\` mends that. ${messageOf(error)}`;
    throw new TillerError('git_failed', message);
  });
  await git.attempt(['update-index', '-q', '--refresh']);
}

const lockOf = ({ folder }: Git) => gitFileOf(folder, 'index.lock');

async function awaitIndex(git: Git): Promise<boolean> {
  const isLocked = () => existsSync(lockOf(git));
  for (const limit = new Deadline(LOCK_MS); isLocked() && !limit.expired; ) await limit.sleep(LOCK_POLL_MS);
  return !isLocked();
}
