import { spawnSync } from 'node:child_process';
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { releaseIf } from '../support/release.ts';
import { test } from './fixtures.ts';

const FILES = {
  'fails.sh': 'echo in\nfalse\necho no\n',
  'exits.sh': 'echo in\nexit 6\necho no\n',
  'unset.sh': 'echo "$nope"\necho no\n',
};

/** Each must print what it prints as a script of the same shell, and end with the same code. */
const POSIX = [
  'set -e\necho one\nsh -c "exit 7"\necho no',
  'set -e; f() { echo in; false; echo no; }; f; echo no',
  'set -e; for i in 1 2 3; do echo $i; [ $i != 2 ]; done; echo no',
  'set -e; . ./fails.sh; echo no',
  'set -e; eval "false; echo no"; echo no',
  'set -e; x=$(exit 4); echo no',
  'set -e; (false; echo no); echo no',
  'set -e; f() { false; echo no; }; f >/dev/null 2>&1; echo no',
  'set -e; false || echo a; if false; then :; fi; ! true; false && :; f() { false; echo b; }; f || :; echo c',
  'set -e; set +e; false; echo on',
  'false; echo on',
  'false || exit 1; echo no',
  'f() { false || exit 5; echo no; }; if f; then echo no; fi; echo no',
  'false || { echo why >&2; exit 2; }\necho no',
  'while :; do sh -c "exit 9" || exit; done; echo no',
  'echo done; exit 0; echo no',
  '(exit 3); echo $?; x=$(echo a; exit 4; echo no); echo $x $?; echo b | { cat; exit 5; }; exit 300',
  'set -e; trap \'echo "clean $?"\' EXIT; sh -c "exit 3"; echo no',
  'set -e; trap \'echo "clean $?"\' EXIT; echo fine',
  "set -e; trap 'echo no' EXIT; trap - EXIT; false",
  'trap \'echo "clean $?"\' EXIT; false || exit 4',
  "trap 'echo clean' EXIT\necho work",
  'set -u; echo strict',
  'set -e\necho shown\nexec >/dev/null 2>&1 </dev/null\necho no\nfalse',
  'exec >/dev/null 2>&1; echo no; true || exit 1',
  'set -e; clean() { code=$?; echo clean; exit $((code + 1)); }; trap clean EXIT INT TERM; false',
];

const WITH_HOOKS = [
  'set -euo pipefail\nfalse | cat\necho no',
  '. ./exits.sh; echo no',
  'f() { local v=mine; trap \'echo "clean ${v-}" | cut -c-5\' EXIT; exit 2; }; f',
  "f() { trap 'echo clean' EXIT; echo in; }; f; echo after",
  'set -e; trap \'echo "failed $?"\' ERR; sh -c "exit 3"; echo no',
  "set -e; trap 'exit 8' ERR; false; echo no",
  'set -e; trap - ERR; f() { false; echo no; }; f',
  "set -e; trap 'echo a; false; echo no' EXIT; exit 1",
  'set -e; f() { set -- a b; echo $#; }; f; set -- c; echo $1',
  "set -e; (trap 'echo failed' ERR; false; echo no) | cat",
  "(trap 'echo sub' EXIT; echo in); echo after",
];

const BASH = [
  'set -euf -o pipefail; echo *.sh; false',
  'set -Eeuo pipefail; trap \'echo "$BASH_COMMAND at $LINENO"\' ERR\nf() { false; echo no; }\nf',
  "trap 'echo no' ERR; f() { false; true; }; f; echo $(false; echo a)",
  "f() { trap 'echo returned; trap - RETURN' RETURN; echo in; }; f; echo after",
  'set -e; x=$(false; echo a); echo $x; false | true; echo ${PIPESTATUS[@]}',
  'false | false; echo ${PIPESTATUS[@]}; false last; echo $_',
];

