import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test as unitTest } from 'vitest';
import { commandsByName, operationOf } from '../../src/apps/commands/table.ts';
import { escapedSize } from '../../src/core/reply-size.ts';
import { cutToFit } from '../../src/mcp/cut.ts';
import { type AgentOptions, ERAS } from '../support/agent.ts';
import { CONTROL_TEXT, HOSTILE_TEXT, readWhole } from '../support/hostile-output.ts';
import { check } from '../support/property.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { Bridge, runtimeTest as test } from '../support/web.ts';

const LIMIT = 38_000;

/** Fails for a reply that Codex would cut. With Codex's full name, the server would run any Codex above the tests. */
async function limited(box: Sandbox, options: AgentOptions = {}) {
  const agent = await box.agent({ name: 'codex', ...options });
  const attempt = agent.attempt.bind(agent);
  agent.attempt = async (...call) => {
    const reply = await attempt(...call);
    expect(escapedSize(reply), call[0]).toBeLessThanOrEqual(LIMIT);
    return reply;
  };
  return agent;
}

test.for(ERAS)('a known client of the %s protocol reads all output in pages that fit', async (era, { box }) => {
  const agent = await limited(box, { era });
  const call = agent.call.bind(agent);
  expect(await readWhole(call, `cat '${box.write('hostile.txt', HOSTILE_TEXT)}'`)).toBe(HOSTILE_TEXT);
  expect(await readWhole(call, `cat '${box.write('control.txt', CONTROL_TEXT)}'`, 'raw')).toContain(CONTROL_TEXT);
});

test('an unknown client gets the page that it asks for', async ({ box, agent }) => {
  const command = `cat '${box.write('hostile.txt', HOSTILE_TEXT)}'`;
  expect(await agent.run(command, { max_bytes: 1_000_000 })).toMatchObject({ output: HOSTILE_TEXT, has_more: false });
});

test('a reply with no cursor keeps its facts, says what is cut, and is saved whole', async ({ box }) => {
  const agent = await limited(box);
  const session = await agent.open({ cols: 1000, rows: 200 });
  await agent.run(`cat '${box.write('hostile.txt', HOSTILE_TEXT)}'; (exit 3)`, { session_id: session.id });
  const screen = await session.read({ format: 'screen', max_bytes: 1_000_000 });
  expect(screen).toMatchObject({
    exit_code: 3,
    output: expect.stringContaining('characters cut'),
    cut: { fields: ['/output'] },
  });
  expect(JSON.parse(readFileSync(screen.cut.file, 'utf8')).output).toContain(`${'"'.repeat(1000)}\n`.repeat(29));
});

test('a list of goals that is too long keeps the active ones and the newest', async ({ box }) => {
  const agent = await limited(box);
  const client_id = 'lister';
  const { id: session_id } = await agent.open({ client_id });
  const ids: string[] = [];
  for (let n = 0; n < 4; n++) {
    const goal = { objective: '"'.repeat(1500), acceptance_criteria: ['It is done'], client_id };
    const { goal_id } = await agent.call('os_goal_start', { ...goal, ...(n > 0 && { session_id }) });
    if (n > 0) await agent.call('os_goal_update', { goal_id, status: 'cancelled', client_id });
    ids.push(goal_id);
  }
  const goals = [{ goal_id: ids[0] }, { goal_id: ids[3] }];
  expect(await agent.call('os_goal_status', { client_id })).toMatchObject({ goals, more_goals: 2 });
});

