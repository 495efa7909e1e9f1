import { defineConfig } from 'vitest/config';
import everyday from '../../vitest.config.ts';

export default defineConfig({
  ...everyday,
  test: {
    ...everyday.test,
    include: ['test/clients/*.test.ts'],
    exclude: [],
    // A client keeps a core busy as it starts, and gives up on a hook or a server that is starved.
    maxWorkers: 2,
    testTimeout: 240_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 50 } },
  },
});
