import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { AppTools, refIn } from '../support/app-tools.ts';
import { needs } from '../support/needs.ts';
import { Bridge, runtimeTest } from '../support/web.ts';

const test = runtimeTest.extend<{ tools: AppTools }>({
  tools: async ({ bridge }, use) => use(new AppTools(bridge.agent)),
});

const PASSWORD = 'c0rrect horse';

const LOGIN = `<label>Password <input type="password" id="word"></label>
  <button id="go" onclick="this.after(word.value.length === 13 ? 'Welcome back' : 'Wrong')">Sign in</button>`;

const signIn = (value: string) => [
  { action: 'inputText', selector: { label: 'Password' }, value },
  { action: 'tap', selector: { text: 'Sign in' } },
];

test("what the tools did on TodoMVC becomes a goal's check", async ({ tools, site, bridge, agent, box }) => {
  const field = refIn(await tools.open(site.todomvc('react')), 'What needs to be done?');
  const add = (value: string) => [
    { action: 'inputText', selector: field, value },
    { action: 'pressKey', key: 'Enter' },
  ];
  await tools.act(...add('Buy milk'), ...add('Walk the dog'));
  await tools.look({ find: 'milk' });
  // A single command on the same browser is a part of the record too.
  await bridge.call('web-click', { selector: { role: 'checkbox', within: { text: 'Buy milk' } } });
  expect(await box.json('runtime', 'status')).toMatchObject({ operations: 0 });

  const { script, stepCount, warnings } = await bridge.call('intent', { operation: 'export' });
  expect({ stepCount, warnings }).toEqual({ stepCount: 6, warnings: undefined });
  expect(script.source).toContain('expect("Walk the dog")');
  const { goal_id } = await agent.call('os_goal_start', {
    objective: 'Keep the list working',
    cwd: dirname(box.write('shop/README.md', 'A list.')),
    acceptance_criteria: [{ text: 'Items can be added and ticked', check: { script } }],
  });
  expect(await agent.call('os_goal_update', { goal_id, status: 'completed' })).toMatchObject({
    status: 'completed',
    proof: 'verified',
  });

  const broken = { ...script, inputs: { url: site.page('<h1>Down for repairs</h1>') } };
  const source = script.source.replace('timeoutMs: 10000', 'timeoutMs: 100');
  expect(await bridge.script(source, { ...broken, source })).toMatchObject({ status: 'failed' });
});

test.for(['javascript', 'python'])(
  'an export in %s has the conditions, and no password',
  async (language, { tools, site, bridge, box, task, skip }) => {
    if (language === 'python') needs({ task, skip }, 'python3');
    const url = site.page(`${LOGIN}<script>report(matchMedia('(prefers-color-scheme: dark)').matches)</script>`);
    await tools.open({
      url,
      emulate: { colorScheme: 'dark' },
      credentials: { username: 'ada', password: 'b4sic word' },
    });
    const reply = await tools.act(...signIn(PASSWORD), { action: 'evaluate', script: 'word.value' });
    expect(reply).toContain('Welcome back');
    expect(reply).not.toContain(PASSWORD);
    await tools.act({ action: 'close' });

    const { script, requiredInputs, status } = await bridge.call('intent', { operation: 'export', language });
    expect({ requiredInputs, status }).toEqual({ requiredInputs: ['secret1', 'secret2'], status: 'completed' });
    const outputDir = join(box.home, `proof-${language}`);
    await bridge.call('evidence', { operation: 'export', namespace: 'intent', outputDir });
    expect(readFileSync(join(outputDir, 'report.html'), 'utf8')).toContain('Sign in');
    const run = await bridge.script(script.source, { ...script, inputs: { secret1: 'b4sic word', secret2: PASSWORD } });
    expect(run).toMatchObject({ status: 'completed', rollingSummary: { assertions: { passed: 1 } } });
    expect(site.reports.filter((it) => it === 'true')).toHaveLength(2);
    expect([PASSWORD, 'b4sic word'].flatMap((word) => box.filesHolding(word))).toEqual([]);
  },
);

