import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Origin } from '../../core/caller.ts';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { ifPresent, makePrivateFolder, PRIVATE_FILE, rewriteFile } from '../../core/files.ts';
import { parseJson } from '../../core/json.ts';
import { type Jsonc, parseJsonc } from '../../core/jsonc.ts';
import { setInJsonc } from '../../core/jsonc-edit.ts';
import { KEPT } from '../../core/settings.ts';
import { isFolder } from '../../process/programs.ts';
import { spellingsOf } from './keys.ts';
import type { Appearance, Preferences } from './preferences.ts';

/** An agent may change neither its guard, nor what Tiller later starts or types with the person's rights. */
const PERSON_ONLY = /^(?:guard\b|snapshots\b|copies\b|browser$|browser\.(?:path|args)\b|terminal$|terminal\.shell\b)/;

/** Nor may it give a key or a button an action that it would need consent for, since the person's press would do it. */
const PERSONS_ACTIONS =
  /terminal\.type|settings\.set|approval\.|confirm\.|review\.(?:merge|pr|put-back)|snapshots\.restore|setup\.run|editor\.reload/;

/** The keys whose value names a theme or a skin. */
export const NAMING_KEYS = new Map<string, 'theme' | 'skin'>([
  ['window.theme', 'theme'],
  ['theme', 'theme'],
  ['monitor.skin', 'skin'],
]);

const APPEARANCE_KEYS = {
  theme: ['settings.json', 'window.theme'],
  skin: ['settings.json', 'monitor.skin'],
  dock: ['buttons.json', 'side'],
} as const;

/** A value as it is typed on a command line: JSON, or else text. */
export function typedValue(text: string): unknown {
  const value = parseJson(text);
  return value === undefined ? text : value;
}

export function personOnly(what: string): TillerError {
  const message = `Tiller's guard refused to ${what}, which only the person may do. Nothing was changed, and confirm does not change this.`;
  return new TillerError('guard_refused', message, { kind: 'outside', what });
}

/** Changes one key of a settings file, unless the file is broken or the value wouldn't be taken. */
export function setPreference(preferences: Preferences, name: string, key: string, value: unknown, origin: Origin) {
  const file = preferences.file(name);
  const isMain = file.path === preferences.config.settings;
  const wouldRunAsPerson = file === preferences.agents || PERSONS_ACTIONS.test(JSON.stringify(value));
  if (origin === 'agent' && (wouldRunAsPerson || (isMain && PERSON_ONLY.test(key)))) throw personOnly(`set ${key}`);
  const path = file === preferences.keys ? [key] : key.split('.');
  if (path.some((part) => ['', '__proto__'].includes(part)))
    throw invalidArgument('key', 'is names with dots between, such as monitor.every.');
  if (path.length > 1 && file === preferences.dock)
    throw invalidArgument('key', 'is side or buttons. Give the list of buttons whole, as JSON.');

  if (isFolder(file.path)) throw new TillerError('settings_broken', `${file.path} is a folder, and not a file.`);
  const before = ifPresent(() => readFileSync(file.path)) ?? Buffer.alloc(0);
  const source = parseJsonc(before);
  if (source.mistake) {
    const message = `${file.path}: ${source.mistake}. It was left as it is. Mend it with \`tiller edit ${name}\`.`;
    throw new TillerError('settings_broken', message, { path: file.path });
  }
  const spellings = file === preferences.keys ? spellingsOf(key, source.root) : [];
  const paths = spellings.length > 0 ? spellings.map((chord) => [chord]) : [path];
  const after = paths.reduce<Buffer>((bytes, each) => setInJsonc(bytes, each, value), before);
  // An edit moves the lines below it.
  const problemsIn = (content: Jsonc) =>
    file.check(content).map((found) => found.replace(/^line [\d, ]+: | from line \d+/g, ''));
  const known = problemsIn(source);
  const kind = NAMING_KEYS.get(key);
  const problem =
    problemsIn(parseJsonc(after)).find((found) => !known.includes(found) || isAbout(found, key)) ??
    (kind && preferences.checkName(kind, String(value)));
  if (problem) {
    const message = `${basename(file.path)}: ${problem.replace(` ${KEPT}`, '')} Nothing was changed.`;
    throw new TillerError('invalid_setting', message, { field: 'value' });
  }
  makePrivateFolder(dirname(file.path));
  rewriteFile(file.path, after, PRIVATE_FILE);
  return { path: file.path, key, value };
}

function isAbout(problem: string, key: string): boolean {
  return `${key}.`.startsWith(`${problem.split(/:? /)[0]}.`) && !problem.includes(' is repeated');
}

/** A workspace that has a theme or a dock side of its own has that changed, and not everyone's. */
export function choose(preferences: Preferences, kind: Appearance, name: string, workspace: string, origin: Origin) {
  const isOwn = kind !== 'skin' && preferences.workspaces.find(workspace)?.[kind] !== undefined;
  const [file, key] = isOwn ? [`workspaces/${workspace}.json`, kind] : APPEARANCE_KEYS[kind];
  return setPreference(preferences, file, key, name, origin);
}
