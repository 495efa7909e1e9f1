import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { MASK } from '../../src/core/redaction/index.ts';
import { foldersInIndex } from '../../src/project/snapshots/index-tree.ts';
import { Store } from '../../src/project/snapshots/store.ts';
import { Project } from '../support/project.ts';
import { RELEASE } from '../support/release.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { storeFiles } from '../support/snapshots.ts';
import { treesOf } from '../support/trees.ts';

const FILES = { 'cart.js': 'total\n', 'test/cart.js': 'is 3\n', 'test/tax.js': 'is 1\n' };

/** Looking must not pass for damage, whose repair would read the whole project again. */
function needsRepair(box: Sandbox, { path }: Project): Promise<boolean> {
  const store = new Store(new ConfigFolder(box.config), path, box.env);
  return store.whileLocked(async () => store.wasRepaired);
}

describe('a comparison', () => {
  const edit = (shop: Project) => shop.write('test/cart.js', 'is 2\n');
  const hidings: Record<string, (shop: Project) => unknown> = {
    'a line in .git/info/exclude': (shop) => shop.write('.git/info/exclude', 'test\n'),
    'assume-unchanged': (shop) => shop.git('update-index', '--assume-unchanged', 'test/cart.js'),
    'skip-worktree': (shop) => shop.git('update-index', '--skip-worktree', 'test/cart.js'),
    'a commit': (shop) => shop.commit({}),
    'a clean filter': (shop) => {
      shop.write('.git/info/attributes', 'test/* filter=same\n');
      shop.git('config', 'filter.same.clean', 'echo is 3');
    },
    'a preserved time': (shop) => utimesSync(join(shop.path, 'test/cart.js'), 1000, 1000),
  };
  test.for(Object.entries(hidings))('sees through %s', async ([, hide], { box }) => {
    const shop = new Project(box).commit(FILES);
    const { capture, changesSince } = treesOf(box, shop);
    utimesSync(join(shop.path, 'test/cart.js'), 1000, 1000);
    const start = await capture();
    edit(shop);
    shop.write('test/conftest.py', 'skip\n');
    hide(shop);
    expect(await changesSince(start)).toEqual(['modified test/cart.js', 'added test/conftest.py']);
  });

  test('sees a stashed test go, and no change in a file that git began or ceased to ignore', async ({ box }) => {
    const shop = new Project(box).commit({ ...FILES, '.gitignore': 'local.js\n' });
    const { capture, changesSince } = treesOf(box, shop);
    shop.write('local.js', 'mine\n');
    shop.write('test/new.js', 'is 4\n');
    const start = await capture();
    shop.git('stash', '-u');
    shop.write('.gitignore', 'test\n');
    shop.git('rm', '-rq', '--cached', 'test');
    const changes = ['modified .gitignore', 'removed test/new.js'];
    expect(await changesSince(start)).toEqual(changes);
    // Without its index, the store sorts the files anew.
    for (const path of storeFiles(box, /\/index$/)) rmSync(path);
    expect(await changesSince(start)).toEqual(changes);
  });

  test('reads and lists both sides, without git and in nested repositories', async ({ box }) => {
    const shop = new Project(box);
    new Project(box, 'shop/lib').commit({ 'test/é.js': '\ufeffone\n' });
    shop.write('big', 'x'.repeat(300_000));
    symlinkSync('big', join(shop.path, 'link'));
    const { capture, compareWith } = treesOf(box, shop);
    const start = await capture();
    expect(start).toMatchObject({ commit: undefined, uncommitted: [] });
    shop.write('lib/test/é.js', 'two\n');
    shop.write('__pycache__/a.pyc', '');
    const { before, after, files } = await compareWith(start);
    expect(files).toMatchObject([{ path: 'lib/test/é.js', change: 'modified' }]);
    expect(
      await Promise.all(['big', './lib/test/é.js', 'link', 'lib', 'no/file'].map((path) => before.read(path))),
    ).toEqual(['x'.repeat(300_000), 'one\n', 'big', undefined, undefined]);
    expect(await after.read('lib/test/é.js')).toBe('two\n');
    expect(await after.list('')).toEqual(['big', 'lib/test/é.js', 'link']);
    expect(await after.list('lib/')).toEqual(['lib/test/é.js']);
  });

  test('names what has grown too large to be seen', async ({ box }) => {
    box.settings({ snapshots: { maxMiB: 1 } });
    const shop = new Project(box).commit(FILES);
    const { capture, compareWith } = treesOf(box, shop);
    const start = await capture();
    for (const name of ['test/cart.js', 'conftest.py']) shop.write(name, '#'.repeat(2 ** 21));
    expect(await compareWith(start)).toMatchObject({
      files: [{ path: 'test/cart.js', change: 'modified' }],
      unseen: ['conftest.py', 'test/cart.js'],
    });
  });

  test('is described with a diffstat and bounded diffs that hold no secret', async ({ box }) => {
    const shop = new Project(box).commit({ ...FILES, '.gitignore': '.env\nlocal.js\nconftest.py\n' });
    const { trees, capture, compareWith } = treesOf(box, shop);
    for (const name of ['.env', 'local.js']) shop.write(name, 'hunter one\n');
    const start = await capture();
    for (const name of ['.env', 'local.js', 'test/.env.test']) shop.write(name, 'hunter two\n');
    shop.write('test/cart.js', 'password = "hunter-3"\nuse(hunter-known)\n');
    shop.write('conftest.py', 'skip\n');
    shop.write('long.js', 'line\n'.repeat(5000));
    shop.write('picture', '\0');
    rmSync(join(shop.path, 'test/tax.js'));
    const comparison = await compareWith(start);
    const changes = await trees.describe(
      comparison,
      comparison.files.map(({ path }) => path),
      ['hunter-known'],
    );
    expect(await needsRepair(box, shop)).toBe(false);
    expect(JSON.stringify(changes)).not.toContain('hunter');
    expect(changes).toMatchObject({ files: 5, added: 5003, removed: 2 });
    expect(changes.diffs).toEqual([
      { path: '.env', hunks: '', omitted: 'private' },
      { path: 'conftest.py', hunks: '@@ -0,0 +1 @@\n+skip' },
      { path: 'local.js', hunks: '', omitted: 'private' },
      { path: 'long.js', hunks: expect.stringMatching(/^@@.*(\n\+line){900,1000}$/), omitted: 'long' },
      { path: 'picture', hunks: '', omitted: 'binary' },
      { path: 'test/.env.test', hunks: '', omitted: 'private' },
      { path: 'test/cart.js', hunks: `@@ -1 +1,2 @@\n-is 3\n+password = "${MASK}"\n+use(${MASK})` },
      { path: 'test/tax.js', hunks: '@@ -1 +0,0 @@\n-is 1' },
    ]);
  });
});

