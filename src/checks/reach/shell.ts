// Walks shell code, and notes for each simple command what surrounds it.
import { type AndOr, forEachChild, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';
import { hidingFiltersAt } from '../command/filters.ts';
import { isGlob } from '../runners/names.ts';
import { expanded, followCommand, followTest } from './command.ts';
import { cwdOf, forked, isTooFar, locate, type Place } from './place.ts';

const MAX_ROUNDS = 200;

/** The code that each function was defined in, which its nodes' positions refer to. */
const sources = new WeakMap<SyntaxNode, string>();

export function followCode(code: string, place: Place): void {
  if (!isTooFar(place)) sequence(parse(code).commands, code, place);
}

const guarded = (place: Place, guard: string): Place => ({ ...place, guard: `${place.guard} ${guard}` });
const tested = (place: Place): Place => ({ ...place, decides: true, isExempt: true });

/** A condition's programs and operators. Its arguments are compared where it is a step itself. */
function outline(node: SyntaxNode): string {
  if (node.type === 'Command')
    return /^(echo|printf)$/.test(node.name?.value ?? '') ? 'echo' : (node.name?.text ?? '=');
  const parts: string[] = node.type === 'AndOr' ? [...node.operators] : node.type === 'Negation' ? ['!'] : [];
  if (node.type !== 'Word') forEachChild(node, (child) => parts.push(outline(child)));
  return parts.filter(Boolean).join(' ');
}

function sequence(statements: readonly Statement[], code: string, place: Place): void {
  for (const [at, statement] of statements.entries()) {
    const next = statements[at + 1];
    const isRead = next && /^[^\n;]*\$\?|^(exit|return)\s*;?$/.test(code.slice(next.pos, next.end));
    const inner = next ? { ...place, decides: Boolean(isRead), hasSequel: true } : place;
    walk(
      statement.command,
      code,
      statement.background ? { ...forked(guarded(inner, '&')), isShellIgnored: true } : inner,
    );
  }
}

function walk(node: SyntaxNode, code: string, place: Place): void {
  const inside = (script: SyntaxNode, inner: Place) => walk(script, code, inner);
  switch (node.type) {
    case 'Script':
      sequence(node.commands, node.source ?? code, place);
      break;
    case 'CompoundList':
      sequence(node.commands, code, place);
      break;
    case 'Subshell':
      walk(node.body, code, forked(place));
      break;
    case 'BraceGroup':
      walk(node.body, code, place);
      break;
    case 'Command':
      followCommand(node, code, place, inside, (body, inner) => walk(body, sources.get(body) ?? code, inner));
      break;
    case 'TestCommand':
    case 'ArithmeticCommand':
      followTest(node, code, place, inside);
      break;
    case 'Redirected': {
      const targets = node.redirects
        .map(({ pos, end }) => code.slice(pos, end))
        .filter((text) => !/&\d|\/dev\/null/.test(text));
      for (const redirect of node.redirects)
        if (redirect.type === 'Redirect' && redirect.operator === '<' && redirect.target)
          for (const name of expanded(redirect.target, place, inside)) place.found.inputs.add(locate(place, name));
      walk(node.command, code, targets.length > 0 ? guarded(place, targets.join(' ')) : place);
      break;
    }
    case 'Function':
      sources.set(node.body, code);
      place.shell.scope.functions.set(node.name.value, node.body);
      break;
    case 'AndOr':
      andOr(node, code, place);
      break;
    case 'Pipeline':
      pipeline(node, code, place);
      break;
    case 'If': {
      let rest = place;
      for (const { clause, then } of [node, ...node.elif]) {
        walk(clause, code, tested(guarded(rest, 'if')));
        walk(then, code, guarded(rest, `then(${outline(clause)})`));
        rest = guarded(rest, `else(${outline(clause)})`);
      }
      if (node.else) walk(node.else, code, rest);
      break;
    }
    case 'While':
      walk(node.clause, code, tested(guarded(place, node.kind)));
      walk(node.body, code, guarded(place, `do(${outline(node.clause)})`));
      break;
    case 'Case':
      for (const { pattern, body } of node.items)
        walk(body, code, guarded(place, `case(${node.word.text} ${pattern.map(({ text }) => text).join('|')})`));
      break;
    case 'For': {
      const words = node.wordlist?.flatMap((word) => expanded(word, place, inside)) ??
        place.shell.scope.get('@') ?? [UNKNOWN];
      const matches = (glob: string) =>
        place.files.expand(locate(place, glob)).map((path) => path.replace(`${cwdOf(place)}/`, ''));
      for (const item of words
        .flatMap((word) => (isGlob(word) ? [word, ...matches(word)] : [word]))
        .slice(0, MAX_ROUNDS)) {
        place.shell.scope.set(node.name.value, [item]);
        if (!isTooFar(place)) walk(node.body, code, guarded(place, 'for'));
      }
      break;
    }
    case 'ArithmeticFor':
    case 'Select':
    case 'Coproc':
      walk(node.body, code, guarded(place, code.slice(node.pos, node.body.pos).replace(/\s/g, '')));
      break;
  }
}

/** As in `x || exit 1` and `x || { echo failed; exit 1; }`, which leave x as decisive as it was. */
function alwaysFails(node: SyntaxNode | undefined, code: string): boolean {
  if (node?.type === 'BraceGroup') return alwaysFails(node.body.commands.at(-1)?.command, code);
  return node?.type === 'Command' && /^exit( [1-9]\d?| "?\$\?"?)$/.test(code.slice(node.pos, node.end));
}

function andOr({ commands, operators }: AndOr, code: string, place: Place): void {
  for (const [at, command] of commands.entries()) {
    let inner = at < operators.length ? { ...place, isExempt: true, hasSequel: true } : place;
    const rescueAt = operators.indexOf('||', at);
    const rescue = rescueAt === -1 ? undefined : commands[rescueAt + 1];
    if (rescue) inner = tested(alwaysFails(rescue, code) ? inner : guarded(inner, `||(${outline(rescue)})`));
    const before = commands.slice(0, at);
    // Where the list's status counts, a command that `&&` skips has failed the check anyway.
    const isConditional = operators.slice(0, at).includes('||') || (at > 0 && !place.decides && !rescue);
    walk(
      command,
      code,
      isConditional ? guarded(inner, `after(${before.map(outline).join()} ${operators.slice(0, at).join()})`) : inner,
    );
  }
}

function pipeline(node: Pipeline, code: string, outer: Place): void {
  const { commands, prefixes } = node;
  // In the check's own text, `exposeFailures` makes the command that feeds the last filters count.
  const exposedAt = outer.trail.length === 1 ? (hidingFiltersAt(node) ?? 0) - 1 : -1;
  const place = prefixes.some(({ type }) => type === 'Negation') ? { ...guarded(outer, '!'), isExempt: true } : outer;
  for (const [at, command] of commands.entries()) {
    const readers = commands.slice(at + 1).map(outline);
    if (commands.length === 1) walk(command, code, place);
    else if (readers.length === 0)
      walk(command, code, forked(guarded(place, `${commands.slice(0, at).map(outline).join('|')}|`)));
    else {
      // With pipefail, a log that is kept on the side changes nothing.
      const isLogged = readers.every((name) => /^(tee|cat|tail)$/.test(name));
      const inner = forked(isLogged && place.shell.failsWithPipe ? place : guarded(place, `|${readers.join('|')}`));
      const capturedAt = isLogged ? place.capturedAt : (place.capturedAt ?? place.trail.length);
      const counts = place.shell.failsWithPipe || at === exposedAt;
      walk(command, code, { ...inner, capturedAt, isShellIgnored: inner.isShellIgnored || !counts });
    }
  }
}
