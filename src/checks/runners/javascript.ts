import type { Config, Runner } from './runner.ts';

const CODE = '{js,cjs,mjs,ts,cts,mts}';
const SOURCES = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;

const DISPLAY =
  /(^|\.)(\$schema|verbose|colors?|diff|silent|slow|displayName|notify|watch\w*|cache\w*|maxWorkers|workers|(test)?[tT]imeout|coverage(Directory|Reporters|Provider)|collectCoverage|reportsDirectory|outputDir|outputFile)$|coverage\.(reporter|provider|enabled)$|^(test\.)?coverage$/;

const TESTS: Omit<Config, 'files'> = {
  except: DISPLAY,
  grows: /(^|\.)(testMatch|testRegex|roots|projects|include|spec|files|extensions?|moduleFileExtensions)$/,
  loads:
    /(^|\.)(setupFiles\w*|global(Setup|Teardown)|require|import|file|preload|loader|(test)?[eE]nvironment|(test)?[rR]unner|testSequencer|testResultsProcessor|preset|reporters?|resolver|extends|snapshotSerializers|transform\..*)$/,
};

/** A runner's own files, and its key in package.json. */
const configured = (key: string, files: string, how = TESTS): Config[] => [
  { ...how, files, nested: 'existing' },
  { ...how, files: 'package.json', keys: new RegExp(`^${key}(\\.|$)`) },
];

const linted = (key: string, files: string): Config[] => [
  { files, except: /^\$schema$/, loads: /^extends$/, nested: 'any' },
  { files: 'package.json', keys: new RegExp(`^${key}(\\.|$)`) },
];

/** What decides how a package manager runs a script. */
export const SCRIPT_CONFIGS: Config[] = [
  {
    files: '.npmrc ~/.npmrc .yarnrc ~/.yarnrc',
    format: 'ini',
    keys: /^(script[-_]shell|shell[-_]emulator|node[-_]options|if[-_]present|ignore[-_]scripts|workspaces?|prefix|enable-pre-post-scripts|yarn-path|--.*)$/,
  },
  { files: '.yarnrc.yml', keys: /^(plugins|injectEnvironmentFiles)/ },
  { files: 'pnpm-workspace.yaml', keys: /^(scriptShell|shellEmulator|nodeOptions|enablePrePostScripts|bail)$/ },
  { files: 'bunfig.toml', keys: /^(run\.|preload)/ },
];

export const WORKSPACE_CONFIGS: Config[] = [
  { files: 'package.json', keys: /^workspaces(\.packages)?$/, grows: /./ },
  { files: 'pnpm-workspace.yaml lerna.json', keys: /^packages$/, grows: /./ },
];

export const NODE_LOADS = '-r --require --import --loader --experimental-loader --env-file --test-global-setup';

