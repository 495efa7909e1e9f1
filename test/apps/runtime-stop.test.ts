import { expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import { test } from '../support/sandbox.ts';
import { test as windowTest } from '../support/window.ts';

const stop = (agent: Agent, confirm?: true) =>
  agent.attempt('run', { command: 'runtime', arguments: { operation: 'stop', confirm }, extract: null });

windowTest("an agent's stop would close the person's window, so it waits for their answer", async ({ win, box }) => {
  const agent = await box.agent();
  const { request, ...refused } = await win.answer('refuse', stop(agent, true));
  expect(refused).toMatchObject({ value: { error: 'approval_refused' } });
  await win.run('approvals', 'forget', request.approval_id);
  const stopping = stop(agent);
  await box.json('approve', (await win.request()).approval_id);
  expect(await stopping).toMatchObject({ value: { status: 'stopped' } });
});

test("an agent needs consent to stop a runtime that doesn't say what it holds", RELEASE, async ({ box, agent }) => {
  const session = await agent.open();
  const { pid } = await box.json('runtime', 'status');
  process.kill(pid, 'SIGSTOP');
  const { value } = await stop(agent).finally(() => process.kill(pid, 'SIGCONT'));
  expect(value).toMatchObject({ error: 'confirmation_required' });
  expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
});
