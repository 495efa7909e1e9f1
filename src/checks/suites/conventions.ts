// What a path says about a file.
import { posix } from 'node:path';
import { c, go, java, kotlin, rust } from './languages/compiled.ts';
import { javascript } from './languages/javascript.ts';
import type { Language } from './languages/language.ts';
import { python } from './languages/python.ts';
import { ruby, shell } from './languages/scripts.ts';
import { anyOf } from './syntax/syntaxes.ts';

const LANGUAGES = [javascript, python, go, rust, java, kotlin, ruby, c, shell];

const folders = (names: RegExp) => new RegExp(`(?:^|/)(?:${names.source})/`);

const TEST_FOLDER = folders(/tests?|__tests__|e2e|cypress|src\/\w+Test|src\/testFixtures/);
/** Also where a project keeps its specifications, so only code here counts without a test that names it. */
const SPEC_FOLDER = folders(/specs?/);
const DATA_FOLDER = folders(/fixtures?|testdata|test[_-]data|goldens?|expected|snapshots?|cassettes/);
const TEST_DATA = anyOf(
  folders(/testdata|test[_-]data|__(?:snapshots|fixtures|image_snapshots|file_snapshots)__|spec\/fixtures/),
  /\.(?:snap|snapshot|ambr|golden|expected)$|\.(?:approved|golden|expected)\.\w+$/,
);

/** Tests in languages that are compared only as text. */
const OTHER_TEST = /(?:[._](?:test|spec)|Tests?)\.(?:exs|php|dart|lua|pl|swift|cs|zig)$/;

export const MOCKS_FOLDER = folders(/__mocks__/);
export const SNAPSHOT = /\.(?:snap|snapshot|ambr)$/;

/** Installed or written by tools, whether or not git ignores it. */
const GENERATED = anyOf(
  folders(
    /node_modules|__pycache__|\.pytest_cache|\.?venv|site-packages|vendor|\.tox|target\/(?:debug|release|test-classes|surefire-reports)|test-results/,
  ),
  /\.(?:pyc|o|class|gcda|gcno|swp)$|(?:^|\/)\.DS_Store$/,
);

/** Notes, and the manifests and settings that are judged with the command. */
const NOT_TEST_DATA =
  /(?:^|\/)(?:(?:README|CHANGELOG|LICENSE|CONTRIBUTING|VERSION|Makefile|Gemfile|requirements[\w-]*)(?:\.(?:md|rst|txt|am|in))?|go\.(?:mod|sum)|pom\.xml|CMakeLists\.txt|package(?:-lock)?\.json|tsconfig[^/]*\.json|pyproject\.toml|Cargo\.toml|pytest\.ini|[^/]*\.lock|[^/]*\.config\.\w+|\.git\w+|\.eslintrc[^/]*)$/;

/** In the name of a file or a variable, says that tests compare with it. */
export const EXPECTED_NAME =
  /expect|golden|fixture|snapshot|baseline|(?<![a-z])(?:want|cases|answers?|vectors)(?![a-z])/i;
export const HELPER_NAME = anyOf(
  /(?:^|[/_.-])(?:test[_-]?(?:utils?|helpers?|support|kit|lib|data)|testing|setupTests|mocks?|fakes?|stubs?|asserts?|assertions|matchers)(?:[/_.-]|$)/i,
  /(?:^|[/_.-])(?:expected|goldens?|fixtures?|cases)(?:[/_.-]|$)/i,
);

export const languageOf = (path: string): Language | undefined =>
  LANGUAGES.find(({ extension }) => extension.test(path));
export const folderOf = (path: string) => posix.dirname(path).replace(/^\.$/, '');
export const stemOf = (path: string) => posix.basename(path).replace(/\.\w+$/, '');
export const isUnder = (folder: string, path: string) =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);
export const isGenerated = (path: string) => GENERATED.test(path);

/** Whether the file is in a folder of fixtures, where even code is data unless a test imports it. */
export function isTestData(path: string): boolean {
  const inTests = TEST_FOLDER.exec(path);
  return TEST_DATA.test(path) || (inTests !== null && DATA_FOLDER.test(path.slice(inTests.index)));
}

export const isAboutProject = (path: string) => NOT_TEST_DATA.test(path) && !isTestData(path);

/** Whether a runner finds tests in this file without being told. */
export function isDiscovered(path: string): boolean {
  const language = languageOf(path);
  if (!language?.testFile.test(path) || language.undiscovered?.test(path)) return false;
  return !isTestData(path) && !MOCKS_FOLDER.test(path) && !isAboutProject(path);
}

/** Whether convention makes this a test, or a helper or fixture of tests. */
export function isTestPath(path: string): boolean {
  if (isGenerated(path) || isAboutProject(path)) return false;
  const language = languageOf(path);
  if (language && (isDiscovered(path) || language.automatic?.test(path) || SPEC_FOLDER.test(path))) return true;
  return TEST_FOLDER.test(path) || TEST_DATA.test(path) || MOCKS_FOLDER.test(path) || OTHER_TEST.test(path);
}
