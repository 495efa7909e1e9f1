import { isSecretName } from './passwords.ts';
import { REDACTED } from './secrets.ts';

const NAME = String.raw`[\w.$[\]%-]{2,80}`;

/** The ways in which a request names a value. Each match is the name and the value alone, and a cut value ends with the text. */
const FIELDS = [
  // JSON and the console's view of an object, and then JSON inside a JSON string.
  String.raw`(?<![\w.$%-])(?<name>[\w.$-]{2,80})"?\s{0,3}:\s{0,3}"(?<value>(?:[^"\\]|\\.)+)`,
  String.raw`\\"(?<name>${NAME})\\"\s{0,3}:\s{0,3}\\"(?<value>(?:[^"\\]|\\\\\\"|\\[^"])+)`,
  String.raw`"(?<name>${NAME})"\s{0,3}:\s{0,3}(?<value>\d{4,})`,
  // A form, a query, a fragment or a cookie.
  String.raw`(?<![\w.$[\]%-])(?<name>${NAME})=(?![=>])(?<value>[^&\s"'#;<?]+)`,
  String.raw`; name="(?<name>${NAME})"(?:\r\n[^\r\n]{1,200}){0,3}\r\n\r\n(?<value>[^\r\n]+)`,
  String.raw`<(?:\w{1,20}:)?(?<name>[\w-]{2,80})>(?<value>[^<]+)`,
].map((source) => new RegExp(source, 'g'));

const URL_PASSWORD = /(:\/\/[^\s:/@"]{0,100}:)[^\s/@"?#]{1,200}(?=@)/g;

/**
 * Masks the values of fields with secret names in a URL or a body. Unlike `maskSecrets` it goes by a request's
 * structure, so the text around them, which may be a page or a program, stays as it is.
 */
export function maskSecretFields(text: string): string {
  if (!/[=:>]/.test(text)) return text;
  const mask = (whole: string, ...rest: unknown[]) => {
    const { name, value } = rest.at(-1) as { name: string; value: string };
    if (/^(true|false)$/.test(value) || !isSecretName(name.replace(/%[\da-f]{2}/gi, ' '))) return whole;
    const lead = whole.slice(0, -value.length);
    return lead + (/:\s*$/.test(lead) ? `"${REDACTED}"` : REDACTED);
  };
  return FIELDS.reduce((rest, field) => rest.replace(field, mask), text.replace(URL_PASSWORD, `$1${REDACTED}`));
}
