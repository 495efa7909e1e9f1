import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Project } from './project.ts';
import type { Sandbox } from './sandbox.ts';

export const raw = (folder: string, name: string) =>
  Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);

/** Every file and link below a folder, with its bytes and mode. Names are raw. */
export function contents(folder: string, inner = ''): Record<string, string> {
  const entries = readdirSync(raw(folder, inner), 'latin1').flatMap((name): [string, string][] => {
    const [key, path] = [inner + name, raw(folder, inner + name)];
    const stat = lstatSync(path);
    if (stat.isDirectory()) return Object.entries(contents(folder, `${key}/`));
    return [
      [
        key,
        stat.isSymbolicLink() ? `-> ${readlinkSync(path)}` : `${stat.mode.toString(8)} ${readFileSync(path, 'base64')}`,
      ],
    ];
  });
  return Object.fromEntries(entries);
}

/** Runs the prompt's hook, which must say `said`, and gives the newest id. */
export async function snapshot(project: Project, prompt = 'a turn', said?: string): Promise<string> {
  expect(await project.cli(['snapshot'], JSON.stringify({ cwd: project.path, prompt }))).toEqual({
    code: 0,
    stdout: '',
    stderr: said ? expect.stringContaining(said) : '',
  });
  return (await project.json('snapshots', 'list')).snapshots[0].id;
}

/** The files of all stores, or those whose path matches. */
export function storeFiles(box: Sandbox, pattern = /./): string[] {
  return readdirSync(join(box.config, 'data/snapshots'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => pattern.test(path));
}
