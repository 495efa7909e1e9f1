import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { ROOT } from '../support/sandbox.ts';
import { type Node, type RemoteIntent, refsOf, test, textsOf } from '../support/web.ts';

/** How often an exported Script is run. */
const REPLAYS = [
  { language: 'javascript', runs: 20 },
  { language: 'python', runs: 20 },
];

/** Adds three items, completes one and shows the active ones, by references alone, as a model would. */
async function workThrough(intent: RemoteIntent) {
  const nodes = (): Node[] => intent.last.summary.nodes;
  for (const value of ['Buy milk', 'Walk the dog', 'Call "Zoë"']) {
    const selector = { nodeRef: nodes().find(({ role }) => role === 'input')?.nodeRef };
    await intent.act({ action: 'inputText', selector, value });
    await intent.act({ action: 'pressKey', selector, key: 'Enter' });
  }
  const checkbox = nodes()[nodes().findIndex(({ text }) => text === 'Walk the dog') - 1];
  await intent.act({ action: 'tap', selector: { nodeRef: checkbox?.nodeRef } });
  await intent.act({ action: 'tap', selector: refsOf(intent.last.summary, 'Active')[0] });
  return intent.decide({ agentDecision: 'complete', reason: 'Two items are left.' });
}

describe.each(['vanillajs', 'react'] as const)('TodoMVC in %s', (app) => {
  test(
    'an Intent adds, completes and filters; its evidence verifies, and not after any byte is changed',
    releaseIf(app !== 'vanillajs'),
    async ({ bridge, site, box }) => {
      const intent = await (await bridge.open(site.todomvc(app))).intent({ goal: 'Keep a list' });
      const { status, summary } = await workThrough(intent);
      expect(status).toBe('completed');
      expect(textsOf(summary)).toEqual(expect.arrayContaining(['Buy milk', 'Call "Zoë"', '2 items left']));
      expect(textsOf(summary)).not.toContain('Walk the dog');

      const exported = {
        operation: 'export',
        namespace: 'intent',
        operationId: intent.id,
        outputDir: 'proof',
        includeRecordedPayloads: true,
      };
      const { archiveDir, manifestSha256, coverage } = await bridge.call('evidence', exported);
      expect(coverage.referenceClosure).toBe('complete');
      await box.run('runtime', 'stop');
      const verify = () => bridge.attempt('evidence', { operation: 'verify', archiveDir, manifestSha256 });
      expect(await verify()).toMatchObject({ ok: true, integrity: 'verified' });
      const files = readdirSync(archiveDir);
      expect(files).toEqual(
        expect.arrayContaining(['manifest.json', 'records.json', 'report.html', expect.stringMatching(/^payload-/)]),
      );
      for (const path of files.map((file) => join(archiveDir, file))) {
        const original = readFileSync(path);
        writeFileSync(
          path,
          original.map((byte, at) => (at === original.length >> 1 ? byte ^ 1 : byte)),
        );
        expect(await verify(), path).toMatchObject({ ok: false, error: expect.stringMatching(/_checksum_mismatch$/) });
        writeFileSync(path, original);
      }
      expect(box.runtimePid).toBeUndefined();
    },
  );

  for (const { language, runs } of REPLAYS)
    test(`its Script in ${language} passes ${runs} out of ${runs} times`, {
      timeout: 240_000,
      ...RELEASE,
    }, async ({ bridge, site, task, skip }) => {
      if (language === 'python') needs({ task, skip }, 'python3');
      const page = await bridge.open(site.todomvc(app));
      const intent = await page.intent();
      await workThrough(intent);
      const { script, source, warnings } = await intent.send('export', { language });
      expect(warnings).toBeUndefined();
      expect(source).not.toContain('nodeRef');

      // Once in a browser that the Script opens itself, and then on a target, where its work can be looked at.
      const start = (spec: object) => bridge.call('script', { operation: 'start', script: spec, waitMs: 45_000 });
      expect(await start(script)).toMatchObject({ status: 'completed' });
      expect((await bridge.call('web-sessions')).sessions).toHaveLength(1);
      for (let run = 0; run < runs; run++) {
        await page.call('web-storage', { operation: 'clear' });
        await page.call('web-navigate', { url: site.todomvc(app) });
        const { status, error, rollingSummary } = await start({ ...script, target: page.target });
        expect({ status, error }).toEqual({ status: 'completed', error: null });
        expect(rollingSummary.assertions).toEqual({
          passed: expect.toSatisfy((count) => count > 0),
          failed: 0,
          inconclusive: 0,
        });
        const [{ value }] = (await page.call('web-state', { area: 'local' })).items;
        const stored = JSON.parse(value);
        expect(stored.todos ?? stored).toMatchObject([
          { completed: false },
          { title: 'Walk the dog', completed: true },
          { completed: false },
        ]);
      }
    });
});

test("the skill file's examples run as written, in their order", async ({ agent, site, task, skip }) => {
  needs({ task, skip }, 'python3');
  const skill = readFileSync(join(ROOT, 'skills/tiller-apps/SKILL.md'), 'utf8');
  const known: Record<string, unknown> = { url: site.todomvc('vanillajs') };
  const values = [];
  for (const [, name = '', example = ''] of skill.matchAll(/```json (\w+)\n(.*?)```/gs)) {
    const request = JSON.parse(example, (_, value) => (/^<\w+>$/.test(value) ? known[value.slice(1, -1)] : value));
    const { isError, content } = await agent.client.callTool({ name, arguments: request });
    const text = content[0]?.type === 'text' ? content[0].text : '';
    expect(isError, text).toBe(false);
    const { control, value } = name === 'run' ? JSON.parse(text) : { control: undefined, value: text };
    known.ref = control?.source.ref ?? known.ref;
    values.push(value);
  }
  expect(values.slice(1)).toMatchObject([
    expect.stringContaining('"Buy milk"'),
    { source: expect.stringContaining('expect("Buy milk")') },
    { reportPath: expect.any(String) },
    expect.arrayContaining(['All', 'Active', 'Completed']),
    [{ groups: ['1'] }],
    { status: 'completed', result: { verdict: 'passed' } },
    expect.stringMatching(/^ok/),
  ]);
});
