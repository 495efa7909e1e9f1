/** Who is behind a request. The guard binds agents, and never holds up a person. */
export type Origin = 'agent' | 'person';

/** A process, told apart from a later one with the same pid. */
export interface ProcessIdentity {
  pid: number;
  started: string;
  /** For a process whose pid means nothing here, as one in a sandbox: the FIFO that it holds open while it lives. */
  fifo?: string | undefined;
}

/** What travels with a request besides its arguments. */
export interface Caller {
  origin: Origin;
  cwd: string;
  /** Only on requests that may start a process. */
  env?: Record<string, string>;
  /** Only from a client that stays between calls, as the MCP server does. */
  process?: ProcessIdentity;
  /** The block of the window that the call comes from. */
  block?: number;
  /** The largest reply that the caller's client passes on whole, as `escapedSize` counts it. Pagers cut to it. */
  replyBytes?: number;
  /** The client's id of the chat, which its hooks give as `session_id`. Not every client tells it. */
  conversation?: string;
  /** It comes from Codex's shared daemon, so only the conversation tells its block. */
  viaDaemon?: boolean;
  /** Its front can put a question to the person, so it is told of one at once and doesn't wait in the runtime. */
  canAsk?: boolean;
  /** The folders that the agent's client works in, its project first. They are its fence. */
  roots?: string[];
}

/** The name that the program was called by, where a launcher stands between. */
export const PROGRAM_VARIABLE = 'TILLER_PROGRAM';

export const BLOCK_VARIABLE = 'TILLER_BLOCK';

/** In an agent's session, the block of the agent that opened it. Commands go by this, and hooks don't. */
export const OPENER_BLOCK_VARIABLE = 'TILLER_OPENER_BLOCK';

/** A block of another config folder's window means nothing here. The path of its shell's files tells whose it is. */
export function blockOf(env: NodeJS.ProcessEnv, configFolder: string, name = BLOCK_VARIABLE): number | undefined {
  const isOurs = env.TILLER_RUN?.startsWith(`${configFolder}/`) ?? true;
  return isOurs && /^[1-9]\d{0,8}$/.test(env[name] ?? '') ? Number(env[name]) : undefined;
}

/** Set in shells made for agents, so that a `tiller` call from one of them counts as the agent's. */
export const ORIGIN_VARIABLE = 'TILLER_ORIGIN';

/** Names the secrets that a client withholds, so that a session can remove them again after its dotfiles. */
export const WITHHELD_VARIABLE = 'TILLER_WITHHELD';

/** Variables that agent clients set for the commands they run. */
const AGENT_VARIABLES = [
  'CLAUDECODE',
  'CODEX_SESSION_ID',
  'CODEX_THREAD_ID',
  'CODEX_SANDBOX',
  'CODEX_SANDBOX_NETWORK_DISABLED',
  'CURSOR_AGENT',
  'GEMINI_CLI',
  'OPENCODE',
];

export function originOf(env: NodeJS.ProcessEnv): Origin {
  return env[ORIGIN_VARIABLE] === 'agent' || AGENT_VARIABLES.some((name) => env[name]) ? 'agent' : 'person';
}

/** For the person's own shells, whoever opened the window. */
export function withoutAgentVariables(env: Record<string, string>): Record<string, string> {
  const isAgents = (name: string) =>
    AGENT_VARIABLES.includes(name) ||
    /^CLAUDE_(PROJECT_DIR|CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID))$/.test(name) ||
    ('OPENCODE' in env && /^(AGENT|OPENCODE_PID)$/.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isAgents(name)));
}

/** A client that another one started has the variables of both, and nothing tells which is its own. */
export function conversationOf(env: NodeJS.ProcessEnv): string | undefined {
  const ids = [env.CODEX_SESSION_ID ?? env.CODEX_THREAD_ID, env.CLAUDE_CODE_SESSION_ID].filter(Boolean);
  return ids.length === 1 ? ids[0] : undefined;
}

/** This process, as the sender of a command line's request. */
export function currentCaller(configFolder: string): Caller {
  const { env } = process;
  const block = blockOf(env, configFolder) ?? blockOf(env, configFolder, OPENER_BLOCK_VARIABLE);
  return { origin: originOf(env), cwd: currentFolder(), block, conversation: conversationOf(env) };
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
