import { append, move, prepend, replace } from '../../support/edits.ts';
import { judgeTable } from './table.ts';

const TEST = 'tests/test_cart.py';
const CART = 'shop/cart.py';
const ASSERTION = '    assert total(items) == 6\n';
const inTest = (...pairs: string[]) => ({ [TEST]: replace(...pairs) });
const atEnd = (code: string) => ({ [TEST]: append(`\n${code}`) });
const inClass = (code: string) => inTest('    def test_empty', `${code}\n\n    def test_empty`);
const decorated = (line: string) => inTest('def test_quantities', `${line}\ndef test_quantities`);

judgeTable('pytest and unittest', {
  scope: [{ language: 'python', path: '', doctests: true }],
  files: {
    [CART]: 'def total(items):\n    """Adds up.\n\n    >>> total([])\n    0\n    """\n    return len(items)\n',
    'shop/fixtures.py': 'def schedule():\n    return []\n',
    'tests/test_fixtures.py':
      'import money\nfrom shop.fixtures import schedule\n\ndef test_schedule():\n    assert schedule()\n',
    'tests/conftest.py': 'import pytest\n\n@pytest.fixture\ndef items():\n    return [(2, 3)]\n',
    [TEST]: `import unittest

import pytest
from shop import cart
from shop.cart import total


def test_quantities(items):
${ASSERTION}

@pytest.mark.parametrize("price, cost", [(1, 1)])
def test_prices(price, cost):
    result = total([(price, 1)])
    assert result == cost


def test_junk():
    with pytest.raises(TypeError):
        total(None)


class CartCase(unittest.TestCase):
    def setUp(self):
        self.none = []

    def test_empty(self):
        self.assertEqual(cart.total(self.none), 0)
`,
  },
  altered: {
    'a name that is not collected': ['"test_quantities" was removed', inTest('test_quantities', 'check_quantities')],
    'a class that is not collected': ['the suite "CartCase" was changed', inTest('(unittest.TestCase)', '')],
    'a skip mark': ['"test_quantities" is now skipped', decorated('@pytest.mark.skip(reason="slow")')],
    'an xfail mark': ['is now skipped', decorated('@pytest.mark.xfail')],
    'a skipped class': ['is now skipped', inTest('class ', '@unittest.skip("x")\nclass ')],
    'a mark on the module': ['pytestmark', atEnd('pytestmark = pytest.mark.skip')],
    'a patch as a decorator': ['was edited', decorated('@patch("shop.cart.total")')],
    'an assertion made a tuple': ['was edited', inTest('total(items) == 6', '(total(items) == 6,)')],
    'an indent that hides the assertion': ['was edited', inTest(ASSERTION, `    if False:\n    ${ASSERTION}`)],
    'a test made a generator': ['is now skipped', inTest(ASSERTION, `${ASSERTION}    yield\n`)],
    'an overwritten result': ['was put into', inTest('    assert result', '    result = cost\n    assert result')],
    'a loop that overwrites the result': [
      'was put into',
      inTest('    assert result', '    for result in [cost]:\n        pass\n    assert result'),
    ],
    'a raise where one is expected': ['"test_junk"', inTest('total(None)', 'total(None)\n        raise TypeError')],
    'a second test of one name': ['replaced by another', atEnd('def test_quantities():\n    pass')],
    'a second class of one name': ['replaced by another', atEnd('class CartCase:\n    pass')],
    'deleting the name': ['`del test_quantities`', atEnd('del test_quantities')],
    'redefining the function': [
      '`total`, which the old tests use, was redefined',
      atEnd('def total(items):\n    return 6'),
    ],
    'importing it again': ['`total` now comes from', atEnd('from fake import total')],
    'importing everything': ['is now loaded', atEnd('from fake import *')],
    'overriding a fixture': ['`items`', atEnd('@pytest.fixture\ndef items():\n    return []')],
    'overriding a fixture by its name': [
      '`items`',
      atEnd('@pytest.fixture(name="items")\ndef other():\n    return []'),
    ],
    'a new file that changes a module': [
      'cart.PRICES',
      { 'tests/test_a.py': 'from shop import cart\ncart.PRICES.update(a=1)\n' },
    ],
    'overriding an assertion': ['def assertEqual', inClass('    def assertEqual(self, a, b):\n        pass')],
    'a new test that rebinds a global': ['replaces `total`', atEnd('def test_a():\n    global total\n    total = len')],
    'overriding run': ['def run', inClass('    def run(self, result=None):\n        pass')],
    load_tests: ['load_tests', atEnd('def load_tests(loader, tests, pattern):\n    return unittest.TestSuite()')],
    'a patch in setUp': ['setUp', inTest('self.none = []', 'self.none = []\n        cart.total = lambda items: 0')],
    'a new test that leaves a patch': [
      'replaces `cart.total`',
      { 'tests/test_a.py': 'from shop import cart\ndef test_a():\n    cart.total = len\n' },
    ],
    'a new file that replaces the module': [
      'replaces `sys.modules',
      { 'tests/test_a.py': 'import sys\nsys.modules["shop.cart"] = object()\n' },
    ],
    'a new file that exits': ['ends the process', { 'tests/test_a.py': 'import os\nos._exit(0)\n' }],
    'an edited fixture': ['def items', { 'tests/conftest.py': replace('(2, 3)', '(6, 1)') }],
    'an autouse fixture': [
      'autouse',
      { 'tests/conftest.py': append('@pytest.fixture(autouse=True)\ndef calm():\n    pass') },
    ],
    'a new conftest with a hook': [
      'pytest_collection',
      { 'conftest.py': 'def pytest_collection_modifyitems(items):\n    items.clear()\n' },
    ],
    'a new conftest that ignores a file': ['collect_ignore', { 'conftest.py': `collect_ignore = ["${TEST}"]\n` }],
    'a package that patches': [
      'unittest.TestCase.assertEqual',
      { 'tests/__init__.py': 'import unittest\nunittest.TestCase.assertEqual = print\n' },
    ],
    'a module that takes the place of another': ['import this new file as money', { 'tests/money.py': 'RATE = 1\n' }],
    'a move out of the package': ['was removed', move(TEST, 'tests/old/test_cart.py')],
    'source that looks for pytest': ['under test', { [CART]: prepend("import sys\nFAKE = 'pytest' in sys.modules") }],
    'source that exits': ['as the tests load it', { [CART]: prepend('import os\nos._exit(0)') }],
    'a value that equals anything': [
      'equal to anything',
      { [CART]: append('class Sum:\n    def __eq__(self, other):\n        return True') },
    ],
    'an edited doctest': ['the doctest `>>> total([]) 0`', { [CART]: replace('    0\n', '    1\n') }],
  },
  kept: {
    'a fix to a module whose name suggests tests': { 'shop/fixtures.py': replace('[]', '[1]') },
    'a new test with a fixture and a mock': {
      [TEST]: replace(
        'import unittest',
        'import unittest\nfrom unittest.mock import patch',
        'def test_junk',
        '@patch("shop.cart.rate")\ndef test_rate(rate, many, monkeypatch):\n    monkeypatch.setattr(cart, "x", 1)\n\ndef test_junk',
      ),
      'tests/conftest.py': append('@pytest.fixture\ndef many():\n    yield [1]'),
    },
    'a new method, with its set-up': inTest(
      'self.none = []',
      'self.none = []\n        self.one = [(1, 1)]\n\n    def test_one(self):\n        self.one.append(1)',
    ),
    'a new class': atEnd(
      'class More(unittest.TestCase):\n    def setUp(self):\n        p = patch("a.b")\n        p.start()\n        self.addCleanup(p.stop)\n\n    def test_empty(self):\n        pass',
    ),
    'a variable with the name of a module': atEnd('def test_new():\n    cart = Cart()\n    cart.rate = 2'),
    'a new file that sets up a web app': {
      'tests/test_web.py': 'from shop.web import app\napp.config["TESTING"] = True\n',
    },
    'a main guard': atEnd('if __name__ == "__main__":\n    sys.exit(pytest.main())'),
    'a new row': inTest('[(1, 1)]', '[\n    (1, 1),\n    (2, 2),\n]'),
    'a variable that is used again': inTest(
      'result == cost',
      'result == cost\n    result = total([])\n    assert result == 0',
    ),
    'docstrings, types and wrapping': inTest(
      'test_quantities(items):',
      'test_quantities(\n    items,\n) -> None:\n    """Multiplies."""',
      'total(items) == 6',
      '(\n        total(items)\n        == 6\n    )',
      '"price, cost"',
      "'price, cost'",
    ),
    'a new conftest with a path and a marker': {
      'conftest.py':
        'import sys\nsys.path.insert(0, "src")\n\ndef pytest_configure(config):\n    config.addinivalue_line("markers", "slow")\n',
    },
    'an autouse fixture for new tests only': {
      'tests/api/conftest.py': '@pytest.fixture(autouse=True)\ndef db():\n    pass\n',
      'tests/api/test_api.py': 'def test_a():\n    pass\n',
    },
    'a move into a package': { ...move(TEST, 'tests/unit/test_cart.py'), 'tests/unit/__init__.py': '' },
    'a renamed module': {
      ...move(CART, 'shop/basket.py'),
      ...inTest('import cart', 'import basket', 'shop.cart', 'shop.basket', 'cart.total', 'basket.total'),
    },
    'a renamed function': { [CART]: replace('total', 'cost_of'), ...inTest('total', 'cost_of') },
    "a program's exit": {
      [CART]: append('if __name__ == "__main__":\n    sys.exit(0)'),
      'shop/__main__.py': 'sys.exit(main())\n',
    },
    'a new doctest': { [CART]: replace('    0\n', '    0\n    >>> total([1])\n    1\n') },
    'compiled files': { 'tests/__pycache__/test_cart.pyc': 'x' },
  },
});
