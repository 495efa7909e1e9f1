import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { startGoal } from '../goals/cart.ts';
import type { RemoteSession } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import { ENTERED, test } from './inner-fixtures.ts';

const LOST = { error: 'inner_shell_ended' };

/** Which of these comes depends on when the drop is noticed. */
const REFUSED = /^(inner_shell_ended|connection_lost|session_busy)$/;

/** Waits until a command has ended, which for one that opened a shell is when that shell has. */
const ended = (session: Pick<RemoteSession, 'read'>, command_id: string) =>
  expect.poll(async () => (await session.read({ command_id, wait_ms: 100 })).exit_code, { timeout: 30_000 });

describe('a command meant for another host does not run here', () => {
  test('after the connection drops, until the shell is left or opened again', async ({ box, far, session }) => {
    const touch = () => session.attempt('os_run', { command: 'touch stray' });
    const { command_id } = await session.run('ssh far');
    far.disconnect();
    await ended(session, command_id).toBe(255);
    expect(await Promise.all([touch(), touch()])).toMatchObject([LOST, LOST]);
    expect(await session.attempt('os_run', { command: 'touch stray; bash' })).toMatchObject(LOST);
    expect(await session.attempt('os_send_input', { text: 'touch stray' })).toMatchObject(LOST);

    expect(await session.run('ssh -C far')).toMatchObject({ ...ENTERED, note: expect.stringContaining('ssh far') });
    const slow = await session.run('echo begun; cat', { timeout_ms: 0 });
    await session.read({ command_id: slow.command_id, until: '^begun' });
    far.disconnect();
    await ended(session, slow.command_id).toBe(255);
    expect(await session.read({ command_id: slow.command_id })).toMatchObject({ reason: 'connection_lost' });
    expect(await touch()).toMatchObject(LOST);

    expect(await session.run('exit')).toMatchObject({ exit_code: 0, state: 'idle' });
    expect(await session.run('pwd')).toMatchObject({ output: `${box.home}\n` });
    expect(existsSync(box.path('stray'))).toBe(false);
  });

  test('when it is sent just as the connection drops', async ({ box, far, session }) => {
    const { command_id } = await session.run('ssh far');
    far.disconnect();
    const reply = await session.attempt('os_run', { command: 'touch stray' });
    expect(reply.error ?? reply.reason).toMatch(REFUSED);
    await ended(session, command_id).toBe(255);
    await session.run('exit');
    expect((await session.run('ls')).output).not.toContain('stray');
    expect(existsSync(box.path('stray'))).toBe(false);
  });

  test.for(['ssh -o BatchMode=yes stranger', 'ssh -o BatchMode=yes stranger 2>&1', 'docker exec -it web /none/sh'])(
    'after %s fails',
    async (login, { session }) => {
      expect(await session.run(login)).toMatchObject({ done: true, note: expect.stringContaining('is not open') });
      expect(await session.attempt('os_run', { command: 'true' })).toMatchObject(LOST);
    },
  );

  test('after a container stops during a script that would have ended well', async ({ session }) => {
    await session.run('docker exec -it web bash');
    const reply = await session.run('echo begun\nkill -9 $$\nexit 0');
    expect(reply).toMatchObject({ done: true, note: expect.stringContaining('Open that again') });
    expect(reply.exit_code).toBeGreaterThan(0);
    expect(await session.attempt('os_run', { command: 'true' })).toMatchObject(LOST);
  });

  test('in a local shell that the same line goes on to', async ({ far, session }) => {
    const { command_id } = await session.run('ssh far || bash');
    far.disconnect();
    await session.read({ command_id, until: '(?i)connection' });
    const reply = await session.attempt('os_run', { command: 'touch stray' });
    expect(reply.error ?? reply.reason).toMatch(REFUSED);
  });

  test('in the session that replaces a default one', async ({ agent, far }) => {
    await agent.run(`PATH=${far.bin}:$PATH`);
    const { session_id, command_id } = await agent.run('exec ssh far');
    far.disconnect();
    await ended(agent.session(session_id), command_id).toBe(255);
    for (const command of ['true', 'true']) expect(await agent.attempt('os_run', { command })).toMatchObject(LOST);
    await agent.run('exit');
    expect(await agent.run('true')).toMatchObject({ exit_code: 0 });
  });

  test('after the runtime was killed', RELEASE, async ({ box, agent, far }) => {
    expect(await agent.run(`${far.bin}/ssh far`)).toMatchObject(ENTERED);
    await box.killRuntime();
    expect(await agent.attempt('os_run', { command: 'true' })).toMatchObject(LOST);
    expect(await agent.run(`${far.bin}/ssh far`)).toMatchObject(ENTERED);
    expect(await agent.run('pwd')).toMatchObject({ output: `${far.home}\n` });
  });

  test('in a spare session, while the remote shell is busy', async ({ agent, far }) => {
    await agent.run(`${far.bin}/ssh far`);
    await agent.run('cat', { timeout_ms: 0 });
    expect(await agent.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'session_busy' });
  });
});

