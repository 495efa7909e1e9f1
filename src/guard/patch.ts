import type { EffectDetail } from './effects.ts';

/** What a patch in Codex's `apply_patch` format does. `locate` turns a name in it into a path. */
export function patchEffects(patch: string, locate: (name: string) => string): EffectDetail[] {
  const effects: EffectDetail[] = [];
  let current: { type: 'write'; path: string; content: string } | undefined;
  for (const line of patch.split(/\r?\n/)) {
    const [, verb, name = ''] = /^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/.exec(line) ?? [];
    if (verb === 'Delete File') {
      effects.push({ type: 'delete', path: locate(name.trim()) });
    } else if (verb) {
      current = { type: 'write', path: locate(name.trim()), content: '' };
      effects.push(current);
    } else if (current && line.startsWith('+')) {
      current.content += `${line.slice(1)}\n`;
    }
  }
  return effects;
}
