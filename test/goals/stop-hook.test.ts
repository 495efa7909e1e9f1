import { expect } from 'vitest';
import { Project } from '../support/project.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { checks, makeCart, startGoal } from './cart.ts';

/** The hooks of one conversation, with Claude Code's payloads. */
function conversation(box: Sandbox, session_id: string) {
  const project = new Project(box, 'cart');
  const hook = async (words: string, fields: object = {}) =>
    (await project.cli(words.split(' '), JSON.stringify({ session_id, cwd: project.path, ...fields }))).stdout;
  return {
    hook,
    stop: async (fields = {}) => JSON.parse((await hook('note done', fields)) || '{}'),
    work: (goal_id = 'g1') => hook('note tool', { tool_name: 'mcp__tiller__os_run', tool_input: { goal_id } }),
  };
}

const SENT_BACK = { decision: 'block' };
const acceptance_criteria = checks('grep -q + total.js');

test('only the owner is sent back, for as long as it makes progress', async ({ box }) => {
  const cwd = makeCart(box);
  const [owner, other] = [conversation(box, 'one'), conversation(box, 'two')];
  expect([await owner.stop(), box.runtimePid]).toEqual([{}, undefined]);
  const agent = await box.agent({ cwd });
  await startGoal(agent, { acceptance_criteria });
  await owner.hook('note tool', {
    tool_input: { command: 'tiller goal start X' },
    tool_response: 'Goal g1 works in s1',
  });
  await other.work();
  expect([await other.stop(), await owner.stop({ agent_id: 'helper' })]).toEqual([{}, {}]);

  await agent.call('os_goal_update', { goal_id: 'g1', next_action: 'Read total.js' });
  expect((await owner.stop()).reason).toMatch(/Fix the total\nNot yet proven:\n0\. It holds.*next_action: Read total/s);
  expect(await owner.stop()).toMatchObject(SENT_BACK);
  box.write('cart/draft.js', 'An edit with the tools of the client');
  for (let returns = 0; returns < 3; returns++) expect(await owner.stop()).toMatchObject(SENT_BACK);
  expect(await owner.stop()).toEqual({ systemMessage: expect.stringContaining('3 returns brought no progress') });

  await other.work();
  expect([await owner.stop(), await other.stop()]).toMatchObject([{}, SENT_BACK]);
});

test("the person's prompt, a supervised goal and a spent budget hold nobody", async ({ box }) => {
  const agent = await box.agent({ cwd: makeCart(box) });
  const { hook, stop, work } = conversation(box, 'one');
  await startGoal(agent, { acceptance_criteria, max_steps: 1 });
  await work();
  await hook('snapshot', { prompt: (await stop()).reason });
  expect(await stop()).toMatchObject(SENT_BACK);
  await hook('snapshot', { prompt: 'What time is it?' });
  await hook('note tool', { tool_name: 'mcp__tiller__os_goal_status', tool_input: { goal_id: 'g1' } });
  expect(await stop()).toEqual({});

  // Its client dies in the turn, and is resumed.
  await work();
  expect(await hook('brief', { source: 'resume' })).toMatch(/owns Tiller's goal g1.*Fix the total/s);
  await hook('snapshot', { prompt: 'Go on' });
  expect(await stop()).toMatchObject(SENT_BACK);
  await agent.call('os_run', { goal_id: 'g1', command: 'true' });
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining('steps are used up') });

  await startGoal(agent, { acceptance_criteria, autonomy: 'supervised' });
  await work('g2');
  expect(await stop()).toEqual({});
  await box.run('runtime', 'stop');
  expect([await stop(), box.runtimePid]).toEqual([{}, undefined]);
  expect(await hook('brief', { source: 'resume' })).toContain("owns Tiller's goal g2");
});
