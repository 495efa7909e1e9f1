import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { describe, expect } from 'vitest';
import { DIST, ROOT, type Sandbox, test } from '../support/sandbox.ts';
import { findingsOn, setup, setupReply } from '../support/setup.ts';

const SKILL = '.claude/skills/tiller/SKILL.md';

const listing = (box: Sandbox) =>
  readdirSync(box.home, { recursive: true, encoding: 'utf8' })
    .filter((name) => !/^config\b/.test(name))
    .sort();

/** Claude Code is on PATH, and leaves a file if it is run. Cursor has only its folder. */
function install(box: Sandbox): void {
  box.write('bin/claude', '#!/bin/sh\n: > "$HOME/ran"\n', 0o755);
  mkdirSync(box.path('.cursor'));
  box.variables.PATH = box.path('bin');
}

/** Runs `tiller setup` at a terminal, and types this at its question. */
function answer(box: Sandbox, typed: string): Promise<{ code: number; asked: string }> {
  const [program = '', ...args] = box.tiller;
  const terminal = spawn(program, [...args, 'setup'], { cwd: box.home, env: box.env });
  let asked = '';
  terminal.onData((text) => {
    if (asked.includes('[y/N]')) return;
    asked += text;
    if (asked.includes('[y/N]')) terminal.write(typed);
  });
  return new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve({ code: exitCode, asked })));
}

describe('setup with no name', () => {
  test('at a terminal shows the plan, and changes nothing without a yes', async ({ box }) => {
    install(box);
    const before = listing(box);
    for (const typed of ['\r', '\x04']) {
      const { code, asked } = await answer(box, typed);
      expect(code).toBe(1);
      expect(asked).toMatch(/Claude Code.*Would create.*MCP server.*status line, \d+ hooks.*skill.*Cursor/s);
      expect(listing(box)).toEqual(before);
    }
    expect(await answer(box, 'y\r')).toMatchObject({ code: 0 });
    expect(listing(box)).toEqual(expect.arrayContaining([SKILL, '.claude.json', '.cursor/mcp.json']));
    expect(await answer(box, '')).toMatchObject({ code: 0, asked: expect.not.stringContaining('[y/N]') });
    expect(existsSync(box.path('ran'))).toBe(false);
  });

  test('in a script needs --yes, and --remove leaves the home as it was', async ({ box }) => {
    install(box);
    const before = listing(box);
    // Its standard input stays open.
    expect(await box.cli('setup')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Would create'),
      stderr: expect.stringMatching(/--yes.*confirmation_required/),
    });
    const clients = [{ client: 'claude' }, { client: 'cursor' }];
    expect(await setupReply(box, [])).toMatchObject({ error: 'confirmation_required', clients });
    expect(await setupReply(box, ['--dry-run', '--yes'])).toMatchObject({ ok: true, dry_run: true, clients });
    expect([listing(box), existsSync(box.config)]).toEqual([before, false]);
    expect((await setup(box, ['--yes'])).stdout.match(/pre-approved/g)).toHaveLength(1);
    await setup(box, ['vscode']);
    expect(await setupReply(box, ['--remove'])).toMatchObject({ error: 'confirmation_required' });
    expect(await setupReply(box, ['--remove', '--yes'], { CLAUDECODE: '1' })).toMatchObject({ error: 'guard_refused' });
    expect((await setupReply(box, ['--remove', '--yes'])).clients).toHaveLength(3);
    expect(listing(box)).toEqual(before);
    expect(await setup(box, ['--remove'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^No client has/) });
  });

  test('says when there is no client, and goes on past one whose file is broken', async ({ box }) => {
    box.variables.PATH = box.path('bin');
    expect(await setupReply(box, ['--yes'])).toMatchObject({ error: 'client_not_found' });
    install(box);
    box.write('.claude.json', '{\n"a" 1}');
    expect(await setupReply(box, ['--yes'])).toMatchObject({
      error: 'client_file_invalid',
      clients: [
        { client: 'claude', ok: false, message: expect.stringContaining('line 2') },
        { client: 'cursor', ok: true },
      ],
    });
    expect([existsSync(box.path('.cursor/mcp.json')), existsSync(box.path('.claude'))]).toEqual([true, false]);
  });
});

describe('skills', () => {
  const changes = async (box: Sandbox, ...words: string[]) =>
    (await setupReply(box, words)).skills.map(({ change }: { change: string }) => change);

  test("of another release are stale until setup runs, with or without setup's record", async ({ box }) => {
    const [program = '', current = ''] = box.tiller;
    cpSync(DIST, box.path('old/dist'), {
      recursive: true,
      filter: (path) => !/\/(ui|runtime|host|device)\b[^/]*$/.test(path),
    });
    box.write('old/skills/tiller/SKILL.md', '---\nname: tiller\n---\nOld advice.\n');
    box.tiller = [program, box.path('old/dist/tiller.cjs')];
    await setup(box, ['claude']);
    box.tiller = [program, current];
    box.write(SKILL, box.read(SKILL).replaceAll('\n', '\r\n'));
    box.write('config/data/setup/claude.json', '');
    expect((await findingsOn(box, 'claude')).skills).toMatch(/^optional stale.*: tiller → tiller setup claude$/);
    expect(await changes(box, 'claude')).toEqual(['changed', 'created']);
    expect(box.read(SKILL)).toContain(readFileSync(join(ROOT, 'skills/tiller/SKILL.md'), 'utf8'));
    expect(await changes(box, 'claude', '--remove')).toEqual(['deleted', 'deleted']);
  });

  test("that are the user's own, or edited, are never changed", async ({ box }) => {
    const own = '.claude/skills/tiller-apps/SKILL.md';
    box.write(own, 'Mine');
    expect(await changes(box, 'claude')).toEqual(['created', 'unchanged']);
    const edited = box.read(SKILL).replace('# Working', '# Resting');
    box.write(SKILL, edited);
    for (const words of [['claude'], ['claude', '--remove']])
      expect((await setup(box, words)).stdout.match(/your own or edited/g)).toHaveLength(2);
    expect([box.read(SKILL), box.read(own)]).toEqual([edited, 'Mine']);
  });

  test("make way for the user's in the shared folder, and can't fail the setup", async ({ box }) => {
    box.write('.agents/skills/tiller/SKILL.md', 'Mine');
    expect(await setupReply(box, ['codex'])).toMatchObject({
      skills: [{ path: expect.stringContaining('tiller-apps') }],
    });
    box.write('.claude/skills', 'a file in the place of the folder');
    expect(await setup(box, ['claude'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("can't be read or"),
    });
  });
});
