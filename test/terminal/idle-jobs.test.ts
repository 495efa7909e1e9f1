import { expect } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import { RELEASE } from '../support/release.ts';
import { test } from '../support/sandbox.ts';

test("a session is not idle while a background job runs, and a dotfile's helper is no such job", async ({ box }) => {
  box.settings({ terminal: { defaultIdleMinutes: 0.001 } });
  box.write('.bashrc', 'sleep 300 & disown; sleep 0.1\n');
  const [working, resting] = await Promise.all([box.agent(), box.agent()]);
  const { session_id, output } = await working.run('(nohup sleep 300 >/dev/null 2>&1 & echo $!)');
  await working.close();
  await resting.run('true');
  await resting.close();
  const listed = async () => (await box.json('session', 'list')).sessions;
  await expect.poll(listed).toMatchObject([{ session_id, state: 'idle' }]);
  expect(identify(Number(output))).toBeDefined();
  process.kill(Number(output));
  await expect.poll(listed).toEqual([]);
});

test('nor is a shell without marks, whose job was typed', RELEASE, async ({ box }) => {
  box.settings({ terminal: { idleHours: 0.00001 } });
  const leaving = await box.agent();
  const working = await leaving.open({ shell: 'sh' });
  await working.ask('sleep 300 & echo "job $!"', 'job \\d');
  await leaving.open({ shell: 'sh' });
  await leaving.close();
  await expect
    .poll(async () => (await box.json('session', 'list')).sessions)
    .toMatchObject([{ session_id: working.id }]);
});
