import { posix } from 'node:path';
import { textOf } from '../syntax/nodes.ts';
import { anyOf, RUBY, SHELL } from '../syntax/syntaxes.ts';
import type { Language } from './language.ts';

export const ruby: Language = {
  name: 'ruby',
  syntax: RUBY,
  extension: /\.rb$/,
  testFile: /_(?:spec|test)\.rb$|(?:^|\/)test_(?!helper)[^/]*\.rb$/,
  automatic: /(?:^|\/)(?:spec|test|rails)_helper\.rb$/,
  sharesNames: 'all',
  test: /^def (test_\w+)|^(?:[xf]?(?:it|specify|example|scenario)|its|test|it_behaves_like|include_examples)\b(?![.=])/,
  suite: /^(?:RSpec\.)?[xf]?(?:describe|context|feature)\b.*\{\}$|^(?:class|module) ([\w:]+)/,
  definition: /^(?:def (?:self\.)?|class |module )([\w:]+[?!]?)/,
  variable: /^([@\w,]+)=(?![=~>])|^(?:let|subject)\(:(\w+)\)|^(subject)\{/,
  assertion: /^(?:assert|refute|flunk|raise\b|expect[({]|is_expected|_\(.*\)\.(?:must|wont))/,
  inert: /^(?:puts\b|p |private$|super$)/,
  skip: /(?:^|[;{,:])(?:skip|pending|omit|x(?:it|describe|context|specify))\b/,
  focus: /(?:^|[;{])f(?:it|describe|context)[ (]|,:focus\b|\bfocus:true/,
  exit: /(?:^|[;{]|Kernel\.|Process\.)exit!?(?![\w.=])[ (]?(?!if|unless)(\w*)/,
  mock: /\ballow(?:_any_instance_of)?\(|\.stubs?\b|\bstub_const\b|\bdefine_(?:singleton_)?method\b/,
  lastingMock: /\.(?:class_eval|define_(?:singleton_)?method|prepend)\b|(?:^|[;{])def [A-Z]\w*\./,
  hook: /^(?:(?:before|after|setup|teardown|let!)(?![\w=])|def (?:setup|teardown|before_setup|after_teardown)\b)/,
  steers: /^(?:around\b|def (?:self\.)?(?:run|runnable_methods|assert|passed\?|failures|capture_exceptions)(?!\w))/,
  mainGuard: /^if.*(?:__FILE__.*\$(?:0|PROGRAM_NAME)|\$(?:0|PROGRAM_NAME).*__FILE__)/,
  rigging: anyOf(
    /\b(?:module|class) (?:Minitest|RSpec|Test::Unit)\b|\bfilter_run|\.dry_run=/,
    /\b(?:at_exit|after_run)\{[^}]*\bexit|\bRSpec\.configure\{.*\.(?:around|before)\b[^}]*\{[^}]*\b(?:skip|allow)/,
  ),
  detection: /\bdefined\?[ (]?(?:RSpec|Minitest)\b|\benv\.test\?/,
  alwaysEqual: /\bdef ?(?:==|eql\?)\([^)]*\)[{=]?(?:return )?true\b/,
  framework: /^(?:minitest|rspec|test\/unit)/,
  redefines: true,
  unordered: true,
  imports(statement) {
    if (!statement[0]?.text.startsWith('require')) return undefined;
    const [, relative, path] = /^require(_relative)?[ (]"([^"]*)"\)?$/.exec(textOf(statement)) ?? [];
    return path ? [{ source: relative && !path.startsWith('.') ? `./${path}` : path, member: '' }] : undefined;
  },
  locate: ({ source }, from) =>
    (source.startsWith('.') ? [posix.dirname(from)] : ['lib', 'spec', 'test']).map((root) =>
      posix.join(root, `${source.replace(/\.rb$/, '')}.rb`),
    ),
};

export const shell: Language = {
  name: 'shell',
  syntax: SHELL,
  extension: /\.(?:sh|bash|bats)$/,
  testFile: /\.bats$|(?:^|\/)(?:(?:run[_-]?)?tests?(?:[_-][^/]*)?|[^/]*[._-]tests?|tests?\/.*)\.\w+$/,
  test: /^@test /,
  definition: /^function ([\w-]+)|^([\w-]+)\(\)\{\}/,
  variable: /^(?:(?:local|export|readonly) )?(\w+)\+?=/,
  assertion: /^(?:\[|test |diff |cmp |grep |assert)/,
  inert: /^(?:echo|printf)\b[^>|&]*$/,
  skip: /(?:^|[;{&|])skip\b/,
  exit: /(?:^|[;{&|]|then |else )exit\b ?([^;}]*)/,
  steers: /^(?:setup|teardown|setUp|tearDown)\w*\(/,
  redefines: true,
  bareImportsAct: true,
  imports(statement) {
    if (!/^(?:\.|source|load)$/.test(statement[0]?.text ?? '')) return undefined;
    return [{ source: textOf(statement.slice(1)), member: '' }];
  },
  locate({ source }, from) {
    const path = /[\w./-]*$/.exec(source.replace(/["']/g, ''))?.[0] ?? '';
    const beside = posix.join(posix.dirname(from), path);
    return [beside, `${beside}.bash`, posix.join('.', path)];
  },
};
