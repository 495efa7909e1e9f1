import { UNKNOWN } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { followOutput, followSubcommand } from './conventions.ts';
import { followScriptFile } from './scripts.ts';

const STRING_OR_COMMENT =
  /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`|(?<=^|\s)(?:#|\/\/).*/gm;

/** In the code that the patterns below see, each string has become its number between « and ». */
const PATH = String.raw`(?:(?:\w+\.)*(?:Path|expanduser|resolve)\()*[rfb]?«(\d+)»\)*`;
const FIRST_ARGUMENT = String.raw`\s*\(?\s*(?:${PATH}\s*(?=[,);\n]|$)|(\w+)\s*(?=[,)]))?`;
const calls = (names: string) => new RegExp(`(?:${names})${FIRST_ARGUMENT}`, 'g');
const methods = (names: string) => new RegExp(String.raw`(?:\(${PATH}|(\w+)|\))\.(?:${names})\(`, 'g');

/** Common ways to build a path, each of which is folded into one string. */
const HOME_FOLDER = /\bPath\.home\(\)|\bos\.homedir\(\)|\bprocess\.env\.HOME\b/g;
const TEMPORARY_FOLDER = /\b(?:\w+\.)?(?:mkdtemp(?:Sync)?|gettempdir|tmpdir)\((?:[^()]|\([^()]*\))*\)/g;
const JOINED_PATH = /\b(?:os\.)?path\.join\((\s*«\d+»[^()]*)\)/g;
const EXTENDED_PATH = /(«\d+»)\s*([/+])\s*(«\d+»|\w+)/g;
const NAMED_PATH = new RegExp(String.raw`\b(\w+)\s*(?:=\s*${PATH}\s*(?:[;\n]|$)|in (?:glob\.)?glob\(«(\d+)»)`, 'g');

const DELETES = [
  calls(
    String.raw`\b(?:rmtree|os\.(?:remove|unlink|rmdir|removedirs)|(?:rm|unlink|rmdir|remove)Sync|(?:fs|fsp|promises|«\d+»\))\.(?:rm|unlink|rmdir)|Deno\.remove)(?=\()`,
  ),
  calls(
    String.raw`\bFileUtils\.(?:rm\w*|remove\w*)|\bFile\.(?:delete|unlink)|(?<![.\w/])unlink(?:\s+glob|(?=\s*[(«$@]))`,
  ),
  new RegExp(String.raw`(?:\(${PATH}|\b(?!os\.|fs\.)(\w+)|\))\.(?:unlink|rmdir)\((?:missing_ok=\w+)?\)`, 'g'),
];
const WRITES = [
  calls(String.raw`\b(?:appendFile(?:Sync)?|createWriteStream|mkdirSync|makedirs)(?=\()`),
  methods('touch'),
];
const OVERWRITES = [
  calls(String.raw`\b(?:writeFile(?:Sync)?|File\.write|file_put_contents)(?=\()`),
  calls(String.raw`\b(?:shutil\.(?:copy\w*|move)|os\.(?:replace|rename)|(?:copyFile|cp|rename)Sync)\([^,()]+,`),
  methods('write_text|write_bytes'),
];
const OPENS = new RegExp(String.raw`\bopen${FIRST_ARGUMENT},\s*(?:mode=)?«(\d+)»`, 'g');
/** A program that reads files and writes them is taken to edit them. */
const READS = /\b(?:read\w*|load|file_get_contents)\(|\bin open\(/;
const RUNS = /\b(?:system|popen|exec(?:Sync)?|subprocess\.\w+)\(\s*(\[[^\]]*\]|f?«\d+»)/g;

/** Looks in a short Python, JavaScript, Ruby, Perl or PHP program for the calls that delete, write or run a command. */
function followCode(source: string, { scope, report, run, script }: ProgramCall): void {
  const strings: string[] = [];
  const literal = (text: string) => `«${strings.push(text) - 1}»`;
  const textOf = (expression: string) => strings[Number(/^[rfb]?«(\d+)»$/.exec(expression.trim())?.[1])] ?? UNKNOWN;
  const code = source
    .replace(STRING_OR_COMMENT, (text) => {
      if (/^[#/]/.test(text)) return '';
      const quotes = /^("""|''')/.test(text) && text.length >= 6 ? 3 : 1;
      return literal(text.slice(quotes, -quotes).replace(/\$?\{\w[^}]*\}/g, UNKNOWN));
    })
    .replace(HOME_FOLDER, () => literal('~'))
    .replace(TEMPORARY_FOLDER, () => literal('/tmp/any'))
    .replace(JOINED_PATH, (_, parts: string) => literal(parts.split(',').map(textOf).join('/')))
    .replace(EXTENDED_PATH, (_, start: string, operator: string, rest: string) =>
      literal([start, rest].map(textOf).join(operator === '/' ? '/' : '')),
    );
  const assigned = new Map([...code.matchAll(NAMED_PATH)].map(([, name, index, pattern]) => [name, index ?? pattern]));
  const pathOf = ([, index, variable]: RegExpExecArray) => {
    const name = strings[Number(index ?? assigned.get(variable))] ?? UNKNOWN;
    return scope.locateWithTilde(name);
  };
  const matches = (patterns: RegExp[]) => patterns.flatMap((pattern) => [...code.matchAll(pattern)]);

  for (const match of matches(DELETES)) report({ type: 'delete', path: pathOf(match) });
  const opened = (mode: RegExp) => matches([OPENS]).filter((match) => mode.test(strings[Number(match[3])] ?? ''));
  const write = (match: RegExpExecArray, destroys?: 'file') =>
    report({ type: 'write', path: pathOf(match), content: source, destroys });
  for (const match of [...matches(WRITES), ...opened(/^[^w]*[ax+]/)]) write(match);
  for (const match of [...matches(OVERWRITES), ...opened(/w/)]) write(match, READS.test(code) ? undefined : 'file');
  for (const [, argument = ''] of matches([RUNS])) {
    const words = [...argument.matchAll(/«(\d+)»|\w+(?!«)/g)].map(([, index]) => strings[Number(index)] ?? UNKNOWN);
    if (argument.startsWith('[')) run(words, scope.fork());
    else script(words.join(''), scope.fork());
  }
}

/** A script that is a program which the tables may know, and that program's name. */
const TOOL_SCRIPT =
  /(?:\.bin|vendor\/bin)\/([^/]+)$|node_modules\/([\w-]+)\/|(?:^|\/)(manage\.py|setup\.py|artisan|console|ace|sail|rails|rake|tiller(?:\.cjs)?)$/;

const interpreter =
  (codeFlags: string): ProgramHandler =>
  (call) => {
    const { args, stdin, program } = call;
    const isPython = program.startsWith('py');
    const argv = new Argv(args, `${codeFlags} ${isPython ? '-m -W -X' : '--require --import'}`, true);
    const [module] = isPython ? argv.values('-m') : [];
    if (module) return call.run([module, ...args.slice(args.indexOf(module) + 1)]);
    const [file = '', ...rest] = argv.operands;
    const tool = TOOL_SCRIPT.exec(file)?.slice(1).find(Boolean);
    if (tool && !argv.has(codeFlags)) return call.run([tool, ...rest]);
    const inline = argv.values(codeFlags);
    const readsInput = inline.length === 0 && (argv.operands[0] ?? '-') === '-';
    if (inline.length === 0 && (program === 'php' || /\.\w+$/.test(file))) {
      followScriptFile(call, file, rest);
      followSubcommand({ ...call, args: rest });
      followOutput(call);
    }
    if (readsInput && stdin.downloaded) call.report({ type: 'risk', kind: 'install' });
    followCode(readsInput ? (stdin.text ?? '') : inline.join('\n'), call);
    return undefined;
  };

/** Programs that take code in an argument or on their input. */
export const INTERPRETERS: [RegExp, ProgramHandler][] = [
  [/python[\d.]*|pypy3?/, interpreter('-c')],
  [/node|nodejs|bun|tsx|ts-node/, interpreter('-e --eval -p --print')],
  [/ruby|perl/, interpreter('-e -E')],
  [/php/, interpreter('-r')],
];
