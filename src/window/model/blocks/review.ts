import { join } from 'node:path';
import type { Deadline } from '../../../core/deadline.ts';
import { messageOf, TillerError } from '../../../core/errors.ts';
import { gitRootOf } from '../../../core/project-folders.ts';
import { SerialQueue } from '../../../core/serial-queue.ts';
import { suggest } from '../../../core/suggest.ts';
import { copyAt, projectHeadOf, repositoryAt, workIn } from '../../../project/copies.ts';
import { branchOf } from '../../../project/git.ts';
import { readChanges, type WorktreeChanges } from '../../../project/review/changes.ts';
import { changedSinceShown } from '../../../project/review/commit.ts';
import { type CommitPlan, planCommit } from '../../../project/review/commit-plan.ts';
import { ReviewedState } from '../../../project/review/reviewed-state.ts';
import type { ReviewContent } from '../../protocol/scene.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';
import { listCommits, listFiles, printReview } from './review-listing.ts';

/** Files past the list's end are only counted, until more are asked for. */
const FIRST_FILES = 300;
const MORE_FILES = 1000;

/** `path[#hunk][@fingerprint]` */
export const CHANGE_REFERENCE = /^(.+?)(?:#(\d+))?(?:@([0-9a-f]{8}))?$/s;

/** Reading may take no more than this share of the time. */
const MAX_LOAD = 0.1;

/** A working tree's changes, hunk by hunk. */
export class ReviewBlock extends Block<WindowServices<'config'>> {
  readonly view = 'review';
  /** Two decisions at once would both be checked against the file as it was before either. */
  readonly decisions = new SerialQueue();
  /** The message of a commit that was refused, for the next try. */
  unsentMessage = '';
  #changes: WorktreeChanges | undefined;
  #work = { ahead: 0, dirty: false };
  #problem: string | null = null;
  /** A button carries its own file's fingerprint, and doesn't need this. */
  readonly #shown = new ReviewedState();
  #limit = FIRST_FILES;
  readonly #unfolded = new Map<string, boolean>();
  #reading: Promise<unknown> = Promise.resolve();
  #nextReadAt = 0;
  #wasRead = false;

  override get folder(): string {
    return gitRootOf(this.startFolder) ?? this.startFolder;
  }

  /** What fits in the view's list. */
  get #listed() {
    const { files: all = [], reverted: undone = [] } = this.#changes ?? {};
    const files = all.slice(0, this.#limit);
    const reverted = undone.slice(0, this.#limit - files.length).map(({ path }) => path);
    return { files, reverted, more: all.length + undone.length - files.length - reverted.length };
  }

  content(): ReviewContent {
    const listed = this.#listed;
    return {
      view: this.view,
      ...listed,
      files: listFiles(listed.files, this.#unfolded),
      commits: listCommits(this.#changes?.commits ?? []),
      ...this.#work,
      branch: branchOf(this.folder),
      isCopy: copyAt(this.folder) !== undefined,
      isLoading: !this.#changes && !this.#problem,
      problem: this.#problem,
    };
  }

  override facts() {
    return { ...this.#work, files: this.#changes?.files.length ?? null };
  }

  override async text(_deadline: Deadline, maxBytes: number): Promise<string> {
    const changes = await this.read();
    const { text, listed } = printReview(changes, maxBytes);
    this.#shown.record(changes, listed);
    return text;
  }

  toggle(path: string): void {
    this.#unfolded.set(path, !this.content().files.find((file) => file.path === path)?.hunks);
  }

  listMore(): void {
    this.#limit += MORE_FILES;
    this.#recordList();
  }

  override refresh(): void {
    if (performance.now() >= this.#nextReadAt) this.read().catch(() => {});
  }

  override seen(): void {
    // The view goes on changing behind a panel, where nobody sees it.
    if (!this.workspace.panel) this.#recordList();
  }

  #recordList(): void {
    const { files, reverted } = this.#listed;
    if (this.#changes) this.#shown.record(this.#changes, new Set([...files.map(({ path }) => path), ...reverted]));
  }

  async readToShow(): Promise<void> {
    await this.read();
    this.#recordList();
  }

  /** The change that a reference names, unless its file is no longer as it was shown. */
  async pick(reference: string) {
    const changes = await this.read();
    const named = (path: string) =>
      changes.files.find((file) => [file.path, join(this.folder, file.path), `./${file.path}`].includes(path));
    const [, path = reference, number, fingerprint] =
      (named(reference) ? null : CHANGE_REFERENCE.exec(reference)) ?? [];
    const file = named(path);
    const shown = fingerprint ?? this.#shown.fingerprintOf(file?.path ?? path);
    if (file ? shown !== file.fingerprint : shown && !changes.reverted.some((other) => other.path === path))
      throw this.#changed(path);
    if (!file) {
      const others = changes.files.slice(0, 20).map((other) => other.path);
      throw new TillerError('change_not_found', `${path.slice(0, 200)} has no change.${suggest(path, others)}`);
    }
    const hunk = number === undefined ? undefined : file.hunks[Number(number) - 1];
    if (number !== undefined && !hunk)
      throw new TillerError('change_not_found', `${file.path} has ${file.hunks.length} hunks, which count from 1.`);
    return { changes, file, hunk, number: hunk ? Number(number) : null };
  }

  /** A commit of the view as it is on screen. */
  async planOnScreen(): Promise<CommitPlan> {
    const changes = this.#changes ?? (await this.read());
    this.#recordList();
    return planCommit(changes, (path) => this.#shown.isListed(path));
  }

  /** A commit of these changes, unless one of them is not as it was shown. */
  planAsShown(changes: WorktreeChanges): CommitPlan {
    const path = this.#shown.changedFile(changes) ?? this.#shown.changedSelection(changes);
    if (path !== undefined) throw this.#changed(path);
    return planCommit(changes, (path) => this.#shown.isListed(path));
  }

  /** The last commit, unless a merge or a push of it would take along something that wasn't shown. */
  async headAsShown(refusal: 'merge_refused' | 'pr_refused'): Promise<string | undefined> {
    const changes = await this.read();
    const path = this.#shown.changedFile(changes) ?? (this.#shown.newCommit(changes) && 'HEAD');
    if (path !== undefined) throw this.#changed(path);
    if (this.#work.ahead > 0 && changes.files.some(({ committed }) => !committed))
      throw new TillerError(refusal, 'There are changes that are not committed, so nothing was done.');
    const unlisted = changes.files.filter((file) => !this.#shown.isListed(file.path)).length;
    const message = `${unlisted} changed files are past the end of the review's list, so nothing was done. Show more (review.more), or \`tiller read --block ${this.id}\`.`;
    if (unlisted > 0) throw new TillerError(refusal, message);
    return changes.head;
  }

  #changed(path: string): TillerError {
    return changedSinceShown(path, `Look again: \`tiller read --block ${this.id}\`.`);
  }

  /** A decision that leaves the file alone gives its `fingerprint`, since any other is then someone else's work. */
  async decided(path: string, fingerprint?: string): Promise<void> {
    const changes = await this.read();
    if (!fingerprint || changes.files.some((file) => file.path === path && file.fingerprint === fingerprint))
      this.#shown.recordDecision(changes, path);
  }

  async committed(hash: string): Promise<void> {
    this.#shown.recordCommit(await this.read(), hash);
  }

  /** Each reading begins after the one before, so it sees all that was done before it was asked for. */
  read(): Promise<WorktreeChanges> {
    this.#nextReadAt = Number.POSITIVE_INFINITY;
    const reading = this.#reading.then(() => this.#readNow());
    this.#reading = reading.catch(() => {});
    return reading;
  }

  async #readNow(): Promise<WorktreeChanges> {
    const { env } = this.workspace;
    const start = performance.now();
    try {
      const git = repositoryAt(this.folder, env);
      const copy = copyAt(git.folder);
      const projectHead = copy && (await projectHeadOf(copy, env));
      const [changes, work] = await Promise.all([
        readChanges(git, join(this.services.config.data, 'review'), projectHead),
        copy && workIn(copy, env, projectHead),
      ]);
      [this.#changes, this.#problem] = [changes, null];
      this.#work = work ?? { ahead: 0, dirty: changes.files.length > 0 };
      if (!this.#wasRead) this.#recordList();
      this.#wasRead = true;
      return changes;
    } catch (error) {
      [this.#changes, this.#problem] = [undefined, messageOf(error)];
      throw error;
    } finally {
      this.#nextReadAt = start + (performance.now() - start) / MAX_LOAD;
      this.changed();
    }
  }
}
