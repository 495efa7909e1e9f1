import type { IndexEntry } from '../git.ts';
import { patchKey } from './acceptance-log.ts';
import type { ChangedFile } from './changed-file.ts';
import type { WorktreeChanges } from './changes.ts';
import type { Edit } from './edits.ts';
import { entryOf, isSubmodule, oldEntryOf } from './patch.ts';

/** One file of a commit. */
export interface CommitItem extends IndexEntry {
  path: string;
  /** Differs whenever what would be committed does. */
  key: string;
  /** The blob is the working tree's file, which git has yet to store. */
  isOnDisk?: boolean;
  /** The blob is the old file, and these are made to it. */
  edits?: Edit[];
  /** Some of the file's change is left out. */
  isPartial?: boolean;
}

/** Exactly what a commit will hold, fixed before it is made. */
export interface CommitPlan {
  head: string | undefined;
  onlyAccepted: boolean;
  items: CommitItem[];
  /** How many files will still have changes afterwards. */
  left: number;
}

function acceptedItem({ name, path, selection, inHead, modes, oldBlob, accepted }: ChangedFile): CommitItem | [] {
  if (!selection) return [];
  const common = { path, key: selection.key, isPartial: !accepted };
  return 'whole' in selection
    ? { ...common, ...entryOf(selection.whole) }
    : { ...common, name, mode: inHead?.modes[1] ?? modes[0], blob: oldBlob, edits: selection.edits };
}

/** All that a commit could hold: what is accepted, or each file as the working tree has it. */
export function candidatesIn({ files, reverted }: WorktreeChanges, onlyAccepted: boolean): CommitItem[] {
  if (onlyAccepted) return files.flatMap(acceptedItem);
  return [
    ...files
      .filter(({ committed }) => !committed)
      .map((file) => ({
        ...entryOf(file),
        path: file.path,
        key: patchKey(file),
        isOnDisk: file.status !== 'deleted' && !isSubmodule(file),
      })),
    ...reverted.map((patch) => ({ ...oldEntryOf(patch), path: patch.path, key: patch.oldBlob })),
  ];
}

/** With anything accepted, only that, and otherwise every change. In either case only files that were shown. */
export function planCommit(changes: WorktreeChanges, wasShown: (path: string) => boolean): CommitPlan {
  const onlyAccepted = changes.files.some(({ selection }) => selection);
  const items = candidatesIn(changes, onlyAccepted).filter(({ path }) => wasShown(path));
  const left = candidatesIn(changes, false).length - items.filter(({ isPartial }) => !isPartial).length;
  return { head: changes.head, onlyAccepted, items, left };
}
