import type { ToolCall } from './dialects.ts';

/** How one client is pointed at the scripted model, and what it calls its tools. */
export interface ClientProfile {
  /** Its program, and its name in `tiller setup`. */
  id: 'claude' | 'codex' | 'gemini' | 'opencode';
  name: string;
  package: string;
  env(modelUrl: string): Record<string, string>;
  /** Its settings, by their path in the home folder. They skip its first-run questions, and allow its tools. */
  files(modelUrl: string, project: string): Record<string, string>;
  headless(prompt: string): string[];
  fullScreen: string[];
  /** On its screen once the interface has started. */
  started: string;
  tillerCall(name: string, args: Record<string, unknown>): ToolCall;
  shellCall(command: string): ToolCall;
  writeCall(path: string, content: string): ToolCall;
  /** Tiller's reply, without what the client put around it. */
  replyIn(text: string): string;
}

const KEY = 'made-up-key-for-a-scripted-model';

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

const lineOfJson = (text: string) => /^\{"(ok|execution)":.*\}$/m.exec(text)?.[0] ?? '';

const claude: ClientProfile = {
  id: 'claude',
  name: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }),
  files: (_, project) => ({
    '.claude.json': json({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [project]: { hasTrustDialogAccepted: true } },
    }),
  }),
  headless: (prompt) => ['-p', prompt, '--allowedTools', 'Bash', 'Write', 'mcp__tiller'],
  fullScreen: ['--allowedTools', 'Bash', 'Write', 'mcp__tiller'],
  started: '❯',
  tillerCall: (name, args) => ({ name: `mcp__tiller__${name}`, args }),
  shellCall: (command) => ({ name: 'Bash', args: { command } }),
  writeCall: (file_path, content) => ({ name: 'Write', args: { file_path, content } }),
  replyIn: lineOfJson,
};

/** Codex's default model calls every tool from JavaScript. */
export const codexScript = (input: string): ToolCall => ({ name: 'exec', args: {}, input });

/** With these, Codex runs without its shared daemon, which copies 400 MB as it starts. */
const CODEX_FLAGS = [
  ...['-s', 'workspace-write', '--dangerously-bypass-hook-trust'],
  ...['-c', 'mcp_servers.tiller.default_tools_approval_mode="approve"'],
];

const codex: ClientProfile = {
  id: 'codex',
  name: 'Codex',
  package: '@openai/codex',
  env: () => ({ SCRIPTED_MODEL_KEY: KEY }),
  files: (url, project) => ({
    '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false

# Its sandbox leaves an empty .git in each writable folder, which would make a project of the real /tmp.
[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`,
  }),
  headless: (prompt) => ['exec', ...CODEX_FLAGS, prompt],
  fullScreen: CODEX_FLAGS,
  started: '›',
  tillerCall: (name, args) =>
    codexScript(`const { content } = await tools.mcp__tiller__${name}(${JSON.stringify(args)});
for (const part of content) part.type === 'image' ? image(part) : text(part.text);`),
  shellCall: (cmd) => codexScript(`text(await tools.exec_command(${JSON.stringify({ cmd })}));`),
  writeCall(path, content) {
    const patch = `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, '+')}\n*** End Patch\n`;
    return codexScript(`text(await tools.apply_patch(${JSON.stringify(patch)}));`);
  },
  replyIn: lineOfJson,
};

const GEMINI_FLAGS = ['-m', 'gemini-2.5-pro', '--approval-mode', 'yolo'];

const gemini: ClientProfile = {
  id: 'gemini',
  name: 'Gemini CLI',
  package: '@google/gemini-cli',
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
  files: () => ({
    '.gemini/settings.json': json({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    }),
  }),
  headless: (prompt) => [...GEMINI_FLAGS, '-p', prompt],
  fullScreen: GEMINI_FLAGS,
  started: 'Type your message',
  tillerCall: (name, args) => ({ name: `mcp_tiller_${name}`, args }),
  shellCall: (command) => ({ name: 'run_shell_command', args: { command } }),
  writeCall: (file_path, content) => ({ name: 'write_file', args: { file_path, content } }),
  // A failure is quoted inside more JSON.
  replyIn: (text) => lineOfJson(text) || JSON.parse(/"text":("(?:\\.|[^"\\])*")/.exec(text)?.[1] ?? '""'),
};

const OPENCODE_FLAGS = ['-m', 'anthropic/claude-sonnet-4-5'];

const opencode: ClientProfile = {
  id: 'opencode',
  name: 'opencode',
  package: 'opencode-ai',
  env: (url) => ({
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { anthropic: { options: { baseURL: `${url}/v1` } } } }),
    ANTHROPIC_API_KEY: KEY,
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  }),
  files: () => ({}),
  headless: (prompt) => ['run', ...OPENCODE_FLAGS, prompt],
  fullScreen: OPENCODE_FLAGS,
  started: 'Ask anything',
  tillerCall: (name, args) => ({ name: `tiller_${name}`, args }),
  shellCall: (command) => ({ name: 'bash', args: { command, description: 'Run it' } }),
  writeCall: (filePath, content) => ({ name: 'write', args: { filePath, content } }),
  replyIn: lineOfJson,
};

export const PROFILES = { claude, codex, gemini, opencode };
