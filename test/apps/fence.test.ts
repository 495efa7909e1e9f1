import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { test as labTest } from '../support/lab.ts';
import { missing, needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { type Sandbox, sharedTest } from '../support/sandbox.ts';
import { Site } from '../support/site.ts';
import { Bridge, type Page, TODOMVC } from '../support/web.ts';

const REFUSED = { ok: false, error: 'guard_refused', kind: 'outside', dispatched: false };
const PAGE = '<a id="get" download="../../notes.txt" href="data:text/plain,fetched">Get</a>';
const GET = { selector: { text: 'Get' } };

/** A project, with a link that leads out of it, and a file of the person's beside it. */
function makeProject(box: Sandbox): string {
  box.write('shop/.git/HEAD', '');
  box.write('private/notes.png', 'mine');
  symlinkSync(box.path('private'), box.path('shop/out'));
  symlinkSync(box.path('private/new.png'), box.path('shop/dangling.png'));
  return box.path('shop');
}

function expectUntouched(box: Sandbox): void {
  expect([readdirSync(box.path('private')), box.read('private/notes.png')]).toEqual([['notes.png'], 'mine']);
}

const test = sharedTest.extend<{ $file: { site: Site; opened: Page | undefined }; $test: { page: Page } }>({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const site = await Site.start(TODOMVC);
      await use(site);
      await site.close();
    },
    { scope: 'file' },
  ],
  opened: [
    async ({ box, site }, use) => {
      const bridge = new Bridge(await box.agent({ cwd: makeProject(box) }));
      await use(missing('chromium') ? undefined : await bridge.open(site.page(PAGE)));
    },
    { scope: 'file' },
  ],
  async page({ opened, box, site, task, skip }, use) {
    needs({ task, skip }, 'chromium');
    box.write('private/notes.png', 'mine');
    site.reports.length = 0;
    if (opened) await use(opened);
  },
});

const flagsOf = ({ target }: Page) => [
  '--session-id',
  `${target.sessionId}`,
  '--runtime-epoch',
  `${target.runtimeEpoch}`,
];

const shooting = (outFile: string) =>
  `module.exports = async (ctx) => (await ctx.call('web-screenshot', { outFile: ${JSON.stringify(outFile)} })).error`;

test("an agent's screenshots and downloads stay in its project, however the path is written", async ({
  page,
  box,
  site,
}) => {
  box.settings({});
  const outside = [box.path('private/notes.png'), '../private/notes.png', '~/private/notes.png', 'out/notes.png'];
  for (const outFile of [...outside, 'dangling.png', box.path('config/settings.json')])
    expect(await page.attempt('web-screenshot', { outFile }), outFile).toMatchObject({ ...REFUSED, field: 'outFile' });
  expect(await page.attempt('web-download', { ...GET, outFile: 'out/got.txt' })).toMatchObject(REFUSED);
  const action = { action: 'download', ...GET, outFile: '~/private/got.txt' };
  expect(await page.bridge.attempt('act', { target: page.target, action })).toMatchObject({
    ...REFUSED,
    field: 'action.outFile',
  });
  expect([site.reports, box.read('config/settings.json')]).toEqual([[], '{}']);
  expectUntouched(box);

  for (const _ of [1, 2]) await page.call('web-screenshot', { outFile: '~/shop/shot.png' });
  await page.call('web-download', { ...GET, outFile: 'got.txt' });
  expect([box.read('shop/shot.png').slice(1, 4), box.read('shop/got.txt')]).toEqual(['PNG', 'fetched']);
  expect((await page.call('web-download', GET)).path).toMatch(/\/artifacts\/download-\w+\/[^/]+$/);
  expect(await page.attempt('web-screenshot', { outFile: 'got.txt' })).toMatchObject({ error: 'output_exists' });
  expect(box.read('shop/got.txt')).toBe('fetched');
});