test('an error is flagged as one only while the client would show all of it', async ({ box }) => {
  const { client } = await box.agent({ name: 'claude-code' });
  const refuse = (length: number) => client.callTool({ name: 'os_run', arguments: { ['x'.repeat(length)]: 1 } });
  const content = [{ text: expect.stringMatching(/^\{"ok":false,"error":"unsupported_argument"/) }];
  expect(await refuse(10)).toMatchObject({ isError: true, content });
  expect(await refuse(10_000)).toMatchObject({ isError: false, content });
  expect(await refuse(100_000)).toMatchObject({ isError: false, content });
});

test("every app command's contract fits, and a query that is too wide is refused", async ({ box }) => {
  const agent = await limited(box);
  for (const [command, operations] of commandsByName) {
    for (const each of operations)
      await agent.call('capabilities', { command, operation: each.group && operationOf(each) });
  }
  const wide = await agent.attempt('capabilities', { includeOptions: true });
  expect(wide).toMatchObject({ error: 'discovery_output_too_large', limitBytes: LIMIT });
});

test("an app's streams come in pages that fit, and a larger value is saved", async ({
  box,
  site,
  bridge: _closesBrowsers,
}) => {
  const bridge = new Bridge(await limited(box));
  const page = await bridge.open(site.page('<p>Hello</p>'));
  await page.evaluate(
    `for (let n = 0; n < 40; n++) { console.log(n + '"'.repeat(400)); localStorage[n] = '"'.repeat(400); }`,
  );
  for (const command of ['web-logs', 'web-state']) {
    let reply = await page.call(command);
    const items = [...reply.items];
    while (reply.hasMore) {
      reply = await page.call(command, { factCursor: reply.nextCursor });
      items.push(...reply.items);
    }
    expect(new Set(items.map(({ text, key }) => text ?? key)).size, command).toBe(40);
  }

  const large = await bridge.envelope('web-eval', { ...page.target, script: `'"'.repeat(15000)` });
  expect(large).toMatchObject({ execution: { ok: true }, delivery: { status: 'reference', limitBytes: LIMIT } });
  const extract = { mode: 'select', path: '/result', offset: 14_990 };
  const rest = await bridge.envelope('response', { operation: 'read', ref: large.control.source.ref }, { extract });
  expect(rest.value).toBe('"'.repeat(10));
});

test("a Script's events come in pages that fit", async ({ box }) => {
  const bridge = new Bridge(await limited(box));
  const loop = `for (let n = 0; n < 40; n++) await ctx.progress({ stage: 'step' + n, message: '"'.repeat(400) });`;
  const { operationId } = await bridge.script(`module.exports = async (ctx) => { ${loop} }`);
  const seen = [];
  for (let page = { eventSequence: 0, hasMoreEvents: true, events: [] }; page.hasMoreEvents; seen.push(...page.events))
    page = await bridge.call('script', { operation: 'status', operationId, afterSequence: page.eventSequence });
  expect(new Set(JSON.stringify(seen).match(/step\d+/g)).size).toBe(40);
});

unitTest('any reply can be cut to fit, and keeps its short fields', () => {
  const unit = fc.constantFrom('a', '"', '\\', '\x01', '漢', '😀');
  const text = fc.tuple(unit, fc.nat(30_000)).map(([it, count]) => it.repeat(count));
  const list = fc.tuple(fc.jsonValue({ maxDepth: 2 }), fc.nat(2000)).map(([it, count]) => Array(count).fill(it));
  const map = fc.nat(5000).map((count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`key${n}`, n])));
  const large = fc.oneof(text, list, map, fc.record({ text, items: fc.array(text, { maxLength: 4 }) }));
  check(
    fc.property(large, large, (first, second) => {
      const reply = { ok: true, first, second, exit_code: 7 };
      fc.pre(escapedSize(reply) > LIMIT);
      const cut = cutToFit(reply, LIMIT, '/saved.json');
      expect(escapedSize(cut)).toBeLessThanOrEqual(LIMIT);
      expect(cut).toMatchObject({ ok: true, exit_code: 7, cut: { file: '/saved.json' } });
      expect(cut).toHaveProperty('cut.fields.0');
      expect(JSON.stringify(cut)).not.toMatch(/\\ud[89a-f]/);
    }),
    25,
  );
});
