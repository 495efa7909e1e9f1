import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { maskKeys, maskSecrets } from '../../core/redaction/index.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import type { RawName } from '../../project/names.ts';
import { FOR_KEYS, reasonByName } from '../../project/pack/rules.ts';
import type { Store } from '../../project/snapshots/store.ts';
import type { FileChange, TreeComparison } from './comparison.ts';
import type { Changes, FileDiff } from './records.ts';
import { withScratchFolder } from './scratch-folder.ts';

const MAX_STATS = 200;
const MAX_DIFFS = 40;
const MAX_DIFF_LENGTH = 6000;
const MAX_LENGTH = 40_000;
const MAX_LINE_LENGTH = 400;

/** A larger file isn't searched for secrets, and so isn't shown. */
const MAX_FILE_BYTES = 512 * 1024;

const CREDENTIALS = /(^|\/)(\.(dev\.vars|netrc|pypirc)|(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?)$/i;

/** The diffstat, and the diffs of the paths in `shown`. The values in `known` are masked wherever they stand. */
export async function describeChanges(
  store: Store,
  comparison: TreeComparison,
  shown: readonly string[],
  known: readonly string[],
): Promise<Changes> {
  const byPath = new Map(comparison.files.map((file) => [file.path, file]));
  const chosen = [...new Set(shown)].flatMap((path) => byPath.get(path) ?? []).slice(0, MAX_DIFFS);
  const [lines, diffs] = await Promise.all([countLines(store, comparison), diffsOf(store, comparison, chosen, known)]);
  const stats = comparison.files
    .filter(({ isIgnored }) => !isIgnored)
    .map(({ name, path, change }) => ({ path: maskKeys(path), change, ...lines.get(name) }));
  const total = (side: 'added' | 'removed') => stats.reduce((sum, stat) => sum + (stat[side] ?? 0), 0);
  return {
    files: stats.length,
    added: total('added'),
    removed: total('removed'),
    stats: stats.slice(0, MAX_STATS),
    diffs,
  };
}

async function countLines({ gitWithoutIndex: git }: Store, { before, after, files }: TreeComparison) {
  const trees = [before.capture.tree, after.capture.tree];
  const rows = files.length > 0 ? await git.list(['diff-tree', '-r', '-z', '--numstat', ...trees]) : [];
  const lines = new Map<RawName, { added: number; removed: number }>();
  for (const row of rows) {
    const [, added, removed, name] = /^(\d+)\t(\d+)\t(.*)$/s.exec(row) ?? [];
    if (name) lines.set(name, { added: Number(added), removed: Number(removed) });
  }
  return lines;
}

/** A file that git ignored before the goal began is the person's own, whatever its name. */
function isPrivate({ path, isIgnored, before }: FileChange): boolean {
  const reason = reasonByName(path, false);
  return (isIgnored && before !== undefined) || CREDENTIALS.test(path) || FOR_KEYS.some((each) => each === reason);
}

/** Each side is masked whole and then compared, because a hunk may hold too little of a key to recognise it. */
async function diffsOf(store: Store, { before }: TreeComparison, files: FileChange[], known: readonly string[]) {
  if (files.length === 0) return [];
  const omitted = new Map<FileChange, FileDiff['omitted']>();
  const patch = await withScratchFolder(async (folder) => {
    for (const side of ['a', 'b']) mkdirSync(join(folder, side));
    for (const [index, file] of files.entries()) {
      const sides = await Promise.all(
        [file.before, file.after].map((entry) => entry && before.stored.content(entry.id)),
      );
      const isLong =
        sides.some((bytes) => bytes && bytes.length > MAX_FILE_BYTES) || (file.change === 'modified' && !file.after);
      const texts = sides.map((bytes) => (bytes && !isLong ? decodeSavedText(bytes).replaceAll('\r\n', '\n') : ''));
      if (isPrivate(file)) omitted.set(file, 'private');
      else if (isLong) omitted.set(file, 'long');
      else if (texts.some((text) => text.includes('\0'))) omitted.set(file, 'binary');
      else
        for (const [at, text] of texts.entries())
          writeFileSync(join(folder, at === 0 ? 'a' : 'b', `${index}`), maskSecrets(text, { known }));
    }
    return (
      await store.gitWithoutIndex.attempt(['-C', folder, 'diff', '--no-index', '--no-ext-diff', '--no-color', 'a', 'b'])
    ).stdout;
  });

  const hunks = new Map<number, string>();
  for (const part of `\n${patch}`.split('\ndiff --git a/a/').slice(1))
    hunks.set(Number.parseInt(part, 10), part.slice(part.indexOf('\n@@') + 1).replace(/\n$/, ''));
  let room = MAX_LENGTH;
  return files.map((file, index): FileDiff => {
    const whole = hunks.get(index) ?? '';
    const kept = firstLines(whole, Math.min(room, MAX_DIFF_LENGTH));
    room -= kept.length;
    return {
      path: maskKeys(file.path),
      hunks: kept,
      omitted: omitted.get(file) ?? (kept === whole ? undefined : 'long'),
    };
  });
}

function firstLines(text: string, most: number): string {
  const narrow = text.replace(new RegExp(`^(.{${MAX_LINE_LENGTH}}).+$`, 'gmu'), '$1…');
  return narrow.length <= most ? narrow : narrow.slice(0, Math.max(0, narrow.lastIndexOf('\n', most)));
}
