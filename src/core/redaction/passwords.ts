import { keySpans, looksRandom } from './keys.ts';
import { AMBIGUOUS_NAME, ELEMENT_NAME, isSecretName } from './names.ts';
import { MASK, REDACTED, replaceSpans, type Span } from './spans.ts';

/** A password such as "postgres" is also an ordinary word. Masking it there would spoil the text, and give it away. */
const isCommonWord = (secret: string) => /^(\p{L}{1,12}|.{1,5})$/u.test(secret);

interface MaskOptions {
  /** Secrets that have no telling shape or name, such as the value of a variable. */
  known?: readonly string[];
  /** For a program's output, where `NAME=two words` is a line of a settings file and not the start of a command. */
  isOutput?: boolean;
}

/** Masks keys, and passwords in URLs, flags, assignments and headers. It errs towards masking, so it is for records. */
export function maskSecrets(text: string, { known = [], isOutput = false }: MaskOptions = {}): string {
  const passwords = [
    ...assignedSpans(text, isOutput),
    ...flagSpans(text),
    ...POSITIONAL.flatMap((it) => groupSpans(text, it)),
  ];
  const spans = [
    ...keySpans(text),
    ...passwords.filter(([start, end]) => end > start && !isPlaceholder(text, start, end)),
    ...known.filter((secret) => secret && !isCommonWord(secret)).flatMap((secret) => occurrences(text, secret)),
  ];
  return replaceSpans(text, spans, MASK);
}

export const holdsSecret = (text: string) => maskSecrets(text) !== text;

/** Anything more than a scheme, a host and a port may be a login, a webhook or a signed link. */
const TELLING_URL = /:\/\/(?![\w.[\]:-]*\/?$)/;

/** Whether a variable is better kept off the disk. A doubt counts, since the caller can supply it again. */
export function mayBeSecret(name: string, value: string): boolean {
  const isOpaque = /^[\w+=.:-][\w+/=.:-]{15,}$/.test(value) && looksRandom(value);
  return isSecretName(name) || isOpaque || TELLING_URL.test(value) || holdsSecret(`${name}=${value}`);
}

/** The values of the variables that are secret by their names. */
export function secretValuesOf(env: Readonly<Record<string, string>>): string[] {
  return Object.entries(env).flatMap(([name, value]) => (isSecretName(name) ? value : []));
}

