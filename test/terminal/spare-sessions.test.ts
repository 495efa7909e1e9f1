import { once } from 'node:events';
import { copyFileSync, existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import type { Agent } from '../support/agent.ts';
import { type Need, needs } from '../support/needs.ts';
import { FIXTURES } from '../support/sandbox.ts';
import { test, tiers } from './fixtures.ts';

const fixture = (name: string) => shellQuote(join(FIXTURES, name));
const leave = (agent: Agent, command: string) => agent.run(command, { timeout_ms: 0 });

describe('a command is not rerouted', () => {
  const expectRefusal = async (agent: Agent, session_id: string, check = expect) => {
    const refused = await agent.attempt('os_run', { command: 'echo elsewhere' });
    check(refused).toMatchObject({
      error: 'session_busy',
      session_id,
      message: expect.stringMatching(/os_send_input/),
    });
    check((await agent.call('os_list_sessions')).sessions).toHaveLength(1);
  };

  // The command, what it needs, and a line that keeps its prompt busy.
  for (const [rows, tags] of tiers<[string, Need, string]>(2, [
    ['python3', 'python3', 'print("bu" + "sy"); __import__("time").sleep(60)'],
    ['./other-name', 'dash', 'echo bu""sy; sleep 60'],
    [`python3 -c 'import pty; pty.spawn("./other-name")'`, 'python3', 'echo bu""sy; sleep 60'],
    [`node -e 'net.createServer().listen(0, "127.0.0.1"); repl.start("app> ")'`, 'bash', 'console.log("bu" + "sy")'],
  ]))
    test.concurrent.for(rows)(
      'past %s, at its prompt or busy',
      tags,
      async ([command, need, line], { shared, chat, task, skip, expect }) => {
        needs({ task, skip }, need, 'dash');
        const folder = dirname(shared.write(`${task.id}/file`, ''));
        copyFileSync('/bin/dash', join(folder, 'other-name'));
        await chat.run(`cd ${shellQuote(folder)}`);
        const { session_id } = await chat.run(command);
        await expectRefusal(chat, session_id, expect);
        expect(await chat.session(session_id).ask(line, 'busy$')).toMatchObject({ matched: true });
        await expectRefusal(chat, session_id, expect);
      },
    );

  test('past a shell that is still in its dotfiles', async ({ box, agent }) => {
    box.write('slow', 'echo reading; sleep 60\n');
    const { session_id } = await leave(agent, 'bash --rcfile slow');
    await agent.session(session_id).read({ until: '^reading' });
    await expectRefusal(agent, session_id);
  });

  test('past an ssh that is still connecting', async ({ agent, task, skip }) => {
    needs({ task, skip }, 'ssh');
    const server = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const connected = once(server, 'connection');
    const { session_id } = await leave(agent, `ssh -F none -p ${(server.address() as AddressInfo).port} 127.0.0.1`);
    await connected;
    server.close();
    await expectRefusal(agent, session_id);
  });

  test('past a shell that was opened in a borrowed session', async ({ box, agent }) => {
    const { session_id } = await agent.run('mkfifo gate');
    const waiting = agent.run('echo begun; cat gate');
    await agent.session(session_id).read({ until: '^begun' });
    const nested = await agent.run('bash');
    box.write('gate', '');
    await waiting;
    expect(await agent.run('true')).toMatchObject({ session_id: nested.session_id, where: 'bash' });
    await agent.run('exit');
    expect(await agent.run('true')).toMatchObject({ session_id });
  });
});

for (const [rows, tags] of tiers(4, [
  ['a server that polls for keys', `node ${fixture('dev-server.cjs')}`, 'quit'],
  ['a server that blocks on keys', `python3 ${fixture('key-thread.py')}`, 'quit'],
  ['a watcher that reads keys', `python3 ${fixture('key-thread.py')} watch`, 'quit'],
  ['a script from a here-document', 'python3 <<E\nprint("tick"); __import__("time").sleep(60)\nE', 'tick'],
  ['a script from a pipe', "echo 'echo tick; sleep 60; :' | sh", 'tick'],
  ['a loop in a subshell', '(while :; do echo tick; sleep 9; done)', 'tick'],
  ['a build with a progress line', `sh -c 'printf "built: %s%%" 5; sleep 60' | cat`, '5%'],
]))
  test.concurrent.for(rows)(
    'a spare session is used beside %s',
    tags,
    async ([, command = '', until], { chat, task, skip, expect }) => {
      needs({ task, skip }, 'python3', 'linux');
      const { session_id, command_id } = await leave(chat, command);
      await chat.session(session_id).read({ command_id, until });
      await chat.session(session_id).send({ keys: ['r'] });
      expect(await chat.run('echo beside')).toMatchObject({
        output: 'beside\n',
        note: expect.stringContaining('was busy'),
      });
    },
  );

for (const [rows, tags] of tiers(1, ['bash', 'zsh', 'fish', 'dash']))
  describe.for(rows)('a spare %s', tags, (shell) => {
    const fish = shell === 'fish';
    const set = (name: string, value: string) => (fish ? `set -gx ${name} ${value}` : `export ${name}=${value}`);
    const unset = (name: string) => `${fish ? 'set -e' : 'unset'} ${name}`;
    const environment = async (agent: Agent) => {
      const { output, session_id } = await agent.run(
        `${shellQuote(process.execPath)} -p 'JSON.stringify(process.env)'`,
      );
      return { session_id, env: JSON.parse(output) };
    };

    test('has the folder and the exported variables, whatever its dotfiles set', async ({ box, task, skip }) => {
      needs({ task, skip }, shell);
      box.settings({ terminal: { shell } });
      const dotfile = { bash: '.bashrc', zsh: '.zshrc', fish: '.config/fish/config.fish', dash: '.profile' }[shell];
      box.write(
        dotfile,
        [set('PATH', '"/dotfile:$PATH"'), set('CHANGED', 'dotfile'), set('GONE', 'dotfile'), 'cd', ''].join('\n'),
      );
      const odd = 'two\nlines\t"q" \'s\' $HOME `x` \\n é\x01\ndeclare -x FAKE="1"\n';
      const secret = 'only-in-memory';
      box.write(
        'app/activate',
        [set('PATH', '"/venv/bin:$PATH"'), set('ODD', shellQuote(odd)), set('KEY', secret)].join('\n'),
      );
      box.variables.INHERITED = 'yes';
      const agent = await box.agent();
      await agent.run(
        `cd app; . ./activate; ${set('CHANGED', 'mine')}; ${unset('GONE')}; ${unset('INHERITED')}`.replace(
          '. ./',
          fish ? 'source ' : '. ./',
        ),
      );
      const before = await environment(agent);
      expect(before.env).toMatchObject({ ODD: odd, KEY: secret, PATH: expect.stringMatching(/^\/venv\/bin:/) });
      await leave(agent, `${set('SAME_LINE', '"a b"')} && ONLY_SERVER=1 sleep 60`);

      const { output } = await agent.run('pwd');
      expect(output).toBe(`${box.path('app')}\n`);
      // The reply that showed the value is in the first session's output.
      const files = box.filesHolding(secret).filter((path) => !/output|mailbox/.test(path));
      await expect.poll(() => files.filter(existsSync)).toEqual([]);
      const after = await environment(agent);
      expect(after.session_id).not.toBe(before.session_id);
      const own = { TILLER_SESSION: after.session_id, TILLER_RUN: expect.any(String), OLDPWD: after.env.OLDPWD };
      expect(after.env).toEqual({ ...before.env, ...own, SAME_LINE: 'a b' });
    });

    test('that is used again has no stale variables', async ({ box, agent, task, skip }) => {
      needs({ task, skip }, shell);
      box.settings({ terminal: { shell } });
      const first = await leave(agent, `${set('A', 'old')}; ${set('B', 'old')}; sleep 60`);
      await agent.run(`${set('A', 'new')}; ${unset('B')}; ${set('code', 'mine')}`);
      await leave(agent, 'sleep 60');
      const session = agent.session(first.session_id);
      await session.settle(await session.send({ keys: ['ctrl+c'] }));
      expect(await agent.run('echo "$A,$B,$code"')).toMatchObject({
        session_id: first.session_id,
        output: 'new,,mine\n',
      });
    });

    test('is made ready without a trace in what a command does', async ({ box, agent, task, skip }) => {
      needs({ task, skip }, shell);
      box.settings({ terminal: { shell } });
      expect(await agent.run(`eval false; echo ${fish ? '$status' : '$?'}; eval false && echo no`)).toMatchObject({
        output: '1\n',
        exit_code: 1,
      });
      if (fish) return;
      expect((await agent.run('set -x; export A=1; set +x')).output).not.toContain('__tiller');
      await agent.run('ulimit -f 0; set -eu');
      expect(await agent.run('false && export A=3; echo $?')).toMatchObject({ output: '1\n' });
      expect(await agent.run('export A=2; echo alive')).toMatchObject({ output: 'alive\n', exit_code: 0 });
    });
  });

test('the guard knows the variables that a spare session took over', async ({ box }) => {
  const outside = box.write('precious/file', '');
  box.write('project/.git/HEAD', '');
  box.settings({ guard: { neverDelete: true } });
  const agent = await box.agent({ cwd: box.path('project') });
  await leave(agent, `export TARGET=${shellQuote(dirname(outside))} TOOL=rm; sleep 60`);
  expect(await agent.attempt('os_run', { command: '$TOOL -r "$TARGET"' })).toMatchObject({
    error: 'guard_refused',
    message: expect.stringContaining('precious'),
  });
  expect(existsSync(outside)).toBe(true);
});
