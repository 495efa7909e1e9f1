// Follows every way through a command, with each real program both passing and failing.
import {
  type AndOr,
  type If,
  type Pipeline,
  parse,
  type Redirection,
  type SyntaxNode,
  type TestExpression,
} from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';
import { truthOf } from './constants.ts';
import { type Course, either, ended, FAILURE, printing, type Shell, TooHard, valueIn } from './course.ts';
import { hidingFiltersAt } from './filters.ts';
import { runCommand } from './simple-command.ts';
import { spell } from './syntax.ts';

const MAX_COURSES = 256;
const MAX_NODES = 20_000;
const MAX_DEPTH = 12;

const START: Course = { status: 0, printed: '', variables: {} };

/** Every way that the command can end. Undefined when it is more than can be followed. */
export function outcomesOf(command: string, { trustsSetUp }: { trustsSetUp: boolean }): Course[] | undefined {
  const shell: Shell = {
    code: command,
    depth: 0,
    functions: new Map(),
    work: { nodes: 0 },
    trustsSetUp,
    walk,
    script,
    subshell,
  };
  try {
    return subshell(START, shell, (inner) => script(command, inner, shell));
  } catch (error) {
    if (error instanceof TooHard) return undefined;
    throw error;
  }
}

function script(code: string, course: Course, shell: Shell): Course[] {
  const tree = parse(code);
  if (tree.errors?.length || shell.depth > MAX_DEPTH) throw new TooHard();
  return sequence(tree.commands, [{ ...course, status: tree.commands.length ? course.status : 0 }], {
    ...shell,
    code,
    depth: shell.depth + 1,
  });
}

/** Runs `body` in a shell of its own, with that shell's exit trap. Only its status and its output last. */
function subshell(course: Course, shell: Shell, body: (inner: Course) => Course[]): Course[] {
  const trapped = (end: Course): Course[] => {
    if (end.trap === undefined) return [end];
    const after = script(end.trap, { ...end, leaves: undefined, trap: undefined }, shell);
    return after.map((last) => (last.leaves ? last : { ...last, status: end.status, by: end.by }));
  };
  return body({ ...course, trap: undefined })
    .flatMap(trapped)
    .map(({ status, printed, by, failed }) => ({ ...course, status, printed, by, failed }));
}

function distinct(courses: Course[]): Course[] {
  const keyOf = ({ by: _, failed, ...rest }: Course) => JSON.stringify([rest, failed === undefined]);
  const kept = [...new Map(courses.map((course) => [keyOf(course), course])).values()];
  if (kept.length > MAX_COURSES) throw new TooHard();
  return kept;
}

function sequence(nodes: readonly SyntaxNode[], start: Course[], shell: Shell): Course[] {
  return nodes.reduce((courses, node) => distinct(courses.flatMap((course) => walk(node, course, shell))), start);
}

function walk(node: SyntaxNode, course: Course, shell: Shell): Course[] {
  if (course.leaves) return [course];
  if (++shell.work.nodes > MAX_NODES) throw new TooHard();
  const text = shell.code.slice(node.pos, node.end);
  const checked = (courses: Course[]) => courses.map((end) => stopOnError(end, shell));
  switch (node.type) {
    case 'Statement':
      if (!node.background) return walk(node.command, course, shell);
      return [{ ...printing(ended(course, 0, '&'), UNKNOWN), failed: text.replace(/\s*&$/, '') }];
    case 'CompoundList':
      return sequence(node.commands, [course], shell);
    case 'BraceGroup':
      return walk(node.body, course, shell);
    case 'Subshell':
      return checked(subshell(course, shell, (inner) => walk(node.body, inner, shell)));
    case 'Command':
      return checked(redirected(node.redirects, course, text, () => runCommand(node, course, shell)));
    case 'Redirected':
      if (node.redirects.some(canFail)) throw new TooHard();
      return redirected(node.redirects, course, text, () => walk(node.command, course, shell));
    case 'AndOr':
      return andOr(node, course, shell);
    case 'Pipeline':
      return pipeline(node, course, shell);
    case 'If':
      return branches(node, course, shell);
    case 'Case':
      if (node.items.some(({ terminator = ';;' }) => terminator !== ';;')) throw new TooHard();
      return [ended(course, 0, text), ...node.items.flatMap(({ body }) => walk(body, course, shell))];
    case 'For':
      return loop(node.body, ended(course, 0, text), shell);
    case 'Function':
      if (shell.functions.has(node.name.value)) throw new TooHard();
      shell.functions.set(node.name.value, { body: node.body, code: shell.code });
      return [ended(course, 0, text)];
    case 'TestCommand': {
      const truth = truthOf(testWords(node.expression, course));
      return checked(truth === undefined ? either(course, text, '') : [ended(course, truth ? 0 : 1, text)]);
    }
    case 'ArithmeticCommand':
      return checked(
        /^\s*[1-9]\d*\s*$/.test(node.body) ? [ended(course, 0, text)] : either({ ...course, variables: {} }, text, ''),
      );
    default:
      // Among these is `until x; do …; done`, which fails by running out of time.
      throw new TooHard();
  }
}

