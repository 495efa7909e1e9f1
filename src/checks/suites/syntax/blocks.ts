// Marks the blocks that have no brackets, so that one parser serves every language.
import type { KeywordBlocks } from './syntaxes.ts';
import type { Token } from './tokens.ts';

const OPEN: Token = { kind: 'open', text: '{' };
const CLOSE: Token = { kind: 'close', text: '}' };
const END: Token = { kind: 'end', text: ';' };

const nesting = ({ kind, text }: Token) =>
  kind !== 'mark' ? 0 : /^[([{]$/.test(text) ? 1 : /^[)\]}]$/.test(text) ? -1 : 0;

export function markIndents(tokens: Token[]): Token[] {
  const marked: Token[] = [];
  const indents = [0];
  let depth = 0;
  let isDecorator = false;
  for (const token of tokens) {
    if (token.indent !== undefined && depth <= 0) {
      if (token.indent > (indents.at(-1) ?? 0)) {
        indents.push(token.indent);
        marked.push(OPEN);
      } else {
        for (; token.indent < (indents.at(-1) ?? 0); indents.pop()) marked.push(CLOSE);
        if (!isDecorator && !/^(?:else|elif|except|finally)$/.test(token.text)) marked.push(END);
      }
      isDecorator = token.text === '@';
    }
    depth += nesting(token);
    marked.push(token);
  }
  return marked;
}

export function markKeywords(tokens: Token[], { opens, heads, closes, after }: KeywordBlocks): Token[] {
  const marked: Token[] = [];
  let depth = 0;
  /** The depth of a head whose block hasn't begun. */
  let head: number | undefined;
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const next = tokens[index + 1];
    if (head === depth && (token.indent !== undefined || token.text === ';')) {
      marked.push(OPEN);
      head = undefined;
    }
    // Ruby's `def total() = …` has no `end`.
    if (head === depth && token.text === '=' && !token.touching && isDefinition(marked)) head = undefined;
    depth += nesting(token);
    const isName =
      previous?.text === '.' || (next?.text === ':' && next.touching) || (previous?.text === ':' && token.touching);
    const leads = token.indent !== undefined || after.test(previous?.text ?? '');
    const isKeyword = token.kind === 'word' && !isName && (leads || heads !== undefined);
    if (isKeyword && closes.test(token.text)) {
      if (head === undefined) marked.push(CLOSE);
      head = undefined;
    } else if (isKeyword && opens.test(token.text)) {
      // So that a `do` on a line of its own belongs to its loop, and means what braces do.
      if (token.text !== 'do') marked.push(token);
      else if (marked.at(-1)?.text === ';') marked.pop();
      marked.push(OPEN);
      if (head === depth) head = undefined;
    } else {
      if (isKeyword && leads && heads?.test(token.text)) head = depth;
      marked.push(token);
    }
  }
  return marked;
}

const isDefinition = (marked: Token[]) => marked.findLast(({ indent }) => indent !== undefined)?.text === 'def';
