import { runInProcess } from './in-process.ts';
import type { Sandbox } from './sandbox.ts';

/** Runs `tiller setup` in the test's process. It reaches a client's files only by the box's variables. */
export function setup(box: Sandbox, words: readonly string[], env: Record<string, string> = {}) {
  return runInProcess(box.tiller[1] ?? '', ['setup', ...words], { ...box.env, ...env }, box.home);
}

export async function setupReply(box: Sandbox, words: readonly string[], env?: Record<string, string>) {
  return JSON.parse((await setup(box, [...words, '--json'], env)).stdout);
}
