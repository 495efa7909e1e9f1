// @module-tag release
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { processFacts } from '../../src/process/system.ts';
import { needs } from '../support/needs.ts';
import { finish, ROOT } from '../support/sandbox.ts';
import { installStandInAgent, test } from '../support/window.ts';

const DESCRIPTIONS = join(ROOT, '../shared/seeds');

/** The last cell of each row of the description's tables, and the lines of its two scripts. */
function examples(): { table: string[]; scripts: string[] } {
  const text = readFileSync(
    join(DESCRIPTIONS, readdirSync(DESCRIPTIONS).find((name) => name.startsWith('002')) ?? ''),
    'utf8',
  );
  const rows = text.split('\n').filter((line) => line.startsWith('vobuda '));
  const run = /^#!\/bin\/sh(.*?)(?=Чем)/m.exec(text)?.[1] ?? '';
  return {
    table: rows.flatMap((row) => /^.* \| (vobuda .*) \|$/.exec(row)?.[1] ?? []),
    scripts: run.split(/(?=vobuda )/).map((line) => line.replace(/# .*/, '')),
  };
}

test("every example in vobuda's own description runs as written, through a link of that name", async ({
  win,
  box,
  task,
  skip,
}) => {
  needs({ task, skip }, 'jq');
  skip(!existsSync(DESCRIPTIONS), 'needs ../shared/seeds');
  installStandInAgent(box);
  for (const name of ['cargo', 'npm', 'say', 'editor'])
    box.write(`bin/${name}`, `#!/bin/sh\necho "${name} $*" | tee -a "$HOME/ran"\n`, 0o755);
  symlinkSync(join(box.config, 'bin/tiller'), box.path('bin/vobuda'));
  mkdirSync(box.path('work/shop'), { recursive: true });
  const env = {
    HOME: box.home,
    PATH: `${box.path('bin')}:${box.env.PATH}`,
    VOBUDA_CONFIG: box.config,
    TILLER_CONFIG: box.path('unused'),
    EDITOR: 'editor',
  };

  const run = async (example: string) => {
    const shell = spawn('/bin/bash', ['-o', 'pipefail', '-c', example], { cwd: box.home, env });
    const finished = finish(shell);
    if (!example.startsWith('vobuda events')) return finished;
    // A follower never ends, and prints only what comes after it has started.
    const follower = async () =>
      (await processFacts.families([shell.pid ?? 0]))[0]?.find(({ args }) => args.includes('events'))?.pid;
    await expect.poll(follower).toBeDefined();
    const pid = (await follower()) ?? 0;
    const written = () => /^wchar: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1];
    await expect.poll(() => win.run('signal', 'waiting').then(() => Number(written()))).toBeGreaterThan(400);
    process.kill(pid);
    return { ...(await finished), code: 0 };
  };
  const setScene: Record<string, () => Promise<unknown>> = {
    'vobuda press': () => win.do('block.focus:2'),
    'vobuda type': () => win.do('view.open:settings'),
    'vobuda click': () => win.do('tab.new'),
  };

  const { table, scripts } = examples();
  expect([table.length, scripts.length]).toEqual([21, 10]);
  const printed = new Map<string, string>();
  for (const example of [...table, ...scripts].filter((line) => line !== 'vobuda pack')) {
    await setScene[example.split(' ', 2).join(' ')]?.();
    const result = await run(example.replace('/path/to/project', box.path('work')));
    expect(result, example).toMatchObject({ code: 0 });
    printed.set(
      example.split(' ', 2).join(' '),
      `${printed.get(example.split(' ', 2).join(' ')) ?? ''}${result.stdout}`,
    );
  }
  expect(Object.fromEntries(printed)).toMatchObject({
    'vobuda where': `${box.config}\n`,
    'vobuda state': expect.stringContaining('"running": null'),
    'vobuda events': expect.stringMatching(/"signal":"waiting".*say the agent is waiting/s),
    'vobuda run': 'cargo test\ngreen\ncargo test\n',
    'vobuda ui': expect.stringContaining('"shop"'),
  });
  await expect.poll(() => box.read('ran')).toMatch(/npm test.*editor .*settings\.json.*npm run dev/s);
  expect((await win.state()).tabs.at(-1)).toMatchObject({
    title: 'shop',
    blocks: [{ agent: null }, { agent: 'claude' }],
  });
  expect(JSON.parse(box.read('config/settings.json'))).toMatchObject({
    monitor: { every: 5 },
    signals: { quiet: { enabled: true } },
  });
  expect(existsSync(box.path('unused'))).toBe(false);
});
