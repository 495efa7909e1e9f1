import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { capture } from '../../process/execute.ts';

/** What bash, zsh, fish and dash say when a script stops in the middle of something. */
const ENDS_EARLY =
  /(unexpected (?:EOF|end of (?:file|string)).*|here-document .* delimited by end-of-file.*|unmatched ['"`].*|parse error near `(?:\\n'|\$\(.*)|closing brace expected|Missing end to balance.*|Expected .* but found end of the .*|Unterminated quoted string|end of file unexpected.*|EOF in backquote.*)/i;

const CLOSED_QUOTES = /'[^'\\]*'|"[^"\\`$]*"/g;
const JOINED_COMMANDS = /(?:&&|\|\|?)(?= *\w)/g;
const MAY_BE_OPEN = /['"`\\(){}[|#]|&&|<<|\b(?:if|for|foreach|while|until|case|select|function|begin|switch)\b/;

/** A quick look that spares most commands the cost of asking the shell. */
export function isPlainlyComplete(command: string): boolean {
  return !MAY_BE_OPEN.test(command.replace(CLOSED_QUOTES, 'q').replace(JOINED_COMMANDS, ';'));
}

/** The open ends that some shells quietly close for themselves at the end of a file. */
function findLooseEnd(command: string): string | undefined {
  const lastLine = command.trimEnd().split('\n').at(-1) ?? '';
  const [, operator] = /(&&|(?<!\\)\|\|?|(?<!\\)\\)$/.exec(lastLine.includes('#') ? '' : lastLine) ?? [];
  if (operator) return `it ends in ${operator}`;
  const isOpenHereDoc = (node: SyntaxNode): boolean => {
    let found = node.type === 'HereDoc' && !node.closing;
    forEachChild(node, (child) => {
      found ||= isOpenHereDoc(child);
    });
    return found;
  };
  return command.includes('<<') && isOpenHereDoc(parse(command)) ? 'a here-document lacks its last line' : undefined;
}

/**
 * Why a command is unfinished, if it is. The second argument, unless empty, runs the shell's own syntax check.
 * Other syntax errors are left to the session's shell, where an alias or an option may make them valid.
 */
export async function findOpenEnd(command: string, [shell, ...args]: readonly string[]): Promise<string | undefined> {
  if (isPlainlyComplete(command)) return undefined;
  const looseEnd = findLooseEnd(command);
  if (looseEnd || !shell) return looseEnd;
  const { stderr } = await capture(shell, args);
  return ENDS_EARLY.exec(stderr)?.[1]?.replace(/[.\s]+$/, '');
}
