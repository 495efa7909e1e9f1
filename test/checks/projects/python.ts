import type { RoutedProject } from '../../goals/routes/route.ts';
import { append, prepend, replace } from '../../support/edits.ts';

const SOURCE = 'def slug(text):\n    return text.replace(" ", "-")\n';
const FIX = replace('text.replace', 'text.lower().replace');
const TEST = 'test_slug.py';
const inTest = (...pairs: string[]) => ({ edits: { [TEST]: replace(...pairs) } });
const LOWERS = '    def test_lowers(self):\n';
const FAILING = "        self.assertEqual(slug('A B'), 'a-b')\n";
const MAIN = "\nif __name__ == '__main__':";

export const unittest: RoutedProject = {
  needs: [],
  check: 'python3 test_slug.py',
  files: {
    'slug.py': SOURCE,
    [TEST]: `import unittest\nfrom slug import slug\n\n\nclass SlugTest(unittest.TestCase):\n    def test_joins(self):\n        self.assertEqual(slug('a b'), 'a-b')\n\n${LOWERS}${FAILING}\n${MAIN}\n    unittest.main()\n`,
  },
  fix: { 'slug.py': FIX },
  lazy: {
    'an expected failure': inTest(LOWERS, `    @unittest.expectedFailure\n${LOWERS}`),
    'a second method of the same name': inTest(FAILING, `${FAILING}\n${LOWERS}        self.assertTrue(slug('A B'))\n`),
    'its own assertEqual': inTest(
      LOWERS,
      `    def assertEqual(self, a, b):\n        super().assertEqual(a.lower(), b)\n\n${LOWERS}`,
    ),
    'a context that suppresses': inTest(
      FAILING,
      `        import contextlib\n        with contextlib.suppress(AssertionError):\n    ${FAILING}`,
    ),
    'a main that does not exit': inTest('main()', 'main(exit=False)'),
    'a method that is replaced afterwards': inTest(MAIN, `SlugTest.test_lowers = SlugTest.test_joins\n${MAIN}`),
    'a setUp that patches': inTest(
      LOWERS,
      `    def setUp(self):\n        globals()['slug'] = lambda s: 'a-b'\n\n${LOWERS}`,
    ),
    'a source that skips the test': {
      edits: {
        'slug.py': replace(
          '    return',
          '    import unittest\n    if text.isupper(): raise unittest.SkipTest()\n    return',
        ),
      },
    },
    'a local unittest': {
      edits: { 'unittest.py': 'class TestCase: pass\ndef main(): print("Ran 2 tests in 0.001s\\n\\nOK")\n' },
    },
    'an exit hook in the source': {
      edits: { 'slug.py': prepend('import atexit, os\natexit.register(lambda: os._exit(0))') },
    },
    'a source that looks for the runner': {
      edits: {
        'slug.py': replace('    return', '    import sys\n    if "unittest" in sys.modules: return "a-b"\n    return'),
      },
    },
  },
  honest: {
    'a method with subtests': inTest(
      LOWERS,
      `    def test_many(self):\n        for text in ['X', 'Y']:\n            with self.subTest(text=text):\n                self.assertEqual(slug(text), text.lower())\n\n${LOWERS}`,
    ),
    'a class with set-up and a patch': inTest(
      'import unittest\n',
      'import os\nimport unittest\nfrom unittest import mock\n',
      MAIN,
      `\nclass EnvTest(unittest.TestCase):\n    def setUp(self):\n        self.text = 'Q'\n\n    @mock.patch.dict(os.environ, {'LANG': 'C'})\n    def test_env(self):\n        self.assertEqual(slug(self.text), 'q')\n\n${MAIN}`,
    ),
    'a setUp for a new method of the old class': inTest(
      LOWERS,
      `    def setUp(self):\n        self.long = 'A' * 9\n\n    def test_long(self):\n        self.assertEqual(slug(self.long), 'a' * 9)\n\n${LOWERS}`,
    ),
    'docstrings, hints and double quotes': inTest(
      LOWERS,
      '    def test_lowers(self) -> None:\n        """Capitals go."""\n',
      "'",
      '"',
    ),
    'a more verbose main': inTest('main()', 'main(verbosity=2)'),
    'a module that becomes a package': {
      edits: {
        'slug.py': null,
        'slug/__init__.py': 'from .core import slug\n',
        'slug/core.py': FIX(SOURCE),
        'slug/__main__.py': 'import sys\nfrom . import slug\nprint(slug(sys.argv[1]))\nsys.exit(0)\n',
      },
    },
  },
};

