import { spawnSync } from 'node:child_process';
import { describe, expect } from 'vitest';
import { findProgram } from '../../src/process/programs.ts';
import type { Agent } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { isolatedTest, test, tiers } from './fixtures.ts';

const DOTFILES = { bash: '.bashrc', zsh: '.zshrc', fish: '.config/fish/config.fish' } as const;

const live = async (agent: Agent) =>
  (await agent.call('os_list_sessions')).sessions.filter(({ state }: { state: string }) => state !== 'exited');

describe('a question in a dotfile', () => {
  for (const [rows, tags] of tiers(3, [
    ['zsh', 'echo -n "Update? "; read -r -k 1 answer; echo'],
    ['zsh', 'vared -c -p "Update? " answer'],
    ['bash', 'read -p "Update? " answer'],
    ['bash', 'read -t 600 -p "Update? " answer'],
    ['bash', 'answer=$(read -e -p "Update? " a; echo $a)'],
    [
      'bash',
      `answer=$(node -e 'console.error("Update?"); process.stdin.once("data", (a) => { console.log(String(a)); process.exit() })')`,
    ],
    ['bash', 'exec zsh'],
    ['fish', 'read -g -P "Update? " answer'],
  ]))
    test.for(rows)(
      'is shown, and can be answered: %s, %s',
      tags,
      async ([shell, dotfile], { box, agent, task, skip }) => {
        needs({ task, skip }, shell, 'zsh', 'linux');
        box.settings({ terminal: { shell } });
        box.write('.zshrc', 'read "answer?Update? "\n');
        box.write(DOTFILES[shell], `${dotfile}\n`);
        const asked = await agent.attempt('os_run', { command: 'echo early' });
        expect(asked).toMatchObject({
          error: 'session_busy',
          session_id: (await live(agent))[0].session_id,
          screen: expect.stringContaining('Update?'),
        });
        expect(await agent.attempt('os_run', { command: 'echo early' })).toEqual(asked);
        await agent.session(asked.session_id).send({ text: 'n' });
        expect(await agent.run('echo $answer')).toMatchObject({ session_id: asked.session_id, output: 'n\n' });
        expect(await live(agent)).toHaveLength(1);
      },
    );

  isolatedTest('is shown at the command line', async ({ box }) => {
    box.write('.bashrc', 'read -p "Update? " answer\n');
    const stderr = expect.stringMatching(/Update\?\n.*session s1/);
    expect(await box.cli('session', 'exec', 'true')).toEqual({ stdout: '', stderr, code: 1 });
  });

  isolatedTest('leaves one shell, however often a session is asked for', async ({ box, agent }) => {
    box.write('.bashrc', 'read -p "Update? " answer\n');
    for (let round = 0; round < 3; round++) {
      expect(await agent.call('os_create_session')).toMatchObject({ session_id: 's1', screen: 'Update?' });
    }
    expect(await agent.call('os_create_session', { name: 'other' })).toMatchObject({ session_id: 's2' });
    await agent.session('s1').send({ text: 'n' });
    expect(await agent.session('s1').run('echo $answer')).toMatchObject({ output: 'n\n' });
  });

  isolatedTest(
    'leaves one shell for one MCP process after another, and one for goals',
    RELEASE,
    async ({ box, agent }) => {
      box.write('.bashrc', 'read -p "Update? " answer\n');
      for (let round = 0; round < 3; round++) {
        const client = await box.agent();
        expect(await client.attempt('os_run', { command: 'true' })).toMatchObject({
          session_id: 's1',
          screen: 'Update?',
        });
        await client.close();
      }
      for (let round = 0; round < 3; round++) {
        const { goal_id } = await agent.call('os_goal_start', { objective: 'Go', acceptance_criteria: ['It went'] });
        expect(await agent.attempt('os_run', { goal_id, command: 'true' })).toMatchObject({ screen: 'Update?' });
      }
      await expect.poll(() => live(agent)).toMatchObject([{ session_id: 's1' }, { session_id: 's4' }]);
    },
  );

  isolatedTest('that nobody answers is closed once its client has gone', async ({ box, agent }) => {
    box.settings({ terminal: { defaultIdleMinutes: 0.001 } });
    box.write('.bashrc', `sh -c 'echo "Update? "; read answer'\n`);
    const leaving = await box.agent();
    await leaving.open();
    await leaving.close();
    await expect.poll(() => live(agent)).toEqual([]);
  });
});

isolatedTest('a dotfile that hangs is shown, and Ctrl+C gets past it', RELEASE, async ({ box, agent }) => {
  box.write('.bashrc', 'echo Fetching; sleep 600\n');
  const reply = await agent.attempt('os_run', { command: 'true', timeout_ms: 0 });
  expect(reply).toMatchObject({ session_id: 's1', screen: 'Fetching', message: expect.stringContaining('sleep') });
  await agent.session('s1').send({ keys: ['ctrl+c'] });
  expect(await agent.run('echo ok')).toMatchObject({ session_id: 's1', output: 'ok\n' });
});

