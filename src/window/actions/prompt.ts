import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../../core/files.ts';
import { isFolder } from '../../process/programs.ts';
import type { MenuItem, PromptPanel } from '../protocol/scene.ts';
import { type Act, type Action, folderOf, pathOf, unavailable } from './action.ts';

const MAX_COMPLETIONS = 50;

/** The panel that asks for an action's argument. For a path it offers what that could go on to. */
export function promptFor(
  act: Pick<Act, 'workspace' | 'block'>,
  { name, argument }: Pick<Action, 'name' | 'argument'>,
  value: string,
): PromptPanel {
  const folder = argument === 'path' ? folderOf(act) : undefined;
  const offers = folder === undefined ? [] : completions({ ...act, base: folder }, name, value);
  return { id: 'prompt', action: name, block: act.block?.id, value, folder, offers, problem: undefined };
}

function completions(act: Pick<Act, 'workspace' | 'base'>, action: string, typed: string): MenuItem[] {
  const lead = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(lead.length).toLowerCase();
  const folder = pathOf(act, lead);
  const names = (quietly(() => readdirSync(folder)) ?? []).filter(
    (name) => name.toLowerCase().startsWith(start) && (start || !name.startsWith('.')),
  );
  return names
    .sort()
    .slice(0, MAX_COMPLETIONS)
    .map((name) =>
      isFolder(join(folder, name))
        ? { action: `prompt.text:${lead}${name}/`, title: `${name}/` }
        : { action: `${action}:${lead}${name}`, title: name },
    );
}

export const promptText: Action = {
  name: 'prompt.text',
  summary: 'Put text in the field that is asking for an argument.',
  argument: '[text]',
  unlisted: true,
  keepsPanel: true,
  run(act, text) {
    const { panel } = act.workspace;
    if (panel?.id !== 'prompt') throw unavailable('The window is asking for nothing.');
    const block = act.all.findBlock(panel.block);
    const action = { name: panel.action, argument: panel.folder && 'path' };
    act.workspace.show({ ...panel, ...promptFor({ ...act, block }, action, text) });
  },
};
