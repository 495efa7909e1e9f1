import { join } from 'node:path';
import { readText, replaceFile } from '../../core/files.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import script from './no-editor.sh';

export const NO_EDITOR_FILE = 'no-editor.sh';

/** Git's own variables outrank `core.editor` and `sequence.editor`. */
const REPLACED = ['GIT_EDITOR', 'GIT_SEQUENCE_EDITOR', 'VISUAL', 'EDITOR'];

/** Without these, their programs turn to VISUAL or EDITOR. */
const REMOVED = ['GH', 'JJ', 'KUBE', 'PSQL', 'SOPS', 'SUDO', 'SVN', 'SYSTEMD'].map((tool) => `${tool}_EDITOR`);

/**
 * The variables that keep programs from opening an editor, but for one that the caller chose. The script is in a
 * folder that all sessions share, since a daemon or a spare session may use it after this one has closed.
 */
export function editorsOff(folder: string, chosen: Record<string, string>): Record<string, string | undefined> {
  const path = join(folder, NO_EDITOR_FILE);
  if (readText(path) !== script) replaceFile(path, script);
  return Object.fromEntries([
    ...REPLACED.map((name) => [name, chosen[name] ?? `/bin/sh ${shellQuote(path)} ${name}`]),
    ...[...REMOVED, 'HGEDITOR'].map((name) => [name, chosen[name]]),
  ]);
}

/** Whether a variable was set by `editorsOff`, in the session that a caller runs in. */
export function isEditorOff(name: string, value: string): boolean {
  return REPLACED.includes(name) && value.includes(`/${NO_EDITOR_FILE}`);
}
