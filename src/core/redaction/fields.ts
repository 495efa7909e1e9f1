import { isSecretName } from './names.ts';
import { endSpanOf, REDACTED, replaceSpans, type Span } from './spans.ts';

const NAME = String.raw`[\w.$[\]%-]{2,80}`;

const JSON_NUMBER = String.raw`"(?<name>${NAME})"\s{0,3}:\s{0,3}(?<value>\d{4,})`;

/** The ways in which a request names a value. Each match is the name and the value alone, and a cut value ends with the text. */
const FIELDS = [
  // JSON and the console's view of an object, and then JSON inside a JSON string.
  String.raw`(?<![\w.$%-])(?<name>[\w.$-]{2,80})"?\s{0,3}:\s{0,3}"(?<value>(?:[^"\\]|\\.)+)`,
  String.raw`\\"(?<name>${NAME})\\"\s{0,3}:\s{0,3}\\"(?<value>(?:[^"\\]|\\\\\\"|\\[^"])+)`,
  JSON_NUMBER,
  // A form, a query, a fragment or a cookie.
  String.raw`(?<![\w.$[\]%-])(?<name>${NAME})=(?![=>])(?<value>[^&\s"'#;<?]+)`,
  String.raw`; name="(?<name>${NAME})"(?:\r\n[^\r\n]{1,200}){0,3}\r\n\r\n(?<value>[^\r\n]+)`,
  String.raw`<(?:\w{1,20}:)?(?<name>[\w-]{2,80})>(?<value>[^<]+)`,
].map((source) => ({ pattern: new RegExp(source, 'g'), marker: source === JSON_NUMBER ? `"${REDACTED}"` : REDACTED }));

const URL_PASSWORD = /:\/\/[^\s:/@"]{0,100}:([^\s/@"?#]{1,200})(?=@)/g;

/**
 * Masks the values of fields with secret names in a URL or a body. Unlike `maskSecrets` it goes by a request's
 * structure, so the text around them, which may be a page or a program, stays as it is.
 */
export function maskSecretFields(text: string): string {
  if (!/[=:>]/.test(text)) return text;
  const inUrls = [...text.matchAll(URL_PASSWORD)].map((match) => endSpanOf(match, match[1]));
  return FIELDS.reduce(
    (rest, { pattern, marker }) => replaceSpans(rest, fieldSpans(rest, pattern), marker),
    replaceSpans(text, inUrls, REDACTED),
  );
}

function fieldSpans(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const { name = '', value = '' } = match.groups ?? {};
    const isSecret = !/^(true|false)$/.test(value) && isSecretName(name.replace(/%[\da-f]{2}/gi, ' '));
    return isSecret ? [endSpanOf(match, value)] : [];
  });
}
