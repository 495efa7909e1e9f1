import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { valueAt } from '../../core/json.ts';
import type { Client } from './clients.ts';
import { folderOf } from './installed.ts';
import { readSettings } from './user-file.ts';

/** Tiller as a client's own package, which brings the server, the hooks and the skills. */
export interface Plugin {
  /** What the client calls such a thing. */
  kind: 'plugin' | 'extension';
  manifest: string;
  /** The file whose `hooks` are its own. */
  hookFile: string;
  /** The client's command that brings it up to date. */
  update: string;
}

const CLAUDE_ID = 'tiller@tiller';

const texts = z.array(z.string()).catch([]);
const claudeInstalls = z.array(z.object({ scope: z.string(), installPath: z.string() })).catch([]);

function claudePlugin(folder: string): Plugin | undefined {
  if (valueAt(readSettings(join(folder, 'settings.json')), ['enabledPlugins', CLAUDE_ID]) !== true) return undefined;
  const installs = valueAt(readSettings(join(folder, 'plugins/installed_plugins.json')), ['plugins', CLAUDE_ID]);
  const install = claudeInstalls.parse(installs).find(({ scope }) => scope === 'user');
  if (!install) return undefined;
  const manifest = join(install.installPath, '.claude-plugin/plugin.json');
  const hookFile = join(install.installPath, '.claude-plugin/hooks.json');
  return { kind: 'plugin', manifest, hookFile, update: `claude plugin update ${CLAUDE_ID}` };
}

function geminiExtension(folder: string, home: string): Plugin | undefined {
  // Each rule is a path that ends in `*`, with `!` before it to disable. The last that holds wins.
  const rules = valueAt(readSettings(join(folder, 'extensions/extension-enablement.json')), 'tiller.overrides');
  const rule = texts.parse(rules).findLast((each) => `${home}/`.startsWith(each.replace(/^!|\*$/g, '')));
  if (rule?.startsWith('!')) return undefined;
  const installed = join(folder, 'extensions/tiller');
  const { type, source } = readSettings(join(installed, '.gemini-extension-install.json'));
  const root = type === 'link' ? String(source) : installed;
  return {
    kind: 'extension',
    manifest: join(root, 'gemini-extension.json'),
    hookFile: join(root, 'hooks/hooks.json'),
    update: 'gemini extensions update tiller',
  };
}

/** The plugin, if it is installed and enabled for all of the user's projects. */
export function pluginOf(client: Client, env: NodeJS.ProcessEnv): Plugin | undefined {
  const folder = folderOf(client, env);
  const home = env.GEMINI_CLI_HOME || env.HOME || homedir();
  const plugin =
    client === 'claude' ? claudePlugin(folder) : client === 'gemini' ? geminiExtension(folder, home) : undefined;
  return plugin && existsSync(plugin.manifest) ? plugin : undefined;
}
