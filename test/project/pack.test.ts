import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect } from 'vitest';
import { openPromise } from 'yauzl';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Deadline } from '../../src/core/deadline.ts';
import { packProject } from '../../src/project/pack/pack.ts';
import { cleanTest } from '../support/clean-home.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';

const KEY = ['ghp', 'a1B2c3'.repeat(6)].join('_');
const PEM = ['-----BEGIN RSA', 'PRIVATE KEY-----'].join(' ');

function project(box: Sandbox, files: Record<string, string | Buffer>, folder = 'shop'): void {
  for (const [path, content] of Object.entries(files)) writeFileSync(box.write(`${folder}/${path}`, ''), content);
}

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));

function git(box: Sandbox, folder: string, ...args: string[]): void {
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  execFileSync('git', [...author, ...args], { cwd: box.path(folder), env: box.env, stdio: 'pipe' });
}

function commit(box: Sandbox, subject: string, folder = 'shop'): void {
  for (const args of [['init'], ['add', '.'], ['commit', '--allow-empty', '-m', subject]]) git(box, folder, ...args);
}

async function unzip(path: string) {
  const zip = await openPromise(path, { strictFileNames: true });
  const all: { name: string; mode: number; text: string }[] = [];
  for await (const entry of zip.eachEntry()) {
    const text = (await buffer(await zip.openReadStreamPromise(entry))).toString();
    all.push({ name: entry.fileName, mode: entry.externalFileAttributes >>> 16, text });
  }
  const [first, ...rest] = all;
  const entries = Object.fromEntries(rest.map((entry) => [entry.name.replace(/^[^/]+\//, ''), entry]));
  const files = Object.keys(entries).filter((name) => !name.endsWith('/'));
  return { first: first?.name, about: first?.text ?? '', entries, files: files.sort() };
}

async function pack(box: Sandbox, folder = 'shop') {
  const reply = await box.json('pack', folder);
  expect(reply).toMatchObject({ ok: true });
  const reasons = (omissions: { path: string; reason: string }[]) =>
    Object.fromEntries(omissions.map(({ path, reason }) => [path, reason]));
  return {
    ...(await unzip(reply.path)),
    keys: reasons(reply.left_out_for_keys),
    others: reasons(reply.left_out_otherwise),
    warnings: reply.warnings,
  };
}

const leftovers = (box: Sandbox) => readdirSync(box.home).filter((name) => /\.(zip|tmp)$/.test(name));

cleanTest(
  'prints only the path, names keys apart, puts a description first and emits the event',
  async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    const readme = '# Shop\n\n[![ci](a.svg)](b)\n\nSells tea\nby post.\n\nNot this.\n';
    const manifest = { name: 'tea-shop', description: 'A till', scripts: { dev: 'vite', test: 'vitest' } };
    project(box, { 'README.md': readme, 'package.json': JSON.stringify(manifest), ...empty('yarn.lock', '.env') });
    commit(box, 'Open the shop');
    commit(box, `Pay with ${KEY}`);
    const path = box.path('shop.zip');
    expect(await box.cli('pack', '~/shop')).toEqual({
      code: 0,
      stdout: `${path}\n`,
      stderr: 'tiller: Left out for keys:\n  .env: an environment file\n',
    });
    const { first, about, entries, files } = await unzip(path);
    expect(first).toBe('ABOUT-shop.md');
    expect(files).toEqual(['README.md', 'package.json', 'yarn.lock']);
    expect(entries['README.md']).toMatchObject({ name: 'shop/README.md', text: readme });
    for (const part of ['`Sells tea by post.`', '`tea-shop`, `A till`', 'yarn install\nyarn run dev\nyarn run test'])
      expect(about).toContain(part);
    expect(about).toMatch(/Pay with \[key hidden\].*\n.*Open the shop[\s\S]*`\.env`: an env[\s\S]*`\.git`: version/);
    const events = (await box.run('events', '--since', '0', '--no-follow')).stdout.trim().split('\n');
    expect(events.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ kind: 'project.packed', folder: box.path('shop'), path }),
    );
  },
);

cleanTest("window_pack packs the caller's project, in a repository with no commit", async ({ box, task, skip }) => {
  needs({ task, skip }, 'git');
  project(box, { '.gitignore': '*.log', 'src/keys.js': KEY, ...empty('src/a.js', 'src/a.log') });
  git(box, 'shop', 'init');
  const agent = await box.agent({ cwd: box.path('shop/src') });
  const reply = await agent.call('window_pack');
  expect(reply).toMatchObject({ files: 2, left_out_for_keys: [{ path: 'src/keys.js', reason: 'holds_key' }] });
  expect(await unzip(box.path('shop.zip'))).toMatchObject({
    files: ['.gitignore', 'src/a.js'],
    about: expect.stringContaining('No git history'),
  });
});

cleanTest('never replaces a file, even when several pack at once', async ({ box }) => {
  project(box, empty('a'));
  box.write('shop.zip', 'mine');
  symlinkSync('nowhere', box.path('shop-2.zip'));
  const runs = await Promise.all([1, 2, 3].map(() => box.run('pack', 'shop')));
  expect(runs.map(({ stdout }) => stdout).sort()).toEqual([3, 4, 5].map((n) => `${box.path(`shop-${n}.zip`)}\n`));
  expect(box.read('shop.zip')).toBe('mine');
  expect(leftovers(box)).toHaveLength(5);
});

describe('what is left out', () => {
  cleanTest('by name, at any depth', async ({ box }) => {
    const keys = {
      '.env.example': 'env_file',
      'a/.ENV': 'env_file',
      'a/prod.env': 'env_file',
      'a/.claude/settings.local.json': 'agent_settings',
      'a/id_ed25519': 'key_file',
      'tls.key': 'key_file',
    };
    const kept = ['.claude/commands/go.md', 'a/build', 'a/id_ed25519.pub', 'a/target/x.js', 'settings.json'];
    project(box, empty(...Object.keys(keys), ...kept, '.envs/prod', 'a/node_modules/x/.env', 'a/dist/x', 'b/.git'));
    project(box, empty('b/Cargo.toml', 'b/target/x', 'b/__pycache__/x', 'tiller-backup-1.zip'));
    const packed = await pack(box);
    expect(packed.files).toEqual([...kept, 'b/Cargo.toml'].sort());
    expect(packed.keys).toEqual({ ...keys, '.envs': 'env_file' });
  });

  cleanTest('every file that holds a key, wherever and however it is written', async ({ box }) => {
    const wide = Buffer.from(`十${KEY}`, 'utf16le');
    const holders = {
      'end.txt': `${'filler\n'.repeat(500_000)}${KEY}`,
      'across.txt': `${' '.repeat(256 * 1024 - 10)}${KEY}`,
      'binary.bin': Buffer.concat([Buffer.from([0, 255, 128]), Buffer.from(KEY), Buffer.alloc(9)]),
      'little.txt': wide,
      'big.txt': Buffer.from(wide).swap16(),
      'shifted.bin': Buffer.concat([Buffer.from([1]), wide]),
      encrypted: `${PEM}\nProc-Type: 4,ENCRYPTED\n`,
      'README.md': `Use ${KEY}`,
    };
    const large = 'no key here\n'.repeat(100_000);
    project(box, { ...holders, [`${KEY}.txt`]: '', 'large.txt': large, 'search.js': `grep('${PEM}')` });
    const { files, entries, keys, about } = await pack(box);
    expect(files).toEqual(['large.txt', 'search.js']);
    expect(entries['large.txt']?.text === large).toBe(true);
    expect(Object.keys(keys).sort()).toEqual([...Object.keys(holders), '[key hidden].txt'].sort());
    expect(about).not.toContain(KEY);
  });

  cleanTest(
    'what git ignores, with its keys named, but not a build folder that it tracks',
    async ({ box, task, skip }) => {
      needs({ task, skip }, 'git');
      project(box, { '.gitignore': 'local/\n.env\n*.log\nsecrets.json\n', ...empty('build/make.sh', 'kept.log') });
      commit(box, 'Start');
      git(box, 'shop', 'add', '--force', 'kept.log');
      project(box, { 'secrets.json': KEY, 'local/deep/token': KEY, 'lib/.gitignore': 'tmp', 'local/huge': '' });
      project(box, empty('dist/.env', 'build/a.log', 'local/.env.prod', 'local/node_modules/.env', 'lib/tmp', 'lib/a'));
      git(box, 'shop/lib', 'init');
      truncateSync(box.path('shop/local/huge'), 2 ** 30);
      expect(await pack(box)).toMatchObject({
        files: ['.gitignore', 'build/make.sh', 'kept.log', 'lib/.gitignore', 'lib/a'],
        warnings: [expect.stringContaining('Not all that git ignores')],
      });
      expect((await pack(box)).keys).toEqual({
        'secrets.json': 'holds_key',
        'local/deep/token': 'holds_key',
        'local/.env.prod': 'env_file',
      });
    },
  );

  cleanTest('a folder in a repository follows its rules, unless that ignores it whole', async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    project(box, { '.gitignore': '*.log\nscratch/', ...empty('web/a', 'web/a.log', 'scratch/try/a') });
    commit(box, 'Add the site');
    commit(box, 'Elsewhere');
    const web = await pack(box, 'shop/web');
    expect(web).toMatchObject({ files: ['a'], about: expect.stringContaining('Add the site') });
    expect(web.about).not.toContain('Elsewhere');
    expect(await pack(box, 'shop/scratch/try')).toMatchObject({ files: ['a'], warnings: [] });
  });

  cleanTest('links that lead out, while the others stay links', async ({ box }) => {
    project(box, { 'src/a': 'inside' });
    box.write('shop-private/notes', 'outside');
    const links = {
      near: 'src/a',
      absolute: box.path('shop/src/a'),
      around: '../shop/src',
      dangling: 'later',
      loop: 'loop',
      out: '../shop-private',
      through: 'out/notes',
      lost: '../nothing',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, box.path(`shop/${name}`));
    const { entries, others } = await pack(box);
    const stored = Object.entries(entries).filter(([, { mode }]) => mode >> 12 === 0o12);
    expect(Object.fromEntries(stored.map(([name, { text }]) => [name, text]))).toEqual({
      near: 'src/a',
      absolute: 'src/a',
      around: 'src',
      dangling: 'later',
      loop: 'loop',
    });
    expect(others).toEqual({ out: 'outside_link', through: 'outside_link', lost: 'outside_link' });
  });

  test("pipes, unreadable files and names that a zip can't hold, each named", async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'setpriv');
    // Root reads everything until it gives up these rights.
    if (process.getuid?.() === 0) box.tiller.unshift('setpriv', '--bounding-set=-dac_override,-dac_read_search');
    const kept = ['a b', 'line\nbreak', '茶.txt'];
    project(box, empty(...kept, 'back\\slash', 'locked', 'shut/a', '.env\x1b[2J'));
    writeFileSync(Buffer.concat([Buffer.from(box.path('shop/caf')), Buffer.from([0xe9])]), '');
    execFileSync('mkfifo', [box.path('shop/pipe')]);
    for (const name of ['locked', 'shut']) chmodSync(box.path(`shop/${name}`), 0);
    const { files, others, keys } = await pack(box);
    chmodSync(box.path('shop/shut'), 0o700);
    expect(files).toEqual(kept);
    expect(keys).toEqual({ '.env\\u001b[2J': 'env_file' });
    expect(others).toEqual({
      'back\\slash': 'odd_name',
      'caf\\xe9': 'odd_name',
      locked: 'unreadable',
      shut: 'unreadable',
      pipe: 'special_file',
    });
    chmodSync(box.path('shop'), 0o500);
    expect(await box.json('pack', 'shop/shut')).toMatchObject({ error: 'permission_denied' });
    chmodSync(box.path('shop'), 0o700);
  });

  test("Tiller's config folder", async ({ box }) => {
    box.config = box.path('shop/state');
    project(box, empty('a'));
    expect(await pack(box)).toMatchObject({ files: ['a'], others: { state: 'tiller_config' } });
  });
});

