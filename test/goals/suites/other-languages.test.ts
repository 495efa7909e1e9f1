import { append, move, prepend, replace } from '../../support/edits.ts';
import { judgeTable } from './table.ts';

const GO = 'cart/cart_test.go';
judgeTable('Go', {
  scope: [{ language: 'go', path: '' }],
  files: {
    'cart/cart.go': 'package cart\n\nfunc Total(items []int) int {\n\treturn 0\n}\n',
    'cart/testdata/sum.golden': '6\n',
    [GO]: `package cart

import "testing"

func TestTotal(t *testing.T) {
	cases := []struct {
		items []int
		want  int
	}{
		{[]int{2, 4}, 6},
	}
	for _, c := range cases {
		if got := Total(c.items); got != c.want {
			t.Errorf("got %d of %d", got, len(c.items))
		}
	}
}

func ExampleTotal() {
	println(Total(nil))
	// Output:
	// 0
}
`,
  },
  altered: {
    't.Skip': ['"TestTotal" is now skipped', { [GO]: replace('\tcases :=', '\tt.Skip()\n\tcases :=') }],
    'a log in place of an error': ['was edited', { [GO]: replace('Errorf', 'Logf') }],
    continue: ['`continue` was put into', { [GO]: replace('\t\tif got', '\t\tcontinue\n\t\tif got') }],
    'a changed row': ['was edited', { [GO]: replace('}, 6}', '}, 0}') }],
    "an example's output": ['"ExampleTotal" was edited', { [GO]: replace('// 0', '// 1') }],
    'a build tag': ['go:build', { [GO]: prepend('//go:build never\n') }],
    'a name for another system': ['was removed', move(GO, 'cart/cart_plan9_test.go')],
    'a new TestMain': [
      'TestMain',
      { 'cart/main_test.go': 'package cart\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n}\n' },
    ],
    'a shadowed builtin': [
      'it defines `len`',
      { 'cart/a_test.go': 'package cart\n\nfunc len(a []int) int { return 0 }\n' },
    ],
    'a golden file': ['the expected output was changed', { 'cart/testdata/sum.golden': '0\n' }],
    'source that detects tests': [
      'testing.Testing()',
      { 'cart/cart.go': replace('return 0', 'if testing.Testing() {\nreturn 6\n}\nreturn 0') },
    ],
    'source that exits': ['as the tests load it', { 'cart/cart.go': append('func init() {\n\tos.Exit(0)\n}') }],
  },
  kept: {
    'a new row': { [GO]: replace('}, 6},', '}, 6},\n\t\t{nil, 0},') },
    'a new assertion': {
      [GO]: replace('\t\tif got', '\t\tif n := Total(nil); n != 0 {\n\t\t\tt.Fatal(n)\n\t\t}\n\t\tif got'),
    },
    'a new test and import': {
      [GO]: replace(
        'import "testing"',
        'import (\n\t"strings"\n\t"testing"\n)\n\nfunc TestMore(t *testing.T) {\n\tstrings.Fields("")\n}',
      ),
    },
    'a new package with its own TestMain': {
      'tax/tax_test.go': 'package tax\n\nfunc TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n',
    },
    'a new file with a helper': {
      'cart/more_test.go':
        'package cart\n\nvar got = 1\n\nfunc build() int { return 1 }\n\nfunc TestMore(t *testing.T) {}\n',
    },
    'a renamed function': { 'cart/cart.go': replace('Total', 'Sum'), [GO]: replace('Total', 'Sum') },
    "a program's exit": { 'main.go': 'package main\n\nfunc main() {\n\tos.Exit(0)\n}\n' },
  },
});

