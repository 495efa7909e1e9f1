import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE } from '../../core/files.ts';
import { timeForName } from '../../core/paths.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { encodePaste } from '../../terminal/input/typing.ts';
import type { TerminalBlock } from '../model/blocks/terminal.ts';
import type { Actor } from './action.ts';

type Pasted = { text: string } | { paths: string[] } | { extension: string; data: string };

/** Files arrive as quoted paths. A picture, which comes in base64, is saved to get one. */
export async function carryOutPaste(block: TerminalBlock, pasted: Pasted, actor: Actor): Promise<void> {
  if ('data' in pasted) {
    const { pictures } = actor.workspace.services;
    const path = join(pictures.open(), `pasted-${timeForName()}.${pasted.extension}`);
    writeFileSync(path, pasted.data, { encoding: 'base64', mode: PRIVATE_FILE });
    pictures.grew(pasted.data.length);
    return carryOutPaste(block, { paths: [path] }, actor);
  }
  const text = 'text' in pasted ? pasted.text : pasted.paths.map((path) => `${shellQuote(path)} `).join('');
  if (text) await block.type(encodePaste(block.requireSession().requireShell(), text), actor, actor.deadline);
}
