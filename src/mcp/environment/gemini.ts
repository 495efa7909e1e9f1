import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { quietly } from '../../core/files.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';
import { exists } from '../../core/paths.ts';
import { mayBeSecret } from '../../core/redaction/index.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import { findAncestor, type Invocation } from '../../process/ancestors.ts';
import { type Env, kept, withholding } from './variables.ts';

const SYSTEM_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';

/** What Gemini CLI doesn't take from a project's `.env`, unless a setting names others. */
const USUALLY_EXCLUDED = ['DEBUG', 'DEBUG_MODE'];

/** Gemini CLI forks itself with these, and its process still shows those since deleted. The first would crash any Node. */
const FOR_ITS_FORK = /^(NODE_CHANNEL|GEMINI_CLI)_/;

const homeOf = (env: Env) => env.GEMINI_CLI_HOME || env.HOME || homedir();

function readSettings(env: Env, cwd: string): JsonObject[] {
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json');
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  // The server's entry may give it another folder than the project, where Gemini CLI was started.
  const folders = [homeOf(env), env.PWD ?? cwd, cwd];
  const files = [system, defaults, ...folders.map((folder) => join(folder, '.gemini/settings.json'))];
  return files.filter(exists).map((file) => {
    const { root, mistake } = parseJsonc(readFileSync(file));
    if (mistake) throw new Error(`${file} has a mistake at ${mistake}`);
    return root;
  });
}

/** What each of the files says of a setting. Any of them is enough to withhold a variable. */
function valuesOf(settings: JsonObject[], path: string): unknown[] {
  return settings.flatMap((root) => valueAt(root, path) ?? []);
}

const isAmong = (names: unknown[], name: string) => names.some((it) => String(it).toUpperCase() === name.toUpperCase());

const upFrom = (folder: string): string[] => (folder === '/' ? [folder] : [folder, ...upFrom(dirname(folder))]);

/** Gemini CLI loads the nearest `.env` once it has started, so its process doesn't show those variables. */
function fromEnvFile({ args, env }: Invocation, settings: JsonObject[], cwd: string): Env {
  const home = homeOf(env);
  const skipsLocal = args.includes('--ignore-env') || valuesOf(settings, 'advanced.ignoreLocalEnv').some(Boolean);
  const namesIn = (folder: string) => (skipsLocal && folder !== home ? ['.gemini/.env'] : ['.gemini/.env', '.env']);
  const file = [...upFrom(cwd), home]
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .find(exists);
  // It may be a virtualenv's folder.
  const text = file && quietly(() => decodeSavedText(readFileSync(file)));
  if (!text) return {};
  const excluded = [...USUALLY_EXCLUDED, ...valuesOf(settings, 'advanced.excludedEnvVars')];
  return kept(parseEnv(text) as Env, (name) => file.includes('/.gemini/') || !isAmong(excluded, name));
}

/**
 * What Gemini CLI's own shell starts with. It always redacts a server's variables, `own`, and redacts its shell's
 * only if a setting says so, or on GitHub.
 */
export function geminiEnvironment(own: Env, cwd: string): Env {
  const gemini = findAncestor(/^gemini(\.js)?$/);
  if (!gemini?.env.PATH) throw new Error("Gemini CLI's own variables can't be read");
  const settings = readSettings(gemini.env, cwd);
  const redaction = (key: string) => valuesOf(settings, `security.environmentVariableRedaction.${key}`);
  const started = kept(gemini.env, (name) => !FOR_ITS_FORK.test(name));
  const env = { ...fromEnvFile(gemini, settings, cwd), ...started };
  const redacts = env.GITHUB_SHA || env.SURFACE === 'Github' || redaction('enabled').some(Boolean);
  const blocked = redaction('blocked');
  const passed = redacts ? {} : kept(env, (name) => !isAmong(blocked, name));
  const secrets = kept(env, (name, value) => isAmong(blocked, name) || mayBeSecret(name, value));
  return withholding(secrets, { ...passed, ...own });
}
