import { expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { tiers } from './fixtures.ts';
import { ENTERED, test } from './inner-fixtures.ts';

for (const [rows, tags] of tiers(5, [
  ['bash', 'bash'],
  ['exec zsh', 'zsh'],
  ['ssh far', 'ssh far'],
  ['ssh far-dash', 'ssh far-dash'],
  ['ssh far-fish', 'ssh far-fish'],
  ['ssh far-zsh', 'ssh far-zsh'],
  ['exec bash -l', 'bash'],
  ['dash', 'dash'],
  ['fish', 'fish'],
  ['su -m', 'su'],
  ['script -qef', 'script'],
  ['docker exec -it web sh', 'docker web'],
  ['nix-shell', 'nix-shell'],
]))
  test.for(rows)('commands run exactly inside %s', tags, async ([opener, where], { box, session, task, skip }) => {
    needs({ task, skip }, 'zsh', 'fish', 'dash', ...(where === 'su' ? (['root'] as const) : []));
    box.write('.zshrc', '');
    const isFish = opener.includes('fish');
    const opened = await session.run(opener);
    expect(opened).toMatchObject(ENTERED);
    expect(opened.where).toBeUndefined();
    const expectRun = async (command: string, output: string, exit_code = 0) =>
      expect(await session.run(command)).toMatchObject({ done: true, output, exit_code, where });

    await expectRun('echo out; echo err >&2; sh -c "exit 7"', 'out\nerr\n', 7);
    await expectRun(isFish ? 'echo $status' : 'echo $?', '7\n');
    await expectRun('cd /usr; export KEPT=yes', '');
    await expectRun('printf %s "$PWD $KEPT"', '/usr yes');
    expect(await session.status()).toMatchObject({ state: 'idle', where, cwd: '/usr' });
    const odd = 'a\tb !! "q" $x `y` é日本😀 ~. %s';
    await expectRun(`printf '%s\\n' '${odd}\n# two'`, `${odd}\n# two\n`);
    if (!isFish) await expectRun("cat <<'E'\n\tit's \\n\n\nE", "\tit's \\n\n\n");
    await expectRun(`printf %s ${'x/'.repeat(10_000)} | wc -c`, '20000\n');
    expect(await session.attempt('os_run', { command: 'echo "open' })).toMatchObject({ error: 'incomplete_input' });
    expect((await session.run(isFish ? 'end' : 'fi')).exit_code).toBeGreaterThan(0);
    expect(await session.type('echo typed; false')).toMatchObject({ output: 'typed\n', exit_code: 1, where });

    const asked = await session.run(`sh -c 'printf "Name: "; read n; echo "hi $n"'`, { timeout_ms: 0 });
    await session.read({ command_id: asked.command_id, until: '^Name: ' });
    await session.settle(await session.send({ text: 'Ada' }));
    expect(await session.read({ command_id: asked.command_id })).toMatchObject({
      output: 'Name: Ada\nhi Ada\n',
      exit_code: 0,
    });

    const slow = await session.run(`sh -c 'echo begun; exec sleep 60'; echo after`, { timeout_ms: 0 });
    await session.read({ command_id: slow.command_id, until: '^begun' });
    await session.settle(await session.send({ keys: ['ctrl+c'] }));
    expect(await session.read({ command_id: slow.command_id })).toMatchObject({ exit_code: 130 });

    const shown = await session.readAll();
    expect(shown).toContain('cd /usr; export KEPT=yes\n');
    expect(shown).not.toMatch(/__tiller|6973|\\00/);

    expect(await session.run('exit 3')).toMatchObject({ done: true, exit_code: 3, where });
    expect(await session.read({ command_id: opened.command_id })).toMatchObject({ exit_code: 3 });
    if (opener.startsWith('exec')) return;
    const outside = await session.run('echo "$PWD $KEPT"');
    expect([outside.output, outside.where]).toEqual([`${box.home} \n`, undefined]);
  });

for (const [rows, tags] of tiers(2, ['ssh far', 'ssh far-dash', 'ssh far-zsh', 'bash']))
  test.for(rows)('a script that fails leaves the shell of %s open', tags, async (where, { session, task, skip }) => {
    needs({ task, skip }, 'zsh', 'dash');
    await session.run(where);
    const strict = 'set -eu\nKEPT=yes\ncd /usr\nsh -c "exit 4"\necho after';
    expect(await session.run(strict)).toMatchObject({ output: '', exit_code: 4, where });
    expect(await session.run('false || exit 5; echo after')).toMatchObject({ exit_code: 5, where });
    expect(await session.run('set -e; f() { false; }; f; echo after')).toMatchObject({ exit_code: 1, where });
    expect(await session.run('false; echo "$PWD $KEPT"')).toMatchObject({ output: '/usr yes\n', where });
    await session.run('exit');
    expect(await session.run('true')).not.toHaveProperty('where');
  });
