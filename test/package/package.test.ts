// @module-tag release
import { spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { finish, ROOT, type Sandbox, test } from '../support/sandbox.ts';

/** npm keeps the user's own registry settings and cache. Anything that tried to compile would fail. */
async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name));
  const env = { ...Object.fromEntries(inherited), CC: 'false', CXX: 'false', npm_config_prefer_offline: 'true' };
  const { code, stdout, stderr } = await finish(spawn(program, args, { cwd, env }));
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** A repository with the files of this checkout as they are now, and nothing installed or built. */
async function freshClone(box: Sandbox): Promise<string> {
  const clone = box.path('clone');
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  await run(clone, 'git', 'init', '-q');
  await run(clone, 'git', 'add', '-A');
  await run(
    clone,
    'git',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
    'commit',
    '-qm',
    'Test',
  );
  return clone;
}

async function expectToWork(box: Sandbox, program: string): Promise<void> {
  box.tiller = [program];
  expect(await box.cli('session', 'exec', 'echo ok')).toEqual({ code: 0, stdout: 'ok\n', stderr: '' });
  const session = await (await box.agent()).open();
  await session.run('echo over mcp');
  expect((await session.read({ format: 'screen' })).output).toContain('\nover mcp');
}

describe('from a fresh clone', { timeout: 600_000 }, () => {
  test('npm start installs and builds, and the packed tarball works elsewhere', async ({ box, task, skip }) => {
    needs({ task, skip }, 'git', 'chromium', 'linux');
    const clone = await freshClone(box);
    expect(await run(clone, 'npm', 'start', '--silent', '--', '--config', box.config, 'where')).toBe(`${box.config}\n`);
    const withoutDisplay = [
      '-u',
      'DISPLAY',
      '-u',
      'WAYLAND_DISPLAY',
      `HOME=${box.home}`,
      `TILLER_CONFIG=${box.config}`,
    ];
    expect(await run(clone, 'env', ...withoutDisplay, 'npm', 'start', '--silent')).toMatch(
      /no display.*headless.*(\n {2}npm start -- .+){3}/,
    );
    await box.cli('runtime', 'stop');

    await run(clone, 'npm', 'pack', '--pack-destination', box.home);
    const tarball = readdirSync(box.home).find((file) => file.endsWith('.tgz')) ?? '';
    await run(box.home, 'npm', 'install', '--global', '--prefix', box.path('global'), box.path(tarball));
    await expectToWork(box, box.path('global/bin/tiller'));
    expect(await box.cli('open', '--headless')).toMatchObject({ code: 0 });
    expect(await box.cli('do', 'file.open:new.txt')).toMatchObject({ code: 0 });
    expect(box.read('global/lib/node_modules/tiller-runtime/skills/tiller/SKILL.md')).toContain('os_goal_start');
    const demo = await finish(box.spawn(['demo', '--json'], { TMPDIR: box.home }));
    expect(JSON.parse(demo.stdout)).toMatchObject({ ok: true, proof: 'verified' });
  });

  test('the package installs from a git URL, into a project and globally', async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    const url = `git+${pathToFileURL(await freshClone(box))}`;
    mkdirSync(box.path('project'));
    box.write('project/package.json', '{}');
    await run(box.path('project'), 'npm', 'install', url);
    await expectToWork(box, box.path('project/node_modules/.bin/tiller'));
    await box.cli('runtime', 'stop');
    await run(box.home, 'npm', 'install', '--global', '--prefix', box.path('global'), url);
    await expectToWork(box, box.path('global/bin/tiller'));
  });
});