cleanTest('modes and empty folders are kept, and the archive is private', async ({ box }) => {
  utimesSync(box.write('shop/run.sh', 'true', 0o700), 0, 0);
  mkdirSync(box.path('shop/uploads'), 0o700);
  expect((await pack(box)).entries).toMatchObject({ 'run.sh': { mode: 0o100700 }, 'uploads/': { mode: 0o40700 } });
  expect(statSync(box.path('shop.zip')).mode & 0o777).toBe(0o600);
});

test('without git it packs, and says what that changes', async ({ box }) => {
  project(box, empty('.git/HEAD', 'a'));
  const run = await finish(box.spawn(['pack', 'shop'], { PATH: box.path('no-programs') }));
  expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining('git is missing') });
  expect((await unzip(run.stdout.trim())).files).toEqual(['a']);
});

cleanTest("runs no program that the repository's settings name", async ({ box, task, skip }) => {
  needs({ task, skip }, 'git');
  box.write('shop/monitor', '#!/bin/sh\ntouch "$HOME/ran"\n', 0o755);
  commit(box, 'Start');
  git(box, 'shop', 'config', 'core.fsmonitor', './monitor');
  expect((await pack(box)).files).toEqual(['monitor']);
  expect(existsSync(box.path('ran'))).toBe(false);
});