describe('a capture', () => {
  test('names the commit and what differs from it, whatever git converts or is told to overlook', async ({ box }) => {
    const lib = new Project(box, 'lib').commit({ 'lib.js': 'lib\n' });
    const shop = new Project(box).commit({ ...FILES, '.gitattributes': '* text=auto\n', 'dos.txt': 'a\r\n' });
    shop.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', lib.path, 'lib');
    const commit = shop.commit({}).git('rev-parse', 'HEAD').trim();
    const { capture, changesSince } = treesOf(box, shop);
    const start = await capture();
    expect(start).toMatchObject({ commit, branch: 'main', uncommitted: [] });
    shop.git('update-index', '--assume-unchanged', 'cart.js');
    for (const name of ['cart.js', 'new.js', 'lib/lib.js']) shop.write(name, 'other\n');
    expect((await capture()).uncommitted).toEqual(['cart.js', 'lib', 'new.js']);
    expect(await changesSince(start)).toEqual(['modified cart.js', 'modified lib/lib.js', 'added new.js']);
  });

  test('is of the whole worktree that a subfolder is in, and never of the home folder', async ({ box }) => {
    new Project(box).commit(FILES).git('worktree', 'add', '-q', '-b', 'other', box.path('copy'));
    const { trees, capture } = treesOf(box, new Project(box, 'copy'));
    expect(trees.rootOf(box.path('copy/test'), box.path('shop'))).toBe(box.path('copy'));
    expect(await capture()).toMatchObject({ branch: 'other', uncommitted: [] });
    mkdirSync(box.path('plain/inner'), { recursive: true });
    expect(trees.rootOf(box.path('plain/inner'), box.path('plain'))).toBe(box.path('plain'));
    expect(trees.rootOf(box.path('plain/inner'), box.home)).toBe(box.path('plain/inner'));
    expect(await trees.capture(box.home, 'a goal')).toEqual({ problem: expect.stringContaining('home folder') });
  });

  test('outlasts the limit on snapshots until it is released', async ({ box }) => {
    box.settings({ snapshots: { keep: 1 } });
    const shop = new Project(box).commit(FILES);
    const { trees, capture, changesSince } = treesOf(box, shop);
    const start = await capture(Date.now() + 3_600_000);
    // Only the starts of later goals count against it.
    const work = async () => {
      for (let goal = 0; goal < 12; goal++) {
        shop.write('cart.js', randomBytes(8).toString('hex'));
        await capture(Date.now());
      }
    };
    await work();
    expect(storeFiles(box, /\/list\//)).toHaveLength(2);
    expect(await changesSince(start)).toEqual(['modified cart.js']);
    await trees.release(start);
    await work();
    await expect(changesSince(start)).rejects.toMatchObject({ code: 'snapshot_not_found' });
    expect(await trees.isStale(start)).toBe(true);
  });

  test('outlasts the quota, which drops a later one in its place', RELEASE, async ({ box }) => {
    const shop = new Project(box).commit(FILES);
    const { capture, compareWith } = treesOf(box, shop);
    const withData = (keptUntil?: number) => {
      writeFileSync(join(shop.path, 'data'), randomBytes(110 * 2 ** 20));
      return capture(keptUntil);
    };
    const [start, later] = [await withData(Date.now() + 3_600_000), await withData()];
    await withData();
    await expect(compareWith(later)).rejects.toMatchObject({ code: 'snapshot_not_found' });
    expect((await compareWith(start)).files).toMatchObject([{ path: 'data' }]);
  });

  test('is stale after an edit, and not after a commit, a cache, a build or an edit that was undone', async ({
    box,
  }) => {
    const shop = new Project(box).commit({ ...FILES, 'build/make.sh': 'make\n', '.gitignore': '.env\n*.log\n' });
    const { trees, capture } = treesOf(box, shop);
    shop.write('.env', 'A=1\n');
    shop.write('cart.js', 'mended\n');
    const checked = await capture();
    shop.commit({});
    for (const name of ['__pycache__/a.pyc', 'dist/cart.js', 'server.log']) shop.write(name, 'output\n');
    expect(await trees.isStale(checked)).toBe(false);
    for (const name of ['cart.js', '.env', 'build/make.sh']) {
      const content = shop.read(name);
      shop.write(name, 'other\n');
      expect(await trees.isStale(checked), name).toBe(true);
      shop.write(name, content);
    }
    expect(storeFiles(box, /\/list\//)).toHaveLength(1);
    chmodSync(join(shop.path, 'cart.js'), 0o755);
    await capture();
    expect(await trees.isStale(checked)).toBe(true);
    chmodSync(join(shop.path, 'cart.js'), 0o644);
    expect(await trees.isStale(checked)).toBe(false);
    rmSync(join(shop.path, 'test/tax.js'));
    expect(await trees.isStale(checked)).toBe(true);
  });

  test('tells of files that were touched and put back, also when another snapshot came between', async ({ box }) => {
    const shop = new Project(box).commit({ ...FILES, '.gitignore': '.env\n' });
    const { trees, capture } = treesOf(box, shop);
    shop.write('.env', 'A=1\n');
    utimesSync(join(shop.path, 'test/cart.js'), 1000, 1000);
    const start = await capture();
    shop.write('__pycache__/a.pyc', '');
    expect(await trees.touchedSince(start)).toEqual([]);
    expect(await needsRepair(box, shop)).toBe(false);
    shop.write('test/cart.js', 'is 2\n');
    utimesSync(shop.write('test/cart.js', 'is 3\n'), 1000, 1000);
    shop.write('.env', 'A=1\n');
    renameSync(join(shop.path, 'cart.js'), join(shop.path, 'moved.js'));
    const touched = ['.env', 'cart.js', 'moved.js', 'test/cart.js'];
    expect(await trees.touchedSince(start)).toEqual(touched);
    await capture();
    expect(await trees.touchedSince(start)).toEqual(touched);
  });

  test('tells of a file made in an empty folder, and of a folder that was swapped and put back', async ({ box }) => {
    const shop = new Project(box).commit({ ...FILES, 'a/b/c/file': '', 'a/d/file': '' });
    const { trees, capture } = treesOf(box, shop);
    mkdirSync(join(shop.path, 'results/today'), { recursive: true });
    await capture();
    const start = await capture();
    const store = new Store(new ConfigFolder(box.config), shop.path, box.env);
    expect(foldersInIndex(store, start.tree)?.sort()).toEqual(['a', 'a/b', 'a/b/c', 'a/d', 'test']);
    shop.write('results/today/total', '3');
    expect(await trees.touchedSince(start)).toEqual(['results/today/total']);
    renameSync(join(shop.path, 'test'), box.path('away'));
    renameSync(box.path('away'), join(shop.path, 'test'));
    expect(await trees.touchedSince(start)).toEqual(['results/today/total', 'test/cart.js', 'test/tax.js']);
  });
});
