import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/sandbox.ts';
import { findingsOn } from '../../support/setup.ts';
import type { Client } from './client.ts';
import type { ModelRequest } from './model.ts';

export const clientFindings = ({ box, profile }: Client) => findingsOn(box, profile.id);

/** How often a request lists each skill: by its description, or in Codex by its path alone. */
export function skillsOffered({ raw }: ModelRequest): Record<string, number> {
  const descriptionOf = (name: string) =>
    /^description: (.{40})/m.exec(readFileSync(join(ROOT, 'skills', name, 'SKILL.md'), 'utf8'))?.[1] ?? '';
  const count = (text: string) => raw.split(text).length - 1;
  const names = readdirSync(join(ROOT, 'skills')).filter((name) => !name.startsWith('.'));
  return Object.fromEntries(names.map((name) => [name, count(descriptionOf(name)) || count(`/${name}/SKILL.md`)]));
}