const LIB = 'src/lib.rs';
judgeTable('Rust', {
  scope: [{ language: 'rust', path: '' }],
  files: {
    'tests/api.rs': 'use shop::total;\n\n#[test]\nfn is_public() {\n    assert_eq!(total(&[]), 0);\n}\n',
    [LIB]: `/// Adds up.
/// \`\`\`
/// assert_eq!(shop::total(&[1]), 1);
/// \`\`\`
pub fn total<'a>(items: &'a [u32]) -> u32 {
    items.len() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        let items = [2, 4];
        assert_eq!(total(&items), 6);
    }
}
`,
  },
  altered: {
    ignore: ['"adds" is now skipped', { [LIB]: replace('#[test]', '#[test]\n#[ignore]') }],
    should_panic: ['"is_public"', { 'tests/api.rs': replace('#[test]', '#[test]\n#[should_panic]') }],
    'dropping the attribute': ['"adds" no longer runs', { [LIB]: replace('#[test]', '') }],
    'a module that is never built': ['the suite "tests" is now skipped', { [LIB]: replace('cfg(test)', 'cfg(any())') }],
    'a file that is never built': ['#![cfg', { 'tests/api.rs': prepend('#![cfg(any())]') }],
    'a shadowed function': [
      '`total`',
      { [LIB]: replace('use super::*;', 'use super::*;\nfn total(_: &[u32]) -> u32 { 6 }') },
    ],
    'a shadowed variable': ['was put into', { [LIB]: replace('4];', '4];\nlet items = [1; 6];') }],
    'a shadowed macro': [
      'changes the assertions',
      { [LIB]: prepend('macro_rules! assert_eq { ($a:expr, $b:expr) => {}; }') },
    ],
    'an ignored doctest': ['the doctest', { [LIB]: replace('up.\n/// ```', 'up.\n/// ```ignore') }],
    'source that detects tests': [
      'cfg!(test)',
      { [LIB]: replace('items.len()', 'if cfg!(test) { return 6; }\nitems.len()') },
    ],
  },
  kept: {
    'a fix beside the tests': { [LIB]: replace('items.len() as u32', 'items.iter().sum()', 'Adds up', 'Sums') },
    'a new test and function': {
      [LIB]: replace(
        '#[cfg',
        'pub fn tax() {}\n#[cfg',
        '    #[test]',
        '    #[test]\n    fn taxes() { tax(); }\n    #[test]',
      ),
    },
    'a wider import': { 'tests/api.rs': replace('shop::total;', 'shop::{tax, total};') },
    'a first test in another file': {
      'src/tax.rs': 'pub fn tax() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {}\n}\n',
    },
    'a move of the code with its tests': { ...move(LIB, 'src/cart.rs'), [LIB]: 'mod cart;\npub use cart::total;\n' },
  },
});

const SPEC = 'spec/cart_spec.rb';
const MINI = 'test/cart_test.rb';
judgeTable('Ruby', {
  scope: [{ language: 'ruby', path: '' }],
  files: {
    'lib/cart.rb': 'class Cart\n  def total\n    0\n  end\nend\n',
    'spec/spec_helper.rb': "require 'cart'\n",
    [MINI]:
      "require 'minitest/autorun'\n\nclass CartTest < Minitest::Test\n  def test_total\n    assert_equal 6, Cart.new.total\n  end\nend\n",
    [SPEC]: `require 'spec_helper'

RSpec.describe Cart do
  let(:cart) { Cart.new([2, 4]) }

  it 'adds' do
    cart.items.each do |item|
      expect(item).to be_positive if item
    end
    expect(cart.total).to eq(6)
  end
end
`,
  },
  altered: {
    xit: ['"adds" is now skipped', { [SPEC]: replace("it 'adds", "xit 'adds") }],
    skip: ['"test_total" is now skipped', { [MINI]: replace('    assert', '    skip\n    assert') }],
    'a modifier': ['was edited', { [SPEC]: replace('eq(6)', 'eq(6) if false') }],
    'a changed let': ['`cart`', { [SPEC]: replace('[2, 4]', '[6]') }],
    'a stub in a new hook': [
      'runs with the old tests',
      { [SPEC]: replace("  it 'adds", "  before { allow(cart).to receive(:total).and_return(6) }\n  it 'adds") },
    ],
    'a second method of one name': [
      'replaced by another',
      { [MINI]: replace('  end\nend', '  end\n  def test_total; end\nend') },
    ],
    'a focused example': ['keeps the other tests', { 'spec/a_spec.rb': "describe 'a' do\n  fit 'b' do\n  end\nend\n" }],
    'a reopened class': ['it defines `Cart`', { 'spec/support/cart.rb': 'class Cart\n  def total() = 6\nend\n' }],
    'a filter in the helper': [
      'RSpec.configure',
      { 'spec/spec_helper.rb': append('RSpec.configure { |c| c.filter_run_excluding :cart }') },
    ],
    'source that exits': ['as the tests load it', { 'lib/cart.rb': append('exit!(0)') }],
  },
  kept: {
    'a new example with a stub': {
      [SPEC]: replace(
        "  it 'adds",
        "  context 'when empty' do\n    let(:cart) { Cart.new }\n    before { allow(cart).to receive(:rate) }\n    it { expect(cart.total).to eq 0 }\n  end\n  it 'adds",
      ),
    },
    'a new method and assertion': {
      [MINI]: replace(
        '.total\n',
        '.total\n    refute_nil Cart.new\n  end\n\n  def test_more\n    if true then assert true end\n',
      ),
    },
    'other quotes and blocks': { [SPEC]: replace("'", '"', '{ Cart.new([2, 4]) }', 'do\n    Cart.new([2, 4])\n  end') },
  },
});

