/** The words that name a secret wherever they stand. Every other pattern here builds on them. */
const SECRET = 'passw(?:or)?d|secret|token';

/** The names after which a random-looking value is a key. They are few, because a reply loses what they find. */
export const KEY_NAME = `${SECRET}|api_?-?key|secret(?:_access)?(?:_?key(?:_base)?)?`;

/** The XML elements that hold a secret. */
export const ELEMENT_NAME = `${SECRET}|passphrase|apiKey`;

/** These also count at the end of a longer word, as in PGPASSWORD. */
const WORD_ENDINGS = [
  SECRET,
  'passphrase|passcode|credentials?|authorization|cookie',
  '(?:api|access|private|secret)keys?',
  '(?:ssh|store|key|require|db|sql|root|admin|user|smtp|mail|ftp)(?:pass|pwd?)',
].join('|');

const WHOLE_WORDS = 'pass|pwd|pw|pat|psk|auth|pin|otp|cvv|cvc|dsn|webhook|salt|creds|mnemonic|jwt|sk';

/** A word of a name that makes its value a secret. */
const SECRET_WORD = new RegExp(String.raw`(?:${WORD_ENDINGS}|^(?:${WHOLE_WORDS}))\d*$`);

/** Names that test runners and parsers print before things that are no secret, as in `PASS: login` and `token: }`. */
export const AMBIGUOUS_NAME = /^(?:pass|auth|pin|pat|pw|token|salt|webhook|authorization|cookie)$/i;

/** What makes a `key` a secret, where a sort key or a cache key is none. */
const KEY_QUALIFIER = /^(?:api|access|private|secret|master|signing|encryption|license|account|app|client|session)$/;

/** A last word that makes the value a fact about a secret, as in PASSWORD_FILE. */
const DESCRIPTOR =
  /^(?:file|path|dir|sock|name|type|kind|mode|length|len|size|count|limit|ttl|expiry|expires|timeout|enabled|required|field|label|helper|method|provider|stdin|prompt|url|uri|endpoint|host|port|user|id|errors?|message|status|banner|consent|flow|policy|strength|rate|symbol)$/;

/** These end in such a word, and are secrets all the same. */
const SECRET_ENDING = /(?:webhook ur[il]|secret id)$/;

/** Whether a variable, a field, a header or a flag with this name holds a secret. */
export function isSecretName(name: string): boolean {
  if (name === 'PWD') return false;
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  if (!words) return false;
  if (DESCRIPTOR.test(words.at(-1) ?? '')) return SECRET_ENDING.test(words.join(' '));
  const isVariable = name === name.toUpperCase();
  const isSecretKey = (index: number) => index > 0 && (isVariable || KEY_QUALIFIER.test(words[index - 1] ?? ''));
  return words.some((word, index) => SECRET_WORD.test(word) || (/^keys?$/.test(word) && isSecretKey(index)));
}

const PROMPT = new RegExp(String.raw`(?:${SECRET}|passphrase|passcode|\bpin\b|api.?key).{0,80}[:?›»>] ?\**$`, 'i');

/** Whether the last thing on a screen is a question that a secret answers. */
export const asksForSecret = (screen: string) => PROMPT.test(screen);
