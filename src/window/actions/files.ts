import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { requireConsent } from '../../command/consent.ts';
import { TillerError } from '../../core/errors.ts';
import { isFolder } from '../../process/programs.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { FilesBlock } from '../model/blocks/files.ts';
import { KeptText } from '../model/blocks/kept-text.ts';
import { SETTINGS_FILES } from '../settings/preferences.ts';
import { ensureSettingsFile } from '../settings/templates.ts';
import {
  type Act,
  type Action,
  type ActionResult,
  folderOf,
  pathOf,
  place,
  requireView,
  unavailable,
} from './action.ts';
import { saveEditor } from './asking.ts';
import { openView } from './views.ts';

const MAX_LISTED = 200;

const editorOf = (act: Act) => requireView(act, EditorBlock, 'an editor');

async function openFile(act: Act, typed: string): Promise<ActionResult> {
  const { workspace, block } = act;
  // A file may itself be named like a place in one.
  const [, name = typed, line, column] =
    (existsSync(pathOf(act, typed)) ? null : /^(.+?):(\d+)(?::(\d+))?$/s.exec(typed)) ?? [];
  const path = pathOf(act, name);
  if (isFolder(path)) {
    const made = await openView(act, 'files');
    requireView({ block: act.all.findBlock(made.block) }, FilesBlock, 'the files').goTo(path);
    return made;
  }
  if (!existsSync(line ? path : dirname(path)))
    throw new TillerError('file_not_found', `There is no ${line ? `file ${path}` : `folder ${dirname(path)}`}.`, {
      path,
    });

  const neighbours = (block && workspace.tabOf(block)?.recent) ?? [];
  const editors = neighbours.filter((other) => other instanceof EditorBlock);
  const there = editors.find((other) => other.path === path) ?? editors.find(({ dirty }) => !dirty);
  const editor = there ?? new EditorBlock(workspace, { folder: folderOf(act) });
  const note = editor.path === path ? undefined : editor.load(path);
  // The files are a narrow column, and no place to split.
  const made = there
    ? { block: there.id }
    : place(act, editor, { beside: neighbours.find(({ view }) => view !== 'files') ?? block });
  workspace.focus(editor);
  await workspace.settle(act.deadline);
  if (line) await act.deadline.race(editor.goToLine(Number(line), Number(column ?? 1)));
  return { ...made, note };
}

export const fileActions: Action[] = [
  {
    name: 'file.open',
    summary: 'Open a file in the editor, at path:line:column if given, or a folder in the files.',
    argument: 'path',
    run: openFile,
  },
  {
    name: 'files.go',
    summary: 'Show another folder in the files.',
    argument: 'path',
    unlisted: true,
    run: (act, path) => requireView(act, FilesBlock, 'the files').goTo(checkFolder(pathOf(act, path))),
  },
  {
    name: 'files.toggle',
    summary: 'Fold or unfold a folder, by its path in the files.',
    argument: 'path',
    unlisted: true,
    run(act, path) {
      const files = requireView(act, FilesBlock, 'the files');
      checkFolder(join(files.folder, path));
      files.toggle(path);
    },
  },
  {
    name: 'editor.save',
    summary: 'Save the file, unless it has changed on disk.',
    view: 'editor',
    run: (act) => saveEditor(act, editorOf(act), false),
  },
  {
    name: 'editor.overwrite',
    summary: 'Save the file over what has changed on disk, and keep a copy of that.',
    unlisted: true,
    run: (act) => saveEditor(act, editorOf(act), true),
  },
  {
    name: 'editor.reload',
    summary: 'Take the text from the disk, and keep a copy of what was not saved.',
    unlisted: true,
    run(act) {
      const editor = editorOf(act);
      if (editor.dirty)
        requireConsent(act, {
          kind: 'destructive',
          what: 'editor.reload',
          cost: `This drops what was not saved in ${editor.title}`,
        });
      const note = editor.path && editor.load(editor.path);
      return { note: note && `${note} Undo in the editor brings it back too.` };
    },
  },
  {
    name: 'editor.recover',
    summary: 'List the kept copies of text that the editor dropped or wrote over, to open one.',
    run({ workspace, block }) {
      const copies = new KeptText(workspace.services.config).list().slice(0, MAX_LISTED);
      if (copies.length === 0) throw unavailable('The editor has dropped no text.');
      const offers = copies.map(({ path, name, at }) => ({ action: `file.open:${path}`, title: name, at }));
      workspace.show({ id: 'list', title: 'editor.recover', block: block?.id, offers });
    },
  },
  {
    name: 'settings.edit',
    summary: 'Open a settings file in the editor.',
    argument: 'file',
    choices: () => SETTINGS_FILES,
    run: (act, file) => openFile(act, ensureSettingsFile(act.workspace.services.preferences, file)),
  },
];
