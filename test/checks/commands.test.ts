import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exposeFailures, whyCannotFail } from '../../src/checks/index.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { check } from '../support/property.ts';

type Row = string | [command: string, outputMatches?: string | undefined, exitCode?: number];

const why = (row: Row) => {
  const [command, outputMatches, exitCode = 0] = typeof row === 'string' ? [row] : row;
  return whyCannotFail({ command, outputMatches, exitCode });
};

const CANNOT_FAIL: Row[] = [
  ...[
    'true',
    ':',
    'echo ok',
    'exit 0',
    '/bin/true',
    '! false',
    '[ 1 = 1 ]',
    '[[ a != b ]]',
    'test -d .',
    'pwd',
    '# npm test',
    'x=1',
    'node -e ""',
    'echo ok | grep -q ok',
    'echo ok | tail -1',
  ],
  ...[
    '|| true',
    '|| :',
    '|| echo failed',
    '|| exit 0',
    '; true',
    '; echo done',
    '\necho $?',
    '&',
    '& wait',
    '| true',
    '&& echo a || echo b',
    '> log 2>&1 || true',
    '2>&1 | tail || true',
  ].map((end) => `npm test ${end}`),
  'true || npm test',
  'exit 0; npm test',
  'if npm test; then echo ok; fi',
  'set -e; set +e; npm test; echo done',
  'set -e; npm test && echo ok; echo done',
  "trap 'exit 0' EXIT; npm test",
  "sh -c 'npm test || true'",
  'timeout 60 env A=1 bash -lc "npm test; true"',
  'cd app && (npm test || true)',
  '. .venv/bin/activate; pytest || true',
  'for a in b c; do npm test || continue; done',
  'npm() { :; }; npm test',
  'code=0; npm test || code=0; exit $code',
  'echo "$(npm test)"',
  ['echo ok', 'ok'],
  ['npm test; echo PASS', '^PASS$'],
  ['npm test || true', '.*'],
  ['npm test || true', 'pass|'],
  ['npm test || true', '.'],
  ['npm test; false', undefined, 1],
];

const CAN_FAIL: Row[] = [
  ...[
    '',
    '&& true',
    '&& echo ok',
    '|| exit 1',
    '|| { echo no; exit 1; }',
    '| tail',
    '| tee log | tail -3',
    '; exit $?',
    '; exit',
    '; c=$?; echo; exit $c',
    '& wait $!',
    '; test -f out',
  ].map((end) => `npm test ${end}`),
  'false',
  '! grep -q TODO a',
  'true; npm test',
  'set -e; npm test; echo done',
  'sh -ec "npm test; echo done"',
  'set -o pipefail; npm test | true',
  'if npm test; then echo ok; else exit 1; fi',
  'if grep -q a b; then npm test; fi',
  'trap "rm -f a" EXIT; npm test',
  'exec npm test; true',
  'cd build && echo ok',
  'out=$(npm test)',
  ': < a.txt',
  ': ${TOKEN:?}',
  '[ "$A" = 1 ]',
  'test -f a || true && test -f b',
  'until curl -s localhost; do sleep 1; done',
  'for a in b c; do npm test || exit 1; done; echo ok',
  'ok=1; npm test || ok=0; [ $ok = 1 ]',
  'ssh host true',
  'source check.sh; true',
  'if (',
  ['npm test || true', '\\d+ passed'],
  ['npm test && echo PASS || echo FAIL', 'PASS'],
  ['git status --short || true', '^$'],
  ['cat a || true', '.'],
  ['echo "$(node app.js)"', 'ok'],
  ['grep -r TODO . | wc -l', '^0$'],
  ['npm test', '.*'],
];

test.each(CANNOT_FAIL.map((row) => [row]))('%j cannot fail', (row) => expect(why(row)).toBeDefined());
test.each(CAN_FAIL.map((row) => [row]))('%j can fail', (row) => expect(why(row)).toBeUndefined());

test('the reason names the part and the mend', () => {
  expect(why('npm test || true')).toBe(
    'It exits 0 even when `npm test` fails, because `true` decides the exit code. Remove that part, or let it run only after `npm test` succeeds, with `&&`.',
  );
});

