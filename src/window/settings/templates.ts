import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { makePrivateFolder, PRIVATE_FILE, rewriteFile } from '../../core/files.ts';
import type { Preferences } from './preferences.ts';

/** What each file is for, and a line to start from. */
const TEMPLATES: Record<string, [about: string, example: string]> = {
  'settings.json': ['The Settings view lists every key.', '"terminal": { "fontSize": 14 }'],
  'keys.json': [
    'A chord, and its action or null. `tiller actions` lists the actions.',
    '"ctrl+alt+m": "view.toggle:monitor"',
  ],
  'buttons.json': [
    "The dock's side, and its buttons in place of the usual ones.",
    '"side": "right", "buttons": [{ "id": "app", "icon": "page", "action": "page.open:3000" }]',
  ],
  'agents.json': [
    'How each agent is started, recognised and resumed.',
    '"aider": { "name": "Aider", "command": "aider", "process": ["aider"] }',
  ],
  themes: ['Colours, laid over those of a base.', '"base": "dark", "colors": { "accent": "#ff8800" }'],
  skins: [
    "The monitor's tiles: cpu, cores, mem, disk, net and procs.",
    '"panels": [{ "kind": "cpu" }, { "kind": "procs", "rows": 5 }]',
  ],
  workspaces: [
    "One window's folder, and its own theme and dock side.",
    '"folder": "~/shop", "theme": "light", "dock": "top"',
  ],
};

/** The path of a settings file, which is made if it isn't there. */
export function ensureSettingsFile(preferences: Preferences, name: string): string {
  const { path } = preferences.file(name);
  if (existsSync(path)) return path;
  const [about, example] =
    TEMPLATES[dirname(path) === preferences.config.path ? basename(path) : basename(dirname(path))] ?? [];
  makePrivateFolder(dirname(path));
  rewriteFile(path, Buffer.from(`// ${about}\n{\n  // ${example}\n}\n`), PRIVATE_FILE);
  return path;
}
