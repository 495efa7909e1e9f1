// @module-tag release
import { expect } from 'vitest';
import { test } from '../support/sandbox.ts';

test("an agent needs consent to stop a runtime that doesn't say what it holds", async ({ box, agent }) => {
  const session = await agent.open();
  const { pid } = await box.json('runtime', 'status');
  process.kill(pid, 'SIGSTOP');
  const stopping = agent.attempt('run', { command: 'runtime', arguments: { operation: 'stop' }, extract: null });
  const { value } = await stopping.finally(() => process.kill(pid, 'SIGCONT'));
  expect(value).toMatchObject({ error: 'confirmation_required' });
  expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
});
