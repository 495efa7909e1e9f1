import { isRecord } from '../../core/json.ts';
import { maskKeys } from '../../core/keys.ts';

export const REDACTED = '[redacted]';

const NAME = '(?:passw(?:or)?d|secret|token|api[-_]?key|authorization|cookie)';
const SECRET_NAME = new RegExp(`${NAME}$`, 'i');

/** The same names inside a text: a JSON body, a form, a URL's query. */
const IN_TEXT = new RegExp(`(${NAME}"\\s{0,3}:\\s{0,3}")(?:[^"\\\\]|\\\\.)+|(${NAME}=)[^&\\s"'#]+`, 'gi');

/** Fields that an operation's state is read back from. A password that is a common word must not change them. */
const OUR_OWN = new Set(
  'action agentDecision callId command decisionId file platform provider requestId role scope sessionId targetId verdict'.split(
    ' ',
  ),
);

/** Nothing shorter is a key, or a name with its value. */
const MIN_SECRET_LENGTH = 7;

/** A copy with no passwords, tokens or keys. `known` are secrets that have no telling shape, such as what was typed. */
export function redact<T>(value: T, known: readonly string[] = []): T {
  const wholeWords = known.map(
    (secret) =>
      new RegExp(`(?<![\\p{L}\\p{N}])${secret.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}(?![\\p{L}\\p{N}])`, 'gu'),
  );
  const inText = (text: string) => {
    const plain = wholeWords.reduce((rest, secret) => rest.replace(secret, REDACTED), text);
    return plain.length < MIN_SECRET_LENGTH
      ? plain
      : maskKeys(plain).replace(IN_TEXT, (_, json, form) => (json ?? form) + REDACTED);
  };
  const visit = (part: unknown): unknown => {
    if (typeof part === 'string') return inText(part);
    if (Array.isArray(part)) return part.map(visit);
    if (!isRecord(part)) return part;
    // A stored item names itself in `key`, and every cookie may be a login.
    const isSecretItem = part.area === 'cookie' || (typeof part.key === 'string' && SECRET_NAME.test(part.key));
    const isSecret = (name: string) => SECRET_NAME.test(name) || (name === 'value' && isSecretItem);
    return Object.fromEntries(
      Object.entries(part).map(([name, field]) => [
        name,
        typeof field !== 'string'
          ? visit(field)
          : isSecret(name)
            ? REDACTED
            : OUR_OWN.has(name)
              ? maskKeys(field)
              : inText(field),
      ]),
    );
  };
  return visit(value) as T;
}
