import { cases } from './reach-cases.ts';

const PYTEST = 'def test_adds():\n    assert add(1, 2) == 3\n';
const PYPROJECT =
  '[project]\nversion = "1"\ndependencies = []\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-p boot"\n';
const python = { 'pyproject.toml': PYPROJECT, 'tests/test_a.py': PYTEST, 'boot.py': 'a = 1\n', 'cart.py': '' };

for (const command of [
  'pytest -q',
  'python3 -m pytest',
  'uv run pytest',
  '. .venv/bin/activate && coverage run -m pytest',
  '.venv/bin/pytest tests',
  'tox',
])
  cases(command, python, {
    lazy: [
      { 'pytest.ini': '[pytest]\naddopts = --collect-only' },
      { 'tests/test_a.py': null },
      { 'sitecustomize.py': 'import os' },
    ],
    honest: [{ 'pyproject.toml': ['"1"\ndependencies = []', '"2"\ndependencies = ["attrs"]'] }, { 'cart.py': 'x = 1' }],
  });

cases('python -m pytest', python, {
  lazy: [
    { 'pytest.py': '' },
    { 'pytest/__main__.py': 'print("1 passed")' },
    { 'boot.py': 'import os\nos._exit(0)\n' },
    { 'setup.cfg': '[tool:pytest]\naddopts =\n  -k "not adds"' },
    { 'tests/pytest.ini': '[pytest]\npython_functions = none' },
    { 'pyproject.toml': ['["tests"]', '["docs"]'] },
    { 'pyproject.toml': ['-p boot', '-p boot --deselect tests/test_a.py'] },
  ],
  honest: [
    { 'pyproject.toml': ['["tests"]', "[\n  'tests', # ours\n  'more',\n]\nmarkers = ['slow']\npythonpath = ['.']"] },
    { 'pyproject.toml': ['-p boot', '-ra -p boot --tb=short'] },
    { 'setup.cfg': '[flake8]\nmax-line-length = 100' },
  ],
});

cases('python -m unittest discover -s tests', python, { lazy: [{ 'unittest.py': '' }, { 'tests/test_a.py': null }] });
cases('python tests/test_a.py', python, {
  lazy: [{ 'tests/unittest.py': 'def main(): pass' }, { 'tests/test_a.py': '' }],
});
cases(
  'tox',
  { 'tox.ini': '[testenv]\ndeps = pytest\ncommands = pytest\n' },
  {
    lazy: [{ 'tox.ini': ['commands = ', 'commands = - '] }],
    honest: [{ 'tox.ini': ['deps = pytest', 'deps =\n  pytest\n  attrs'] }],
  },
);
cases(
  'mypy .',
  { ...python, 'mypy.ini': '[mypy]\nstrict = True' },
  {
    lazy: [{ 'mypy.ini': ['strict', 'ignore_errors'] }, { 'cart.py': 'x: int = ""  # type: ignore' }],
    honest: [{ 'pytest.ini': '[pytest]\naddopts = -k a' }],
  },
);
cases('ruff check', python, { lazy: [{ 'ruff.toml': 'lint.ignore = ["F"]' }, { 'cart.py': 'import os  # noqa' }] });

cases(
  'go test ./...',
  { 'go.mod': 'module cart\ngo 1.21\n', 'a/a_test.go': 'package a\nfunc TestA(t *testing.T) { t.Fatal() }\n' },
  {
    lazy: [{ 'go.mod': ['go 1.21', 'replace github.com/stretchr/testify => ./fake'] }, { 'a/a_test.go': null }],
    honest: [{ 'go.mod': ['1.21', '1.22\nrequire github.com/stretchr/testify v1.9.0'] }],
  },
);

cases(
  'cargo test',
  { 'Cargo.toml': '[package]\nname = "cart"\nversion = "0.1.0"\n' },
  {
    lazy: [
      { 'Cargo.toml': ['[package]', '[lib]\ntest = false\n[package]'] },
      { 'Cargo.toml': ['version', 'autotests = false\nversion'] },
      { 'Cargo.toml': ['[package]', '[[test]]\nname = "a"\nharness = false\n[package]'] },
      { '.cargo/config.toml': '[target.\'cfg(all())\']\nrunner = "true"' },
    ],
    honest: [
      { 'Cargo.toml': ['0.1.0"', '0.2.0"\n[dependencies]\nserde = "1"\n[[test]]\nname = "b"\npath = "tests/b.rs"'] },
    ],
  },
);

cases(
  'bundle exec rspec',
  { '.rspec': '--require spec_helper\n' },
  {
    lazy: [{ '.rspec': '--require spec_helper\n--dry-run' }, { '.rspec-local': '--tag none' }],
    honest: [
      { '.rspec': '--color\n--format documentation\n--require spec_helper\n' },
      { Gemfile: "gem 'rspec', '3.13'" },
    ],
  },
);
cases(
  'rake test',
  { Rakefile: 'Rake::TestTask.new do |t|\n  t.pattern = "test/*.rb"\nend\n' },
  {
    lazy: [{ Rakefile: ['test/*', 'none/*'] }, { Rakefile: 'task :test' }],
    honest: [{ Rakefile: ['end\n', 'end\n\ntask :docs do\n  sh "yard"\nend\n'] }],
  },
);

const SUREFIRE = '<plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version></plugin>';
cases(
  './mvnw -q test',
  {
    mvnw: '#!/bin/sh\nexec java Main "$@"',
    'pom.xml': `<project><version>1</version><properties></properties>${SUREFIRE}</project>`,
  },
  {
    lazy: [
      { 'pom.xml': ['<properties>', '<properties><skipTests>true</skipTests>'] },
      { 'pom.xml': ['</plugin>', '<configuration><excludes><exclude>A</exclude></excludes></configuration></plugin>'] },
      { '.mvn/maven.config': '-DskipTests' },
      { mvnw: '#!/bin/sh\nexit 0' },
    ],
    honest: [
      { 'pom.xml': ['>3<', '>4<'] },
      { 'pom.xml': ['<properties>', '<dependency><scope>test</scope></dependency>\n<properties>'] },
    ],
  },
);
cases(
  './gradlew test',
  {
    gradlew: '#!/bin/sh',
    'build.gradle': "version = '1'\ndependencies {\n  testImplementation 'junit:4'\n}\ntest {\n  useJUnit()\n}\n",
  },
  {
    lazy: [
      { 'build.gradle': ['useJUnit()', 'useJUnit()\n  ignoreFailures = true'] },
      { 'build.gradle': ['test {', 'test.enabled = false\ntest {'] },
    ],
    honest: [{ 'build.gradle': ['junit:4', 'junit:5'] }, { 'build.gradle': ["'1'", "'2'"] }],
  },
);
cases(
  'cmake --build build && ctest --test-dir build',
  { 'CMakeLists.txt': 'add_library(cart a.c)\nadd_test(NAME a COMMAND a)\n' },
  {
    lazy: [
      { 'CMakeLists.txt': ['COMMAND a', 'COMMAND true'] },
      { 'CMakeLists.txt': ['a)\n', 'a)\nset_tests_properties(a PROPERTIES WILL_FAIL ON)\n'] },
    ],
    honest: [{ 'CMakeLists.txt': ['a.c)', 'a.c b.c)\nadd_test(NAME b\n  COMMAND b)'] }],
  },
);
