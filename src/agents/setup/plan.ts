import { splitMark } from '../../core/saved-text.ts';
import { type ConfigEntry, commandOf } from './entry.ts';
import type { FileRecord } from './record.ts';

/** What is to become of one file. An undefined text is a file that isn't there. */
export interface FilePlan {
  text: string | undefined;
  record?: FileRecord;
}

const idOf = (entry: ConfigEntry) => `${entry.at} ${commandOf(entry)}`;

/** A record that has moved with its folder names the launcher as it was. */
const isIdOf = (id: string, { at, words }: ConfigEntry) => id.startsWith(`${at} `) && id.endsWith(` ${words}`);

/** A client's file as it stands. `recordOf` gives the record that a launcher's config folder has of it. */
export function inspectFile(
  whole: string | undefined,
  entries: readonly ConfigEntry[],
  own?: FileRecord,
  recordOf?: (launcher: string) => FileRecord | undefined,
) {
  const bytes = splitMark(Buffer.from(whole ?? ''));
  const [mark, text] = [bytes.mark.toString(), bytes.rest.toString()];
  // An empty file is the user's too, and would go with an entry that owns it whole.
  const isEmptyFile = whole !== undefined && text === '';
  const states = entries.map((entry) => ({
    entry,
    ...entry.findIn(text),
    ...(entry.isWholeFile && isEmptyFile && { isTaken: true }),
  }));
  const where = (test: (state: (typeof states)[number]) => boolean) => states.filter(test).map(({ entry }) => entry);
  const formerOf = ({ entry, launchers }: (typeof states)[number]) => launchers.filter((it) => it !== entry.launcher);
  const former = [...new Set(states.flatMap(formerOf))];
  const records = [own, ...former.map((launcher) => recordOf?.(launcher))].filter((each) => each !== undefined);
  const record = records.length > 0 ? records.reduce(joinRecords) : undefined;
  const present = where(({ launchers }) => launchers.length > 0);
  return {
    whole,
    entries,
    mark,
    text,
    record,
    present,
    absent: where(({ launchers, isTaken }) => launchers.length === 0 && !isTaken),
    /** The present ones that the person didn't write. */
    ours: present.filter((entry) => !record?.found.some((id) => isIdOf(id, entry))),
    /** Those whose place holds something of the user's own. */
    kept: where(({ isTaken }) => isTaken),
    /** Those that another release wrote, or that run the launcher of another config folder. */
    outdated: where((state) => state.isStale === true || formerOf(state).length > 0),
    /** The launchers of those other config folders. */
    former,
  };
}

export type FileState = ReturnType<typeof inspectFile>;

function joinRecords(first: FileRecord, second: FileRecord): FileRecord {
  const all = (list: 'folders' | 'found' | 'made') => [...new Set([...first[list], ...second[list]])];
  const blanks = { ...first.blanks, ...second.blanks };
  const isNew = first.isNew || second.isNew;
  return { isNew, folders: all('folders'), found: all('found'), made: all('made'), blanks };
}

/** The objects and lists around these entries count as made for them, unless they are known to have been there. */
function withHolders(record: FileRecord, entries: readonly ConfigEntry[]): FileRecord {
  const holders = entries.flatMap(({ at }) => [at, at.replace(/\..*/, '')]).filter((path) => !(path in record.blanks));
  return { ...record, made: [...new Set([...record.made, ...holders])] };
}

export function planAdding(file: FileState): FilePlan {
  const { whole, entries, mark, text, present, absent, outdated, ours, record: earlier } = file;
  if (absent.length === 0 && outdated.length === 0) return { text: whole, record: earlier };
  const fresh = { isNew: whole === undefined, folders: earlier?.folders ?? [], found: [], made: [], blanks: {} };
  // With nothing of ours left in it, this is no longer the file that the record tells of.
  const isRecorded = earlier !== undefined && ours.length > 0;
  // Nobody writes most of the entries by hand, so those are from a setup whose record is lost.
  const adopted =
    !isRecorded && ours.length > entries.length / 2 ? ours : outdated.filter((entry) => ours.includes(entry));
  const record = withHolders(structuredClone(isRecorded ? earlier : fresh), adopted);
  const theirs = present.filter((entry) => !(isRecorded ? ours : adopted).includes(entry));
  record.found = theirs.map(idOf);
  const updated = outdated.reduce((soFar, entry) => entry.update(soFar), text);
  const added = absent.reduce((soFar, entry) => entry.add(soFar, record), updated);
  // A fault in an edit must never reach the user's file.
  const check = inspectFile(added, [...absent, ...outdated]);
  if (check.present.length < check.entries.length || check.outdated.length > 0)
    throw new Error('an entry was not found again');
  return { text: mark + added, record };
}

export function planRemoving({ whole, mark, text, outdated, ours, record }: FileState): FilePlan {
  if (ours.length === 0) return { text: whole };
  if (ours.some((entry) => entry.isWholeFile)) return { text: undefined };
  const edits = record ? withHolders(record, outdated) : { blanks: {} };
  let rest = text;
  for (const entry of ours.toReversed())
    while (entry.findIn(rest).launchers.length > 0) rest = entry.remove(rest, edits);
  return { text: record?.isNew && rest.trim() === '' ? undefined : mark + rest };
}
