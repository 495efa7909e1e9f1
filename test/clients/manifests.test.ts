import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST, ROOT } from '../support/sandbox.ts';
import { type Client, testIn } from './support/client.ts';
import { clientFindings, skillsOffered } from './support/first-use.ts';

const SHIPPED = ['.claude-plugin', 'gemini-extension.json', 'hooks', 'skills', 'README.md', 'LICENSE'];

/** Git is told to read this as the clone's path. */
const GIT_URL = 'https://git.invalid/tiller.git';

/** A repository with the manifests, and `tiller` on PATH as a global install leaves it. */
function cloneWithTiller({ box }: Client): string {
  const clone = box.path('tiller.git');
  for (const path of SHIPPED) cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  const script = 'git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Test';
  execFileSync('sh', ['-c', script], { cwd: clone, env: box.env });
  execFileSync('git', ['config', '--global', `url.file://${clone}.insteadOf`, GIT_URL], { env: box.env });
  mkdirSync(box.path('global'));
  symlinkSync(join(DIST, 'tiller.cjs'), box.path('global/tiller'));
  box.variables.PATH = `${box.path('global')}:${box.env.PATH}`;
  return clone;
}

async function succeed(client: Client, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await client.run(args);
  expect(code, stdout + stderr).toBe(0);
  return stdout + stderr;
}

/** The skills, a tool and the fence all work, and the hook that briefs the model has run once. */
async function expectToWork(client: Client, tool: string, args?: string[]): Promise<void> {
  const { chat, exited } = client.headless('Mend the cart', {}, args);
  const request = await chat.request();
  expect(skillsOffered(request)).toEqual({ tiller: 1, 'tiller-apps': 1 });
  expect(request.raw.split('Tiller is installed on this machine')).toHaveLength(2);
  expect((await chat.use({ name: tool, args: { command: 'echo $((6 * 7))' } })).text).toContain('"output":"42');
  const outside = client.box.path('outside.txt');
  expect(await chat.shell(`touch '${outside}'`)).toContain('Tiller');
  expect(existsSync(outside)).toBe(false);
  await chat.say('Done');
  expect(await exited).toMatchObject({ code: 0 });
}

testIn('claude')(
  'the plugin is valid, installs from git and works, and setup adds no second set',
  async ({ client, box }) => {
    const clone = cloneWithTiller(client);
    expect(await succeed(client, 'plugin', 'validate', join(clone, 'skills'))).toMatch(/Validation passed$/m);
    // At the root, it also reads Gemini CLI's hooks, which are no part of the plugin, and warns of those.
    expect(await succeed(client, 'plugin', 'validate', clone)).toMatch(/marketplace\.json\s+Validating hooks/);
    await client.setUp();
    await succeed(client, 'plugin', 'marketplace', 'add', GIT_URL);
    await succeed(client, 'plugin', 'install', 'tiller@tiller');
    expect((await clientFindings(client)).hooks).toMatch(/^missing they run twice.*--remove && tiller setup claude$/);
    await client.setUp('--remove');
    await client.setUp();
    expect(JSON.parse(box.read('.claude/settings.json'))).toHaveProperty('statusLine');
    const ok = expect.stringMatching(/^ok /);
    expect(await clientFindings(client)).toEqual({ server: ok, hooks: ok, plugin: ok });
    const server = 'mcp__plugin_tiller_tiller';
    await expectToWork(client, `${server}__os_run`, ['-p', 'Mend the cart', '--allowedTools', 'Bash', server]);
    await succeed(client, 'plugin', 'disable', 'tiller@tiller');
    expect((await clientFindings(client)).server).toMatch(/^missing not registered/);
  },
);

testIn('gemini')(
  'the extension is valid, installs and works, and setup adds no second set',
  async ({ client, box }) => {
    const clone = cloneWithTiller(client);
    expect(await succeed(client, 'extensions', 'validate', clone)).toMatch(/successfully validated/);
    await succeed(client, 'extensions', 'install', GIT_URL, '--consent');
    const settings = box.read('.gemini/settings.json');
    await client.setUp();
    expect(box.read('.gemini/settings.json')).toBe(settings);
    const ok = expect.stringMatching(/^ok /);
    expect(await clientFindings(client)).toEqual({ server: ok, hooks: ok, extension: ok });
    await expectToWork(client, 'mcp_tiller_os_run');
    await succeed(client, 'extensions', 'disable', 'tiller');
    expect(await clientFindings(client)).toEqual({});
  },
);
