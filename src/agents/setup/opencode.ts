import { resolve } from 'node:path';
import { quietly, readText } from '../../core/files.ts';
import { parseJson } from '../../core/json.ts';
import type { ConfigEntry } from './entry.ts';
import { jsonServer } from './json-server.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';
import { wholeFile } from './whole-file.ts';

/** opencode reads them all, and the first one wins. */
const SETTINGS_FILES = ['opencode.jsonc', 'opencode.json'];

const SCHEMA = { key: '$schema', value: 'https://opencode.ai/config.json' };

/** The server's file comes first, and the plugin's last. */
export function opencodeFiles(launcher: string, home: string, env: NodeJS.ProcessEnv) {
  const folder = env.OPENCODE_CONFIG_DIR || resolve(env.XDG_CONFIG_HOME || resolve(home, '.config'), 'opencode');
  const server = withSchema(jsonServer(launcher, 'mcp', { type: 'local', command: [launcher, 'mcp'] }));
  return [
    { path: resolve(env.OPENCODE_CONFIG || settingsIn(folder, server)), entries: [server] },
    ...npmSettings(launcher, resolve(folder, '.npmrc')),
    { path: resolve(folder, 'plugins/tiller.js'), entries: [plugin(launcher)] },
  ];
}

/** The file that has a server named `tiller`, or else the one that the user has. */
function settingsIn(folder: string, server: ConfigEntry): string {
  const files = SETTINGS_FILES.map((name) => resolve(folder, name)).flatMap((path) => {
    const text = quietly(() => readText(path));
    if (text === undefined) return [];
    const state = quietly(() => server.findIn(text));
    return { path, hasServer: state !== undefined && (state.isTaken || state.launchers.length > 0) };
  });
  return (files.find(({ hasServer }) => hasServer) ?? files[0])?.path ?? resolve(folder, 'opencode.json');
}

/** opencode writes `$schema` into a file that lacks it, which would keep `--remove` from deleting a file that setup made. */
function withSchema(entry: ConfigEntry): ConfigEntry {
  return {
    ...entry,
    add: (text, edits) => entry.add(text === '' ? addMember(text, [], SCHEMA, edits) : text, edits),
    remove(text, edits) {
      const rest = entry.remove(text, edits);
      const root = containerAt(rest, [], 'object');
      const schema = root?.children?.length === 1 && edits.made?.includes('') && fieldOf(root, SCHEMA.key);
      return schema ? removeMember(rest, [], schema, edits) : rest;
    },
  };
}

/**
 * With any plugin, opencode doesn't start until it has installed a package in its folder, or given up. Offline, npm's
 * retries would make that 70 s at each start. A file of the user's own is left out, as it has their choice.
 */
function npmSettings(launcher: string, path: string) {
  const text = '# Lets opencode start at once when it has a plugin and no network.\nfetch-retries=0\n';
  const entry = wholeFile({ at: 'fetch-retries', launcher, words: '', text, comment: (line) => `# ${line}` });
  const isFree = (saved: string | undefined) => saved === undefined || entry.findIn(saved).launchers.length > 0;
  return quietly(() => isFree(readText(path))) ? [{ path, entries: [entry] }] : [];
}

/** It only loads `agents/opencode/plugin.ts` from whichever Tiller the launcher leads to, so no upgrade changes it. */
function plugin(launcher: string): ConfigEntry {
  const text = `import { execFileSync } from 'node:child_process';

const launcher = ${JSON.stringify(launcher)};

export async function Tiller(opencode) {
  try {
    const path = execFileSync(launcher, ['__opencode-plugin'], { encoding: 'utf8', stdio: 'pipe', timeout: 30000 });
    return (await import(path.trim())).start(launcher, opencode);
  } catch {
    // opencode works on without Tiller.
    return {};
  }
}
`;
  const file = wholeFile({ at: 'plugin', launcher, words: '__opencode-plugin', text, comment: (line) => `// ${line}` });
  return {
    ...file,
    findIn(saved) {
      const state = file.findIn(saved);
      const named = parseJson(/^const launcher = (".*");/m.exec(saved)?.[1] ?? '');
      return typeof named === 'string' && !state.isTaken ? { ...state, launchers: [named] } : state;
    },
  };
}
