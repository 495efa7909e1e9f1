import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { type Client, testIn } from './support/client.ts';
import { clientFindings, skillsOffered } from './support/first-use.ts';
import { PROFILES } from './support/profiles.ts';

const BRIEFING = 'Tiller is installed on this machine';

for (const { id, name } of Object.values(PROFILES))
  testIn(id)(`${name} is offered each skill once, after setup of every client`, async ({ client, box }) => {
    const { clients } = await box.json('setup', '--yes');
    expect(clients.map((each: { client: string }) => each.client)).toEqual(
      expect.arrayContaining(Object.keys(PROFILES)),
    );
    const { chat, exited } = client.headless();
    expect(skillsOffered(await chat.request())).toEqual({ tiller: 1, 'tiller-apps': 1 });
    await chat.say('Done');
    const { stdout, stderr } = await exited;
    expect(stdout + stderr).not.toMatch(/skill conflict/i);
    expect(await clientFindings(client)).toMatchObject({
      server: expect.stringMatching(/^ok /),
      hooks: expect.stringMatching(id === 'codex' ? /untrusted/ : /^ok /),
      skills: 'ok tiller, tiller-apps',
    });
  });

/** Has Codex trust every hook, by the requests that its `/hooks` screen makes. */
async function trustHooks({ box, project }: Client): Promise<void> {
  const server = spawn('codex', ['app-server'], { cwd: project.path, env: box.env, stdio: ['pipe', 'pipe', 'ignore'] });
  const closed = new Promise((resolve) => server.on('close', resolve));
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const ask = async (method: string, params: object) => {
    server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    for (;;) {
      const { id, result, error } = JSON.parse((await lines.next()).value);
      if (error) throw new Error(error.message);
      if (id === method) return result;
    }
  };
  try {
    await ask('initialize', { clientInfo: { name: 'test', version: '1' } });
    const hooks: { key: string; currentHash: string }[] = (await ask('hooks/list', { cwds: [project.path] })).data[0]
      .hooks;
    const value = Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
    await ask('config/batchWrite', { edits: [{ keyPath: 'hooks.state', value, mergeStrategy: 'upsert' }] });
  } finally {
    server.stdin.end();
    await closed;
  }
}

/** Whether the first hook runs in the real client, and what doctor says of the hooks. */
async function hooksIn(client: Client, args?: string[]) {
  const { chat, exited } = client.headless('Mend the cart', {}, args);
  const ran = (await chat.request()).holds(BRIEFING);
  await chat.say('Done');
  await exited;
  return `${ran ? 'ran' : 'skipped'}: ${(await clientFindings(client)).hooks}`;
}

testIn('codex')('doctor says when Codex skips the hooks, and only then', async ({ client, box }) => {
  const hooks = () => hooksIn(client, ['exec', 'Mend the cart']);
  box.write('.codex/hooks.json', '{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"true"}]}]}}');
  await client.setUp();
  expect(await hooks()).toMatch(/^skipped: missing (\d+) of \1 are untrusted.*\/hooks/);
  await trustHooks(client);
  expect(await hooks()).toMatch(/^ran: ok /);
  const trusted = box.read('.codex/hooks.json');
  box.write('.codex/hooks.json', trusted.replace(/( brief",\s*"timeout": ?)\d+/, '$120'));
  expect(await hooks()).toMatch(/^skipped: missing 1 of \d+ are untrusted/);
  box.write('.codex/hooks.json', `// mine\n${trusted}`);
  expect(await hooks()).toMatch(/^skipped: missing .*not plain JSON/);
  box.write('.codex/hooks.json', trusted);
  appendFileSync(box.path('.codex/config.toml'), '\n[features]\nhooks = false\n');
  expect(await hooks()).toMatch(/^skipped: missing features.hooks turns them off/);
});

for (const [id, file, off] of [
  ['claude', '.claude/settings.json', { disableAllHooks: true }],
  ['gemini', '.gemini/settings.json', { hooksConfig: { enabled: false } }],
] as const)
  testIn(id)(`doctor says when ${id} has its hooks turned off`, async ({ client, box }) => {
    await client.setUp();
    box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), ...off }));
    expect(await hooksIn(client)).toMatch(/^skipped: missing \S+ turns them off/);
  });
