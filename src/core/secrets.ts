/** Keys and tokens that announce themselves by a prefix. */
const KNOWN_SHAPES = [
  /sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{20,}/,
  /sk-[A-Za-z0-9]{20,}/,
  /[sr]k_(?:live|test)_[A-Za-z0-9]{16,}/,
  /whsec_[A-Za-z0-9]{24,}/,
  /gh[pousr]_[A-Za-z0-9]{30,}/,
  /github_pat_\w{30,}/,
  /glpat-[\w-]{20,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /AIza[\w-]{35}/,
  /ya29\.[\w-]{30,}/,
  /xox[abeprs]-[\w-]{16,}/,
  /hooks\.slack\.com\/services\/T\w+\/B\w+\/\w{20,}/,
  /(?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}/,
  /xai-[A-Za-z0-9]{40,}/,
  /pypi-AgE[\w-]{40,}/,
  /SG\.[\w-]{20,}\.[\w-]{30,}/,
  /(?<![_-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}/,
  // A key in a program's strings, and one with fields before its body.
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s{1,3}[A-Z][\w-]{3,12}: .{1,80}){0,4}(?:(?:[\s"'`+,]|\\[rn]){1,60}[A-Za-z0-9/][A-Za-z0-9+/=]{39,})+(?:[\w+/=\s]|\\[rn])*/,
  // The header alone is what people search for, so it takes a body to make a key.
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+[A-Za-z0-9+/]{16,}(?:[\w+/=\s]|\\[rn])*/,
];

// A letter before a prefix makes it part of a word, unless that letter ends an escape such as \n.
const KNOWN = new RegExp(
  `(?:(?<![A-Za-z0-9])|(?<=\\\\[nt]))(?:${KNOWN_SHAPES.map(({ source }) => source).join('|')})`,
  'g',
);

/** A value that its place calls a secret: after a telling name, in an authorization header, or in a URL. */
const NAMED =
  /(?:(?:api_?-?key|secret(?:_access)?(?:_?key(?:_base)?)?|token|passw(?:or)?d)["']?\s{0,3}[=:]\s{0,3}["']?|bearer\s{1,3}|:\/\/[\w.-]{1,64}:)([\w+/=-]{20,}\(?)/gi;

/** What examples and templates put in a key's place: a row of x, some words, or a value that says so. */
const PLACEHOLDER = /[-_](x+|X+)$|^[a-z]+(-[a-z]{1,14}){4,}$|your[-_]|EXAMPLE$/;

/** Random text keeps changing between letters and digits, which names and placeholders don't. */
function looksRandom(value: string): boolean {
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

export function findKeys(text: string): string[] {
  const named = [...text.matchAll(NAMED)].map(([, value = '']) => value).filter(looksRandom);
  return [...(text.match(KNOWN) ?? []).filter((key) => !PLACEHOLDER.test(key)), ...named];
}

export function holdsKey(text: string): boolean {
  return findKeys(text).length > 0;
}

export function maskKeys(text: string): string {
  const MASK = '[key hidden]';
  return text
    .replace(KNOWN, (key) => (PLACEHOLDER.test(key) ? key : MASK))
    .replace(NAMED, (whole, value: string) => (looksRandom(value) ? whole.slice(0, -value.length) + MASK : whole));
}
