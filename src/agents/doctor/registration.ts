import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { isRecord, type JsonObject, mapTexts, valueAt } from '../../core/json.ts';
import { type Client, filesOf } from '../setup/clients.ts';
import { folderOf } from '../setup/installed.ts';
import type { Plugin } from '../setup/plugin.ts';
import { readSettings } from '../setup/user-file.ts';

type Env = Record<string, string>;

/** Tiller's server as one of the user's own files has it. A project's files are never a source. */
export interface Registration {
  name: string;
  file: string;
  fields: JsonObject;
}

const TABLES: Partial<Record<Client, string>> = { codex: 'mcp_servers', vscode: 'servers', opencode: 'mcp' };

const PROGRAM = /(^|[\s/'"])(tiller(\.cjs|-runtime(@\S+)?)?|vobuda)['"]?( --config[ =].+)?/;

/** Whether a command line runs Tiller, by any path, with these plain words. */
export function runsTiller(line: string, words: string): boolean {
  return new RegExp(`${PROGRAM.source} +${words}($|[\\s'";])`).test(line);
}

/** The entry named `tiller`, or else one that runs `tiller mcp`. */
function ownIn(table: unknown, file: string): Registration | undefined {
  const servers = Object.entries(isRecord(table) ? table : {}).map(([name, fields]) => ({
    name,
    file,
    fields: isRecord(fields) ? fields : {},
  }));
  return (
    servers.find(({ name }) => name === 'tiller') ??
    servers.find(({ fields }) => runsTiller([fields.command, fields.args].flat().join(' '), 'mcp'))
  );
}

/** What Claude Code keeps in the user's file about the innermost project around a folder. */
function claudeProject(settings: JsonObject, cwd: string): unknown {
  const projects = Object.entries(isRecord(settings.projects) ? settings.projects : {});
  return projects.filter(([path]) => `${cwd}/`.startsWith(`${path}/`)).sort(([a], [b]) => b.length - a.length)[0]?.[1];
}

const serverFileOf = (client: Client, env: Env) => filesOf(client, '', env)[0]?.path ?? '';

export function registrationOf(client: Client, plugin: Plugin | undefined, env: Env, cwd: string) {
  const file = serverFileOf(client, env);
  const settings = readSettings(file);
  const project = client === 'claude' ? claudeProject(settings, cwd) : undefined;
  return (
    ownIn(valueAt(project, 'mcpServers'), file) ??
    ownIn(settings[TABLES[client] ?? 'mcpServers'], file) ??
    (plugin && ownIn(readSettings(plugin.manifest).mcpServers, plugin.manifest))
  );
}

/** How to turn the server on again, if the user has turned it off. */
export function switchOf(client: Client, { name, file, fields }: Registration, env: Env, cwd: string) {
  if (fields.enabled === false) return `Set enabled to true for ${name} in ${file}`;
  if (client === 'cursor' && fields.disabled === true) return `Take disabled out of ${name} in ${file}`;
  const path = serverFileOf(client, env);
  const settings = readSettings(path);
  const listed = (list: unknown, id = name) => (Array.isArray(list) ? list.includes(id) : undefined);
  if (client === 'claude') {
    const off = valueAt(claudeProject(settings, cwd), 'disabledMcpServers');
    if (listed(off, file === path ? name : `plugin:tiller:${name}`)) return 'Type /mcp in Claude Code, and enable it';
  }
  if (client !== 'gemini') return undefined;
  if (listed(valueAt(settings, 'mcp.excluded'))) return `Take ${name} out of mcp.excluded in ${path}`;
  const allowed = valueAt(settings, 'mcp.allowed');
  if (Array.isArray(allowed) && allowed.length > 0 && !listed(allowed)) return `Add ${name} to mcp.allowed in ${path}`;
  const switches = readSettings(join(folderOf(client, env), 'mcp-server-enablement.json'));
  return valueAt(switches, [name.toLowerCase(), 'enabled']) === false ? `gemini mcp enable ${name}` : undefined;
}

const variables = z.record(z.string(), z.coerce.string()).optional();

export const serverFields = z.object({
  command: z.union([z.string().min(1), z.array(z.string()).min(1)]),
  args: z.array(z.string()).default([]),
  cwd: z.string().optional(),
  env: variables,
  /** opencode's name for `env`. */
  environment: variables,
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).default([]),
  startup_timeout_sec: z.number().positive().optional(),
});

type ServerFields = z.infer<typeof serverFields>;

const EDITOR_VARIABLE = /\$\{(?:env:(?<name>\w+)|(?<home>userHome|workspaceFolder))\}/g;

/** How each client's file refers to a variable. */
const REFERENCES: Record<Client, RegExp | undefined> = {
  claude: /\$\{(?<name>\w+)(?::-(?<otherwise>[^}]*))?\}/g,
  codex: undefined,
  cursor: EDITOR_VARIABLE,
  vscode: EDITOR_VARIABLE,
  gemini: /\$(?:(?<name>\w+)|\{(?<braced>\w+)(?::-(?<otherwise>[^}]*))?\})/g,
  opencode: /\{env:(?<name>\w+)\}/g,
};

const CODEX_PASSES = /^(HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING)$/;
const GEMINI_WITHHOLDS = /TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT/i;

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: Env;
}

/** A client starts an entry with no folder in the project. Here that is the home folder, so that no project's code runs. */
export function launchOf(client: Client, given: ServerFields, env: Env): Launch {
  const home = env.HOME || homedir();
  const reference = REFERENCES[client];
  const expand = (whole: string, ...rest: unknown[]) => {
    const { name, braced, otherwise, home: isHome } = rest.at(-1) as Partial<Env>;
    if (isHome) return home;
    return env[name ?? braced ?? ''] ?? otherwise ?? (client === 'claude' || client === 'gemini' ? whole : '');
  };
  const fields = reference ? mapTexts(given, (text) => text.replace(reference, expand)) : given;
  const isPassed = (name: string) =>
    client === 'codex'
      ? CODEX_PASSES.test(name) || fields.env_vars.includes(name)
      : client !== 'gemini' || !GEMINI_WITHHOLDS.test(name);
  const [program = '', ...args] = [fields.command, fields.args].flat();
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => isPassed(name)));
  const cwd = resolve(home, fields.cwd ?? '');
  return { program, args, cwd, env: { ...inherited, ...fields.env, ...fields.environment } };
}
