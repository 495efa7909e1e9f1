import { existsSync, linkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { rewriteFile } from '../../src/core/files.ts';
import { identify } from '../../src/process/identity.ts';
import { withSmallDisk } from '../support/disk.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { test } from '../support/sandbox.ts';
import { Win } from '../support/window.ts';
import { tiers } from '../terminal/fixtures.ts';

describe('with the config folder on a full disk', () => {
  for (const [rows, tags] of tiers(1, ['blocks', 'inodes']))
    test.for(rows)(
      'that is out of %s, sessions can be listed, interrupted and closed',
      tags,
      async (what, { box, agent, task, skip }) => {
        needs({ task, skip }, 'linux', 'root');
        await withSmallDisk(box, box.config, async (fill) => {
          const [first, second] = [await agent.open(), await agent.open()];
          await first.ask('echo $((6*7)); sleep 300', '^42');
          const free = fill(what);
          expect(await box.json('session', 'list')).toMatchObject({ sessions: [{ state: 'running' }, {}] });
          expect(await box.json('runtime', 'status')).toMatchObject({ status: 'running', sessions: 2 });
          expect(await first.settle(await first.send({ keys: ['ctrl+c'] }))).toMatchObject({ exit_code: 130 });
          expect(await box.run('session', 'close', first.id)).toMatchObject({ code: 0 });
          const closing = { session_id: second.id };
          const newcomer = await box.agent();
          expect(await newcomer.attempt('os_close_session', closing)).toMatchObject({ error: 'confirmation_required' });
          expect(await newcomer.attempt('os_close_session', { ...closing, confirm: true })).toMatchObject({ ok: true });
          expect([first.pid, second.pid].filter(identify)).toEqual([]);

          free();
          for (const { id } of [first, second])
            await expect.poll(() => JSON.parse(box.read(`config/data/sessions/${id}/session.json`)).closed).toBe(true);
        });
      },
    );

  test(
    'the session that takes all room as it comes free can be closed, and the runtime stopped',
    RELEASE,
    async ({ box, task, skip }) => {
      needs({ task, skip }, 'linux', 'root');
      box.config = box.path('disk/config');
      await withSmallDisk(box, box.path('disk'), async () => {
        const agent = await box.agent();
        const [greedy, other] = [await agent.open(), await agent.open()];
        await greedy.send({ text: 'while :; do cat /dev/zero >> disk/large 2>/dev/null || : > full; done' });
        await expect.poll(() => existsSync(box.path('full'))).toBe(true);
        for (let count = 0; count < 30; count++) expect(await other.status()).toMatchObject({ state: 'idle' });
        expect(await box.json('session', 'close', greedy.id)).toMatchObject({ ok: true, state: 'exited' });
        expect(await box.json('runtime', 'stop')).toMatchObject({ status: 'stopped' });
        expect([greedy.pid, other.pid].filter(identify)).toEqual([]);
      });
    },
  );

  test('what needs room is refused by name, nothing is lost, and no request stays behind', async ({
    box,
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'linux', 'root');
    await withSmallDisk(box, box.config, async (fill) => {
      const session = await agent.open();
      const waiting = session.run('A=kept; seq 1 30000; mkfifo gate; echo ready; cat gate', { max_bytes: 1000 });
      await session.read({ until: '^ready', max_bytes: 2 ** 20 });
      const free = fill();
      expect(await box.runWith(['session', 'new'], { PRIVATE: 'only-in-the-request' })).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('No space is left'),
      });
      expect(await session.attempt('os_read_output', { max_bytes: 2 ** 20 })).toMatchObject({ error: 'disk_full' });
      box.write('gate', 'through\n');
      expect(await waiting).toMatchObject({ exit_code: 0 });
      free();
      expect(await session.run('echo $A')).toMatchObject({ output: 'kept\n' });
      expect(await session.readAll()).toContain('ready\nthrough\n');
      await expect.poll(() => box.filesHolding('only-in-the-request')).toEqual([]);
    });
  });

  test('a window quits', RELEASE, async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'root', 'chromium');
    const body = async (fill: () => unknown) => {
      const win = new Win(box);
      await win.open();
      const shell = (await win.block(1)).tree[0]?.pid ?? 0;
      expect(identify(shell)).toBeDefined();
      fill();
      expect(await box.json('quit')).toMatchObject({ ok: true });
      expect(await box.json('runtime', 'status')).toMatchObject({ windows: 0, sessions: 0 });
      expect(identify(shell)).toBeUndefined();
    };
    await withSmallDisk(box, box.config, body, 64);
  });
});

test('a file with a second name keeps its text when its new one finds no room', async ({ box, task, skip }) => {
  needs({ task, skip }, 'linux', 'root');
  await withSmallDisk(box, box.path('disk'), async (fill) => {
    const path = box.write('disk/notes', 'the old text');
    linkSync(path, box.path('disk/other'));
    const free = fill();
    expect(() => rewriteFile(path, Buffer.alloc(100_000, 'new'))).toThrow(/ENOSPC/);
    expect(box.read('disk/notes').slice(0, 20)).toBe('the old text');
    free();
    for (const text of ['a text that is longer', 'shorter']) {
      rewriteFile(path, Buffer.from(text));
      expect(box.read('disk/other')).toBe(text);
    }
  });
});
