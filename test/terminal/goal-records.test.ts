import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { Bridge } from '../support/web.ts';
import { isolatedTest, test } from './fixtures.ts';

const MASK = '[key hidden]';

async function start(agent: Agent, more: object = {}) {
  const { goal_id, session_id } = await agent.call('os_goal_start', {
    objective: 'Mend it',
    acceptance_criteria: ['It is mended'],
    autonomy: 'autonomous',
    ...more,
  });
  return {
    goal_id,
    session: agent.session(session_id),
    run: (command: string, args = {}) => agent.run(command, { goal_id, ...args }),
    update: (args: object) => agent.attempt('os_goal_update', { goal_id, ...args }),
    complete: () =>
      agent.attempt('os_goal_update', { goal_id, status: 'completed', evidence: [{ criterion: 0, note: 'Done' }] }),
  };
}

const script = (body: string, more: object = {}) => ({
  schemaVersion: 'aab.code-script/v1',
  language: 'javascript',
  source: `module.exports = async (ctx) => { ${body} }`,
  ...more,
});

const checkedBy = (check: object) => ({ acceptance_criteria: [{ text: 'It holds', check }] });

const goalFilesHolding = (box: Sandbox, text: string) =>
  box.filesHolding(text).filter((path) => path.includes('/config/goals/'));

describe('a password', () => {
  isolatedTest('is masked in the report and the journal, from evidence, steps, notes and checks', async ({ box }) => {
    box.variables.VAULT_TOKEN = 'hunter-vault';
    box.write('.env', 'PORT=3000\nDB_PASSWORD=hunter env\nDATABASE_URL=postgres://app:hunter-url@db/shop\n');
    const agent = await box.agent();
    const command = 'PGPASSWORD=hunter-check printenv PGPASSWORD | wc -c; echo "uses $VAULT_TOKEN"';
    const goal = await start(agent, checkedBy({ command, output_matches: '13' }));
    const { command_id } = await goal.run('cat .env');
    await goal.run('PGPASSWORD=hunter-step true psql --password hunter-flag');
    await goal.run(
      `node -e 'process.stdin.setRawMode(true).once("data", () => process.exit()); process.stdout.write("? Password: ")'`,
    );
    await goal.session.settle(await agent.call('os_send_input', { goal_id: goal.goal_id, text: 'hunter-typed' }));
    await goal.update({ evidence: [{ criterion: 0, note: 'Try redis://:hunter-note@cache', command_id }] });
    await box.run('runtime', 'stop');
    expect(await goal.complete()).toMatchObject({ status: 'completed', proof: 'verified' });

    const { stdout } = await box.run('goal', 'report', goal.goal_id);
    expect(stdout).toContain(`PORT=3000\nDB_PASSWORD=${MASK}\nDATABASE_URL=postgres://app:${MASK}@db/shop`);
    expect(stdout).toContain(`\`PGPASSWORD=${MASK} true psql --password ${MASK}\``);
    expect(stdout).not.toContain('hunter');
    expect(goalFilesHolding(box, 'hunter')).toEqual([]);
    expect(box.filesHolding('hunter-check')).toEqual([]);
  });

  isolatedTest('in a variable is not stored, and a check that lacks it after a restart says so', async ({ box }) => {
    const secrets = {
      DATABASE_URL: 'postgres://app:hunter@db/shop',
      MYSQL_PWD: 'hunter',
      GH_PAT: 'hunter',
      ALERTS: 'https://chat.example/hooks/hunter',
      SHOP: 'hunter1A2b3C4d5E6f7G8h9',
      JAVA_OPTS: '-Xmx1g -Ddb.password=hunter',
    };
    const cli = async (env: Record<string, string>, ...args: string[]) =>
      JSON.parse((await box.runWith(['--json', 'goal', ...args], env)).stdout);
    const check = 'test -n "$MYSQL_PWD" -a "$SITE" = http://localhost:3000';
    await cli({ ...secrets, SITE: 'http://localhost:3000' }, 'start', 'Mend it', '--check', check);
    expect(box.filesHolding('hunter')).toEqual([]);

    await box.run('runtime', 'stop');
    const refused = await cli({}, 'update', 'g1', '--status', 'completed');
    expect(refused.criteria[0].detail).toMatch(/ran without .*MYSQL_PWD/);
    expect(await cli(secrets, 'update', 'g1', '--status', 'completed')).toMatchObject({ proof: 'verified' });
  });

  test("among a Script check's inputs reaches the Script, and no file", async ({ box, agent }) => {
    const inputs = { user: 'ada', password: 'hunter-2', card: { pin: 918273645 } };
    const body = `const { user, password, card } = ctx.inputs;
      await ctx.assert({ name: 'Signed in', scope: 'code', condition: user === 'ada' && password.length === 8 && card.pin > 9 });`;
    const [first, second] = [
      await start(agent, checkedBy({ script: script(body, { inputs }) })),
      await start(agent, checkedBy({ script: script(body, { inputs }) })),
    ];
    expect(await first.complete()).toMatchObject({ proof: 'verified' });
    expect([...box.filesHolding('hunter-2'), ...box.filesHolding('918273645')]).toEqual([]);

    await box.run('runtime', 'stop');
    expect((await second.complete()).criteria[0].detail).toContain('holds a secret that Tiller does not store');
  });
});

