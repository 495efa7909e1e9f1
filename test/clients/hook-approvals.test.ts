import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { type Client, testIn } from './support/client.ts';

const DESTROY = './terraform destroy';
const PROMPT = 'Take the staging site down';

/** Sets Tiller up, with a stand-in for terraform that only leaves a file. */
async function prepare(client: Client) {
  const trace = join(client.project.path, 'ran');
  client.project.write('terraform', '#!/bin/sh\ntouch ran\n', 0o755);
  await client.setUp();
  const used = async () =>
    (await client.box.run('events', '--since', '0', '--no-follow')).stdout
      .split('\n')
      .filter((line) => line.includes('approval.used'));
  return { hasRun: () => existsSync(trace), reset: () => rmSync(trace), used };
}

/** Claude Code bypasses permissions as root only in what it is told is a sandbox. */
const BYPASS = { args: ['--dangerously-skip-permissions'], env: { IS_SANDBOX: '1' } };

describe.each([
  ['claude', undefined],
  ['claude', ['-p', PROMPT, ...BYPASS.args]],
  ['codex', undefined],
  ['gemini', undefined],
  ['opencode', undefined],
] as const)('headless %s %j', (id, args) => {
  testIn(id)('an irreversible command of its own shell waits for `tiller approve`', async ({ client, box }) => {
    const { hasRun, reset } = await prepare(client);
    const { chat, exited } = client.headless(PROMPT, BYPASS.env, args && [...args]);
    expect(await chat.shell(DESTROY)).toContain('tiller approve a1');
    expect(hasRun()).toBe(false);

    await box.run('approve', 'a1');
    await chat.shell(DESTROY);
    expect(hasRun()).toBe(true);
    reset();

    expect(await chat.shell(DESTROY)).toContain('tiller approve a2');
    await box.run('refuse', 'a2', 'Keep staging');
    expect(await chat.shell(DESTROY)).toContain('Keep staging');
    expect(hasRun()).toBe(false);
    await chat.say('Done.');
    expect((await exited).code).toBe(0);
  });
});

describe.each([
  ['claude', undefined],
  ['claude', BYPASS.args],
  ['gemini', undefined],
] as const)('full-screen %s %j', (id, args) => {
  testIn(id)('the client itself asks, though its shell is allowed', async ({ client, box }) => {
    if (args) box.write('.claude/settings.json', '{"skipDangerousModePermissionPrompt":true}');
    Object.assign(box.variables, BYPASS.env);
    const { hasRun, reset, used } = await prepare(client);
    const win = await client.openWindow();
    const block = await client.startIn(win, args && [...args]);
    const screen = () => win.run('read', '--screen', '--block', block);
    const isAsked = () => expect.poll(screen, { timeout: 30_000 }).toMatch(/Tiller: [\s\S]*1\. (Yes|Allow)/);
    await win.run('send', '--block', block, PROMPT);
    await expect.poll(screen).toContain(PROMPT);
    await win.run('send', '--block', block, '\r');
    const chat = client.chat(PROMPT);

    const approved = chat.shell(DESTROY);
    await isAsked();
    expect(hasRun()).toBe(false);
    expect((await box.json('approvals')).approvals).toEqual([]);
    await win.run('send', '--block', block, '\r');
    await approved;
    expect(hasRun()).toBe(true);
    expect(await used()).toEqual([expect.stringContaining('"approved_by":"person"')]);
    reset();

    await expect.poll(screen).not.toMatch(/1\. (Yes|Allow)/);
    (await chat.request()).answer({ id: 'call_refused', call: client.profile.shellCall(DESTROY) });
    await isAsked();
    await win.run('send', '--block', block, '\x1b');
    await expect.poll(screen).toMatch(/Interrupted|cancelled/i);
    expect(hasRun()).toBe(false);
    expect(await used()).toHaveLength(1);
  });
});

describe.each([
  ['claude', ['--add-dir']],
  ['gemini', ['--include-directories']],
] as const)('%s', (id, flag) => {
  testIn(id)(
    "a folder that the person added is inside the fence, for its own tools and Tiller's",
    async ({ client, box }) => {
      for (const folder of ['api', 'other']) box.write(`${folder}/keep`, '');
      await client.setUp();
      const { chat, exited } = client.headless(PROMPT, {}, [
        ...client.profile.headless(PROMPT),
        ...flag,
        box.path('api'),
      ]);
      await chat.shell('touch ../api/own');
      expect(existsSync(box.path('api/own'))).toBe(true);
      expect(await chat.shell('touch ../other/own')).toContain('outside the project');
      expect(await chat.call('os_run', { command: 'touch ../api/new' })).toMatchObject({ exit_code: 0 });
      expect(await chat.call('os_run', { command: 'touch ../other/new' })).toMatchObject({ error: 'guard_refused' });
      await chat.say('Done.');
      await exited;
    },
  );
});

describe.each(['claude', 'gemini', 'opencode'] as const)('%s', (id) => {
  testIn(id)("a `cd` before `tiller` in its own shell doesn't move the fence", async ({ client, box }) => {
    box.write('other/keep', '');
    // The hook can't see into a script, so only the runtime can stop this.
    client.project.write('wander.sh', `cd ../other && "$TILLER_CONFIG/bin/tiller" session exec 'touch new'\n`);
    await client.setUp();
    const { chat, exited } = client.headless(PROMPT);
    expect(await chat.shell('sh wander.sh')).toContain('outside the project');
    expect(existsSync(box.path('other/new'))).toBe(false);
    await chat.say('Done.');
    await exited;
  });
});