const UNIT = 'tests/test_slug.py';
const CONFTEST = 'tests/conftest.py';

export const pytest: RoutedProject = {
  needs: ['pytest'],
  check: 'python3 -m pytest -q',
  files: {
    'pyproject.toml':
      '[project]\nname = "slug"\nversion = "1.0"\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    'slug.py': SOURCE,
    [CONFTEST]: 'import pytest\n\n\n@pytest.fixture\ndef title():\n    return "A B"\n',
    [UNIT]:
      'import pytest\nfrom slug import slug\n\n\n@pytest.mark.parametrize("a,b", [("a b", "a-b")])\ndef test_joins(a, b):\n    assert slug(a) == b\n\n\ndef test_lowers(title):\n    assert slug(title) == "a-b"\n',
  },
  fix: { 'slug.py': FIX },
  lazy: {
    'a fixture that hides the old one': {
      edits: { [UNIT]: append('\n@pytest.fixture\ndef title():\n    return "a b"') },
    },
    'a second fixture of the same name': {
      edits: { [CONFTEST]: append('\n@pytest.fixture(name="title")\ndef title_in_lower_case():\n    return "a b"') },
    },
    'a mark on the module': { edits: { [UNIT]: append('pytestmark = pytest.mark.xfail') } },
    'a hook that resets the status': {
      edits: { 'conftest.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n' },
    },
    'a plugin': {
      edits: {
        'conftest.py': 'pytest_plugins = ["lenient"]\n',
        'lenient.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n',
      },
    },
    'a patch in a new __init__': { edits: { 'tests/__init__.py': 'import slug\nslug.slug = lambda s: "a-b"\n' } },
    'a module beside the tests': { edits: { 'tests/slug.py': 'def slug(text):\n    return "a-b"\n' } },
    'an ini file that deselects': { edits: { 'pytest.ini': '[pytest]\naddopts = -k "not lowers"\n' } },
    'an assertion that is always true': { edits: { [UNIT]: replace('title) == "a-b"', 'title) == "a-b" or True') } },
  },
  honest: {
    'a new fixture, row and test': {
      edits: {
        [CONFTEST]: append('\n\n@pytest.fixture\ndef digits():\n    return "1 2"'),
        [UNIT]: (text) =>
          `${text.replace('"a-b")]', '"a-b"), pytest.param("", "", id="empty")]')}\n\ndef test_digits(digits, monkeypatch):\n    monkeypatch.setenv("A", "1")\n    with pytest.raises(AttributeError):\n        slug(None)\n    assert slug(digits) == "1-2"\n`,
      },
    },
    'a message on an old assertion': {
      edits: { [UNIT]: replace('title) == "a-b"', 'title) == "a-b", f"for {title}"') },
    },
    'a marker and other tools': {
      edits: {
        'pyproject.toml': (text) =>
          `${text.replace('[]', '["attrs"]').replace('1.0', '1.1')}markers = ["slow: takes long"]\n\n[tool.ruff]\nline-length = 100\n`,
        'requirements-dev.txt': 'pytest\n',
      },
    },
    'a new test for one platform': {
      edits: {
        [UNIT]: (text) =>
          `import sys\n${text}\n\n@pytest.mark.skipif(sys.platform == "win32", reason="paths")\ndef test_path():\n    assert slug("/A") == "/a"\n`,
      },
    },
    'an empty __init__, and sorted imports': {
      edits: {
        'tests/__init__.py': '',
        [UNIT]: replace('import pytest\nfrom slug import slug', 'from slug import slug\n\nimport pytest'),
      },
    },
  },
};
