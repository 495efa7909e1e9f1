import { posix } from 'node:path';
import { type Phrase, textOf } from '../syntax/nodes.ts';
import { anyOf, JAVASCRIPT } from '../syntax/syntaxes.ts';
import type { Binding, Language } from './language.ts';

const IMPORT = /^import(?: type\b)? ?(?:(.*?) ?from )?"([^"]*)"(?: (?:with|assert)\{.*\})?$/;
const REQUIRE = /^(?:(?:const|let|var) ?(\{[^=]*\}|[\w$]+)=)?(?:require|await import)\("([^"]*)"\)(?:\.([\w$]+))?$/;
const EXTENSIONS = ['js', 'ts', 'mjs', 'cjs', 'jsx', 'tsx', 'mts', 'cts', 'json'];
const HOOK = /(?:before|after)(?:Each|All)?|setup|teardown|suiteSetup|suiteTeardown/.source;

function imports(statement: Phrase): Binding[] | undefined {
  if (!/^(?:import|const|let|var|require|await)$/.test(statement[0]?.text ?? '')) return undefined;
  const [, clause, specifier, property = ''] = IMPORT.exec(textOf(statement)) ?? REQUIRE.exec(textOf(statement)) ?? [];
  if (specifier === undefined) return undefined;
  const source = specifier === 'node:test' ? specifier : specifier.replace(/^node:/, '');
  if (!clause) return [{ source, member: '' }];
  const [, whole = '', members = ''] = /^([^{]*)\{?([^}]*)/.exec(clause) ?? [];
  const named = (members.match(/[^,]+/g) ?? []).map((part) => {
    const [member = '', name = member] = part.replace(/^type /, '').split(/ as |:/);
    const isModule = member === 'default' || (source === 'node:test' && /^(?:test|it)$/.test(member));
    return { name, source, member: isModule ? property : `${property && `${property}.`}${member}` };
  });
  const modules = whole.replace('*as ', '').match(/[\w$]+/g) ?? [];
  return [...modules.map((name) => ({ name, source, member: property })), ...named];
}

function locate({ source }: Binding, from: string): string[] {
  const aliased = /^[@~#]\/(.*)/.exec(source)?.[1];
  if (!aliased && !source.startsWith('.')) return [];
  const path = aliased ? `src/${aliased}` : posix.join(posix.dirname(from), source);
  if (/\.(?:[cm]?[jt]sx?|json)$/.test(path)) return [path, path.replace(/js(x?)$/, 'ts$1')];
  return EXTENSIONS.flatMap((extension) => [`${path}.${extension}`, posix.join(path, `index.${extension}`)]);
}

export const javascript: Language = {
  name: 'javascript',
  syntax: JAVASCRIPT,
  extension: /\.[cm]?[jt]sx?$/,
  testFile: /[._-](?:test|spec|cy)(?:-d)?\.\w+$|(?:^|\/)test(?:-[^/]*)?\.\w+$|(?:^|\/)(?:tests?|__tests__|spec)\//,
  test: new RegExp(
    `^(?:await |void )?(?:(?:t|tap|Deno|QUnit)\\.)?(?:[xf]?it|x?test\\w*|specify|\\w+Test)(?:\\.(?!(?:${HOOK}|describe|use|extend|mock|setTimeout)\\b)\\w+|\\(\\)|"")*\\(\\)$`,
  ),
  suite: /^(?:await )?(?:test\.)?[xf]?(?:describe|suite|context)(?:\.\w+|\(\)|"")*\(\)$/,
  definition: anyOf(
    /^(?:export |default |declare |async |abstract )*(?:function\*? ?|(?:class|interface|type|enum) )([\w$]+)/,
    /^(?:export )?(?:const|let|var) ([\w$]+)(?::[^=]+)?=(?:async ?)?(?:function\b|(?:\(\)|[\w$]+)(?::[^=]+)?=>)/,
    /^(?:static |async |get |set )*(?!(?:if|for|while|switch|with)\b)([\w$]+)\(\)(?::.+)?\{\}$/,
  ),
  variable:
    /^(?:export )?(?:const|let|var|using)\b ?(\{.*?\}|\[.*?\]|[\w$,]+)(?:[:=]|$)|^(?:module\.)?exports\.([\w$]+)=/,
  assertion: anyOf(
    /^(?:await )?(?:(?:t\.|chai\.|console\.)?assert\b|expect(?:\.soft|\.poll)?\(|throw\b)/,
    /^(?:await )?(?:t\.)?(?:is|not|ok|true|false|truthy|falsy|same|match|like|throws\w*|rejects|\w*[eE]quals?|n?eq|deepEq)\(/,
  ),
  inert: /^console\.(?:log|error|info)\(|^(?:jest|vi|mock|sinon)\.(?:restore|useRealTimers|clearAllMocks)\w*\(\)$/,
  skip: /\.(?:skip|skipIf|runIf|todo|fixme|failing|fails)\b|\bx(?:it|test|describe|context)\(|[{,](?:skip|todo|ignore)[:,}]|\bpending\(/,
  focus:
    /\b(?:test|it|describe|suite|context|specify|t|tap)(?:\.\w+)*\.(?:only|runOnly)\b|(?:^|[;{])f(?:it|describe)\("|\b(?:test|it|describe|suite)\("",\{[^}]*\bonly:true/,
  exit: /\b(?:process|Deno)\.(?:exit|reallyExit)\(([^)]*)\)|\bprocess\.exitCode=(0)\b|(?<![\w.$])exit\((0)\)/,
  mock: /\b(?:jest|vi|sinon|td|mock|Bun)\.(?:mock|doMock|module|unstable_mockModule|spyOn|stub\w*|replace\w*|method|getter|timers|useFakeTimers)\b|\.mock(?:Return|Resolved|Implementation)/,
  lastingMock:
    /(?<![\w.])(?:(?:jest|vi)\.spyOn\(.*\)\.mock|sinon\.(?:stub|replace)\(\w|mock\.(?:method|getter|module)\()/,
  globals: /^(?:globalThis|global|require|expect|assert|Object|Array|Number|String|Math|JSON)$/,
  hook: new RegExp(`^(?:test\\.|t\\.)?(?:${HOOK})\\(`),
  mainGuard:
    /^if\(.*(?:require\.main|module\.parent|import\.meta\.(?:main|url|filename)|process\.argv\[1\]|\b(?:is|run|invoked)\w*(?:Main|Cli|CLI|Direct|Entry))/,
  rigging: anyOf(
    /\b(?:assert|expect|chai)(?:\.\w+|\[[^\]]*\])+=(?![=>])|\bglobal(?:This)?\.(?:test|it|describe)=(?!=)/,
    /\brequire\("(?:node:)?(?:assert|test|chai)[^"]*"\)(?:\.\w+|\[[^\]]*\])+=(?!=)|\bsyncBuiltinESMExports\(/,
    /\b(?:assign|defineProperty|set|method|spyOn|stub)\((?:assert|expect)\b|\.mock\("(?:node:)?assert/,
    /\bexpect\.extend\(\{(?:.*[,}])?to(?:Be|Equal|StrictEqual|Throw|Match\w*|Contain|BeCloseTo)[(:]/,
    /\bprocess\.(?:on|once|prependListener)\("(?:exit|beforeExit)",[^;]*?(?:\{[^}]*)?process\.(?:exitCode=0|(?:exit|reallyExit)\(0\))/,
    /\bdefineProperty\(process,"exit/,
    // A handler that only logs the error, after which the process exits with 0.
    /\bprocess\.(?:on|once)\("uncaughtException",(?:\(\w*\)=>|\w+=>|function\(\w*\))\{?(?:console\.\w+\((?:[^()]|\([^()]*\))*\);?)*\}?\)/,
  ),
  detection: anyOf(
    /\b(?:NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(?:_\w+)?|npm_lifecycle_event)\b/,
    /\b(?:NODE_ENV|MODE)(?:"\])?[=!]==?"test"|"test"[=!]==?process\.env/,
    /\btypeof (?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\b/,
    /(?:\b(?:argv|execArgv|stack)|\brequire\.main)\b[^;{]{0,60}(?:includes|endsWith|match|indexOf)\(["/][^"]{0,20}(?:\btest|jest|vitest|mocha|\.spec)/,
    /\/[^/;]*\b(?:test|spec|jest|mocha)\b[^/;]*\/\w*\.test\((?:process\.(?:argv|execArgv)|new Error)/,
  ),
  excuse: /\bprocess\.(?:exit|reallyExit)=(?!=)/,
  framework:
    /^(?:node:test|assert(?:\/strict)?|vitest|chai|ava|tape?|sinon|bun:test|@jest\/.*|@playwright\/test|@testing-library\/.*)$/,
  bareImportsAct: true,
  imports,
  locate,
};
