import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { environmentFrom } from '../../src/process/ancestors.ts';
import { type Client, testIn } from './support/client.ts';

const GIVEN = {
  SSH_AUTH_SOCK: '/run/made-up/agent',
  VIRTUAL_ENV: '/opt/venv',
  JAVA_HOME: '/opt/java',
  SHOP_COLOUR: 'dark red\nand=blue',
  SHOP_TOKEN: 'made-up',
  SHOP_DB_PASSWORD: 'made-up-too',
};

const without = (...names: string[]) =>
  Object.fromEntries(Object.entries(GIVEN).filter(([name]) => !names.includes(name)));

/** The test's variables, as the client's own shell, `os_run` and a goal's check have them. */
async function variablesIn(client: Client, flags: string[] = [], env: Record<string, string> = {}) {
  const args = [...client.profile.headless('Mend the cart'), ...flags];
  const { chat, exited } = client.headless('Mend the cart', { ...GIVEN, ...env }, args);
  const dump = (name: string) => `/usr/bin/env -0 > ${name}.env`;
  await chat.shell(dump('own'));
  expect(await chat.call('os_run', { command: dump('session') })).toMatchObject({ exit_code: 0 });
  // This also shows that a Node program can run with those variables.
  const nested = `tiller session exec --client-id nested '${dump('nested')}'`;
  expect(await chat.call('os_run', { command: nested })).toMatchObject({ exit_code: 0 });
  const check = { command: `${dump('check')} && test -e done` };
  const goal = await chat.call('os_goal_start', {
    objective: 'Be done',
    acceptance_criteria: [{ text: 'It is done', check }],
  });
  expect(goal).toMatchObject({ ok: true });
  await chat.tool('os_goal_update', { goal_id: goal.goal_id, status: 'completed' });
  await chat.say('Done');
  await exited;
  const read = (name: string) =>
    environmentFrom(readFileSync(join(client.project.path, `${name}.env`), 'utf8').split('\0'));
  const [own = {}, session = {}, checked = {}] = ['own', 'session', 'check'].map(read);
  const ours = (all: object) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => name in GIVEN || name.startsWith('SHOP_')));
  expect(ours(read('nested'))).toEqual(ours(session));
  return { own: ours(own), session: ours(session), check: ours(checked), path: session.PATH };
}

const everywhere = (variables: object) => ({
  own: variables,
  session: variables,
  check: variables,
  path: expect.any(String),
});

const codex = testIn('codex');
const addToCodex = ({ box }: Client, toml: string) => appendFileSync(box.path('.codex/config.toml'), `\n${toml}\n`);

codex(
  "with no policy, all of Codex's variables arrive, for a server registered by hand too",
  async ({ client, box }) => {
    const [command, ...args] = [...box.tiller, 'mcp'];
    addToCodex(client, `[mcp_servers.tiller]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}`);
    addToCodex(client, `env = { TILLER_CONFIG = "${box.env.TILLER_CONFIG}" }`);
    const seen = await variablesIn(client);
    expect(seen).toEqual(everywhere(GIVEN));
    expect(seen.path).toContain(box.env.PATH?.split(':')[0]);
  },
);

codex("Codex's policy counts from the user's file, a profile, the project and a flag", async ({ client, box }) => {
  await client.setUp();
  addToCodex(client, '[shell_environment_policy]\nignore_default_excludes = false');
  box.write('.codex/work.config.toml', '[shell_environment_policy.filters]\n"java_*" = "exclude"\n');
  box.write('shop/.codex/config.toml', '[shell_environment_policy.set]\nSHOP_MODE = "test"\n');
  const flags = ['-p', 'work', '-c', 'shell_environment_policy.filters.SSH_*="exclude"'];
  const expected = { ...without('SHOP_TOKEN', 'JAVA_HOME', 'SSH_AUTH_SOCK'), SHOP_MODE: 'test' };
  expect(await variablesIn(client, flags)).toEqual(everywhere(expected));
});

