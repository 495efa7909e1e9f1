import { isRecord, mapTexts, sortedJson } from '../core/json.ts';
import { holdsSecret, isSecretName, MASK, maskSecrets } from '../core/redaction/index.ts';
import type { Check } from './goal.ts';

/** Masks what a command printed before it goes into a goal's record. */
export function maskOutput(output: string, known: readonly string[]): string {
  return maskSecrets(output, { known, isOutput: true });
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
