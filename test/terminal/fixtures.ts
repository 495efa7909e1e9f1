import { readdirSync, rmSync } from 'node:fs';
import { test as baseTest } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import { Sandbox } from '../support/sandbox.ts';

export { test as isolatedTest } from '../support/sandbox.ts';

interface Fixtures {
  $file: { shared: Sandbox; client: Agent };
  $test: { chat: Agent; box: Sandbox; agent: Agent };
}

/**
 * All such tests of a file have one runtime and one MCP server.
 * - `chat` is that server under a client id of the test's own, so it has its own default session and lists. Tests that
 *   take nothing else can run concurrently.
 * - `agent` is the same, and `box` the sandbox, for a test that has the HOME and the settings to itself.
 *
 * A test that counts ids or events, or that ends its MCP server, is an `isolatedTest`.
 */
export const test = baseTest.extend<Fixtures>({
  shared: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const box = new Sandbox();
      await use(box);
      await box.dispose();
    },
    { scope: 'file' },
  ],
  client: [async ({ shared }, use) => use(await shared.agent()), { scope: 'file' }],

  chat: async ({ client, task }, use) => {
    const chat: Agent = Object.create(client);
    chat.attempt = (name, args, signal) => client.attempt(name, { client_id: task.id, ...args }, signal);
    await use(chat);
    await closeSessions(chat);
  },

  box: async ({ shared, client }, use) => {
    const variables = { ...shared.variables };
    const kept = ['config', '.local', '.cache'];
    await use(shared);
    shared.variables = variables;
    shared.settings({});
    await closeSessions(client);
    for (const name of readdirSync(shared.home))
      if (!kept.includes(name)) rmSync(shared.path(name), { recursive: true, force: true, maxRetries: 3 });
  },
  agent: ({ box: _, chat }, use) => use(chat),
});

async function closeSessions(agent: Agent): Promise<void> {
  const { sessions }: { sessions: { session_id: string }[] } = await agent.call('os_list_sessions');
  await Promise.all(sessions.map(({ session_id }) => agent.session(session_id).close()));
}

/** Splits a table into its first `count` rows, and the repeats for the release suite, each with its test's options. */
export function tiers<const Row>(count: number, rows: readonly Row[]): [Row[], Partial<typeof RELEASE>][] {
  return [
    [rows.slice(0, count), {}],
    [rows.slice(count), RELEASE],
  ];
}
