import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { withSmallDisk } from '../support/disk.ts';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { test } from '../support/sandbox.ts';
import { contents, snapshot } from '../support/snapshots.ts';

describe('a restore changes nothing', () => {
  test('when the disk has no room for it', async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'root');
    await withSmallDisk(box, box.path('disk'), async (fill) => {
      const project = new Project(box, 'disk/shop').commit({ code: 'first' });
      const large = project.write('large', 'x'.repeat(2 ** 20));
      const id = await snapshot(project);
      rmSync(large);
      for (const file of ['code', 'added']) project.write(file, 'second');
      const [before, free] = [contents(project.path), fill()];
      expect(await project.json('snapshots', 'restore', id)).toMatchObject({ error: 'disk_full' });
      expect(contents(project.path)).toEqual(before);
      free();
      expect(await project.json('snapshots', 'restore', id)).toMatchObject({ written: ['code', 'large'] });
    });
  });

  test("when one of its folders can't be written", async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'root');
    const project = new Project(box);
    const folder = `${project.path}/locked`;
    // Root may write whatever the modes say, so the folder is a disk that becomes read-only.
    await withSmallDisk(box, folder, async () => {
      const id = await snapshot(project.commit({ code: 'first', 'locked/code': 'first' }));
      for (const file of ['code', 'added', 'locked/code']) project.write(file, 'second');
      execFileSync('mount', ['-o', 'remount,ro', folder]);
      const before = contents(project.path);
      expect(await project.json('snapshots', 'restore', id)).toMatchObject({
        error: 'permission_denied',
        message: expect.stringContaining(folder),
      });
      expect(contents(project.path)).toEqual(before);
    });
  });

  test('when an agent asks for it outside its own project', async ({ box }) => {
    const [own, other] = [new Project(box).commit({ a: '' }), new Project(box, 'other').commit({ code: 'first' })];
    const id = await snapshot(other);
    other.write('code', 'second');
    const agent = await box.agent({ cwd: own.path });
    const tiller = box.tiller.map((word) => `'${word}'`).join(' ');
    const { output } = await agent.call('os_run', {
      command: `cd ../other && ${tiller} --json snapshots restore ${id} --confirm`,
      confirm: true,
    });
    expect(output).toContain('"outside"');
    expect(other.read('code')).toBe('second');
  });
});
