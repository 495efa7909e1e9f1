import type { Syntax } from './syntaxes.ts';

export interface Token {
  /** `open`, `close` and `end` stand for a block or a statement's end that has no bracket or semicolon. */
  kind: 'word' | 'string' | 'template' | 'mark' | 'directive' | 'open' | 'close' | 'end';
  text: string;
  /** The indent, when the token is the first of its line. */
  indent?: number | undefined;
  /** No space comes before it. */
  touching?: boolean;
}

const SPACE = /(?:[^\S\n]|\\\n)+/y;
const MARK = /\.\.\.|[=!]==|(?:\|\||&&|\?\?|[=!<>+\-*/%|&^:])=|=>|->|::|&&|\|\||\?\?|\?\.|\+\+|--|<<|[\s\S]/uy;
const REGEX = /\/(?![*/])(?:\[(?:[^\]\\\n]|\\.)*\]|[^/\\\n[]|\\.)+\/[a-z]*/y;
const BEFORE_REGEX = /^(?:[(,=:[!?{;|~]|=>|[=!]==?|&&|\|\||return|match|when)$/;

function matchAt(pattern: RegExp | undefined, text: string, at: number): RegExpExecArray | undefined {
  if (!pattern) return undefined;
  pattern.lastIndex = at;
  return pattern.exec(text) ?? undefined;
}

/** A template literal, in which `${…}` may hold another. */
function templateAt(text: string, start: number): string | undefined {
  const open = ['`'];
  for (let at = start + 1; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (open.at(-1) === '`') {
      if (character === '`') open.pop();
      else if (character === '{' && text[at - 1] === '$') open.push('{');
    } else if (character === '}') open.pop();
    else if (character === '{' || character === '`') open.push(character);
    if (!open.length) return text.slice(start, at + 1);
  }
  return undefined;
}

/** Spells a string in one way, whichever quotes it had. */
function stringToken(raw: string, syntax: Syntax): Token {
  const [, letters = '', quote = '', body = ''] = /^(\w*)("""|'''|["'`])([\s\S]*)\2$/.exec(raw) ?? [];
  if (!syntax.eitherQuote || !quote) return { kind: 'string', text: raw };
  const prefix = letters.toLowerCase().replace('u', '');
  const isRuby = Boolean(syntax.keywordBlocks);
  if (isRuby && quote === "'" && /\\|#\{/.test(body)) return { kind: 'string', text: raw };
  const interpolates =
    prefix.includes('f') || (quote === '`' && body.includes('${')) || (isRuby && body.includes('#{'));
  const plain = prefix.includes('r')
    ? body
    : body.replace(/\\([\s\S])/g, (all, next) => (/["'`]/.test(next) ? next : all));
  return { kind: interpolates ? 'template' : 'string', text: `${prefix}"${plain}"` };
}

/** Never fails: what it doesn't know is a mark. Comments are left out. */
export function tokenize(source: string, syntax: Syntax): Token[] {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n/g, '\n');
  const tokens: Token[] = [];
  const heredocs: { token: Token; last: string }[] = [];
  let at = 0;
  let lineStart: number | undefined = 0;
  let previousEnd = -1;

  const take = (raw: string, token: Token) => {
    token.indent = lineStart === undefined ? undefined : at - lineStart;
    token.touching = previousEnd === at;
    tokens.push(token);
    lineStart = undefined;
    at += raw.length;
    previousEnd = at;
    return token;
  };
  const literal = () => {
    if (syntax.templates && text[at] === '`') return templateAt(text, at);
    const isRegex = syntax.regexLiterals && text[at] === '/' && BEFORE_REGEX.test(tokens.at(-1)?.text ?? ';');
    return matchAt(isRegex ? REGEX : syntax.string, text, at)?.[0];
  };
  const nextLine = () => {
    at++;
    for (const { token, last } of heredocs.splice(0)) {
      const body = matchAt(new RegExp(`(?:.*\\n)*?[ \\t]*${last}(?:\\n|$)`, 'y'), text, at)?.[0] ?? '';
      token.text += `\n${body.trimEnd()}`;
      at += body.length;
    }
    lineStart = at;
  };

  while (at < text.length) {
    at += matchAt(SPACE, text, at)?.[0].length ?? 0;
    if (at === text.length) break;
    if (text[at] === '\n') {
      nextLine();
      continue;
    }
    const comment = matchAt(syntax.comment, text, at)?.[0];
    if (comment) {
      if (syntax.directive?.test(comment))
        take(comment, { kind: 'directive', text: comment.replace(/\s+/g, ' ').trim() });
      else at += comment.length;
      continue;
    }
    const heredoc = matchAt(syntax.heredoc, text, at);
    if (heredoc) {
      heredocs.push({ token: take(heredoc[0], { kind: 'string', text: heredoc[0] }), last: heredoc[1] ?? '' });
      continue;
    }
    const string = literal();
    const word = string ? undefined : matchAt(syntax.word, text, at)?.[0];
    const raw = string ?? word ?? matchAt(MARK, text, at)?.[0] ?? text.charAt(at);
    take(raw, string ? stringToken(string, syntax) : { kind: word ? 'word' : 'mark', text: raw });
  }
  return tokens;
}