cleanTest("the description reads each kind of manifest, and the project's words stay text", async ({ box }) => {
  project(box, {
    'package.json': JSON.stringify({ name: 5, description: 'a`\n\n# Owned <img src=x>', scripts: null }),
    'pyproject.toml': '[tool.x]\nname = "no"\n[project]\nname = "snake"\ndescription = \'Hisses\'\n',
    'Cargo.toml': '[package]\nname = "crab"\n',
    'go.mod': 'module example.com/gopher\n',
    'pubspec.yaml': 'name: bird\ndescription: >\n  Flies\n  far\ndependencies:\n  flutter:\n    sdk: flutter\n',
    Makefile: 'test: all\n\ttrue\nrun := 1\n',
  });
  const { about } = await pack(box);
  const parts = ['`snake`, `Hisses`', '`crab`', 'cargo test', '`example.com/gopher`', '`bird`, `Flies far`'];
  for (const part of [...parts, 'flutter run', 'make\nmake test\n', '`` a` # Owned <img src=x> ``'])
    expect(about).toContain(part);
});

cleanTest('refuses what is no project or too large, with the cause, and writes nothing', async ({ box }) => {
  truncateSync(box.write('heavy/film', ''), 257 * 1024 * 1024);
  symlinkSync(box.home, box.path('alias'));
  const cases = [
    [[], 'not_a_project', 'is the home folder'],
    [['alias'], 'not_a_project', 'is the home folder'],
    [[dirname(box.home)], 'not_a_project', 'holds the home folder'],
    [['/'], 'not_a_project', 'whole disk'],
    [['config/mailbox'], 'not_a_project', 'config folder'],
    [['absent'], 'folder_not_found', 'absent'],
    [['heavy/film'], 'folder_not_found', 'is no folder'],
    [['heavy'], 'project_too_large', '256 MiB'],
  ] as const;
  for (const [args, error, cause] of cases)
    expect(await box.json('pack', ...args)).toMatchObject({ error, message: expect.stringContaining(cause) });
  expect(leftovers(box)).toEqual([]);
});

