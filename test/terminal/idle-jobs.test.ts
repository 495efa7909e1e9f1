import { expect, onTestFinished } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Logger } from '../../src/core/logger.ts';
import { Settings } from '../../src/core/settings.ts';
import { identify } from '../../src/process/identity.ts';
import { processFacts } from '../../src/process/system.ts';
import { Sessions } from '../../src/terminal/sessions.ts';
import { terminalSettings } from '../../src/terminal/settings.ts';
import { scratchFolder } from '../support/folder.ts';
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

test("a job that is typed before a shell's helpers are noted is not taken for one", async () => {
  const home = scratchFolder();
  const config = new ConfigFolder(home);
  const logger = new Logger(config.log);
  const sessions = new Sessions(config, new Settings(config.settings, [terminalSettings], logger), logger);
  const env = { HOME: home, PATH: process.env.PATH ?? '' };
  const session = sessions.create({ shell: 'sh' }, { origin: 'agent', cwd: home, env });
  onTestFinished(async () => void (await session.end('closed')));
  const shell = session.requireShell();
  await expect.poll(() => shell.observe().then(() => shell.state)).toBe('idle');
  shell.type('sleep 300 &\r', 'agent');
  await expect.poll(() => processFacts.members(shell.pty)).toHaveLength(2);
  await session.noteHelpers();
  expect(await session.hasJobs()).toBe(true);
});
