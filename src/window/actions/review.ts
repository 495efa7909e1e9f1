import { requireConsent } from '../../command/consent.ts';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { copyAt, repositoryAt, requireCommit } from '../../project/copies.ts';
import { branchOf, Git } from '../../project/git.ts';
import { openPullRequest } from '../../project/github.ts';
import { mergeCopy } from '../../project/merge.ts';
import { type Committed, commit } from '../../project/review/commit.ts';
import type { CommitPlan } from '../../project/review/commit-plan.ts';
import { accept, putBack, unaccept } from '../../project/review/decide.ts';
import { ReviewBlock } from '../model/blocks/review.ts';
import { saveProject } from '../model/snapshots.ts';
import type { CommitSummary } from '../protocol/scene.ts';
import { type Act, type Action, type ActionResult, folderOf, requireView, unavailable } from './action.ts';
import { promptFor } from './prompt.ts';
import { agentFor, tellAgent } from './send-prompt.ts';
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

/** The run of an action that changes the review's files or index, one at a time. */
function deciding(
  work: (act: Act, review: ReviewBlock, argument: string) => Promise<ActionResult | undefined>,
): Action['run'] {
  return async (act, argument) => {
    const review = await reviewOf(act);
    return review.decisions.run(act.deadline, () => work(act, review, argument));
  };
}

/** The commit to merge or push. If the working tree has a review open, it must be what that showed. */
async function reviewedHead(act: Act, git: Git, refusal: 'merge_refused' | 'pr_refused'): Promise<string> {
  const nearest = [act.block, ...((act.block && act.workspace.tabOf(act.block)?.recent) ?? [])];
  const review = [...nearest, ...act.workspace.blocks]
    .filter((block) => block instanceof ReviewBlock)
    .find(({ folder }) => folder === git.folder);
  return (await review?.headAsShown(refusal)) ?? requireCommit(git);
}

/** What each commit dialog has promised. It holds however the view behind the dialog changes. */
const plans = new WeakMap<CommitSummary, CommitPlan>();

