import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { Project } from '../support/project.ts';
import { releaseIf } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { sharedTest as test, type Win } from '../support/window.ts';

const COPY = '.local/share/tiller/copies/shop-copy-1';

/** Closes the copy's tab, and gives the event that says what became of the copy. */
async function close(win: Win) {
  await win.do('tab.close');
  return (await win.events(/copy\.(kept|removed)/)).at(-1);
}

describe('a copy with ignored files', () => {
  test("is kept, with the reason, while one of them can't be made again", async ({ win, box }) => {
    const project = new Project(box).commit({ '.gitignore': '.env*\n*.db\ndata/\nvendor/\nlink\n', 'app/build/a': '' });
    project.write('.git/info/exclude', 'notes\n');
    box.write('.config/git/ignore', '*.mine\n');
    project.write('.env', 'the project');
    await win.do('tab.new:shop');
    await win.do('copy.new');
    const files = ['.env', 'dev.db', 'app/build/.env.local', 'data/deep/one', 'notes', 'new/a.mine', 'vendor/patched'];
    for (const file of files) box.write(`${COPY}/${file}`, 'the  copy !');
    writeFileSync(Buffer.concat([Buffer.from(box.path(`${COPY}/`)), Buffer.from('\xff\n.db', 'latin1')]), 'odd');
    symlinkSync('/somewhere/else', box.path(`${COPY}/link`));
    const { kind, reason } = (await close(win)) ?? {};
    expect(kind).toBe('copy.kept');
    expect(String(reason).split(': ')[1]?.split(', ').sort()).toEqual(
      [...files.with(3, 'data/').with(6, 'vendor/'), '\ufffd\\x0a.db', 'link'].sort(),
    );
    for (const file of files) expect(box.read(`${COPY}/${file}`)).toBe('the  copy !');
  });

  test("is removed when they are dependencies, output, caches, or the project's own", async ({ win, box }) => {
    const made = [
      ...['node_modules/a/.env', 'web/node_modules/b', 'web/dist/a.js', 'target/debug/a', 'a/__pycache__/a.pyc'],
      ...['py/pyvenv.cfg', 'any/CACHEDIR.TAG', 'php/vendor/a', 'net/obj/a', 'a.o', '.DS_Store', 'data/__pycache__/a'],
    ];
    const rules = 'node_modules dist target __pycache__ py any vendor obj *.o .DS_Store data .env* empty';
    const project = new Project(box).commit({
      '.gitignore': rules.replaceAll(' ', '\n'),
      'php/composer.json': '',
      'net/a.csproj': '',
    });
    for (const file of ['.env', '.env.linked', 'data/seed']) project.write(file, 'the project');
    await win.do('tab.new:shop');
    await win.do('copy.new');
    for (const file of [...made, '.venv/lib/a', '.env', 'data/seed']) box.write(`${COPY}/${file}`, 'the project');
    box.write(`${COPY}/.venv/.gitignore`, '# By a tool\n*\n');
    mkdirSync(box.path(`${COPY}/empty`));
    symlinkSync(`${project.path}/.env.linked`, box.path(`${COPY}/.env.linked`));
    expect(await close(win)).toMatchObject({ kind: 'copy.removed' });
    expect([existsSync(box.path(COPY)), project.read('.env.linked')]).toEqual([false, 'the project']);
  });
});

const REFUSE = 'echo "refused in $(basename "$PWD")" >&2; exit 1\n';

/** The layouts that these tools leave, with scripts of our own. */
const LAYOUTS: Record<string, { hooksPath: string; tracked: Record<string, string>; local: Record<string, string> }> = {
  'husky 9': {
    hooksPath: '.husky/_',
    tracked: { '.husky/pre-commit': REFUSE },
    local: { '.husky/_/.gitignore': '*', '.husky/_/pre-commit': '#!/bin/sh\nexec sh "$(dirname "$0")/../pre-commit"' },
  },
  'husky 8': {
    hooksPath: '.husky',
    tracked: { '.husky/pre-commit': `#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n${REFUSE}` },
    local: { '.husky/_/.gitignore': '*', '.husky/_/husky.sh': ':' },
  },
  'a folder ignored by a rule that is not committed': {
    hooksPath: './tools/my hooks/',
    tracked: { a: '' },
    local: { '.gitignore': 'tools', 'tools/my hooks/pre-commit': `#!/bin/sh\n${REFUSE}` },
  },
  "a folder of git's own": {
    hooksPath: '.git/hooks',
    tracked: { a: '' },
    local: { '.git/hooks/pre-commit': `#!/bin/sh\n${REFUSE}` },
  },
  'a folder beside the project': {
    hooksPath: '../my "hooks"',
    tracked: { a: '' },
    local: { '../my "hooks"/pre-commit': `#!/bin/sh\n${REFUSE}` },
  },
};

