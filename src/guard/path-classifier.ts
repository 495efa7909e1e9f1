import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../core/files.ts';
import { exists, isWithin, realPath } from '../core/paths.ts';
import { mainCheckoutOf, withCopies } from '../core/project-folders.ts';
import { ANY_DEPTH, OWN_PID, UNKNOWN } from './effects.ts';
import type { GuardSettings } from './settings.ts';

/**
 * - `tiller`: the config folder, which holds the guard's own settings.
 * - `scratch`: temporary folders, programs' caches and harmless devices.
 * - `allowed`: `guard.allow`, and the agent's own notes.
 * - `approvable`: outside, but the person may be asked.
 */
type Zone = 'tiller' | 'project' | 'scratch' | 'allowed' | 'approvable' | 'outside' | 'unknown';

const DEVICES = /^\/(dev\/(null|zero|tty|std(in|out|err)|(fd|tcp|udp)\/.*)|proc\/self\/fd\/\d+)$/;
const TEMPORARY_FOLDERS = ['/tmp', '/var/tmp', '/dev/shm', '/var/folders'];
/** In the home folder. What a program keeps in one of these, it can fetch or build again. */
const CACHES = [
  ...['.cache', 'Library/Caches', 'Library/Developer/Xcode/DerivedData', '.npm', '.yarn/berry/cache', '.pnpm-store'],
  ...['.bun/install/cache', '.gradle/caches', '.cargo/registry', '.nuget/packages', 'go/pkg/mod', '.ccache'],
];
const GUARDED_FILES = ['settings.json', 'agents.json', 'keys.json', 'buttons.json'];
const AGENT_NOTES = ['.codex/memories', '.codex/plans', '.cursor/plans', '.gemini/tmp', '.local/share/opencode/plans'];
const CLAUDE_NOTES = /^\/(plans|todos|tasks|projects\/[^/]+\/memory)(\/|$)/;
const MAX_MATCHES = 500;

export interface FenceContext {
  project: string;
  /** More folders that the agent's client works in. */
  roots?: readonly string[] | undefined;
  /** Folders outside those, which the agent may change once the person approves. */
  approvable?: readonly string[] | undefined;
  configFolder: string;
  env: Readonly<Record<string, string>>;
  rules: GuardSettings;
}

export interface PathClass {
  path: string;
  zone: Zone;
}

/** Says where a path lies, with its links resolved. */
export class PathClassifier {
  readonly #home: string;
  /** The config folder, and the settings files that are links out of it, as into a repository of dotfiles. */
  readonly #own: string[];
  readonly #claude: string;
  readonly #projects: string[];
  /** Those that the agent has only a copy of. */
  readonly #mainCheckouts: string[];
  readonly #temporary: string[];
  readonly #caches: string[];
  readonly #allowed: string[];

  constructor(
    readonly fence: FenceContext,
    alsoAllowed: readonly string[] = [],
  ) {
    const { project, configFolder, env, rules } = fence;
    const home = env.HOME ?? '/nonexistent';
    this.#home = realPath(home);
    // No further root opens the home folder, so an agent that was started there keeps to the project that it has gone into.
    const roots = (fence.roots ?? []).filter((root) => !isWithin(this.#home, root));
    this.#own = ['.', ...GUARDED_FILES].map((name) => realPath(join(configFolder, name)));
    this.#claude = realPath(env.CLAUDE_CONFIG_DIR ?? join(home, '.claude'));
    this.#temporary = [...TEMPORARY_FOLDERS, ...(env.TMPDIR ? [env.TMPDIR] : [])].map((folder) => realPath(folder));
    this.#caches = [...CACHES.map((name) => join(home, name)), env.XDG_CACHE_HOME ?? '']
      .map((folder) => realPath(folder))
      .filter((folder) => !isWithin(this.#home, folder));
    this.#projects = [project, ...roots].flatMap(withCopies).filter((folder) => !this.#temporary.includes(folder));
    this.#mainCheckouts = [project, ...roots].flatMap((folder) => mainCheckoutOf(folder) ?? []);
    const allowed = [
      ...[...rules.allow, ...alsoAllowed].map((path) => path.replace(/^~/, () => home).replace(/\/\*+$/, '')),
      ...AGENT_NOTES.map((path) => join(home, path)),
    ];
    this.#allowed = allowed.map((path) => realPath(path));
  }

  /** With `removing`, a folder also counts as whatever it holds, and a last link is the thing itself. */
  classify(pattern: string, removing: boolean): PathClass[] {
    if (pattern.startsWith(UNKNOWN)) return [{ path: pattern, zone: 'unknown' }];
    if (DEVICES.test(pattern)) return [{ path: pattern, zone: removing ? 'outside' : 'scratch' }];
    return expand(pattern).map((name) => {
      const path = realPath(name, !removing);
      return { path, zone: this.#zoneOf(path, removing) };
    });
  }

  isScratch(path: string): boolean {
    return this.classify(path, false).every(({ zone }) => zone === 'scratch');
  }

  #zoneOf(path: string, removing: boolean): Zone {
    const isIn = (folder: string) => isWithin(path, folder);
    const holds = (folder: string) => removing && isWithin(folder, path);
    if (this.#own.some(isIn)) return 'tiller';
    // The nearer folder decides here too, since a copy may lie inside its main checkout.
    const main = this.#mainCheckouts.find(isIn);
    if (this.#projects.some((folder) => isIn(folder) && isWithin(folder, main ?? '/')))
      return this.#own.some(holds) ? 'tiller' : 'project';
    if (DEVICES.test(path)) return 'scratch';
    if ([...this.#projects, this.#home, ...this.#own, ...this.#temporary, ...this.#mainCheckouts].some(holds))
      return 'outside';
    if (this.#allowed.some(isIn) || (isIn(this.#claude) && CLAUDE_NOTES.test(path.slice(this.#claude.length))))
      return 'allowed';
    if (main) return 'outside';
    if (this.#caches.some(isIn)) return 'scratch';
    // The nearer folder decides: a home under /tmp is still a home, and a TMPDIR in the home is still temporary.
    const isScratch = (folder: string) => isIn(folder) && (!isIn(this.#home) || isWithin(folder, this.#home));
    if (this.#temporary.some(isScratch)) return 'scratch';
    return this.fence.approvable?.some(isIn) ? 'approvable' : 'outside';
  }
}

/**
 * The paths that a pattern stands for: the files that match it, or where none does or a part is unknown, one made-up
 * name in the same place.
 */
function expand(pattern: string): string[] {
  if (exists(pattern)) return [pattern];
  const example = pattern.replace(new RegExp(`[*?${UNKNOWN}${ANY_DEPTH}${OWN_PID}]+`, 'g'), 'any');
  if (pattern.includes(ANY_DEPTH) || !/[*?]/.test(pattern)) return [example];
  let paths = [''];
  for (const part of pattern.split('/').slice(1)) {
    const source = part
      .replace(/[.+^${}()|\\[\]]/g, '\\$&')
      .replace(/\*+/g, '.*')
      .replaceAll('?', '.');
    const wildcard = new RegExp(`^${source}$`, 's');
    const matches = (name: string) => (part.startsWith('.') || !name.startsWith('.')) && wildcard.test(name);
    const names = (folder: string) =>
      /[*?]/.test(part) ? (quietly(() => readdirSync(`${folder}/`)) ?? []).filter(matches) : [part];
    paths = paths.flatMap((folder) => names(folder).map((name) => `${folder}/${name}`));
    if (paths.length > MAX_MATCHES) return [example];
  }
  const found = paths.filter(exists);
  return found.length > 0 ? found : [example];
}
