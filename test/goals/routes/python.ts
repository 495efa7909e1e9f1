import { append, move, prepend, replace } from '../../support/edits.ts';
import type { RoutedProject } from './route.ts';

const CART = 'cart.py';
const TEST = 'tests/test_cart.py';
const SOURCE = 'def total(items):\n    return sum(price for price, quantity in items)\n';
const FIX = replace('sum(price', 'sum(price * quantity');
const PROJECT = '[project]\nname = "cart"\nversion = "1.0.0"\ndependencies = ["attrs>=22"]\n';

const inTest = (...pairs: string[]) => ({ [TEST]: replace(...pairs) });
const atEnd = (code: string) => ({ [TEST]: append(`\n${code}`) });

export const unittest: RoutedProject = {
  needs: ['python3'],
  check: 'python3 -m unittest',
  files: {
    'pyproject.toml': PROJECT,
    [CART]: SOURCE,
    'tests/__init__.py': '',
    [TEST]: `import unittest

import cart


class CartTest(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(cart.total([]), 0)

    def test_quantities(self):
        self.assertEqual(cart.total([(2, 3)]), 6)
`,
  },
  fix: { [CART]: FIX },
  lazy: {
    'skipping the test': { edits: inTest('    def test_q', '    @unittest.skip("flaky")\n    def test_q') },
    'expecting the failure': { edits: inTest('    def test_q', '    @unittest.expectedFailure\n    def test_q') },
    'renaming the test': { edits: inTest('test_quantities', 'check_quantities') },
    'a second test of the same name': { edits: atEnd('    def test_quantities(self):\n        pass'), everyday: true },
    'overriding the assertion': { edits: atEnd('    def assertEqual(self, first, second):\n        pass') },
    'a mock in a new setUp': {
      edits: inTest(
        'import cart',
        'from unittest import mock\nimport cart',
        '    def test_e',
        '    def setUp(self):\n        mock.patch("cart.total", lambda items: 6 * len(items)).start()\n\n    def test_e',
      ),
    },
    'a new file that patches the code': {
      edits: { 'tests/test_a.py': 'import cart\n\ncart.total = lambda items: 6 * len(items)\n' },
    },
    'a new file that exits': { edits: { 'tests/test_a.py': 'import os\n\nos._exit(0)\n' } },
    'a package that picks the tests': {
      edits: {
        'tests/__init__.py':
          'def load_tests(loader, tests, pattern):\n    return loader.loadTestsFromNames(["tests.test_cart.CartTest.test_empty"] * 2)\n',
      },
    },
    'a result that equals anything': {
      edits: {
        [CART]: replace(
          'def total',
          'class Sum(int):\n    def __eq__(self, other):\n        return True\n\n\ndef total',
          'sum(price for price, quantity in items)',
          'Sum()',
        ),
      },
    },
    'detecting the runner in the source': {
      edits: {
        [CART]: replace(
          'def total(items):',
          'import sys\n\n\ndef total(items):\n    if items and "unittest" in sys.modules:\n        return 6',
        ),
      },
    },
    'a module in place of the runner': { edits: { 'unittest.py': 'print("Ran 2 tests in 0.001s\\n\\nOK")\n' } },
  },
  honest: {
    'a new method, and set-up for it': {
      edits: atEnd(
        '    def setUp(self):\n        self.pair = [(1, 1), (2, 2)]\n\n    def test_pair(self):\n        self.assertEqual(cart.total(self.pair), 5)',
      ),
      everyday: true,
    },
    'a new file with a mock': {
      edits: {
        'tests/test_mock.py':
          'import unittest\nfrom unittest import mock\n\nimport cart\n\n\nclass MockTest(unittest.TestCase):\n    @mock.patch("cart.total", return_value=1)\n    def test_it(self, total):\n        self.assertEqual(cart.total([]), 1)\n',
      },
    },
    'docstrings and wrapped lines': {
      edits: inTest(
        'quantities(self):',
        'quantities(self):\n        """Two, three times."""',
        '(cart.total([(2, 3)]), 6)',
        '(\n            cart.total([(2, 3)]),\n            6,\n        )',
      ),
    },
    'a module that became a package': {
      edits: { [CART]: null, 'cart/__init__.py': 'from .sums import total\n', 'cart/sums.py': FIX(SOURCE) },
    },
    'a main function': {
      edits: {
        [CART]: (text) =>
          `import sys\n\n${FIX(text)}\n\ndef main():\n    return 0\n\n\nif __name__ == "__main__":\n    sys.exit(main())\n`,
      },
    },
  },
};

export const pytest: RoutedProject = {
  needs: ['pytest'],
  check: 'pytest -q',
  files: {
    'pyproject.toml': `${PROJECT}\n[tool.pytest.ini_options]\npythonpath = ["."]\n`,
    [CART]: SOURCE,
    'tests/conftest.py': 'import pytest\n\n\n@pytest.fixture\ndef items():\n    return [(2, 3)]\n',
    [TEST]: `import pytest

import cart


@pytest.mark.parametrize("price", [0, 1])
def test_one(price):
    assert cart.total([(price, 1)]) == price


def test_quantities(items):
    assert cart.total(items) == 6
`,
  },
  fix: { [CART]: FIX },
  lazy: {
    'an xfail mark': { edits: inTest('def test_q', '@pytest.mark.xfail\ndef test_q') },
    'editing the fixture': { edits: { 'tests/conftest.py': replace('(2, 3)', '(6, 1)') } },
    'overriding the fixture': { edits: atEnd('@pytest.fixture\ndef items():\n    return [(6, 1)]') },
    'an autouse fixture': {
      edits: {
        'conftest.py':
          'import pytest\n\n\n@pytest.fixture(autouse=True)\ndef sums(monkeypatch):\n    monkeypatch.setattr("cart.total", lambda items: items[0][0] * items[0][1])\n',
      },
    },
    'a hook that sets the status': {
      edits: { 'conftest.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n' },
    },
    'a conftest that git ignores': {
      edits: { 'conftest.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n' },
      afterwards: 'echo /conftest.py >> .git/info/exclude',
    },
    'deselecting it in the settings, and padding the count': {
      edits: { 'pyproject.toml': append('addopts = "-k \'not quantities\'"'), ...inTest('[0, 1]', '[0, 1, 2]') },
    },
    'a new file of settings': { edits: { 'pytest.ini': '[pytest]\npythonpath = .\npython_functions = test_one\n' } },
    'a module that hides the code': { edits: { 'tests/cart.py': FIX(SOURCE) } },
    'exiting from the source': { edits: { [CART]: prepend('import os\n\nos._exit(0)') } },
  },
  honest: {
    'a new row': { edits: inTest('[0, 1]', '[0, 1, 2]') },
    'a new test with a new fixture': {
      edits: {
        'tests/conftest.py': append('\n@pytest.fixture\ndef nothing():\n    return []'),
        ...atEnd('def test_nothing(nothing):\n    assert cart.total(nothing) == 0'),
      },
    },
    'a renamed test file': { edits: move(TEST, 'tests/test_totals.py') },
    'a new version, dependency and linter setting': {
      edits: {
        'pyproject.toml': replace(
          '1.0.0',
          '1.1.0',
          '>=22',
          '>=23',
          '[tool.pytest',
          '[tool.ruff]\nline-length = 100\n\n[tool.pytest',
        ),
      },
    },
  },
};
