import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { quietly } from '../../core/files.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';
import { exists } from '../../core/paths.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import { findAncestor, type Invocation } from '../../process/ancestors.ts';

type Env = Record<string, string>;

const SYSTEM_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';

/** What Gemini CLI doesn't take from a project's `.env`, unless a setting names others. */
const USUALLY_EXCLUDED = ['DEBUG', 'DEBUG_MODE'];

const homeOf = (env: Env) => env.GEMINI_CLI_HOME || env.HOME || homedir();

function readSettings(env: Env, cwd: string): JsonObject[] {
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json');
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  const files = [system, defaults, ...[homeOf(env), cwd].map((folder) => join(folder, '.gemini/settings.json'))];
  return files.filter(exists).map((file) => {
    const { root, mistake } = parseJsonc(readFileSync(file));
    if (mistake) throw new Error(`${file} has a mistake at ${mistake}`);
    return root;
  });
}

/** What each of the files says of a setting. Any of them is enough to withhold a variable. */
function valuesOf(settings: JsonObject[], path: string): unknown[] {
  const valueIn = (root: unknown) => path.split('.').reduce((at, key) => (isRecord(at) ? at[key] : undefined), root);
  return settings.flatMap((root) => valueIn(root) ?? []);
}

function without(names: unknown[], variables: NodeJS.Dict<string>): Env {
  const unwanted = names.map((name) => String(name).toUpperCase());
  const entries = Object.entries(variables).filter(([name]) => !unwanted.includes(name.toUpperCase()));
  return Object.fromEntries(entries.map(([name, value = '']) => [name, value]));
}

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
  return without(file.includes('/.gemini/') ? [] : excluded, { ...parseEnv(text) });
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
  const env = { ...fromEnvFile(gemini, settings, cwd), ...gemini.env };
  if (env.GITHUB_SHA || env.SURFACE === 'Github' || redaction('enabled').some(Boolean)) return own;
  return { ...without(redaction('blocked'), env), ...own };
}
