import { once } from 'node:events';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { describe, expect } from 'vitest';
import { type AgentOptions, ERAS } from '../support/agent.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { AUTONOMOUS, Shop } from './shop.ts';

const choose = (answer: string, reason?: string): ElicitResult => ({
  action: 'accept',
  content: { answer, ...(reason && { reason }) },
});

/** An agent whose person gives these responses, one to each form. */
async function connect(box: Sandbox, options: AgentOptions, ...responses: ElicitResult[]) {
  const shop = new Shop(box);
  const forms: object[] = [];
  const onForm = (form: object) => responses[forms.push(form) - 1] ?? expect.fail('There was one form too many.');
  return { shop, forms, agent: await box.agent({ cwd: shop.path, onForm, ...options }) };
}

describe.for(ERAS)('on protocol %s', (era) => {
  test('the person is asked in spite of confirm, a yes goes on, and a no holds in a goal', async ({ box }) => {
    const responses = [choose('approve'), choose('refuse', 'Keep the tax'), { action: 'decline' } as const];
    const { shop, forms, agent } = await connect(box, { era }, ...responses);
    const command = 'rm notes.txt\necho gone # \u202e\x1b[2J';

    expect(await agent.run(command, { confirm: true })).toMatchObject({ output: 'gone\n' });
    expect(forms).toMatchObject([
      {
        message: expect.stringContaining(`\n$ rm notes.txt\n> echo gone # \\u202e\\x1b[2J\nin ${shop.path}`),
        requestedSchema: { required: ['answer'] },
      },
    ]);

    const refused = { error: 'approval_refused', reason: 'Keep the tax' };
    expect(await agent.attempt('os_run', { command: 'rm src/tax.js', confirm: true })).toMatchObject(refused);
    const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
    for (const again of ['rm src/tax.js', 'cd src && unlink ./tax.js', 'rm -rf src'])
      expect(await agent.attempt('os_run', { command: again, goal_id, confirm: true })).toMatchObject(refused);
    expect(await agent.attempt('os_run', { command: 'rm todo.txt' })).toMatchObject({ error: 'approval_refused' });
    expect(['notes.txt', 'src/tax.js', 'todo.txt'].map((file) => shop.has(file))).toEqual([false, true, true]);
    expect([forms.length, await shop.approvedBy()]).toEqual([3, [`person: ${command}`]]);
  });

  test("a client that dismisses forms unseen falls back on the agent's word", async ({ box }) => {
    const { shop, agent } = await connect(box, { era }, { action: 'cancel' }, { action: 'cancel' });
    const command = 'rm notes.txt';

    expect(await agent.attempt('os_run', { command })).toMatchObject({ error: 'confirmation_required' });
    expect(await agent.run(command, { confirm: true })).toMatchObject({ exit_code: 0 });
    expect([await shop.approvedBy(), (await shop.json('approvals')).approvals]).toEqual([[`agent: ${command}`], []]);
  });

  test('a form that the person closes, or sends back empty, is no answer', async ({ box }) => {
    const claude = { era, name: 'claude-code', env: { CLAUDE_CODE_ENTRYPOINT: 'cli' } };
    const { shop, agent } = await connect(box, claude, { action: 'cancel' }, { action: 'accept', content: {} });
    const call = () => agent.attempt('os_run', { command: 'rm notes.txt', confirm: true });

    const pending = { error: 'approval_pending', approval_id: 'a1' };
    expect([await call(), await call(), shop.has('notes.txt')]).toMatchObject([pending, pending, true]);
    await shop.run(['approve', 'a1']);
    expect(await call()).toMatchObject({ exit_code: 0 });
  });

  test('the first answer wins', async ({ box }) => {
    const shop = new Shop(box);
    const onForm = async () => {
      await shop.run(['refuse', 'a1', 'Not today']);
      return choose('approve');
    };
    const agent = await box.agent({ era, cwd: shop.path, onForm });

    expect(await agent.attempt('os_run', { command: 'rm notes.txt' })).toMatchObject({ reason: 'Not today' });
    expect([shop.has('notes.txt'), await shop.approvedBy()]).toEqual([true, []]);
  });

  test('a yes for the goal or the project is asked for once', async ({ box }) => {
    const responses = [choose('approve_for_goal'), choose('approve_for_project')];
    const { shop, forms, agent } = await connect(box, { era }, ...responses);
    const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);

    for (const args of [{ goal_id }, { goal_id }, {}, {}]) await agent.run('dropdb shop', args);
    expect([forms.length, shop.dropped.length]).toEqual([2, 4]);
    expect(forms.map((form) => JSON.stringify(form).includes('approve_for_goal'))).toEqual([true, false]);
  });
});

test('an answer from elsewhere closes the form, and the call goes on', async ({ box }) => {
  const shop = new Shop(box);
  let closed: Promise<unknown> | undefined;
  const onForm = async (_: object, signal: AbortSignal): Promise<ElicitResult> => {
    closed = once(signal, 'abort');
    await shop.run(['approve', 'a1']);
    await closed;
    return { action: 'cancel' };
  };
  const agent = await box.agent({ cwd: shop.path, onForm });

  expect(await agent.run('rm notes.txt')).toMatchObject({ exit_code: 0 });
  expect(await closed).toHaveLength(1);
});

test("a form outlasts its call's wait, and a repeat of the call opens no second one", async ({ box }) => {
  const shop = new Shop(box);
  const answers: ((response: ElicitResult) => void)[] = [];
  const agent = await box.agent({ cwd: shop.path, onForm: () => new Promise((resolve) => answers.push(resolve)) });
  const command = 'rm notes.txt';

  expect(await agent.attempt('os_run', { command, timeout_ms: 0 })).toMatchObject({ error: 'approval_pending' });
  expect(shop.has('notes.txt')).toBe(true);
  const repeated = agent.run(command);
  await expect.poll(() => answers).toHaveLength(1);
  answers[0]?.(choose('approve'));
  expect([await repeated, answers.length]).toMatchObject([{ exit_code: 0 }, 1]);
});

test('one question covers all the risky checks of a goal', async ({ box }) => {
  const { forms, agent } = await connect(box, {}, choose('approve'));
  const acceptance_criteria = ['one', 'two'].map((name) => ({ text: name, check: { command: `dropdb ${name}` } }));

  expect(await agent.call('os_goal_start', { ...AUTONOMOUS, acceptance_criteria })).toMatchObject({ goal_id: 'g1' });
  expect(forms).toMatchObject([{ message: expect.stringContaining('verified.\n$ dropdb one\n> dropdb two\n') }]);
});
