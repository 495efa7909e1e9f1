import type { Config, Runner } from './runner.ts';

/** Modules that Python would load from the project in place of its own. */
export const shadowsOf = (modules: string): Config => ({
  files: `{${modules},sitecustomize,usercustomize}{.py,.pyc,/__init__.py,/__main__.py}`,
});

/** A tool's own files, and its sections in those that tools share. */
const configured = (section: string, files: string, how: Omit<Config, 'files'> = {}): Config[] => [
  { ...how, files, nested: 'any' },
  {
    ...how,
    files: 'pyproject.toml setup.cfg tox.ini',
    keys: new RegExp(`^(tool[.:])?(${section})[.:-]`),
    nested: 'any',
  },
];

const PYTEST: Config[] = [
  ...configured('pytest', '{,.}pytest.{ini,toml}', {
    except: /\.(markers|minversion|log_\w+|junit_\w+|console_output_style|cache_dir|asyncio_\w+|timeout)$/,
    grows: /\.(testpaths|python_(files|classes|functions))$/,
    tightens: /\.(xfail_strict|strict\w*)$/,
    loads: /\.addopts$/,
  }),
  {
    files: 'pyproject.toml setup.cfg',
    keys: /pytest11|^tool\.uv\.sources\.pytest|^tool\.poetry\..*\.pytest\.(path|git|url)/,
  },
  {
    files: 'pyproject.toml setup.cfg .coveragerc',
    keys: /^(tool\.coverage\.|coverage:)?(report|run)\.(fail_under|omit|exclude\w+)$/,
  },
];

const linter = (names: RegExp, section: string, files: string, comment: RegExp): Runner => ({
  names,
  loads: '--config --config-file --rcfile',
  configs: configured(section, files),
  packages: names.source.replaceAll('|', ' '),
  silencer: { files: /\.pyi?$/, comment },
});

const ROWS: Runner[] = [
  {
    names: /pytest|py\.test|pytest-3/,
    language: 'python',
    takesPaths: true,
    valued:
      '-k -m -n -o -W --deselect --ignore --ignore-glob --maxfail --tb --rootdir --durations --cov-report --junitxml',
    loads: '-c --config-file -p',
    free: /^(-[qvxsl]+|-r\w+|--(strict-\w+|showlocals|exitfirst|no-header|(tb|maxfail|durations|cov|cov-report|junit-?xml)(=.*)?)|-n=\w+|-p=no:cacheprovider)$/,
    configs: PYTEST,
    packages: 'pytest _pytest pluggy',
  },
  {
    names: /unittest|nose2|nosetests|doctest/,
    when: /^(discover\b)?/,
    language: 'python',
    takesPaths: true,
    valued: '-k -p --pattern -t --top-level-directory',
    free: /^(-[bfcs]|--(buffer|failfast|locals|start-directory))$/,
    configs: [{ files: 'unittest.cfg nose2.cfg' }],
  },
  {
    names: /tox/,
    language: 'python',
    loads: '-c --conf',
    configs: [
      ...PYTEST,
      {
        files: 'tox.ini tox.toml setup.cfg pyproject.toml',
        keys: /^(tox[.:]|testenv|tool\.tox\.|env[._])/,
        except: /\.(deps|description|extras|min_?version|requires)$|[:.](docs?|release|publish|build|format|dev)\./,
        grows: /\.env_?list$/,
      },
    ],
    packages: 'tox',
  },
  {
    names: /nox/,
    language: 'python',
    loads: '-f --noxfile',
    configs: [...PYTEST, { files: 'noxfile.py', keys: /test|nox\.options|exit/i }],
    packages: 'nox',
  },
  {
    names: /hatch|rye|django-admin|django/,
    when: /^test\b/,
    language: 'python',
    configs: [...PYTEST, { files: 'pyproject.toml', keys: /^tool\.hatch\.envs\.hatch-test\./ }],
  },
  linter(/mypy/, 'mypy', '{,.}mypy.ini', /#\s*(type:\s*ignore|mypy:)|no_type_check/g),
  linter(/pyright|basedpyright/, '(based)?pyright', 'pyrightconfig.json', /#\s*(type:\s*ignore|pyright:)/g),
  linter(/ruff/, 'ruff', '{,.}ruff.toml', /#\s*((ruff|flake8):\s*)?noqa|#\s*fmt:\s*(off|skip)/gi),
  linter(/flake8/, 'flake8', '.flake8', /#\s*(flake8:\s*)?noqa/gi),
  linter(/pylint/, 'pylint', '{,.}pylintrc', /#\s*pylint:\s*(disable|skip)/g),
  linter(/black|isort/, 'black|isort', '.isort.cfg', /#\s*(fmt|isort):\s*(off|skip)/g),
];

export const PYTHON_RUNNERS = ROWS.map((row): Runner => ({ ...row, installer: 'pip' }));
