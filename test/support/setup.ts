import type { Finding } from '../../src/apps/model/device.ts';
import { runInProcess } from './in-process.ts';
import type { Sandbox } from './sandbox.ts';

/** Runs `tiller setup` in the test's process. It reaches a client's files only by the box's variables. */
export function setup(box: Sandbox, words: readonly string[], env: Record<string, string> = {}) {
  return runInProcess(box.tiller[1] ?? '', ['setup', ...words], { ...box.env, ...env }, box.home);
}

export async function setupReply(box: Sandbox, words: readonly string[], env?: Record<string, string>) {
  return JSON.parse((await setup(box, [...words, '--json'], env)).stdout);
}

/** What doctor says of each part of one client, as a line of its status, its detail and any fix. */
export async function findingsOn(box: Sandbox, client: string): Promise<Record<string, string>> {
  const { findings }: { findings: Finding[] } = await box.json('doctor', 'clients');
  const lines = findings
    .filter(({ name }) => name.startsWith(`${client} `))
    .map(({ name, status, detail, fix }) => [name.split(' ')[1], `${status} ${detail}${fix ? ` → ${fix}` : ''}`]);
  return Object.fromEntries(lines);
}
