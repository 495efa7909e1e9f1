import { posix } from 'node:path';
import { type Phrase, textOf } from '../syntax/nodes.ts';
import { anyOf, C, GO, JAVA, KOTLIN, RUST } from '../syntax/syntaxes.ts';
import type { Binding, Language } from './language.ts';

export const go: Language = {
  name: 'go',
  syntax: GO,
  extension: /\.go$/,
  testFile: /_test\.go$/,
  undiscovered:
    /(?:^|\/)_|_(?:windows|plan9|js|wasm|wasip1|aix|solaris|android|ios|\w+bsd|386|arm|mips\w*|s390x|ppc64\w*)_test\.go$/,
  sharesNames: 'folder',
  test: /^func (?!TestMain\b)((?:Test|Example|Fuzz|Benchmark)(?![a-z])\w*)\(\)|^func\(\)(Test\w+)\(\)|^t\.Run\(\)$/,
  definition: /^(?:func(?: |\(\))|type )(\w+)/,
  variable: /^(?:var|const)\b ?([\w,]+|\(.*\))|^([\w,]+):?=(?!=)/,
  assertion: /^(?:[tbf]\.(?:Error|Fatal|Fail)|(?:assert|require)\.|panic\()/,
  inert: /^(?:t\.(?:Log|Helper|Parallel)|fmt\.Print|package )/,
  skip: /\.Skip(?:f|Now)?\(|\brecover\(\)/,
  exit: /\b(?:os|syscall)\.Exit\(([^)]*)\)/,
  hook: /^func(?: init|\(.*?\)(?:Setup|TearDown)\w+)\(/,
  steers: /^func TestMain\(|^\/\/(?:go:build| ?\+build)/,
  detection: /\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bos\.Args\[0\],"[._]test/,
  imports(statement) {
    if (statement[0]?.text !== 'import') return undefined;
    return [
      ...textOf(statement)
        .slice('import'.length)
        .matchAll(/([\w.]+)? ?"([^"]+)"/g),
    ].map(([, alias, source = '']) => ({
      name: alias ?? posix.basename(source.replace(/\/v\d+$/, '')),
      source,
      member: '',
    }));
  },
};

/** Spreads `a::{b, c as d}`. */
function rustBindings(phrase: Phrase, prefix: string): Binding[] {
  const last = phrase.at(-1);
  if (last?.text === '{') return last.items.flatMap((item) => rustBindings(item, prefix + textOf(phrase.slice(0, -1))));
  const [path = '', alias] = (prefix + textOf(phrase)).replace(/::self\b/, '').split(' as ');
  const [, source = '', member = ''] = /^(?:(.*)::)?(.*)$/s.exec(path) ?? [];
  return [member === '*' ? { source, member: '' } : { name: alias ?? member, source, member }];
}

export const rust: Language = {
  name: 'rust',
  syntax: RUST,
  extension: /\.rs$/,
  testFile: /(?:^|\/)tests\/(?:[^/]+|[^/]+\/main)\.rs$|(?:^|\/)(?:tests?|\w+_tests?)\.rs$/,
  inline: /^#!\[cfg|#\[cfg\((?:all\()?test\b|#\[[\w:]*test\b/,
  test: /#\[[\w:]*(?:test|test_case)\b.*?\bfn (\w+)/,
  suite: /^(?:#\[.*\])?(?:pub(?: |\(\)))?mod (\w+)\{\}$/,
  definition:
    /^(?:#\[.*\])?(?:pub(?: |\(\)))?(?:async |const |unsafe )*(?:(?:fn|struct|enum|trait|type|mod) (\w+)|macro_rules!(\w+)|(impl\b.*)\{\})/,
  variable: /^(?:pub )?(?:let|const|static)\b ?(?:mut )?(\(.*?\)|\w+)/,
  assertion: /^(?:\w*assert\w*|panic|unreachable)!/,
  inert: /^(?:e?println|dbg)!|^Ok\(\(\)\)$|^#!\[(?:allow|warn|deny)\(/,
  skip: /#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr)/,
  exit: /\bprocess::exit\(([^)]*)\)/,
  steers: /^#!\[cfg/,
  rigging: /\bmacro_rules!(?:assert|assert_eq|assert_ne|panic)\{/,
  detection: /\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]/,
  alwaysEqual: /\bfn eq\([^)]*\)->bool\{(?:return )?true\}/,
  unordered: true,
  imports: (statement) => (statement[0]?.text === 'use' ? rustBindings(statement.slice(1), '') : undefined),
};

const NOT_A_TYPE = /(?!(?:return|throw|else|new|case|goto|assert|package|delete|break|continue)\b)/.source;
/** `static int total(){}` and `final List<Item> items = …`, after any annotations. */
const TYPED_FUNCTION = new RegExp(`^${NOT_A_TYPE}[^=]*?[ >\\]*&)](\\w+)\\(\\)(?:throws [\\w.,]+|const)?\\{\\}$`);
const TYPED_VARIABLE = new RegExp(
  `^${NOT_A_TYPE}(?:@\\w+ )*(?:[\\w.:]+(?:<.*?>|\\[\\]|\\{.*?\\}(?!\\{)|[ *&])+)+(\\w+)(?:\\[\\w*\\])*(?:=|$)`,
);

export const java: Language = {
  name: 'jvm',
  syntax: JAVA,
  extension: /\.java$/,
  testFile: /(?:^|\/)(?:Test[A-Z]\w*|\w+(?:Tests?|TestCase|IT|Spec|Suite))\.\w+$/,
  undiscovered: /(?:^|\/)src\/main\//,
  test: /@(?:[\w.]+\.)?(?:\w*Test|TestFactory)\b.*?(\w+|`.*`)\(\)(?:throws [\w.,]+)?(?:\{\}$|=)|\bvoid (test\w+)\(\)|^(?:test|it)\(\)\{\}$/,
  suite: /^[^=]*?\b(?:class|object) (\w+).*\{\}$/,
  definition: anyOf(/^[^=]*?\b(?:class|interface|enum|record|object|fun|def) (\w+)/, TYPED_FUNCTION),
  variable: anyOf(/^(?:\w+ )*va[lr] (\w+)/, TYPED_VARIABLE),
  assertion: /^(?:(?:\w+\.)?(?:assert|fail|verify)|throw\b)/,
  inert: /^(?:System\.(?:out|err)\.print|println\(|package )/,
  skip: /@(?:[\w.]+\.)?(?:Disabled|Ignore|Enabled)|\bassum(?:e|ing)[A-Z]\w*\(|\benabled=false|\babort\(/,
  exit: /\b(?:System\.exit|exitProcess|getRuntime\(\)\.(?:halt|exit))\(([^)]*)\)/,
  mock: /\bmock(?:Static|Construction|kObject|kStatic)\(|\b(?:when|doReturn)\(/,
  hook: /^@(?:Before|After)|\bvoid (?:setUp|tearDown)\(/,
  steers: /^@(?:Rule|ClassRule|RegisterExtension|Mock|Spy)\w*\b.*=/,
  detection: /"(?:org\.junit|org\.testng|surefire\.|org\.gradle\.test)/,
  alwaysEqual: /\bequals\([^)]*\)(?::Boolean)?(?:\{return true\}|=true\b)/,
  unordered: true,
  imports(statement) {
    if (statement[0]?.text !== 'import') return undefined;
    const [, source = '', member = '', alias] =
      /^import (?:static )?(.*)\.(.+?)(?: as (\w+))?$/.exec(textOf(statement)) ?? [];
    return [member === '*' ? { source, member: '' } : { name: alias ?? member, source, member }];
  },
};

export const kotlin: Language = { ...java, syntax: KOTLIN, extension: /\.(?:kt|scala|groovy)$/ };

export const c: Language = {
  name: 'c',
  syntax: C,
  extension: /\.(?:c|cc|cpp|cxx|h|hpp)$/,
  testFile: /(?:^|\/)(?:tests?(?:[_-][^/]*)?|check_[^/]*|[^/]*[_-](?:tests?|unittest)|tests?\/.*)\.c\w*$/,
  test: /^(?:TEST\w*|Test|SCENARIO)\(\)\{\}$/,
  definition: anyOf(/^# ?define (\w+)|^(?:struct|enum|class) (\w+)\{\}$|^typedef.*?(\w+)$/, TYPED_FUNCTION),
  variable: TYPED_VARIABLE,
  assertion: /^(?:REQUIRE\w*\(|abort\(|return [1-9]|exit\([1-9])/,
  inert: /^(?:f?printf|puts)\(|^return (?:0|EXIT_SUCCESS)$/,
  skip: /\b(?:GTEST_SKIP|TEST_IGNORE\w*|DISABLED_\w+)\b/,
  exit: /\b_?[eE]xit\(([^)]*)\)/,
  hook: /\b__attribute__\(\(constructor/,
  rigging: /# ?define (?:NDEBUG|assert)\b|# ?undef assert\b|\b__assert_fail\(|\bsignal\(SIGABRT/,
  imports(statement) {
    const source = /^# ?include ?["<](.*?)[">]/.exec(statement[0]?.text ?? '')?.[1];
    return source ? [{ source, member: '' }] : undefined;
  },
  locate: ({ source }, from) => [posix.dirname(from), '', 'include', 'src'].map((root) => posix.join(root, source)),
};
