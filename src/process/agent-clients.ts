import type { Caller } from '../core/caller.ts';
import { projectAt } from '../core/project-folders.ts';
import { findAncestor, type Invocation } from './ancestors.ts';
import { procLink } from './linux/stat.ts';

const GEMINI = /^gemini(\.js)?$/;
const OPENCODE = /^\.?opencode(\.exe)?$/;

/** Gemini CLI and opencode don't name their chat to a command, so its project is found by the client's own process. */
export function withClientFolder(caller: Caller, senderPid: number): Caller {
  const { env = {}, roots } = caller;
  const name = env.GEMINI_CLI ? GEMINI : env.OPENCODE ? OPENCODE : undefined;
  const client = name && !roots ? findAncestor(name, senderPid) : undefined;
  const folder = client && (procLink(`${client.pid}/cwd`) ?? client.env.PWD);
  return folder ? { ...caller, roots: [projectAt(folder, {})] } : caller;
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
