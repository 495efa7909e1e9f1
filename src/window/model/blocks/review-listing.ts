import { readableName } from '../../../project/names.ts';
import type { ChangedFile } from '../../../project/review/changed-file.ts';
import type { WorktreeChanges } from '../../../project/review/changes.ts';
import type { OutgoingCommit } from '../../../project/review/outgoing.ts';
import { SUBMODULE_MODE } from '../../../project/review/patch.ts';
import type { ReviewCommit, ReviewFile } from '../../protocol/scene.ts';

/** Files past these lines are listed folded. */
const MAX_LINES = 1500;
const MAX_LINE_LENGTH = 1000;
const MAX_COMMIT_PATHS = 50;

const PLAIN_MODE = '100644';

/** A mode that has changed, or an unusual one of a new file. A submodule always says that it is one. */
function modesOf({ status, modes }: ChangedFile): string[] {
  const present = [...new Set(modes)].filter((mode) => Number(mode) !== 0);
  const isNotable =
    present.length > 1 || present[0] === SUBMODULE_MODE || (status === 'added' && present[0] !== PLAIN_MODE);
  return isNotable ? present : [];
}

function shorten(line: string): string {
  const cut = line.length - MAX_LINE_LENGTH;
  return readableName(line.slice(0, MAX_LINE_LENGTH)) + (cut > 0 ? ` … +${cut} B` : '');
}

export function listFiles(files: readonly ChangedFile[], unfolded: ReadonlyMap<string, boolean>): ReviewFile[] {
  let room = MAX_LINES;
  return files.map((file) => {
    const { path, status, accepted, committed, fingerprint, hunks, selection } = file;
    const lines = hunks.map(({ text }) => text.split('\n').slice(1, -1));
    const count = (mark: string) => lines.flat().filter((line) => line.startsWith(mark)).length;
    const isOpen = unfolded.get(path) ?? lines.flat().length <= room;
    room -= isOpen ? lines.flat().length : 0;
    const shown = () =>
      hunks.map(({ accepted, committed, oldLine, newLine }, at) => ({
        ...{ accepted, committed, oldLine, newLine },
        lines: lines[at]?.map(shorten) ?? [],
      }));
    return {
      ...{ path, status, accepted, committed, fingerprint },
      isOutdated: selection?.isOutdated === true,
      modes: modesOf(file),
      added: count('+'),
      removed: count('-'),
      hunks: isOpen ? shown() : null,
    };
  });
}

export function listCommits(commits: readonly OutgoingCommit[]): ReviewCommit[] {
  return commits.map(({ hash, subject, paths, isInProject }) => ({
    hash: hash.slice(0, 7),
    subject,
    isInProject,
    paths: paths.slice(0, MAX_COMMIT_PATHS),
    more: Math.max(0, paths.length - MAX_COMMIT_PATHS),
  }));
}

function printFile(file: ChangedFile): string {
  const { path, status, hunks, selection } = file;
  const mark = ({ accepted, committed }: Pick<ChangedFile, 'accepted' | 'committed'>) =>
    committed ? ' (committed)' : accepted ? ' (accepted)' : '';
  const modes = modesOf(file).join(' to ');
  const facts = [
    modes === SUBMODULE_MODE ? ', submodule' : modes && `, mode ${modes}`,
    selection?.isOutdated ? ', changed since it was accepted' : '',
  ].join('');
  const whole = facts || hunks.length === 0 ? [`${path} ${status}${facts}${mark(file)}\n`] : [];
  const parts = hunks.map((hunk, at) => `${path}#${at + 1}${mark(hunk)}\n${readableName(hunk.text)}`);
  return [...whole, ...parts].join('\n');
}

function printCommit({ hash, subject, paths, more, isInProject }: ReviewCommit): string {
  const others = [...paths, ...(more > 0 ? [`${more} more`] : [])].join(', ');
  return `commit ${hash}${isInProject ? ' (in the project, not pushed)' : ''} ${subject}${others && `; also holds ${others}`}\n`;
}

/** A file's escape sequences must not act on the reader's terminal. */
const escapeControls = (text: string) =>
  text.replace(/(?![\t\n]|\r\n)\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** The review as text. `listed` has the files that lie whole within its last `maxBytes`, which is all a reader gets. */
export function printReview({ files, reverted, commits }: WorktreeChanges, maxBytes: number) {
  const parts = [
    ...files.map((file) => ({ path: file.path, text: printFile(file) })),
    ...reverted.map(({ path }) => ({ path, text: `${path} is back as the project has it, which is not committed\n` })),
    ...(commits.length > 0 ? [{ path: '', text: listCommits(commits).map(printCommit).join('') }] : []),
  ].map(({ path, text }) => ({ path, text: escapeControls(text) }));
  const listed = new Set<string>();
  let room = maxBytes + 1;
  for (const { path, text } of parts.toReversed()) {
    room -= Buffer.byteLength(text) + 1;
    if (room >= 0) listed.add(path);
  }
  return { text: parts.map(({ text }) => text).join('\n'), listed };
}