function projectWith(box: Sandbox, layout: string) {
  const { hooksPath = '', tracked = {}, local = {} } = LAYOUTS[layout] ?? {};
  const project = new Project(box);
  for (const [file, text] of Object.entries(tracked)) project.write(file, text, 0o755);
  project.commit({});
  const install = () => {
    for (const [file, text] of Object.entries(local)) project.write(file, text, 0o755);
    project.git('config', 'core.hooksPath', hooksPath);
  };
  return { project, install };
}

const commitIn = (box: Sandbox) =>
  spawnSync('git', ['commit', '--allow-empty', '-m', 'Work'], { cwd: box.path(COPY), env: box.env, encoding: 'utf8' })
    .stderr;

describe("the project's hooks", () => {
  for (const layout of Object.keys(LAYOUTS)) {
    test(
      `run in a copy, which can still be removed: ${layout}`,
      releaseIf(!/husky 9|beside/.test(layout)),
      async ({ win, box }) => {
        const { project, install } = projectWith(box, layout);
        install();
        const config = project.read('.git/config');
        await win.do('tab.new:shop');
        await win.do('copy.new');
        expect(commitIn(box)).toBe('refused in shop-copy-1\n');
        box.write(`${COPY}/new`, '');
        expect((await box.json('do', 'review.commit:Work')).message).toContain('refused in shop-copy-1');
        rmSync(box.path(`${COPY}/new`));
        expect(project.git('config', 'core.hooksPath')).toBe(`${LAYOUTS[layout]?.hooksPath}\n`);
        if (!/^\.(\.|git)\//.test(LAYOUTS[layout]?.hooksPath ?? '')) expect(project.read('.git/config')).toBe(config);
        for (const file of Object.keys(LAYOUTS[layout]?.local ?? {})) project.write(file, `${project.read(file)}\n`);
        expect(await close(win)).toMatchObject({ kind: 'copy.removed' });
        expect(project.read('.git/config')).toBe(config);
      },
    );
  }

  test("of a folder outside the copy follow the project's setting", async ({ win, box }) => {
    const { project, install } = projectWith(box, 'a folder beside the project');
    install();
    await win.do('tab.new:shop');
    await win.do('copy.new');
    project.git('config', '--unset', 'core.hooksPath');
    await win.do('copy.open:copy-1');
    expect(commitIn(box)).toBe('');
  });

  test('reach an older copy when a block opens in it, and follow the project unless edited', async ({ win, box }) => {
    const { project, install } = projectWith(box, 'husky 9');
    await win.do('tab.new:shop');
    await win.do('copy.new');
    install();
    project.write('.husky/_/edited', 'first');
    await win.do(`tab.new:${box.path(COPY)}`);
    await expect.poll(() => existsSync(box.path(`${COPY}/.husky/_/pre-commit`))).toBe(true);
    expect(commitIn(box)).toBe('refused in shop-copy-1\n');
    box.write(`${COPY}/.husky/_/edited`, 'mine');
    project.write('.husky/_/edited', 'second');
    project.write('.husky/_/pre-commit', '#!/bin/sh\necho newer >&2; exit 1');
    await win.do('copy.open:copy-1');
    expect([commitIn(box), box.read(`${COPY}/.husky/_/edited`)]).toEqual(['newer\n', 'mine']);
    expect(execFileSync('git', ['status', '--porcelain'], { cwd: box.path(COPY), env: box.env })).toHaveLength(0);
  });
});
