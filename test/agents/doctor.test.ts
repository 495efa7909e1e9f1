import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { CLIENTS } from '../../src/agents/setup/clients.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { identify } from '../../src/process/identity.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';
import { findingsOn, setup } from '../support/setup.ts';

const write = (box: Sandbox, path: string, value: object) => box.write(path, JSON.stringify(value));
const script = (box: Sandbox, name: string, text: string) => box.write(`bin/${name}`, `#!/bin/sh\n${text}\n`, 0o755);
const serve = (box: Sandbox) => `exec ${box.tiller.map(shellQuote).join(' ')} mcp`;
const leaveMark = { command: '/bin/sh', args: ['-c', ': > "$HOME/ran"'] };

/** What doctor says, by name. A server goes by its client's name alone. */
async function findings(box: Sandbox): Promise<Record<string, string>> {
  const found: Record<string, string>[] = (await box.json('doctor', 'clients')).findings;
  const lines = found.map(({ name = '', status, detail, fix }) => [
    name.replace(' server', ''),
    `${status} ${detail} → ${fix}`,
  ]);
  return Object.fromEntries(lines);
}

test('starts the server of each client that is set up, and no runtime', async ({ box }) => {
  box.variables.PATH = box.path('bin');
  expect(await box.cli('doctor', 'clients')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/no agent client/),
  });
  for (const client of CLIENTS) if (client !== 'codex') await setup(box, [client]);
  mkdirSync(box.path('.codex'));
  const { code, stdout } = await box.cli('doctor', 'clients');
  expect(stdout.match(/ok +\w+ server +started, and listed \d+ tools/g)).toHaveLength(CLIENTS.length - 1);
  expect(stdout).toMatch(/^clients: ready\n.*optional +codex +installed, without Tiller\n +→ tiller setup codex/s);
  expect([code, box.runtimePid]).toEqual([0, undefined]);
});

test("names a launcher's missing part, which fails only `doctor clients`", async ({ box }) => {
  await setup(box, ['claude']);
  const launcher = box.read('config/bin/tiller');
  for (const part of box.tiller) {
    box.write('config/bin/tiller', launcher.replace(shellQuote(part), shellQuote("/it's gone")));
    const fault = expect.stringMatching(
      /^missing the launcher .* runs \/it's gone, which has gone → tiller setup claude$/,
    );
    expect(await findingsOn(box, 'claude')).toMatchObject({ server: fault, hooks: fault });
  }
  rmSync(box.path('config/bin/tiller'));
  const { code, stdout } = await box.cli('doctor', '--json');
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ ready: { settings: true, terminal: true, clients: false } });
  expect((await box.cli('doctor', 'clients')).code).toBe(1);
});

test('starts a hand-written entry as its client would, and nothing else', async ({ box }) => {
  const command = script(
    box,
    'tiller',
    `echo "$(pwd) $1 [$MINE] [$MY_TOKEN] [$PASSED] [$SET]" > "$HOME/$WHO"\n${serve(box)}`,
  );
  Object.assign(box.variables, { MINE: 'm', MY_TOKEN: 't', PASSED: 'p', BIN: dirname(command) });
  const project = dirname(write(box, 'shop/.mcp.json', { mcpServers: { tiller: leaveMark } }));
  write(box, 'shop/.gemini/settings.json', { mcpServers: { tiller: leaveMark } });
  const local = { command: '${BIN}/tiller', args: ['${NONE:-mcp}'], env: { WHO: 'claude' } };
  write(box, '.claude.json', {
    mcpServers: { tiller: leaveMark },
    projects: { [project]: { mcpServers: { tiller: local } } },
  });
  const renamed = { command, args: ['mcp'], env: { WHO: 'gemini', SET: '$MINE' } };
  write(box, '.gemini/settings.json', { mcpServers: { other: leaveMark, shell: renamed } });
  write(box, '.cursor/mcp.json', { mcpServers: { other: leaveMark } });
  const environment = { WHO: 'opencode', SET: '{env:MINE}' };
  write(box, '.config/opencode/opencode.json', { mcp: { tiller: { command: [command, 'mcp'], environment } } });
  box.write(
    '.codex/config.toml',
    `\uFEFF[mcp_servers.tiller]\r\ncommand = '${command}'\r\ncwd = '${project}'\r\nenv_vars = ["PASSED"]\r\nenv.WHO = "codex"\r\n`,
  );
  const { stdout } = await finish(box.spawn(['doctor', 'clients'], {}, project));
  expect(stdout.match(/ok +\w+ server/g)).toHaveLength(4);
  expect(['claude', 'codex', 'gemini', 'opencode'].map((name) => box.read(name).trim())).toEqual([
    `${box.home} mcp [m] [t] [p] []`,
    `${project}  [] [] [p] []`,
    `${box.home} mcp [m] [] [p] [m]`,
    `${box.home} mcp [m] [t] [p] [m]`,
  ]);
  expect(existsSync(box.path('ran'))).toBe(false);
});

