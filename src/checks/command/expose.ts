import { forEachChild, type Pipeline, parse, type SyntaxNode, type Word } from 'unbash';
import { shellQuote } from '../../core/shell-quote.ts';
import { hidingFiltersAt } from './filters.ts';
import { codeWordOf, spell } from './syntax.ts';

/** What `head` leaves unread is let go, up to this much, so that the program before it ends with its own exit code. */
const DRAINED_BYTES = 64 * 1024 * 1024;
const KILLED_BY_SIGPIPE = 141;

/** Stands on both sides of an expansion's number, in code that is being quoted anew. */
const HOLE = '\uE010';

interface Edit {
  from: number;
  to: number;
  text: string;
}

/**
 * The same command, in which a pipe that ends in filters fails when what feeds them does. `pipefail` can't do this: it
 * would fail `x | grep -q word` and `x | head`, and plain sh lacks it. What is added here is POSIX, and has no newline.
 */
export function exposeFailures(command: string): string {
  const script = parse(command);
  // Code that reads PIPESTATUS looks after its own pipes.
  if (script.errors?.length || command.includes('PIPESTATUS')) return command;
  const [codes, output] = [...'9876543'].filter((fd) => !new RegExp(`${fd}[<>]|&${fd}`).test(command));
  if (!codes || !output) return command;

  const edits: Edit[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === 'Command') {
      const word = codeWordOf(node);
      if (word) edits.push(...exposeInWord(word));
    } else if (node.type !== 'Word' && node.type !== 'TestCommand') {
      const [opening, ...closing] = node.type === 'Pipeline' ? exposeInPipe(node, command, codes, output) : [];
      if (opening) edits.push(opening);
      forEachChild(node, visit);
      edits.push(...closing);
    }
  };
  visit(script);
  return edits
    .sort((a, b) => a.from - b.from)
    .reduceRight((code, { from, to, text }) => code.slice(0, from) + text + code.slice(to), command);
}

/** Each side of the pipe writes its exit code to the descriptor `codes`, and a last stage chooses between the two. */
function exposeInPipe(pipe: Pipeline, code: string, codes: string, output: string): Edit[] {
  const at = hidingFiltersAt(pipe);
  if (at === undefined) return [];
  const [first, source, filter, last] = [0, at - 1, at, -1].map((index) => pipe.commands.at(index));
  if (!first || !source || !filter || !last) return [];
  const insert = (place: number, text: string) => ({ from: place, to: place, text });
  const closed = `${codes}>&- ${output}>&-`;
  const merged = pipe.operators[at - 1] === '|&' ? '2>&1 ' : '';
  const choose = `( a=1 b=1; eval "$(cat)"; [ $a = 0 ] || [ $a = ${KILLED_BY_SIGPIPE} ] || exit $a; exit $b )`;
  // The line of a command with a here-document ends before the document does.
  if ([source, last].some(({ pos, end }) => /<<[^<].*\n/.test(code.slice(pos, end)))) return [];
  return [
    insert(first.pos, '{ { { ( '),
    insert(source.end, ` ) ${merged}${closed}; echo a=$? >&${codes}; }`),
    insert(filter.pos, '{ ( '),
    insert(
      last.end,
      ` ) >&${output} ${closed}; echo b=$? >&${codes}; head -c ${DRAINED_BYTES} >/dev/null; }; } ${codes}>&1 | ${choose}; } ${output}>&1`,
    ),
  ];
}

function exposeInWord(word: Word): Edit[] {
  const expansions: string[] = [];
  const code = spell(word, ({ text }) => `${HOLE}${expansions.push(text) - 1}${HOLE}`);
  if (expansions.some((text) => !/^[$`]/.test(text))) return [];
  const exposed = exposeFailures(code);
  if (exposed === code) return [];
  const pieces = exposed
    .split(HOLE)
    .map((piece, at) => (at % 2 ? `"${expansions[Number(piece)]}"` : shellQuote(piece)));
  return [{ from: word.pos, to: word.end, text: pieces.join('') }];
}