/** A variable, a placeholder, a piece of code or a plain fact, where a secret could have stood. */
const NOT_A_SECRET =
  /^(?:\$[A-Z_]+\d?$|\$[a-z_]+$|\$[({]|\{\{|[[{(]\W*$|<[\w -]+>$|\*+$|(?:process\.env|os\.environ|ctx|this|self)[.[]|(?:true|false|null|none|undefined|yes|no|string|required)[,;]?$)/;

function isPlaceholder(text: string, start: number, end: number): boolean {
  return NOT_A_SECRET.test(text.slice(start, end)) || [MASK, REDACTED].some((mask) => text.startsWith(mask, start));
}

/** The quotes may be escaped ones. */
const QUOTED = String.raw`\\"((?:(?!\\").){0,2000})\\"|"((?:[^"\\]|\\.){0,2000})"|'([^']{0,2000})'`;

/** A value in quotes, or one shell word. */
const VALUE = String.raw`(?:${QUOTED}|((?:\\ |\S)+))`;

const valueAfter = (lead: RegExp) => new RegExp(lead.source + VALUE, `dg${lead.flags}`);

/** The rest of one command, up to a flag. */
const ARGUMENTS = String.raw`\b(?:[^\n|;&]|\\\n){0,300}?\s`;

const flagOf = (programs: string, flag: string) => valueAfter(new RegExp(`\\b(?:${programs})${ARGUMENTS}${flag}`));

/** Where a password stands without a name of its own. The secret is the group that took part. */
const POSITIONAL = [
  /:\/\/[^\s:/@]{0,100}:(?!\d{1,5}[/?#])([^\s"'`@]{1,200}(?:@[^\s"'`@?=,]{0,200}){0,3})@/dg,
  /:\/\/([\w-]{16,200})@/dg,
  // Go's MySQL driver has no scheme.
  /\w:([^\s:/"'`]{1,200})@(?:tcp|unix)\(/dg,
  /\b(?:authorization|cookie)(?:\\?["'])?: ?(?:\\?["'])?(?:(?:Basic|Bearer|Digest|Token) )?((?:; |[^\s"'\\])+)/dgi,
  /\bBearer ([\w.~+/=-]*\d[\w.~+/=-]{6,})/dg,
  /\b(?:PASSWORD|IDENTIFIED(?: WITH \w+)? BY) '([^'\n]+)'/dgi,
  new RegExp(`<(?:${ELEMENT_NAME})>([^<\\n]+)<`, 'dgi'),
  // .netrc, .pgpass and openssl.
  /\blogin \S+\s+password (\S+)/dg,
  /^[\w.*-]+:(?:\d+|\*):(?:[A-Za-z_][\w-]*|\*):(?:[A-Za-z_][\w-]*|\*):(\S+)$/dgm,
  /-pass(?:in|out|word)? pass:(\S+)/dg,
  /\s(?:-u|--user|--proxy-user)[ =]?["']?[^\s:$\d][^\s:]{0,100}:([^\s"']+)/dg,
  flagOf('mysql\\w*|mariadb[\\w-]*|7z|7za', '-p(?=\\S)'),
  flagOf('mongo\\w*|(?:docker|podman|helm registry|az|oc) login', '-p ?'),
  flagOf('redis-cli|valkey-cli', '-a '),
  flagOf('sqlcmd|zip|unzip|mosquitto_[ps]ub', '-P ?'),
  flagOf('ldap[a-z]+', '-w ?'),
  valueAfter(/\bsshpass -p ?/),
  new RegExp(
    String.raw`\b(?:echo|printf) (?:-n )?${VALUE} ?\|[^\n|]{0,200}(?:sudo -S|-stdin|--with-token|chpasswd)`,
    'dg',
  ),
];

function groupSpan({ indices }: RegExpExecArray): Span {
  return indices?.slice(1).find(Boolean) ?? [0, 0];
}

const groupSpans = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(groupSpan);

const VALUE_HERE = new RegExp(VALUE, 'dy');
const QUOTED_HERE = new RegExp(QUOTED, 'dy');

function valueAt(text: string, index: number, shape = VALUE_HERE): Span {
  shape.lastIndex = index;
  const match = shape.exec(text);
  return match ? groupSpan(match) : [0, 0];
}

/** A name that its value follows with no sign between them. */
const NAMES_BEFORE_VALUES = [
  /(?<!\S)(?:--?(?!-|no-)|(?:setenv|set -[gxU]+|ENV) )([\w.:/-]{2,80}) +(?![-<>|&;])/g,
  // `aws configure set aws_secret_access_key x`, but not the words "set cookie on login".
  /(?<!\S)set (?:(?<=config(?:ure)? set )|(?![a-z]+ [a-z]+ [a-z]))([\w.:/-]{2,80}) +(?![-<>|&;])/g,
  // PHP's constants, and a container's variables in Kubernetes.
  /\bdefine\( ?["'](\w{2,80})["'], ?/g,
  /\bname: ["']?(\w{2,80})["']?\s{1,40}value: /g,
];

function flagSpans(text: string): Span[] {
  return NAMES_BEFORE_VALUES.flatMap((lead) => [...text.matchAll(lead)])
    .filter(([, name = '']) => isSecretName(name))
    .map(({ 0: flag, index }) => valueAt(text, index + flag.length));
}

const ASSIGNMENT = /(?<![\w.-])([\w.-]{2,80})((?:\\?["'])?\]?[ \t]{0,20}(?:=>|:=|=(?!=)|:(?![:/]))[ \t]{0,20})/g;

function assignedSpans(text: string, isOutput: boolean): Span[] {
  let maskedUpTo = 0;
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ 0: lead, 1: name = '', 2: operator = '', index }): Span[] => {
    // `src/auth.ts:12` and `NAME= command` assign nothing.
    if (!isSecretName(name) || /^(?::|=[ \t]+)$/.test(operator)) return [];
    const start = index + lead.length;
    const quoted = valueAt(text, start, QUOTED_HERE);
    if (quoted[0] > start) return [quoted];
    // Reading on from every name in one long word would take quadratic time.
    if (start < maskedUpTo) return [];
    const rest = text.slice(start);
    const value = rest.slice(
      0,
      rest.search(endOfValue(text.slice(Math.max(0, index - 40), index), operator, isOutput)),
    );
    const [word = ''] = value.split(/\s/, 1);
    const isProse = /^[ \t]*:/.test(operator) && (AMBIGUOUS_NAME.test(name) || /\.[a-z]{1,4}$/.test(name));
    if (isProse ? !/^token$/i.test(name) || !/\d.{6}|.{6}\d/.test(word) : /^pass$/i.test(name) && /^\d+\W*$/.test(word))
      return [];
    if (!isPlaceholder(text, start, start + value.length)) maskedUpTo = start + value.length;
    return [[start, start + value.length]];
  });
}

const WORD_END = String.raw`(?<!\\) |[^\S ]|$`;
const LINE_END = String.raw`(?<![ \t])[ \t]*(?:[\r\n]|$)`;
const endingAt = (end: string) => new RegExp(String.raw`&[\w.%-]+=|["'\x60][,;)}\]]*(?:${end})|${end}`);

const VALUE_ENDS = {
  query: new RegExp(`[&#"'\`]|${WORD_END}`),
  connection: new RegExp(`[;"'\`]|${WORD_END}`),
  json: new RegExp(`[,}\\]]|${WORD_END}`),
  settings: endingAt(LINE_END),
  word: endingAt(WORD_END),
};

/** An unquoted value ends where the query, the connection string, the quotes or the JSON around it go on. */
function endOfValue(before: string, operator: string, isOutput: boolean): RegExp {
  if (/[?&]$/.test(before)) return VALUE_ENDS.query;
  if (before.endsWith(';')) return VALUE_ENDS.connection;
  if (/["']/.test(operator)) return VALUE_ENDS.json;
  return isOutput && /(?:^|\n)[ \t]*(?:export )?$/.test(before) ? VALUE_ENDS.settings : VALUE_ENDS.word;
}

function occurrences(text: string, secret: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + secret.length))
    spans.push([at, at + secret.length]);
  return spans;
}
