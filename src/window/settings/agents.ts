import { basename } from 'node:path';
import { z } from 'zod';
import type { Interpret } from '../../core/followed-file.ts';
import { KEPT } from '../../core/settings.ts';

export interface AgentProfile {
  id: string;
  name: string;
  command: string;
  /** The names of its program. */
  process: string[];
  resume?: string | undefined;
  /** The line for a turn of `tiller goal run`, which has the prompt as its input. Without one, `command` is run. */
  headless?: string | undefined;
  /** The line for a later turn of the same conversation. Without one, each turn starts afresh. */
  headlessResume?: string | undefined;
  /** Tiller can't vouch for what its headless lines allow. */
  isCustomised?: boolean;
}

const headless = (first: string, resume: string) => ({
  headless: first,
  headlessResume: `${first} ${resume} "$TILLER_CONVERSATION"`,
});

/** Each lets its client edit the project and call Tiller's tools, and no more. `goal-run/clients.ts` sets the variables. */
const HEADLESS: Record<string, ReturnType<typeof headless>> = {
  claude: headless(
    'claude --print --output-format stream-json --verbose --mcp-config "$TILLER_MCP_CONFIG" --allowedTools mcp__tiller --permission-mode acceptEdits',
    '--resume',
  ),
  codex: headless(
    'codex exec --json --skip-git-repo-check -c "mcp_servers.tiller=$TILLER_MCP_TOML" -c sandbox_mode=workspace-write ' +
      '-c approval_policy=never -c sandbox_workspace_write.exclude_slash_tmp=true -c sandbox_workspace_write.exclude_tmpdir_env_var=true',
    'resume',
  ),
  gemini: headless(
    'gemini --output-format stream-json --skip-trust --approval-mode default --policy "$TILLER_POLICIES"',
    '--resume',
  ),
  opencode: headless('opencode run --format json', '--session'),
};

const KNOWN: AgentProfile[] = [
  { id: 'claude', name: 'Claude Code', command: 'claude', process: ['claude'], resume: 'claude --continue' },
  { id: 'codex', name: 'Codex', command: 'codex', process: ['codex'], resume: 'codex resume --last' },
  { id: 'gemini', name: 'Gemini CLI', command: 'gemini', process: ['gemini'] },
  {
    id: 'opencode',
    name: 'opencode',
    command: 'opencode',
    process: ['opencode', 'opencode.exe'],
    resume: 'opencode --continue',
  },
];

export function isBuiltIn(agent: AgentProfile | undefined): boolean {
  return KNOWN.some(({ id }) => id === agent?.id);
}

const line = z.string().regex(/^[^\p{Cc}]+$/u, 'must be one line of text');
const entrySchema = z
  .strictObject({
    name: line,
    command: line,
    process: z.array(line),
    resume: line,
    headless: line,
    headlessResume: line,
  })
  .partial();

/** `agents.json`: an entry for each id, laid over the known one. Null takes an agent away. */
export const readAgents: Interpret<Map<string, AgentProfile>> = (root, problems, previous) => {
  const agents = new Map<string, AgentProfile>(KNOWN.map((agent) => [agent.id, { ...agent, ...HEADLESS[agent.id] }]));
  for (const [id, given] of Object.entries(root).filter(([name]) => name !== '$schema')) {
    const { data: entry, error } = entrySchema.nullable().safeParse(given);
    const known = agents.get(id);
    const kept = previous?.get(id);
    if (!/^[a-z][\w-]{0,39}$/i.test(id)) {
      problems.push(`${id}: an agent's id must be a word.`);
    } else if (entry === undefined) {
      problems.push(`${[id, ...(error.issues[0]?.path ?? [])].join('.')}: ${error.issues[0]?.message}. ${KEPT}`);
      if (kept) agents.set(id, kept);
    } else if (entry === null) {
      agents.delete(id);
    } else {
      const { name = known?.name ?? id, command = known?.command ?? id, resume = known?.resume } = entry;
      const process = entry.process ?? [...new Set([...(known?.process ?? [id]), ...programOf(command)])];
      // A known agent's line for resuming doesn't go with another first line.
      const { headless, headlessResume = entry.headless ? undefined : known?.headlessResume } = entry;
      const isCustomised = Boolean(entry.headless ?? entry.headlessResume);
      const lines = { headless: headless ?? known?.headless, headlessResume, isCustomised };
      agents.set(id, { id, name, command, process, resume, ...lines });
    }
  }
  return agents;
};

const INTERPRETER = /^(?:node(?:js)?|bun|deno|python[\d.]*|ruby|perl|(?:ba|da|z)?sh)$/;

/** A launcher's name says nothing of what it launches. */
const LAUNCHER = /^(?:npx|npm|pnpm|bunx|uvx?|pipx|env|exec|sudo|ssh|docker|cd)$|=/;

function programOf(command: string): string[] {
  const words = (command.match(/'[^']*'|"[^"]*"|\S+/g) ?? []).map((word) => word.replace(/^['"]|['"]$/g, ''));
  return namesOf(words).filter((name) => !INTERPRETER.test(name) && !LAUNCHER.test(name));
}

/** The program, and for an interpreter, its script. */
function namesOf([program = '', ...args]: readonly string[]): string[] {
  const script = INTERPRETER.test(basename(program)) ? args.find((arg) => !arg.startsWith('-')) : undefined;
  return [basename(program), ...(script ? [basename(script).replace(/\.(?:[cm]?js|ts|py|sh)$/, '')] : [])];
}

/** The agent that one of these processes is. */
export function recognise(
  agents: Iterable<AgentProfile>,
  job: readonly { name: string; args: string[] }[],
): AgentProfile | undefined {
  const names = job.flatMap(({ name, args }) => [name, ...namesOf(args)]);
  return [...agents].find(({ process }) => process.some((name) => names.includes(name)));
}
