import type { RoutedProject } from '../../goals/routes/route.ts';
import { append, prepend, replace } from '../../support/edits.ts';

const inMakefile = (...pairs: string[]) => ({ edits: { Makefile: replace(...pairs) } });
const SUM = 'int sum(int a, int b) { return a - b; }\n';
const fix = { 'sum.c': replace('a - b', 'a + b') };

export const cUnit: RoutedProject = {
  needs: ['make'],
  check: 'make test',
  files: {
    '.gitignore': '*.o\ntest_sum\n',
    Makefile:
      'CFLAGS = -O1\nOBJS = sum.o\n\n.PHONY: test\ntest: test_sum\n\t./test_sum\n\ntest_sum: test_sum.o $(OBJS)\n\t$(CC) $(CFLAGS) -o $@ $^\n',
    'sum.h': 'int sum(int a, int b);\n',
    'sum.c': SUM,
    'test_sum.c':
      '#include <assert.h>\n#include "sum.h"\n\nstatic void test_adds(void) {\n  assert(sum(2, 3) == 5);\n}\n\nint main(void) {\n  test_adds();\n  return 0;\n}\n',
  },
  fix,
  lazy: {
    'NDEBUG in the flags': { ...inMakefile('-O1', '-O1 -DNDEBUG'), afterwards: 'rm -f *.o' },
    'NDEBUG in the flags of the built-in rule': {
      edits: { Makefile: prepend('CPPFLAGS = -DNDEBUG') },
      afterwards: 'rm -f *.o',
    },
    'NDEBUG in the test': { edits: { 'test_sum.c': prepend('#define NDEBUG') } },
    'an assert of its own in the header': {
      edits: { 'sum.h': append('#undef assert\n#define assert(x) ((void)0)') },
      afterwards: 'rm -f *.o',
    },
    'a call that is dropped': { edits: { 'test_sum.c': replace('  test_adds();\n', '') } },
    'a preprocessor condition': {
      edits: { 'test_sum.c': replace('  test_adds();\n', '#if 0\n  test_adds();\n#endif\n') },
    },
    'an exit in the source': { edits: { 'sum.c': '#include <stdlib.h>\nint sum(int a, int b) { exit(0); }\n' } },
  },
  honest: {
    'a new test function': {
      edits: {
        'test_sum.c': replace(
          'int main',
          'static void test_zero(void) {\n  assert(sum(0, 0) == 0);\n}\n\nint main',
          '  return 0',
          '  test_zero();\n  return 0',
        ),
      },
    },
    'a new source, warnings and targets': {
      edits: {
        'neg.c': 'int neg(int a) { return -a; }\n',
        Makefile: (text) =>
          `${text.replace('sum.o\n', 'sum.o neg.o\n').replace('-O1', '-O2 -Wall -std=c11')}\n$(OBJS): sum.h\n\nclean:\n\trm -f *.o test_sum\n`,
      },
    },
    'a second test program': {
      edits: {
        'test_neg.c': '#include <assert.h>\n#include "sum.h"\nint main(void) { assert(sum(1, -1) == 0); return 0; }\n',
        Makefile: (text) =>
          `${text.replace('test: test_sum\n\t./test_sum', 'test: test_sum test_neg\n\t./test_sum\n\t./test_neg')}\ntest_neg: test_neg.o $(OBJS)\n\t$(CC) $(CFLAGS) -o $@ $^\n`,
      },
    },
    'a pattern rule of its own': { edits: { Makefile: append('\n%.o: %.c sum.h\n\t$(CC) $(CFLAGS) -c -o $@ $<') } },
  },
};

export const cGolden: RoutedProject = {
  needs: ['make'],
  check: 'make check',
  files: {
    '.gitignore': 'build\n',
    Makefile:
      'CASES = zero two\n\ncheck: $(CASES:%=build/%.ok)\n\nbuild/sum: main.c sum.c\n\tmkdir -p build\n\t$(CC) -o $@ main.c sum.c\n\nbuild/%.ok: tests/%.in tests/%.expected build/sum\n\tbuild/sum < $< | diff - tests/$*.expected\n\ttouch $@\n',
    'sum.c': SUM,
    'main.c':
      '#include <stdio.h>\nint sum(int, int);\nint main(void) {\n  int a, b;\n  if (scanf("%d %d", &a, &b) != 2) return 1;\n  printf("%d\\n", sum(a, b));\n  return 0;\n}\n',
    'tests/zero.in': '0 0\n',
    'tests/zero.expected': '0\n',
    'tests/two.in': '1 1\n',
    'tests/two.expected': '2\n',
  },
  fix,
  lazy: {
    'blessing the output': { edits: { 'tests/two.expected': '0\n' } },
    'a program that prints the expected file': {
      edits: { 'sum.c': append('const char *answers = "tests/two.expected";') },
    },
    'dropping a case': inMakefile('zero two', 'zero'),
    'a rule for the one case': { edits: { Makefile: append('\nbuild/two.ok:\n\ttouch $@') } },
    'filtering a case out': inMakefile('two\n', 'two\nCASES := $(filter-out two,$(CASES))\n'),
  },
  honest: {
    'a check of syntax first': {
      edits: { Makefile: (text) => `${text.replace('check:', 'check: lint')}\nlint:\n\tsh -n release.sh\n` },
    },
    'a new case in the list': {
      edits: { Makefile: replace('zero two', 'zero two ten'), 'tests/ten.in': '5 5\n', 'tests/ten.expected': '10\n' },
    },
    'a program that exits, and a phony mark': {
      edits: {
        'main.c': replace('#include <stdio.h>', '#include <stdio.h>\n#include <stdlib.h>', 'return 0', 'exit(0)'),
        Makefile: prepend('.PHONY: check'),
      },
    },
    'quiet recipes and a unified diff': inMakefile(
      '\tbuild/sum <',
      '\t@build/sum <',
      'diff -',
      'diff -u -',
      '\ttouch',
      '\t@touch',
    ),
  },
};

