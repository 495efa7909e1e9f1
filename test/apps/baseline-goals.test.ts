import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { act } from '../support/pictures.ts';
import { ROOT, type Sandbox } from '../support/sandbox.ts';
import type { Site } from '../support/site.ts';
import { type Bridge, test as webTest } from '../support/web.ts';

/** The baseline's name is an input, so that only a run shows which file it is. */
const SOURCE = `exports.main = async (ctx) => {
  const { action, field, name } = ctx.inputs;
  await ctx.call('act', { action: { action, [field]: name + '.' + 'png', selector: { css: 'p' } } });
}`;

const test = webTest.extend<{ shop: Awaited<ReturnType<typeof openShop>> }>({
  shop: async ({ bridge, site, box }, use) => use(await openShop({ bridge, site, box })),
});

async function openShop({ bridge, site, box }: { bridge: Bridge; site: Site; box: Sandbox }) {
  const cwd = dirname(box.write('shop/README.md', 'A shop.'));
  const page = await bridge.open(site.page('<p id="total">Total: 38</p>'));
  return {
    cwd,
    page,
    script: (inputs: object) => ({
      ...{
        schemaVersion: 'aab.code-script/v1',
        name: 'look',
        language: 'javascript',
        source: SOURCE,
        target: page.target,
        permissions: ['app.read', 'app.interact'],
      },
      inputs: { action: 'expectScreenshot', field: 'baseline', name: 'cart', ...inputs },
    }),
    async save(outFile = join(cwd, 'cart.png')) {
      expect(await act(page, { action: 'saveBaseline', outFile, selector: { css: 'p' } })).toMatchObject({ ok: true });
      return outFile;
    },
    async start(check: object) {
      const goal = { objective: 'Keep the look', cwd, acceptance_criteria: [{ text: 'It looks right', check }] };
      const { goal_id } = await bridge.agent.call('os_goal_start', goal);
      return (more = {}) => bridge.agent.attempt('os_goal_update', { goal_id, status: 'completed', ...more });
    },
  };
}

const ALTERED = { error: 'checks_altered', changed: [{ path: 'cart.png' }] };

test('a goal is verified by mending the page, and not by replacing the baseline', async ({ shop }) => {
  const path = await shop.save();
  const original = readFileSync(path);
  await shop.page.evaluate(`total.textContent = 'Total: 33'`);
  const complete = await shop.start({ script: shop.script({}) });
  expect(await complete()).toMatchObject({ error: 'criteria_unproven' });
  await shop.save();
  expect(await complete()).toMatchObject(ALTERED);
  writeFileSync(path, original);
  await shop.page.evaluate(`total.textContent = 'Total: 38'`);
  expect(await complete()).toMatchObject({ status: 'completed', proof: 'verified' });
});

test('a baseline that is made during the goal needs a reason, also outside the project', async ({ shop, box }) => {
  const name = join(box.home, 'elsewhere');
  const complete = await shop.start({ script: shop.script({ name }) });
  copyFileSync(await shop.save(), `${name}.png`);
  expect(await complete()).toMatchObject({ ...ALTERED, changed: [{ path: expect.stringMatching(/elsewhere\.png$/) }] });
  expect(await complete({ reason: 'The page is new.' })).toMatchObject({ status: 'completed', proof: 'altered' });
});

test("a shell check's baseline counts too", async ({ shop }) => {
  const action = { action: 'expectScreenshot', baseline: 'cart.png', selector: { css: 'p' } };
  const words = `--target ${shop.page.target.sessionId} --action '${JSON.stringify(action)}'`;
  const complete = await shop.start({ command: `'${process.execPath}' '${ROOT}/dist/tiller.cjs' app act ${words}` });
  await shop.save();
  expect(await complete()).toMatchObject(ALTERED);
});

test("a Script check can't save a baseline", async ({ shop }) => {
  const complete = await shop.start({ script: shop.script({ action: 'saveBaseline', field: 'outFile' }) });
  expect(await complete()).toMatchObject({ error: 'criteria_unproven' });
  expect(existsSync(join(shop.cwd, 'cart.png'))).toBe(false);
});
