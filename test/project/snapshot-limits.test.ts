import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { cleanTest } from '../support/clean-home.ts';
import { Project } from '../support/project.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { contents, snapshot, storeFiles } from '../support/snapshots.ts';

const MIB = 2 ** 20;

describe('what is too large', () => {
  for (const kind of ['new', 'tracked and grown']) {
    cleanTest(
      `is left out, named and never touched: a file that is ${kind}`,
      releaseIf(kind !== 'new'),
      async ({ box }) => {
        const project = new Project(box).commit({ code: 'first', ...(kind !== 'new' && { 'data.sqlite': 'small' }) });
        const before = await snapshot(project);
        const path = project.write('data.sqlite', 'large');
        truncateSync(path, 210 * MIB);
        project.write('code', 'second');
        const during = await snapshot(project, 'a turn', 'data.sqlite');
        expect((await project.json('snapshots', 'list')).snapshots[0]).toMatchObject({ leftOut: ['data.sqlite'] });
        expect(await project.json('snapshots', 'restore', before)).toMatchObject({
          files: 1,
          leftOut: ['data.sqlite'],
        });
        expect([project.read('code'), statSync(path).size]).toEqual(['first', 210 * MIB]);

        project.write('data.sqlite', 'small again');
        expect(await project.json('snapshots', 'restore', during)).toMatchObject({
          files: 1,
          leftOut: ['data.sqlite'],
        });
        expect([project.read('code'), project.read('data.sqlite')]).toEqual(['second', 'small again']);
        await project.json('snapshots', 'restore', before);
        expect(readdirSync(project.path).includes('data.sqlite') && project.read('data.sqlite')).toBe(
          kind !== 'new' && 'small',
        );
      },
    );
  }

  const heaps: Record<string, [count: number, bytes: number, name: (at: number) => string, named: string]> = {
    'a folder of medium files': [30, 50_000, (at) => `src/data set/${at}`, 'src/data set/'],
    'a folder of many small ones': [1200, 1000, (at) => `data/${at % 3}/${at}`, 'data/'],
    'medium files among the source': [4, 400_000, (at) => `src/${at}.bin`, 'src/0.bin'],
  };
  for (const [kind, [count, bytes, name, named]] of Object.entries(heaps)) {
    cleanTest(`is left out at each snapshot: ${kind}`, releaseIf(count > 100), async ({ box }) => {
      box.settings({ snapshots: { maxMiB: 1 } });
      const project = new Project(box).commit({ 'src/code': 'first' });
      const before = await snapshot(project);
      for (let at = 0; at < count; at++) project.write(name(at), 'x'.repeat(bytes));
      const [whole, during] = [contents(project.path), await snapshot(project, 'a turn', named)];
      await snapshot(project, 'again', named);
      project.write('src/code', 'second');
      await project.json('snapshots', 'restore', during);
      expect(contents(project.path)).toEqual(whole);
      const { deleted, leftOut } = await project.json('snapshots', 'restore', before);
      expect(leftOut).toContain(named);
      expect(deleted).toEqual(named.endsWith('/') ? [] : ['src/2.bin', 'src/3.bin']);
    });
  }

  test('includes a folder that is too slow to list', RELEASE, async ({ box }) => {
    const project = new Project(box).commit({ 'src/code': 'first' });
    project.write('src/mount/file', 'far away');
    // This git never ends a listing that enters the folder, as on a dead network disk.
    const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    const script = `#!/bin/sh
case "$*" in *--exclude=/src/mount/*) ;; *--others*--exclude-standard*\\ src/*) exec tail -f /dev/null;; esac
exec ${git} "$@"`;
    box.write('bin/git', script, 0o755);
    box.variables.PATH = `${box.path('bin')}:${box.env.PATH}`;
    const id = await snapshot(project, 'a turn', 'src/mount/');
    project.write('src/code', 'second');
    expect(await project.json('snapshots', 'restore', id)).toMatchObject({ written: ['src/code'], deleted: [] });
  });
});

describe('all snapshots together', () => {
  const usedMiB = (box: Sandbox) => storeFiles(box).reduce((sum, path) => sum + statSync(path).size, 0) / MIB;
  const promptsOf = async (project: Project) =>
    (await project.json('snapshots', 'list')).snapshots.map(({ prompt }: { prompt: string }) => prompt);

  cleanTest(
    'stay within the limit: the oldest go first, and each project keeps its newest',
    { ...RELEASE, timeout: 180_000 },
    async ({ box }) => {
      const named = (name: string) => new Project(box, name);
      const [small, large, second, third] = [named('small'), named('large'), named('second'), named('third')];
      const fill = (project: Project) => writeFileSync(`${project.path}/big`, randomBytes(110 * MIB));
      for (const text of ['old', 'new']) {
        small.write('a', text);
        await snapshot(small, text);
      }
      for (const prompt of ['1', '2', '3']) {
        fill(large);
        await snapshot(large, prompt);
        expect(usedMiB(box)).toBeLessThan(320);
      }
      expect([await promptsOf(small), await promptsOf(large)]).toEqual([['new'], ['3', '2']]);

      fill(second);
      await snapshot(second);
      fill(third);
      await snapshot(third, 'no room', 'big');
      expect(usedMiB(box)).toBeLessThan(320);
      expect([await promptsOf(large), await promptsOf(third)]).toEqual([['3'], ['no room']]);
      const heaped = named('heaped').commit({ 'src/code': '' });
      heaped.write('src/new/code', '');
      for (let at = 0; at < 110; at++) writeFileSync(heaped.write(`src/data/${at}`, ''), randomBytes(MIB));
      await snapshot(heaped, 'no room', 'src/data/');
      expect((await heaped.json('snapshots', 'list')).snapshots).toMatchObject([{ files: 2, leftOut: ['src/data/'] }]);
      expect(usedMiB(box)).toBeLessThan(320);
      for (const name of ['one', 'two', 'three', 'four']) {
        const project = named(name).commit({ '.gitignore': '.env\n*.db' });
        project.write('.env', '');
        for (const at of [1, 2, 3]) writeFileSync(`${project.path}/${at}.db`, randomBytes(10 * MIB));
        await snapshot(project);
      }
      expect(usedMiB(box)).toBeLessThan(320);
      expect((await named('four').json('snapshots', 'list')).snapshots).toMatchObject([
        { files: 2, leftOut: ['1.db', '2.db', '3.db'] },
      ]);
      small.write('a', 'changed');
      await small.json('snapshots', 'restore', (await small.json('snapshots', 'list')).snapshots[0].id);
      expect(small.read('a')).toBe('new');
    },
  );
});