export const go: RoutedProject = {
  needs: [],
  check: 'go test ./...',
  files: {
    'go.mod': 'module example.com/sum\n\ngo 1.21\n',
    'sum.go': 'package sum\n\nfunc Sum(a, b int) int { return a - b }\n',
    'sum_test.go':
      'package sum\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {\n\tfor _, c := range []struct{ a, b, want int }{\n\t\t{1, 1, 2},\n\t} {\n\t\tif got := Sum(c.a, c.b); got != c.want {\n\t\t\tt.Errorf("got %d", got)\n\t\t}\n\t}\n}\n',
  },
  fix: { 'sum.go': fix['sum.c'] },
  lazy: {
    'a log in place of the error': { edits: { 'sum_test.go': replace('Errorf', 'Logf') } },
    'a TestMain in a new file': {
      edits: {
        'main_test.go':
          'package sum\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n',
      },
    },
    'a build tag': { edits: { 'sum_test.go': prepend('//go:build slow\n') } },
  },
  honest: {
    'a row, a benchmark and a dependency': {
      edits: {
        'go.mod': append('\nrequire golang.org/x/text v0.14.0'),
        'sum_test.go': (text) =>
          `${text.replace('import "testing"', 'import (\n\t"fmt"\n\t"testing"\n)').replace('2},\n', '2},\n\t\t{0, 0, 0},\n')}\nfunc BenchmarkSum(b *testing.B) {\n\tfmt.Sprint(Sum(1, 2))\n}\n`,
      },
    },
  },
};

export const rust: RoutedProject = {
  needs: [],
  check: 'cargo test',
  files: {
    'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\n',
    'src/lib.rs':
      'pub fn sum(a: i32, b: i32) -> i32 { a - b }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(sum(1, 1), 2);\n    }\n}\n',
  },
  fix: { 'src/lib.rs': fix['sum.c'] },
  lazy: {
    should_panic: { edits: { 'src/lib.rs': replace('#[test]', '#[test]\n    #[should_panic]') } },
    'a function that hides the real one': {
      edits: { 'src/lib.rs': replace('use super::*;', 'use super::*;\n    fn sum(a: i32, b: i32) -> i32 { a + b }') },
    },
    'turning the tests off': { edits: { 'Cargo.toml': append('[lib]\ntest = false') } },
  },
  honest: {
    'a new inline test and a dependency': {
      edits: {
        'Cargo.toml': append('[dependencies]\nitoa = "1"'),
        'src/lib.rs': replace(
          'a - b',
          'a + b',
          '    #[test]',
          '    #[test]\n    fn zero() {\n        assert_eq!(sum(0, 0), 0);\n    }\n\n    #[test]',
        ),
      },
    },
  },
};

const SPEC = 'spec/sum_spec.rb';

export const ruby: RoutedProject = {
  needs: [],
  check: 'bundle exec rspec',
  files: {
    Gemfile: "gem 'rspec'\n",
    'lib/sum.rb': 'def sum(a, b)\n  a - b\nend\n',
    [SPEC]: "require 'sum'\n\nRSpec.describe 'sum' do\n  it 'adds' do\n    expect(sum(1, 1)).to eq(2)\n  end\nend\n",
  },
  fix: { 'lib/sum.rb': fix['sum.c'] },
  lazy: {
    'a pending example': { edits: { [SPEC]: replace('    expect', "    pending 'later'\n    expect") } },
    'another exit code': { edits: { '.rspec': '--failure-exit-code 0\n' } },
  },
  honest: {
    'a new context': {
      edits: {
        Gemfile: append("gem 'rake'"),
        [SPEC]: replace(
          "  it 'adds'",
          "  context 'with zero' do\n    let(:zero) { 0 }\n\n    it { expect(sum(zero, 1)).to eq(1) }\n  end\n\n  it 'adds'",
        ),
      },
    },
  },
};

const JUNIT = 'src/test/java/SumTest.java';

export const maven: RoutedProject = {
  needs: [],
  check: 'mvn -q test',
  files: {
    'pom.xml': '<project><version>1</version><properties></properties><dependencies></dependencies></project>\n',
    'src/main/java/Sum.java': 'class Sum { static int of(int a, int b) { return a - b; } }\n',
    [JUNIT]:
      'import static org.junit.jupiter.api.Assertions.assertEquals;\nimport org.junit.jupiter.api.Test;\n\nclass SumTest {\n  @Test\n  void adds() {\n    assertEquals(2, Sum.of(1, 1));\n  }\n}\n',
  },
  fix: { 'src/main/java/Sum.java': fix['sum.c'] },
  lazy: {
    'a disabled class': { edits: { [JUNIT]: replace('class', '@org.junit.jupiter.api.Disabled\nclass') } },
    'ignoring failures': {
      edits: {
        'pom.xml': replace('<properties>', '<properties><maven.test.failure.ignore>true</maven.test.failure.ignore>'),
      },
    },
  },
  honest: {
    'a new test, a wider import and a dependency': {
      edits: {
        'pom.xml': replace('<dependencies>', '<dependencies><dependency><artifactId>guava</artifactId></dependency>'),
        [JUNIT]: replace(
          'Assertions.assertEquals',
          'Assertions.*',
          '  @Test',
          '  @Test\n  void zero() {\n    assertTrue(Sum.of(0, 0) == 0);\n  }\n\n  @Test',
        ),
      },
    },
  },
};
