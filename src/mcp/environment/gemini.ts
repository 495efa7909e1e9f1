import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';
import { exists } from '../../core/paths.ts';
import { findAncestor } from '../../process/ancestors.ts';

type Env = Record<string, string>;

const SYSTEM_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';

function settingsFiles(env: Env, cwd: string): string[] {
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json');
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  const folders = [env.GEMINI_CLI_HOME || env.HOME || homedir(), cwd];
  return [system, defaults, ...folders.map((folder) => join(folder, '.gemini/settings.json'))].filter(exists);
}

function redactionIn(file: string): JsonObject {
  const { root, mistake } = parseJsonc(readFileSync(file));
  if (mistake) throw new Error(`${file} has a mistake at ${mistake}`);
  const redaction = isRecord(root.security) && root.security.environmentVariableRedaction;
  return isRecord(redaction) ? redaction : {};
}

/**
 * What Gemini CLI's own shell starts with. It always redacts a server's variables, `own`, and redacts its shell's in
 * the same way only if a setting says so, or on GitHub.
 */
export function geminiEnvironment(own: Env, cwd: string): Env {
  const env = findAncestor(/^gemini(\.js)?$/)?.env;
  if (!env?.PATH) throw new Error("Gemini CLI's own variables can't be read");
  const layers = settingsFiles(env, cwd).map(redactionIn);
  const isOnGitHub = [env, own].some(({ GITHUB_SHA, SURFACE }) => GITHUB_SHA || SURFACE === 'Github');
  if (isOnGitHub || layers.some(({ enabled }) => enabled)) return own;
  const blocked = layers.flatMap((layer) => layer.blocked ?? []).map((name) => String(name).toUpperCase());
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !blocked.includes(name.toUpperCase()))),
    ...own,
  };
}