const ROWS: Runner[] = [
  {
    names: /node|tsx/,
    when: /(?<=^|\s)--test(?=\s|$)/,
    language: 'javascript',
    takesPaths: true,
    valued: '--test-name-pattern --test-skip-pattern --test-concurrency --test-timeout --test-reporter-destination -C',
    loads: `${NODE_LOADS} --test-reporter`,
    free: /^--(test-(concurrency|timeout)=\w+|experimental-(test-coverage|strip-types|vm-modules)|enable-source-maps)$/,
  },
  {
    names: /jest|react-scripts/,
    when: /^(?!build|start|eject)(test\b)?/,
    language: 'javascript',
    takesPaths: true,
    valued: '-t --testNamePattern --testPathPattern --maxWorkers -w --shard --selectProjects --testTimeout',
    loads: '-c --config --setupFiles --setupFilesAfterEnv --globalSetup',
    free: /^(-i|--(runInBand|ci|detectOpenHandles|watchAll=false|(maxWorkers|testTimeout)=.*))$/,
    configs: configured('jest', `jest.config.${CODE} jest.config.json`),
    packages: 'jest jest-cli jest-circus @jest/core expect',
  },
  {
    names: /vitest/,
    when: /^(run\b)?/,
    language: 'javascript',
    takesPaths: true,
    valued: '-t --testNamePattern --project --exclude --shard --dir --environment --pool',
    folder: '-r --root',
    loads: '-c --config',
    free: /^--(run|watch=false|no-watch)$/,
    configs: [
      { ...TESTS, files: `vitest.{config,workspace}.${CODE} vitest.workspace.json`, nested: 'existing' },
      { ...TESTS, files: `vite.config.${CODE}`, properties: /^(test|alias|root)$/, nested: 'existing' },
    ],
    packages: 'vitest @vitest/runner @vitest/expect chai',
  },
  {
    names: /_?mocha/,
    language: 'javascript',
    takesPaths: true,
    valued: '-g --grep -f --fgrep -t --timeout -u --ui --ignore --exclude --extension -s --slow',
    loads: '-r --require --file --config --import --loader',
    free: /^(--(recursive|exit|forbid-only|forbid-pending|check-leaks)|(-t|--timeout)=\w+)$/,
    configs: configured('mocha', '.mocharc.{js,cjs,mjs,json,jsonc,yml,yaml}'),
    packages: 'mocha chai',
  },
  {
    names: /ava/,
    language: 'javascript',
    takesPaths: true,
    valued: '-m --match -T --timeout',
    loads: '--config',
    configs: configured('ava', `ava.config.${CODE}`),
    packages: 'ava',
  },
  {
    names: /tap|tape|uvu/,
    when: /^(run\b)?/,
    language: 'javascript',
    takesPaths: true,
    valued: '-g --grep -t --timeout',
    loads: '-r --require --before',
    configs: configured('tap', '.taprc'),
    packages: 'tap tape uvu',
  },
  {
    names: /jasmine/,
    language: 'javascript',
    takesPaths: true,
    loads: '--config --require --helper',
    configs: [{ ...TESTS, files: 'spec/support/jasmine.{json,js,mjs}' }],
    packages: 'jasmine jasmine-core',
  },
  {
    names: /playwright/,
    when: /^test\b/,
    language: 'javascript',
    takesPaths: true,
    valued: '-g --grep --grep-invert --project --workers -j --shard --retries',
    loads: '-c --config',
    configs: [{ ...TESTS, files: `playwright.config.${CODE}` }],
    packages: '@playwright/test playwright',
  },
  {
    names: /cypress|karma|ng|wdio/,
    when: /^(run|start|test)\b/,
    language: 'javascript',
    configs: [{ ...TESTS, files: `{cypress.config,karma.conf,wdio.conf}.${CODE}` }],
  },
  {
    names: /bun/,
    when: /^test\b/,
    language: 'javascript',
    takesPaths: true,
    valued: '-t --test-name-pattern --timeout',
    loads: '--preload',
    configs: [{ ...TESTS, files: 'bunfig.toml', keys: /^(test\.|preload)/ }],
  },
  {
    names: /deno/,
    when: /^test\b/,
    language: 'javascript',
    takesPaths: true,
    valued: '--filter',
    loads: '-c --config --preload',
    free: /^(-A|--allow-.*)$/,
    configs: [{ ...TESTS, files: 'deno.{json,jsonc}', keys: /^(test\.|exclude|workspace)/ }],
  },
  {
    names: /deno/,
    when: /^(lint|check|fmt)\b/,
    configs: [{ files: 'deno.{json,jsonc}', keys: /^(lint\.|fmt\.|exclude|compilerOptions\.)/ }],
    silencer: { files: SOURCES, comment: /deno-(lint|fmt)-ignore|@ts-(ignore|nocheck|expect-error)/g },
  },
  {
    names: /tsc|vue-tsc|tsgo/,
    valued: '--outDir --target --module',
    loads: '-p --project',
    free: /^--(pretty|incremental|strict|declaration|sourceMap|(outDir|target|module)=.*)$/,
    configs: [
      {
        files: 'tsconfig.json',
        keys: /^(extends|include|exclude|files|references|compilerOptions\.(strict|no(?!Emit)|allowUn|checkJs|exact|useUnknown|suppress|skipLib|always))/,
        grows: /^(include|files|references)$/,
        tightens: /\.(strict|no(Implicit|Unused|Unchecked|Fallthrough|Property)|checkJs|exact|useUnknown|always)\w*$/,
        loads: /^(extends|references)$/,
        nested: 'existing',
      },
    ],
    packages: 'typescript',
    silencer: { files: SOURCES, comment: /@ts-(ignore|nocheck|expect-error)/g },
  },
  {
    names: /eslint|oxlint|xo|standard/,
    valued: '--ext --max-warnings --rule --ignore-pattern -f --format',
    loads: '-c --config --ignore-path',
    configs: linted(
      '(eslintConfig|eslintIgnore|xo|standard)',
      `eslint.config.${CODE} .eslintrc{,.js,.cjs,.json,.yml,.yaml} .eslintignore eslint-suppressions.json .oxlintrc.json`,
    ),
    packages: 'eslint oxlint xo standard',
    silencer: { files: SOURCES, comment: /(es|ox)lint-disable|\/\*\s*eslint\s/g },
  },
  {
    names: /biome/,
    configs: linted('biome', 'biome.{json,jsonc}'),
    packages: '@biomejs/biome',
    silencer: { files: SOURCES, comment: /biome-ignore/g },
  },
  {
    names: /prettier/,
    loads: '--config --ignore-path',
    configs: linted('prettier', `.prettierrc{,.json,.yml,.yaml,.js,.cjs} prettier.config.${CODE} .prettierignore`),
    packages: 'prettier',
    silencer: { files: SOURCES, comment: /prettier-ignore/g },
  },
];

/** A dependency that comes from somewhere other than the registry's package of that name. */
function swapped(packages: string): Config {
  const names = packages.split(' ').join('|');
  return {
    files: 'package.json pnpm-workspace.yaml',
    keys: new RegExp(
      `^(\\w*[dD]ependencies|(pnpm\\.)?(overrides|patchedDependencies)|resolutions|catalog)\\.(.*[./>])?(${names})(@.*)?$`,
    ),
    values: /^(?!catalog:).*[:/]|^\./,
  };
}

export const JAVASCRIPT_RUNNERS = ROWS.map((row): Runner => {
  const configs = [...(row.configs ?? []), ...(row.packages ? [swapped(row.packages)] : [])];
  return { ...row, configs, installer: 'npm' };
});

export const COVERAGE_CONFIGS: Config[] = configured('(c8|nyc)', '.{c8,nyc}rc{,.json} nyc.config.js', {
  except: /reporter$/,
});