test('says why a server fails, and leaves none running', async ({ box }) => {
  const command = script(box, 'noisy', `sleep 600 & echo $! > "$HOME/pid"\necho Now using node 22\n${serve(box)}`);
  write(box, '.claude.json', { mcpServers: { tiller: { command } } });
  write(box, '.cursor/mcp.json', { mcpServers: { tiller: { command: 'no-such-tiller' } } });
  write(box, '.gemini/settings.json', {
    mcpServers: { tiller: { command: box.tiller[0], args: [box.tiller[1], 'mcp', '--tools', 'x'] } },
  });
  write(box, '.config/opencode/opencode.json', { mcp: { tiller: { command: 5 } } });
  box.write('.config/Code/User/mcp.json', '{\n"servers" {}}');
  box.write(
    '.codex/config.toml',
    '[mcp_servers.tiller]\ncommand = "sleep"\nargs = ["600"]\nstartup_timeout_sec = 0.2\n',
  );
  expect(await findings(box)).toMatchObject({
    claude: expect.stringMatching(/^missing tiller printed .*: Now using node 22 → /),
    codex: expect.stringMatching(/^missing tiller gave no answer in 0.2 s → Correct tiller in .*config.toml/),
    cursor: expect.stringMatching(/^missing no-such-tiller is not on the PATH/),
    gemini: expect.stringMatching(/^missing tiller exited without answering: .*no family x/),
    opencode: expect.stringMatching(/^missing tiller has no valid command/),
    'vscode settings': expect.stringMatching(/^missing line 2: /),
  });
  await expect.poll(() => identify(Number(box.read('pid')))).toBeUndefined();
});

test("doesn't start a server that is disabled", async ({ box }) => {
  const mcpServers = { tiller: leaveMark };
  write(box, '.claude.json', { mcpServers, projects: { [box.home]: { disabledMcpServers: ['tiller'] } } });
  write(box, '.gemini/settings.json', { mcpServers });
  write(box, '.gemini/mcp-server-enablement.json', { tiller: { enabled: false } });
  box.write('.codex/config.toml', '[mcp_servers.tiller]\ncommand = "tiller"\nenabled = false\n');
  expect(await findings(box)).toMatchObject({
    claude: expect.stringMatching(/disabled → Type \/mcp/),
    codex: expect.stringMatching(/disabled → Set enabled to true/),
    gemini: expect.stringMatching(/disabled → gemini mcp enable tiller/),
  });
  write(box, '.gemini/settings.json', { mcpServers, mcp: { allowed: ['other'] } });
  expect((await findings(box)).gemini).toMatch(/disabled → Add tiller to mcp.allowed/);
  expect(existsSync(box.path('ran'))).toBe(false);
});

test('finds hooks that are missing or disabled, and counts those written by hand', async ({ box }) => {
  for (const client of ['claude', 'gemini']) await setup(box, [client]);
  const settings = JSON.parse(box.read('.claude/settings.json'));
  settings.hooks.PreToolUse = [{ hooks: [{ type: 'command', command: '/opt/bin/tiller guard' }] }];
  settings.hooks.SessionStart = [];
  write(box, '.claude/settings.json', settings);
  write(box, '.gemini/settings.json', {
    ...JSON.parse(box.read('.gemini/settings.json')),
    hooksConfig: { disabled: ['tiller guard'] },
  });
  expect(await findings(box)).toMatchObject({
    'claude hooks': expect.stringMatching(/^missing 1 of \d+ are missing.* → tiller setup claude$/),
    'gemini hooks': expect.stringMatching(/^missing 1 of \d+ are disabled/),
  });
});
