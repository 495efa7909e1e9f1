import { type AcceptanceLog, editKey, patchKey } from './acceptance-log.ts';
import { type Edit, isSameEdit } from './edits.ts';
import { editsOf, type FilePatch, type Hunk, isWithin } from './patch.ts';

interface Acceptance {
  /** The index has it as the working tree does. */
  accepted: boolean;
  /** In a copy, the last commit has it so. */
  committed: boolean;
}

export type ChangedHunk = Hunk & Acceptance;

/** What is accepted of a file and not yet committed: a whole staged version, or the old file with these edits. */
type AcceptedPart = { key: string; isOutdated: boolean } & ({ whole: FilePatch } | { edits: Edit[] });

export interface ChangedFile extends FilePatch, Acceptance {
  hunks: ChangedHunk[];
  /** How the index, and the last commit, differ from the same old file. */
  staged: FilePatch | undefined;
  inHead: FilePatch | undefined;
  selection: AcceptedPart | undefined;
}

const isAmong = (edits: readonly Edit[], edit: Edit) => edits.some((other) => isSameEdit(edit, other));

function holds(edits: readonly Edit[], hunk: Hunk): boolean {
  const there = edits.filter((edit) => isWithin(edit, hunk));
  return there.length === hunk.edits.length && there.every((edit) => isAmong(hunk.edits, edit));
}

export function changedFileOf(
  patch: FilePatch,
  staged: FilePatch | undefined,
  inHead: FilePatch | undefined,
  log: AcceptanceLog,
): ChangedFile {
  const accepted = staged?.fingerprint === patch.fingerprint;
  const committed = inHead?.fingerprint === patch.fingerprint;
  const [inIndex, inCommit] = [editsOf(staged) ?? [], editsOf(inHead) ?? []];
  const hunks = patch.hunks.map((hunk) => ({
    ...hunk,
    accepted: accepted || holds(inIndex, hunk),
    committed: committed || holds(inCommit, hunk),
  }));
  const file = { ...patch, accepted, committed, hunks, staged, inHead };
  return { ...file, selection: selectionOf(file, log) };
}

function selectionOf(file: Omit<ChangedFile, 'selection'>, log: AcceptanceLog): AcceptedPart | undefined {
  const { staged, inHead, accepted, committed, hunks } = file;
  if (!staged || committed || staged.fingerprint === inHead?.fingerprint) return undefined;
  const key = patchKey(staged);
  if (accepted || log.has(key)) return { key, whole: staged, isOutdated: !accepted };

  const [inIndex, inCommit] = [editsOf(staged), editsOf(inHead)];
  if (!inIndex || !inCommit) return undefined;
  const isInAcceptedHunk = (edit: Edit) => hunks.some((hunk) => hunk.accepted && isWithin(edit, hunk));
  const taken = inIndex.filter((edit) => isInAcceptedHunk(edit) || log.has(editKey(staged, edit)));
  const isReplaced = (edit: Edit) =>
    isInAcceptedHunk(edit) ||
    taken.some(({ oldAt, removed }) => isWithin(edit, { shown: [oldAt, oldAt + removed.length] }));
  const edits = [...taken, ...inCommit.filter((edit) => !isReplaced(edit))];
  const fresh = taken.filter((edit) => !isAmong(inCommit, edit));
  if (fresh.length === 0 && edits.length === inCommit.length) return undefined;
  return { key: edits.map((edit) => editKey(staged, edit)).join(), edits, isOutdated: !fresh.every(isInAcceptedHunk) };
}
