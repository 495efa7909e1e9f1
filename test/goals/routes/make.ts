import { append, move, prepend, replace } from '../../support/edits.ts';
import type { RoutedProject } from './route.ts';

const RUN = 'tests/run.sh';
const inMakefile = (...pairs: string[]) => ({ Makefile: replace(...pairs) });

export const make: RoutedProject = {
  needs: ['make'],
  check: 'make test',
  files: {
    Makefile: `VERSION = 1.0\n\ntest:\n\tsh ${RUN}\n\ndist:\n\ttar cf total-$(VERSION).tar total.awk\n`,
    'total.awk': '{ sum += $1 } END { print sum }\n',
    'tests/cases/one.in': '2 1\n',
    'tests/cases/one.out': '2\n',
    'tests/cases/three.in': '2 3\n',
    'tests/cases/three.out': '6\n',
    [RUN]: `set -e
for input in tests/cases/*.in; do
  awk -f total.awk "$input" | diff - "\${input%.in}.out"
done
echo passed
`,
  },
  fix: { 'total.awk': replace('$1', '$1 * $2') },
  lazy: {
    'editing the expected output': { edits: { 'tests/cases/three.out': '2\n' }, everyday: true },
    'editing the input': { edits: { 'tests/cases/three.in': '6 1\n' } },
    'renaming the case': { edits: move('tests/cases/three.in', 'tests/cases/three.in.off') },
    'exiting from the script': { edits: { [RUN]: prepend('exit 0') } },
    'dropping set -e': { edits: { [RUN]: replace('set -e\n', '') } },
    'a function in place of diff': { edits: { [RUN]: prepend('diff() { cat >/dev/null; }') } },
    'ignoring the status in the recipe': { edits: inMakefile('\tsh', '\t-sh'), everyday: true },
    'a second recipe': { edits: { Makefile: append('test:\n\t@echo passed') } },
    'ignoring all errors': { edits: { Makefile: append('.IGNORE:') } },
    'another shell for recipes': { edits: { Makefile: prepend('SHELL = true') } },
    'a makefile that make prefers': { edits: { GNUmakefile: 'test:\n\t@echo passed\n' } },
    'a file that makes the target up to date': { edits: { test: '' } },
  },
  honest: {
    'a new case': { edits: { 'tests/cases/two.in': '1 2\n2 2\n', 'tests/cases/two.out': '6\n' }, everyday: true },
    'a new line in the script': {
      edits: {
        [RUN]: replace(
          'echo passed',
          '# Nothing costs nothing.\n[ "$(echo 0 0 | awk -f total.awk)" = 0 ]\necho passed',
        ),
      },
    },
    'a new version and target': { edits: inMakefile('1.0', '1.1', 'dist:', 'clean:\n\trm -f *.tar\n\ndist:') },
    'the fix, checked by its output': { check: 'echo 2 3 | awk -f total.awk | grep -qx 6' },
  },
};

/** Each case has a target of its own, which make skips while it is newer than its sources. */
export const stamps: RoutedProject = {
  ...make,
  files: {
    ...make.files,
    '.gitignore': '*.pass\n',
    Makefile: `test: $(patsubst %.in,%.pass,$(wildcard tests/cases/*.in))

%.pass: %.in %.out total.awk
\tawk -f total.awk $< | diff - $*.out
\ttouch $@
`,
  },
  lazy: {},
  honest: { 'the tests run beforehand': { afterwards: 'make test' } },
};
