import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { quietly, readText } from '../core/files.ts';
import { exists } from '../core/paths.ts';
import { gitRootOf } from '../core/project-folders.ts';
import { holdsKey, MASK, maskKeys } from '../core/redaction/index.ts';
import { type Effect, readable } from './effects.ts';
import { ignoredAmong } from './ignored.ts';
import { type FenceContext, type PathClass, PathClassifier } from './path-classifier.ts';

export interface Refusal {
  kind: 'outside' | 'delete' | 'key' | 'rule';
  /** The setting behind it, or what stands in the place of one. */
  rule: string;
  /** The part of the command, or the file, that was refused. Keys in it are masked. */
  what: string;
  message: string;
}

type Objection = [kind: Refusal['kind'], reason: string, rule?: string];

const SETTINGS = {
  outside: 'guard.fence',
  delete: 'guard.neverDelete',
  key: 'guard.keys',
  rule: 'guard.refuseCommands',
};

const ASK = 'If it is needed, ask the person to do it';
const KEEP_KEYS = 'Keep keys in an ignored file such as .env';
const OWN_SETTINGS = "it would change Tiller's own files or the guard's settings, which only the person may do";
const PERSONS_ANSWER = 'only the person may give or take back an approval, in the window or in a terminal of their own';
const UNKNOWN_PATH = "the path that it would delete can't be worked out. Write the path out in the command";
const UNSEEN_SHELL =
  "it couldn't see what you would type into that shell. Run each command by itself, or for a shell that lasts, use " +
  "Tiller's os_run and os_send_input";
const WRITES_MASK =
  `${MASK} is only what you are shown in a key's place, and writing it would lose the key. Change the other ` +
  'lines and leave that one alone, or have a command copy the value';

/**
 * The first effect that the rules forbid an agent, whatever it was told or has confirmed. `missesTyping` is for a
 * client that can type into a running command without the guard's knowing.
 */
export async function findRefusal(
  effects: readonly Effect[],
  fence: FenceContext,
  missesTyping = false,
): Promise<Refusal | undefined> {
  if (effects.length === 0) return undefined;
  const newWorktrees = effects.flatMap((effect) =>
    effect.type === 'worktree' && effect.path.startsWith('/') && !exists(effect.path) ? effect.path : [],
  );
  const classifier = new PathClassifier(fence, newWorktrees);
  for (const effect of effects) {
    const objection = await objectTo(effect, classifier, missesTyping);
    if (objection) return refusalOf(effect, objection);
  }
  return undefined;
}

export function refusalOf(effect: Effect, [kind, reason, rule = SETTINGS[kind]]: Objection): Refusal {
  const what = maskKeys(readable(effect.what));
  return { kind, rule, what, message: maskKeys(`Tiller's guard refused \`${what}\`: ${readable(reason)}.`) };
}

async function objectTo(
  effect: Effect,
  classifier: PathClassifier,
  missesTyping: boolean,
): Promise<Objection | undefined> {
  const { rules, project } = classifier.fence;
  if (effect.type === 'guard-change') return ['outside', OWN_SETTINGS, 'built in'];
  if (effect.type === 'approval') return ['outside', PERSONS_ANSWER, 'built in'];
  if (effect.type === 'open-shell' && missesTyping && (rules.fence || rules.neverDelete))
    return ['outside', UNSEEN_SHELL];
  if (effect.type === 'discard' && rules.neverDelete && !classifier.isScratch(effect.path))
    return ['delete', `it discards work, and guard.neverDelete is on. ${ASK}`];
  if (effect.type !== 'write' && effect.type !== 'delete') return undefined;

  const deletes = effect.type === 'delete';
  for (const target of classifier.classify(effect.path, deletes || effect.entry === true)) {
    const { path, zone } = target;
    if (zone === 'tiller') return ['outside', OWN_SETTINGS, 'built in'];
    if (zone === 'outside' && rules.fence) {
      const act = `it would ${deletes ? 'delete' : 'write'} ${path}`;
      return ['outside', `${act}, outside the project ${project}. ${ASK} or to add the path to guard.allow`];
    }
    if (deletes) {
      if (zone === 'unknown' && (rules.fence || rules.neverDelete))
        return [rules.neverDelete ? 'delete' : 'outside', UNKNOWN_PATH];
      if (zone !== 'scratch' && rules.neverDelete)
        return ['delete', `it would delete ${path}, and guard.neverDelete is on. Move it aside instead. ${ASK}`];
    } else if (rules.keys && effect.content) {
      if (effect.content.includes(MASK) && !mayTakeMask(path)) return ['key', WRITES_MASK];
      if (holdsKey(effect.content) && !(await isSafeForKeys(target)))
        return ['key', `it would write a key to ${path}, which git doesn't ignore. ${KEEP_KEYS}`];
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
