import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { filesOf } from '../../src/agents/setup/clients.ts';
import { CLIENTS, type Client } from '../../src/agents/setup/index.ts';
import { readText } from '../../src/core/files.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';
import { setup, setupReply } from '../support/setup.ts';

const SETTINGS = '.claude/settings.json';
const OLD = "old's config";
const OWN = {
  hooks: { Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }] },
  statusLine: { type: 'command', command: `echo 'mine' "$HOME"` },
};

const launcherIn = (folder: string) => join(folder, 'bin/tiller');
const textsOf = (box: Sandbox, client: Client) => filesOf(client, '', box.env).map(({ path }) => readText(path));
const setUpOld = (box: Sandbox, client: Client) => setup(box, [client, '--config', box.path(OLD)]);

const CHANGES = {
  moved: (box: Sandbox) => renameSync(box.path(OLD), box.config),
  deleted: (box: Sandbox) => rmSync(box.path(OLD), { recursive: true }),
  'left in place': () => {},
};

for (const [fate, change] of Object.entries(CHANGES)) {
  test.for(CLIENTS)(
    `%s: entries of a config folder that was ${fate} are updated, and removed`,
    async (client, { box }) => {
      box.write(SETTINGS, JSON.stringify(OWN, null, 2));
      const before = textsOf(box, client);
      await setup(box, [client]);
      const fresh = textsOf(box, client);
      await setup(box, [client, '--remove']);
      rmSync(box.config, { recursive: true });

      await setUpOld(box, client);
      change(box);
      const { stdout } = await setup(box, [client]);
      expect(textsOf(box, client)).toEqual(fresh);
      expect(stdout).toMatch(/^ {2}~ \w+\.tiller .*old's config\/bin\/tiller, are updated/ms);
      expect(stdout).not.toMatch(/Your own|^ {2}\+/m);
      await setup(box, [client, '--remove']);
      // Only a record tells that setup made a file.
      const emptied = (text: string | undefined) =>
        fate === 'deleted' && /^[{}\s]*("\$schema": "\S+"\s*\}\s*)?$/.test(text ?? '') ? undefined : text;
      expect(textsOf(box, client).map(emptied)).toEqual(before);
    },
  );
}

test.for(['claude', 'codex'] as const)('--remove alone takes the old entries of %s', async (client, { box }) => {
  box.write(SETTINGS, JSON.stringify(OWN, null, 2));
  const before = textsOf(box, client);
  await setUpOld(box, client);
  CHANGES.moved(box);
  await setup(box, [client, '--remove']);
  expect(textsOf(box, client)).toEqual(before);
});

test.for([['claude'], ['claude', '--remove']])(
  'setup %j mends hooks and a status line that were doubled',
  async (words, { box }) => {
    box.write(SETTINGS, JSON.stringify(OWN));
    await setup(box, ['claude']);
    const single = JSON.parse(box.read(SETTINGS));
    const [current, old] = [box.config, box.path(OLD)].map((folder) => shellQuote(launcherIn(folder)));
    const dead = JSON.parse(box.read(SETTINGS), (key, value) =>
      key === 'command' ? value.replace(current, () => old) : value,
    );
    for (const event of Object.keys(single.hooks))
      dead.hooks[event].push(...single.hooks[event].slice(event === 'Stop' ? 1 : 0));
    dead.statusLine.command = `${current} statusline --then ${shellQuote(dead.statusLine.command)}`;
    box.write(SETTINGS, JSON.stringify(dead));
    const record = { isNew: false, folders: [], found: [], made: [], blanks: {} };
    box.write('config/data/setup/claude.json', JSON.stringify({ format: 1, files: { [box.path(SETTINGS)]: record } }));

    await setup(box, words);
    expect(JSON.parse(box.read(SETTINGS))).toEqual(words.length === 1 ? single : OWN);
    await setup(box, ['claude', '--remove']);
    expect(JSON.parse(box.read(SETTINGS))).toEqual(OWN);
  },
);

test('what the user added to an old server stays, in any spelling of TOML', async ({ box }) => {
  const spellings = [
    '[mcp_servers.tiller]\ncommand = PATH # mine\nargs = ["mcp", "--tools", "os"]\n[mcp_servers.tiller.env]\ncommand = "x"\n',
    'mcp_servers.tiller.command = PATH\nmcp_servers.tiller.args = ["mcp"]\n',
    'mcp_servers = { a = { command = "a" }, tiller = { command = PATH, args = ["mcp"] } }\n',
  ];
  for (const text of spellings) {
    box.write('.codex/config.toml', text.replace('PATH', "'/gone/tiller/bin/tiller'"));
    await setup(box, ['codex']);
    expect(box.read('.codex/config.toml')).toBe(text.replace('PATH', JSON.stringify(launcherIn(box.config))));
  }
});

test("entries that run an installed tiller, or more than setup wrote, are the user's own", async ({ box }) => {
  const installed = box.write('npm/bin/tiller', '#!/usr/bin/env node\n', 0o755);
  box.write('uninstalled/bin/node', '');
  const lines = [
    'tiller guard',
    `${shellQuote(installed)} guard`,
    `${shellQuote(box.path('uninstalled/bin/tiller'))} guard`,
    '/gone/bin/tiller guard | tee log',
  ];
  const hooks = { PreToolUse: lines.map((command) => ({ hooks: [{ type: 'command', command }] })) };
  box.write(SETTINGS, JSON.stringify({ hooks }));
  box.write('.claude.json', JSON.stringify({ mcpServers: { tiller: { command: installed, args: ['mcp'] } } }));
  const before = textsOf(box, 'claude');
  expect((await setupReply(box, ['claude'])).files).toMatchObject([{ kept: ['mcpServers.tiller'] }, { updated: [] }]);
  await setup(box, ['claude', '--remove']);
  expect(textsOf(box, 'claude')).toEqual(before);
});

test("a setup without its record doesn't take its own hooks for the user's", async ({ box }) => {
  await setup(box, ['codex']);
  const { Stop: _, ...hooks } = JSON.parse(box.read('.codex/hooks.json')).hooks;
  box.write('.codex/hooks.json', JSON.stringify({ hooks }));
  rmSync(box.config, { recursive: true });
  await setup(box, ['codex']);
  await setup(box, ['codex', '--remove']);
  expect(box.read('.codex/hooks.json')).toBe('{}');
});

test('an agent may not point working hooks at a config folder of its choice', async ({ box }) => {
  await setUpOld(box, 'claude');
  const before = textsOf(box, 'claude');
  const { stdout } = await finish(box.spawn(['--json', 'setup', 'claude'], { CLAUDECODE: '1' }));
  expect(JSON.parse(stdout)).toMatchObject({ error: 'guard_refused' });
  expect([textsOf(box, 'claude'), existsSync(box.config)]).toEqual([before, false]);
});
