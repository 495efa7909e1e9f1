import { isRecord } from '../json.ts';
import { encoded, spelled } from './encodings.ts';
import { isSecretName } from './names.ts';
import { REDACTED, replaceSpans, type Span, spanOf } from './spans.ts';

const MAX_PASSWORDS = 128;
const MAX_DRAFTS = 32;

/** A longer one, such as a pasted key, is looked for in pieces. */
const PIECE_LENGTH = 96;

/** So much of a password counts as one where a text was cut. */
const MIN_REMNANT = 3;

/** Tiller's own ids and names, which callers go on with and no password may change. */
const OWN_FIELDS = new Set(
  `actionId bundleId callId decisionId deviceId factCursor file frame navigationId nextCursor nodeRef packageName path
  platform provider requestId runtimeEpoch serial sessionId targetId watermarkCursor webViewId`.split(/\s+/),
);

/** Where typed text travels as a value, and where it is written among other words. */
const DATA_FIELDS = /^(?:actual|href|source|typed|url|value|(?:request|response)(?:Body|Headers))$/;
const LOG_FIELDS = /^(?:goal|output|reason|diagnostics)$/;

/** A page's own `prose`, `data` that a request or a field holds, or a line of a `log`. */
type TextKind = 'prose' | 'data' | 'log';

/** Nothing else on a page or in a request would be the same by chance. */
const isDistinctive = (password: string) =>
  /^\p{L}+$/u.test(password) ? password.length >= 8 && !isSecretName(password) : password.length >= 4;

const asWord = (pattern: string) =>
  String.raw`(?:(?<![A-Za-z0-9])|(?<=%(?:25)?[\dA-F]{2}|\\[nt]))(?:${pattern})(?![A-Za-z0-9])`;

/** The whole of a value in a URL, a form, JSON or XML, and not the name of one. */
const asValue = (pattern: string) =>
  String.raw`(?<=^|[=>\n]|%3D|%22|["']|:\s?)(?<!\b(?:name|type|id|for|class)=\\?["'])(?:${pattern})` +
  String.raw`(?=$|[&#;@<\r\n,}]|%26|(?:\\*["']|%22)(?!\s*:|%3A))`;

function patternsFor(password: string, kind: TextKind): string[] {
  const pattern = spelled(password);
  if (isDistinctive(password))
    return [password.length < 6 || /^\d+$/.test(password) ? asWord(pattern) : pattern, ...encoded(password)];
  if (kind === 'prose') return [];
  const isLogged = kind === 'log' && password.length >= 3 && !isSecretName(password);
  return [isLogged ? asWord(pattern) : asValue(pattern), ...encoded(password)];
}

/**
 * What was typed into password fields, and the masking of it however it is encoded. One that is short or a plain word
 * is masked only where it is a whole value, or a word of a log: elsewhere that would spoil the text, and give it away.
 */
export class TypedPasswords {
  #passwords: string[] = [];
  /** What fields held on the way, which a page may have sent off key by key. */
  #drafts: string[] = [];
  #patterns: Partial<Record<TextKind, RegExp>> = {};

  constructor(passwords: Iterable<string> = []) {
    for (const password of passwords) this.add(password);
  }

  get isEmpty(): boolean {
    return this.#passwords.length === 0;
  }

  has(password: string): boolean {
    return this.#passwords.includes(password);
  }

  /** `draft` is what the same field held a key earlier, and was no finished password. */
  add(password: string, draft?: string): void {
    const at = draft === undefined ? -1 : this.#passwords.lastIndexOf(draft);
    const [dropped] = at < 0 ? [] : this.#passwords.splice(at, 1);
    if (dropped && dropped.length >= 6 && /\P{L}/u.test(dropped))
      this.#drafts = [...this.#drafts, dropped].slice(-MAX_DRAFTS);
    // It may be there twice, so that a later field's draft doesn't take a finished password with it.
    if (password.trim() && this.#passwords.filter((other) => other === password).length < 2)
      this.#passwords = [...this.#passwords, password].slice(-MAX_PASSWORDS);
    this.#patterns = {};
  }

  maskText(text: string, kind: TextKind): string {
    if (this.isEmpty) return text;
    this.#patterns[kind] ??= this.#patternFor(kind);
    const masked = replaceSpans(text, [...text.matchAll(this.#patterns[kind])].map(spanOf), REDACTED);
    if (!masked.includes('…')) return masked;
    return this.#passwords
      .filter(isDistinctive)
      .reduce((rest, password) => replaceSpans(rest, remnantSpans(rest, password), REDACTED), masked);
  }

  /** A copy of JSON data with each text masked as its field's name calls for. */
  mask<T>(value: T): T {
    const visit = (part: unknown, kind: TextKind): unknown => {
      if (typeof part === 'string') return this.maskText(part, kind);
      if (Array.isArray(part)) return part.map((item) => visit(item, kind));
      if (!isRecord(part)) return part;
      const isLog = 'level' in part || 'lineCount' in part;
      const kindOf = (name: string) =>
        DATA_FIELDS.test(name) ? 'data' : LOG_FIELDS.test(name) || (isLog && name === 'text') ? 'log' : kind;
      const fields = Object.entries(part).map(([name, it]) => [
        name,
        OWN_FIELDS.has(name) ? it : visit(it, kindOf(name)),
      ]);
      return Object.fromEntries(fields);
    };
    return this.isEmpty ? value : (visit(value, 'prose') as T);
  }

  #patternFor(kind: TextKind): RegExp {
    const all = new Set([...this.#passwords, ...this.#drafts].flatMap((it) => [it, it.trim()]).flatMap(piecesOf));
    const longestFirst = [...all].sort((a, b) => b.length - a.length);
    // The mask itself comes first, so that masking twice changes nothing.
    return new RegExp(
      [String.raw`\[redacted\]`, ...longestFirst.flatMap((it) => patternsFor(it, kind))].join('|'),
      'g',
    );
  }
}

function piecesOf(password: string): string[] {
  const characters = [...password];
  const count = Math.ceil(characters.length / PIECE_LENGTH);
  const edge = (index: number) => Math.round((index * characters.length) / count);
  return Array.from({ length: count }, (_, index) => characters.slice(edge(index), edge(index + 1)).join(''));
}

/** The start of a password before an ellipsis, and its end after one. */
function remnantSpans(text: string, password: string): Span[] {
  return [...text.matchAll(/…/g)].flatMap(({ index: at }) => {
    const spans: Span[] = [];
    for (let length = MIN_REMNANT; length <= password.length; length++) {
      if (text.endsWith(password.slice(0, length), at)) spans.push([at - length, at]);
      if (text.startsWith(password.slice(-length), at + 1)) spans.push([at + 1, at + 1 + length]);
    }
    return spans;
  });
}

/** Those of the one browser or device that a host process serves. All that leaves the host is masked with them. */
export const hostPasswords = new TypedPasswords();
