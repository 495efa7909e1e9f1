import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { FileChange } from '../../command/call.ts';
import { TillerError } from '../../core/errors.ts';
import { isFolder } from '../../process/programs.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { KeptText } from '../model/blocks/kept-text.ts';
import { SETTINGS_FILES } from '../settings/preferences.ts';
import { ensureSettingsFile } from '../settings/templates.ts';
import {
  type ActionCall,
  actionsUsing,
  addBlock,
  neighboursOf,
  pathOf,
  requireView,
  showList,
  unavailable,
} from './action.ts';
import { openView } from './views.ts';

const MAX_LISTED = 200;

const { action, unlisted } = actionsUsing<'config' | 'preferences'>();

async function openFile(call: ActionCall, typed: string) {
  const { workspace, folder, deadline } = call;
  // A file's own name may end like a line number.
  const [, name = typed, line, column] =
    (existsSync(pathOf(call, typed)) ? null : /^(.+?):(\d+)(?::(\d+))?$/s.exec(typed)) ?? [];
  const path = pathOf(call, name);
  if (isFolder(path)) {
    const made = await openView(call, 'files');
    requireView(call.workspaces.findBlock(made.block), 'files').goTo(path);
    return made;
  }
  const [kind, needed] = line ? ['file', path] : ['folder', dirname(path)];
  if (!existsSync(needed)) throw new TillerError('file_not_found', `There is no ${kind} ${needed}.`, { path });

  const editors = neighboursOf(call).filter((other) => other instanceof EditorBlock);
  const reused = editors.find((other) => other.path === path) ?? editors.find(({ dirty }) => !dirty);
  const editor = reused ?? workspace.create('editor', { folder });
  const note = editor.path === path ? undefined : editor.load(path);
  // The files are a column too narrow to split.
  const beside = neighboursOf(call).find(({ view }) => view !== 'files') ?? call.block;
  const made = reused ? { block: reused.id } : addBlock(call, editor, { beside });
  workspace.focus(editor);
  await workspace.settle(deadline);
  if (line) await deadline.race(editor.goToLine(Number(line), Number(column ?? 1)));
  return { ...made, note };
}

const writeOf = ({ path, buffer }: EditorBlock): FileChange[] =>
  path ? [{ type: 'write', path, content: buffer }] : [];

/** Writes only what the policy has judged, though another request may have changed the editor in between. */
function saveEditor({ judgedChanges }: ActionCall, editor: EditorBlock, overwrites: boolean) {
  const isJudged = (write: FileChange) => judgedChanges?.some((judged) => isDeepStrictEqual(judged, write)) ?? true;
  if (writeOf(editor).every(isJudged)) return editor.save(overwrites);
  throw unavailable(`${editor.title} changed while the guard was judging it, and was not saved. Save it again.`);
}

const saving = (overwrites: boolean) => ({
  changes: ({ block }: ActionCall) => writeOf(requireView(block, 'editor')),
  run(call: ActionCall) {
    const note = saveEditor(call, requireView(call.block, 'editor'), overwrites);
    call.workspaces.redraw();
    return { note };
  },
});

export const fileActions = [
  action('file.open:path', 'Open a file in the editor, at path:line:column if given, or a folder in the files.', {
    takes: 'path',
    run: openFile,
  }),
  unlisted('files.go:path', 'Show another folder in the files.', {
    takes: 'path',
    run: (call, path) => requireView(call.block, 'files').goTo(checkFolder(pathOf(call, path))),
  }),
  unlisted('files.toggle:path', 'Fold or unfold a folder, by its path in the files.', {
    takes: 'path',
    run({ block }, path) {
      const files = requireView(block, 'files');
      checkFolder(join(files.folder, path));
      files.toggle(path);
    },
  }),
  action('editor.save', 'Save the file, unless it has changed on disk.', { view: 'editor', ...saving(false) }),
  unlisted('editor.overwrite', 'Save the file over what has changed on disk, and keep a copy of that.', saving(true)),
  unlisted('editor.reload', 'Take the text from the disk, and keep a copy of what was not saved.', {
    consent({ block }) {
      const { dirty, title, path } = requireView(block, 'editor');
      const cost = `This drops what was not saved in ${title}`;
      return dirty ? { kind: 'destructive', what: `editor.reload of ${path}`, cost } : undefined;
    },
    run({ block }) {
      const editor = requireView(block, 'editor');
      const note = editor.path && editor.load(editor.path);
      return { note: note && `${note} Undo in the editor brings it back too.` };
    },
  }),
  action('editor.recover', 'List the kept copies of text that the editor dropped or wrote over, to open one.', {
    run(call) {
      const copies = new KeptText(call.config).list().slice(0, MAX_LISTED);
      const offers = copies.map(({ path, name, at }) => ({ action: `file.open:${path}`, title: name, at }));
      showList(call, 'editor.recover', offers, 'The editor has dropped no text.');
    },
  }),
  action('settings.edit:file', 'Open a settings file in the editor.', {
    takes: 'path',
    choices: SETTINGS_FILES,
    run: (call, file) => openFile(call, ensureSettingsFile(call.preferences, file)),
  }),
];
