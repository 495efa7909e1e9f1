import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { condaProgram } from '../folders.ts';
import type { App } from './app.ts';
import { freePort, startServer } from './server.ts';

export const ACCOUNT = { name: 'tester', password: 'made-up-password' };

const settings = (port: number) => `
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 0s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[openid]
ENABLE_OPENID_SIGNIN = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

interface Issue {
  title: string;
  body: string;
  labels: { name: string }[];
}

/** It has one account and no repository. Its state is the repositories and issues that its API lists. */
export async function startGitea(folder: string, port?: number): Promise<App> {
  port ??= await freePort();
  const program = condaProgram('gitea', 'gitea');
  const config = join(folder, 'app.ini');
  writeFileSync(config, settings(port));
  const options = { cwd: folder, env: { HOME: folder, PATH: process.env.PATH ?? '' } };
  const flags = ['--work-path', folder, '--config', config];
  const gitea = (...words: string[]) => promisify(execFile)(program, [...flags, ...words], options);
  const { name, password } = ACCOUNT;
  await gitea('migrate');
  const account = [`--username=${name}`, `--password=${password}`, `--email=${name}@example.com`];
  await gitea('admin', 'user', 'create', ...account, '--must-change-password=false');

  const origin = `http://127.0.0.1:${port}`;
  const stop = await startServer([program, ...flags, 'web'], options, `${origin}/api/healthz`);
  const headers = { authorization: `Basic ${btoa(`${name}:${password}`)}` };
  const list = async <T>(path: string) => (await (await fetch(`${origin}/api/v1/${path}`, { headers })).json()) as T[];
  async function describe(repository: { full_name: string; private: boolean }) {
    const issues = await list<Issue>(`repos/${repository.full_name}/issues`);
    return {
      name: repository.full_name,
      private: repository.private,
      issues: issues.map(({ title, body, labels }) => ({ title, body, labels: labels.map((it) => it.name) })),
    };
  }
  return {
    url: `${origin}/user/login`,
    state: async () => Promise.all((await list<Parameters<typeof describe>[0]>('user/repos')).map(describe)),
    stop,
  };
}
