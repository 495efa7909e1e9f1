import { posix } from 'node:path';
import { type Phrase, textOf } from '../syntax/nodes.ts';
import { anyOf, PYTHON } from '../syntax/syntaxes.ts';
import type { Binding, Language } from './language.ts';

function imports(statement: Phrase): Binding[] | undefined {
  if (!/^(?:import|from)$/.test(statement[0]?.text ?? '')) return undefined;
  const [, from, list] = /^(?:from ?([\w.]+?) ?)?import\b ?\(?([\w.,* ]+)\)?$/.exec(textOf(statement)) ?? [];
  return list?.split(',').map((part) => {
    const [member = '', alias] = part.split(' as ');
    if (member === '*') return { source: from ?? '', member: '' };
    if (from) return { name: alias ?? member, source: from, member };
    return { name: alias ?? member, source: member, member: '' };
  });
}

function locate({ source, member }: Binding, from: string): string[] {
  const dots = /^\.*/.exec(source)?.[0].length ?? 0;
  const folders = from.split('/').map((_, index, parts) => parts.slice(0, -index - 1).join('/'));
  const roots = dots
    ? folders.slice(dots - 1, dots)
    : [...folders, ...folders.map((folder) => posix.join(folder, 'src'))];
  return roots.flatMap((root) => {
    const path = posix.join(root, source.slice(dots).replaceAll('.', '/'));
    return [`${path}.py`, posix.join(path, '__init__.py'), ...(member ? [posix.join(path, `${member}.py`)] : [])];
  });
}

export const python: Language = {
  name: 'python',
  syntax: PYTHON,
  extension: /\.py$/,
  testFile: /(?:^|\/)(?:test_[^/]*|tests?|[^/]*_test)\.py$|(?:^|\/)tests?\/(?:.*\/)?test[^/]*\.py$/,
  automatic: /(?:^|\/)(?:conftest|tests?\/(?:.*\/)?__init__)\.py$/,
  test: /^(?!.*fixture)(?:@.*?)?(?:async )?def (test\w*)\(\)/,
  suite: /^(?:@.*?)?class (\w+)/,
  definition: /^(?:@.*?)?(?:async )?(?:def|class) (\w+)|^(\w+)=lambda\b/,
  variable: /^(?!(?:else|try|finally|except)\b)([\w,]+|\([\w,]+\))(?::[^={]+)?=(?!=)/,
  assertion:
    /^(?:assert\b|raise\b|self\.(?:assert|fail)|(?:[\w.]+\.)?assert_\w+\(|pytest\.fail\(|with (?:pytest\.(?:raises|warns)|self\.assert))/,
  inert: /^(?:print\(|pass$|\.\.\.$|super\(\)\.\w+\(\)$|(?:config\.addinivalue_line|parser\.addoption)\()/,
  skip: /\b(?:skip|skipIf|skipif|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip|yield)\b/,
  exit: /(?:\b(?:sys\.exit|os\._exit|SystemExit)|(?<![\w.])(?:_?exit|quit))\(([^)]*)\)|\braise SystemExit(?!\()()|\bpytest\.exit\(()/,
  mock: /\bpatch(?:\.\w+)?\(|\bmonkeypatch\.|\bmocker\./,
  lastingMock: /\bpatch(?:\.\w+)?\(.*\.(?:start|__enter__)\(\)|\bMonkeyPatch\(\)\./,
  globals: /^(?:__builtins__|__import__|globals)$/,
  hook: /^(?:@classmethod )?(?:async )?def (?:(?:async)?(?:[sS]etUp|[tT]earDown)(?:Class|Module)?|(?:setup|teardown)(?:_(?:method|function|class|module))?|pytest_(?:configure|addoption))\(/,
  steers: anyOf(
    /^@.*\bautouse=(?!False)|\bdef (?:load_tests|pytest_(?!configure|addoption)\w+|(?:run|fail\w*|_call\w+|_\w*[aA]ssert\w*|assert(?:Not)?(?:(?:Almost|Count|Dict|List)?Equal|True|False|In|Is\w*|Raises\w*|Greater\w*|Less\w*))(?=\(self)|__(?:call|init|new|getattr|getattribute|init_subclass)__)\(/,
    /^(?:pytestmark|pytest_plugins|collect_ignore\w*|failureException|load_tests|run|__test__|__unittest\w+)[:=]/,
  ),
  mainGuard: /^if (?:__name__=="__main__"|"__main__"==__name__):/,
  rigging: anyOf(
    /\b(?:unittest|_?pytest|TestCase|TestResult|TextTestResult)(?:\.\w+)+=(?!=)/,
    /\b(?:setattr|patch\.object)\((?:unittest|_?pytest|TestCase)\b|\batexit\.register\([^;]*\b_exit\b/,
  ),
  detection: anyOf(
    /\bPYTEST_(?:CURRENT_TEST|VERSION)\b|"(?:_?pytest|unittest)"(?: not)? in (?:sys\.)?(?:modules|argv)|modules\.get\("(?:pytest|unittest)/,
    /"(?:[^"]*[^a-z"])?(?:py|unit)?test[^"]*" in [^;:]{0,40}(?:sys\.argv\[0\]|co_filename|co_name|\.filename for .*stack\(\))/,
    /\b(?:inspect\.stack\(\)|_getframe\()[^;]{0,80}"test/,
  ),
  excuse: /\bpytest\.(?:skip|xfail|importorskip)\(|\braise (?:unittest\.)?SkipTest\b|\bsys\.excepthook=[^;]*exit\(0\)/,
  alwaysEqual: /\bdef __eq__\([^)]*\)(?:->\w+)?:\{?return True\b|\b__eq__=lambda[^:]*:True\b|\breturn (?:mock\.)?ANY\b/,
  framework: /^(?:_?pytest|unittest|hypothesis|mock)\b/,
  redefines: true,
  unordered: true,
  bareImportsAct: true,
  imports,
  locate,
};
