import type { Entry } from './entry.ts';
import type { FileRecord } from './record.ts';

/** What is to become of one file. An undefined text is a file that isn't there. */
export interface Plan {
  text: string | undefined;
  /** The entries that are added, or taken out. */
  changed: Entry[];
  /** Those whose place holds something of the user's own. */
  kept: Entry[];
  record?: FileRecord;
}

const BYTE_ORDER_MARK = '\uFEFF';

const idOf = ({ at, command }: Entry) => `${at} ${command}`;

function survey(whole: string | undefined, entries: readonly Entry[], record: FileRecord | undefined) {
  const mark = whole?.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const text = whole?.slice(mark.length) ?? '';
  const states = entries.map((entry) => entry.stateIn(text));
  const inState = (state: (typeof states)[number]) => entries.filter((_, index) => states[index] === state);
  const present = inState('present');
  const ours = present.filter((entry) => !record?.found.includes(idOf(entry)));
  return { mark, text, present, ours, absent: inState('absent'), kept: inState('taken') };
}

export function planAdding(whole: string | undefined, entries: readonly Entry[], earlier?: FileRecord): Plan {
  const { mark, text, present, ours, absent, kept } = survey(whole, entries, earlier);
  if (absent.length === 0) return { text: whole, changed: [], kept, record: earlier };
  // With nothing of ours left in it, this is no longer the file that the record tells of.
  const record =
    earlier && ours.length > 0
      ? structuredClone(earlier)
      : { isNew: whole === undefined, folders: earlier?.folders ?? [], found: present.map(idOf), made: [], blanks: {} };
  const added = absent.reduce((soFar, entry) => entry.add(soFar, record), text);
  record.found = record.found.filter((id) => !absent.some((entry) => idOf(entry) === id));
  // A fault in an edit must never reach the user's file.
  if (absent.some((entry) => entry.stateIn(added) !== 'present')) throw new Error('an added entry was not found again');
  return { text: mark + added, changed: absent, kept, record };
}

export function planRemoving(whole: string | undefined, entries: readonly Entry[], record?: FileRecord): Plan {
  const { mark, text, ours, kept } = survey(whole, entries, record);
  if (ours.length === 0) return { text: whole, changed: [], kept };
  let rest = text;
  for (const entry of ours.toReversed())
    while (entry.stateIn(rest) === 'present') rest = entry.remove(rest, record ?? { blanks: {} });
  return { text: record?.isNew && rest.trim() === '' ? undefined : mark + rest, changed: ours, kept };
}
