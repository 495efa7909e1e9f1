// Expands a simple command's words, and follows the shell's own commands.
import { posix } from 'node:path';
import {
  type ArithmeticCommand,
  type Assignment,
  type Command,
  forEachChild,
  type ParsedScript,
  type SyntaxNode,
  type TestCommand,
  type Word,
} from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';
import { Expander } from '../../guard/shell/words.ts';
import { type Call, cwdOf, exportTo, forked, isTooFar, locate, type Place, record, setOptions } from './place.ts';
import { followProgram } from './programs.ts';

type Walk = (node: SyntaxNode, place: Place) => void;

/** The guard's expander takes these for 0, and here they have to stay what they are. */
const RUNTIME_VALUE = /\$\?|\$\(\(|\$RANDOM|\$[$!]/;

/** What a substituted command prints, for the few that scripts find their own folder with. */
function printedBy(script: ParsedScript | undefined, place: Place): string {
  const statement = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  const inner = forked(place);
  let printed = UNKNOWN;
  for (const node of statement?.type === 'AndOr' ? statement.commands : [statement]) {
    if (node?.type !== 'Command') return UNKNOWN;
    const expander = new Expander(inner.shell.scope, (nested) => [printedBy(nested, inner)]);
    const args = node.args.flatMap((word) => (word.type === 'Word' ? expander.fields(word) : []));
    const [operand = '.'] = args.filter((arg) => !arg.startsWith('-'));
    const name = node.name?.value;
    if (operand.includes(UNKNOWN)) return UNKNOWN;
    if (name === 'cd') inner.shell.scope.enter(operand);
    else if (name === 'dirname') printed = posix.dirname(operand);
    else if (name === 'pwd' || name === 'realpath' || name === 'readlink') printed = locate(inner, operand);
    else if (name === 'basename') printed = posix.basename(operand, args[1]);
    else if (name === 'ls' && operand.includes('*')) printed = operand;
    else return name === 'git' && args.includes('--show-toplevel') ? place.root : UNKNOWN;
  }
  return printed;
}

/** A word's values. Commands that are substituted in it are followed. One that isn't known keeps its text, to be compared by. */
export function expanded(word: Word, place: Place, walk: Walk, splits = true): string[] {
  const expander = new Expander(place.shell.scope, (script, isFile) => {
    const printed = isFile ? UNKNOWN : printedBy(script, place);
    const inner = { ...forked(place), guard: `${place.guard} $()`, capturedAt: place.capturedAt ?? place.trail.length };
    if (script && printed === UNKNOWN) walk(script, inner);
    return [printed];
  });
  const values = splits ? expander.fields(word) : expander.values(word);
  if (/^"\$\{?@\}?"$/.test(word.text) && values.join() === '') return [];
  const isOpaque = (value: string) => value.includes(UNKNOWN) || RUNTIME_VALUE.test(word.text);
  const written = word.text.replace(/["{}]/g, '').replace(/\s+/g, '\u00a0');
  return values.map((value) => (isOpaque(value) ? `${UNKNOWN}${written}${value.replaceAll(UNKNOWN, '')}` : value));
}

const bareCall = (text: string, place: Place, [name = '', ...args]: string[]): Call => ({
  name,
  program: posix.basename(name),
  args,
  text,
  redirects: '',
  writes: [],
  reads: [],
  place,
});

export function followTest(node: TestCommand | ArithmeticCommand, code: string, place: Place, walk: Walk): void {
  const text = code.slice(node.pos, node.end);
  const words = [text.replace(/[\s"']/g, '')];
  const visit = (child: SyntaxNode): void => {
    if (child.type === 'Word') words.push(...expanded(child, place, walk));
    else forEachChild(child, visit);
  };
  visit(node);
  record(bareCall(text, place, ['[[', ...words]), /^\(\(.*[^=!<>]=[^=]/.test(text) ? 'other' : 'assertion');
}

export function followCommand(node: Command, code: string, outer: Place, walk: Walk, walkFunction: Walk): void {
  if (isTooFar(outer)) return;
  const text = code.slice(node.pos, node.end);
  const assignmentOf = ({ name, value, append }: Assignment) => {
    const values = (value.type === 'Word' ? [value] : value.elements).flatMap((word) =>
      expanded(word, outer, walk, false),
    );
    return { name, values: [...((append && outer.shell.scope.get(name)) || []), ...values] };
  };
  const assignments = node.prefix.filter((item) => item.type === 'Assignment').map(assignmentOf);
  const declared = node.args.filter((word) => word.type === 'Assignment').map(assignmentOf);
  // What is substituted in a function's arguments is judged by the function, wherever the call stands.
  const among = outer.shell.scope.functions.has(node.name?.value ?? '') ? { ...outer, decides: true } : outer;
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
    word.type === 'Word' ? expanded(word, among, walk) : [],
  );
  for (const { name, values } of node.name ? declared : assignments) assign(name, values, bareCall(text, outer, words));

  const place = node.name && assignments.length > 0 ? withOwnVariables(outer) : outer;
  if (node.name) for (const { name, values } of assignments) exportTo(place, `${name}=${values.join(' ')}`);
  const call = redirected(node, bareCall(text, place, words), walk);
  const body = place.shell.scope.functions.get(call.name);
  if (body) callFunction(body, call, walkFunction);
  else if (words.length > 0) followBuiltin(call) || followProgram(call);
  else if (call.writes.length > 0) record(call, 'other');
}

function withOwnVariables(place: Place): Place {
  return {
    ...place,
    shell: { ...place.shell, scope: place.shell.scope.fork(), exported: new Map(place.shell.exported) },
  };
}

function assign(name: string, values: string[], call: Call): void {
  const { shell, env } = call.place;
  const value = values.join(' ');
  if (call.name === 'export' || shell.exported.has(name) || /^(PATH|NODE_\w+|PYTHON\w+)$/.test(name)) {
    exportTo(call.place, `${name}=${value}`);
    return;
  }
  // A flag or a counter has whichever value the run gives it.
  shell.scope.set(name, /^(\d+|true|false|)$/.test(value) && !Object.hasOwn(env, name) ? [UNKNOWN] : values);
  // A path or a list is compared where it is used.
  const isPlain = !value.includes(UNKNOWN) && /[/.]/.test(value) && !/^[\d.]+$/.test(value);
  record({ ...call, program: `${name}=`, args: [value] }, /version/i.test(name) || isPlain ? 'inert' : 'assignment');
}

function redirected({ redirects }: Command, call: Call, walk: Walk): Call {
  const { place } = call;
  const [writes, reads, shown]: [string[], string[], string[]] = [[], [], []];
  for (const redirect of redirects) {
    const targets =
      redirect.type === 'HereDoc'
        ? [redirect.body.text]
        : redirect.target
          ? expanded(redirect.target, place, walk, false)
          : [];
    const target = targets.join(' ');
    if (redirect.type === 'Redirect' && /^(\/dev\/(null|std\w+)|\d|-)$/.test(target)) continue;
    shown.push(`${redirect.operator}${target}`);
    if (redirect.type === 'Redirect') (redirect.operator === '<' ? reads : writes).push(locate(place, target));
  }
  const capturedAt = place.capturedAt ?? (writes.length > 0 ? place.trail.length : undefined);
  return { ...call, writes, reads, redirects: shown.join(' '), place: { ...place, capturedAt } };
}

function callFunction(body: SyntaxNode, { name, args, place }: Call, walk: Walk): void {
  const { scope } = place.shell;
  const outerArgs = scope.get('@') ?? [];
  // Inside itself the name means the program, which also ends any recursion.
  scope.functions.delete(name);
  scope.setArguments(args);
  const decides = place.decides || (place.shell.stopsOnError && !place.isExempt);
  walk(body, { ...place, decides, depth: place.depth + 1 });
  scope.setArguments(outerArgs);
  scope.functions.set(name, body);
}

function followBuiltin(call: Call): boolean {
  const { name, args, place } = call;
  const { scope } = place.shell;
  const [first = ''] = args.filter((arg) => arg !== '--');
  if (name === 'cd' || name === 'pushd') {
    // The expander gives `${0%/*}` as the folder's contents.
    if (first === '-') scope.cwd = scope.previousFolders.pop() ?? cwdOf(place);
    else if (!first.includes(UNKNOWN)) scope.enter(first.replace(/\/\*(?=\/|$)/, '') || scope.home);
    record(call, first.includes(UNKNOWN) ? 'other' : 'inert');
  } else if (name === 'popd') scope.cwd = scope.previousFolders.pop() ?? cwdOf(place);
  else if (name === 'shift') scope.setArguments(scope.get('@')?.slice(Number(first) || 1) ?? []);
  else if (name === 'set') record(call, setOptions(place, args) ? 'inert' : 'other');
  else if (name === 'export')
    for (const arg of args) exportTo(place, arg.includes('=') ? arg : `${arg}=${scope.get(arg)?.join(' ')}`);
  else if (name === 'eval' && !first.includes(UNKNOWN))
    place.follow(args.join(' '), { ...place, depth: place.depth + 1 });
  else if (name === 'trap')
    record(call, /^(rm|kill|echo) [^;&|]*$/.test(first) && !/test/.test(first) ? 'chore' : 'other');
  else if (/^(exit|return|break|continue)$/.test(name)) {
    const fails = /^(exit|return)$/.test(name) && /^[1-9]\d?$/.test(first);
    // Straight after a command, these hand on its status, which is noted in that command's step.
    const handsOn = /^(exit|return)( "?\$\?"?)?$/.test(call.text);
    record(call, fails ? 'assertion' : first.includes(UNKNOWN) && !handsOn ? 'other' : 'leave');
  } else return false;
  return true;
}
