import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../../core/files.ts';
import { resolveTyped } from '../../core/paths.ts';
import { isFolder } from '../../process/programs.ts';
import type { MenuItem, PromptPanel } from '../protocol/scene.ts';
import type { Block, BlockHost } from './blocks/block.ts';

const MAX_COMPLETIONS = 50;

/** The panel that asks for an action's argument. For one named `path` it offers completions. */
export function promptFor(
  { workspace, block }: { workspace: BlockHost; block: Block | undefined },
  { name, argument }: { name: string; argument?: string | undefined },
  value: string,
): PromptPanel {
  const folder = argument === 'path' ? (block ?? workspace).folder : undefined;
  const offers = folder === undefined ? [] : completions(name, folder, value, workspace.env.HOME);
  return { id: 'prompt', action: name, block: block?.id, value, folder, offers, problem: undefined };
}

function completions(action: string, base: string, typed: string, home: string | undefined): MenuItem[] {
  const lead = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(lead.length).toLowerCase();
  const folder = resolveTyped(base, lead, home);
  return (quietly(() => readdirSync(folder)) ?? [])
    .filter((name) => name.toLowerCase().startsWith(start) && (start || !name.startsWith('.')))
    .sort()
    .slice(0, MAX_COMPLETIONS)
    .map((name) =>
      isFolder(join(folder, name))
        ? { action: `prompt.text:${lead}${name}/`, title: `${name}/` }
        : { action: `${action}:${lead}${name}`, title: name },
    );
}
