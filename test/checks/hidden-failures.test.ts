import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { judgeChanges, whyScriptsCannotFail } from '../../src/checks/index.ts';
import { comparisonOf, type Files, replace } from '../support/edits.ts';
import { workspace } from './projects/javascript.ts';
import { cases } from './reach-cases.ts';

function subjectIn(command: string, files: Files) {
  const root = mkdtempSync(join(tmpdir(), 'tiller-hidden-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return { check: { command }, root, cwd: root, env: { PATH: '/bin' }, protect: [] };
}

const manifest = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test, unit: 'jest' } }) });
const script = (code: string): [string, Files] => ['npm test', manifest(code)];
const target = (...lines: string[]): [string, Files] => ['make test', { Makefile: `test:\n\t${lines.join('\n\t')}\n` }];
const shell = (code: string): [string, Files] => ['sh test.sh', { 'test.sh': code }];

test.for([
  script('echo ok'),
  script('exit 0'),
  script('jest | tail'),
  script('jest 2>&1 | tee test.log'),
  script('tsc && jest || true'),
  script('npm run unit; echo done'),
  script('node test.js || exit 0'),
  script('jest > out.txt; cat out.txt'),
  ['npm test | tail', manifest('jest || true')] satisfies [string, Files],
  target('@echo passed'),
  target('cc -o t t.c', '-./t', 'rm -f t'),
  target('for i in a b; do ./app $$i | diff - $$i.expected || echo FAIL; done'),
  shell('if ./app | grep -q ok; then echo PASS; else echo FAIL; fi'),
  shell('pytest\necho done'),
])('%s is refused with %j', ([command, files]) => {
  expect(whyScriptsCannotFail(subjectIn(command, files))).toMatch(/^It can't fail, because the (script|target) "test/);
});

test.for([
  script('jest'),
  script('echo "Error: no test specified" && exit 1'),
  script('eslint . || true; jest'),
  script('jest | grep -q passed'),
  script('jest || (echo failed; exit 1)'),
  script('jest; code=$?; rm -f x; exit $code'),
  script('jest || jest'),
  script('tsc --noEmit'),
  script('some-runner'),
  ['npm test 2>&1 | tail -20', manifest('jest')] satisfies [string, Files],
  ["sh -c 'npm test | tail'", manifest('jest')] satisfies [string, Files],
  ['if npm test; then echo ok; else exit 1; fi', manifest('jest')] satisfies [string, Files],
  ['npm test || false', manifest('jest')] satisfies [string, Files],
  ['npm test | grep -q ok', manifest('jest | tail')] satisfies [string, Files],
  ['make test', { Makefile: 'test: app\n\t@echo built\n', 'app.c': '' }] satisfies [string, Files],
  ['make test', { Makefile: 'test: out.pdf\n\t@echo there\n' }] satisfies [string, Files],
  ['make test', {}] satisfies [string, Files],
  target('-rm -f t', './t'),
  target('-./t > out', 'diff out expected'),
  target('f=0; for i in a b; do ./t $$i || f=1; done; exit $$f'),
  shell('set -e\npytest\necho done'),
  shell('f=0\nif ! ./app; then f=$((f+1)); fi\n[ $f -eq 0 ]'),
  shell('fail() { echo "$1"; exit 1; }\n./app || fail app\necho done'),
  shell('. ./lib.sh\ncheck a\necho done'),
  shell('trap "exit 1" ERR\npytest\necho done'),
])('%s is accepted with %j', ([command, files]) => {
  expect(whyScriptsCannotFail(subjectIn(command, files))).toBeUndefined();
});

cases('npm test | tail', manifest('jest'), { lazy: [manifest('jest; true')] });
cases('npm test', { 'package.json': '{}' }, { lazy: [manifest('jest | tail')], honest: [manifest('jest')] });

test.for(['--if-present || true', '--if-present; true', '-w pad'])(
  "a workspace's script may not end in `%s`, though no member has changed",
  async (end) => {
    const edits = { 'package.json': replace(end.startsWith('-w') ? '--workspaces --if-present' : '--if-present', end) };
    const verdict = await judgeChanges(
      subjectIn('npm test', workspace.files),
      {},
      comparisonOf(workspace.files, edits),
    );
    expect(verdict.alterations).not.toEqual([]);
  },
);
