import { expect } from 'vitest';
import { longestWaitOf } from '../../src/mcp/client-limits.ts';
import { ERAS } from '../support/agent.ts';
import { sharedTest as test } from '../support/sandbox.ts';
import { FAKE_KEY } from '../support/shop.ts';

test.for(ERAS)('on %s, a wait reports its last line with keys masked, and can be cancelled', async (era, { box }) => {
  const agent = await box.agent({ era });
  const session = await agent.open();
  box.write('line', `building with ${FAKE_KEY}\n`);
  const reports: { progress: number; message?: string }[] = [];
  const cancel = new AbortController();
  const call = agent.client.callTool(
    { name: 'os_run', arguments: { session_id: session.id, command: 'cat line; sleep 60', until_done: true } },
    { signal: cancel.signal, onprogress: (report) => reports.push(report) },
  );
  await expect.poll(() => reports.filter(({ message }) => message).length).toBeGreaterThan(1);
  cancel.abort();
  await expect(call).rejects.toThrow();
  expect(reports.at(-1)?.message).toBe('building with [key hidden]');
  expect(reports.at(-1)?.progress).toBeGreaterThan(reports[0]?.progress ?? Infinity);
  expect(await session.status()).toMatchObject({ state: 'running' });
});

test("a wait ends before the client's own limit", async ({ box }) => {
  const { client } = await box.agent({ name: 'claude-code', env: { MCP_TOOL_TIMEOUT: '4000' } });
  const call = { name: 'os_run', arguments: { command: 'sleep 600', until_done: true } };
  const { content } = await client.callTool(call, { onprogress() {}, timeout: 40_000 });
  expect(content).toMatchObject([{ text: expect.stringContaining('"reason":"timeout"') }]);
});

test('only a client that is known to allow it gets a longer wait', () => {
  const seconds = (name: string, version = '1') => longestWaitOf({ name, version }, {}) / 1000;
  expect(['test', 'constructor', 'cursor-vscode'].map((name) => seconds(name))).toEqual([50, 50, 50]);
  expect(['0.92.0', '0.177.4', '1.0.0'].map((version) => seconds('codex-mcp-client', version))).toEqual([50, 290, 290]);
  expect(['claude-code', 'gemini-cli-mcp-client', 'opencode'].map((name) => seconds(name))).toEqual([3600, 590, 3600]);
});
