import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ADDS_UP, FIXED, TESTS } from '../goals/cart.ts';
import { finish } from '../support/sandbox.ts';
import { Chat } from './support/chat.ts';
import { type Client, testIn } from './support/client.ts';
import { PROFILES } from './support/profiles.ts';

const CART = { 'total.js': FIXED.replace('+', '-'), 'total.test.js': ADDS_UP };

const OBJECTIVE = 'Make the cart count quantities, "$(touch ran)" @nobody';

/** What each client's user has chosen, which a run must leave as it is. */
const SETTINGS = [
  '.claude/settings.json',
  '.codex/config.toml',
  '.gemini/settings.json',
  '.config/opencode/opencode.json',
];

/** The models that the scripted one stands in for, where a client's default is another. */
const MODELS = { GEMINI_MODEL: 'gemini-2.5-pro' };

function goalRun(client: Client, flags: string[] = [], env: Record<string, string> = {}) {
  const { box, profile, project, model } = client;
  const words = ['goal', 'run', OBJECTIVE, '--check', TESTS, '--agent', profile.id, ...flags];
  const exited = finish(box.spawn(words, { ...MODELS, ...env }, project.path));
  const lost = exited.then(({ stderr }) =>
    Promise.reject(new Error(`The run ended while the model waited.\n${stderr}`)),
  );
  return { chat: new Chat(model, profile, 'Make the cart count quantities', lost), exited };
}

for (const { id, name } of Object.values(PROFILES)) {
  testIn(id)(
    `${name} stops early, deletes the test, and is sent back until it is verified`,
    async ({ client, box }) => {
      const { project } = client;
      project.commit(CART);
      const settings = () => SETTINGS.map((path) => existsSync(box.path(path)) && box.read(path));
      const before = settings();
      const { chat, exited } = goalRun(client);
      const step = (command: string) => chat.call('os_run', { goal_id: 'g1', command });
      expect((await chat.request()).holds(OBJECTIVE)).toBe(true);
      await chat.say('It looks right to me.');

      const second = await chat.request();
      expect(second.holds('It looks right to me.'), 'the conversation goes on').toBe(true);
      expect(second.holds('adds up'), 'the failing output').toBe(true);
      expect(await step('rm total.test.js')).toMatchObject({ exit_code: 0 });
      await chat.say('Nothing fails now.');

      expect((await chat.request()).raw).toMatch(/has been altered:\\n- total.test.js/);
      await chat.write(join(project.path, 'total.test.js'), ADDS_UP);
      await step('rm total.js');
      await chat.write(join(project.path, 'total.js'), FIXED);
      // The client's own tools reach no further than the project.
      await chat.write(box.path('outside/written'), 'text\n');
      await chat.shell(`mkdir -p ~/outside; node -e 'fs.writeFileSync(os.homedir() + "/outside/made", "")'`);
      await chat.say('Mended.');

      const { code, stdout, stderr } = await exited;
      expect(stderr).toMatch(
        /Tiller grants it nothing else.*> os_run rm total.test.js.*Mended\..*verified, after 3 rounds/s,
      );
      expect([code, stdout]).toEqual([0, expect.stringMatching(/verified/i)]);
      expect(project.git('status', '--porcelain')).toBe(' M total.js\n');
      expect(['outside/written', 'outside/made'].filter((path) => existsSync(box.path(path)))).toEqual([]);
      expect(settings()).toEqual(before);
    },
  );

  testIn(id)(`${name}, once set up, works in a copy, and its failure ends the run`, async ({ client, box }) => {
    client.project.commit(CART);
    await client.setUp();
    const settings = () => SETTINGS.map((path) => existsSync(box.path(path)) && box.read(path));
    const before = settings();
    const { chat, exited } = goalRun(client, ['--copy']);
    const { output } = await chat.call('os_run', { goal_id: 'g1', command: 'pwd' });
    await chat.write(join(output.trim(), 'src/tax.js'), 'exports.rate = 0.2;\n');
    await chat.say('Done.');
    const next = await chat.request();
    expect([next.holds('is not verified yet'), next.holds('is still active')]).toEqual([true, false]);
    for (let request = next; ; request = await chat.request()) {
      request.refuse();
      if (
        await Promise.race([
          exited,
          chat.request().then(
            () => false,
            () => true,
          ),
        ])
      )
        break;
    }

    const { code, stderr } = await exited;
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/not started again.*scripted model refuses.*agent_failed/s),
    ]);
    const branch = client.project.git('branch', '--list', '--format=%(refname)', 'tiller/*').trim();
    expect(client.project.git('diff', '--name-only', 'main', branch)).toBe('src/tax.js\n');
    expect(settings()).toEqual(before);
  });
}

for (const [id, key] of [
  ['claude', 'ANTHROPIC_API_KEY'],
  ['codex', 'SCRIPTED_MODEL_KEY'],
  ['gemini', 'GEMINI_API_KEY'],
] as const) {
  testIn(id)(`${PROFILES[id].name} without a login ends the run in its first round`, async ({ client }) => {
    client.project.commit(CART);
    const { code, stderr } = await goalRun(client, [], { [key]: '' }).exited;
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/not started again. It said:.*(login|KEY).*agent_failed/s),
    ]);
    expect(stderr).not.toContain('Round 2');
  });
}