test("so do an Intent's files, its agent module's, and its archive", async ({ page, box, site }) => {
  const { bridge, target } = page;
  const start = { operation: 'start', goal: 'Get it', target };
  expect(await bridge.attempt('intent', { ...start, recordingDir: 'out/film' })).toMatchObject(REFUSED);
  const intent = await page.intent();
  const action = { action: 'download', ...GET, outFile: '../private/got.txt' };
  expect(await intent.attempt(action)).toMatchObject({ ...REFUSED, field: 'decision.action.outFile' });
  const archive = { operation: 'export', namespace: 'intent', operationId: intent.id };
  expect(await bridge.attempt('evidence', { ...archive, outputDir: '~/private/proof' })).toMatchObject(REFUSED);

  // The person's Intent starts its paths in the person's folder.
  const theirs = await box.runWith(
    ['app', 'intent', '--operation', 'start', '--goal', 'Get', '--target', JSON.stringify(target)],
    {},
    box.path('private'),
  );
  const decision = { decisionId: 'd', basedOnRevision: 1, agentDecision: 'act', action };
  expect(
    await bridge.attempt('intent', {
      operation: 'decide',
      operationId: JSON.parse(theirs.stdout).value.operationId,
      decision: { ...decision, action: { ...action, outFile: 'got.txt' } },
    }),
  ).toMatchObject(REFUSED);

  const agentModule = box.write('shop/agent.js', `exports.decide = () => (${JSON.stringify(decision)})`);
  const autonomy = { mode: 'autonomous', agentModule, budget: { allowlist: ['download'] } };
  expect((await bridge.attempt('intent', { ...start, ...autonomy })).message).toContain('outside the project');
  expect(site.reports).toEqual([]);
  expectUntouched(box);
});

test("so do a Script's, in whatever folder it runs, and as a goal's check", async ({ page, box }) => {
  const { bridge, target } = page;
  const spec = { schemaVersion: 'aab.code-script/v1', language: 'javascript', target, cwd: box.path('private') };
  expect((await bridge.script(shooting('notes.png'), spec)).result).toBe('guard_refused');
  const script = { ...spec, source: shooting('notes.png') };
  expect(await bridge.attempt('script', { operation: 'start', script, recordingDir: 'out/film' })).toMatchObject(
    REFUSED,
  );
  const { goal_id } = await bridge.agent.call('os_goal_start', {
    objective: 'Shoot',
    acceptance_criteria: [{ text: 'It is shot', check: { script } }],
  });
  expect(await bridge.agent.attempt('os_goal_update', { goal_id, status: 'completed' })).toMatchObject({
    criteria: [{ detail: expect.stringContaining('made no assertion') }],
  });
  expectUntouched(box);
});

test('`tiller app` is bound when an agent runs it, also after a cd, and never for a person', async ({ page, box }) => {
  const words = ['app', 'web-screenshot', ...flagsOf(page), '--out-file', 'notes.png'];
  const inPrivate = (env: Record<string, string>, args = words) => box.runWith(args, env, box.path('private'));
  expect((await inPrivate({ CLAUDECODE: '1', CLAUDE_PROJECT_DIR: box.path('shop') })).stdout).toContain(
    'guard_refused',
  );
  const line = [...box.tiller, ...words].map((word) => `'${word}'`).join(' ');
  expect((await page.bridge.agent.run(`cd ../private && ${line}`)).output).toContain('guard_refused');
  expectUntouched(box);

  expect((await inPrivate({})).code).toBe(0);
  expect(box.read('private/notes.png')).toContain('PNG');
  const script = { schemaVersion: 'aab.code-script/v1', language: 'javascript', target: page.target };
  const spec = JSON.stringify({ ...script, source: shooting('~/elsewhere.png') });
  await inPrivate({}, ['app', 'script', '--operation', 'start', '--wait-ms', '45000', '--script', spec]);
  expect(existsSync(box.path('elsewhere.png'))).toBe(true);
});

labTest("a phone's screenshots and recordings stay in the project too", RELEASE, async ({ lab, box }) => {
  const { phone, handset } = await lab.android();
  const bridge = new Bridge(await box.agent({ cwd: makeProject(box) }));
  const before = phone.commands.length;
  for (const [command, args] of [
    ['screenshot', { artifactDir: 'out' }],
    ['screenshot', { outFile: 'out/notes.png' }],
    ['install-apk', { apkPath: 'app.apk', recordingDir: 'out/film' }],
  ] as const)
    expect(await bridge.attempt(command, { serial: handset.target.serial, ...args })).toMatchObject(REFUSED);
  expect(phone.commands).toHaveLength(before);
  expectUntouched(box);
});