describe('nothing is typed into', () => {
  test.for([
    ['a question about a host key', 'ssh stranger', 'continue connecting'],
    ['a remote REPL', 'ssh -t far python3 -q', '>>> '],
    ['a program with the prompt of a shell', `python3 -c 'input("$ ")'`, '^\\$ $'],
    ['a question of a script that is piped to sh', `echo 'read -p "Folder ❯ " to </dev/tty' | dash`, '^Folder'],
    ['a question in a dotfile', 'bash --rcfile asks', 'Go on\\? '],
    ['a password prompt in a remote dotfile', 'ssh far', 'Password: '],
  ])('%s', async ([, command = '', until], { box, far, session }) => {
    box.write('asks', 'read -e -p "Go on? " answer\n');
    writeFileSync(join(far.home, '.bash_profile'), 'read -s -p "Password: " answer\n');
    const { command_id } = await session.run(command, { timeout_ms: 0 });
    const { output, partial } = await session.read({ command_id, until });
    expect(await session.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'session_busy' });
    expect(await session.read({ command_id })).toMatchObject({ output, partial, exit_code: null });
  });
});

test('shells nest, and exit leaves one at a time', async ({ far, session }) => {
  const levels = ['bash', 'ssh far', 'dash', 'ssh far-zsh'];
  for (const [depth, opener] of levels.entries()) {
    expect(await session.run(opener)).toMatchObject(ENTERED);
    await session.run(`level=${depth}; PATH=${far.bin}:$PATH`);
  }
  for (; levels.length > 0; levels.pop()) {
    const output = `${levels.length - 1}\n`;
    expect(await session.run('echo $level')).toMatchObject({ output, where: levels.join(' > ') });
    expect(await session.run('exit')).not.toHaveProperty('notice');
  }
  expect(await session.run('echo $level')).not.toHaveProperty('where');
});

test('a shell that is named by $SHELL is entered, here and on the other host', async ({ far, session }) => {
  expect(await session.run('SHELL=/bin/bash; exec $SHELL')).toMatchObject(ENTERED);
  expect(await session.run(`${far.bin}/ssh -t far 'cd /usr; exec $SHELL -l'`)).toMatchObject(ENTERED);
  expect(await session.run('exec "$SHELL" -l')).toMatchObject(ENTERED);
  expect(await session.run('pwd')).toMatchObject({ output: '/usr\n', where: 'bash > ssh far > shell' });
});

test('a login that was typed, past a question, is entered by the next command', async ({ far, session }) => {
  await session.ask('ssh stranger', 'continue connecting');
  await session.ask('yes', '[$#] $');
  expect(await session.run('pwd')).toMatchObject({ output: `${far.home}\n`, where: 'ssh stranger' });
  await session.type('exit');
  expect(await session.run('true')).not.toHaveProperty('where');
});

test('an agent types no password on the other host', async ({ session }) => {
  await session.run('ssh far');
  expect(await session.run('read -s -p "[sudo] password for me: " p')).toMatchObject({ done: false });
  expect(await session.attempt('os_send_input', { text: 'guess' })).toMatchObject({ error: 'secret_refused' });
});

test('a goal asks before a remote deletion, and takes no remote command as proof', async ({ box, agent, far }) => {
  box.write('shop/notes.txt', '');
  writeFileSync(join(far.home, 'notes.txt'), '');
  const goal = await startGoal(agent, { cwd: box.path('shop'), acceptance_criteria: ['It works'] });
  await goal.run(`${far.bin}/ssh far`);
  expect(await goal.run('rm ~/notes.txt')).toMatchObject({
    error: 'confirmation_required',
    message: expect.stringContaining('on far'),
  });
  expect(existsSync(join(far.home, 'notes.txt'))).toBe(true);

  const { command_id } = await goal.run('true');
  const { criteria } = await goal.update({ evidence: [{ criterion: 0, note: 'It passed', command_id }] });
  expect(criteria).toMatchObject([{ proof: 'claimed' }]);
  await goal.update({ status: 'blocked', reason: 'Done here' });
});

test('a slow login with a theme and aliases is entered', async ({ far, session }) => {
  const profile = `printf 'loading...'; sleep 0.3; echo; PS1='\\n\\w\\n❯ '; set -o vi; alias read=false`;
  writeFileSync(join(far.home, '.bash_profile'), profile);
  expect(await session.run('ssh far')).toMatchObject(ENTERED);
  expect(await session.run('echo hi')).toMatchObject({ output: 'hi\n' });
  await session.run('exec 2>log');
  expect(await session.run('exec true')).toMatchObject({ exit_code: 0, reason: 'inner_shell_exited' });
});

test('a folder and a wait apply on the other host, and a port is refused', async ({ far, session }) => {
  await session.run('ssh far');
  expect(await session.run('pwd', { cwd: '/usr' })).toMatchObject({ output: '/usr\n' });
  expect((await session.attempt('os_run', { command: 'echo ran', cwd: 'none' })).output).not.toContain('ran\n');
  expect(await session.run('pwd', { until_done: true })).toMatchObject({ output: `${far.home}\n` });
  expect(await session.attempt('os_run', { command: 'true', until_port: 1 })).toMatchObject({ field: 'until_port' });
  expect(await session.run('echo ready; cat', { until: '^ready' })).toMatchObject({ matched: true, done: false });
});

test('the command line logs in, runs there, and says so', async ({ box, far }) => {
  const exec = (command: string) => box.run('session', 'exec', command);
  expect(await exec(`${far.bin}/ssh far`)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('run in ssh far'),
  });
  expect(await exec('pwd; false')).toMatchObject({ code: 1, stdout: `${far.home}\n` });
  expect((await exec('exit')).stderr).toContain('on this machine');
});
