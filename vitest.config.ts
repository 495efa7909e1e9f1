import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // As in the build, the shells' start-up scripts are imported as text.
  plugins: [
    {
      name: 'scripts',
      transform: (text, path) => (/\.(ba|z|fi)?sh$/.test(path) ? `export default ${JSON.stringify(text)}` : undefined),
    },
  ],
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/clients/**', '**/node_modules/**'],
    tags: [{ name: 'release', description: 'Packaging, repeats and load. `npm run test:release` runs these.' }],
    reporters: ['./test/support/reporter.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Much of a test's time is spent waiting on another process, so even two cores take three files at once.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // No test mocks a module, so files can share a worker, which saves loading the same code for each.
    isolate: false,
    // Tests wait on events, so these only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 240_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 20 } },
  },
});
