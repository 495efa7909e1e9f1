// @module-tag release
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Store } from '../../src/project/snapshots/store.ts';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { FIXTURES, type Sandbox, test as sandboxTest } from '../support/sandbox.ts';
import { Win } from '../support/window.ts';

const COPY = '.local/share/tiller/copies/shop-till';

/** What `test/fixtures/released/write.cjs` notes of the data. `answers` are the release's own replies about it. */
interface Facts extends Record<'active' | 'finished' | 'snapshot' | 'intent' | 'script' | 'manifestSha256', string> {
  answers: { words: string[]; reply: { value?: object; report?: string } }[];
}

/** Unpacks the release's HOME into the box. Only its path, and the active goal's deadline, are changed. */
function unpack(box: Sandbox): Facts {
  execFileSync('tar', ['-xzf', join(FIXTURES, 'released/0.1.0.tar.gz'), '--no-same-owner', '-C', box.home]);
  const { home, active } = JSON.parse(box.read('facts.json'));
  for (const entry of readdirSync(box.home, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile() || !/\.jsonl?$|^(gitdir|\.git)$/.test(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(home, box.home));
  }
  const goal = `config/goals/${active}.jsonl`;
  box.write(goal, box.read(goal).replace(/(?<="deadlineAt":)\d+/, `${Date.now() + 600_000}`));
  // A project's snapshots are in a folder that is named by the project's path.
  const stores = box.path('config/data/snapshots');
  const { path } = new Store(new ConfigFolder(box.config), box.path('shop'), {});
  renameSync(join(stores, readdirSync(stores)[0] ?? ''), path);
  return JSON.parse(box.read('facts.json'));
}

const test = sandboxTest.extend<{ facts: Facts }>({ facts: ({ box }, use) => use(unpack(box)) });

test('output, a goal, snapshots, an Intent, a Script and a saved reply read as they did in the release', async ({
  box,
  facts,
}) => {
  const shop = new Project(box);
  for (const { words, reply } of facts.answers) {
    // An app command's envelope tells of the call itself.
    const { report, ...stored } = reply.value ? { value: reply.value, report: undefined } : reply;
    const answer = await shop.json(...words);
    expect.soft(answer, words.join(' ')).toMatchObject(stored);
    // A report is laid out anew, and keeps its verdict, its totals and its tables' rows.
    for (const line of report?.match(/^(## |\*\*Proof|Goal |\| ).*/gm) ?? [])
      expect.soft(answer.report).toContain(line);
  }
  expect((await box.json('runtime', 'status')).settings_problems ?? []).toEqual([]);
  expect((await box.run('events', '--no-follow')).stdout).toMatch(/"kind":"snapshot.taken".*"kind":"copy\./s);
});

test("a snapshot's store has the name that the release gave it", ({ box }) => {
  const names = execFileSync('tar', ['-tzf', join(FIXTURES, 'released/0.1.0.tar.gz')], { encoding: 'utf8' });
  const { path } = new Store(new ConfigFolder(box.config), '/tmp/tiller-released/shop', {});
  expect(names).toContain(`${path.slice(box.home.length + 1)}/`);
});

test('an active goal goes on, and is verified by the check that it was given', async ({ box, facts: { active } }) => {
  expect(await box.json('goal', 'status', active)).toMatchObject({ status: 'active', next_action: 'Write the till' });
  const complete = () => box.json('goal', 'update', active, '--status', 'completed');
  expect(await complete()).toMatchObject({ error: 'criteria_unproven' });
  box.write('shop/till.txt', '');
  expect(await complete()).toMatchObject({ status: 'completed', proof: 'verified' });
});

test('evidence is exported, and an archive of the release verifies', async ({ box, facts }) => {
  const evidence = async (...words: string[]) => (await box.json('app', 'evidence', '--operation', ...words)).value;
  const verify = (folder: string, hash: string) =>
    evidence('verify', '--archive-dir', folder, '--manifest-sha256', hash);
  expect(await verify('proof', facts.manifestSha256)).toMatchObject({ ok: true });
  for (const kind of ['intent', 'script'] as const) {
    const exported = await evidence('export', '--namespace', kind, '--operation-id', facts[kind], '--output-dir', kind);
    expect(await verify(kind, exported.manifestSha256)).toMatchObject({ ok: true });
    expect(box.read(`${kind}/report.html`)).toMatch(/Paid.*data:image\/jpeg|data:image\/jpeg.*Paid/s);
  }
  expect(JSON.parse(box.read('script/records.json'))).toEqual(JSON.parse(box.read('proof/records.json')));
});

test('a snapshot is restored, and an ignored file that it lacks stays', async ({ box, facts }) => {
  const shop = new Project(box);
  shop.write('code.txt', 'second');
  expect(await shop.json('snapshots', 'restore', facts.snapshot)).toMatchObject({ written: ['code.txt'], deleted: [] });
  expect([shop.read('code.txt'), shop.read('.env')]).toEqual(['first\n', 'PORT=1\n']);
});

test('setup is undone to the byte, by its record', async ({ box, facts: _ }) => {
  await box.cli('setup', 'cursor', '--remove');
  expect(box.read('.cursor/mcp.json')).toBe('{\n  "mcpServers": {   }\n}\n');
});

test('the window opens with its settings, its layout and its copy', async ({ box, facts: _, task, skip }) => {
  needs({ task, skip }, 'chromium', 'git');
  const win = new Win(box);
  await win.open();
  const copy = { path: box.path(COPY), branch: 'tiller/till' };
  expect(await win.state()).toMatchObject({
    theme: 'light',
    problems: [],
    tabs: [{ title: 'Saved', blocks: [{ view: 'terminal' }, { view: 'editor' }] }, { blocks: [{ copy }] }],
  });
});

test('a backup is restored into an empty config folder', async ({ box, facts }) => {
  const settings = box.read('config/settings.json');
  rmSync(box.config, { recursive: true });
  expect(await box.json('restore', box.path('backup.zip'))).toMatchObject({ ok: true });
  expect(box.read('config/settings.json')).toBe(settings);
  expect(box.read('config/layouts/main.json')).toContain('Saved');
  expect(await box.json('goal', 'status', facts.finished)).toMatchObject({ status: 'completed', proof: 'verified' });
});
