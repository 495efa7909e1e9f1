import { existsSync, realpathSync } from 'node:fs';
import { expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { makeShop } from '../support/shop.ts';
import { tiers } from './fixtures.ts';
import { test } from './inner-fixtures.ts';

const ODD = `it's a "$folder"`;

for (const [rows, tags] of tiers(4, [['bash'], ['zsh'], ['fish'], ['dash']] as const))
  test.for(rows)(
    'in %s, cwd lasts for one command, however that ends',
    tags,
    async ([shell], { box, agent, task, skip }) => {
      needs({ task, skip }, 'zsh', 'fish', 'dash');
      box.write('.zshrc', '');
      box.write(`${ODD}/file`, 'inside\n');
      const session = await agent.open({ shell });
      const { output: home } = await session.run('pwd');
      const expectBack = async () => expect((await session.run('pwd')).output).toBe(home);

      const ran = await session.run('export KEPT=yes; cat file; cd /usr; sh -c "exit 3" # end', { cwd: ODD });
      expect(ran).toMatchObject({ output: 'inside\n', exit_code: 3 });
      expect((await session.status()).cwd).toBe(home.trim());
      if (shell !== 'dash') expect((await session.run('echo $KEPT')).output).toBe('yes\n');
      await expectBack();

      const stopping = ['false || exit 4', ...(shell === 'fish' ? [] : ['set -eu\nsh -c "exit 4"\necho reached'])];
      for (const script of stopping) {
        expect(await session.run(script, { cwd: `~/${ODD}` })).toMatchObject({ exit_code: 4, output: '' });
        await expectBack();
      }

      await session.run("sh -c 'echo begun; exec sleep 60'", { cwd: ODD, until: 'begun' });
      await session.settle(await session.send({ keys: ['ctrl+c'] }));
      await expectBack();
    },
  );

test.for(['bash', 'zsh'])(
  'in %s, cwd spares `cd -`, and tells if there is no way back',
  async (shell, { box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    const session = await agent.open({ shell });
    await session.run('mkdir -p web/dist; cd /usr; cd ~/web/dist');
    await session.run('true', { cwd: '/etc' });
    expect(await session.run('cd - >/dev/null; pwd; cd - >/dev/null')).toMatchObject({ output: '/usr\n' });
    expect(await session.run('rmdir dist', { cwd: '..' })).toMatchObject({
      exit_code: 0,
      output: `tiller: ${box.path('web/dist')} is gone, so the session stays in ${box.path('web')}.\n`,
    });
  },
);

test('a bad cwd runs nothing, and the folder of a server does not pass to the spare session', async ({
  box,
  agent,
}) => {
  box.write('web/file', '');
  for (const cwd of ['absent', 'web/file'])
    expect(await agent.attempt('os_run', { command: 'touch ran', cwd })).toMatchObject({
      error: 'cwd_not_found',
      field: 'cwd',
    });
  expect(existsSync(box.path('ran'))).toBe(false);
  const { output: home } = await agent.run('pwd');
  await agent.run('echo up; sleep 60', { cwd: 'web', until: 'up' });
  expect(await agent.run('pwd')).toMatchObject({ output: home, note: expect.stringContaining('was busy') });
});

test('over ssh, cwd is a folder of the other machine, and until_port is refused', async ({ far, session }) => {
  await session.run('ssh far');
  await session.run('mkdir there');
  expect(await session.run('pwd', { cwd: '~/there' })).toMatchObject({ output: `${far.home}/there\n` });
  expect(await session.run('echo ran', { cwd: 'absent' })).toMatchObject({
    exit_code: 1,
    output: expect.stringMatching(/^.*absent: No such file or directory\n$/),
  });
  expect(await session.run('pwd')).toMatchObject({ output: `${far.home}\n` });
  expect(await session.attempt('os_run', { command: 'true', until_port: 3000 })).toMatchObject({ field: 'until_port' });
});

test('the guard judges a command in its cwd, within the same fence', async ({ box, task, skip }) => {
  needs({ task, skip }, 'git');
  const agent = await box.agent({ cwd: makeShop(box) });
  box.write('other/dist/file', '');
  const run = (command: string, cwd?: string) => agent.attempt('os_run', { command, cwd });
  const byCd = await run('cd ../other && touch new');
  expect(byCd.ok).toBe(false);
  expect(await run('touch new', '../other')).toMatchObject({ error: byCd.error, kind: 'outside' });
  expect(await run('rm -rf dist', '~/other')).toMatchObject({ ok: false, kind: 'outside' });
  expect(await run('ls dist', '../other')).toMatchObject({ output: 'file\n' });
  expect(await run('touch ../new', 'src')).toMatchObject({ exit_code: 0 });
  expect(await run('touch ../new')).toMatchObject({ ok: false, kind: 'outside' });
});

test('on the command line, --cwd starts from the folder of the caller', async ({ box, agent }) => {
  box.write('web/file', '');
  const session = await agent.open({ cwd: '/usr' });
  const { stdout } = await box.cli('session', 'exec', '--session-id', session.id, '--cwd', 'web', 'pwd -P');
  expect(stdout).toBe(`${realpathSync(box.path('web'))}\n`);
});
