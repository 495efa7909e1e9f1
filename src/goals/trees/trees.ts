import { existsSync } from 'node:fs';
import { currentEnvironment } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { isFault, messageOf } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import { rawName, readableName } from '../../project/names.ts';
import { readLimits } from '../../project/snapshots/limits.ts';
import { sizesOf } from '../../project/snapshots/objects.ts';
import { bounded, leftOutOf } from '../../project/snapshots/records.ts';
import { Store } from '../../project/snapshots/store.ts';
import { takeSnapshot } from '../../project/snapshots/take.ts';
import { refsOf } from '../../project/undo/git-state.ts';
import { History } from '../../project/undo/history.ts';
import type { Point } from '../../project/undo/records.ts';
import { beginSpan, endSpan } from '../../project/undo/spans.ts';
import { withoutOutput } from './caches.ts';
import { describeChanges } from './changes.ts';
import { checkedOutBetween, headOf, uncommittedIn, withCommits } from './commit.ts';
import { compareCaptures, type TreeComparison } from './comparison.ts';
import type { Capture, Captured, Changes, WithoutChange } from './records.ts';
import { hasChangedSince, touchedSince } from './since.ts';
import { runWithoutChange, type Trial } from './without-change.ts';

const MAX_UNCOMMITTED = 200;

/** What goals know of their projects' files, all of it from snapshots. Git runs in the runtime's environment, not an agent's. */
export class Trees {
  constructor(
    private readonly config: ConfigFolder,
    private readonly logger: Logger,
    private readonly env = currentEnvironment(),
  ) {}

  /** The project of a goal whose checks run in `cwd`, in a session that began in `startedIn`. */
  rootOf(cwd: string, startedIn: string): string {
    const [folder, home] = [realPath(cwd), realPath(this.env.HOME ?? '/')];
    const isProject = (root: string | undefined) =>
      root !== undefined && isWithin(folder, root) && !isWithin(home, root);
    return [gitRootOf(folder), realPath(startedIn)].find(isProject) ?? folder;
  }

  /** Takes a snapshot, which no limit drops before `keptUntil`, as that of a goal's start. It never throws. */
  async capture(root: string, label: string, keptUntil = 0): Promise<Captured> {
    const store = this.#storeOf(root);
    try {
      if (!existsSync(root)) throw store.skipped('the folder has gone');
      const limits = readLimits(this.config);
      const marks = { keptUntil, kind: keptUntil > 0 ? 'goal' : 'check' } as const;
      const [snapshot, head] = await Promise.all([takeSnapshot(store, label, limits, marks), headOf(store)]);
      const { at, id, tree, ignoredTree } = snapshot;
      const uncommitted = bounded(head ? await uncommittedIn(store, snapshot, head.tree) : [], MAX_UNCOMMITTED);
      const leftOut = bounded(leftOutOf(snapshot));
      return {
        at,
        root,
        snapshot: id,
        tree,
        ignoredTree,
        leftOut,
        commit: head?.commit,
        branch: head?.branch,
        uncommitted,
      };
    } catch (error) {
      if (isFault(error)) this.logger.error(`capturing ${root}`, error);
      return { problem: messageOf(error) };
    }
  }

