import type { Scope } from '../../approvals/approval.ts';
import { assertIsPerson } from '../../approvals/commands.ts';
import { splitAction } from '../protocol/chord.ts';
import { actionsUsing, unavailable } from './action.ts';

const { action, unlisted } = actionsUsing<'approvals'>();

// The palette offers no answer, because an agent can open it with a choice ready for the person's next Enter.
const approving = (name: string, scope: Scope, summary: string) =>
  unlisted(`${name}:id`, summary, {
    keepsPanel: true,
    run({ approvals, caller }, id) {
      assertIsPerson(caller);
      approvals.queue.answer(id, { approved: true, scope });
    },
  });

export const approvalActions = [
  action('approval.focus', 'Move the keyboard to the oldest request that waits for you.', async (call) => {
    const { approvals, workspace, caller, deadline } = call;
    assertIsPerson(caller);
    if (approvals.queue.pending.length === 0) throw unavailable('No request waits for you.');
    await workspace.settle(deadline);
    await deadline.race(workspace.ui.ask('focusApproval'));
  }),
  approving('approval.approve', 'once', "Let an agent's waiting command run once."),
  approving('approval.approve-goal', 'goal', 'Allow a waiting command for the rest of its goal.'),
  approving('approval.approve-project', 'project', 'Allow a waiting command for good in its project.'),
  unlisted('approval.refuse:id', 'Refuse a waiting command. Words for the agent may follow another colon.', {
    keepsPanel: true,
    run({ approvals, caller }, argument) {
      assertIsPerson(caller);
      const [id, words] = splitAction(argument);
      approvals.queue.answer(id, { approved: false, words: words?.trim() });
    },
  }),
];
