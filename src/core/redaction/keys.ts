import { mapTexts } from '../json.ts';
import { KEY_NAME } from './names.ts';
import { endSpanOf, MASK, replaceSpans, type Span, spanOf } from './spans.ts';

type Shape = readonly [prefix: RegExp, rest: RegExp];

/** Keys and tokens that announce themselves by a prefix. */
const KNOWN_SHAPES: Shape[] = [
  [/sk-/, /(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{20,}|[A-Za-z0-9]{20,}/],
  [/[sr]k_/, /(?:live|test)_[A-Za-z0-9]{16,}/],
  [/whsec_/, /[A-Za-z0-9]{24,}/],
  [/gh[pousr]_/, /[A-Za-z0-9]{30,}/],
  [/github_pat_/, /\w{30,}/],
  [/glpat-/, /[\w-]{20,}/],
  [/A[KS]IA/, /[A-Z0-9]{16}\b/],
  [/AIza/, /[\w-]{35}/],
  [/ya29\./, /[\w-]{30,}/],
  [/xox[abeprs]-/, /[\w-]{16,}/],
  [/hooks\.slack\.com\/services\//, /T\w+\/B\w+\/\w{20,}/],
  [/npm_|hf_|gsk_|dop_v1_|shpat_/, /[A-Za-z0-9]{30,}/],
  [/xai-/, /[A-Za-z0-9]{40,}/],
  [/pypi-AgE/, /[\w-]{40,}/],
  [/SG\./, /[\w-]{20,}\.[\w-]{30,}/],
  [/eyJ/, /(?<![_-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}/],
];

const PRIVATE_KEY_SHAPES: Shape[] = [
  // A key in a program's strings, and one with fields before its body.
  [
    /-----BEGIN /,
    /[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s{1,3}[A-Z][\w-]{3,12}: .{1,80}){0,4}(?:(?:[\s"'`+,]|\\[rn]){1,60}[A-Za-z0-9/][A-Za-z0-9+/=]{39,})+(?:[\w+/=\s]|\\[rn])*/,
  ],
  // The header alone is what people search for, so it takes a body to make a key.
  [/-----BEGIN /, /[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+[A-Za-z0-9+/]{16,}(?:[\w+/=\s]|\\[rn])*/],
];

const SHORTEST_KEY = 20;

/** A letter before a prefix makes it part of a word, unless that letter ends an escape: `\n`, `%20` or a colour. */
const WORD_START = /(?<![A-Za-z0-9])|(?<=\\[nt]|%[\dA-F]{2}|\[[\d;]{0,20}[mK])/.source;

/** Looks for the prefixes alone first, which lets V8 skip most of a text. */
function finderOf(shapes: Shape[]): (text: string) => Span[] {
  const prefixes = new RegExp(shapes.map(([prefix]) => prefix.source).join('|'), 'g');
  // V8 runs out of stack when an open count such as {20,} matches megabytes.
  const sources = shapes.map(([prefix, rest]) => `(?:${prefix.source})(?:${rest.source.replaceAll(',}', ',65536}')})`);
  const key = new RegExp(`(?:${WORD_START})(?:${sources.join('|')})`, 'y');
  return (text) => {
    const spans: Span[] = [];
    for (let found = prefixes.exec(text); found; found = prefixes.exec(text)) {
      key.lastIndex = found.index;
      const match = key.exec(text);
      if (match && !PLACEHOLDER.test(match[0])) spans.push(spanOf(match));
      prefixes.lastIndex = match ? key.lastIndex : found.index + 1;
    }
    return spans;
  };
}

const findTokens = finderOf(KNOWN_SHAPES);
const findKnown = finderOf([...KNOWN_SHAPES, ...PRIVATE_KEY_SHAPES]);

/** A value that its context calls a secret: after a telling name, in an authorization header, or in a URL. */
const NAMED = new RegExp(
  String.raw`(?:(?:${KEY_NAME})["']?\s{0,3}[=:]\s{0,3}["']?|bearer\s{1,3}|://[\w.-]{1,64}:)([\w+/=-]{20,65536}\(?)`,
  'gi',
);

/** What examples and templates put in a key's place: a row of x, some words, or a value that says so. */
const PLACEHOLDER = /[-_](x+|X+)$|^[a-z]+(-[a-z]{1,14}){4,}$|your[-_]|EXAMPLE$/;

/** Random text keeps changing between letters and digits, which names and placeholders don't. */
export function looksRandom(value: string): boolean {
  if (value.endsWith('(') || PLACEHOLDER.test(value)) return false;
  const changes = value.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])/g)?.length ?? 0;
  const inWords = value.match(/[a-z]{4,}/g)?.join('').length ?? 0;
  return (
    /\d/.test(value) &&
    inWords < value.length / 2 &&
    changes >= value.length / 5 &&
    !/^[0-9a-f]{8}-[0-9a-f]{4}-/i.test(value)
  );
}

function findNamed(text: string): Span[] {
  return [...text.matchAll(NAMED)]
    .filter(([, value = '']) => looksRandom(value))
    .map((match) => endSpanOf(match, match[1]));
}

export function findKeys(text: string): string[] {
  return [...findKnown(text), ...findNamed(text)].map((span) => text.slice(...span));
}

export function holdsKey(text: string): boolean {
  return findKeys(text).length > 0;
}

/** ASCII as UTF-16 has it, in either byte order and at any offset, with a byte-order mark or without. */
const WIDE_RUNS = [/(?:[\t-~]\0){16,}/g, /(?:\0[\t-~]){16,}/g];

/** An encrypted PEM key or a PGP one has headers before its body, which `holdsKey` doesn't pass over. */
const KEY_WITH_HEADERS = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s+(?:Proc-Type|Version|Comment): /;

/** For a file of any kind and encoding, with one character for each of its bytes. */
export function bytesHoldKey(bytes: string): boolean {
  const runs = bytes.includes('\0') ? WIDE_RUNS.flatMap((pattern) => bytes.match(pattern) ?? []) : [];
  const wide = runs.map((run) => run.replaceAll('\0', '')).join('\0');
  return [bytes, wide].some((text) => holdsKey(text) || KEY_WITH_HEADERS.test(text));
}

export function maskKeys(text: string): string {
  return replaceSpans(text, keySpans(text), MASK);
}

/** A copy of JSON data with the keys in its texts masked. */
export function maskKeysIn<T>(value: T): T {
  return mapTexts(value, maskKeys);
}

/** Where the keys are, in no order. Of a private key that is each line of its body. */
export function keySpans(text: string): Span[] {
  return text.length < SHORTEST_KEY ? [] : [...findTokens(text), ...findNamed(text), ...privateKeySpans(text)];
}

/** Room between a private key's first line and its body, for fields such as `DEK-Info`. */
const HEADER_GAP = 240;

/** Room between two lines of the body, for what `grep -n`, a diff or a program's quotes put there. */
const LINE_GAP = 80;

/** A long run of base64, or a short one that is alone on the first line. It doesn't start inside a colour's code. */
const BODY_LINE =
  /(?:(?<![A-Za-z0-9/\\]|\x1b\[[\d;]{0,20})|(?<=\x1b\[[\d;]{0,20}[mK]))[A-Za-z0-9/][A-Za-z0-9+/=]{39,9999}|(?<=\\n)[A-Za-z0-9+/=]{40,9999}|(?<=^(?:\s|\\[rn]){1,8})[A-Za-z0-9+/=]{16,39}(?![A-Za-z0-9+/=])/g;

/** What is left for the body's last line: base64 at a line's end, after whatever a program has put before it. */
const LAST_LINE =
  /(?:(?<![A-Za-z0-9/\\]|\x1b\[[\d;]{0,20})|(?<=\\n|\x1b\[[\d;]{0,20}[mK]))[A-Za-z0-9/][A-Za-z0-9+/=]{3,38}(?=[ "'`+,$]{0,8}(?:[\r\n]|\\[rn])| +$)/g;

/** The lines that follow on from either edge of a private key, so that `head` and `tail` of one give nothing away. */
function privateKeySpans(text: string): Span[] {
  const edges = [...text.matchAll(/-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g)];
  return edges.flatMap((edge, index) => {
    const [start, end] = spanOf(edge);
    const [previous, next] = [edges[index - 1], edges[index + 1]];
    if (edge[1] === 'BEGIN') {
      const body = spansIn(text, end, next?.index ?? text.length, BODY_LINE);
      const isCutOff = (line: Span, at: number) => line[0] - (body[at - 1]?.[1] ?? end) > (at ? LINE_GAP : HEADER_GAP);
      const count = body.findIndex(isCutOff);
      return count === -1 ? body : body.slice(0, count);
    }
    const body = spansIn(text, previous ? spanOf(previous)[1] : 0, start, BODY_LINE);
    const rest = body.at(-1)?.[1];
    if (rest !== undefined && start - rest <= LINE_GAP * 3) body.push(...spansIn(text, rest, start, LAST_LINE));
    return body.slice(body.findLastIndex((line, at) => (body[at + 1]?.[0] ?? start) - line[1] > LINE_GAP) + 1);
  });
}

function spansIn(text: string, from: number, to: number, shape: RegExp): Span[] {
  return [...text.slice(from, to).matchAll(shape)].map(spanOf).map(([start, end]) => [from + start, from + end]);
}
