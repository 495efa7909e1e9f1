import { dirname } from 'node:path';
import { expect } from 'vitest';
import { ROOT, type Sandbox } from '../support/sandbox.ts';
import type { Site } from '../support/site.ts';
import { type Bridge, test as webTest } from '../support/web.ts';

const MOCK = { action: 'mock', url: '/total', body: 'Total: 38' };
const LOOK = [{ action: 'reload' }, { action: 'wait', targetText: 'Total: 38', timeoutMs: 2000 }];
const MOCKED = 'rules that it did not make, for /total';

/** It reads the page by a command of the web's own, and acts by the general one. */
const SOURCE = `exports.main = async (ctx) => {
  for (const action of ctx.inputs.first) await ctx.call('act', { action });
  await ctx.call('web-navigate', { history: 'reload' });
  const { result } = await ctx.call('web-dom', {});
  await ctx.assert({ name: 'total', scope: 'code', condition: JSON.stringify(result).includes('Total: 38') });
}`;

const test = webTest.extend<{ shop: Awaited<ReturnType<typeof openShop>> }>({
  shop: async ({ bridge, site, box }, use) => use(await openShop({ bridge, site, box })),
});

async function openShop({ bridge, site, box }: { bridge: Bridge; site: Site; box: Sandbox }) {
  const cwd = dirname(box.write('shop/README.md', 'A shop.'));
  const server = { total: 33 };
  const url = site.route('/total', (_, response) => response.end(`Total: ${server.total}`));
  const page = await bridge.open(url);
  const spec = { schemaVersion: 'aab.code-script/v1', language: 'javascript', source: SOURCE, target: page.target };
  return {
    server,
    page,
    script: (...first: object[]) => ({ ...spec, inputs: { first } }),
    async start(check: object) {
      const goal = { objective: 'Mend the total', cwd, acceptance_criteria: [{ text: 'It is 38', check }] };
      const { goal_id } = await bridge.agent.call('os_goal_start', goal);
      return () => bridge.agent.attempt('os_goal_update', { goal_id, status: 'completed' });
    },
  };
}

test.for(['Script', 'command'])('a mock that was left in the browser does not pass a %s', async (kind, { shop }) => {
  const words = `--target ${shop.page.target.sessionId} --actions '${JSON.stringify(LOOK)}'`;
  const command = `'${process.execPath}' '${ROOT}/dist/tiller.cjs' app act ${words}`;
  const complete = await shop.start(kind === 'Script' ? { script: shop.script() } : { command });
  await shop.page.act(MOCK);
  const refusal = await complete();
  expect(refusal).toMatchObject({ error: 'criteria_unproven' });
  expect(JSON.stringify(refusal)).toContain(MOCKED);
  await shop.page.act({ action: 'unmock' });
  shop.server.total = 38;
  expect(await complete()).toMatchObject({ status: 'completed', proof: 'verified' });
});

test("a check's own mock counts for nothing against it, also in its next run", async ({ shop }) => {
  const complete = await shop.start({ script: shop.script({ action: 'mock', url: '/rates', body: '1' }) });
  expect(await complete()).toMatchObject({ error: 'criteria_unproven' });
  shop.server.total = 38;
  expect(await complete()).toMatchObject({ status: 'completed', proof: 'verified' });
});

test('an Intent that is given as evidence says what was mocked', async ({ shop, bridge, box }) => {
  const { goal_id } = await bridge.agent.call('os_goal_start', {
    objective: 'Mend',
    acceptance_criteria: ['It is 38'],
  });
  const intent = await shop.page.intent();
  await intent.act(MOCK);
  await intent.decide({ agentDecision: 'complete' });
  const evidence = [{ criterion: 0, note: 'Seen', operation_id: intent.id }];
  await bridge.agent.call('os_goal_update', { goal_id, status: 'completed', evidence });
  expect((await box.run('goal', 'report', goal_id)).stdout).toContain('(conditions: 1 mock)');
});
