import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { Project } from '../support/project.ts';
import { finish } from '../support/sandbox.ts';
import { installStandInAgent, test as isolatedTest, sharedTest as test } from '../support/window.ts';

const KEY = `ghp_${'a1B2'.repeat(9)}`;

test("a block shows its agent's limits, helpers and compaction", async ({ win, box }) => {
  installStandInAgent(box);
  await win.do('agent.claude');
  const hook = (args: string[], payload: object) =>
    new Project(box).cli(args, JSON.stringify(payload), { TILLER_BLOCK: String(win.id(1)) });
  await hook(['statusline'], { rate_limits: { five_hour: { used_percentage: 12, resets_at: 2e9 } } });
  await hook(['note', 'helper-on'], { agent_id: 'h1', agent_type: 'Explore' });
  await hook(['note', 'compacting'], { trigger: 'auto' });
  expect((await win.block(win.id(1))).numbers).toMatchObject({
    limits: { fiveHour: { usedPercent: 12, resetsAt: 2e12 } },
    helpers: 1,
    note: 'compacting',
  });
});

isolatedTest('the window offers setup when an agent first starts, and writes nothing unasked', async ({ win, box }) => {
  installStandInAgent(box);
  await win.do('agent.claude');
  expect(await win.control('setup.run')).toMatchObject({ action: 'setup.run:claude' });
  expect(existsSync(box.path('.claude'))).toBe(false);
  await win.run('press', 'Set up');
  expect(box.read('.claude/settings.json')).toContain('snapshot');
  expect(await win.control('setup.run')).toBeUndefined();
});

test('a notification in any words comes once a turn', async ({ win }) => {
  await win.command(String.raw`printf '\e]777;notify;Build;It passed\a\e]9;Again\a'`);
  await win.command(String.raw`printf '\e]9;Approval requested\a'`);
  expect(await win.events(/^signal/)).toMatchObject([
    { signal: 'done', text: 'Build: It passed' },
    { signal: 'waiting' },
  ]);
});

test('ask lets the person choose where a page opens', async ({ win, box }) => {
  box.write('bin/xdg-open', '#!/bin/sh\necho "$1" > "$HOME/opened"\n', 0o755);
  await win.run('ask', 'localhost:1/a?b=$(c)');
  expect((await win.ui()).map(({ name }) => name)).toEqual([
    'Close',
    'Here',
    'In a new tab',
    'In its own window',
    'In the browser',
  ]);
  await win.run('press', 'In the browser');
  await expect.poll(() => box.read('opened')).toBe('http://localhost:1/a?b=$(c)\n');
  await win.run('ask', '1');
  await win.run('press', 'In a new tab');
  expect(await win.state()).toMatchObject({
    panel: null,
    activeTab: win.tabId(2),
    tabs: [{}, { blocks: [{ view: 'page', url: 'http://localhost:1/' }] }],
  });
});

describe('with no window and no runtime', () => {
  isolatedTest('no input makes a hook fail, and none starts a runtime', async ({ box }) => {
    const project = new Project(box);
    const hooks = [['brief'], ['snapshot'], ['guard'], ['note', 'done'], ['statusline'], ['ask', 'localhost:1']];
    for (const input of ['', 'not JSON', '[]', '{"cwd": 5, "prompt": {}, "model": []}', '{"cwd": "/no/such"}']) {
      const results = await Promise.all(hooks.map((hook) => project.cli(hook, input, { TILLER_BLOCK: '7' })));
      expect(results.map(({ code }) => code)).toEqual(hooks.map(() => 0));
    }
    // Its input stays open here, as in a script.
    expect(await finish(box.spawn(['brief']))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/sandbox.*MCP tools/),
    });
    expect(box.runtimePid).toBeUndefined();
  });

  isolatedTest('a prompt that holds a key is stopped, and is stored nowhere', async ({ box }) => {
    const { code, stdout } = await new Project(box).cli(['snapshot'], JSON.stringify({ prompt: `deploy with ${KEY}` }));
    expect([code, JSON.parse(stdout), stdout.includes(KEY)]).toMatchObject([0, { decision: 'block' }, false]);
    expect(existsSync(box.config)).toBe(false);
  });

  isolatedTest("the status line runs the user's own with the same input", async ({ box }) => {
    expect(await new Project(box).cli(['statusline', '--then', 'printf mine:; cat'], '{"a":1}')).toMatchObject({
      code: 0,
      stdout: 'mine:{"a":1}',
    });
  });
});