function stopOnError(course: Course, { isTested }: Shell): Course {
  if (course.status === 0 || course.leaves || isTested) return course;
  if (course.exitsZeroOnError) return { ...ended(course, 0, 'trap'), leaves: 'shell' };
  return course.stopsOnError ? { ...course, leaves: 'shell' } : course;
}

const canFail = (redirect: Redirection) =>
  redirect.type === 'Redirect' && !/^(\/dev\/(null|stdout|stderr)|[12-])$/.test(redirect.target?.text ?? '');

function redirected(redirects: readonly Redirection[], course: Course, text: string, body: () => Course[]): Course[] {
  const takesOutput = (redirect: Redirection) =>
    redirect.type === 'Redirect' && redirect.operator.includes('>') && !/^2>/.test(textOf(redirect));
  const textOf = ({ descriptor, operator }: Redirection) =>
    `${descriptor?.type === 'FileDescriptor' ? descriptor.value : ''}${operator}`;
  const ends = body().map((end) =>
    redirects.some(takesOutput) ? printing({ ...end, printed: course.printed }, UNKNOWN) : end,
  );
  return redirects.some(canFail) ? [...ends, { ...ended(course, FAILURE, text), failed: text }] : ends;
}

function andOr({ commands, operators }: AndOr, start: Course, shell: Shell): Course[] {
  return commands.reduce(
    (courses, command, at) => {
      const inner = at < operators.length ? { ...shell, isTested: true } : shell;
      const runs = ({ status }: Course) => at === 0 || (operators[at - 1] === '&&') === (status === 0);
      return distinct(courses.flatMap((course) => (runs(course) ? walk(command, course, inner) : [course])));
    },
    [start],
  );
}

function pipeline(node: Pipeline, start: Course, outer: Shell): Course[] {
  const negations = node.prefixes.filter(({ type }) => type === 'Negation').length;
  const shell = negations > 0 ? { ...outer, isTested: true } : outer;
  const [only] = node.commands;
  if (!only || negations > 1) throw new TooHard();
  const ends =
    node.commands.length === 1
      ? walk(only, start, shell)
      : stages(node, start, shell).map((end) => stopOnError(end, shell));
  const text = shell.code.slice(node.pos, node.end);
  return negations ? ends.map((end) => (end.leaves ? end : ended(end, end.status === 0 ? 1 : 0, text))) : ends;
}

function stages(node: Pipeline, start: Course, shell: Shell): Course[] {
  const exposedFrom = hidingFiltersAt(node);
  const ends = node.commands.reduce(
    (courses, command, at) => {
      const keepsFailure = at > 0 && (start.failsWithPipe || (exposedFrom !== undefined && at >= exposedFrom));
      const next = courses.flatMap((fed) => {
        const inner = { ...shell, input: at > 0 ? fed.printed : shell.input };
        const results = subshell({ ...start, failed: fed.failed, printed: '' }, inner, (own) =>
          walk(command, own, inner),
        );
        if (!keepsFailure) return results;
        // Under pipefail even `echo` can fail, when its reader has gone.
        if (start.failsWithPipe) results.push({ ...fed, status: FAILURE });
        return results.map((end) =>
          fed.status === 0 ? end : { ...end, status: end.status === 0 ? fed.status : FAILURE },
        );
      });
      return distinct(next);
    },
    [start],
  );
  return ends.map((end) => printing({ ...end, printed: start.printed }, end.printed));
}

function branches(node: If, start: Course, shell: Shell): Course[] {
  const ends: Course[] = [];
  let undecided = [start];
  for (const { clause, then } of [node, ...node.elif]) {
    const tested = sequence([clause], undecided, { ...shell, isTested: true });
    ends.push(
      ...sequence(
        [then],
        tested.filter(({ status, leaves }) => status === 0 || leaves),
        shell,
      ),
    );
    undecided = tested.filter(({ status, leaves }) => status !== 0 && !leaves);
  }
  const rest = node.else ? sequence([node.else], undecided, shell) : undecided.map((end) => ended(end, 0, 'if'));
  return [...ends, ...rest];
}

/** A loop of any length. With no variables known, a third round reaches nothing that the first two didn't. */
function loop(body: SyntaxNode, start: Course, shell: Shell): Course[] {
  const forgetting = (course: Course) => ({ ...course, variables: {} });
  const round = (courses: Course[]) =>
    sequence([body], courses, shell).map((end) =>
      forgetting(end.leaves === 'round' ? { ...end, leaves: undefined } : end),
    );
  const first = round([forgetting(start)]);
  return [forgetting(start), ...first, ...round(first)].map((end) =>
    end.leaves === 'loop' ? { ...end, leaves: undefined } : end,
  );
}

function testWords(expression: TestExpression, course: Course): string[] {
  const known = valueIn(course);
  if (expression.type === 'TestUnary') return [expression.operator, spell(expression.operand, known)];
  if (expression.type !== 'TestBinary' || /[*?[]/.test(expression.right.text)) return [UNKNOWN];
  return [spell(expression.left, known), expression.operator, spell(expression.right, known)];
}
