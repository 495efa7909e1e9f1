import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { identify } from '../../src/process/identity.ts';
import { type Agent, cursorOf, type RemoteSession } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { Person } from '../support/person.ts';
import { releaseIf } from '../support/release.ts';
import { FIXTURES, Sandbox } from '../support/sandbox.ts';
import { numbers } from '../support/text.ts';

const VARIANTS = [
  { title: 'bash with dotfiles', shell: 'bash', dotfiles: true },
  { title: 'zsh with dotfiles', shell: 'zsh', dotfiles: true },
  { title: 'fish with dotfiles', shell: 'fish', dotfiles: true },
  { title: 'bash', shell: 'bash', dotfiles: false },
  // No build of bash 3.2 is at hand, so a current one is sent down the paths that 3.2 takes.
  { title: 'bash as 3.2, with dotfiles', shell: 'bash', dotfiles: true, asVersion: 302 },
  { title: 'zsh', shell: 'zsh', dotfiles: false },
  { title: 'fish', shell: 'fish', dotfiles: false },
] as const;

describe.each(VARIANTS)('$title', ({ shell, dotfiles, ...variant }) => {
  const fish = shell === 'fish';
  const oldBash = 'asVersion' in variant;
  // `npm test` has everything for bash, the quick tests for zsh, and the output and the dotfiles for fish.
  const isRepeat = oldBash || !dotfiles;
  const basic = releaseIf(isRepeat);
  const quick = releaseIf(isRepeat || fish);
  const slow = releaseIf(isRepeat || shell !== 'bash');
  const lastStatus = fish ? '$status' : '$?';
  let box: Sandbox;
  let agent: Agent;
  let session: RemoteSession;

  beforeAll(async () => {
    box = new Sandbox();
    if (dotfiles) box.useDotfiles();
    if (oldBash)
      appendFileSync(box.path('.bashrc'), "__tiller_version=302\nPS0=\nbind 'set enable-bracketed-paste off'\n");
    agent = await box.agent();
  });
  beforeEach(async (context) => {
    needs(context, shell);
    session = await agent.open({ shell });
  });
  afterEach(() => session?.close());
  afterAll(() => box.dispose());

  describe('output', basic, () => {
    test("is the command's own, with no prompt, echo or hook in it", async () => {
      expect(await session.run('echo hi')).toMatchObject({ output: 'hi\n', partial: '', exit_code: 0, done: true });
      expect(await session.run('printf no-newline')).toMatchObject({ output: 'no-newline', partial: '' });
      expect(await session.run('true')).toMatchObject({ output: '', exit_code: 0, state: 'idle' });
      expect(await session.status()).toMatchObject({ marks: true, last_command: 'true', accepts_input: true });
    });

    test('is whole when a fast program replaces the shell and exits', async () => {
      const reply = await session.run('exec seq 1 20000', { max_bytes: 200_000 });
      expect(reply).toMatchObject({ done: true, exit_code: 0, state: 'exited' });
      expect(reply.output).toBe(numbers(20000));
    });

    test('of a quick failure comes with its code', async () => {
      expect(await session.run("sh -c 'echo boom >&2; exit 3'")).toMatchObject({ output: 'boom\n', exit_code: 3 });
      expect(await session.run(`echo ${lastStatus}`)).toMatchObject({ output: '3\n' });
    });

    test('can be read again and again, also after the shell has gone', async () => {
      const { command_id } = await session.run('echo hi');
      const first = await session.read({ command_id });
      expect(first).toMatchObject({ output: 'hi\n', exit_code: 0 });
      expect(await session.read({ command_id })).toEqual(first);
      await session.close();
      expect(await session.read({ command_id })).toMatchObject({ output: 'hi\n', exit_code: 0, state: 'exited' });
    });

    test('keeps a character whole across writes and pages', async () => {
      const { output, command_id } = await session.run("printf 'a\\346\\227'; sleep .3; printf '\\245\\n'");
      expect(output).toBe('a日\n');
      for (const max_bytes of [1, 2, 3, 4]) expect(await session.readAll({ command_id, max_bytes })).toBe('a日\n');
      expect(await session.readAll({ command_id, max_bytes: 2, format: 'raw' })).toBe('a日\r\n');
    });

    test('shows the command at the prompt, in the text and on the screen', async () => {
      await session.run('echo first');
      await session.run('echo second');
      for (const format of ['text', 'screen']) {
        const { output } = await session.read({ format });
        expect(output).toMatch(/[>#$%] echo second$/m);
        expect(output).not.toContain('__tiller');
      }
    });
  });

  describe('completion', quick, () => {
    test('is not held up by a pager', async (context) => {
      needs(context, 'git');
      const commit = (n: number) =>
        `commit refs/heads/main\ncommitter T <t@example.com> ${n} +0000\ndata <<E\nchange ${n}\nE\n\n`;
      const git = (args: string[], input?: string) => execFileSync('git', args, { cwd: box.home, env: box.env, input });
      git(['init', '-q', '-b', 'main', 'repo']);
      git(['-C', 'repo', 'fast-import', '--quiet'], Array.from({ length: 200 }, (_, n) => commit(n + 1)).join(''));
      const { output, done } = await session.run('git -C repo log', { max_bytes: 100_000 });
      expect(done).toBe(true);
      expect(output.match(/change \d+/g)).toHaveLength(200);
    });

    test('leaves a pager that was asked for on a full screen, until q', slow, async (context) => {
      needs(context, 'less');
      expect(await session.run('seq 500 | less')).toMatchObject({ done: false, exit_code: null });
      expect(await session.status()).toMatchObject({ full_screen: true, accepts_input: true });
      expect((await session.read({ format: 'screen' })).output).toBe(`${numbers(29)}:`);
      expect(await session.settle(await session.send({ keys: ['q'] }))).toMatchObject({ exit_code: 0 });
      expect(await session.status()).toMatchObject({ full_screen: false });
      expect(await session.run(`echo ${lastStatus}`)).toMatchObject({ output: '0\n' });
    });

    test("returns early at a password prompt, and the person's answer is in no file", async () => {
      const ask = "read -rsp 'Word: ' w; echo ${#w}";
      const command = { bash: ask, zsh: "read -rs 'w?Word: '; echo ${#w}", fish: `bash -c ${shellQuote(ask)}` }[shell];
      const asked = await session.run(command);
      expect(asked).toMatchObject({ done: false, reason: 'waiting_input', state: 'waiting_input', partial: 'Word: ' });
      (await Person.attach(box, session.id)).type('zqx\r');
      const { output } = await session.settle(asked, { command_id: asked.command_id });
      expect(output).toMatch(/^Word: \n?3\n$/);
      expect(box.filesHolding('zqx')).toEqual([]);
    });

    test('takes no unfinished line for a prompt', slow, async () => {
      const reply = await session.run("printf 'loading ... '; sleep 1.5; echo ok");
      expect(reply).toMatchObject({ done: true, output: 'loading ... ok\n', exit_code: 0 });
    });

    test('keeps consecutive commands apart', slow, async () => {
      const slow = await session.run("sleep .5; sh -c 'exit 4'", { timeout_ms: 0 });
      expect(slow).toMatchObject({ done: false, reason: 'timeout', exit_code: null, state: 'running' });
      await session.settle(slow);
      const quick = await session.run('echo b');
      expect(quick).toMatchObject({ output: 'b\n', exit_code: 0 });
      expect(await session.read({ command_id: slow.command_id })).toMatchObject({ output: '', exit_code: 4 });
    });

    test('is not brought about by a printed end mark, or by a replay of the log', async () => {
      const fakes = "printf '\\033]133;D;0\\007\\033]633;D;0\\007\\033]6973;;D;0;/\\007\\033]6973;guess;D;0;/\\007'";
      await session.run('true');
      const replay = `cat "$TILLER_CONFIG/data/sessions/${session.id}/output/0000000000000000.log" | head -c 400`;
      const reply = await session.run(`${fakes}; ${replay}; echo; echo after; sh -c 'exit 5'`);
      expect(reply).toMatchObject({ done: true, exit_code: 5, output: expect.stringMatching(/\nafter\n$/) });
    });

    test('belongs to the right command when others were typed ahead', async () => {
      await session.send({ text: 'sleep .05' });
      await session.send({ text: "sh -c 'exit 9'" });
      let reply = await session.attempt('os_run', { command: 'echo mine' });
      while (reply.error === 'session_busy') reply = await session.attempt('os_run', { command: 'echo mine' });
      expect(reply).toMatchObject({ output: 'mine\n', exit_code: 0 });
    });

    test('of one command is not taken for the end while another is typed ahead', async () => {
      const sent = await session.send({ text: 'sleep .2' });
      await session.send({ text: 'sleep .1; echo "tw"o' });
      expect(await session.read({ ...cursorOf(sent), until: '^two' })).toMatchObject({ matched: true });
    });

    test('does not wait for a background job, which lives on', async () => {
      const reply = await session.run(`sleep 60 & echo up ${fish ? '$last_pid' : '$!'}`);
      expect(reply).toMatchObject({ done: true, exit_code: 0 });
      expect(identify(Number(/^up (\d+)$/m.exec(reply.output)?.[1]))).toBeDefined();
    });

    test('comes with code 130 after Ctrl+C', async () => {
      const running = await session.run("sh -c 'echo started; exec sleep 60'", { timeout_ms: 0 });
      await session.read({ command_id: running.command_id, until: 'started' });
      expect(await session.settle(await session.send({ keys: ['ctrl+c'] }))).toMatchObject({ exit_code: 130 });
      await session.send({ keys: ['ctrl+c'] });
      expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n', exit_code: 0 });
    });

    test('is known for typed commands too', async () => {
      const reply = await session.type("sh -c 'printf typed; exit 7'");
      expect(reply).toMatchObject({ output: 'typed', exit_code: 7 });
      expect((await session.status()).last_command).toContain("sh -c 'printf typed; exit 7'");
    });

    test("is not confused by a nested shell's prompts", slow, async () => {
      const nested = await session.run(shell === 'bash' ? 'bash --norc' : `${shell} ${fish ? '-N' : '-f'}`);
      expect(nested).toMatchObject({ done: false });
      expect(await session.run('echo inside')).toMatchObject({ output: 'inside\n', where: shell });
      expect(await session.read({ command_id: nested.command_id })).toMatchObject({ exit_code: null });
      expect(await session.settle(await session.send({ text: 'exit 6' }))).toMatchObject({ exit_code: 6 });
    });
  });

  describe('the terminal', slow, () => {
    const askTerminal = `python3 ${shellQuote(join(FIXTURES, 'ask-terminal.py'))}`;

    test.for([0, 2])('answers each query once, with %i people attached', async (count, context) => {
      needs(context, 'python3');
      const people = await Promise.all(Array.from({ length: count }, () => Person.attach(box, session.id)));
      const { command_id } = await session.run(askTerminal, { timeout_ms: 0 });
      await session.read({ command_id, until: 'answered' });
      // What an attached terminal answered would be ahead of the keys that it sends afterwards.
      for (const person of people) await person.sees(/answered/);
      if (people[0]) people[0].type('.');
      else await session.send({ keys: ['.'] });
      expect((await session.settle({}, { command_id })).output).toContain('identity=1 cursor=1');
    });
  });

  describe('input', quick, () => {
    const literal = (body: string, to = '') => (fish ? `echo '${body}'${to}` : `cat <<'E'${to}\n${body}\nE`);

    test('arrives byte for byte, with tabs and exclamation marks', async () => {
      expect(await session.run(literal('a\tb!c'))).toMatchObject({ output: 'a\tb!c\n', exit_code: 0 });
      await session.settle(await session.send({ text: literal('a\tb!c', ' > typed') }));
      await expect.poll(() => existsSync(box.path('typed')) && box.read('typed')).toBe('a\tb!c\n');
    });

    test('that is incomplete is reported, runs nothing, and leaves the shell usable', async () => {
      const loop = fish ? 'for x in a' : 'for x in a; do';
      for (const open of ['echo "open', 'echo $(date', loop, 'echo a &&', 'echo a \\', 'cat <<E\nhalf']) {
        const reply = await session.attempt('os_run', { command: `touch ran\n${open}` });
        expect(reply, open).toMatchObject({ ok: false, error: 'incomplete_input' });
      }
      expect(existsSync(box.path('ran'))).toBe(false);
      expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n' });
    });

    test('that is typed and incomplete is reported, and the next command clears it', async () => {
      const reply = await session.ask('echo "open', 'never');
      expect(reply).toMatchObject({ state: 'waiting_input', reason: 'incomplete_input', exit_code: null });
      expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n', exit_code: 0 });
      for (let round = 0; round < 10; round++) {
        const [, reply] = await Promise.all([
          session.send({ text: 'half a line', enter: false }),
          session.run('echo ok'),
        ]);
        expect(reply).toMatchObject({ output: 'ok\n', exit_code: 0 });
      }
    });

    test('of many lines is not corrupted', async () => {
      const body = Array.from({ length: 100 }, (_, n) => `${n} `.padEnd(59, 'x')).join('\n');
      const checksum = (text: string) => createHash('sha256').update(text).digest('hex');
      await session.run(literal(body, ' > by-run'));
      expect(checksum(box.read('by-run'))).toBe(checksum(`${body}\n`));
      await session.settle(await session.send({ text: literal(body, ' > by-send') }));
      await expect
        .poll(() => existsSync(box.path('by-send')) && checksum(box.read('by-send')))
        .toBe(checksum(`${body}\n`));
    });

    test('of one very long line is not cut', async () => {
      const { output } = await session.run(`printf %s ${'x'.repeat(200_000)} | wc -c`);
      expect(output.trim()).toBe('200000');
    });
  });

  describe('state', quick, () => {
    test('persists: the folder, variables and functions', async () => {
      const define = fish ? 'set -x A 1; set B 2; function f; echo f; end' : 'export A=1; typeset B=2; f() { echo f; }';
      await session.run(`mkdir -p 'sub dir'; cd 'sub dir'; ${define}`);
      expect((await session.run('echo $A $B; f; pwd')).output).toBe(`1 2\nf\n${box.path('sub dir')}\n`);
      expect(await session.status()).toMatchObject({ cwd: box.path('sub dir') });
    });

    test('survives strict options and redirected output', async () => {
      await session.run(fish ? 'true' : 'set -eua');
      expect(await session.run('echo strict')).toMatchObject({ output: 'strict\n', exit_code: 0 });
      expect(await session.run('test -f nope && echo yes')).toMatchObject({ exit_code: 1, state: 'idle' });
      await session.send({ keys: ['ctrl+c'] });
      expect(await session.type('echo typed')).toMatchObject({ output: 'typed\n', state: 'idle' });
      expect(await session.run(`/bin/echo ok # ${'x'.repeat(200_000)}`)).toMatchObject({ output: 'ok\n' });
      await session.run(fish ? 'true' : 'exec >/dev/null 2>&1');
      expect(await session.run('true')).toMatchObject({ done: true, exit_code: 0 });
    });

    if (shell === 'zsh')
      test('survives Ctrl+C in a widget under set -e, which holds for the next command', async () => {
        const widget = `zle-line-init() { zle -D zle-line-init; echo in-widget; sleep 300; }; zle -N zle-line-init`;
        await session.run('set -e');
        const armed = await session.run(widget);
        await expect.poll(async () => (await session.read(cursorOf(armed))).output).toContain('in-widget');
        await session.send({ keys: ['ctrl+c'] });
        expect(await session.run('[[ -o errexit ]] && echo strict')).toMatchObject({ output: 'strict\n' });
        expect(await session.run('false; echo no')).toMatchObject({ output: '', exit_code: 1, state: 'idle' });
      });

    test('ends with the code that the shell exits with', async () => {
      expect(await session.run('exit 3')).toMatchObject({ done: true, exit_code: 3, state: 'exited' });
      expect(await session.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'session_exited' });
    });

    test('leaves no survivor at a close, and keeps the output', slow, async () => {
      const stubborn = `sh -c 'trap "" TERM HUP; echo earlier; sleep 300 | cat'`;
      await session.run('nohup sleep 301 >/dev/null 2>&1 &');
      const waiting = session.run(stubborn);
      await session.read({ until: '^earlier' });
      const { ended } = await session.close();
      expect(ended.map(({ name }: { name: string }) => name)).toEqual(expect.arrayContaining([shell, 'sh', 'sleep']));
      expect(ended.filter(({ pid }: { pid: number }) => identify(pid))).toEqual([]);
      const reply = await waiting;
      expect(reply).toMatchObject({ done: true, output: expect.stringContaining('earlier\n') });
      expect(reply.exit_code).not.toBe(0);
    });
  });

  if (!dotfiles) return;

  describe('dotfiles', basic, () => {
    const dotfile = { bash: '~/.bashrc', zsh: '~/.zshrc', fish: '~/.config/fish/config.fish' }[shell];

    test('are read, and their prompt sees the true status', async () => {
      expect((await session.run('greet; echo $FROM_DOTFILE')).output).toBe('hello from alias\nyes\n');
      const failed = await session.run("sh -c 'exit 42'");
      expect(await session.read({ ...cursorOf(failed), until: 'theme\\[42\\]> ' })).toMatchObject({ matched: true });
    });

    test('can be sourced again, by a command or by hand', async () => {
      await session.run(`builtin source ${dotfile}`);
      expect(await session.type('echo one')).toMatchObject({ output: expect.stringMatching(/one\n$/), exit_code: 0 });
      await session.type(`builtin source ${dotfile}`);
      expect(await session.type("sh -c 'exit 2'")).toMatchObject({ exit_code: 2 });
      expect(await session.run('echo two')).toMatchObject({ output: 'two\n', exit_code: 0 });
    });
  });
});
