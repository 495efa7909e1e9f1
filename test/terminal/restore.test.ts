import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { releaseIf } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { isolatedTest, test } from './fixtures.ts';
import { ENTERED, test as remoteTest } from './inner-fixtures.ts';

const savedFile = (box: Sandbox, id: string) => join(box.config, `data/sessions/${id}/environment.json`);

function storedText(box: Sandbox): string {
  const entries = readdirSync(join(box.config, 'data/sessions'), { recursive: true, withFileTypes: true });
  return entries.flatMap((it) => (it.isFile() ? readFileSync(join(it.parentPath, it.name), 'latin1') : [])).join();
}

describe('a named session', () => {
  for (const shell of ['bash', 'zsh', 'fish', 'dash'])
    test(
      `in ${shell} comes back with its folder and variables`,
      releaseIf(shell !== 'bash'),
      async ({ box, agent, task, skip }) => {
        needs({ task, skip }, shell);
        for (const file of ['.bashrc', '.zshrc', '.config/fish/config.fish'])
          box.write(file, 'export MODE=dotfile GONE=dotfile; cd /');
        box.write('a b/file', '');
        const { id } = await agent.open({ name: 'web', shell, env: { PORT: '3000' } });
        const web = agent.session('web');
        await web.run(
          `cd ~/'a b'; export MODE="it's é\nmine"; ${shell === 'fish' ? 'set -e' : 'unset'} GONE; echo before`,
        );
        for (const session of [web, agent.session(id)]) {
          await web.run('exit 3');
          expect(await web.status()).toMatchObject({ state: 'exited' });
          expect(await session.run('echo "$PWD $PORT $MODE [$GONE]"')).toMatchObject({
            session_id: id,
            output: `${box.path('a b')} 3000 it's é\nmine []\n`,
            note: expect.stringMatching(/^Session web had ended because its shell exited.*Lost: .*functions/),
          });
          expect(await web.run('true')).not.toHaveProperty('note');
        }
        expect(await web.read({ command_id: `${id}.c1` })).toMatchObject({ output: 'before\n' });
      },
    );

  isolatedTest.for(['stopped', 'killed'])('outlives a runtime that is %s, less its secrets', async (how, { box }) => {
    const [inherited, exported, inUrl, chosen] = ['inherited-4821', 'exported-7734', 'in-url-9912', 'chosen-5560'];
    box.write('.bashrc', 'export DB_PASSWORD=dotfile-1 OWN_TOKEN=dotfile-2');
    const url = `postgres://app:${inUrl}@localhost/shop`;
    box.write(
      'sub/.env',
      `export DB_PASSWORD=${exported} URL=${url} CREDS=ada:${inUrl} STRIPE_SK=short1 COPY="x $API_TOKEN" MODE=test`,
    );
    const agent = await box.agent({ env: { API_TOKEN: inherited, REGION: 'north' } });
    await box.run('session', 'new', '--name', 'other', '--env', `MY_SECRET=${chosen}`);
    const web = await agent.open({ name: 'web' });
    await web.run('cd sub; source .env');
    await web.run('echo started; sleep 300', { until: 'started' });
    await (how === 'killed' ? box.killRuntime() : box.run('runtime', 'stop'));

    expect((await agent.call('os_list_sessions')).sessions).toEqual([]);
    expect((await agent.call('os_list_sessions', { all: true })).sessions).toMatchObject([{}, { state: 'exited' }]);
    const reply = await web.run('echo "$PWD $MODE $REGION $OWN_TOKEN [$API_TOKEN$DB_PASSWORD$URL$COPY]"');
    expect(reply.output).toBe(`${box.path('sub')} test north dotfile-2 []\n`);
    expect(reply.note).toContain(`the runtime ${how === 'killed' ? 'was killed' : 'stopped'}`);
    for (const lost of ['sleep 300', 'STRIPE_SK', 'API_TOKEN', 'DB_PASSWORD', 'URL', 'COPY'])
      expect(reply.note).toContain(lost);
    const other = await box.run('session', 'exec', '--session-id', 'other', 'echo "[$MY_SECRET]"');
    expect(other).toMatchObject({ stdout: '[]\n', stderr: expect.stringContaining('MY_SECRET') });
    await box.run('runtime', 'stop');
    for (const secret of [inherited, exported, inUrl, chosen]) expect(storedText(box)).not.toContain(secret);
  });

  test('runs nothing when its folder has gone', async ({ box, agent }) => {
    box.write('sub/file', '');
    const web = await agent.open({ name: 'web' });
    await web.run('cd sub');
    await web.run('exit');
    rmSync(box.path('sub'), { recursive: true });
    expect(await web.attempt('os_run', { command: 'touch wrong' })).toMatchObject({
      error: 'session_restored',
      message: expect.stringContaining(`Its folder ${box.path('sub')} is gone`),
    });
    expect(await web.run('pwd; test -e wrong')).toMatchObject({ output: `${box.home}\n`, exit_code: 1 });
  });

  test('takes keys only if it was at its prompt', async ({ agent }) => {
    const web = await agent.open({ name: 'web' });
    await web.run('exit');
    const typed = await web.send({ text: 'echo ty""ped; cat', until: '^typed' });
    expect(typed).toMatchObject({ matched: true, note: expect.stringContaining('new shell') });
    process.kill((await web.status()).pid, 'SIGKILL');
    await expect.poll(() => web.status()).toMatchObject({ state: 'exited' });
    expect(await web.attempt('os_send_input', { text: 'echo meant for cat' })).toMatchObject({
      error: 'session_restored',
    });
    expect(await web.readAll()).not.toContain('meant');
  });

  test("lets a dotfile's question be answered, and no earlier program's", async ({ box, agent }) => {
    const web = await agent.open({ name: 'web' });
    await web.run(String.raw`export MODE=test; printf '\e[6n'; read -rsd R; printf '\e[?1049h'`);
    await web.run('exit');
    box.write('.bashrc', 'read -p "Update? " answer');
    expect(await web.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'session_busy' });
    await web.settle(await web.send({ text: 'n' }));
    expect(await web.run('echo $MODE $answer')).toMatchObject({ output: 'test n\n' });
  });

  test('stays ended if it was closed, or another has its name', async ({ box, agent }) => {
    const [closed, first] = [await agent.open({ name: 'old' }), await agent.open({ name: 'web' })];
    await Promise.all([closed.run('exit'), first.run('exit')]);
    expect(existsSync(savedFile(box, closed.id))).toBe(true);
    await closed.close();
    await agent.open({ name: 'web' });
    for (const session of [closed, agent.session('old'), first])
      expect(await session.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'session_exited' });
    expect(existsSync(savedFile(box, closed.id))).toBe(false);
  });

  test('that has no saved variables comes back in its folder, and says so', async ({ box, agent }) => {
    const web = await agent.open({ name: 'web', cwd: '/usr' });
    await web.run('exit');
    rmSync(savedFile(box, web.id));
    expect(await web.run('pwd')).toMatchObject({ output: '/usr\n', note: expect.stringContaining('all variables') });
  });

  test('gets one shell for calls that come together', async ({ agent }) => {
    const web = await agent.open({ name: 'web' });
    await web.run('exit');
    await Promise.all([web.send({ text: 'true' }), web.send({ text: 'true' }), web.send({ text: 'true' })]);
    expect((await web.readAll()).match(/─+/g)).toHaveLength(1);
  });

  remoteTest('that was inside ssh runs nothing here until it is told to', async ({ box, agent, far }) => {
    const web = await agent.open({ name: 'web', env: { PATH: `${far.bin}:${box.env.PATH}` } });
    expect(await web.run('ssh far')).toMatchObject(ENTERED);
    await web.run('cd /');
    process.kill(web.pid, 'SIGKILL');
    await expect.poll(() => web.status()).toMatchObject({ state: 'exited' });
    const touch = () => web.attempt('os_run', { command: 'touch stray' });
    expect(await touch()).toMatchObject({ error: 'session_restored', message: expect.stringContaining('ssh far') });
    expect(await touch()).toMatchObject({ error: 'inner_shell_ended' });
    expect(await web.run('ssh far')).toMatchObject(ENTERED);
    expect(existsSync(box.path('stray'))).toBe(false);
  });
});
