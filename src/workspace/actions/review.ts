import { invalidArgument } from '../../core/arguments.ts';
import { TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { copyAt, repositoryAt } from '../../project/copies.ts';
import { branchOf } from '../../project/git.ts';
import { openPullRequest } from '../../project/github.ts';
import { mergeCopy } from '../../project/merge.ts';
import { commitAll } from '../../project/review/commit.ts';
import { accept, putBack } from '../../project/review/decide.ts';
import { ReviewBlock } from '../blocks/review.ts';
import { saveProject } from '../snapshots.ts';
import { agentFor, tellAgent } from '../talk.ts';
import { type Act, type Action, folderOf, requireView, unavailable } from './action.ts';
import { requireConsent } from './asking.ts';
import { promptFor } from './prompt.ts';
import { openView } from './views.ts';

/** The act's own review, or its tab's, which is opened if need be. */
async function reviewOf(act: Act): Promise<ReviewBlock> {
  if (act.block instanceof ReviewBlock) return act.block;
  const { folder } = repositoryAt(folderOf(act), act.workspace.env);
  const there =
    act.block &&
    act.workspace.tabOf(act.block)?.recent.find((block) => block.view === 'review' && block.folder === folder);
  return requireView(
    { block: there ?? act.all.findBlock((await openView(act, 'review')).block) },
    ReviewBlock,
    'a review',
  );
}

function required(text: string, name: string): string {
  if (!text.trim()) throw invalidArgument(name, 'must not be empty.');
  return text;
}

export const reviewActions: Action[] = [
  {
    name: 'review.accept',
    summary: 'Accept a file of the review, or with #N its Nth hunk. That stages it.',
    argument: 'change',
    unlisted: true,
    async run(act, reference) {
      const review = await reviewOf(act);
      const { changes, file, hunk, number } = await review.pick(reference);
      await accept(changes, file, hunk);
      act.workspace.emit('review.accept', { path: file.path, hunk: number, root: review.folder });
      await review.read();
    },
  },
  {
    name: 'review.put-back',
    summary: 'Undo a file of the review, or with #N its Nth hunk. A snapshot keeps what goes.',
    argument: 'change',
    unlisted: true,
    async run(act, reference) {
      const review = await reviewOf(act);
      const { path } = (await review.pick(reference)).file;
      await act.workspace.surroundings.supervisor.vetDiscard(review.folder, `review.put-back:${path}`, act);
      const { id } = await saveProject(
        act.workspace.surroundings,
        review.folder,
        act.workspace.env,
        `Before putting back ${path}`,
      ).catch((error) => {
        if (!(error instanceof TillerError && error.code === 'snapshot_skipped')) throw error;
        if (act.confirm) return { id: undefined };
        throw new TillerError(
          error.code,
          `${error.message} Putting back couldn't be undone, so nothing was done. With confirm:true it is done all the same.`,
        );
      });
      const { changes, file, hunk, number } = await review.pick(reference);
      await putBack(changes, file, hunk);
      act.workspace.emit('review.put-back', { path, hunk: number, root: review.folder, snapshot: id });
      await review.decided(path);
    },
  },
  {
    name: 'review.tell',
    summary: "Send a message to the agent that works on the review's project.",
    argument: 'text',
    view: 'review',
    async run(act, text) {
      const agent = await agentFor(act, act.block);
      await tellAgent(act, agent, required(text, 'text'));
      const [, path = null, hunk] = /^(.+?), line \d+ \(change (\d+)\): /.exec(text) ?? [];
      act.workspace.emit('review.tell', {
        path,
        hunk: hunk ? Number(hunk) : null,
        root: projectAt(agent.folder, {}),
        block: agent.id,
      });
    },
  },
  {
    name: 'review.comment',
    summary: 'Begin a message to the agent about one hunk.',
    argument: 'change',
    unlisted: true,
    async run(act, reference) {
      const { file, hunk, number } = await (await reviewOf(act)).pick(reference);
      const place = hunk ? `, line ${(hunk.edits[0]?.newAt ?? 0) + 1} (change ${number})` : '';
      act.workspace.show(promptFor(act, { name: 'review.tell' }, `${file.path}${place}: `));
    },
  },
  {
    name: 'review.toggle',
    summary: 'Fold or unfold a file of the review.',
    argument: 'file',
    unlisted: true,
    run: async (act, path) => (await reviewOf(act)).toggle(path),
  },
  {
    name: 'review.commit',
    summary: "Commit all that wasn't put back.",
    argument: 'message',
    view: 'review',
    async run(act, message) {
      const review = await reviewOf(act);
      const changes = await review.readAsShown();
      const hash = await commitAll(changes, required(message, 'message'));
      act.workspace.emit('review.commit', { root: review.folder, hash, branch: branchOf(review.folder) });
      await review.decided();
      return { note: `Committed ${hash.slice(0, 7)}.` };
    },
  },
  {
    name: 'review.merge',
    summary: "Merge a copy's commits into its project. A conflict changes nothing.",
    view: 'review',
    async run(act) {
      const copy = copyAt(folderOf(act));
      if (!copy) throw unavailable(`${folderOf(act)} is no copy, so there is nothing to merge it into.`);
      requireConsent(act, `This merges ${copy.branch} into the project`);
      const { hash, into } = await mergeCopy(copy, act.workspace.env);
      act.workspace.emit('review.merge', { ...copy, hash });
      for (const block of act.workspace.blocks)
        if (block instanceof ReviewBlock && block.folder === copy.path) await block.decided();
      return { note: `Merged ${copy.branch} into ${into}.` };
    },
  },
  {
    name: 'review.pr',
    summary: 'Push the branch, and open a pull request with gh.',
    view: 'review',
    async run(act) {
      const git = repositoryAt(folderOf(act), act.workspace.env);
      requireConsent(act, 'This pushes the branch and opens a pull request');
      const { url, branch } = await openPullRequest(git);
      act.workspace.emit('review.pr', { path: git.folder, root: copyAt(git.folder)?.root ?? git.folder, branch, url });
      return { note: url };
    },
  },
];
