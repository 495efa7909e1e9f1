// What lies past the fence, and yet may be done with the person's approval.
import { dirname, join, relative } from 'node:path';
import type { Risk } from '../command/consent.ts';
import { exists, isWithin } from '../core/paths.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { type Effect, readable } from './effects.ts';
import { type FenceContext, PathClassifier } from './path-classifier.ts';

/** Programs that make a folder or an archive. A stray file beside the project is more often a wrong path. */
const MAKES_FOLDER =
  /^(mkdir|git|gh|glab|hg|svn|rsync|(bsd|g)?tar|(un)?zip|7z|ditto|virtualenv|create-\S+|cp( \S+)* (-\w*[rRa]\w*|--recursive|--archive)|\S+( \S+)* (new|init|create|venv|startproject)) /;

/** The folders and archives that a command would make beside the project. A hidden one is some program's settings. */
export function newBeside(effects: readonly Effect[], fence: FenceContext): string[] {
  const parent = dirname(fence.project);
  return effects.flatMap((effect) => {
    if (effect.type !== 'write' || !MAKES_FOLDER.test(effect.by?.at(-1) ?? '')) return [];
    return new PathClassifier(fence).classify(effect.path, false).flatMap(({ path, zone }) => {
      const [name = ''] = relative(parent, path).split('/');
      return zone !== 'outside' || name.startsWith('.') || exists(join(parent, name)) ? [] : join(parent, name);
    });
  });
}

/** One risk for each of the fence's approvable folders that the effects would change. */
export function risksOfWidening(effects: readonly Effect[], fence: FenceContext): Risk[] {
  const { approvable = [], project, rules } = fence;
  if (approvable.length === 0 || !rules.fence) return [];
  const classifier = new PathClassifier(fence);
  const changes = (effect: Effect, folder: string) =>
    (effect.type === 'write' || effect.type === 'delete' || effect.type === 'discard') &&
    classifier
      .classify(effect.path, effect.type === 'delete' || (effect.type === 'write' && effect.entry === true))
      .some(({ path, zone }) => zone === 'approvable' && isWithin(path, folder));
  return [...new Set(approvable)].flatMap((folder) => {
    const first = effects.find((effect) => changes(effect, folder));
    if (!first) return [];
    const act = exists(folder) ? `lets this session change files in ${folder}` : `makes ${folder}`;
    const what = maskKeys(readable(first.what));
    return { kind: 'outside', what, cost: `${act}, outside the project ${project}`, paths: [folder] };
  });
}
