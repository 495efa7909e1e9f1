import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { VERSION } from '../../src/core/version.ts';
import { finish, test } from '../support/sandbox.ts';
import { numbers } from '../support/text.ts';

describe('session exec', () => {
  test("prints the command's output and exits with its code", async ({ box }) => {
    expect(await box.cli('session', 'exec', 'echo out; echo err >&2; (exit 3)')).toEqual({
      code: 3,
      stdout: 'out\nerr\n',
      stderr: '',
    });
    const { code, stdout } = await box.cli('session', 'exec', 'printf x; false', '--json');
    expect({ code, reply: JSON.parse(stdout) }).toMatchObject({
      code: 1,
      reply: { ok: true, output: 'x', exit_code: 1 },
    });
  });

  test('keeps several words as they are, flags too', async ({ box }) => {
    const words = ['a b', "it's", '$HOME', '--json', '*', 'back\\slash', ''];
    expect((await box.cli('session', 'exec', 'printf', '[%s]', ...words)).stdout).toBe(
      words.map((word) => `[${word}]`).join(''),
    );
  });

  test('keeps state between calls from one folder', async ({ box }) => {
    await box.cli('session', 'exec', 'A=1; cd /usr');
    expect((await box.cli('session', 'exec', 'echo $A $PWD')).stdout).toBe('1 /usr\n');
  });

  test('prints all of a long output, and each line as it comes', async ({ box }) => {
    const child = box.spawn(['session', 'exec', 'mkfifo gate; echo first; cat gate; seq 1 300000']);
    const finished = finish(child);
    await once(child.stdout ?? child, 'data');
    box.write('gate', 'second\n');
    expect((await finished).stdout === `first\nsecond\n${numbers(300000)}`).toBe(true);
  });

  test('passes Ctrl+C on to the command', async ({ box }) => {
    const child = box.spawn(['session', 'exec', "sh -c 'echo started; exec sleep 60'"]);
    const finished = finish(child);
    await once(child.stdout ?? child, 'data');
    child.kill('SIGINT');
    expect((await finished).code).toBe(130);
  });

  test('waits for a command that only listens to the keyboard', async ({ box }) => {
    const listener = 'process.stdin.resume(); setTimeout(() => process.exit(4), 1500)';
    expect(await box.cli('session', 'exec', 'node', '-e', listener)).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('Still waiting'),
    });
  });

  test('runs nowhere else when its folder was deleted, and follows one that was made again', async ({ box }) => {
    const tiller = box.tiller.map(shellQuote).join(' ');
    const script = `mkdir g; cd g; ${tiller} session exec true; rmdir ../g; ${tiller} session exec pwd; mkdir "$PWD"; cd "$PWD"; ${tiller} session exec 'touch x; ls'`;
    const { stdout, stderr } = await finish(spawn('bash', ['-c', script], { cwd: box.home, env: box.env }));
    expect({ stdout, stderr }).toEqual({ stdout: 'x\n', stderr: expect.stringContaining('cwd_not_found') });
  });

  test('says so when it leaves the command running', async ({ box }) => {
    const asking = await box.cli('session', 'exec', "read -sp 'Word: '");
    expect(asking).toEqual({
      code: 1,
      stdout: 'Word: \n',
      stderr: expect.stringMatching(/waiting for input in s1.*attach s1/),
    });
    const slow = await box.cli('session', 'exec', '--timeout-ms', '300', 'sleep 60');
    expect(slow).toMatchObject({ code: 1, stderr: expect.stringMatching(/s1 was busy.*\n.*still running in s2/) });
  });
});

test('a session can be made, listed, typed into, read and closed', async ({ box }) => {
  expect(await box.cli('session', 'list')).toMatchObject({ code: 0, stdout: '' });
  expect((await box.cli('session', 'new', '--name', 'web\x1b[2J', '--env', 'A=1=2', '--env=B=3')).stdout).toBe('s1\n');
  expect((await box.cli('session', 'list')).stdout).toMatch(
    /^ID +NAME +STATE +SHELL +FOLDER\ns1 +web\\x1b\[2J +idle +\/bin\/bash +\//,
  );
  expect(await box.cli('session', 'send', 's1', 'echo $A', '--no-enter')).toEqual({ code: 0, stdout: '', stderr: '' });
  await box.cli('session', 'send', 's1', '--keys', 'Space,$,B,Enter');
  expect(await box.cli('session', 'read', 's1', '--until', '^1=2 3$')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('\n1=2 3\n'),
  });
  expect(await box.cli('session', 'read', 's1', '--until', 'never')).toMatchObject({ code: 1 });
  expect((await box.cli('session', 'status', 's1')).stdout).toMatch(
    /^state: +idle$[\s\S]*^last_command: +echo \$A \$B$/m,
  );
  expect((await box.cli('session', 'close', 's1')).stdout).toMatch(/^Closed s1, and ended bash \(\d+\)\.\n$/);
});

