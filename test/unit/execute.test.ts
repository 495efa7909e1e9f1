import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { capture, execute } from '../../src/process/execute.ts';
import { scratchFolder } from '../support/folder.ts';
import { RELEASE } from '../support/release.ts';

test('a program that is cancelled is ended, even if it ignores SIGTERM', RELEASE, async () => {
  const [cwd, cancel] = [scratchFolder(), new AbortController()];
  const options = { cwd, env: { PATH: process.env.PATH ?? '' }, signal: cancel.signal };
  const running = execute('sh', ['-c', "trap '' TERM; : > ready; exec sleep 300"], options);
  await expect.poll(() => existsSync(join(cwd, 'ready'))).toBe(true);
  cancel.abort();
  await expect(running).rejects.toMatchObject({ code: 'cancelled' });
});

test("a helper's complaint is kept however much follows it, and a missing helper prints nothing", async () => {
  expect((await capture('sh', ['-c', 'echo first >&2; seq 5000 >&2'])).stderr).toMatch(/^first\n/);
  expect(await capture('no-such-helper', [])).toEqual({ stdout: '', stderr: '' });
});