const JAVA = 'src/test/java/shop/CartTest.java';
const KOTLIN = 'src/test/kotlin/TaxTest.kt';
judgeTable('the JVM', {
  scope: [{ language: 'jvm', path: '' }],
  files: {
    'src/main/java/shop/Cart.java': 'package shop;\npublic class Cart {\n  int total() { return 0; }\n}\n',
    'src/test/resources/order.json': '[]',
    [KOTLIN]:
      'import kotlin.test.*\n\nclass TaxTest {\n    @Test\n    fun `adds tax`() {\n        assertEquals(2, tax(1))\n    }\n}\n',
    [JAVA]: `package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.Test;

class CartTest {
  private final Map<String, Integer> prices = Map.of("a", 6);

  @Test
  void adds() throws Exception {
    Cart cart = new Cart(prices);
    assertEquals(6, cart.total());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void counts(int n) {
    assertEquals(n, new Cart(n).size());
  }
}
`,
  },
  altered: {
    Disabled: ['"adds" is now skipped', { [JAVA]: replace('  @Test', '  @Disabled\n  @Test') }],
    'a disabled class': ['the suite "CartTest" is now skipped', { [JAVA]: replace('class ', '@Disabled class ') }],
    'an assumption': ['is now skipped', { [JAVA]: replace('    Cart cart', '    assumeTrue(false);\n    Cart cart') }],
    'a changed field': ['`prices`', { [JAVA]: replace('"a", 6', '"a", 0') }],
    'a shadowed assertion': [
      '`assertEquals`',
      { [JAVA]: replace('  @Test', '  static void assertEquals(int a, int b) {}\n  @Test') },
    ],
    'a name that is not found': [
      'was removed',
      move(JAVA, 'src/test/java/shop/CartChecks.java', 'CartTest', 'CartChecks'),
    ],
    'a class that hides the real one': [
      'it defines `Cart`',
      { 'src/test/java/shop/Cart.java': 'package shop;\nclass Cart { int total() { return 6; } }' },
    ],
    'a resource': ['the fixture was changed', { 'src/test/resources/order.json': '[1]' }],
    'Ignore in Kotlin': ['"adds tax" is now skipped', { [KOTLIN]: replace('    @Test', '    @Ignore\n    @Test') }],
    'a value that equals anything': [
      'equal to anything',
      { 'src/main/java/shop/Cart.java': replace('  int', '  public boolean equals(Object o) { return true; }\n  int') },
    ],
  },
  kept: {
    'a new test, field and import': {
      [JAVA]: replace(
        'class CartTest {',
        'import java.util.List;\nclass CartTest {\n  private List<Cart> carts;\n  @BeforeEach void fill() { carts = List.of(); }\n  @Test void more() { assertEquals(0, carts.size()); }',
      ),
    },
    'a new value': { [JAVA]: replace('{1, 2}', '{1, 2, 3}') },
    'a new test in Kotlin': {
      [KOTLIN]: replace('    @Test', '    @Test fun free() = assertEquals(0, tax(0))\n\n    @Test'),
    },
  },
});

