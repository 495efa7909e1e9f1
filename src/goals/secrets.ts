import { isRecord, mapTexts, sortedJson } from '../core/json.ts';
import { holdsSecret, isSecretName, MASK, maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import { lastBytes } from '../terminal/output/bytes.ts';
import type { Session } from '../terminal/session.ts';
import type { Check } from './entries.ts';

/** How much of a command's output goes into a goal's record. */
const SHOWN_BYTES = 2048;

/** More than is shown is masked first, so that the cut can't leave half a key. */
export const MASKED_BYTES = SHOWN_BYTES * 4;

/** The end of what a command printed, as a goal's record may hold it. */
export function shownOutput(output: string, known: readonly string[]): string {
  return lastBytes(maskSecrets(lastBytes(output, MASKED_BYTES), { known, isOutput: true }), SHOWN_BYTES);
}

/** The secret values that a session began with, and those that it has exported since. */
export function secretsOf({ shell, shellContext }: Session): string[] {
  return [shellContext.env, shell?.variables.environment ?? {}].flatMap(secretValuesOf);
}

/** The secrets among a Script check's inputs, at any depth, as pairs of a name and a value. */
export function secretInputsOf(check: Check): [name: string, value: string][] {
  const visit = (value: unknown, name: string, isSecret: boolean): [string, string][] => {
    if (isRecord(value) || Array.isArray(value))
      return Object.entries(value).flatMap(([key, part]) =>
        visit(part, `${name}.${key}`, isSecret || isSecretName(key)),
      );
    const isText = (typeof value === 'string' && value !== '') || typeof value === 'number';
    return isText && (isSecret || holdsSecret(`${value}`)) ? [[name, `${value}`]] : [];
  };
  return 'script' in check ? visit(check.script.inputs, 'inputs', false) : [];
}

/** A check as the journal may hold it, which goes into reports and backups. */
export function maskCheck(check: Check): Check {
  const secrets = secretInputsOf(check);
  const inputs = Object.fromEntries(secrets.map(([name]) => [name, MASK]));
  const known = secrets.map(([, value]) => value);
  const plain = 'script' in check && secrets.length > 0 ? { ...check, script: { ...check.script, inputs } } : check;
  const masked = mapTexts(plain, (text) => maskSecrets(text, { known }));
  return sortedJson(masked) === sortedJson(check) ? check : { ...masked, masked: true };
}
