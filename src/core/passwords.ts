import { keySpans, MASK, maskSpans, type Span } from './secrets.ts';

/** A word of a name that makes its value a secret, also at the end of a longer word, as in PGPASSWORD. */
const SECRET_WORD =
  /(?:passw(?:or)?d|passphrase|passcode|secret|token|credentials?|authorization|cookie|(?:api|access|private|secret)key|(?:ssh|store|key|require)pass)\d*$|^(?:pass|pwd|pw|pat|psk|auth|pin|otp|cvv|cvc|dsn|webhook|salt)\d*$/;

/** What makes a `key` a secret, where a sort key or a cache key is none. */
const KEY_QUALIFIER = /^(?:api|access|private|secret|master|signing|encryption|license|account|app|client|session)$/;

/** A last word that makes the value a fact about a secret, as in PASSWORD_FILE. */
const DESCRIPTOR =
  /^(?:file|path|dir|sock|name|type|kind|mode|length|len|size|count|limit|ttl|expiry|expires|timeout|enabled|required|field|label|header|helper|method|provider|stdin|prompt|url|uri|endpoint|host|port|user|id)$/;

/** Whether a variable, a field, a header or a flag with this name holds a secret. */
export function isSecretName(name: string): boolean {
  if (name === 'PWD') return false;
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  if (!words || DESCRIPTOR.test(words.at(-1) ?? '')) return false;
  const isVariable = name === name.toUpperCase();
  const isSecretKey = (index: number) => index > 0 && (isVariable || KEY_QUALIFIER.test(words[index - 1] ?? ''));
  return words.some((word, index) => SECRET_WORD.test(word) || (word === 'key' && isSecretKey(index)));
}

/** A password such as "postgres" is also an ordinary word. Masking it there would spoil the text, and give it away. */
export const isCommonWord = (secret: string) => /^(\p{L}{1,12}|.{1,5})$/u.test(secret);

export interface MaskOptions {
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
    ...PLACES.flatMap((it) => groupSpans(text, it)),
  ];
  return maskSpans(text, [
    ...keySpans(text),
    ...passwords.filter(([start, end]) => end > start && !isStandIn(text, start, end)),
    ...known.filter((secret) => secret && !isCommonWord(secret)).flatMap((secret) => occurrences(text, secret)),
  ]);
}

export const holdsSecret = (text: string) => maskSecrets(text) !== text;

