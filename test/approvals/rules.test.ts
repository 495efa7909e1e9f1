import fc from 'fast-check';
import { expect } from 'vitest';
import { restricts } from '../../src/guard/command-rules.ts';
import { check } from '../support/property.ts';
import { test } from '../support/sandbox.ts';
import { AUTONOMOUS, Shop } from './shop.ts';

/** The verdict, that for a goal, and the rule. */
async function verdict(shop: Shop, command: string): Promise<string> {
  const reply = await shop.json('guard', 'check', command);
  return [reply.verdict, reply.in_goal, reply.rule].join(' ').trim();
}

const writeRules = (shop: Shop, guard: object) => shop.write('.tiller/settings.json', JSON.stringify({ guard }));

test('guard check gives the verdict and the rule, runs nothing and starts no runtime', async ({ box }) => {
  const shop = new Shop(box);
  expect(await verdict(shop, 'touch new')).toBe('allow allow');
  expect(await verdict(shop, 'rm -r src')).toBe('ask allow built in');
  expect(await verdict(shop, 'dropdb shop')).toBe('ask ask built in');
  expect(await verdict(shop, 'touch ~/new')).toBe('refuse refuse guard.fence');
  expect((await shop.run(['guard', 'check', 'ls; dropdb shop'])).stdout).toMatch(
    /^ask: .*\n +irreversible +dropdb shop\n/,
  );
  expect(await shop.json('guard', 'check')).toMatchObject({ ok: false, field: 'command' });
  expect([shop.has('new'), shop.has('src'), shop.dropped, box.runtimePid]).toEqual([false, true, [], undefined]);
});

test("the person's rules allow, ask and refuse, and the strictest wins", async ({ box }) => {
  const shop = new Shop(box);
  const allowCommands = ['dropdb *_dev', 'touch', 'make'];
  box.settings({ guard: { allowCommands, askCommands: ['make deploy'], refuseCommands: ['git push -f'] } });
  expect(await verdict(shop, 'dropdb shop_dev')).toBe('allow allow guard.allowCommands "dropdb *_dev"');
  expect(await verdict(shop, 'dropdb shop_dev; dropdb shop')).toBe('ask ask built in');
  expect(await verdict(shop, 'touch ~/new')).toBe('refuse refuse guard.fence');
  expect(await verdict(shop, "sh -c 'make -j 4 deploy'")).toBe('ask ask guard.askCommands "make deploy"');
  expect(await verdict(shop, 'echo make deploy')).toBe('allow allow');

  const agent = await box.agent({ cwd: shop.path });
  const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
  const attempt = (command: string, confirm = false) => agent.attempt('os_run', { command, goal_id, confirm });
  await agent.run('dropdb shop_dev');
  expect(shop.dropped).toEqual(['shop_dev']);
  expect(await attempt('make deploy')).toMatchObject({ error: 'confirmation_required', kind: 'rule' });
  expect(await attempt('git -C . push origin -uf', true)).toMatchObject({ error: 'guard_refused', kind: 'rule' });
  expect(await attempt('tiller set settings guard.refuseCommands []', true)).toMatchObject({ error: 'guard_refused' });
});

test("a project's rules only tighten, and outlast a broken file", async ({ box }) => {
  const shop = new Shop(box);
  box.settings({ guard: { allowCommands: ['make'] } });
  writeRules(shop, { fence: false, allow: ['~'], allowCommands: ['dropdb'], refuseCommands: ['make deploy'] });
  const refused = 'refuse refuse guard.refuseCommands "make deploy" in .tiller/settings.json';
  expect(await verdict(shop, 'make deploy')).toBe(refused);
  expect(await verdict(shop, 'dropdb shop')).toBe('ask ask built in');
  expect(await verdict(shop, 'touch ~/new')).toBe('refuse refuse guard.fence');
  expect((await shop.json('guard', 'check', 'ls')).problems).toEqual(
    Array(3).fill(expect.stringContaining('can only tighten')),
  );

  shop.write('.tiller/settings.json', '{"guard": {"refuseComm');
  expect(await verdict(shop, 'make deploy')).toBe(refused);
});

test("an agent needs approval to change a project's rules", async ({ box }) => {
  const shop = new Shop(box);
  writeRules(shop, { askCommands: ['make deploy'] });
  shop.commit({});
  const changes = ['echo {} > .tiller/settings.json', 'rm -r .tiller', 'mv .tiller old', 'git rm -r .tiller'];
  for (const command of [...changes, 'sed -i s/deploy/x/ .tiller/*.json', 'git checkout HEAD~1 -- .tiller'])
    expect(await verdict(shop, command), command).toMatch(/^ask ask /);
  for (const command of ['cat .tiller/settings.json', 'git commit -am Work', 'touch .tiller/notes.md'])
    expect(await verdict(shop, command), command).toBe('allow allow');
});

test('a misnamed or repeated list lifts no rule', async ({ box }) => {
  const shop = new Shop(box);
  box.write('config/settings.json', '{"guard": {"deny": ["make a"], "askCommands": ["make b"], "askCommands": []}}');
  expect(await verdict(shop, 'make a')).toMatch(/^refuse /);
  expect(await verdict(shop, 'make b')).toMatch(/^ask ask /);
});

test('a rule that holds a command back does so wherever further flags stand', () => {
  const flags = fc.array(fc.constantFrom('-v', '--quiet', '-C api', '--config=a.toml'), { maxLength: 3 });
  check(
    fc.property(flags, flags, flags, (first, second, third) => {
      const line = (verb: string) => ['git', ...first, verb, ...second, 'origin', '-f', ...third].join(' ');
      expect([restricts('git push -f', line('push')), restricts('git push -f', line('fetch'))]).toEqual([true, false]);
    }),
  );
});

test.for<[string, string, boolean]>([
  ['rm -fr src', 'rm -r -f src', true],
  ['rm -fr src', 'rm -r src', false],
  ['git push * main', 'git push -u origin HEAD:refs/heads/main', true],
  ['git push * main', 'git push origin main:backup', false],
  ['./deploy.sh', 'bash scripts/deploy.sh now', true],
  ['./deploy.sh', 'cat deploy.sh', false],
])('the rule %s holds back %s: %s', ([pattern, line, isHeld]) => {
  expect(restricts(pattern, line)).toBe(isHeld);
});
