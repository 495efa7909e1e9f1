import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { ConfigEntry } from './entry.ts';
import { claudeHooks, codexHooks, geminiHooks } from './hooks.ts';
import { jsonServer } from './json-server.ts';
import { opencodeFiles } from './opencode.ts';
import { statusLine } from './status-line.ts';
import { tomlServer } from './toml-server.ts';

export const CLIENTS = ['claude', 'codex', 'cursor', 'vscode', 'gemini', 'opencode'] as const;

export type Client = (typeof CLIENTS)[number];

export const NAMES: Record<Client, string> = {
  claude: 'Claude Code',
  codex: 'Codex',
  cursor: 'Cursor',
  vscode: 'VS Code',
  gemini: 'Gemini CLI',
  opencode: 'opencode',
};

/** What a client needs from the person after setup, besides a restart. */
export const NEXT_STEPS: Partial<Record<Client, string>> = {
  codex:
    'Codex skips new and changed hooks until you trust them: type /hooks in Codex, and trust those that run Tiller.',
};

/** With no client, what is said after setting up several. */
export function notesAfterAdding(client?: Client): string[] {
  const name = client ? NAMES[client] : 'each client';
  return [
    `${client ? name : 'Each client'} finds Tiller when it next starts.`,
    `Tiller's shells run outside the sandbox of ${name}, with your own rights. No tool is pre-approved.`,
    `\`tiller setup ${client ? `${client} ` : ''}--remove\` undoes this.`,
  ];
}

/** The user-scope files of a client and what belongs in each: first the server's, then the hooks' if it has them. */
export function filesOf(client: Client, launcher: string, env: NodeJS.ProcessEnv, platform = process.platform) {
  const home = env.HOME || homedir();
  const file = (folder: string, name: string, ...entries: ConfigEntry[]) => ({ path: resolve(folder, name), entries });
  const program = { command: launcher, args: ['mcp'] };
  const server = (table: string) => jsonServer(launcher, table, { type: 'stdio', ...program });
  switch (client) {
    case 'claude': {
      const folder = env.CLAUDE_CONFIG_DIR || resolve(home, '.claude');
      return [
        file(env.CLAUDE_CONFIG_DIR || home, '.claude.json', server('mcpServers')),
        file(folder, 'settings.json', ...claudeHooks(launcher), statusLine(launcher)),
      ];
    }
    case 'codex': {
      const folder = env.CODEX_HOME || resolve(home, '.codex');
      return [file(folder, 'config.toml', tomlServer(launcher)), file(folder, 'hooks.json', ...codexHooks(launcher))];
    }
    case 'cursor':
      return [file(home, '.cursor/mcp.json', server('mcpServers'))];
    case 'vscode': {
      const linux = env.XDG_CONFIG_HOME || resolve(home, '.config');
      const folder = platform === 'darwin' ? resolve(home, 'Library/Application Support') : linux;
      return [file(folder, 'Code/User/mcp.json', server('servers'))];
    }
    case 'gemini': {
      const entries = [jsonServer(launcher, 'mcpServers', program), ...geminiHooks(launcher)];
      return [file(env.GEMINI_CLI_HOME || home, '.gemini/settings.json', ...entries)];
    }
    case 'opencode':
      return opencodeFiles(launcher, home, env);
  }
}