test('--json gives the reply that MCP gives', async ({ box, agent }) => {
  const session = await agent.open();
  await session.run('true');
  expect(await box.json('session', 'status', session.id)).toEqual(await session.status());
  expect(await box.json('session', 'status', 'nope')).toEqual(await agent.session('nope').attempt('os_session_status'));
});

test("a call counts as an agent's from an agent's session, or with an agent client's variables", async ({
  box,
  agent,
}) => {
  const shared = (await box.cli('session', 'new')).stdout.trim();
  await box.cli('session', 'send', shared, 'unsent', '--no-enter');
  const send = ['session', 'send', shared, 'x', '--no-enter'];
  expect((await finish(box.spawn(send, { CLAUDECODE: '1' }))).stderr).toContain('person_typing');
  expect((await agent.run([...box.tiller.map((word) => `'${word}'`), ...send].join(' '))).output).toContain(
    'person_typing',
  );
  expect((await box.cli(...send)).code).toBe(0);
});

test('help, the version and where need no runtime and leave nothing behind', async ({ box }) => {
  expect(await box.cli('--version')).toEqual({ code: 0, stdout: `${VERSION}\n`, stderr: '' });
  expect((await box.cli()).stdout).toMatch(/session exec[\s\S]*tiller help TOPIC/);
  expect((await box.cli('help', 'hooks')).stdout).toMatch(/statusline[\s\S]*Examples:/);
  expect(await box.cli('session', 'read', '--help')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/--until TEXT[\s\S]*Examples:\n {2}tiller session read/),
  });
  expect(await box.cli('session')).toMatchObject({ code: 1, stdout: expect.stringContaining('session attach') });
  expect((await box.cli('runtime', 'status')).stdout).toMatch(/status: +stopped/);
  expect(await box.cli('log')).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(existsSync(box.config)).toBe(false);
});

test('the config folder is the first of --config, TILLER_CONFIG, XDG_CONFIG_HOME and HOME', async ({ box }) => {
  const where = async (env: Record<string, string>, ...args: string[]) =>
    (await finish(box.spawn([...args, 'where'], env))).stdout;
  expect(await where({}, '--config', 'flag')).toBe(`${box.path('flag')}\n`);
  expect(await where({ XDG_CONFIG_HOME: '/xdg' })).toBe(`${box.config}\n`);
  expect(await where({ TILLER_CONFIG: '', XDG_CONFIG_HOME: '/xdg' })).toBe('/xdg/tiller\n');
  expect(await where({ TILLER_CONFIG: '' })).toBe(`${box.path('.config/tiller')}\n`);
});

test('log prints the last lines', async ({ box }) => {
  await box.cli('session', 'new');
  expect((await box.cli('log', '1')).stdout).toMatch(/^\S+ info session s1 started.*\n$/);
});

test.for([
  [['sesion'], /no command `tiller sesion`\. Did you mean session\?/],
  [['help', 'hook'], /no topic or command hook\. Did you mean hooks\?/],
  [['help', 'sesion'], /Did you mean session\?/],
  [['completion', 'tcsh'], /no shell tcsh.*invalid_argument/],
  [['session', 'ls'], /Choose from: exec, new/],
  [['session', 'list', '--al'], /no option --al\. Did you mean --all\?/],
  [['session', 'read'], /session_id is required/],
  [['completion'], /shell is required\. It takes: bash, zsh, fish/],
  [['session', 'read', 's1', '--max-bytes', 'lots'], /--max-bytes: takes a whole number/],
  [['session', 'read', 's1', '--until'], /--until: needs a value/],
  [['session', 'send', 's1', 'echo', 'hi'], /hi is one too many/],
  [['session', 'new', '--env', 'A'], /NAME=VALUE/],
  [['session', 'status', 's9'], /no session s9\. `tiller session list`/],
  [['log', '0'], /at least 1/],
] as const)('a mistake such as %j is one line that names it', async ([args, message], { box }) => {
  const { code, stdout, stderr } = await box.cli(...args);
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(stderr).toMatch(/^tiller: .*\n$/);
  expect(await box.json(...args)).toMatchObject({ ok: false, error: expect.any(String) });
});
