import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { quietly, readText } from '../core/files.ts';
import { exists } from '../core/paths.ts';
import { gitRootOf } from '../core/project-folders.ts';
import { holdsKey, MASK, maskKeys } from '../core/redaction/index.ts';
import { type Effect, readable } from './effects.ts';
import { ignoredAmong } from './ignored.ts';
import { type FenceContext, type PathClass, PathClassifier } from './path-classifier.ts';
import type { GuardSettings } from './settings.ts';

export interface Refusal {
  kind: 'outside' | 'delete' | 'key';
  /** The part of the command, or the file, that was refused. Keys in it are masked. */
  what: string;
  message: string;
}

type Objection = [kind: Refusal['kind'], reason: string];

const OWN_SETTINGS: Objection = [
  'outside',
  "it would change Tiller's own files or the guard's settings, which only the person may do",
];
const ASK = 'If it is needed, ask the person to do it';

/** The first effect that the rules forbid an agent, whatever it was told or has confirmed. */
export async function findRefusal(
  effects: readonly Effect[],
  rules: GuardSettings,
  fence: Omit<FenceContext, 'allow'>,
): Promise<Refusal | undefined> {
  if (effects.length === 0) return undefined;
  const newWorktrees = effects.flatMap((effect) =>
    effect.type === 'worktree' && !exists(effect.path) ? effect.path : [],
  );
  const classifier = new PathClassifier({
    ...fence,
    allow: [...rules.allow, ...newWorktrees.filter((path) => path.startsWith('/'))],
  });
  for (const effect of effects) {
    const objection = await objectTo(effect, rules, classifier, fence.project);
    if (!objection) continue;
    const what = maskKeys(readable(effect.what));
    return {
      kind: objection[0],
      what,
      message: maskKeys(`Tiller's guard refused \`${what}\`: ${readable(objection[1])}.`),
    };
  }
  return undefined;
}

async function objectTo(
  effect: Effect,
  rules: GuardSettings,
  classifier: PathClassifier,
  project: string,
): Promise<Objection | undefined> {
  if (effect.type === 'guard-change') return OWN_SETTINGS;
  if (effect.type === 'discard' && rules.neverDelete && !classifier.isScratch(effect.path))
    return ['delete', `it discards work, and guard.neverDelete is on. ${ASK}`];
  if (effect.type !== 'write' && effect.type !== 'delete') return undefined;

  const deletes = effect.type === 'delete';
  for (const place of classifier.placesOf(effect.path, deletes || effect.entry === true)) {
    const { path, zone } = place;
    if (zone === 'tiller') return OWN_SETTINGS;
    if (zone === 'outside' && rules.fence) {
      return [
        'outside',
        `it would ${deletes ? 'delete' : 'write'} ${path}, outside the project ${project}. ${ASK} or to add the path to guard.allow`,
      ];
    }
    if (deletes && zone === 'unknown' && (rules.fence || rules.neverDelete)) {
      return [
        rules.neverDelete ? 'delete' : 'outside',
        "the path that it would delete can't be worked out. Write the path out in the command",
      ];
    }
    if (deletes && zone !== 'scratch' && rules.neverDelete) {
      return ['delete', `it would delete ${path}, and guard.neverDelete is on. Move it aside instead. ${ASK}`];
    }
    if (!deletes && rules.keys && effect.content?.includes(MASK) && !mayTakeMask(path)) {
      return [
        'key',
        `${MASK} is only what you are shown in a key's place, and writing it would lose the key. Change the other ` +
          'lines and leave that one alone, or have a command copy the value',
      ];
    }
    if (!deletes && rules.keys && holdsKey(effect.content ?? '') && !(await isSafeForKeys(place))) {
      return [
        'key',
        `it would write a key to ${path}, which git doesn't ignore. Keep keys in an ignored file such as .env`,
      ];
    }
  }
  return undefined;
}

/** A file that holds the mask already, as a saved report does, was shown as it is. */
function mayTakeMask(path: string): boolean {
  if (/^\/dev\/(null|tty|std(out|err))$/.test(path)) return true;
  return quietly(() => statSync(path).isFile() && readText(path)?.includes(MASK)) === true;
}

async function isSafeForKeys({ path, zone }: PathClass): Promise<boolean> {
  if (zone === 'scratch') return true;
  return gitRootOf(path)
    ? (await ignoredAmong([path], { areFiles: true })).has(path)
    : /^\.env(?!\.(example|sample))/.test(basename(path));
}