for (const [rows, tags] of tiers(1, ['', 'exec ']))
  isolatedTest.for(rows)(
    'a dotfile with `%stmux` is shown, and nothing is typed into it',
    tags,
    async (exec, { box, agent, task, skip }) => {
      needs({ task, skip }, 'tmux');
      box.write(
        '.bashrc',
        `${exec}tmux -S "$HOME/socket" -f /dev/null new 'echo In a pane; head -n 1 > typed' \\; set destroy-unattached on\n`,
      );
      for (let round = 0; round < 2; round++) {
        expect(await agent.attempt('os_run', { command: 'echo early' })).toMatchObject({
          error: 'session_busy',
          session_id: 's1',
          message: expect.stringContaining('started tmux'),
          screen: expect.stringContaining('In a pane'),
        });
      }
      await agent.session('s1').send({ text: 'mine' });
      await expect.poll(() => box.read('typed')).toBe('mine\n');
    },
  );

test('goals leave one tmux session behind when a dotfile starts tmux, and no shell', async ({
  box,
  agent,
  task,
  skip,
}) => {
  needs({ task, skip }, 'tmux');
  box.write('.bashrc', 'exec tmux -S "$HOME/socket" -f /dev/null new cat\n');
  const tmux = (...args: string[]) =>
    spawnSync('tmux', ['-S', box.path('socket'), ...args], { encoding: 'utf8' }).stdout;
  try {
    for (const text of ['', '', 'typed']) {
      const { goal_id } = await agent.call('os_goal_start', { objective: 'Go', acceptance_criteria: ['It went'] });
      if (text) await agent.call('os_send_input', { goal_id, text });
      await agent.call('os_goal_update', { goal_id, status: 'failed', reason: 'No prompt' });
    }
    expect(tmux('ls', '-F', '#S')).toBe('0\n');
    await expect.poll(() => live(agent)).toEqual([]);
  } finally {
    tmux('kill-server');
  }
});

isolatedTest('a shell that a dotfile wraps in another terminal runs commands', async ({ box, agent, task, skip }) => {
  needs({ task, skip }, 'python3', 'linux');
  box.write('.bashrc', `[ -n "$WRAPPED" ] || WRAPPED=yes exec python3 -c 'import pty; pty.spawn("bash")'\n`);
  expect(await agent.run('echo $WRAPPED')).toMatchObject({ output: 'yes\n', exit_code: 0 });
  expect(await agent.run('false')).toMatchObject({ session_id: 's1', exit_code: 1 });
});

test('a fish that a dotfile hands over to is refused with the remedy', RELEASE, async ({ box, agent, task, skip }) => {
  needs({ task, skip }, 'fish');
  box.write('.bashrc', 'exec fish\n');
  expect(await agent.attempt('os_run', { command: 'true' })).toMatchObject({
    error: 'run_unsupported',
    message: expect.stringContaining('terminal.shell'),
  });
});

for (const [rows, tags] of tiers(1, ['bash', 'zsh', 'fish']))
  describe.for(rows)("in %s the caller's PATH", tags, (shell) => {
    // The first dotfile does what macOS's path_helper does, and the second what Debian's /etc/profile does.
    test.for([
      ['/usr/local/bin:/usr/bin:/bin:$PATH', {}, '/venv/bin:/nvm/bin:/usr/local/bin:/usr/bin:/bin:/last'],
      ['/usr/bin:/bin', {}, '/venv/bin:/nvm/bin:/usr/bin:/bin:/last'],
      ['/brew/bin:/usr/bin:$PATH', {}, '/brew/bin:/venv/bin:/nvm/bin:/usr/bin:/bin:/last'],
      ['/nvm/bin:/new/bin:$PATH:/end', {}, '/new/bin:/venv/bin:/nvm/bin:/usr/bin:/bin:/last:/end'],
      ['/brew/bin:/usr/bin:$PATH', { VIRTUAL_ENV: '/venv' }, '/venv/bin:/brew/bin:/nvm/bin:/usr/bin:/bin:/last'],
    ] as const)('keeps its order after PATH=%s %j', async ([path, variables, expected], { box, task, skip }) => {
      needs({ task, skip }, shell);
      box.settings({ terminal: { shell: findProgram(shell, box.env, '/') } });
      box.write(DOTFILES[shell], `export PATH="${path}"\n`);
      Object.assign(box.variables, variables, { PATH: '/venv/bin:/nvm/bin:/usr/bin:/bin:/last' });
      const { output } = await (await box.agent()).run('printenv PATH');
      // The launcher's folder is added where no `tiller` is installed.
      expect(output.replace(`/last:${box.config}/bin`, '/last')).toBe(`${expected}\n`);
    });
  });

isolatedTest('a name that looks like an id is refused', async ({ agent }) => {
  for (const name of ['s1', 's99', 'S2', 's1.c2', 'g1', ' s1']) {
    expect(await agent.attempt('os_create_session', { name })).toMatchObject({
      error: 'invalid_argument',
      field: 'name',
    });
  }
  expect(await agent.call('os_create_session', { name: 's3-upload' })).toMatchObject({ session_id: 's1' });
});

isolatedTest('a stored session with such a name still opens', async ({ box, agent }) => {
  await (await agent.open({ name: 'old' })).run('echo kept');
  await box.run('runtime', 'stop');
  const record = 'config/data/sessions/s1/session.json';
  box.write(record, box.read(record).replace('"old"', '"s7"'));
  for (const id of ['s1', 's7']) expect((await agent.session(id).read()).output).toContain('kept\n');
});
