import { isRecord } from '../json.ts';
import { maskSecretFields } from './fields.ts';
import { maskKeys } from './keys.ts';
import { isSecretName } from './names.ts';
import { maskSecrets } from './passwords.ts';
import { REDACTED } from './spans.ts';
import { TypedPasswords } from './typed-passwords.ts';

/** A Script's code, and the shell lines that it runs with what they print. */
const CODE_FIELDS = ['command', 'output', 'source'];

/** Nothing shorter is a key, or a name with its value. */
const MIN_SECRET_LENGTH = 4;

/** A copy with no passwords, tokens or keys. `typed` are those that have no telling shape or name. */
export function maskEvidence<T>(value: T, typed = new TypedPasswords()): T {
  const inText = (text: string, name: string) => {
    if (text.length < MIN_SECRET_LENGTH) return text;
    const rest = maskSecretFields(text);
    return CODE_FIELDS.includes(name) ? maskSecrets(rest, { isOutput: name === 'output' }) : maskKeys(rest);
  };
  const visit = (part: unknown, name = ''): unknown => {
    if (typeof part === 'string') return isSecretName(name) ? REDACTED : inText(part, name);
    if (Array.isArray(part)) return part.map((item) => visit(item));
    if (!isRecord(part)) return part;
    // A stored item names itself in `key`, and every cookie may be a login.
    const isSecretItem = part.area === 'cookie' || (typeof part.key === 'string' && isSecretName(part.key));
    const fields = Object.entries(part).map(([key, field]) => [
      key,
      visit(field, key === 'value' && isSecretItem ? 'secret' : key),
    ]);
    return Object.fromEntries(fields);
  };
  return visit(typed.mask(value)) as T;
}
