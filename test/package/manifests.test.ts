import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeHooks, geminiHooks } from '../../src/agents/setup/hooks.ts';
import { inspectFile, planAdding } from '../../src/agents/setup/plan.ts';
import { ROOT } from '../support/sandbox.ts';

const read = (path: string) => JSON.parse(readFileSync(join(ROOT, path), 'utf8'));
const { name, version, mcpName, bin } = read('package.json');

test.for([
  ['skills/.claude-plugin/hooks.json', claudeHooks],
  ['hooks/hooks.json', geminiHooks],
] as const)('%s has the hooks that setup installs (`npm run docs` rewrites it)', async ([path, hooksOf]) => {
  const { text = '' } = planAdding(inspectFile(undefined, hooksOf('tiller')));
  await expect(`${JSON.stringify(JSON.parse(text), null, 2)}\n`).toMatchFileSnapshot(join(ROOT, path));
});

test("the plugin and the extension have the package's version and server", () => {
  const mcpServers = { tiller: { command: 'tiller', args: ['mcp'] } };
  for (const path of ['skills/.claude-plugin/plugin.json', 'gemini-extension.json'])
    expect(read(path)).toMatchObject({ name: 'tiller', version, mcpServers });
});

test("server.json names this package, and keeps the registry's rules", () => {
  const server = read('server.json');
  expect(server).toMatchObject({ name: mcpName, version });
  expect(server.name).toMatch(/^(?=.{3,200}$)[a-z\d.-]+\/[\w.-]+$/i);
  for (const text of [server.title, server.description]) expect(text).toMatch(/^.{1,100}$/);
  expect(server.packages).toEqual([
    {
      registryType: 'npm',
      identifier: name,
      version,
      transport: { type: 'stdio' },
      packageArguments: [{ type: 'positional', value: 'mcp' }],
    },
  ]);
  // npx runs a package's program under another name only when there is no other.
  expect(Object.keys(bin)).toHaveLength(1);
});
