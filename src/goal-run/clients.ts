// What a headless client needs in order to have Tiller's tools. None of the user's settings files is written.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PASSED_VARIABLES } from '../agents/setup/toml-server.ts';
import { ifPresent, listFolder, makePrivateFolder, replaceFile } from '../core/files.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import { parseJsonc } from '../core/jsonc.ts';

type Env = Record<string, string>;

interface Setting {
  launcher: string;
  /** A private folder that goes when the run ends. */
  folder: string;
  env: Env;
}

const recordOf = (value: unknown): JsonObject => (isRecord(value) ? value : {});
const serverOf = (launcher: string) => ({ command: launcher, args: ['mcp'] });

function codex({ launcher }: Setting): Env {
  const fields = { ...serverOf(launcher), env_vars: PASSED_VARIABLES, default_tools_approval_mode: 'approve' };
  const table = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return { TILLER_MCP_TOML: `{${table.join(',')}}` };
}

/** Its `auto_edit` mode would allow fetching from the web too. At this priority, every rule of the user's wins. */
const GEMINI_POLICY = `[[rule]]
toolName = ["write_file", "replace", "mcp_tiller_*"]
decision = "allow"
priority = 0
`;

/** Gemini CLI takes a server only from a settings file, so it gets a home of links in which that one file differs. */
function gemini({ launcher, folder, env }: Setting): Env {
  const [real, home] = [env.GEMINI_CLI_HOME || env.HOME || '/', join(folder, 'home')];
  const bytes = ifPresent(() => readFileSync(join(real, '.gemini/settings.json')));
  const { root, mistake } = parseJsonc(bytes ?? Buffer.alloc(0));
  const servers = recordOf(root.mcpServers);
  const policy = join(folder, 'policy.toml');
  replaceFile(policy, GEMINI_POLICY);
  // Its flag takes the place of the user's own policies, so those are named again.
  const usersPolicies = [root.policyPaths ?? []].flat();
  const TILLER_POLICIES = [
    policy,
    ...(usersPolicies.length > 0 ? usersPolicies : [join(real, '.gemini/policies')]),
  ].join();
  // Gemini CLI itself says what is wrong with a broken file.
  if (mistake || servers.tiller) return { TILLER_POLICIES };
  const linkAllBut = (own: string, from: string, to: string) => {
    makePrivateFolder(to);
    for (const name of listFolder(from)) if (name !== own) symlinkSync(join(from, name), join(to, name));
  };
  linkAllBut('.gemini', real, home);
  linkAllBut('settings.json', join(real, '.gemini'), join(home, '.gemini'));
  const settings = { ...root, mcpServers: { ...servers, tiller: serverOf(launcher) } };
  replaceFile(join(home, '.gemini/settings.json'), JSON.stringify(settings));
  return { TILLER_POLICIES, GEMINI_CLI_HOME: home };
}

/** By default opencode lets its own shell do anything. */
function opencode({ launcher, env }: Setting): Env {
  const given = (name: string) => parseJsonc(Buffer.from(env[name] ?? '')).root;
  const config = given('OPENCODE_CONFIG_CONTENT');
  const tiller = { type: 'local', command: [launcher, 'mcp'], enabled: true };
  const permission = { 'tiller_*': 'allow', bash: 'deny', webfetch: 'deny', external_directory: 'deny' };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, mcp: { ...recordOf(config.mcp), tiller } }),
    OPENCODE_PERMISSION: JSON.stringify({ ...given('OPENCODE_PERMISSION'), ...permission }),
  };
}

const CLIENTS = new Map(Object.entries({ codex, gemini, opencode }));

/** The variables that an agent's headless line is run with. */
export function connectClient(id: string, setting: Setting): Env {
  const file = join(setting.folder, 'mcp.json');
  replaceFile(file, JSON.stringify({ mcpServers: { tiller: serverOf(setting.launcher) } }));
  return { TILLER_MCP_CONFIG: file, ...CLIENTS.get(id)?.(setting) };
}