/** A variable, a placeholder, a piece of code or a plain fact, where a secret could have stood. */
const STAND_IN =
  /^(?:\$[A-Z_]+\d?$|\$[a-z_]+$|\$[({]|\{\{|[[{(]\W*$|<[\w -]+>$|\*+$|(?:process\.env|os\.environ|ctx|this|self)[.[]|(?:true|false|null|none|undefined|yes|no|string|required)[,;]?$)/;

function isStandIn(text: string, start: number, end: number): boolean {
  return STAND_IN.test(text.slice(start, end)) || [MASK, '[redacted]'].some((mask) => text.startsWith(mask, start));
}

/** A value in quotes, which may be escaped ones, or one shell word. */
const VALUE = String.raw`(?:\\"((?:(?!\\").){0,2000})\\"|"((?:[^"\\]|\\.){0,2000})"|'([^']{0,2000})'|((?:\\ |\S)+))`;

const valueAfter = (lead: RegExp) => new RegExp(lead.source + VALUE, `dg${lead.flags}`);

/** The rest of one command, up to a flag. */
const ARGUMENTS = String.raw`\b(?:[^\n|;&]|\\\n){0,300}?\s`;

const flagOf = (programs: string, flag: string) => valueAfter(new RegExp(`\\b(?:${programs})${ARGUMENTS}${flag}`));

/** Places where a password stands without a name of its own. The secret is the group that took part. */
const PLACES = [
  /:\/\/[^\s:/@]{0,100}:(?!\d{1,5}[/?#])([^\s"'`@]{1,200}(?:@[^\s"'`@?=,]{0,200}){0,3})@/dg,
  /:\/\/([\w-]{16,200})@/dg,
  /\b(?:authorization|cookie)(?:\\?["'])?: ?(?:\\?["'])?(?:(?:Basic|Bearer|Digest|Token) )?((?:; |[^\s"'\\])+)/dgi,
  /\bBearer ([\w.~+/=-]*\d[\w.~+/=-]{6,})/dg,
  /\b(?:PASSWORD|IDENTIFIED(?: WITH \w+)? BY) '([^'\n]+)'/dgi,
  /<(?:password|passphrase|secret|token|apiKey)>([^<\n]+)</dgi,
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

const groupSpans = (text: string, place: RegExp) => [...text.matchAll(place)].map(groupSpan);

const VALUE_HERE = new RegExp(VALUE, 'dy');

function valueAt(text: string, index: number): Span {
  VALUE_HERE.lastIndex = index;
  const match = VALUE_HERE.exec(text);
  return match ? groupSpan(match) : [0, 0];
}

/** `--password x`, and `aws configure set aws_secret_access_key x`. */
function flagSpans(text: string): Span[] {
  return [...text.matchAll(/(?<!\S)(?:--?(?!-|no-)|(?:set|setenv|set -[gxU]+) )([\w.:/-]{2,80}) +(?![-<>|&;])/g)]
    .filter(([, name = '']) => isSecretName(name))
    .map(({ 0: flag, index }) => valueAt(text, index + flag.length));
}

const ASSIGNMENT = /(?<![\w.-])([\w.-]{2,80})((?:\\?["'])?\]?[ \t]{0,20}(?:=>|:=|=(?!=)|:(?![:/]))[ \t]{0,20})/g;

/** Names that test runners and parsers print before things that are no secret, as in `PASS: login` and `token: }`. */
const AMBIGUOUS_NAME = /^(?:pass|auth|pin|pat|pw|token|salt|webhook|authorization|cookie)$/i;

function assignedSpans(text: string, isOutput: boolean): Span[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ 0: lead, 1: name = '', 2: operator = '', index }): Span[] => {
    // `src/auth.ts:12` and `NAME= command` assign nothing.
    if (!isSecretName(name) || /^(?::|=[ \t]+)$/.test(operator)) return [];
    const from = index + lead.length;
    const [start, end] = valueAt(text, from);
    if (start !== from) return [[start, end]];
    const word = text.slice(start, end);
    const isProse = /^[ \t]*:/.test(operator) && (AMBIGUOUS_NAME.test(name) || /\.[a-z]{1,4}$/.test(name));
    if (isProse ? !/^token$/i.test(name) || !/\d.{6}|.{6}\d/.test(word) : /^pass$/i.test(name) && /^\d+\W*$/.test(word))
      return [];
    const before = text.slice(Math.max(0, index - 40), index);
    const isSettingsLine = isOutput && /(?:^|\n)[ \t]*(?:export )?$/.test(before);
    const rest = isSettingsLine ? (/^.*\S/.exec(text.slice(start, end + 200))?.[0] ?? word) : word;
    return [[start, start + lengthOfValue(rest, before.at(-1), operator)]];
  });
}

/** An unquoted value ends where the query, the connection string, the quotes or the JSON around it go on. */
function lengthOfValue(rest: string, opener: string | undefined, operator: string): number {
  const ending =
    opener === '?' || opener === '&'
      ? /[&#"'`]/
      : opener === ';'
        ? /[;"'`]/
        : /["']/.test(operator)
          ? /[,}\]]/
          : /&[\w.%-]+=|["'`][,;)}\]]*$/;
  return ending.exec(rest)?.index ?? rest.length;
}

function occurrences(text: string, secret: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + secret.length))
    spans.push([at, at + secret.length]);
  return spans;
}