  refsOf(root: string): Promise<Point['refs']> {
    return refsOf(this.#storeOf(root).userGit).catch(() => []);
  }

  /** Makes a goal's first capture a point that `tiller undo` can go back to. It never throws. */
  beginUndo({ snapshot: id, at, root }: Capture, goal: Pick<Point, 'label' | 'agent' | 'refs'>): void {
    try {
      beginSpan(this.config, { id, at, cwd: root, kind: 'goal', ...goal }, this.env);
    } catch (error) {
      this.logger.info(`undo: the start of ${goal.agent.goal} wasn't recorded: ${messageOf(error)}`);
    }
  }

  /** Records what a goal changed, and lets the limits drop a capture's snapshot again. It never throws. */
  async release({ root, snapshot: id }: Capture): Promise<void> {
    const store = this.#storeOf(root);
    try {
      await endSpan(History.of(this.config, root, this.env), id);
      if (!store.find(id)?.keptUntil) return;
      await store.whileLocked(async () => {
        const snapshot = store.find(id);
        if (snapshot) await store.save({ ...snapshot, keptUntil: 0 });
      });
    } catch (error) {
      this.logger.info(`snapshot ${id} of ${root} is kept until its goal's deadline: ${messageOf(error)}`);
    }
  }

  /** Throws, as its reads may, when a snapshot has been dropped or damaged. */
  compare(start: Capture, end: Capture): Promise<TreeComparison> {
    return compareCaptures(this.#storeOf(start.root), start, end);
  }

  holds({ root, snapshot }: Capture): boolean {
    return this.#storeOf(root).find(snapshot) !== undefined;
  }

  /** Like `compare`, also for a dropped capture whose files are those of a later one or of a commit. Its ignored ones have gone. */
  recompare(earlier: Capture, end: Capture): Promise<TreeComparison> {
    const store = this.#storeOf(earlier.root);
    const { ignoredTree } = this.holds(earlier) ? earlier : end;
    return compareCaptures(store, { ...earlier, ignoredTree }, end, withCommits(store));
  }

  /** For the journal: the diffstat, and the diffs of the paths in `shown`, with the values in `known` masked too. */
  describe(comparison: TreeComparison, shown: readonly string[], known: readonly string[]): Promise<Changes> {
    return describeChanges(this.#storeOf(comparison.before.capture.root), comparison, shown, known);
  }

  /** The files written, made or removed since a capture, even if they were put back. Caches don't count. */
  async touchedSince(capture: Capture): Promise<string[]> {
    return (await touchedSince(this.#storeOf(capture.root), capture)).map(readableName);
  }

  /** Takes out caches, and the build output, logs and databases that git doesn't track. */
  async withoutOutput(root: string, paths: readonly string[]): Promise<string[]> {
    return (await withoutOutput(this.#storeOf(root), paths.map(rawName))).map(readableName);
  }

  /** Whether the files have changed since a capture. Undefined when that can't be told, as on another machine. */
  async isStale(capture: Capture): Promise<boolean | undefined> {
    const store = this.#storeOf(capture.root);
    if (!existsSync(capture.root) || store.ids.length === 0) return undefined;
    try {
      // A tree is dropped only when no later snapshot has the same files.
      if ((await sizesOf(store.git, [capture.tree])).some(Number.isNaN)) return true;
      // The ignored files of a dropped snapshot may have gone with it, and are then taken as the newest one has them.
      const { ignoredTree } = store.find(capture.snapshot) ?? store.snapshots[0] ?? capture;
      return await hasChangedSince(store, { ...capture, ignoredTree });
    } catch (error) {
      if (isFault(error)) this.logger.error(`looking for changes in ${capture.root}`, error);
      return undefined;
    }
  }

  /** The commit that a capture's files have become since, if any. Ask only while the project still has those files. */
  async laterCommitOf({ root, tree, commit, uncommitted }: Capture): Promise<string | undefined> {
    const store = this.#storeOf(root);
    const head = uncommitted.length > 0 ? await headOf(store) : undefined;
    if (!head || head.commit === commit) return undefined;
    return (await uncommittedIn(store, { tree, leftOut: [] }, head.tree)).length === 0 ? head.commit : undefined;
  }

  /** Runs a check on the starting code with the added tests laid over it. Throws only when it is cancelled. */
  withoutChange(comparison: TreeComparison, trial: Trial): Promise<WithoutChange> {
    return runWithoutChange(this.#storeOf(comparison.before.capture.root), comparison, trial);
  }

  /** The project as the prompt hook found it when the latest turn began. */
  lastTurn(root: string): Capture | undefined {
    const turn = this.#storeOf(root).snapshots.find(({ isTurn }) => isTurn);
    if (!turn) return undefined;
    const { at, id, tree, ignoredTree } = turn;
    return { at, root, snapshot: id, tree, ignoredTree, leftOut: bounded(leftOutOf(turn)), uncommitted: [] };
  }

  /** The files that changed between two captures only because of a pull or another branch. */
  checkedOutBetween(earlier: Capture, later: Capture): Promise<string[]> {
    return checkedOutBetween(this.#storeOf(later.root), earlier, later);
  }

  #storeOf(root: string): Store {
    return new Store(this.config, root, this.env);
  }
}
