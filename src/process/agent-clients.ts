import { resolve } from 'node:path';
import type { Caller } from '../core/caller.ts';
import { realPath } from '../core/paths.ts';
import { projectAt } from '../core/project-folders.ts';
import { findAncestor, type Invocation } from './ancestors.ts';
import { procLink } from './linux/stat.ts';
import { isFolder } from './programs.ts';

const GEMINI = /^gemini(\.js)?$/;
const OPENCODE = /^\.?opencode(\.exe)?$/;
const CURSOR = /^cursor(-agent)?$/;
const TAKES_FOLDERS = /^(claude(\.exe)?|codex|gemini(\.js)?)$/;

const folderOf = ({ pid, env }: Invocation & { pid: number }) => procLink(`${pid}/cwd`) ?? env.PWD;

/** Gemini CLI and opencode don't name their chat to a command, so its project is found by the client's own process. */
export function withClientFolder(caller: Caller, senderPid: number): Caller {
  const { env = {}, roots } = caller;
  const name = env.GEMINI_CLI ? GEMINI : env.OPENCODE ? OPENCODE : undefined;
  const client = name && !roots ? findAncestor(name, senderPid) : undefined;
  const folder = client && folderOf(client);
  return folder ? { ...caller, roots: [projectAt(folder, {})] } : caller;
}

/**
 * What tells one agent's commands from another's, beside their conversation: a helper's thread, a client that inherited
 * the conversation's variable from the agent that started it, or else the session or shell.
 */
export function commandLineOwner({ conversation }: Caller): string | undefined {
  const { env, ppid } = process;
  const name = env.GEMINI_CLI ? GEMINI : env.OPENCODE ? OPENCODE : env.CURSOR_AGENT ? CURSOR : undefined;
  const client = name && findAncestor(name);
  if (client) return `client ${client.pid}`;
  if (conversation) return env.CODEX_THREAD_ID === conversation ? undefined : env.CODEX_THREAD_ID;
  return env.TILLER_SESSION ? `session ${env.TILLER_SESSION}` : `shell ${ppid}`;
}

/** The folders that the person added on the command line of the client above this process. */
export function foldersAddedToClient(): string[] {
  const client = findAncestor(TAKES_FOLDERS);
  if (!client) return [];
  const words = client.args.flatMap((arg) => (arg.startsWith('--') ? arg.split(/=(.*)/s, 2) : arg));
  const flagBefore = (at: number) => words.findLast((word, index) => index <= at && word.startsWith('-')) ?? '';
  return words
    .filter((_, at) => /^--(add-dir|include-directories)$/.test(flagBefore(at)))
    .flatMap((list) => list.split(',').filter(Boolean))
    .map((name) => realPath(resolve(folderOf(client) ?? '/', name)))
    .filter(isFolder);
}

const isHeadless = ({ args, env }: Invocation) =>
  args.some((arg) => /^(-[a-z]*p|--prompt(=|$)|--(experimental-)?acp$)/.test(arg)) ||
  [env.CI, env.GITHUB_ACTIONS].includes('true');

/** Whether this process runs under Gemini CLI's full-screen interface. Only Linux shows another process's terminal. */
export function isUnderGeminiScreen(): boolean {
  const gemini = findAncestor(GEMINI);
  const isTerminal = (fd: number) => /^\/dev\/(pts|tty)/.test(procLink(`${gemini?.pid}/fd/${fd}`) ?? '');
  return gemini !== undefined && !isHeadless(gemini) && [0, 1].every(isTerminal);
}
