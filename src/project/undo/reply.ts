import type { Presentation } from '../../command/reply.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { showHidden } from '../../core/show-hidden.ts';
import { counted, foldersHolding, type RawName } from '../names.ts';
import { bounded } from '../snapshots/records.ts';
import type { Plan, Step } from './plan.ts';
import { isFolder } from './versions.ts';

const SUBJECTS = { command: 'the command', turn: 'the turn', goal: 'the goal', undo: 'the undo of' };

const DISCARDS = /\bgit\b.* (reset|checkout|restore|stash|rm)\b/;

/** `undo` is there once the plan has been carried out. */
export function replyFor(plan: Plan, { undo, paths }: { undo?: string; paths?: readonly string[] | undefined }) {
  const { point, outcome, steps, conflicts, others, unsaved } = plan;
  const { id, kind, label, from: at } = point;
  // A folder is worth a line only when it is empty.
  const full = foldersHolding(steps.map(({ name }) => name));
  const shown = steps.filter(({ name, now, wanted }) => !full.has(name) || !isFolder(wanted ?? now));
  const nameOf = ({ name, now, wanted }: Step): RawName => (isFolder(wanted ?? now) ? `${name}/` : name);
  // By the time of the confirmation, the latest point may be another.
  const words = [id, ...(paths ?? []).map(shellQuote)];
  const notes = [
    conflicts.length > 0 &&
      `To put back a file that was left, and lose the later change: tiller undo ${id} PATH --confirm`,
    kind === 'command' &&
      point.call?.to === undefined &&
      "The command's end wasn't seen, so only files that are missing, empty or as git has them are put back.",
    ...outcome.gitNotes,
    kind === 'command' && DISCARDS.test(label) && "What was staged in git isn't staged again.",
    undo
      ? `To undo this undo: tiller undo ${undo} --confirm`
      : `Nothing was changed. To put these back: ${['tiller undo', ...words, '--confirm'].join(' ')}`,
  ];
  return {
    id,
    kind,
    what: label,
    at,
    files: shown.length,
    written: bounded(shown.filter(({ wanted }) => wanted).map(nameOf)),
    deleted: bounded(shown.filter(({ wanted }) => !wanted).map(nameOf)),
    conflicts: bounded(conflicts),
    left: bounded(others),
    unsaved: bounded(unsaved),
    undo,
    note: notes.filter(Boolean).join('\n'),
  };
}

export function presentUndo(reply: ReturnType<typeof replyFor> | { note: string }): Presentation {
  if (!('id' in reply)) return { text: `${showHidden(reply.note)}\n` };
  const { kind, what, files, written, deleted, conflicts, left, unsaved, undo, note } = reply;
  const subject = `${SUBJECTS[kind]} \`${what}\``;
  const count = counted(files, 'file');
  const more = files - written.length - deleted.length;
  const lines = [
    undo ? `Undid ${subject}, which changed ${count} back:` : `Undoing ${subject} would change ${count} back:`,
    ...written.map((name) => `  restore  ${name}`),
    ...deleted.map((name) => `  delete   ${name}`),
    ...(more > 0 ? [`  and ${more} more`] : []),
    ...conflicts.map((name) => `  leave    ${name} (somebody else has changed it too, or may have)`),
    ...left.map((name) => `  leave    ${name} (not known to be the agent's change)`),
    ...unsaved.map((name) => `  lost     ${name} (no snapshot holds it)`),
    ...note.split('\n'),
  ];
  return { text: lines.map((line) => `${showHidden(line)}\n`).join('') };
}
