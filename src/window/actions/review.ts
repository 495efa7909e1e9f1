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
import { type ActionCall, actionsUsing, neighboursOf, requireView, unavailable } from './action.ts';
import { agentFor } from './agents.ts';
import { tellAgent } from './message-typer.ts';
import { openView } from './views.ts';

const { action, unlisted } = actionsUsing<'snapshots'>();

const sentence = z.string().refine((text) => text.trim() !== '', 'must not be empty');

/** The action's own review, or its tab's, which is opened if need be. */
async function reviewOf(call: ActionCall): Promise<ReviewBlock> {
  if (call.block instanceof ReviewBlock) return call.block;
  const { folder } = repositoryAt(call.folder, call.env);
  const open = neighboursOf(call).find((block) => block.view === 'review' && block.folder === folder);
  return requireView(open ?? call.workspaces.findBlock((await openView(call, 'review')).block), 'review');
}

/** A handler that changes the review's files or index. Such decisions are made one at a time. */
function deciding<Call extends ActionCall, Result>(
  decide: (call: Call, review: ReviewBlock, argument: string) => Promise<Result>,
) {
  return async (call: Call, argument: string) => {
    const review = await reviewOf(call);
    return review.decisions.run(call.deadline, () => decide(call, review, argument));
  };
}

/** The commit to merge or push. If the working tree has a review open, it must be what that showed. */
async function reviewedHead(call: ActionCall, git: Git, refusal: 'merge_refused' | 'pr_refused'): Promise<string> {
  const review = [call.block, ...neighboursOf(call), ...call.workspace.blocks]
    .filter((block) => block instanceof ReviewBlock)
    .find(({ folder }) => folder === git.folder);
  return (await review?.headAsShown(refusal)) ?? requireCommit(git);
}

function requireCopy({ folder }: ActionCall) {
  const copy = copyAt(folder);
  if (!copy) throw unavailable(`${folder} is no copy, so there is nothing to merge it into.`);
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

const staging = (verb: 'accept' | 'unaccept') =>
  deciding(async ({ workspace }, review, change) => {
    const { changes, file, hunk, number } = await review.pick(change);
    await { accept, unaccept }[verb](changes, file, hunk);
    if (verb === 'accept') workspace.emit('review.accept', { path: file.path, hunk: number, root: review.folder });
    await review.decided(file.path, file.fingerprint);
  });

export const reviewActions = [
  unlisted('review.accept:change', 'Accept a file of the review, or with #N its Nth hunk. That stages it.', {
    run: staging('accept'),
  }),
  unlisted(
    'review.unaccept:change',
    'Take back the acceptance of a file, or with #N of its Nth hunk. That unstages it.',
    staging('unaccept'),
  ),
  unlisted(
    'review.put-back:change',
    'Undo a file of the review, or with #N its Nth hunk. A snapshot keeps what goes.',
    {
      changes({ folder, env }, change) {
        const path = repositoryAt(folder, env).folder;
        return [
          { type: 'discard', path, what: `review.put-back:${change.replace(CHANGE_REFERENCE, '$1')} in ${path}` },
        ];
      },
      run: deciding(async (call, review, change) => {
        const { path, status, name } = (await review.pick(change)).file;
        const snapshot = await call.snapshots
          .take(review.folder, call.env, `Before putting back ${path}`, status === 'deleted' ? undefined : name)
          .catch((error) => withoutSnapshot(error, call));
        const { changes, file, hunk, number } = await review.pick(change);
        await putBack(changes, file, hunk);
        call.workspace.emit('review.put-back', { path, hunk: number, root: review.folder, snapshot: snapshot?.id });
        await review.decided(path);
      }),
    },
  ),
  action('review.tell:text', "Send a message to the agent that works on the review's project.", {
    view: 'review',
    takes: 'typed',
    schema: sentence,
    async run(call, text) {
      const agent = await agentFor(call, call.block);
      await tellAgent(call, agent, text);
      const [, path = null, hunk] = /^(.+?), line \d+ \(change (\d+)\): /.exec(text) ?? [];
      const root = projectAt(agent.folder, {});
      call.workspace.emit('review.tell', { path, hunk: hunk ? Number(hunk) : null, root, block: agent.id });
    },
  }),
  unlisted('review.comment:change', 'Begin a message to the agent about one hunk.', async (call, change) => {
    const { file, hunk, number } = await (await reviewOf(call)).pick(change);
    const line = hunk ? `, line ${(hunk.edits[0]?.newAt ?? 0) + 1} (change ${number})` : '';
    call.workspace.show(promptFor(call, { name: 'review.tell' }, `${file.path}${line}: `));
  }),
  unlisted('review.toggle:file', 'Fold or unfold a file of the review.', {
    takes: 'path',
    run: async (call, file) => (await reviewOf(call)).toggle(file),
  }),
  unlisted('review.more', 'List more files of a long review.', async (call) => (await reviewOf(call)).listMore()),
  action('review.commit:message', 'Commit what is accepted, or with nothing accepted, all that the review showed.', {
    view: 'review',
    schema: sentence,
    async ask(call) {
      const review = await reviewOf(call);
      const plan = await review.planOnScreen();
      const files = plan.items.map(({ path, isPartial = false }) => ({ path, isPartial }));
      const summary = { onlyAccepted: plan.onlyAccepted, files, left: plan.left };
      plans.set(summary, plan);
      const prompt = promptFor({ ...call, block: review }, { name: 'review.commit' }, review.unsentMessage);
      return { ...prompt, commit: summary };
    },
    run: deciding(async ({ workspace, panel }, review, message) => {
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
  action('review.merge', "Merge a copy's commits into its project. A conflict changes nothing.", {
    view: 'review',
    consent(call) {
      const { branch, path, root } = requireCopy(call);
      return { kind: 'destructive', what: `review.merge of ${path}`, cost: `This merges ${branch} into ${root}` };
    },
    async run(call) {
      const { workspace, env } = call;
      const copy = requireCopy(call);
      const head = () => reviewedHead(call, new Git(copy.path, env), 'merge_refused');
      const { hash, into, movesSubmodule } = await mergeCopy(copy, env, head);
      workspace.emit('review.merge', { ...copy, hash });
      for (const block of workspace.blocks)
        if (block instanceof ReviewBlock && block.folder === copy.path) await block.committed(hash);
      const advice = ' A submodule has changed: run `git submodule update --init` in the project.';
      return { note: `Merged ${copy.branch} into ${into}.${movesSubmodule ? advice : ''}` };
    },
  }),
  action('review.pr', 'Push the branch, and open a pull request with gh.', {
    view: 'review',
    consent(call) {
      const { folder } = repositoryAt(call.folder, call.env);
      const what = `review.pr of ${branchOf(folder) ?? 'HEAD'} in ${folder}`;
      return { kind: 'publish', what, cost: 'This pushes the branch and opens a pull request' };
    },
    async run(call) {
      const git = repositoryAt(call.folder, call.env);
      const { url, branch } = await openPullRequest(git, () => reviewedHead(call, git, 'pr_refused'));
      call.workspace.emit('review.pr', { path: git.folder, root: copyAt(git.folder)?.root ?? git.folder, branch, url });
      return { note: url };
    },
  }),
];