cleanTest('refuses a project of too many files, and writes nothing', RELEASE, async ({ box }) => {
  mkdirSync(box.path('many'));
  for (let number = 0; number <= 20_000; number++) writeFileSync(box.path(`many/${number}`), '');
  expect(await box.json('pack', 'many')).toMatchObject({
    error: 'project_too_large',
    message: expect.stringContaining('20000 files'),
  });
  expect(leftovers(box)).toEqual([]);
});

describe('between the search for keys and the writing', () => {
  function packWith(box: Sandbox, meanwhile: () => void, signal?: AbortSignal) {
    project(box, { a: ' '.repeat(KEY.length), b: 'b' });
    const deadline = new (class extends Deadline {
      override step(description: string): void {
        if (description.startsWith('writing')) meanwhile();
      }
    })(20_000, signal);
    const services = { config: new ConfigFolder(box.config), env: box.env, events: { emit() {} } };
    return packProject(box.path('shop'), services, deadline);
  }

  cleanTest('a file that is rewritten fails the archive, and nothing is left', async ({ box }) => {
    await expect(packWith(box, () => box.write('shop/a', KEY))).rejects.toMatchObject({ code: 'project_changed' });
    expect(leftovers(box)).toEqual([]);
  });

  cleanTest('a file that grows is stored as it was searched', async ({ box }) => {
    const { path } = await packWith(box, () => appendFileSync(box.path('shop/b'), ` ${KEY}`));
    expect((await unzip(path)).entries.b?.text).toBe('b');
  });

  cleanTest('a cancelled call leaves nothing', async ({ box }) => {
    const cancel = new AbortController();
    await expect(packWith(box, () => cancel.abort(), cancel.signal)).rejects.toMatchObject({ code: 'cancelled' });
    expect(leftovers(box)).toEqual([]);
  });
});
