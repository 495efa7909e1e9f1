import { createHash } from 'node:crypto';
import type { IndexEntry } from '../git.ts';
import { type RawName, readableName } from '../names.ts';
import { type Edit, linesOf } from './edits.ts';

/** All text here is raw, a byte to a character, so that it goes back into a file exactly as it came. */
export interface Hunk {
  text: string;
  /** Where it begins in the old file and in the new, as git numbers it. */
  oldLine: number;
  newLine: number;
  /** The old file's lines that it shows, counted from 0. */
  shown: [from: number, to: number];
  edits: Edit[];
}

export interface FilePatch {
  name: RawName;
  /** The name as a person reads it. */
  path: string;
  status: 'added' | 'deleted' | 'modified';
  modes: [before: string, after: string];
  oldBlob: string;
  /** The hash of the new file, which git may not have stored. */
  newBlob: string;
  /** None for a binary file, a change of mode or kind, or an empty file. */
  hunks: Hunk[];
  /** Differs whenever the change does. */
  fingerprint: string;
}

const STATUSES: Record<string, FilePatch['status']> = { A: 'added', D: 'deleted' };

/** The letters with which git escapes the characters from 7 to 13, as C does. */
const CONTROL_LETTERS = 'abtnvfr';

/** A path as git writes it with `core.quotePath` on. */
function quoted(path: RawName): string {
  const spell = (code: number) => CONTROL_LETTERS[code - 7] ?? code.toString(8).padStart(3, '0');
  const escaped = path.replace(/["\\]/g, '\\$&').replace(/[^ -~]/g, (byte) => `\\${spell(byte.charCodeAt(0))}`);
  return escaped === path ? path : `"${escaped}"`;
}

/**
 * Reads what `git diff --patch-with-raw -z --no-renames` prints. A patch belongs to the raw record whose name is in its
 * header: a file that turns out to be unchanged has a record and no patch, and one that has become a link has two.
 */
export function parsePatches(output: Buffer): FilePatch[] {
  const text = output.toString('latin1');
  const records = [...text.matchAll(/:(\d+) (\d+) (\w+) \w+ (\w)\0([^\0]+)\0/gy)];
  const end = records.reduce((length, [record]) => length + record.length, 0);
  const byHeader = new Map<string, string>();
  for (const patch of text.slice(end + 1).split(/(?<=\n)(?=diff --git )/)) {
    const header = patch.slice(0, patch.indexOf('\n'));
    byHeader.set(header, (byHeader.get(header) ?? '') + patch);
  }
  return records.flatMap(([, before = '', after = '', oldBlob = '', letter = '', name = '']): FilePatch | [] => {
    const patch = byHeader.get(`diff --git ${quoted(`a/${name}`)} ${quoted(`b/${name}`)}`);
    if (patch === undefined) return [];
    const [, ...parts] = patch.split(/(?<=\n)(?=@@ -)/);
    const hunks = letter === 'T' ? [] : parts.map(hunkOf);
    const fingerprint = createHash('sha256').update(patch).digest('hex').slice(0, 8);
    // The raw record has no hash for a file of the working tree.
    const newBlob = [...patch.matchAll(/\nindex \w+\.\.(\w+)/g)].at(-1)?.[1] ?? oldBlob;
    const status = STATUSES[letter] ?? 'modified';
    return { name, path: readableName(name), status, modes: [before, after], oldBlob, newBlob, hunks, fingerprint };
  });
}

function hunkOf(text: string): Hunk {
  const [oldLine = 0, newLine = 0] = /^@@ -(\d+)\S* \+(\d+)/.exec(text)?.slice(1).map(Number) ?? [];
  // An empty side is numbered 0.
  let [oldAt, newAt] = [Math.max(0, oldLine - 1), Math.max(0, newLine - 1)];
  const from = oldAt;
  const edits: Edit[] = [];
  let edit: Edit | undefined;
  const lines = linesOf(text).slice(1);
  for (const [index, line] of lines.entries()) {
    const [mark] = line;
    if (mark === ' ') edit = undefined;
    if (mark === '+' || mark === '-') {
      edit ??= { oldAt, newAt, removed: [], added: [] };
      if (edits.at(-1) !== edit) edits.push(edit);
      const hasNoEnd = lines[index + 1]?.startsWith('\\');
      edit[mark === '+' ? 'added' : 'removed'].push(line.slice(1, hasNoEnd ? -1 : undefined));
    }
    if (mark === ' ' || mark === '-') oldAt++;
    if (mark === ' ' || mark === '+') newAt++;
  }
  return { text, oldLine, newLine, shown: [from, oldAt], edits };
}

/** Whether its hunks can be decided one by one. */
export const isByLine = ({ status, modes, hunks }: FilePatch) =>
  status === 'modified' && hunks.length > 0 && modes.every((mode) => mode.startsWith('100'));

export const SUBMODULE_MODE = '160000';

export const isSubmodule = ({ modes }: FilePatch) => modes[1] === SUBMODULE_MODE;

export const entryOf = ({ name, modes, newBlob }: FilePatch): IndexEntry => ({ name, mode: modes[1], blob: newBlob });

/** The file as it was before the change. */
export const oldEntryOf = ({ name, modes, oldBlob }: FilePatch): IndexEntry => ({
  name,
  mode: modes[0],
  blob: oldBlob,
});

/** None for no patch. Undefined when the patch can't be told in lines, as a deletion can't. */
export function editsOf(patch: FilePatch | undefined): Edit[] | undefined {
  const isModeOnly = patch?.oldBlob === patch?.newBlob && patch?.modes.every((mode) => mode.startsWith('100'));
  if (!patch || isModeOnly) return [];
  return isByLine(patch) ? patch.hunks.flatMap(({ edits }) => edits) : undefined;
}

/** Whether an edit of the same old file touches the lines that a hunk shows. */
export const isWithin = ({ oldAt, removed }: Edit, { shown: [from, to] }: Pick<Hunk, 'shown'>) =>
  oldAt <= to && oldAt + removed.length >= from;