/** Each shell words these in its own way, and differently at a prompt. */
const UNSET = [
  'set -eu\necho "$nope"\necho no',
  'set -u\necho "$nope"\necho no',
  'set -u\n# no alias here\necho "$nope"\necho no',
  'echo "${nope:?}"\necho no',
  'set -eu; f() { local V=local; echo "${nope:?}"; echo no; }; f >/dev/null\necho no',
  'set -eu; . ./unset.sh\necho no',
];

describe.each([
  { shell: 'bash', scripts: [...POSIX, ...WITH_HOOKS, ...BASH], as: '' },
  { shell: 'bash', scripts: [...POSIX, ...WITH_HOOKS], dotfile: '__tiller_version=302; PS0=', as: 'as 3.2' },
  { shell: 'zsh', scripts: [...POSIX, ...WITH_HOOKS], as: '' },
  { shell: 'dash', scripts: POSIX, as: '' },
])('a script in $shell $as', ({ shell, scripts, dotfile }) => {
  const tier = releaseIf(dotfile !== undefined);

  test(
    'ends as it would by itself, and the session keeps all that it set',
    tier,
    async ({ box, agent, task, skip }) => {
      needs({ task, skip }, shell);
      for (const [name, text] of Object.entries({ ...FILES, '.bashrc': dotfile ?? '', '.zshrc': '' }))
        box.write(name, text);
      const session = await agent.open({ shell });
      await session.run('kept() { echo "$V $E $PWD"; }; sleep 300 &');
      for (const [index, script] of scripts.entries()) {
        const alone = spawnSync(shell, ['-c', `exec 2>&1; ${script}`], {
          cwd: box.home,
          env: box.env,
          encoding: 'utf8',
        });
        const reply = await session.run(`cd || exit; V=${index}; export E=${index}; ${script}`);
        expect.soft(reply, script).toMatchObject({ output: alone.stdout, exit_code: alone.status, state: 'idle' });
        const after = await session.run('false; kept$nope; jobs >>jobs$V; grep -c sleep job[s]$V >&2; false | true');
        // An old bash has to start again after a script that traps INT, and then no longer knows of its jobs.
        const jobs = dotfile && index >= POSIX.length - 1 ? 0 : 1;
        expect.soft(after, script).toMatchObject({ output: `${index} ${index} ${box.home}\n${jobs}\n`, exit_code: 0 });
      }
      expect(await session.run('exit 3')).toMatchObject({ exit_code: 3, state: 'exited' });
    },
  );

  test('ends at an unset variable', tier, async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    for (const [name, text] of Object.entries({ ...FILES, '.bashrc': dotfile ?? '', '.zshrc': '' }))
      box.write(name, text);
    const session = await agent.open({ shell });
    await session.run('kept() { echo "$V $E $PWD $$"; }; alias known=kept');
    for (const [index, script] of UNSET.entries()) {
      const reply = await session.run(
        `mkdir ${index}; cp *.sh ${index}; cd ${index}; V="it's"; export E=${index}; ${script}`,
      );
      expect.soft(reply, script).toMatchObject({ output: expect.stringMatching(/^.*nope.*\n$/), state: 'idle' });
      expect.soft(reply.exit_code, script).toBeGreaterThan(0);
      const hidden =
        script.includes('local') && (dotfile || shell === 'dash') ? expect.stringContaining('') : undefined;
      const { output } = await session.run('known; cd');
      expect.soft(output, script).toEqual(hidden ?? `it's ${index} ${box.path(String(index))} ${session.pid}\n`);
    }
  });
});