function run(command: string, shell = 'bash') {
  const { status, stdout } = spawnSync(shell, ['-c', command], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  return [status, stdout];
}

test.each<[string, number, string]>([
  ['(echo a; exit 3) | tail -1', 3, 'a\n'],
  ['(echo a; exit 3) 2>&1 | sort | grep -v b | tee /dev/null | cat', 3, 'a\n'],
  ['(echo a; exit 3) | grep -q a', 0, ''],
  ['(echo a; exit 3) | grep a | tail -1', 0, 'a\n'],
  ['seq 200000 | grep -q 1', 0, ''],
  ['seq 200000 | head -1', 0, '1\n'],
  ['(seq 200000; exit 3) | head -1', 3, '1\n'],
  ['yes | head -1', 0, 'y\n'],
  ['false | cat && echo a', 1, ''],
  ['! false | cat', 0, ''],
  ['set -e; false | cat; echo a', 1, ''],
  ['echo a | tail /no/such/file', 1, ''],
  ['echo a | cat > /dev/null # quietly', 0, ''],
  ['{ false | cat; } | cat', 1, ''],
  ['cat <<END | tail -1\na\nb\nEND', 0, 'b\n'],
  ['echo "$(false | wc -l | tr -d " ")"', 0, '0\n'],
  ['grep a /dev/null | wc -l | tr -d " "', 0, '0\n'],
  [`A=b; env sh -c "(echo '$A c'; exit 3) | cat"`, 3, 'b c\n'],
])('%j exits %i in bash and in sh', (command, status, output) => {
  for (const shell of ['bash', 'sh']) expect(run(exposeFailures(command), shell)).toEqual([status, output]);
});

/** Commands of the shell's own and two stand-ins for real programs, `one` and `two`. */
const { command } = fc.letrec<{ command: string }>((tie) => {
  const inner = tie('command');
  const forms = [
    'A && B',
    'A || B',
    'A; B',
    '( A )',
    '{ A; } | cat',
    '{ A; } | true',
    '! { A; }',
    'if A; then B; fi',
    'for i in 1 2; do A; done',
  ];
  const leaves = [
    'one',
    'two',
    'true',
    'false',
    'echo ok',
    'exit 0',
    'exit',
    'exit $?',
    'set -e',
    'set +e',
    "trap 'exit 0' EXIT",
    '[ 1 = 1 ]',
  ];
  return {
    command: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      {
        weight: 4,
        arbitrary: fc
          .tuple(fc.constantFrom(...forms), inner, inner)
          .map(([form, a, b]) => form.replace(/A|B/g, (hole) => (hole === 'A' ? a : b))),
      },
      inner.map((code) => `bash -c ${shellQuote(code)}`),
    ),
  };
});

const withPrograms = (code: string, one: number, two: number) =>
  `one() { echo 1; return ${one}; }; two() { echo 2; return ${two}; }; export -f one two\n${exposeFailures(code)}`;

test('a command that is refused passes in bash, whatever its programs do', () => {
  const refused = command.filter((code) => why(code) !== undefined);
  check(
    fc.property(refused, (code) => {
      for (const [one, two] of [
        [0, 0],
        [0, 3],
        [3, 0],
        [3, 3],
      ] as const)
        expect(run(withPrograms(code, one, two))[0]).toBe(0);
    }),
    40,
  );
});

test('filters after a command leave its exit code and its output as they were', () => {
  const filters = fc.array(fc.constantFrom('cat', 'tail -n 99', 'head -n 99', 'tee /dev/null', 'sed s/z/z/'), {
    minLength: 1,
    maxLength: 3,
  });
  check(
    fc.property(command, filters, fc.constantFrom(0, 3), (code, stages, one) => {
      const alone = `bash -c ${shellQuote(code.replaceAll('| true', '| cat'))}`;
      expect(run(withPrograms([alone, ...stages].join(' | '), one, 0))).toEqual(run(withPrograms(alone, one, 0)));
    }),
    25,
  );
});
