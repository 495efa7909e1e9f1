// A screenshot's baseline that was written during the goal shows only that the screen looks like itself.
import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import { rawName } from '../../project/names.ts';
import type { UsedBaseline } from '../app-work.ts';
import type { Change, GoalStart } from '../entries.ts';
import { changeOf, type Look } from './alterations.ts';

const WHY = 'the screen was compared with this baseline, which was written after the goal began';

export async function changeToBaseline(
  { path: whole, sha256, changedAtMs }: UsedBaseline,
  { root, at }: GoalStart,
  { comparison }: Look,
): Promise<Change | undefined> {
  const path = root && isWithin(whole, root) ? relative(root, whole) : whole;
  const change = changeOf({ path, why: WHY }, sha256);
  if (comparison?.files.some((file) => file.path === path)) return change;
  if (changedAtMs < at) return undefined;
  // A checkout writes a file again as it was.
  const saved = path === whole ? undefined : await comparison?.before.entry(rawName(path));
  const content = saved && (await comparison?.before.stored.content(saved.id));
  return content && createHash('sha256').update(content).digest('hex') === sha256 ? undefined : change;
}
