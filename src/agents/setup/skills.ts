import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { hasCode } from '../../core/errors.ts';
import { listFolder, readText } from '../../core/files.ts';
import { launcherOf } from '../../core/launcher.ts';
import type { Client } from './clients.ts';
import { applyEdits, type Edit, planEdit, type SetupOptions } from './edit.ts';
import { folderOf } from './installed.ts';
import { wholeFile } from './whole-file.ts';

/**
 * Each client gets copies in a folder of its own, so that taking Tiller out of one leaves the others whole. `rival` is
 * the user's skill of that name in the folder that all clients but Claude Code share, which would be offered as well.
 */
export function skillsOf(client: Client, launcher: string, dist: string, env: NodeJS.ProcessEnv) {
  const home = env.HOME || homedir();
  const folder = client === 'vscode' ? resolve(home, '.copilot') : folderOf(client, env);
  const shipped = join(dist, '../skills');
  return listFolder(shipped).flatMap((name) => {
    const text = readText(join(shipped, name, 'SKILL.md'));
    if (text === undefined) return [];
    const entry = wholeFile({ at: `skill ${name}`, launcher, words: '', text, comment: (line) => `<!-- ${line} -->` });
    const shared = resolve(home, '.agents/skills', name, 'SKILL.md');
    const rival = client !== 'claude' && existsSync(shared) ? shared : undefined;
    return { name, path: join(folder, 'skills', name, 'SKILL.md'), entries: [entry], rival };
  });
}

/** The server and the hooks work without a skill, so one that can't be installed is only a note. */
export function setUpSkills(options: SetupOptions): { edits: Edit[]; notes: string[] } {
  const { client, config, dist, env, dryRun, remove } = options;
  const edits: Edit[] = [];
  const notes: string[] = [];
  for (const { path, entries, rival } of skillsOf(client, launcherOf(config), dist, env)) {
    try {
      const edit = planEdit(path, entries, options);
      if (rival && edit.absent.length > 0 && !remove) {
        notes.push(`Your own skill ${rival} is used in place of Tiller's.`);
        continue;
      }
      if (!dryRun) applyEdits([edit], options);
      if (edit.kept.length > 0) notes.push(`The skill ${path} is your own or edited, and stays as it is.`);
      edits.push(edit);
    } catch (error) {
      if (!hasCode(error, 'client_file_invalid', 'client_file_unusable')) throw error;
      notes.push(`The skill ${path} can't be read or written, and stays as it is.`);
    }
  }
  return { edits, notes };
}