test('points, the wheel, boxes and typing at the focus are done again', async ({ tools, site, bridge }) => {
  await tools.open(
    site.page(`<canvas style="display:block" onclick="report('click')" onwheel="report('wheel')"
      onpointerup="report('up at ' + event.clientX)"></canvas>
      <label><input type="checkbox" onchange="report(this.checked)"> Agree</label>
      <label>Name <input oninput="greeting.textContent = 'Hello ' + this.value"></label><p id="greeting"></p>`),
  );
  await tools.act(
    { action: 'tap', x: 40, y: 40 },
    { action: 'scrollBy', x: 40, y: 40, deltaY: 100 },
    { action: 'drag', x: 40, y: 40, toX: 90, toY: 40 },
    { action: 'check', selector: { label: 'Agree' } },
    { action: 'uncheck', selector: { label: 'Agree' } },
    { action: 'tap', selector: { label: 'Name' } },
    { action: 'inputText', value: 'Ada' },
  );
  const done = site.reports.splice(0);
  expect(done).toEqual(expect.arrayContaining(['up at 40', 'wheel', 'up at 90', 'true', 'false']));
  const { script } = await bridge.call('intent', { operation: 'export' });
  expect(script.source).toContain('expect("Hello Ada")');
  expect(await bridge.script(script.source, script)).toMatchObject({ status: 'completed' });
  expect(site.reports.toSorted()).toEqual(done.toSorted());
});

test('an export begins at the site that was opened last, and not at the one before', async ({
  tools,
  site,
  bridge,
}) => {
  await tools.open('data:text/html,<h1>Elsewhere</h1>');
  await tools.open({ url: site.page('<h1>Down for repairs</h1>'), emulate: { colorScheme: 'dark' } });
  const { script } = await bridge.call('intent', { operation: 'export' });
  expect(script.source).not.toContain('Elsewhere');
  const url = site.page(`<script>report('dark ' + matchMedia('(prefers-color-scheme: dark)').matches)</script>`);
  expect(await bridge.script(script.source, { ...script, inputs: { url } })).toMatchObject({ status: 'completed' });
  expect(site.reports).toEqual(['dark true']);
});

test('a Script calls the same commands, within its permissions', async ({ site, bridge, box }) => {
  const source = `module.exports = async (ctx) => {
    const { target } = (await ctx.call('open', { url: ctx.inputs.url })).result;
    const refused = await ctx.call('act', { target, actions: [{ action: 'tap', selector: { text: 'Sign in' } }, { action: 'evaluate', script: '1' }] });
    await ctx.call('act', { target, actions: [
      { action: 'inputText', selector: { label: 'Password' }, value: ['s3cret', 'passw0rd'].join('').slice(1) },
      { action: 'tap', selector: { text: 'Sign in' } },
    ] });
    const { result, evidence } = await ctx.call('look', { find: 'Welcome' }, { target });
    await ctx.assert({ name: 'It lets us in', condition: result.summary.nodes.length === 1, evidence });
    return refused.result.permission;
  };`;
  const run = await bridge.script(source, { inputs: { url: site.page(LOGIN) } });
  expect(run).toMatchObject({ result: 'app.test', rollingSummary: { assertions: { passed: 1 } } });
  expect(site.reports.filter((it) => it === 'go')).toHaveLength(1);
  expect(box.filesHolding('3cretpassw0rd')).toEqual([]);
  expect(await bridge.attempt('look')).toMatchObject({ error: 'target_required' });
});

test('a profile is taken over from a client that has exited, and not from one that runs', async ({
  tools,
  site,
  box,
}) => {
  const url = site.page("<script>document.write('Visit ' + (localStorage.n = +(localStorage.n ?? 0) + 1))</script>");
  const earlier = await box.agent();
  await new AppTools(earlier).open({ url, profile: 'work' });
  expect((await tools.attempt('open', { url, profile: 'work' })).text).toContain('profile_in_use');
  await earlier.close();
  expect(await tools.open({ url, profile: 'work' })).toContain('"Visit 2"');
  expect((await new Bridge(tools.agent).call('web-sessions')).sessions).toHaveLength(1);
});
