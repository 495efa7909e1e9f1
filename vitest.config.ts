import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Tests wait on events, so these only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 240_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 20 } },
  },
});