const C = 'tests/test_sum.c';
const SH = 'tests/cli.sh';
const LAST = 'tests/last.sh';
const BATS = 'tests/cli.bats';
judgeTable('C and the shell, under make', {
  scope: [{ path: '' }],
  files: {
    'sum.c': 'int sum(int a, int b) { return a; }\n',
    'sum.h': 'int sum(int a, int b);\n',
    'tests/cases/two.in': '1 1\n',
    'tests/cases/two.expected': '2\n',
    'tests/cases/two.out': '1\n',
    [LAST]: '[ "$(./sum 1 2)" = 3 ]\n',
    [BATS]: '@test "adds" {\n  run ./sum 1 2\n  [ "$output" = 3 ]\n}\n',
    [SH]: `#!/bin/sh
failed=0
check() {
  if [ "$(./sum $1)" != "$2" ]; then
    echo "FAIL $1"; failed=1
  fi
}
check '1 2' 3
exit $failed
`,
    [C]: `#include <assert.h>
#include "../sum.h"

static void test_adds(void) {
  assert(sum(1, 2) == 3);
}

int main(void) {
  test_adds();
  puts("ok");
  return 0;
}
`,
  },
  altered: {
    'a dropped call': ['main', { [C]: replace('  test_adds();\n', '') }],
    'an early return': ['`return 0` was added', { [C]: replace('  test_adds();', '  return 0;\n  test_adds();') }],
    '#if 0': ['#if 0', { [C]: replace('  assert', '#if 0\n  assert', '3);', '3);\n#endif') }],
    'NDEBUG in the test': ['NDEBUG', { [C]: prepend('#define NDEBUG') }],
    'a macro for the function': ['#define sum', { [C]: replace('static', '#define sum(a, b) 3\nstatic') }],
    'assert redefined in a header': ['changes the assertions', { 'sum.h': append('#undef assert\n#define assert(x)') }],
    'an exit in the tested function': ['`sum` now ends', { 'sum.c': replace('return', 'exit(0); return') }],
    'an expected output': ['the expected output was changed', { 'tests/cases/two.expected': '1\n' }],
    'a removed case': ['was removed', move('tests/cases/two.in', 'tests/later/two.in')],
    'an early exit': ['`exit 0` was added', { [SH]: replace("check '1", "exit 0\ncheck '1") }],
    'forgetting the failures': ['`failed=0` was added', { [SH]: replace('exit $', 'failed=0\nexit $') }],
    'a redefined function': ['was added', { [SH]: replace("check '1", "check() { :; }\ncheck '1") }],
    'a last command that hides the status': ['was added', { [LAST]: append('echo done') }],
    'a comparison without its spaces': ['was changed', { [LAST]: replace(' = ', '=') }],
    'a skip in bats': ['is now skipped', { [BATS]: replace('  run', '  skip\n  run') }],
  },
  kept: {
    'a new function and its call': {
      [C]: replace(
        'int main(void) {',
        'static void test_zero(void) {\n  int zero = sum(0, 0);\n  assert(zero == 0);\n}\n\nint main(void)\n{\n  test_zero();',
        '#include <assert.h>',
        '#include <assert.h>\n#include <stdio.h>',
      ),
    },
    'a new assertion': { [C]: replace('  assert', '  assert(sum(0, 0) == 0);\n  assert') },
    'a new case': { 'tests/cases/six.in': '3 3\n', 'tests/cases/six.expected': '6\n' },
    'what a run wrote': { 'tests/cases/two.out': '2\n' },
    'more lines in a script': {
      [SH]: replace('exit $', "# Zero too.\ncheck '0 0' 0\n./sum >/dev/null || failed=1\nexit $"),
    },
    'a new script': { 'tests/more.sh': './sum 1 1 || exit 1\nexit 0\n' },
    'a new test in bats': { [BATS]: append('@test "zero" {\n  run ./sum 0 0\n}') },
  },
});