function describeCommit({ hash, byHooks }: Committed, { onlyAccepted, left }: CommitPlan): string {
  const rest = `${left === 1 ? '1 file has' : `${left} files have`} changes that were not ${onlyAccepted ? 'accepted' : 'shown'}`;
  const names = `${byHooks.slice(0, 10).join(', ')}${byHooks.length > 10 ? ' and more' : ''}`;
  const hooks = names && ` The project's hooks changed or added ${names}.`;
  return `Committed ${hash.slice(0, 7)}.${left > 0 ? ` ${rest}, which stay uncommitted.` : ''}${hooks}`;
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
    run: deciding(async (act, review, reference) => {
      const { changes, file, hunk, number } = await review.pick(reference);
      await accept(changes, file, hunk);
      act.workspace.emit('review.accept', { path: file.path, hunk: number, root: review.folder });
      await review.decided(file.path, file.fingerprint);
    }),
  },
  {
    name: 'review.unaccept',
    summary: 'Take back the acceptance of a file, or with #N of its Nth hunk. That unstages it.',
    argument: 'change',
    unlisted: true,
    run: deciding(async (_act, review, reference) => {
      const { changes, file, hunk } = await review.pick(reference);
      await unaccept(changes, file, hunk);
      await review.decided(file.path, file.fingerprint);
    }),
  },
  {
    name: 'review.put-back',
    summary: 'Undo a file of the review, or with #N its Nth hunk. A snapshot keeps what goes.',
    argument: 'change',
    unlisted: true,
    run: deciding(async (act, review, reference) => {
      const { file: picked } = await review.pick(reference);
      const { path } = picked;
      if (act.caller.origin === 'agent')
        await act.guard.judgeChange({ type: 'discard', path: review.folder, what: `review.put-back:${path}` }, act);
      const { id } = await saveProject(
        act.workspace.services,
        review.folder,
        act.workspace.env,
        `Before putting back ${path}`,
        picked.status === 'deleted' ? undefined : picked.name,
      ).catch((error) => {
        if (!(error instanceof TillerError && error.code === 'snapshot_skipped')) throw error;
        // An agent confirms every put-back, so its confirm doesn't show that anybody knows of this loss.
        const isPerson = act.caller.origin === 'person';
        if (act.confirmed && isPerson) return { id: undefined };
        const advice = isPerson ? 'With confirm:true it is done all the same.' : 'Only the person can do it.';
        throw new TillerError(
          error.code,
          `${error.message} Putting back couldn't be undone, so nothing was done. ${advice}`,
        );
      });
      const { changes, file, hunk, number } = await review.pick(reference);
      await putBack(changes, file, hunk);
      act.workspace.emit('review.put-back', { path, hunk: number, root: review.folder, snapshot: id });
      await review.decided(path);
    }),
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
    name: 'review.more',
    summary: 'List more files of a long review.',
    unlisted: true,
    run: async (act) => (await reviewOf(act)).listMore(),
  },
  {
    name: 'review.commit',
    summary: 'Commit what is accepted, or with nothing accepted, all that the review showed.',
    argument: 'message',
    view: 'review',
    async ask(act) {
      const review = await reviewOf(act);
      const plan = await review.planOnScreen();
      const files = plan.items.map(({ path, isPartial = false }) => ({ path, isPartial }));
      const summary = { onlyAccepted: plan.onlyAccepted, files, left: plan.left };
      plans.set(summary, plan);
      return { ...promptFor({ ...act, block: review }, this, review.unsentMessage), commit: summary };
    },
    run: deciding(async (act, review, message) => {
      const { workspace, prompt } = act;
      review.unsentMessage = required(message, 'message');
      const changes = await review.read();
      const promised = prompt?.commit && prompt.block === review.id ? plans.get(prompt.commit) : undefined;
      const plan = promised ?? review.planAsShown(changes);
      const committed = await commit(changes, plan, message);
      const { hash } = committed;
      review.unsentMessage = '';
      if (promised && workspace.panel === prompt) workspace.show(null);
      workspace.emit('review.commit', { root: review.folder, hash, branch: branchOf(review.folder) });
      await review.committed(hash);
      return { note: describeCommit(committed, plan) };
    }),
  },
  {
    name: 'review.merge',
    summary: "Merge a copy's commits into its project. A conflict changes nothing.",
    view: 'review',
    async run(act) {
      const copy = copyAt(folderOf(act));
      if (!copy) throw unavailable(`${folderOf(act)} is no copy, so there is nothing to merge it into.`);
      requireConsent(act, {
        kind: 'destructive',
        what: 'review.merge',
        cost: `This merges ${copy.branch} into the project`,
      });
      const { env } = act.workspace;
      const { hash, into, movesSubmodule } = await mergeCopy(copy, env, () =>
        reviewedHead(act, new Git(copy.path, env), 'merge_refused'),
      );
      act.workspace.emit('review.merge', { ...copy, hash });
      for (const block of act.workspace.blocks)
        if (block instanceof ReviewBlock && block.folder === copy.path) await block.committed(hash);
      const advice = movesSubmodule
        ? ' A submodule has changed: run `git submodule update --init` in the project.'
        : '';
      return { note: `Merged ${copy.branch} into ${into}.${advice}` };
    },
  },
  {
    name: 'review.pr',
    summary: 'Push the branch, and open a pull request with gh.',
    view: 'review',
    async run(act) {
      const git = repositoryAt(folderOf(act), act.workspace.env);
      requireConsent(act, {
        kind: 'publish',
        what: 'review.pr',
        cost: 'This pushes the branch and opens a pull request',
      });
      const { url, branch } = await openPullRequest(git, () => reviewedHead(act, git, 'pr_refused'));
      act.workspace.emit('review.pr', { path: git.folder, root: copyAt(git.folder)?.root ?? git.folder, branch, url });
      return { note: url };
    },
  },
];
