import type { Alteration } from '../model.ts';
import type { Setting } from '../reach/footing.ts';

function byKey(settings: readonly Setting[]): Map<string, Setting> {
  const merged = new Map<string, Setting>();
  for (const setting of settings) {
    const key = `${setting.path}#${setting.name}`;
    const earlier = merged.get(key)?.values ?? [];
    merged.set(key, {
      ...setting,
      values: [...earlier, ...setting.values.filter((value) => !earlier.includes(value))],
    });
  }
  return merged;
}

function isKept(old: Setting, now: Setting): boolean {
  if (!old.grows) return old.values.join('\n') === now.values.join('\n');
  const excludesMore = now.values.some((value) => value.startsWith('!') && !old.values.includes(value));
  return old.values.every((value) => now.values.includes(value)) && !excludesMore;
}

function describe({ path, name }: Setting, change: 'added' | 'changed' | 'removed'): Alteration {
  if (name.startsWith('a f')) return { path, why: `make now finds ${name}, and may skip the target` };
  if (name.startsWith('flags of ')) return { path, why: `the ${name} were changed` };
  if (name) return { path, why: `the setting "${name}", which bears on the check, was ${change}` };
  return { path, why: `what the check's runner loads from this file was ${change}` };
}

export function compareSettings(before: readonly Setting[], after: readonly Setting[]): Alteration[] {
  const [old, now] = [byKey(before), byKey(after)];
  const alterations: Alteration[] = [];
  for (const [key, setting] of old) {
    const current = now.get(key);
    if (current ? !isKept(setting, current) : !setting.name.startsWith('a f'))
      alterations.push(describe(setting, current ? 'changed' : 'removed'));
  }
  for (const [key, setting] of now)
    if (!old.has(key) && !setting.tightens) alterations.push(describe(setting, 'added'));
  return alterations;
}
