import { lstatSync, readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { quietly } from '../core/files.ts';
import { NEVER_SOURCE } from '../core/generated-names.ts';
import { pathOfRaw, type RawName } from './names.ts';

const BUILD_FOLDERS = new Set([
  ...['build', 'dist', '.build', '.cache', '.gradle', '.kotlin', '.cxx', '.dart_tool', '.terraform', 'DerivedData'],
  ...['.next', '.nuxt', '.output', '.svelte-kit', '.angular', '.turbo', '.parcel-cache', '.vite', '.nyc_output'],
  ...['.astro', '.docusaurus', '.expo', '.nx', '.swc', '.pnpm-store', '.sass-cache', '.jekyll-cache'],
  ...['.venv', 'venv', '.tox', '.nox', '.eggs', '.pytest_cache', '.mypy_cache', '.ruff_cache', '__pypackages__'],
  ...['bower_components', 'jspm_packages', 'elm-stuff', '.stack-work', 'dist-newstyle', '.elixir_ls', '.bloop'],
  ...['.zig-cache', 'zig-cache', 'zig-out', '.ccache', 'autom4te.cache', 'CMakeFiles', '.phpunit.cache'],
]);

/** Source folders have these names too, so they count only beside a file of the tool that writes them. */
const BUILD_FOLDERS_BESIDE = new Map([
  ['target', /^(Cargo\.toml|pom\.xml|build\.sbt)$/],
  ['out', /^package\.json$/],
  ['coverage', /^(package\.json|pubspec\.yaml)$/],
  ['Pods', /^Podfile$/],
  ['deps', /^mix\.exs$/],
]);

/** These are output only where git ignores them: a project may as well keep its own files under such a name. */
const IGNORED_FOLDERS = new RegExp(
  `(^|/)(${[
    'target|coverage|htmlcov|Pods|_build|_site|storybook-static|playwright-report|test-results',
    String.raw`cmake-build-[^/]+|[^/]+\.egg-info|[^/]+\.dSYM|\.hypothesis|\.husky/_|\.yarn/(cache|unplugged)`,
    'Carthage/(Build|Checkouts)|vendor/bundle|(tmp|var|bootstrap)/cache|Flutter/ephemeral',
  ].join('|')})$`,
);

const DOTNET = /\.(cs|fs|vb)proj$/;
const IGNORED_FOLDERS_BESIDE = new Map([
  ['vendor', /^(composer\.json|go\.mod|Gemfile|Cargo\.toml)$/],
  ['bin', DOTNET],
  ['obj', DOTNET],
]);

const IGNORED_FILES = new RegExp(
  [
    String.raw`\.(o|a|so|dylib|class|pyo|pyd|beam|hi|gcda|gcno|pid)$`,
    String.raw`(^|/)(Thumbs\.db|\.coverage|\.stylelintcache|\.phpunit\.result\.cache|next-env\.d\.ts|\.pnp\.(cjs|loader\.mjs))$`,
    String.raw`(^|/)(\.flutter-plugins(-dependencies)?|\.yarn/install-state\.gz|(npm|pnpm|yarn)-(debug|error)\.log)$`,
  ].join('|'),
);

/** Files by which a cache, a Python environment and CMake's output mark their folder, whatever its name. */
const MARKERS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'conda-meta/history', 'CMakeCache.txt'];

/** Whether a folder's name says that it is output, even where git isn't there to ask. */
export function isBuildFolder(name: string, siblings: Iterable<string>): boolean {
  const beside = BUILD_FOLDERS_BESIDE.get(name);
  return BUILD_FOLDERS.has(name) || (beside !== undefined && [...siblings].some((file) => beside.test(file)));
}

/**
 * Whether a path that git ignores is a dependency, build output or a cache, with all that is in it. Any other may be
 * the only one there is. A link counts as a folder, since people link to the project's `node_modules`.
 */
export function isRegenerable(root: string, name: RawName, isFolder: boolean): boolean {
  const last = basename(name);
  if (NEVER_SOURCE.test(last)) return true;
  if (!isFolder) return IGNORED_FILES.test(name);
  const beside = IGNORED_FOLDERS_BESIDE.get(last);
  const siblings =
    beside || BUILD_FOLDERS_BESIDE.has(last) ? (quietly(() => readdirSync(pathOfRaw(root, dirname(name)))) ?? []) : [];
  return (
    isBuildFolder(last, siblings) ||
    IGNORED_FOLDERS.test(name) ||
    siblings.some((file) => beside?.test(file)) ||
    MARKERS.some((marker) => quietly(() => lstatSync(pathOfRaw(root, `${name}/${marker}`), { throwIfNoEntry: false })))
  );
}