codex("Codex's older lists count, and a dotfile doesn't bring a withheld secret back", async ({ client, box }) => {
  await client.setUp();
  addToCodex(client, '[shell_environment_policy]\nexclude = ["*_PASSWORD"]\ninclude_only = ["SHOP_*", "PATH"]');
  box.write('.bashrc', '[[ $- == *i* ]] && export SHOP_DB_PASSWORD=made-up-too\n');
  const { SHOP_COLOUR, SHOP_TOKEN } = GIVEN;
  expect(await variablesIn(client)).toEqual(everywhere({ SHOP_COLOUR, SHOP_TOKEN }));
});

codex("an untrusted project's settings set nothing", async ({ client, box }) => {
  await client.setUp();
  box.write('.codex/config.toml', box.read('.codex/config.toml').replace('"trusted"', '"untrusted"'));
  box.write('shop/.codex/config.toml', '[shell_environment_policy.set]\nSHOP_MODE = "test"\n');
  const { chat, exited } = client.headless('Mend the cart', GIVEN);
  expect(await chat.call('os_run', { command: 'echo "$SHOP_TOKEN, $SHOP_MODE"' })).toMatchObject({
    output: 'made-up, \n',
  });
  await chat.say('Done');
  await exited;
});

codex('when Codex inherits nothing, Tiller still has a shell', async ({ client }) => {
  await client.setUp();
  expect(await variablesIn(client, ['-cshell_environment_policy.inherit=none'])).toEqual(everywhere({}));
});

codex("when Codex's policy can't be read, its variables are withheld", async ({ client, box }) => {
  await client.setUp();
  const { chat, exited } = client.headless('Mend the cart', GIVEN);
  await chat.call('capabilities');
  addToCodex(client, '[half a table');
  expect(await chat.call('os_run', { command: 'env | grep -c ^SHOP_' })).toMatchObject({ exit_code: 1 });
  expect((await box.run('log')).stdout).toContain('shells get only the variables that the client gave');
  await chat.say('Done');
  await exited;
});

const gemini = testIn('gemini');

gemini("with no redaction, Gemini CLI's variables arrive, with those of its .env", async ({ client, box }) => {
  await client.setUp();
  box.write('.gemini/.env', 'SHOP_FAR_KEY=made-up\n');
  box.write('shop/.env', '# The nearest\r\nSHOP_FILE_KEY="made-up"\r\nSHOP_TOKEN=other\r\nSHOP_ODD_KEY=made-up\r\n');
  box.write('shop/.gemini/settings.json', JSON.stringify({ advanced: { excludedEnvVars: ['SHOP_ODD_KEY'] } }));
  expect(await variablesIn(client)).toEqual(everywhere({ ...GIVEN, SHOP_FILE_KEY: 'made-up' }));
});

gemini("Gemini CLI's redaction counts from the project's settings, over a dotfile", async ({ client, box }) => {
  await client.setUp();
  box.write('.bashrc', '[[ $- == *i* ]] && export SHOP_TOKEN=made-up JAVA_HOME=/opt/java\n');
  const { SHOP_COLOUR, VIRTUAL_ENV } = GIVEN;
  const environmentVariableRedaction = { enabled: true, blocked: ['JAVA_HOME'] };
  box.write('shop/.gemini/settings.json', JSON.stringify({ security: { environmentVariableRedaction } }));
  expect(await variablesIn(client)).toEqual(everywhere({ SHOP_COLOUR, VIRTUAL_ENV }));
});

gemini("the project's redaction counts for a server that starts in another folder", async ({ client, box }) => {
  await client.setUp();
  const settings = JSON.parse(box.read('.gemini/settings.json'));
  settings.mcpServers.tiller.cwd = box.home;
  box.write('.gemini/settings.json', JSON.stringify(settings));
  const security = { environmentVariableRedaction: { enabled: true } };
  box.write('shop/.gemini/settings.json', JSON.stringify({ security }));
  const { chat, exited } = client.headless('Mend the cart', GIVEN);
  expect(await chat.call('os_run', { command: 'echo "$JAVA_HOME,$SHOP_TOKEN"' })).toMatchObject({
    output: '/opt/java,\n',
  });
  await chat.say('Done');
  await exited;
});
