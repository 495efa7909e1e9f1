import { dirname } from 'node:path';
import { findOnPath, isFolder } from '../../process/programs.ts';
import { CLIENTS, type Client, filesOf } from './clients.ts';

/** The folder of a client's user-wide settings. */
export function folderOf(client: Client, env: NodeJS.ProcessEnv): string {
  const folder = dirname(filesOf(client, '', env).at(-1)?.path ?? '');
  // opencode's hooks are a file in its `plugins`.
  return client === 'opencode' ? dirname(folder) : folder;
}

const PROGRAMS: Partial<Record<Client, string[]>> = { cursor: ['cursor', 'cursor-agent'], vscode: ['code'] };

/** The clients whose program is on PATH, or which have a settings folder, as a desktop app has. None is run. */
export function installedClients(env: NodeJS.ProcessEnv): Client[] {
  const hasProgram = (client: Client) => (PROGRAMS[client] ?? [client]).some((name) => findOnPath(name, env.PATH, '/'));
  return CLIENTS.filter((client) => hasProgram(client) || isFolder(folderOf(client, env)));
}
