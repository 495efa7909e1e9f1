import { z } from 'zod';
import { hasCode, TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { copyAt, repositoryAt, requireCommit } from '../../project/copies.ts';
import { branchOf, Git } from '../../project/git.ts';
import { openPullRequest } from '../../project/github.ts';
import { mergeCopy } from '../../project/merge.ts';
import { type Committed, commit } from '../../project/review/commit.ts';
import type { CommitPlan } from '../../project/review/commit-plan.ts';
import { accept, putBack, unaccept } from '../../project/review/decide.ts';
import { CHANGE_REFERENCE, ReviewBlock } from '../model/blocks/review.ts';
import { promptFor } from '../model/prompt.ts';
import type { CommitSummary } from '../protocol/scene.ts';
import {
  type ActionCall,
  actionsUsing,
  folderOf,
  neighboursOf,
  requireView,
  takesText,
  unavailable,
} from './action.ts';
import { agentFor, tellAgent } from './send-prompt.ts';
import { openView } from './views.ts';

const define = actionsUsing<'snapshots'>();

const sentence = z.string().refine((text) => text.trim() !== '', 'must not be empty');

/** The action's own review, or its tab's, which is opened if need be. */
async function reviewOf(call: ActionCall): Promise<ReviewBlock> {
  if (call.block instanceof ReviewBlock) return call.block;
  const { folder } = repositoryAt(folderOf(call), call.workspace.env);
  const open = neighboursOf(call).find((block) => block.view === 'review' && block.folder === folder);
  return requireView(open ?? call.workspaces.findBlock((await openView(call, 'review')).block), 'review');
}

/** Changes the review's files or index, one decision at a time. */
async function decide<Result>(call: ActionCall, work: (review: ReviewBlock) => Promise<Result>): Promise<Result> {
  const review = await reviewOf(call);
  return review.decisions.run(call.deadline, () => work(review));
}

/** The commit to merge or push. If the working tree has a review open, it must be what that showed. */
async function reviewedHead(call: ActionCall, git: Git, refusal: 'merge_refused' | 'pr_refused'): Promise<string> {
  const review = [call.block, ...neighboursOf(call), ...call.workspace.blocks]
    .filter((block) => block instanceof ReviewBlock)
    .find(({ folder }) => folder === git.folder);
  return (await review?.headAsShown(refusal)) ?? requireCommit(git);
}

function requireCopy(call: ActionCall) {
  const copy = copyAt(folderOf(call));
  if (!copy) throw unavailable(`${folderOf(call)} is no copy, so there is nothing to merge it into.`);
  return copy;
}

/** Throws unless the person has agreed to put back what the snapshot couldn't hold. */
function withoutSnapshot(error: unknown, { caller, confirmed }: ActionCall): undefined {
  if (!hasCode(error, 'snapshot_skipped')) throw error;
  // An agent confirms every put-back, so its confirm doesn't show that anybody knows of this loss.
  const isPerson = caller.origin === 'person';
  if (confirmed && isPerson) return;
  const advice = isPerson ? 'With confirm:true it is done all the same.' : 'Only the person can do it.';
  throw new TillerError(error.code, `${error.message} Putting back couldn't be undone, so nothing was done. ${advice}`);
}

/** What each commit dialog has promised. It holds however the view behind the dialog changes. */
const plans = new WeakMap<CommitSummary, CommitPlan>();

function describeCommit({ hash, byHooks }: Committed, { onlyAccepted, left }: CommitPlan): string {
  const rest = `${left === 1 ? '1 file has' : `${left} files have`} changes that were not ${onlyAccepted ? 'accepted' : 'shown'}`;
  const names = `${byHooks.slice(0, 10).join(', ')}${byHooks.length > 10 ? ' and more' : ''}`;
  const hooks = names && ` The project's hooks changed or added ${names}.`;
  return `Committed ${hash.slice(0, 7)}.${left > 0 ? ` ${rest}, which stay uncommitted.` : ''}${hooks}`;
}

const staging = (verb: 'accept' | 'unaccept', summary: string) =>
  define({
    name: `review.${verb}`,
    summary,
    unlisted: true,
    ...takesText('change'),
    handle: ({ change }, call) =>
      decide(call, async (review) => {
        const { changes, file, hunk, number } = await review.pick(change);
        await { accept, unaccept }[verb](changes, file, hunk);
        if (verb === 'accept')
          call.workspace.emit('review.accept', { path: file.path, hunk: number, root: review.folder });
        await review.decided(file.path, file.fingerprint);
      }),
  });

export const reviewActions = [
  staging('accept', 'Accept a file of the review, or with #N its Nth hunk. That stages it.'),
  staging('unaccept', 'Take back the acceptance of a file, or with #N of its Nth hunk. That unstages it.'),
  define({
    name: 'review.put-back',
    summary: 'Undo a file of the review, or with #N its Nth hunk. A snapshot keeps what goes.',
    unlisted: true,
    input: { change: z.string() },
    policy: {
      stored: ['change'],
      changes({ change }, call) {
        const { folder } = repositoryAt(folderOf(call), call.workspace.env);
        return [{ type: 'discard', path: folder, what: `review.put-back:${change.replace(CHANGE_REFERENCE, '$1')}` }];
      },
    },
    handle: ({ change }, call) =>
      decide(call, async (review) => {
        const { path, status, name } = (await review.pick(change)).file;
        const mustHold = status === 'deleted' ? undefined : name;
        const snapshot = await call.snapshots
          .take(review.folder, call.workspace.env, `Before putting back ${path}`, mustHold)
          .catch((error) => withoutSnapshot(error, call));
        const { changes, file, hunk, number } = await review.pick(change);
        await putBack(changes, file, hunk);
        call.workspace.emit('review.put-back', { path, hunk: number, root: review.folder, snapshot: snapshot?.id });
        await review.decided(path);
      }),
  }),
  define({
    name: 'review.tell',
    summary: "Send a message to the agent that works on the review's project.",
    view: 'review',
    input: { text: sentence },
    policy: { typed: ['text'] },
    async handle({ text }, call) {
      const agent = await agentFor(call, call.block);
      await tellAgent(call, agent, text);
      const [, path = null, hunk] = /^(.+?), line \d+ \(change (\d+)\): /.exec(text) ?? [];
      const root = projectAt(agent.folder, {});
      call.workspace.emit('review.tell', { path, hunk: hunk ? Number(hunk) : null, root, block: agent.id });
    },
  }),
  define({
    name: 'review.comment',
    summary: 'Begin a message to the agent about one hunk.',
    unlisted: true,
    ...takesText('change'),
    async handle({ change }, call) {
      const { file, hunk, number } = await (await reviewOf(call)).pick(change);
      const line = hunk ? `, line ${(hunk.edits[0]?.newAt ?? 0) + 1} (change ${number})` : '';
      call.workspace.show(promptFor(call, { name: 'review.tell' }, `${file.path}${line}: `));
    },
  }),
  define({
    name: 'review.toggle',
    summary: 'Fold or unfold a file of the review.',
    unlisted: true,
    input: { file: z.string() },
    policy: { reads: ['file'], stored: ['file'] },
    handle: async ({ file }, call) => (await reviewOf(call)).toggle(file),
  }),
  define({
    name: 'review.more',
    summary: 'List more files of a long review.',
    unlisted: true,
    policy: {},
    handle: async (_, call) => (await reviewOf(call)).listMore(),
  }),
  define({
    name: 'review.commit',
    summary: 'Commit what is accepted, or with nothing accepted, all that the review showed.',
    view: 'review',
    async ask(call) {
      const review = await reviewOf(call);
      const plan = await review.planOnScreen();
      const files = plan.items.map(({ path, isPartial = false }) => ({ path, isPartial }));
      const summary = { onlyAccepted: plan.onlyAccepted, files, left: plan.left };
      plans.set(summary, plan);
      const prompt = promptFor({ ...call, block: review }, { name: 'review.commit' }, review.unsentMessage);
      return { ...prompt, commit: summary };
    },
    ...takesText('message', sentence),
    handle: ({ message }, call) =>
      decide(call, async (review) => {
        const { workspace, panel } = call;
        review.unsentMessage = message;
        const changes = await review.read();
        const summary = panel?.id === 'prompt' && panel.block === review.id ? panel.commit : undefined;
        const promised = summary && plans.get(summary);
        const plan = promised ?? review.planAsShown(changes);
        const committed = await commit(changes, plan, message);
        const { hash } = committed;
        review.unsentMessage = '';
        if (promised && workspace.panel === panel) workspace.show(null);
        workspace.emit('review.commit', { root: review.folder, hash, branch: branchOf(review.folder) });
        await review.committed(hash);
        return { note: describeCommit(committed, plan) };
      }),
  }),
  define({
    name: 'review.merge',
    summary: "Merge a copy's commits into its project. A conflict changes nothing.",
    view: 'review',
    policy: {
      consent: (_, call) => ({
        kind: 'destructive',
        what: 'review.merge',
        cost: `This merges ${requireCopy(call).branch} into the project`,
      }),
    },
    async handle(_, call) {
      const { workspace } = call;
      const copy = requireCopy(call);
      const head = () => reviewedHead(call, new Git(copy.path, workspace.env), 'merge_refused');
      const { hash, into, movesSubmodule } = await mergeCopy(copy, workspace.env, head);
      workspace.emit('review.merge', { ...copy, hash });
      for (const block of workspace.blocks)
        if (block instanceof ReviewBlock && block.folder === copy.path) await block.committed(hash);
      const advice = ' A submodule has changed: run `git submodule update --init` in the project.';
      return { note: `Merged ${copy.branch} into ${into}.${movesSubmodule ? advice : ''}` };
    },
  }),
  define({
    name: 'review.pr',
    summary: 'Push the branch, and open a pull request with gh.',
    view: 'review',
    policy: {
      consent: () => ({ kind: 'publish', what: 'review.pr', cost: 'This pushes the branch and opens a pull request' }),
    },
    async handle(_, call) {
      const git = repositoryAt(folderOf(call), call.workspace.env);
      const { url, branch } = await openPullRequest(git, () => reviewedHead(call, git, 'pr_refused'));
      call.workspace.emit('review.pr', { path: git.folder, root: copyAt(git.folder)?.root ?? git.folder, branch, url });
      return { note: url };
    },
  }),
];
