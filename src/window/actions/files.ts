import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemText } from '../../command/fields.ts';
import { TillerError } from '../../core/errors.ts';
import { isFolder } from '../../process/programs.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { KeptText } from '../model/blocks/kept-text.ts';
import { SETTINGS_FILES } from '../settings/preferences.ts';
import { ensureSettingsFile } from '../settings/templates.ts';
import {
  type ActionCall,
  type ActionResult,
  actionsUsing,
  addBlock,
  folderOf,
  neighboursOf,
  pathOf,
  requireView,
  TAKES_PATH,
  unavailable,
} from './action.ts';
import { writeOf } from './confirmation.ts';
import { openView } from './views.ts';

const MAX_LISTED = 200;

const define = actionsUsing<'config' | 'preferences'>();

async function openFile(call: ActionCall, typed: string): Promise<ActionResult> {
  const { workspace, deadline } = call;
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
  const editor = reused ?? workspace.create('editor', { folder: folderOf(call) });
  const note = editor.path === path ? undefined : editor.load(path);
  // The files are a column too narrow to split.
  const beside = neighboursOf(call).find(({ view }) => view !== 'files') ?? call.block;
  const made = reused ? { block: reused.id } : addBlock(call, editor, { beside });
  workspace.focus(editor);
  await workspace.settle(deadline);
  if (line) await deadline.race(editor.goToLine(Number(line), Number(column ?? 1)));
  return { ...made, note };
}

const save = (name: string, summary: string, overwrites: boolean) =>
  define({
    name,
    summary,
    ...(overwrites ? { unlisted: true } : { view: 'editor' }),
    policy: { changes: (_, { block }) => writeOf(requireView(block, 'editor')) },
    handle(_, { block, workspaces }) {
      const note = requireView(block, 'editor').save(overwrites);
      workspaces.redraw();
      return { note };
    },
  });

export const fileActions = [
  define({
    name: 'file.open',
    summary: 'Open a file in the editor, at path:line:column if given, or a folder in the files.',
    ...TAKES_PATH,
    handle: ({ path }, call) => openFile(call, path),
  }),
  define({
    name: 'files.go',
    summary: 'Show another folder in the files.',
    unlisted: true,
    ...TAKES_PATH,
    handle: ({ path }, call) => requireView(call.block, 'files').goTo(checkFolder(pathOf(call, path))),
  }),
  define({
    name: 'files.toggle',
    summary: 'Fold or unfold a folder, by its path in the files.',
    unlisted: true,
    ...TAKES_PATH,
    handle({ path }, { block }) {
      const files = requireView(block, 'files');
      checkFolder(join(files.folder, path));
      files.toggle(path);
    },
  }),
  save('editor.save', 'Save the file, unless it has changed on disk.', false),
  save('editor.overwrite', 'Save the file over what has changed on disk, and keep a copy of that.', true),
  define({
    name: 'editor.reload',
    summary: 'Take the text from the disk, and keep a copy of what was not saved.',
    unlisted: true,
    policy: {
      consent(_, { block }) {
        const { dirty, title } = requireView(block, 'editor');
        const cost = `This drops what was not saved in ${title}`;
        return dirty ? { kind: 'destructive', what: 'editor.reload', cost } : undefined;
      },
    },
    handle(_, { block }) {
      const editor = requireView(block, 'editor');
      const note = editor.path && editor.load(editor.path);
      return { note: note && `${note} Undo in the editor brings it back too.` };
    },
  }),
  define({
    name: 'editor.recover',
    summary: 'List the kept copies of text that the editor dropped or wrote over, to open one.',
    policy: {},
    handle(_, { workspace, block, config }) {
      const copies = new KeptText(config).list().slice(0, MAX_LISTED);
      if (copies.length === 0) throw unavailable('The editor has dropped no text.');
      const offers = copies.map(({ path, name, at }) => ({ action: `file.open:${path}`, title: name, at }));
      workspace.show({ id: 'list', title: 'editor.recover', block: block?.id, offers });
    },
  }),
  define({
    name: 'settings.edit',
    summary: 'Open a settings file in the editor.',
    choices: SETTINGS_FILES,
    input: { file: systemText },
    policy: { reads: ['file'], stored: ['file'] },
    handle: ({ file }, call) => openFile(call, ensureSettingsFile(call.preferences, file)),
  }),
];
