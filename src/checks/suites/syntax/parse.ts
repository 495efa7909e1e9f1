import { markIndents, markKeywords } from './blocks.ts';
import { CLOSERS, isGroup, isParens, type Node, type Phrase, shapeOf } from './nodes.ts';
import type { Syntax } from './syntaxes.ts';
import { tidy } from './tidy.ts';
import { type Token, tokenize } from './tokens.ts';

/** Brackets that nest deeper are read as plain marks, which keeps every walk of the tree off the stack's limit. */
const MAX_DEPTH = 100;
const ANNOTATIONS = /^(?:@[\w.:]+(?:\(\))?)+$/;

/** Whether `token` begins a new statement, though no semicolon came before it. */
function breaksBefore(token: Token, phrase: Phrase, syntax: Syntax): boolean {
  const last = phrase.at(-1);
  if (!last || syntax.ends === 'indent' || token.kind === 'open') return false;
  if (last.kind === 'directive' || token.kind === 'directive') return true;
  if (syntax.ends === 'semicolon') {
    const goesOn = token.kind === 'mark' ? !/^[@#]$/.test(token.text) : /^(?:else|catch|finally)$/.test(token.text);
    return last.kind === 'block' && !goesOn && !syntax.unfinished?.test(shapeOf([...phrase]));
  }
  if (token.indent === undefined) return false;
  if (syntax.continues?.after.test(last.text) || syntax.continues?.before.test(token.text)) return false;
  if (token.text === '{' && isParens(last)) return false;
  const isHeader = !syntax.keywordBlocks && isParens(last) && /^(?:if|for|while)$/.test(phrase.at(-2)?.text ?? '');
  return !isHeader && !(phrase[0]?.text === '@' && ANNOTATIONS.test(shapeOf([...phrase])));
}

function opensList(token: Token, phrase: Phrase, within: Node, { listAfter }: Syntax): boolean {
  if (token.kind === 'open') return false;
  if (token.text !== '{') return true;
  const last = phrase.at(-1);
  if (!last) return within.kind === 'list' || (listAfter !== 'touching' && listAfter.test(''));
  if (listAfter === 'touching')
    return token.touching === true ? !/^(?:struct|interface|\()$/.test(last.text) : last.text === ':';
  return listAfter.test(isGroup(last) ? (CLOSERS[last.text] ?? '') : last.text);
}

/** Go's `if a := f(); a > 0 {`. */
const isUnfinishedHeader = (phrase: Phrase, syntax: Syntax) =>
  syntax.listAfter === 'touching' &&
  /^(?:if|for|switch)$/.test(phrase[0]?.text ?? '') &&
  phrase.at(-1)?.kind !== 'block';

/** A file's statements, in a form that comments and a formatter's choices don't change. */
export function parse(source: string, syntax: Syntax): Phrase[] {
  let tokens = tokenize(source, syntax);
  if (syntax.ends === 'indent') tokens = markIndents(tokens);
  if (syntax.keywordBlocks) tokens = markKeywords(tokens, syntax.keywordBlocks);

  const root: Node = { kind: 'block', text: '', items: [[]] };
  const open = [root];
  for (const token of tokens) {
    const group = open.at(-1) ?? root;
    const { kind, text } = token;
    const isMark = kind === 'mark';
    if ((isMark || kind === 'close') && text === CLOSERS[group.text]) {
      open.pop();
      continue;
    }
    if (group.kind === 'block' && breaksBefore(token, group.items.at(-1) ?? [], syntax)) group.items.push([]);
    const phrase = group.items.at(-1) ?? [];
    const endsStatement = isMark && text === ';' && syntax.ends !== 'indent' && !isUnfinishedHeader(phrase, syntax);
    const separates =
      group.kind === 'block' ? endsStatement : (isMark && text === ',') || (endsStatement && group.text === '{');
    if (kind === 'end' || separates) group.items.push([]);
    else if ((kind === 'open' || (isMark && text in CLOSERS)) && open.length < MAX_DEPTH) {
      const inner: Node = { kind: opensList(token, phrase, group, syntax) ? 'list' : 'block', text, items: [[]] };
      phrase.push(inner);
      open.push(inner);
    } else {
      phrase.push({ kind: kind === 'open' || kind === 'close' ? 'mark' : kind, text, items: [] });
      // A Ruby block's parameters.
      if (isMark && text === '|' && phrase.length > 1 && phrase[0]?.text === '|') group.items.push([]);
    }
  }
  if (syntax.ends !== 'indent' && open.length > 1) root.items.at(-1)?.push({ kind: 'mark', text: '…', items: [] });
  return tidy(root, syntax).items;
}
