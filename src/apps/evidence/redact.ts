import { isRecord } from '../../core/json.ts';
import { maskKeys } from '../../core/secrets.ts';

export const REDACTED = '[redacted]';

const NAME = '(?:passw(?:or)?d|secret|token|api[-_]?key|authorization|cookie)';
const SECRET_NAME = new RegExp(`${NAME}$`, 'i');

/** The same names inside a text: a JSON body, a form, a URL's query. */
const IN_TEXT = new RegExp(`(${NAME}"\\s{0,3}:\\s{0,3}")(?:[^"\\\\]|\\\\.)+|(${NAME}=)[^&\\s"'#]+`, 'gi');

/** Fields that an operation's state is read back from, and that no password may change. */
const OUR_OWN = new Set(
  'action bundleId callId command decisionId deviceId file packageName platform provider requestId runtimeEpoch serial sessionId targetId'.split(
    ' ',
  ),
);

/** Where what was typed travels. */
const CARRIERS = new Set('actual requestBody responseBody typed url value'.split(' '));

/** Nothing shorter is a key, or a name with its value. */
const MIN_SECRET_LENGTH = 7;

/** A password such as "password" is also a word of the page. Taking it out there would spoil the record, and give it away. */
const isCommonWord = (secret: string) => /^(\p{L}{1,12}|.{1,5})$/u.test(secret);

/** A copy with no passwords, tokens or keys. `known` are secrets that have no telling shape, such as what was typed. */
export function redact<T>(value: T, known: readonly string[] = []): T {
  const inText = (text: string, name: string) => {
    const secrets = OUR_OWN.has(name) ? [] : known.filter((secret) => CARRIERS.has(name) || !isCommonWord(secret));
    const hide = (rest: string, secret: string) =>
      name === 'url' && isCommonWord(secret)
        ? rest.replaceAll(`=${secret}`, `=${REDACTED}`)
        : rest.replaceAll(secret, REDACTED);
    const plain = secrets.reduce(hide, text);
    if (plain.length < MIN_SECRET_LENGTH) return plain;
    return maskKeys(plain).replace(IN_TEXT, (_, json, form) => (json ?? form) + REDACTED);
  };
  const visit = (part: unknown, name = ''): unknown => {
    if (typeof part === 'string') return SECRET_NAME.test(name) ? REDACTED : inText(part, name);
    if (Array.isArray(part)) return part.map((item) => visit(item));
    if (!isRecord(part)) return part;
    // A stored item names itself in `key`, and every cookie may be a login.
    const isSecretItem = part.area === 'cookie' || (typeof part.key === 'string' && SECRET_NAME.test(part.key));
    const fields = Object.entries(part).map(([key, field]) => [
      key,
      visit(field, key === 'value' && isSecretItem ? 'secret' : key),
    ]);
    return Object.fromEntries(fields);
  };
  return visit(value) as T;
}
