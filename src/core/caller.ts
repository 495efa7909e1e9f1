/** Who is behind a request. The guard binds agents, and never holds up a person. */
export type Origin = 'agent' | 'person';

/** A process, told apart from a later one with the same pid. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** What travels with a request besides its arguments. */
export interface Caller {
  origin: Origin;
  cwd: string;
  /** Only on requests that may start a process. */
  env?: Record<string, string>;
  /** Only from a client that stays between calls, as the MCP server does. */
  process?: ProcessIdentity;
}

/** Set in shells made for agents, so that a `tiller` call from one of them counts as the agent's. */
export const ORIGIN_VARIABLE = 'TILLER_ORIGIN';

/** Variables that agent clients set for the commands they run. */
const AGENT_VARIABLES = [
  'CLAUDECODE',
  'CODEX_THREAD_ID',
  'CODEX_SANDBOX',
  'CODEX_SANDBOX_NETWORK_DISABLED',
  'CURSOR_AGENT',
  'GEMINI_CLI',
];

export function originOf(env: NodeJS.ProcessEnv): Origin {
  return env[ORIGIN_VARIABLE] === 'agent' || AGENT_VARIABLES.some((name) => env[name]) ? 'agent' : 'person';
}

export function currentEnvironment(): Record<string, string> {
  return Object.fromEntries(Object.entries(process.env).map(([name, value = '']) => [name, value]));
}

/** For the runtime and its hosts, which belong to no session and must not take on options meant for a caller's programs. */
export function ownProcessEnvironment(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^(TILLER|NODE)_/.test(name)));
}

/** This process's folder. For one that has been deleted, a path that leads nowhere else. */
export function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    return process.env.PWD?.startsWith('/') ? process.env.PWD : '/(a deleted folder)';
  }
}