describe.each(['bash', 'zsh'])('in %s', (shell) => {
  test('a sourced file or a function can end the command, and their traps last', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    box.write('lib.sh', "set -eu; die() { exit 7; }; trap 'echo bye >left' EXIT; trap 'echo signal' USR1");
    const session = await agent.open({ shell });
    expect(await session.run('source ./lib.sh; false; echo no')).toMatchObject({ output: '', exit_code: 1 });
    expect(await session.run('false; die; echo no')).toMatchObject({ output: '', exit_code: 7, state: 'idle' });
    await session.run('set -e; . /dev/null; false');
    expect(await session.run('kill -USR1 $$; test -e left || echo later')).toMatchObject({ output: 'signal\nlater\n' });
    expect(await session.run('echo last; exit')).toMatchObject({ state: 'exited' });
    expect(box.read('left')).toBe('bye\n');
  });

  test('a script stops at a bad expansion, and its tracing ends with it', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    const session = await agent.open({ shell });
    const failed = await session.run('die() { exit 7; }\nset -exo pipefail\nx=$((1 / 0))\necho unreached');
    expect(failed).toMatchObject({ output: expect.not.stringContaining('unreached'), exit_code: 1 });
    expect(await session.run('set -ex; true')).toMatchObject({ output: expect.stringMatching(/\+.* true\n$/) });
    expect(await session.run('echo plain')).toMatchObject({ output: 'plain\n' });
    expect(await session.run('die now')).toMatchObject({ exit_code: 7, state: 'idle' });
  });

  test('a script spares an inner shell too', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    const session = await agent.open({ shell: 'bash' });
    await session.run(shell);
    expect(await session.run('V=1; set -e; false; echo no')).toMatchObject({ output: '', exit_code: 1 });
    expect(await session.run('false || exit 4; echo no')).toMatchObject({ output: '', exit_code: 4 });
    expect(await session.run('echo $V')).toMatchObject({ output: '1\n' });
  });

  test('options and traps that are a whole command last, and spare the shell', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    const session = await agent.open({ shell });
    await session.run("set -eo pipefail; trap 'echo bye >left' EXIT");
    for (let round = 0; round < 2; round++)
      expect(await session.run('false | true; echo no')).toMatchObject({ output: '', exit_code: 1, state: 'idle' });
    expect(await session.type('false')).toMatchObject({ exit_code: 1, state: 'idle' });
    await session.run('set +e');
    expect(await session.run("trap 'echo mine' EXIT; false; ls left 2>/dev/null || exit")).toMatchObject({
      output: 'mine\n',
    });
    expect(await session.run('exit')).toMatchObject({ state: 'exited' });
    expect(box.read('left')).toBe('bye\n');
  });

  test('Ctrl+C runs the cleanup, and what is typed has its usual meaning', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.write('.zshrc', '');
    const session = await agent.open({ shell });
    const script = "set -eu; trap 'echo cleaned' EXIT; sh -c 'echo started; exec sleep 60'; echo no";
    const { command_id } = await session.run(script, { timeout_ms: 0 });
    await session.read({ command_id, until: 'started' });
    await session.settle(await session.send({ keys: ['ctrl+c'] }));
    expect(await session.read({ command_id })).toMatchObject({
      output: expect.stringMatching(/cleaned\n$/),
      exit_code: 130,
    });
    expect(await session.type('false; echo "on$nope"')).toMatchObject({ output: 'on\n' });
    await session.run('false || exit 4');
    expect(await session.run('echo $?')).toMatchObject({ output: '4\n' });
    expect(await session.type('false || exit 5')).toMatchObject({ exit_code: 5, state: 'exited' });
  });
});

test('in fish, exit ends only the command', async ({ agent, task, skip }) => {
  needs({ task, skip }, 'fish');
  const session = await agent.open({ shell: 'fish' });
  const script = "cd /; set V 'a\\\\b'; function f; false; or exit 4; echo no; end; echo one; f; echo no";
  expect(await session.run(script)).toMatchObject({ output: 'one\n', exit_code: 4, state: 'idle' });
  expect(await session.run('echo $V $PWD')).toMatchObject({ output: 'a\\b /\n' });
  expect(await session.run('exit 3')).toMatchObject({ exit_code: 3, state: 'exited' });
});
