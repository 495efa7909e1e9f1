import { createHash } from 'node:crypto';
import type { RawName } from '../git.ts';

/** All text here is raw, a byte to a character, so that a hunk goes back to git exactly as it came. */
export interface Hunk {
  text: string;
  /** Where it begins in the old file and in the new. */
  oldLine: number;
  newLine: number;
  /** The lines of the new file that it changes. A deletion lies between two, at a half. */
  touched: [first: number, last: number];
}

export interface FilePatch {
  name: RawName;
  status: 'added' | 'deleted' | 'modified';
  /** What comes before the hunks. */
  head: string;
  /** None for a binary file, a change of mode or kind, or an empty file. */
  hunks: Hunk[];
  /** Differs whenever the change does. */
  fingerprint: string;
}

const STATUSES: Record<string, FilePatch['status']> = { A: 'added', D: 'deleted' };

/** Reads what `git diff --patch-with-raw -z --no-renames` prints. Names come from the raw part, where none is quoted. */
export function parsePatches(output: Buffer): FilePatch[] {
  const text = output.toString('latin1');
  const record = /:\d+ \d+ \w+ \w+ (\w)\0([^\0]+)\0/y;
  const records: { letter: string; name: RawName }[] = [];
  let end = 0;
  for (let match = record.exec(text); match; match = record.exec(text)) {
    records.push({ letter: match[1] ?? '', name: match[2] ?? '' });
    end = record.lastIndex;
  }
  const patches = text.slice(end + 1).split(/(?<=\n)(?=diff --git )/);
  return records.map(({ letter, name }) => {
    // A file that has become a link is a deletion and an addition.
    const patch = patches.splice(0, letter === 'T' ? 2 : 1).join('');
    const [head = '', ...hunks] = letter === 'T' ? [patch] : patch.split(/(?<=\n)(?=@@ -)/);
    const fingerprint = createHash('sha256').update(patch).digest('hex').slice(0, 8);
    return { name, status: STATUSES[letter] ?? 'modified', head, hunks: hunks.map(hunkOf), fingerprint };
  });
}

function hunkOf(text: string): Hunk {
  const [, oldLine, newLine] = /^@@ -(\d+)\S* \+(\d+)/.exec(text) ?? [];
  const places: number[] = [];
  let line = Number(newLine);
  for (const [mark] of text.split('\n').slice(1)) {
    if (mark === '+' || mark === '-') places.push(mark === '+' ? line : line - 0.5);
    if (mark === '+' || mark === ' ') line++;
  }
  return { text, oldLine: Number(oldLine), newLine: Number(newLine), touched: [places[0] ?? 0, places.at(-1) ?? 0] };
}

/** A patch of one hunk. It leaves the file's mode alone. */
export function patchOf({ head }: FilePatch, hunk: Hunk): Buffer {
  return Buffer.from(head.replace(/^(?:old mode|new mode|index) .*\n/gm, '') + hunk.text, 'latin1');
}