describe("a goal's own session", () => {
  isolatedTest('closes when the goal ends, so goals never use up the sessions', async ({ box, agent }) => {
    box.settings({ terminal: { maxSessions: 2 } });
    box.write('.bashrc', 'sleep 300 & disown\n');
    for (const status of ['completed', 'cancelled', 'failed', 'blocked']) {
      const goal = await start(agent);
      if (status !== 'failed') await goal.run('echo worked');
      await goal.update({ status, reason: 'Enough', evidence: [{ criterion: 0, note: 'Done' }] });
      expect(await goal.session.read()).toMatchObject({ state: 'exited' });
    }
    expect((await agent.call('os_list_sessions')).sessions).toEqual([]);
    expect(await agent.session('s1').readAll()).toContain('worked');
  });

  test('stays while a job runs in it or another goal uses it, and a given session stays', async ({ agent }) => {
    const serving = await start(agent);
    await serving.run('sleep 300 &');
    await serving.complete();
    const sharing = await start(agent);
    const guest = await start(agent, { session_id: sharing.session.id });
    await sharing.complete();
    const given = await agent.open();
    await (await start(agent, { session_id: given.id })).complete();
    for (const session of [serving.session, sharing.session, given])
      expect((await session.run('true')).exit_code).toBe(0);

    await serving.session.run('kill %1');
    await guest.complete();
    await expect
      .poll(async () => (await agent.call('os_list_sessions')).sessions)
      .toMatchObject([{ session_id: given.id }]);
  });
});

isolatedTest('the list has an active goal however many have ended since', RELEASE, async ({ box, agent }) => {
  const active = await start(agent);
  await (await start(agent)).complete();
  const ended = box.read('config/goals/g2.jsonl');
  for (let number = 3; number <= 110; number++) box.write(`config/goals/g${number}.jsonl`, ended);
  await box.run('runtime', 'stop');
  const { goals } = await box.json('goal', 'list');
  expect(goals).toHaveLength(101);
  expect(goals[0]).toMatchObject({ goal_id: active.goal_id, status: 'active' });
});

isolatedTest('a damaged goal file is named in the list, the reply and the log', async ({ box, agent }) => {
  await start(agent);
  await (await start(agent)).run('true');
  await box.run('runtime', 'stop');
  const [first = '', second = ''] = ['g1', 'g2'].map((id) => box.path(`config/goals/${id}.jsonl`));
  writeFileSync(first, readFileSync(first).subarray(0, 40));
  writeFileSync(second, readFileSync(second, 'utf8').replace('"step"', '"st'));

  expect(await box.json('goal', 'list')).toMatchObject({
    goals: [{ goal_id: 'g2', warning: expect.stringContaining('line 2') }],
    unreadable: ['g1'],
  });
  expect(await box.json('goal', 'status', 'g1')).toMatchObject({
    error: 'goal_damaged',
    message: expect.stringContaining(first),
  });
  expect((await box.run('log')).stdout).toMatch(/goal g1: .*damaged[\s\S]*goal g2: .*line 2/);
  expect((await start(agent)).goal_id).toBe('g3');
});

isolatedTest('evidence that a goal cites is not dropped to make room for other evidence', async ({ box, agent }) => {
  box.settings({ apps: { evidenceMiB: 1 } });
  const bridge = new Bridge(agent);
  const run = (operationId: string, body: string) =>
    bridge.envelope('script', { operation: 'start', operationId, script: script(body), waitMs: 30_000 });
  const statusOf = (operationId: string) => bridge.attempt('script', { operation: 'status', operationId });
  const goal = await start(
    agent,
    checkedBy({ script: script("await ctx.assert({ name: 'Holds', scope: 'code', condition: true })") }),
  );
  await run('cited', 'return 1');
  await run('uncited', 'return 1');
  await goal.update({ evidence: [{ criterion: 0, note: 'See', operation_id: 'cited' }] });
  const checkRun = /\((script-.*?)\)/.exec((await goal.complete()).criteria[0].detail)?.[1] ?? '';
  await box.run('runtime', 'stop');

  for (const id of ['a', 'b', 'c', 'd']) await run(id, 'return "x ".repeat(200000)');
  await expect.poll(() => statusOf('uncited')).toMatchObject({ dropped: true });
  for (const id of ['cited', checkRun]) expect(await statusOf(id)).toMatchObject({ status: 'completed' });
});
