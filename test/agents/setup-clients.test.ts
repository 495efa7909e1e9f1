import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { setup, setupReply } from '../support/setup.ts';

const launcherIn = (box: Sandbox) => join(box.config, 'bin/tiller');

describe('Gemini CLI', () => {
  const SETTINGS = '.gemini/settings.json';

  test('a setup of 0.1.0 gains the hooks, and --remove gives back the file from before both', async ({ box }) => {
    const own = '// Mine\r\n{\r\n  "theme": "dark"\r\n}\r\n';
    const server = JSON.stringify({ tiller: { command: launcherIn(box), args: ['mcp'] } });
    box.write(
      SETTINGS,
      own.replace('"dark"', () => `"dark",\r\n  "mcpServers": ${server}`),
    );
    const record = { isNew: false, folders: [], found: [], made: ['mcpServers'], blanks: {} };
    box.write('config/data/setup/gemini.json', JSON.stringify({ format: 1, files: { [box.path(SETTINGS)]: record } }));
    await setup(box, ['gemini']);
    const command = `${shellQuote(launcherIn(box))} snapshot || true`;
    expect(parse(box.read(SETTINGS)).hooks.BeforeAgent).toEqual([
      { hooks: [{ type: 'command', command, timeout: 30_000, name: 'tiller snapshot' }] },
    ]);
    await setup(box, ['gemini', '--remove']);
    expect(box.read(SETTINGS)).toBe(own);
  });
});

describe('opencode', () => {
  const FOLDER = '.config/opencode';
  const serverIn = (box: Sandbox, path: string) => parse(box.read(path).replace(/^\uFEFF/, '')).mcp?.tiller;

  test.for([
    ['opencode.json', 'registry=https://npm.example\n'],
    ['opencode.jsonc', ''],
  ] as const)("uses the user's %s, and gives it back", async ([name, npmSettings], { box }) => {
    const own = {
      [name]: '\uFEFF// Mine\r\n{ "$schema": "https://opencode.ai/config.json", "mcp": {}, }',
      '.npmrc': npmSettings,
      'plugins/mine.js': 'export const Mine = async () => ({});\n',
    };
    for (const [path, text] of Object.entries(own)) box.write(`${FOLDER}/${path}`, text);
    const listing = () => readdirSync(box.path(FOLDER), { recursive: true }).sort();
    const before = listing();
    await setup(box, ['opencode']);
    expect(serverIn(box, `${FOLDER}/${name}`)).toEqual({ type: 'local', command: [launcherIn(box), 'mcp'] });
    expect(listing()).toEqual(expect.arrayContaining([...before, 'plugins/tiller.js']));
    await setup(box, ['opencode', '--remove']);
    expect(listing()).toEqual(before);
    expect(Object.keys(own).map((path) => box.read(`${FOLDER}/${path}`))).toEqual(Object.values(own));
  });

  test('finds its entry again after the user has made the other file', async ({ box }) => {
    await setup(box, ['opencode']);
    box.write(`${FOLDER}/opencode.jsonc`, '{}');
    expect((await setupReply(box, ['opencode'])).files[0]).toMatchObject({ change: 'unchanged' });
    await setup(box, ['opencode', '--remove']);
    expect(readdirSync(box.path(FOLDER))).toEqual(['opencode.jsonc']);
  });

  test('follows its variables', async ({ box }) => {
    await setup(box, ['opencode'], { OPENCODE_CONFIG_DIR: box.path('work') });
    expect([serverIn(box, 'work/opencode.json').type, existsSync(box.path('work/plugins/tiller.js'))]).toEqual([
      'local',
      true,
    ]);
    await setup(box, ['opencode'], { OPENCODE_CONFIG: box.path('my.json') });
    expect(serverIn(box, 'my.json').type).toBe('local');
    expect(existsSync(box.path(`${FOLDER}/opencode.json`))).toBe(false);
  });

  test("keeps the user's own plugin of that name, and needs no record to remove its own", async ({ box }) => {
    const plugin = `${FOLDER}/plugins/tiller.js`;
    await setup(box, ['opencode']);
    rmSync(box.config, { recursive: true });
    await setup(box, ['opencode', '--remove']);
    expect(existsSync(box.path(plugin))).toBe(false);
    box.write(plugin, '// Mine\n');
    expect((await setup(box, ['opencode'])).stdout).toContain('Your own plugin');
    await setup(box, ['opencode', '--remove']);
    expect(box.read(plugin)).toBe('// Mine\n');
  });
});
